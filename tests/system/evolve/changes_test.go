package evolve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

const (
	asJSON    = " FORMAT PLAIN ENCODE JSON"
	asUpserts = " FORMAT UPSERT ENCODE JSON"
)

func TestTheFirstTransactionOfAServerReachesItsSink(t *testing.T) {
	w := start(t)
	w.broker = kafka.Fake(t)
	w.Exec("CREATE TABLE t (n int) APPEND ONLY; CREATE SINK k FROM t WITH (" + w.topic("out") + ")" + asJSON + "; INSERT INTO t VALUES (1)")
	w.expectSent("out", `{"n":1}`)
}

func TestAnAlertRuleChangesFromNowOn(t *testing.T) {
	w := start(t)
	w.broker = kafka.Fake(t)
	w.Exec("CREATE SOURCE e (n int) WITH (" + w.topic("e") + ")" + asJSON)
	w.Exec("CREATE MATERIALIZED VIEW alerts AS SELECT n FROM e WHERE n > 5")
	w.Exec("CREATE SINK k FROM alerts WITH (" + w.topic("out") + ")" + asJSON)
	w.produce("e", 3, 6, 9)
	w.refuses("CREATE OR REPLACE MATERIALIZED VIEW alerts AS SELECT n FROM e WHERE n > 7", "2BP01")
	w.broker.Expire(w.t, "e")
	w.Exec("CREATE OR REPLACE MATERIALIZED VIEW alerts WITH (history = 'keep') AS SELECT n FROM e WHERE n BETWEEN 2 AND 7")
	w.produce("e", 4, 8)
	w.Restart()
	w.produce("e", 5)
	w.expect("TABLE alerts ORDER BY n", "4", "5", "6", "9")
	w.expectSent("out", `{"n":4}`, `{"n":5}`, `{"n":6}`, `{"n":9}`)
}

func TestASinkThatAppendsGoesOnFromWhereItWas(t *testing.T) {
	each(t, func(w weir) {
		first, second := w.topic("first"), w.topic("second")
		sink := func(query, topic string) string {
			return "CREATE OR REPLACE SINK k AS " + query + " WITH (" + topic + ")" + asJSON + ";"
		}
		w.Exec("CREATE TABLE t (n int) APPEND ONLY; INSERT INTO t VALUES (1)")
		w.Exec(sink("SELECT n FROM t", first) + "ALTER SINK k PAUSE; INSERT INTO t VALUES (2)")
		w.Exec(sink("SELECT -n AS n FROM t", first))
		w.Exec("INSERT INTO t VALUES (3); ALTER SINK k RESUME")
		w.Exec(sink("SELECT n, 0 AS m FROM t", second) + sink("SELECT n, 0 AS m FROM t", first))
		w.Restart()
		w.Exec("INSERT INTO t VALUES (4)")
		w.expectSent("first", `{"n":-3}`, `{"n":1}`, `{"n":2}`, `{"n":4,"m":0}`)
		w.refuses(sink("SELECT n FROM t", first+", progress.topic = 'other'"), "0A000")
		w.Exec(sink("SELECT n FROM t WHERE n < 3", second))
		w.expectSent("second", `{"n":1}`, `{"n":2}`)
	})
}

func TestAKeyedSinkCorrectsWhatItHasSent(t *testing.T) {
	each(t, func(w weir) {
		options := " WITH (" + w.topic("out") + ", primary_key = 'k')" + asUpserts
		w.Exec("CREATE TABLE t (k int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 10), (2, 20); CREATE SINK s FROM t" + options + "; FLUSH")
		w.Exec("CREATE OR REPLACE SINK s AS SELECT k, v + 1 AS w FROM t WHERE k > 1" + options)
		w.Exec("INSERT INTO t VALUES (3, 30); FLUSH")
		w.expect(`VALUES ('{"k":2,"w":21}'), ('{"k":3,"w":31}')`, w.lastValues("out")...)
	})
}

func TestASourceGoesOnInAnotherTopic(t *testing.T) {
	each(t, func(w weir) {
		old := w.topic("old")
		w.topic("new")
		w.Exec("CREATE SOURCE e (n int) WITH (" + old + ")" + asJSON + "; CREATE MATERIALIZED VIEW v AS SELECT count(*), sum(n) FROM e")
		w.produce("old", 1, 2)

		// None of these names another input.
		w.Exec("BEGIN; ALTER SOURCE e SET (topic = 'new'); ALTER SOURCE e SET (topic = 'old'); COMMIT")
		w.refuses("CREATE OR REPLACE SOURCE e (n int) WITH ("+old+", scan.startup.mode = 'latest')"+asJSON, "0A000")
		w.expect("FLUSH; TABLE v", "2|3")

		w.broker.Produce(w.t, "old", 0, `{"n": 4}`)
		w.broker.Produce(w.t, "new", 0, `{"n": 8}`)
		w.Exec("ALTER SOURCE e SET (topic = 'new')")
		w.Restart()
		w.produce("new", 16)
		w.expect("TABLE v", "5|31")
		w.refuses("ALTER SOURCE e SET (topic = 'old')", "55000")
		w.refuses("ALTER MATERIALIZED VIEW v REBUILD", "55000")
	})
}

func TestASourceOfFilesReadsNoneTwice(t *testing.T) {
	w := start(t)
	w.writeFile("in/a.jsonl", `{"n": 1}`)
	w.writeFile("other/a.jsonl", `{"n": 2}`)
	w.Exec("CREATE SOURCE e (n int) WITH (connector = 'file', path = 'in/a.jsonl')" + asJSON + "; CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM e")
	w.Exec("ALTER SOURCE e SET (path = './in/a.jsonl')")
	for _, path := range []string{"in", "in/*.jsonl", "*/a.jsonl", "."} {
		w.refuses("ALTER SOURCE e SET (path = '"+path+"')", "55000")
	}
	w.Exec("ALTER SOURCE e SET (path = 'other')")
	w.expect("FLUSH; TABLE v", "3")
}

func TestASourceChangesUnderViewsWhoseTopicIsTrimmed(t *testing.T) {
	w := start(t)
	w.broker = kafka.Fake(t)
	w.Exec("CREATE SOURCE e (n int) WITH (" + w.topic("e") + ")" + asJSON + "; CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM e")
	w.produce("e", 1, 2)
	w.broker.Expire(w.t, "e")
	w.Exec("ALTER SOURCE e RENAME COLUMN n TO number; ALTER SOURCE e ADD COLUMN note text; ALTER SOURCE e ADD COLUMN one AS 1")
	w.produce("e", 4)
	w.expect("TABLE v", "7")
	w.refuses("ALTER SOURCE e ALTER number TYPE numeric", "2BP01")
	w.produce("e", 8)
	w.expect("TABLE v", "15")
}

const counts = "SELECT extract(second FROM window_start)::int AS start, count(*) FROM TUMBLE(e, at, INTERVAL '10 s') GROUP BY window_start"

// startTimed returns a server with a source e whose watermark has no delay and no lateness.
func startTimed(t *testing.T) weir {
	w := start(t)
	w.broker = kafka.Fake(t)
	w.Exec("CREATE SOURCE e (at timestamp, note text, WATERMARK FOR at AS at) WITH (" + w.topic("e") + ")" + asJSON)
	return w
}

// sendAt gives that source a row at each of some seconds, one after another.
func (w weir) sendAt(seconds ...int) {
	for _, s := range seconds {
		w.broker.Produce(w.t, "e", 0, fmt.Sprintf(`{"at": "2024-01-01 00:00:%02d", "note": "n%[1]d"}`, s))
		w.Exec("FLUSH")
	}
}

func TestAWatermarkChangesUnderAViewThatEmitsOnClose(t *testing.T) {
	w := startTimed(t)
	w.Exec("CREATE MATERIALIZED VIEW closed AS " + counts + " EMIT ON WINDOW CLOSE")
	w.sendAt(1, 12)
	w.expect("TABLE closed", "0|1")

	// The first window stays closed, and the second now waits longer.
	w.Exec("ALTER SOURCE e SET WATERMARK FOR at AS at - INTERVAL '15 s'")
	w.sendAt(2, 25, 13)
	w.Restart()
	w.expect("TABLE closed", "0|1")
	w.sendAt(36)
	w.expect("TABLE closed ORDER BY 1", "0|1", "10|2")

	// The view must now be able to correct itself, so it is built again, and finds the row at 2 s in time.
	w.Exec("ALTER SOURCE e SET WATERMARK FOR at AS at - INTERVAL '15 s' ALLOWED LATENESS INTERVAL '30 s'")
	w.sendAt(14)
	w.expect("TABLE closed ORDER BY 1", "0|2", "10|3")
	w.refuses("ALTER SOURCE e DROP WATERMARK", "2BP01")
}

func TestLatenessIsRaisedAfterTheTopicIsTrimmed(t *testing.T) {
	w := startTimed(t)
	w.Exec("CREATE MATERIALIZED VIEW passed AS SELECT at FROM e WHERE at IS NOT NULL; CREATE MATERIALIZED VIEW open AS " + counts)
	w.Exec("CREATE MATERIALIZED VIEW above AS " + strings.Replace(counts, "(e,", "(passed,", 1))
	w.sendAt(1, 12)
	w.broker.Expire(t, "e")
	w.Exec("ALTER SOURCE e SET WATERMARK FOR at AS at ALLOWED LATENESS INTERVAL '30 s'")

	// The first window's state is gone, so it takes no more rows. The second's stays for longer.
	w.sendAt(2, 25, 13)
	w.Restart()
	w.sendAt(3, 14, 55, 15)
	for _, view := range []string{"open", "above"} {
		w.expect("TABLE "+view+" ORDER BY 1", "0|1", "10|3", "20|1", "50|1")
	}
	w.expect("SELECT data->>'note' FROM weir.late_rows WHERE view = 'open' ORDER BY 1", "n15", "n2", "n3")
}

func TestASubscribedQueryEndsWhenItsPlanNoLongerFits(t *testing.T) {
	w := start(t)
	w.Exec("CREATE TABLE t (n int NOT NULL)")
	w.Exec("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE (SELECT count(*) FROM t WHERE n IS NULL); FETCH ALL FROM c")
	if _, err := server.Query(t.Context(), w.Connect(), "ALTER TABLE t ALTER n DROP NOT NULL; INSERT INTO t VALUES (NULL)"); err != nil {
		t.Fatal(err)
	}
	w.refuses("FETCH ALL FROM c WITH (timeout = '5s')", "40001")
}
