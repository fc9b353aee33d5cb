package memory_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/drivertest"
	"github.com/weirdb/weir/connector/drivertest/memory"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/expr"
)

func newLog(t *testing.T) *memory.Log {
	l := memory.NewLog()
	t.Cleanup(l.Close)
	return l
}

func relation(kind catalog.Kind, driver *connector.Driver, l *memory.Log) *catalog.Object {
	return drivertest.Relation(kind, "", map[string]string{"connector": driver.Name, memory.OptionLog: l.Name})
}

// database returns a source that has no columns, and two keyed tables, a and b, that it feeds.
func database(l *memory.Log) (source *catalog.Object, tables []*catalog.Object) {
	source = relation(catalog.Source, memory.Database, l)
	source.Columns, source.Key = nil, nil
	for i, name := range []string{"a", "b"} {
		table := drivertest.Relation(catalog.Table, "", nil)
		table.ID, table.Name, table.Connector, table.AppendOnly = catalog.ID(100+i), name, nil, false
		tables = append(tables, table)
	}
	return source, tables
}

func upstream(l *memory.Log, obj *catalog.Object, tables []*catalog.Object) drivertest.Upstream {
	write := func(rows ...drivertest.Row) {
		text := sql.TextValue(rows[0].Text) // The rows of one call share their text.
		var entries []memory.Entry
		for _, row := range rows {
			e := memory.Entry{Values: []sql.Value{sql.WordValue(row.ID), text}}
			if tables != nil {
				e.Table = tables[row.Table].Name
			}
			entries = append(entries, e)
		}
		l.Commit(entries...)
	}
	return drivertest.Upstream{Object: obj, Tables: tables, Write: write, Acknowledged: l.Acknowledged}
}

func TestQueueSourceConforms(t *testing.T) {
	drivertest.Source(t, func(t *testing.T) drivertest.Upstream {
		l := newLog(t)
		return upstream(l, relation(catalog.Table, memory.Queue, l), nil)
	})
}

func TestDatabaseSourceConforms(t *testing.T) {
	drivertest.Source(t, func(t *testing.T) drivertest.Upstream {
		l := newLog(t)
		source, tables := database(l)
		return upstream(l, source, tables)
	})
}

func TestQueueSinkConforms(t *testing.T) {
	drivertest.Sink(t, func(t *testing.T) drivertest.Downstream {
		l := newLog(t)
		ids := func() (ids []int64) {
			for _, e := range l.Entries() {
				ids = append(ids, e.Values[0].Word)
			}
			return ids
		}
		return drivertest.Downstream{Object: relation(catalog.Sink, memory.Queue, l), IDs: ids, KeepsRowsInMemory: true}
	})
}

func entry(table string, command connector.Command, id sql.Value, text ...sql.Value) memory.Entry {
	return memory.Entry{Table: table, Command: command, Values: append([]sql.Value{id}, text...)}
}

// read describes each row and dead letter of a log, up to its end or the reader's failure.
func read(t *testing.T, source *catalog.Object, tables []*catalog.Object) (lines []string, at connector.Position, err error) {
	t.Helper()
	r, err := connector.Open(source, connector.ReadOptions{Tables: tables})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	end, err := r.End(t.Context())
	for err == nil && !at.Reached(end) {
		var c *connector.Chunk
		if c, err = r.Next(t.Context()); err == nil {
			lines = append(lines, describe(c)...)
			at.Apply(c.Mark)
			c.Release()
		}
	}
	return lines, at, err
}

func describe(c *connector.Chunk) (lines []string) {
	for row := range c.Rows.Len() {
		words := []string{fmt.Sprint(c.Table), []string{"upsert", "delete", "truncate"}[c.Commands[row]]}
		for column, v := range c.Rows.Columns {
			switch {
			case slices.Contains(c.Unchanged, connector.Cell{Row: int32(row), Column: int32(column)}):
				words = append(words, "unchanged")
			case v.IsNull(row):
				words = append(words, "NULL")
			default:
				words = append(words, string(codec.AppendText(nil, v.Type, v.Value(row), time.UTC)))
			}
		}
		lines = append(lines, strings.Join(words, " "))
	}
	for _, letter := range c.DeadLetters {
		lines = append(lines, fmt.Sprintf("dead letter at %d", letter.Offset))
	}
	return lines
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestTypedRowsGetTheirComputedColumns(t *testing.T) {
	l := newLog(t)
	source, tables := database(l)
	upper, err := expr.Call("upper", expr.Column(1, sql.Text.Type()))
	if err != nil {
		t.Fatal(err)
	}
	tables[0].Columns[1].NotNull = true
	tables[0].Columns = append(tables[0].Columns, catalog.Column{Name: "loud", Type: sql.Text.Type(), Computed: upper})
	one := sql.WordValue(1)
	partial := entry("a", connector.Upsert, one)
	partial.Unchanged = []int{1}
	l.Commit(entry("a", connector.Upsert, one, sql.TextValue("x")), entry("b", connector.Upsert, one, sql.TextValue("y")), partial)
	l.Commit(entry("not followed", connector.Upsert, one), entry("a", connector.Delete, one), entry("b", connector.Truncate, sql.Null))
	lines, _, err := read(t, source, tables)
	if err != nil {
		t.Fatal(err)
	}
	wantLines(t, lines, "100 upsert 1 x X", "101 upsert 1 y", "100 upsert 1 unchanged unchanged", "100 delete 1 NULL NULL", "101 truncate NULL NULL")
}

func TestRowThatCannotBeStoredStopsItsWholeTransaction(t *testing.T) {
	l := newLog(t)
	source, tables := database(l)
	l.Commit(entry("a", connector.Upsert, sql.WordValue(1)))
	l.Commit(entry("a", connector.Upsert, sql.WordValue(2)), entry("b", connector.Upsert, sql.WordValue(3)), entry("b", connector.Upsert, sql.Null))
	lines, at, err := read(t, source, tables)
	wantLines(t, lines, "100 upsert 1 NULL")
	if err == nil || !strings.Contains(err.Error(), "offset 3") || !strings.Contains(err.Error(), "NOT NULL") || at.Offset(0) != 1 {
		t.Fatalf("stopped at %+v with %v", at, err)
	}

	source.Connector.Options["on_error"] = "skip"
	lines, _, err = read(t, source, tables)
	if err != nil {
		t.Fatal(err)
	}
	wantLines(t, lines, "100 upsert 1 NULL", "100 upsert 2 NULL", "101 upsert 3 NULL", "dead letter at 3")
}

func TestTypedSourceRefusesAFormat(t *testing.T) {
	table := relation(catalog.Table, memory.Queue, newLog(t))
	table.Connector.Format, table.Connector.Encode = "plain", "json"
	_, err := connector.Check(t.Context(), table, connector.Env{})
	if err == nil || !strings.Contains(err.Error(), "has no format") {
		t.Fatalf("got %v", err)
	}
}
