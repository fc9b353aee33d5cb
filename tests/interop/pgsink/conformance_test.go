package pgsink_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/drivertest"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/tests/rig/database"
)

// object returns a sink of drivertest's rows to the table out.
func (a *app) object(sinkType string) *catalog.Object {
	return drivertest.Relation(catalog.Sink, "", map[string]string{
		"connector": "postgres", "host": "127.0.0.1", "port": a.pg.Port, "user": "postgres", "database": a.name, "table": "out", "type": sinkType,
	})
}

// The suite measures the heap, so this test runs alone.
func TestSinkConforms(t *testing.T) {
	pg := database.StartPostgres(t, "default_toast_compression=lz4")
	drivertest.Sink(t, func(t *testing.T) drivertest.Downstream {
		a := newApp(t, pg)
		ids := func() []int64 {
			rows, err := a.conn.Query(t.Context(), "SELECT id FROM out")
			must(t, err)
			ids, err := pgx.CollectRows(rows, pgx.RowTo[int64])
			must(t, err)
			return ids
		}
		tables := func() []string { return a.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") }
		return drivertest.Downstream{Object: a.object("append-only"), Exact: true, IDs: ids, Objects: tables}
	})
}

// A writer is left in the middle of an epoch, with its locks, as when Weir's machine loses power and no socket is closed.
func TestSessionThatStillHoldsLocks(t *testing.T) {
	t.Parallel()
	pg := database.StartPostgres(t)
	for _, sinkType := range []string{"upsert", "append-only"} {
		a := newApp(t, pg)
		a.rows("CREATE TABLE out (id bigint PRIMARY KEY, text text)")
		obj, state := a.object(sinkType), connector.SinkState{Identity: "sink"}
		rows := changelog.NewBatch(obj.Types(), 0)
		for id := range int64(3) {
			rows.AppendValues(1, sql.WordValue(id), sql.TextValue(strings.Repeat("x", 1<<20)))
		}
		write := func(session string) *connector.Writer {
			state.EndSession(1, 1)
			state.BeginSession(session)
			w, err := connector.OpenWriter(t.Context(), obj, connector.WriteOptions{
				State: state, Session: session, Scratch: storage.Scratch, MaxBytes: 1 << 20,
				FixOrder: func(context.Context, changelog.Epoch) error { return errors.New("the epoch is being divided") },
			})
			must(t, err)
			t.Cleanup(w.Close)
			state = w.State()
			must(t, w.Write(t.Context(), 1, func(yield func(*changelog.Batch) error) error { return yield(rows) }))
			return w
		}
		abandoned := write("first")
		a.want("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction'", "1")
		a.want("SELECT id FROM out")
		must(t, write("second").Commit(t.Context(), 1))
		if err := abandoned.Commit(t.Context(), 1); !errors.Is(err, connector.ErrInterrupted) {
			t.Errorf("the abandoned %s writer's commit gave %v", sinkType, err)
		}
		a.want("SELECT id FROM out", "0", "1", "2")
	}
}
