package pressure

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/storage/simdisk"
	"github.com/weirdb/weir/tests/rig/process"
	"github.com/weirdb/weir/tests/rig/server"
)

// The work that these tests start would take hours. So a statement that returns has not waited for it.
const (
	runaway = `CREATE TABLE a (x bigint); CREATE TABLE other (n int); CREATE MATERIALIZED VIEW quick AS SELECT count(*) FROM a;
		CREATE MATERIALIZED VIEW slow AS SELECT count(*) FROM a, generate_series(1, x)`
	poison = "INSERT INTO a VALUES (1000000000000)"
	// endless has 10^10 rows to go through.
	big     = "CREATE TABLE other (n int); CREATE TABLE big AS SELECT i::bigint AS x FROM generate_series(1, 100000) i"
	endless = "SELECT sum(a.x * b.x) FROM big a, big b"
)

func startImpatient(t *testing.T) *weir {
	return start(t, engine.Options{Dir: "/data", FS: simdisk.New(0), Tuning: engine.Tuning{Workers: 2, StepTime: 100 * time.Millisecond}})
}

func (w *weir) awaitStatus(view, status string) {
	w.t.Helper()
	w.await("SELECT status FROM weir.views WHERE name = '"+view+"'", status)
}

// expectWait fails unless a statement is still waiting after a while.
func (w *weir) expectWait(statement string) {
	w.t.Helper()
	w.Exec("SET statement_timeout = 100")
	w.expectError(statement, "57014", "timeout")
	w.Exec("RESET statement_timeout")
}

// expectWritesGoOn commits to the table other, and changes the catalog.
func (w *weir) expectWritesGoOn() {
	w.t.Helper()
	w.Exec("DELETE FROM other")
	for n := range 20 {
		w.Exec(fmt.Sprintf("INSERT INTO other VALUES (%d)", n))
	}
	w.Exec("CREATE MATERIALIZED VIEW others AS SELECT count(*) FROM other")
	w.expect("TABLE others", "20")
	w.Exec("DROP MATERIALIZED VIEW others")
	w.Exec("CHECKPOINT")
}

func TestARunawayViewHoldsUpOnlyItsReaders(t *testing.T) {
	w := startImpatient(t)
	w.Exec(runaway + "; CREATE MATERIALIZED VIEW above AS SELECT count + 1 AS n FROM slow; INSERT INTO a VALUES (5)")
	w.Exec(poison)
	w.Exec("INSERT INTO a VALUES (7)")
	w.awaitStatus("quick", "running")
	w.expect("SELECT name, status FROM weir.views ORDER BY 1", "above|lagging", "quick|running", "slow|lagging")
	w.expect("SELECT backlog_bytes > 0 AND freshness_seconds > 0 FROM weir.pipeline WHERE name = 'slow'", "t")
	w.expect("TABLE quick", "3")
	w.expectWritesGoOn()
	w.expectWait("TABLE slow")
	w.expectWait("TABLE above")

	w.Exec("ALTER MATERIALIZED VIEW slow PAUSE")
	w.expectError("TABLE above", "55000", `"slow" is paused`)
	w.crash()
	w.awaitStatus("slow", "paused")
	w.Exec("ALTER MATERIALIZED VIEW slow RESUME")
	w.Restart()
	w.awaitStatus("slow", "lagging")

	w.Exec("CREATE OR REPLACE MATERIALIZED VIEW slow AS SELECT count(*) FROM a, generate_series(1, least(x, 100))")
	w.expect("SELECT * FROM slow, above", "112|113")
	w.awaitStatus("above", "running")
}

func TestARunawayViewIsRebuiltOnceItsRowIsGone(t *testing.T) {
	w := startImpatient(t)
	w.Exec(runaway + "; INSERT INTO a VALUES (5)")
	w.Exec(poison)
	w.Exec("DELETE FROM a WHERE x > 5")
	w.Exec("ALTER MATERIALIZED VIEW slow REBUILD")
	w.expect("TABLE slow", "5")
}

func TestManyRunawayViewsLeaveRoomForAQuickOne(t *testing.T) {
	w := startImpatient(t)
	w.Exec(runaway)
	for i := range 8 {
		w.Exec(fmt.Sprintf("CREATE MATERIALIZED VIEW slow%d AS SELECT count(*) FROM a, generate_series(%[1]d, x)", i))
	}
	w.Exec(poison)
	w.expect("TABLE quick", "1")
	w.expectWritesGoOn()
	w.Exec("DROP TABLE a CASCADE")
	w.expect("SELECT count(*) FROM weir.views", "0")
}

// The server is a process with its default settings, and is killed while the view has yet to overrun.
func TestAServerThatIsKilledInARunawayStepServesAgain(t *testing.T) {
	t.Parallel()
	binary, data := must(process.Build(t.Context(), t.TempDir()))(t), t.TempDir()
	serve := func() (*process.Server, *pgx.Conn) {
		p := must(process.Serve(t.Context(), binary, io.Discard, "--data", data))(t)
		return p, must(pgx.Connect(t.Context(), p.URL))(t)
	}
	expect := func(conn *pgx.Conn, query, want string) {
		t.Helper()
		if got := strings.Join(must(server.Query(t.Context(), conn, query))(t), ","); got != want {
			t.Fatalf("%s\ngave %q, want %q", query, got, want)
		}
	}
	p, conn := serve()
	expect(conn, runaway, "")
	writer := must(pgx.Connect(t.Context(), p.URL))(t)
	go func() { _, _ = server.Query(t.Context(), writer, poison) }() // The kill ends it.
	for journalled := false; !journalled; time.Sleep(20 * time.Millisecond) {
		journalled = must(server.Query(t.Context(), conn, "SELECT rows_in FROM weir.pipeline WHERE name = 'a'"))(t)[0] == "1"
	}
	metrics, err := http.Get(p.Console + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	if err := metrics.Body.Close(); err != nil || metrics.StatusCode != http.StatusOK {
		t.Fatalf("/metrics gave %s, %v", metrics.Status, err)
	}
	time.Sleep(200 * time.Millisecond) // for the journal's sync
	p.Kill()

	p, conn = serve()
	expect(conn, "SELECT name, status FROM weir.views ORDER BY 1", "quick|running,slow|lagging")
	expect(conn, "INSERT INTO a VALUES (1); TABLE quick", "2")
	if err := p.Stop(); err != nil {
		t.Fatal(err)
	}

	p, conn = serve()
	expect(conn, "DROP MATERIALIZED VIEW slow", "")
	if err := p.Stop(); err != nil {
		t.Fatal(err)
	}
}

func TestStatementsThatNeverEndHoldUpNoWrite(t *testing.T) {
	const sink = " WITH (connector = 'file', path = 'out') FORMAT DEBEZIUM ENCODE JSON"
	for name, statement := range map[string]string{
		"subscription": "SET ROLE reader; SUBSCRIBE (" + endless + ")",
		"view":         "CREATE MATERIALIZED VIEW v AS " + endless,
		"sink":         "CREATE SINK s AS " + endless + " WITH (connector = 'blackhole')",
		"replacement":  "CREATE OR REPLACE MATERIALIZED VIEW small AS SELECT sum(a.x * b.x) AS x FROM big a, big b",
		"resync":       "ALTER SINK copy RESYNC",
	} {
		t.Run(name, func(t *testing.T) {
			w := startImpatient(t)
			w.Exec(big + `; CREATE ROLE reader; GRANT SELECT ON big TO reader; CREATE MATERIALIZED VIEW small AS SELECT sum(x) AS x FROM big;
				CREATE TABLE a (x bigint); CREATE SINK copy AS SELECT 1 AS k, count(*) FROM a, generate_series(1, x)` + strings.Replace(sink, "'out'", "'out', primary_key = 'k'", 1))
			if name == "resync" {
				w.Exec(poison)
			}
			cancel := w.begin(statement)
			w.await("SELECT count(*) FROM pg_stat_activity WHERE state = 'active'", "2")
			w.expectWritesGoOn()
			w.Exec("INSERT INTO big VALUES (0)")
			w.expect("TABLE small", "5000050000")
			expectCancelled(t, cancel())
			w.expect("SELECT name FROM weir.views", "small")
		})
	}
}

func TestASubscribedQueryThatRunsAwayLaterHoldsUpNoWrite(t *testing.T) {
	w := startImpatient(t)
	w.Exec("CREATE TABLE a (x bigint); CREATE TABLE other (n int)")
	subscriber := w.Connect()
	must(server.Query(t.Context(), subscriber, "BEGIN; DECLARE c CURSOR FOR SUBSCRIBE (SELECT count(*) FROM a, generate_series(1, x)); FETCH 1 c"))(t)
	w.Exec(poison)
	w.expectWritesGoOn()
}

func TestAReplacementThatMakesADependantExplodeHoldsUpNoWrite(t *testing.T) {
	w := startImpatient(t)
	w.Exec(big + `; CREATE MATERIALIZED VIEW some_rows AS SELECT x FROM big WHERE x < 3;
		CREATE MATERIALIZED VIEW squares AS SELECT sum(a.x * b.x) FROM some_rows a, some_rows b`)
	w.Exec("CREATE OR REPLACE MATERIALIZED VIEW some_rows AS SELECT x FROM big")
	w.expect("SELECT count(*) FROM some_rows", "100000")
	w.awaitStatus("squares", "lagging")
	w.expectWritesGoOn()
}

// A large change is prepared off the loop, and its readers take it in their lanes.
// Commits to another table come between its phases, and a crash loses neither.
func TestLargeChangesOfATableGoOnBesideOtherCommits(t *testing.T) {
	for name, c := range map[string]struct{ statement, query, want string }{
		"rewrite":  {"ALTER TABLE wide ADD COLUMN d int DEFAULT 7", "SELECT count(*), sum(d) FROM wide", "150000|1050000"},
		"update":   {"UPDATE wide SET note = 'x' || note", "SELECT count(*) FROM wide WHERE note LIKE 'x%'", "150000"},
		"truncate": {"TRUNCATE wide", "SELECT count(*) FROM wide", "0"},
	} {
		t.Run(name, func(t *testing.T) {
			w := startImpatient(t)
			w.Exec(`CREATE TABLE other (n int); CREATE TABLE wide (id int PRIMARY KEY, note text); CREATE UNIQUE INDEX ON wide (note);
				CREATE MATERIALIZED VIEW notes AS SELECT count(*), sum(length(note)) FROM wide`)
			w.Exec("INSERT INTO wide SELECT i, md5(i::text) || repeat('.', 30) FROM generate_series(1, 150000) i")
			ended := make(chan error, 1)
			conn := w.Connect()
			go func() {
				_, err := server.Query(t.Context(), conn, c.statement+"; TABLE notes")
				ended <- err
			}()
			commits := 0
			for ; len(ended) == 0; commits++ {
				w.Exec("INSERT INTO other VALUES (1)")
			}
			if err := <-ended; err != nil {
				t.Fatal(err)
			}
			w.crash()
			w.expect("SELECT count(*) FROM other", fmt.Sprint(commits))
			w.expect(c.query, c.want)
			w.expect("TABLE notes", w.Rows("SELECT count(*), sum(length(note)) FROM wide")...)
			w.Exec("INSERT INTO wide VALUES (0, 'new')")
			w.expectError("INSERT INTO wide VALUES (-1, 'new')", "23505", "duplicate key")
		})
	}
}

func TestASubscriberAndASinkOfAPausedViewGetEachChangeOnce(t *testing.T) {
	w := startImpatient(t)
	w.Exec(`CREATE TABLE t (n int) APPEND ONLY; CREATE MATERIALIZED VIEW v WITH (retain_history = '1 hour') AS SELECT n FROM t;
		CREATE SINK s FROM v WITH (connector = 'file', path = 'out') FORMAT PLAIN ENCODE JSON; INSERT INTO t VALUES (1)`)
	start, _, _ := strings.Cut(w.Rows("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE v; FETCH 1 c")[0], "|")
	w.Exec("COMMIT")
	w.Exec("FLUSH")
	w.Exec("ALTER MATERIALIZED VIEW v PAUSE")
	w.expect("TABLE v", "1")
	w.Exec("INSERT INTO t VALUES (2)")
	w.expectError("FLUSH", "55000", `"v" is paused`)
	w.crash()
	w.Exec("INSERT INTO t VALUES (3)")
	w.Exec("ALTER MATERIALIZED VIEW v RESUME")
	w.expect("SELECT n FROM v ORDER BY 1", "1", "2", "3")
	w.crash()
	w.Exec("FLUSH")

	var followed []string
	delivered := w.delivered("out")
	for _, row := range w.Rows("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE v AFTER " + start + "; FETCH ALL c") {
		_, change, _ := strings.Cut(row, "|")
		followed = append(followed, change)
	}
	slices.Sort(delivered)
	slices.Sort(followed)
	if got, want := fmt.Sprint(delivered, followed), `[{"n":1} {"n":2} {"n":3}] [1|2 1|3]`; got != want {
		t.Errorf("the sink and the subscriber got %s, want %s", got, want)
	}
}

func TestAFullBacklogStopsAViewOnlyIfItCanBeRebuilt(t *testing.T) {
	w := startImpatient(t)
	const rows = "SELECT generate_series(1, 2000)"
	w.source("events")
	w.Exec(`CREATE TABLE t (n int); CREATE MATERIALIZED VIEW total WITH (max_backlog = '1kB') AS SELECT count(*) FROM t;
		CREATE TABLE u (n int); CREATE MATERIALIZED VIEW history WITH (max_backlog = '1kB') AS SELECT count(*) FROM changes(u);
		CREATE MATERIALIZED VIEW seen WITH (max_backlog = '1kB') AS SELECT sum(n) FROM events`)
	for _, view := range []string{"total", "history", "seen"} {
		w.Exec("ALTER MATERIALIZED VIEW " + view + " PAUSE")
	}

	w.Exec("INSERT INTO t " + rows)
	w.awaitStatus("total", "failed")
	w.expectError("TABLE total", "53000", "max_backlog")
	w.Exec("INSERT INTO t " + rows)
	w.Exec("ALTER MATERIALIZED VIEW total REBUILD")
	w.expect("TABLE total", "4000")

	w.extendFile("events", strings.Repeat("{\"n\": 1}\n", 2000))
	w.awaitStatus("seen", "failed")
	w.Exec("ALTER MATERIALIZED VIEW seen REBUILD")
	w.expect("TABLE seen", "2000")

	w.Exec("INSERT INTO u " + rows)
	w.await("SELECT backlog_bytes > 1000 FROM weir.pipeline WHERE name = 'history'", "t")
	w.expectError("INSERT INTO u VALUES (1)", "53000", `"history" is full`)
	w.crash()
	w.expectError("INSERT INTO u VALUES (1)", "53000", `"history" is full`)
	w.Exec("ALTER MATERIALIZED VIEW history RESUME")
	w.awaitStatus("history", "running")
	w.Exec("INSERT INTO u VALUES (1)")
	w.expect("TABLE history", "2001")
}

func TestOneLargeTransactionDoesNotFillABacklog(t *testing.T) {
	const large = "INSERT INTO a SELECT 0, repeat('x', 1000000) FROM generate_series(1, 10)"
	w := startImpatient(t)
	w.Exec(`CREATE TABLE a (x bigint, note text); CREATE TABLE other (n int);
		CREATE MATERIALIZED VIEW slow WITH (max_backlog = '1MB') AS SELECT count(note) FROM a, generate_series(1, x)`)
	w.Exec("INSERT INTO a VALUES (1000000000000, 'note')")
	w.Exec(large)
	w.expectWritesGoOn()
	w.expect("SELECT status FROM weir.views", "lagging")
	w.Exec(large)
	w.awaitStatus("slow", "failed")
}
