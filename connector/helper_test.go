package connector_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	_ "github.com/weirdb/weir/connector/builtin"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// source returns a source of one bigint column, id, with options given as pairs.
func source(options ...string) *catalog.Object {
	c := &catalog.Connector{Format: "plain", Encode: "json", Options: map[string]string{}}
	for pair := range slices.Chunk(options, 2) {
		c.Options[pair[0]] = pair[1]
	}
	return &catalog.Object{Kind: catalog.Source, Name: "s", Connector: c, Columns: []catalog.Column{{Name: "id", Type: sql.Int8.Type()}}}
}

// A follower takes a reader's chunks as the engine's loop does.
type follower struct {
	*connector.Reader
	t        *testing.T
	position connector.Position
	dead     []connector.DeadLetter
}

func follow(t *testing.T, obj *catalog.Object, o connector.ReadOptions) *follower {
	t.Helper()
	r, err := connector.Open(obj, o)
	must(t, err)
	t.Cleanup(r.Close)
	return &follower{Reader: r, t: t, position: o.From.Clone()}
}

// until returns the rows that come before the position passes a test, or the reader ends.
func (f *follower) until(enough func(connector.Position) bool) (rows []string, err error) {
	ctx, cancel := context.WithTimeout(f.t.Context(), time.Minute)
	defer cancel()
	for !enough(f.position) {
		c, err := f.Next(ctx)
		if err != nil {
			return rows, err
		}
		for i := range c.Rows.Len() {
			rows = append(rows, rowText(c, i))
		}
		f.dead = append(f.dead, c.DeadLetters...)
		f.position.Apply(c.Mark)
		c.Release()
	}
	return rows, nil
}

// flush returns the rows up to the source's present end.
func (f *follower) flush() []string {
	f.t.Helper()
	end, err := f.End(f.t.Context())
	must(f.t, err)
	rows, err := f.until(func(p connector.Position) bool { return p.Reached(end) })
	must(f.t, err)
	return rows
}

// rest returns all rows until the reader is done or fails.
func (f *follower) rest() ([]string, error) {
	rows, err := f.until(func(connector.Position) bool { return false })
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return rows, err
}

func rowText(c *connector.Chunk, row int) string {
	var cells []string
	for _, v := range c.Rows.Columns {
		if v == nil || v.IsNull(row) {
			cells = append(cells, "NULL")
		} else {
			cells = append(cells, string(codec.AppendText(nil, v.Type, v.Value(row), time.UTC)))
		}
	}
	return strings.Join(cells, "|")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRows(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got rows %q, want %q", got, want)
	}
}

func wantError(t *testing.T, err error, code sql.Code, part string) {
	t.Helper()
	if e, ok := errors.AsType[*sql.Error](err); !ok || e.Code != code || !strings.Contains(e.Message, part) {
		t.Fatalf("got error %#v, want %s with %q", err, code, part)
	}
}

func wantWarning(t *testing.T, warnings []*sql.Error, part string) {
	t.Helper()
	if len(warnings) != 1 {
		t.Fatalf("got warnings %v, want one with %q", warnings, part)
	}
	wantError(t, warnings[0], sql.Warning, part)
}
