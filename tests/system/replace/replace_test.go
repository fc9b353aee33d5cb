// Package replace_test checks changing a materialized view's query while it runs.
package replace_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

type weir struct {
	*server.Server
	t *testing.T
}

func start(t *testing.T) weir {
	w := weir{server.Start(t, engine.Options{}), t}
	w.Exec("CREATE TABLE t (k int, v int); INSERT INTO t VALUES (1, 10), (1, 5), (2, 7), (3, 0)")
	w.Exec("CREATE MATERIALIZED VIEW totals AS SELECT k, sum(v) FROM t GROUP BY k")
	return w
}

func (w weir) expect(query string, want ...string) {
	w.t.Helper()
	if got := w.Rows(query); !slices.Equal(got, want) {
		w.t.Fatalf("%s\ngot  %q\nwant %q", query, got, want)
	}
}

func (w weir) refuses(statement, code string) {
	w.t.Helper()
	if _, err := server.Query(w.t.Context(), w.Conn, statement); server.Code(err) != code {
		w.t.Fatalf("%s\ngot %v, want SQLSTATE %s", statement, err, code)
	}
}

func TestDependantsGetOnlyTheDifference(t *testing.T) {
	w := start(t)
	w.Exec("CREATE INDEX ON totals (sum)")
	w.Exec("CREATE MATERIALIZED VIEW grand AS SELECT sum(sum), count(*) FROM totals")
	w.Exec("CREATE SINK s FROM totals WITH (connector = 'blackhole')")
	w.Exec("CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT k, sum(v), max(v) FROM t GROUP BY k HAVING sum(v) > 0")
	w.expect("SELECT rows FROM weir.sinks", "4")
	w.expect("TABLE grand", "22|2")
	w.Restart()
	w.Exec("DELETE FROM t WHERE v = 10")
	w.expect("TABLE grand", "12|2")
	w.expect("SELECT * FROM totals WHERE sum IN (5, 7, 15) ORDER BY k", "1|5|5", "2|7|7")
}

func TestReplacementTakesOverFailingRows(t *testing.T) {
	w := start(t)
	w.Exec("CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT k, 105 / sum(v) AS sum FROM t GROUP BY k")
	w.refuses("TABLE totals", "22012")
	w.expect("SELECT view, rows FROM weir.view_errors", "totals|1")
	w.Exec("CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT k, 105 / nullif(sum(v), 0) AS sum FROM t GROUP BY k")
	w.expect("TABLE totals ORDER BY k", "1|7", "2|15", "3|NULL")
	w.expect("TABLE weir.view_errors")
}

func TestReplacementMayReadANewSource(t *testing.T) {
	w := start(t)
	if err := os.WriteFile(filepath.Join(w.Options.Files, "e"), []byte(`{"k": 9, "v": 1}`+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	w.Exec("CREATE SOURCE e (k int, v int) WITH (connector = 'file', path = 'e') FORMAT PLAIN ENCODE JSON")
	w.Exec("CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT k, sum(v) FROM e GROUP BY k")
	w.Exec("DROP TABLE t")
	w.Restart()
	w.Exec("FLUSH")
	w.expect("TABLE totals", "9|1")
}

func TestReplacementsThatWouldBreakSomethingAreRefused(t *testing.T) {
	w := start(t)
	w.Exec("CREATE MATERIALIZED VIEW above AS TABLE totals")
	for query, code := range map[string]string{
		"SELECT k FROM t GROUP BY k":                  "2BP01",
		"SELECT k, sum(v) AS total FROM t GROUP BY k": "2BP01",
		"TABLE above": "42P17",
	} {
		w.refuses("CREATE OR REPLACE MATERIALIZED VIEW totals AS "+query, code)
	}
	w.Exec("INSERT INTO t VALUES (3, 1)")
	w.expect("TABLE above ORDER BY k", "1|15", "2|7", "3|1")
}

func TestRebuildEmitsTheDifference(t *testing.T) {
	w := start(t)
	w.Exec("CREATE TABLE orders (k int) APPEND ONLY; CREATE TABLE rates (k int PRIMARY KEY, rate int)")
	w.Exec("INSERT INTO rates VALUES (1, 10); INSERT INTO orders VALUES (1)")
	w.Exec("CREATE MATERIALIZED VIEW priced AS SELECT sum(rate) FROM orders JOIN rates FOR SYSTEM_TIME AS OF PROCTIME() r USING (k)")
	w.Exec("CREATE MATERIALIZED VIEW doubled AS SELECT 2 * sum FROM priced")
	w.Exec("UPDATE rates SET rate = 20")
	w.expect("TABLE doubled", "20")
	w.refuses("ALTER MATERIALIZED VIEW priced REBUILD", "55000")
	w.Exec("ALTER MATERIALIZED VIEW priced SET (history = 'available')")
	w.Exec("ALTER MATERIALIZED VIEW priced REBUILD")
	w.expect("TABLE doubled", "40")
}

func TestAFullBacklogPausesInputsUntilResync(t *testing.T) {
	w := start(t)
	w.Exec("CREATE SINK s FROM totals WITH (connector = 'file', path = 'out', max_backlog = '1KiB') FORMAT DEBEZIUM ENCODE JSON; FLUSH")
	w.Exec("ALTER SINK s PAUSE")
	w.Exec("INSERT INTO t SELECT n, n FROM generate_series(10, 500) n")
	w.refuses("FLUSH", "55000")
	w.Restart()
	w.refuses("DELETE FROM t WHERE k >= 10", "53000")
	w.expect("SELECT count(*) FROM totals", "494")
	w.Exec("ALTER SINK s RESYNC; FLUSH")
	w.expect("SELECT status, rows FROM weir.sinks", "running|494")
	w.Exec("CREATE SOURCE sent (op text) WITH (connector = 'file', path = 'out/*.jsonl') FORMAT PLAIN ENCODE JSON")
	w.expect("SELECT count(*) FROM sent", "497")
}
