// Package dialect checks what a client sees of binding: the names and types of
// columns, the types of parameters, and errors with their SQLSTATE and position.
//
// A file in testdata has one statement on each line, with its outcome indented
// below. With -record the outcomes are written anew from PostgreSQL, or from
// Weir for a statement that starts with "!": one that PostgreSQL lacks or Weir
// refuses. A statement that starts with "?" is only described.
package dialect

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/tests/rig/postgres"
	"github.com/weirdb/weir/tests/rig/server"
)

var record = flag.Bool("record", false, "write the outcomes anew")

type entry struct {
	statement string
	outcome   []string
}

func TestStatements(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.sql")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			entries := read(t, path)
			weir := server.Start(t, engine.Options{}).Conn.PgConn()
			var reference *pgconn.PgConn
			if *record {
				reference = postgres.Connect(t).PgConn()
				defer write(t, path, entries)
			}
			for _, e := range entries {
				if e.statement == "" || strings.HasPrefix(e.statement, "--") {
					continue
				}
				statement, own := strings.CutPrefix(e.statement, "! ")
				got := outcome(t, weir, statement, own)
				if *record {
					if e.outcome = got; !own {
						e.outcome = outcome(t, reference, statement, false)
					}
				}
				if !slices.Equal(got, e.outcome) {
					t.Errorf("%s\n got: %s\nwant: %s", statement, strings.Join(got, "\n      "), strings.Join(e.outcome, "\n      "))
				}
			}
		})
	}
}

func read(t *testing.T, path string) []*entry {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var entries []*entry
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSuffix(line, "\n")
		if rest, indented := strings.CutPrefix(line, "\t"); indented {
			last := entries[len(entries)-1]
			last.outcome = append(last.outcome, rest)
		} else {
			entries = append(entries, &entry{statement: line})
		}
	}
	return entries
}

func write(t *testing.T, path string, entries []*entry) {
	var text strings.Builder
	for _, e := range entries {
		text.WriteString(strings.Join(append([]string{e.statement}, e.outcome...), "\n\t") + "\n")
	}
	if err := os.WriteFile(path, []byte(text.String()), 0o644); err != nil {
		t.Error(err)
	}
}

func outcome(t *testing.T, conn *pgconn.PgConn, statement string, withHint bool) []string {
	if query, ok := strings.CutPrefix(statement, "? "); ok {
		description, err := conn.Prepare(t.Context(), "", query, nil)
		if err != nil {
			return failure(t, err, withHint)
		}
		var types []string
		for _, oid := range description.ParamOIDs {
			types = append(types, typeName(oid, -1))
		}
		return []string{"(" + strings.Join(types, ", ") + ") " + heading(description.Fields)}
	}
	var lines []string
	results := conn.Exec(t.Context(), statement)
	for results.NextResult() {
		lines = rows(results.ResultReader(), strings.Contains(statement, "ORDER BY"))
	}
	if err := results.Close(); err != nil {
		return failure(t, err, withHint)
	}
	return lines
}

// rows returns a result's heading and then its rows, on one line.
func rows(reader *pgconn.ResultReader, ordered bool) []string {
	head := heading(reader.FieldDescriptions())
	var list []string
	for reader.NextRow() {
		values := slices.Repeat([]string{"NULL"}, len(reader.Values()))
		for i, v := range reader.Values() {
			if v != nil {
				values[i] = string(v)
			}
		}
		list = append(list, "("+strings.Join(values, "|")+")")
	}
	if !ordered {
		slices.Sort(list)
	}
	return slices.DeleteFunc([]string{head, strings.Join(list, " ")}, func(line string) bool { return line == "" })
}

func heading(fields []pgconn.FieldDescription) string {
	var columns []string
	for _, f := range fields {
		columns = append(columns, f.Name+" "+typeName(f.DataTypeOID, f.TypeModifier))
	}
	return strings.Join(columns, ", ")
}

func typeName(oid uint32, modifier int32) string {
	t, ok := sql.TypeByOID(oid)
	if !ok {
		return fmt.Sprint(oid)
	}
	return t.WithTypmod(modifier).String()
}

func failure(t *testing.T, err error, withHint bool) []string {
	var e *pgconn.PgError
	if !errors.As(err, &e) {
		t.Fatal(err)
	}
	lines := []string{fmt.Sprintf("%s at %d: %s", e.Code, e.Position, e.Message)}
	if withHint && e.Hint != "" {
		lines = append(lines, e.Hint)
	}
	return lines
}
