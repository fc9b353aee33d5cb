package codec_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/tests/rig/postgres"
)

var update = flag.Bool("update", false, "record PostgreSQL's answers in testdata")

// A section of a file in testdata starts with a line like "= numeric 5 2": a
// type's name, its modifiers and perhaps a time zone. Each further line is an
// input, a tab, and PostgreSQL's answer: its output, or its SQLSTATE.
type section struct {
	heading string
	typ     sql.Type
	zone    *time.Location
	inputs  []string
	answers []string
}

func readSections(path string) []*section {
	var sections []*section
	for line := range strings.Lines(string(must(os.ReadFile(path)))) {
		line = strings.TrimSuffix(line, "\n")
		if strings.HasPrefix(line, "= ") {
			sections = append(sections, newSection(line))
			continue
		}
		s := sections[len(sections)-1]
		input, answer, _ := strings.Cut(line, "\t")
		s.inputs, s.answers = append(s.inputs, input), append(s.answers, answer)
	}
	return sections
}

func newSection(heading string) *section {
	words := strings.Fields(heading)
	s := &section{heading: heading, zone: time.UTC}
	var modifiers []int32
	for _, word := range words[2:] {
		if n, err := strconv.Atoi(word); err == nil {
			modifiers = append(modifiers, int32(n))
		} else {
			s.zone = must(datetime.LoadZone(word))
		}
	}
	s.typ = must(must(sql.LookupType(words[1])).WithModifiers(modifiers...))
	return s
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func eachFile(t *testing.T, f func(t *testing.T, path string, sections []*section)) {
	t.Helper()
	for _, path := range must(filepath.Glob("testdata/*.txt")) {
		t.Run(filepath.Base(path), func(t *testing.T) { f(t, path, readSections(path)) })
	}
}

func (s *section) answer(v sql.Value, err error) string {
	if e, ok := errors.AsType[*sql.Error](err); ok {
		return "ERROR " + string(e.Code)
	}
	return string(codec.AppendText(nil, s.typ, v, s.zone))
}

// values returns the section's inputs that are valid, and their values.
func (s *section) values() (inputs []string, values []sql.Value) {
	for _, input := range s.inputs {
		if v, err := codec.ParseText(s.typ, []byte(input), s.zone); err == nil {
			inputs, values = append(inputs, input), append(values, v)
		}
	}
	return inputs, values
}

func TestTextFormsAreAsRecorded(t *testing.T) {
	eachFile(t, func(t *testing.T, _ string, sections []*section) {
		for _, s := range sections {
			vector := sql.NewVector(s.typ, 0)
			for i, input := range s.inputs {
				got := s.answer(codec.ParseText(s.typ, []byte(input), s.zone))
				if got != s.answers[i] {
					t.Errorf("%s %q: got %s, want %s", s.typ, input, got, s.answers[i])
				}
				var v sql.Value
				err := codec.ParseInto(vector, []byte(input), s.zone)
				if err == nil {
					v = vector.Value(vector.Len() - 1)
				}
				if into := s.answer(v, err); into != got {
					t.Errorf("%s %q: ParseInto gives %s and ParseText %s", s.typ, input, into, got)
				}
			}
		}
	})
}

func TestKeysSortAsValuesDo(t *testing.T) {
	eachFile(t, func(t *testing.T, _ string, sections []*section) {
		for _, s := range sections {
			inputs, values := s.values()
			for i, a := range values {
				for j, b := range values {
					x, y := codec.AppendKey(nil, s.typ, a), codec.AppendKey(nil, s.typ, b)
					order := codec.Compare(s.typ, a, b)
					if bytes.Compare(x, y) != order || (order != 0 && bytes.HasPrefix(x, y)) {
						t.Errorf("%s: %q and %q compare as %d, with keys %x and %x", s.typ, inputs[i], inputs[j], order, x, y)
					}
				}
			}
		}
	})
}

// An oracle answers for one section from PostgreSQL.
type oracle struct {
	t    *testing.T
	conn *pgconn.PgConn
	*section
}

func (o oracle) query(binary bool, format string, args ...any) []byte {
	formats := []int16{0}
	if binary {
		formats[0] = 1
	}
	result := o.conn.ExecParams(o.t.Context(), fmt.Sprintf(format, args...), nil, nil, nil, formats).Read()
	if result.Err != nil {
		o.t.Fatalf("%s: %v", fmt.Sprintf(format, args...), result.Err)
	}
	return result.Rows[0][0]
}

func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

func (o oracle) literal(input string) string { return quote(input) + "::" + o.typ.String() }

func (o oracle) record() {
	for i, input := range o.inputs {
		answer := o.query(false, "SELECT 'ERROR ' || sql_error_code FROM pg_input_error_info(%s, %s)",
			quote(input), quote(o.typ.String()))
		if answer == nil {
			answer = o.query(false, "SELECT %s", o.literal(input))
		}
		if !*update && o.answers[i] != string(answer) {
			o.t.Errorf("%s %q: PostgreSQL gives %s, not the recorded %s", o.typ, input, answer, o.answers[i])
		}
		o.answers[i] = string(answer)
	}
}

func (o oracle) checkBinaryAndOrder() {
	inputs, values := o.values()
	var literals []string
	for i, input := range inputs {
		literals = append(literals, fmt.Sprintf("(%d, %s)", i, o.literal(input)))
		want := o.query(true, "SELECT %s", o.literal(input))
		text := o.answer(values[i], nil)
		// A NaN's bits are arbitrary.
		if got := codec.AppendBinary(nil, o.typ, values[i]); !bytes.Equal(got, want) && !strings.Contains(text, "NaN") {
			o.t.Errorf("%s %q in binary: got %x, want %x", o.typ, input, got, want)
		}
		if got := o.answer(codec.ParseBinary(o.typ, want)); got != text {
			o.t.Errorf("%s from binary %s: got %s, want %s", o.typ, hex.EncodeToString(want), got, text)
		}
		column := sql.NewVector(o.typ, 1)
		whole, _ := codec.ParseBinary(o.typ, want)
		if err := codec.ParseBinaryInto(column, want); err != nil || column.Value(0).Word != whole.Word || !bytes.Equal(column.Value(0).Bytes, whole.Bytes) {
			o.t.Errorf("%s from binary %s into a column differs, or fails: %v", o.typ, hex.EncodeToString(want), err)
		}
	}
	if o.typ.Kind == sql.JSON || len(values) == 0 {
		return
	}
	ranks := strings.Fields(string(o.query(false, "SELECT string_agg(r::text, ' ' ORDER BY i) FROM "+
		"(SELECT i, rank() OVER (ORDER BY v) r FROM (VALUES %s) t (i, v)) t", strings.Join(literals, ","))))
	for i, a := range values {
		rank := 1
		for _, b := range values {
			rank += max(codec.Compare(o.typ, a, b), 0)
		}
		if strconv.Itoa(rank) != ranks[i] {
			o.t.Errorf("%s %q has rank %d, want %s", o.typ, inputs[i], rank, ranks[i])
		}
	}
}

func TestFormsEqualPostgres(t *testing.T) {
	conn := postgres.Connect(t).PgConn()
	eachFile(t, func(t *testing.T, path string, sections []*section) {
		var file []byte
		for _, s := range sections {
			o := oracle{t, conn, s}
			o.query(false, "SELECT set_config('timezone', %s, false)", quote(s.zone.String()))
			o.record()
			file = fmt.Appendln(file, s.heading)
			for i, input := range s.inputs {
				file = fmt.Appendf(file, "%s\t%s\n", input, s.answers[i])
			}
			if !*update {
				o.checkBinaryAndOrder()
			}
		}
		if *update {
			if err := os.WriteFile(path, file, 0o600); err != nil {
				t.Fatal(err)
			}
		}
	})
}
