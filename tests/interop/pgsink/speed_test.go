package pgsink_test

import (
	"fmt"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/database"
	"github.com/weirdb/weir/tests/rig/server"
)

// BenchmarkDelivery times a sink whose backlog is ready, from its RESUME to the end of a FLUSH. Then it times commits of one row.
func BenchmarkDelivery(b *testing.B) {
	const rows = 300_000
	a, weir := newApp(b, database.StartPostgres(b)), server.Start(b, engine.Options{})
	weir.Exec("CREATE TABLE t (k int PRIMARY KEY, v int, note text); CREATE TABLE events (k int, v int, note text) APPEND ONLY")
	weir.Exec("CREATE SINK out FROM t" + a.with("postgres", "table = 'out'"))
	weir.Exec("CREATE SINK log FROM events" + a.with("postgres", "table = 'log', "+appendOnly))
	insert := func(table string) string {
		return fmt.Sprintf("INSERT INTO %[1]s SELECT n + (SELECT count(*) FROM %[1]s), n, 'note ' || n FROM generate_series(1, %d) n", table, rows)
	}
	for _, c := range []struct{ name, sink, statement string }{
		{"append", "log", insert("events")},
		{"insert", "out", insert("t")},
		{"update", "out", fmt.Sprintf("UPDATE t SET v = v + 1 WHERE k <= %d", rows)},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				weir.Exec("ALTER SINK " + c.sink + " PAUSE")
				weir.Exec(c.statement)
				b.StartTimer()
				weir.Exec("ALTER SINK " + c.sink + " RESUME; FLUSH")
			}
			b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
		})
	}
	b.Run("one row", func(b *testing.B) {
		for b.Loop() {
			weir.Exec("UPDATE t SET v = v + 1 WHERE k = 1; FLUSH")
		}
	})
}
