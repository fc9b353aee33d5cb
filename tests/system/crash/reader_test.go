package crash

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/tests/rig/server"
)

// A reader keeps a transaction open beside the work, and reads one relation after another in it. Each must be
// as it was when the transaction began, with every commit that had been acknowledged, whether or not it lags.
type reader struct {
	*simulation
	conn *pgx.Conn
	// want is nil outside a transaction. then is the model when that began, and from is where the history was.
	want contents
	then *model
	from int
}

func (s *simulation) newReader() *reader { return &reader{simulation: s, conn: s.server.Connect()} }

func (r *reader) close() { _ = r.conn.Close(context.Background()) } // The server ends it anyway.

// step begins a transaction, reads a relation in it, or ends it.
func (r *reader) step() error {
	if r.want == nil {
		if err := r.begin(); err != nil || r.IntN(2) == 0 {
			return err
		}
	}
	name := pick(r.Rand, append(slices.Sorted(maps.Keys(r.then.views)), "items", "notes")...)
	r.history = append(r.history, "-- the reader reads "+name)
	rows, err := server.Query(r.Context(), r.conn, "TABLE "+name)
	if err != nil && !r.excused(name, server.Code(err)) {
		return fmt.Errorf("the reader cannot read %s: %w", name, err)
	}
	got := contents{}
	got.set(name, rows)
	if err == nil && got[name] != r.want[name] {
		return fmt.Errorf("the reader finds in %s\n  %s\nand not\n  %s", name, got[name], r.want[name])
	}
	if err != nil || r.IntN(4) == 0 {
		r.want = nil
		_, err = server.Query(r.Context(), r.conn, "ROLLBACK")
	}
	return err
}

func (r *reader) begin() error {
	r.history = append(r.history, "-- the reader begins")
	// A query reads a source as far as the views of its epoch have.
	rows, err := server.Query(r.Context(), r.conn, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM events")
	if err != nil {
		return err
	}
	events, err := strconv.Atoi(rows[0])
	r.then, r.from = r.acknowledged.clone(), len(r.history)
	r.want = r.then.contents(r.events[:events])
	return err
}

// excused reports whether a read may fail so: a view that it needs is paused, or was changed before it had caught up.
func (r *reader) excused(name, code string) bool {
	return slices.ContainsFunc(views, func(v view) bool {
		if v.name != name && !slices.ContainsFunc(views, func(above view) bool { return above.name == name && above.on == v.name }) {
			return false
		}
		since := func(format string) bool {
			start := fmt.Sprintf(format, "MATERIALIZED VIEW "+v.name)
			return slices.ContainsFunc(r.history[r.from:], func(line string) bool { return strings.HasPrefix(line, start) })
		}
		switch code {
		case "55000":
			return r.acknowledged.paused[v.name]
		case "40001":
			return since("CREATE OR REPLACE %s ") || since("ALTER %s REBUILD")
		default:
			return code == "42P01" && since("DROP %s ")
		}
	})
}
