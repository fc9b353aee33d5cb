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

func relation(kind catalog.Kind, l *memory.Log) *catalog.Object {
	return drivertest.Relation(kind, "", map[string]string{"connector": memory.Queue.Name, memory.OptionLog: l.Name})
}

func keyedTable(l *memory.Log) *catalog.Object {
	table := relation(catalog.Table, l)
	table.AppendOnly = false
	return table
}

func TestQueueSourceConforms(t *testing.T) {
	drivertest.Source(t, func(t *testing.T) drivertest.Upstream {
		l := newLog(t)
		write := func(rows ...drivertest.Row) {
			text := sql.TextValue(rows[0].Text) // The rows of one call share their text.
			var entries []memory.Entry
			for _, row := range rows {
				entries = append(entries, entry(connector.Upsert, sql.WordValue(row.ID), text))
			}
			l.Append(entries...)
		}
		return drivertest.Upstream{Object: relation(catalog.Table, l), Write: write, Acknowledged: l.Acknowledged}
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
		return drivertest.Downstream{Object: relation(catalog.Sink, l), IDs: ids, KeepsRowsInMemory: true}
	})
}

func entry(command connector.Command, id sql.Value, text ...sql.Value) memory.Entry {
	return memory.Entry{Command: command, Values: append([]sql.Value{id}, text...)}
}

// read describes each row and dead letter of a log, up to its end or the reader's failure.
func read(t *testing.T, table *catalog.Object) (lines []string, at connector.Position, err error) {
	t.Helper()
	r, err := connector.Open(table, connector.ReadOptions{})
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
		words := []string{[]string{"upsert", "delete", "truncate"}[c.Commands[row]]}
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
	table := keyedTable(l)
	upper, err := expr.Call("upper", expr.Column(1, sql.Text.Type()))
	if err != nil {
		t.Fatal(err)
	}
	table.Columns[1].NotNull = true
	table.Columns = append(table.Columns, catalog.Column{Name: "loud", Type: sql.Text.Type(), Computed: upper})
	one := sql.WordValue(1)
	partial := entry(connector.Upsert, one)
	partial.Unchanged = []int{1}
	l.Append(entry(connector.Upsert, one, sql.TextValue("x")), partial, entry(connector.Delete, one), entry(connector.Truncate, sql.Null))
	lines, _, err := read(t, table)
	if err != nil {
		t.Fatal(err)
	}
	wantLines(t, lines, "upsert 1 x X", "upsert 1 unchanged unchanged", "delete 1 NULL NULL", "truncate NULL NULL NULL")
}

func TestSourceStopsJustBeforeARowThatCannotBeStored(t *testing.T) {
	l := newLog(t)
	table := keyedTable(l)
	l.Append(entry(connector.Upsert, sql.WordValue(1)), entry(connector.Upsert, sql.Null), entry(connector.Upsert, sql.WordValue(2)))
	lines, at, err := read(t, table)
	wantLines(t, lines, "upsert 1 NULL")
	if err == nil || !strings.Contains(err.Error(), "offset 1") || !strings.Contains(err.Error(), "NOT NULL") || at.Offset(0) != 1 {
		t.Fatalf("stopped at %+v with %v", at, err)
	}

	table.Connector.Options["on_error"] = "skip"
	lines, _, err = read(t, table)
	if err != nil {
		t.Fatal(err)
	}
	wantLines(t, lines, "upsert 1 NULL", "upsert 2 NULL", "dead letter at 1")
}

func TestTypedSourceRefusesAFormat(t *testing.T) {
	table := relation(catalog.Table, newLog(t))
	table.Connector.Format, table.Connector.Encode = "plain", "json"
	_, err := connector.Check(t.Context(), table, connector.Env{})
	if err == nil || !strings.Contains(err.Error(), "has no format") {
		t.Fatalf("got %v", err)
	}
}
