package engine_test

import (
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/sql"
)

func check(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}

// newSession opens a database and runs some statements in it.
func newSession(tb testing.TB, statements string) *engine.Session {
	e, err := engine.Open(engine.Options{Dir: tb.TempDir()})
	check(tb, err)
	s, err := e.Connect(engine.Client{})
	check(tb, err)
	tb.Cleanup(func() {
		s.Close()
		check(tb, e.Close())
	})
	check(tb, s.Query(tb.Context(), statements, engine.Discard{}))
	return s
}

const (
	counted = `CREATE TABLE t (id int PRIMARY KEY, k int); INSERT INTO t SELECT i, i % 10000 FROM generate_series(-20000, -1) i;
		CREATE MATERIALIZED VIEW v AS SELECT -k AS k, count(*) FROM t GROUP BY 1`
	pointRead = "SELECT count FROM v WHERE k = $1 * 7919 % 10000"
	insert    = "INSERT INTO t VALUES ($1, -$1 % 10000)"
)

// prepared returns what runs a statement as the extended protocol does, with a parameter that counts the runs.
func prepared(tb testing.TB, s *engine.Session, text string) func() {
	ctx := tb.Context()
	statement, err := s.Prepare(ctx, text, text, []sql.Type{sql.Int8.Type()})
	check(tb, err)
	var runs int64
	return func() {
		runs++
		portal, err := s.Bind("", statement, []sql.Value{sql.WordValue(runs)})
		check(tb, err)
		_, err = s.Execute(ctx, portal, engine.Execution{Last: true}, engine.Discard{})
		check(tb, err)
		check(tb, s.Sync(ctx))
	}
}

func TestHotStatementsAllocateLittle(t *testing.T) {
	if testing.Short() {
		t.Skip("pools drop what they hold at random under the race detector, which runs the short tests")
	}
	s := newSession(t, counted)
	for text, most := range map[string]float64{
		pointRead: 55,
		"SELECT count + 1 FROM v WHERE k = $1 AND count > 0 LIMIT 1": 55,
		insert: 200,
	} {
		if n := testing.AllocsPerRun(100, prepared(t, s, text)); n > most {
			t.Errorf("%s makes %v allocations, want at most %v", text, n, most)
		}
	}
}

func TestViewsDoNotAllocatePerRow(t *testing.T) {
	if testing.Short() {
		t.Skip("pools drop what they hold at random under the race detector, which runs the short tests")
	}
	const (
		table = "CREATE TABLE t (k bigint, v bigint, at timestamp, WATERMARK FOR at AS at) APPEND ONLY; CREATE MATERIALIZED VIEW v AS "
		rows  = "INSERT INTO t SELECT i % 20, i * $1 % 997, timestamp '2025-01-01' + ($1 * 20000 + i) * interval '1 ms' FROM generate_series(1, 20000) i"
	)
	for _, view := range []string{
		"SELECT * FROM (SELECT k, v, row_number() OVER (PARTITION BY k ORDER BY v) AS n FROM t) r WHERE n <= 3",
		"SELECT k, count(DISTINCT v), max(v) FROM t GROUP BY k",
		"SELECT k, window_end, count(*) FROM hop(t, at, interval '10 s', interval '20 s') GROUP BY k, window_start, window_end",
		"SELECT k, window_end, count(*) FROM session(t, at, interval '1 s', k) GROUP BY k, window_start, window_end",
	} {
		if n := testing.AllocsPerRun(5, prepared(t, newSession(t, table+view), rows)); n > 2000 {
			t.Errorf("%s makes %v allocations for 20,000 rows", view, n)
		}
	}
}

func BenchmarkPointRead(b *testing.B) {
	run := prepared(b, newSession(b, counted), pointRead)
	for b.Loop() {
		run()
	}
}

func BenchmarkInsert(b *testing.B) {
	run := prepared(b, newSession(b, counted), insert)
	for b.Loop() {
		run()
	}
}

// BenchmarkTransaction reads and changes its own writes. It rolls back, so that no sync hides the session's work.
func BenchmarkTransaction(b *testing.B) {
	s := newSession(b, counted)
	var statements []func()
	for _, text := range []string{"BEGIN", insert, "UPDATE t SET k = k + 1 WHERE id = $1", "SELECT k FROM t WHERE id = $1", "ROLLBACK"} {
		statements = append(statements, prepared(b, s, text))
	}
	for b.Loop() {
		for _, run := range statements {
			run()
		}
	}
}
