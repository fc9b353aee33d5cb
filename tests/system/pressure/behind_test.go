package pressure

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/tests/rig/server"
)

// These tests change the pipeline around a view that is behind. PAUSE holds it there.

func (w *weir) execEach(statements string) {
	w.t.Helper()
	for statement := range strings.SplitSeq(statements, ";") {
		w.Exec(strings.ReplaceAll(statement, " MV ", " MATERIALIZED VIEW "))
	}
}

func TestASnapshotThatADependantWillNeverReachFails(t *testing.T) {
	w := startImpatient(t)
	w.execEach(`CREATE TABLE t (v int); INSERT INTO t VALUES (0); CREATE MV a AS TABLE t; CREATE MV b AS TABLE a; ALTER MV b PAUSE; UPDATE t SET v = 1`)
	reader := w.Connect()
	must(server.Query(t.Context(), reader, "BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE t"))(t)
	w.execEach("ALTER MV a PAUSE; UPDATE t SET v = 2; ALTER MV a REBUILD; ALTER MV b RESUME")
	w.expect("SELECT * FROM t, b", "2|2")
	if rows, err := server.Query(t.Context(), reader, "SELECT * FROM t, b"); server.Code(err) != "40001" {
		t.Errorf("the old snapshot gave %v, %v", rows, err)
	}
}

func TestALookupIsNotGivenOtherVersionsUnasked(t *testing.T) {
	w := startImpatient(t)
	w.execEach(`CREATE TABLE orders (id int, k int) APPEND ONLY; CREATE TABLE rates (k int PRIMARY KEY, rate int); INSERT INTO rates VALUES (1, 0);
		CREATE MV current AS TABLE rates; CREATE MV priced AS SELECT id, rate FROM orders JOIN current FOR SYSTEM_TIME AS OF PROCTIME() c ON c.k = orders.k`)
	const changes = "UPDATE rates SET rate = rate + 1; INSERT INTO orders SELECT rate, 1 FROM rates"
	w.execEach("ALTER MV current PAUSE;" + changes + ";" + changes)
	w.expectError("ALTER MATERIALIZED VIEW current REBUILD", "55000", "history that is gone")

	w.execEach("ALTER MV current SET (max_backlog = '1kB'); INSERT INTO rates SELECT generate_series(2, 2000)")
	w.await("SELECT backlog_bytes > 1000 FROM weir.pipeline WHERE name = 'current'", "t")
	w.expectError("DELETE FROM rates", "53000", `"current" is full`)
	w.execEach("ALTER MV current RESUME")
	w.expect("SELECT * FROM priced ORDER BY 1", "1|1", "2|2")

	w.awaitStatus("current", "running")
	w.execEach("ALTER MV current SET (history = 'available', max_backlog = '1MB'); ALTER MV current PAUSE; DELETE FROM rates WHERE k > 1; ALTER MV current REBUILD")
	w.expect("TABLE current", "1|2")
}

func TestAReplacementDoesNotGoBackInTime(t *testing.T) {
	w := startImpatient(t)
	w.execEach(`CREATE TABLE t (n int); CREATE MV p AS TABLE t; CREATE MV d AS TABLE t; CREATE MV log AS SELECT n, weir_diff FROM changes(d);
		ALTER MV p PAUSE; INSERT INTO t VALUES (1)`)
	w.expectError("CREATE OR REPLACE MATERIALIZED VIEW d AS TABLE p", "55000", `"p" is paused`)
	w.execEach("ALTER MV p RESUME; CREATE OR REPLACE MV d AS TABLE p")
	w.expect("TABLE log", "1|1")
}

// Its dependant would refuse a difference that retracts the rows which the new node has yet to reach.
func TestASlowViewIsRebuiltWhileRowsKeepComing(t *testing.T) {
	w := startImpatient(t)
	w.execEach(`CREATE TABLE t (n int) APPEND ONLY; CREATE MV slow AS SELECT n FROM t WHERE md5(repeat('x', 10000000 + n)) <> ''; CREATE MV most AS SELECT max(n) FROM slow`)
	writer, stop, stopped := w.Connect(), make(chan struct{}), make(chan error)
	go func() {
		for {
			select {
			case <-stop:
				close(stopped)
				return
			case <-time.After(100 * time.Millisecond):
				if _, err := server.Query(t.Context(), writer, "INSERT INTO t VALUES (1)"); err != nil {
					stopped <- err
					return
				}
			}
		}
	}()
	w.await("SELECT count(*) > 5 FROM t", "t")
	w.execEach("ALTER MV slow REBUILD; ALTER MV slow REBUILD")
	close(stop)
	if err := <-stopped; err != nil {
		t.Fatal(err)
	}
	w.expect("SELECT (SELECT count(*) FROM t) = count(*) FROM slow", "t")
}

func TestASinkWithoutASnapshotGetsNoEarlierCommit(t *testing.T) {
	w := startImpatient(t)
	const sink = "CREATE SINK s FROM p WITH (connector = 'file', path = 'out', snapshot = false) FORMAT PLAIN ENCODE JSON"
	w.execEach("CREATE TABLE t (n int) APPEND ONLY; CREATE MV p AS TABLE t; ALTER MV p PAUSE; INSERT INTO t VALUES (1)")
	w.expectError(sink, "55000", `"p" is paused`)
	w.execEach("ALTER MV p RESUME;" + sink + "; INSERT INTO t VALUES (2); FLUSH")
	if got := w.delivered("out"); len(got) != 1 || got[0] != `{"n":2}` {
		t.Errorf("the sink delivered %s", got)
	}
}

// delivered returns the lines that a file sink has written to a folder.
func (w *weir) delivered(folder string) (lines []string) {
	for _, path := range must(filepath.Glob(filepath.Join(w.Options.Files, folder, "[^_.]*")))(w.t) {
		lines = append(lines, strings.Fields(string(must(os.ReadFile(path))(w.t)))...)
	}
	return lines
}

func TestAResyncDoesNotWaitForAPausedView(t *testing.T) {
	w := startImpatient(t)
	w.execEach(`CREATE TABLE t (n int) APPEND ONLY; CREATE MV p AS TABLE t; CREATE SINK s FROM p WITH (connector = 'file', path = 'out') FORMAT PLAIN ENCODE JSON;
		INSERT INTO t VALUES (1); FLUSH; ALTER MV p PAUSE; INSERT INTO t VALUES (2); ALTER SINK s RESYNC; ALTER MV p RESUME; FLUSH`)
	if got := w.delivered("out"); len(got) != 2 || got[0] == got[1] {
		t.Errorf("the sink delivered %s", got)
	}
}

func TestAPausedViewServesNoRowThatShouldHaveExpired(t *testing.T) {
	w := startImpatient(t)
	w.execEach(`CREATE TABLE t (at timestamptz); CREATE MV recent AS SELECT count(*) FROM t WHERE at > now() - interval '1 second';
		INSERT INTO t VALUES (now()); ALTER MV recent PAUSE`)
	w.eventually("the read to be refused", func() bool {
		rows, err := server.Query(t.Context(), w.Conn, "TABLE recent")
		return server.Code(err) == "55000" || err == nil && rows[0] == "0" // The row may have expired before the pause.
	})
	w.execEach("ALTER MV recent RESUME")
	w.expect("TABLE recent", "0")
}

func TestASubscriberThatBeginsBehindIsNotToldAChangeTwice(t *testing.T) {
	w := startImpatient(t)
	w.execEach("CREATE TABLE t (n int); CREATE MV v WITH (retain_history = '1 hour') AS TABLE t; ALTER MV v PAUSE; INSERT INTO t VALUES (1)")
	subscriber := w.Connect()
	must(server.Query(t.Context(), subscriber, "BEGIN; DECLARE c CURSOR FOR SUBSCRIBE v"))(t)
	w.execEach("INSERT INTO t VALUES (2); ALTER MV v RESUME")
	first := must(server.Query(t.Context(), subscriber, "FETCH 1 c"))(t)[0]
	w.crash()
	w.execEach("INSERT INTO t VALUES (3); TABLE v; CHECKPOINT")
	start, _, _ := strings.Cut(first, "|")
	for _, row := range w.Rows("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE v AFTER " + start + "; FETCH ALL c") {
		if strings.HasSuffix(row, "|1") {
			t.Errorf("after the snapshot with %s came %s", first, row)
		}
	}
}

func TestASmallMaxBacklogDoesNotStopARebuild(t *testing.T) {
	w := startImpatient(t)
	w.source("events")
	w.execEach("CREATE MV seen WITH (max_backlog = '1kB') AS SELECT sum(n) FROM events; ALTER MV seen PAUSE")
	w.extendFile("events", strings.Repeat("{\"n\": 1}\n", 50000))
	w.execEach("ALTER MV seen REBUILD")
	w.expect("TABLE seen", "50000")
}
