package evolve_test

import (
	"testing"

	"github.com/weirdb/weir/tests/rig/kafka"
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

func TestAnAlertGainsAColumnTogetherWithItsSink(t *testing.T) {
	w := start(t)
	w.broker = kafka.Fake(t)
	sink := "CREATE OR REPLACE SINK k FROM alerts WITH (" + w.topic("out") + ")" + asJSON
	w.Exec("CREATE TABLE t (n int) APPEND ONLY; INSERT INTO t VALUES (1), (6); CREATE MATERIALIZED VIEW alerts AS SELECT n FROM t WHERE n > 5;" + sink)
	w.Exec("CREATE OR REPLACE MATERIALIZED VIEW alerts WITH (history = 'keep') AS SELECT n, -n AS m FROM t;" + sink + "; INSERT INTO t VALUES (2)")
	w.Restart()
	w.Exec("INSERT INTO t VALUES (3)")
	w.expect("TABLE alerts ORDER BY n", "2|-2", "3|-3", "6|NULL")
	w.expectSent("out", `{"n":2,"m":-2}`, `{"n":3,"m":-3}`, `{"n":6}`)
}

func TestAKeyedSinkStopsIfItCannotKnowWhatToDelete(t *testing.T) {
	w := start(t)
	w.broker = kafka.Fake(t)
	options := " WITH (" + w.topic("out") + ", primary_key = 'k')" + asUpserts
	w.Exec("CREATE TABLE t (k int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 10), (2, 20); CREATE SINK s FROM t" + options + "; FLUSH")
	w.broker.Expire(t, "out")

	// This query has the same keys, and the next may not.
	w.Exec("CREATE OR REPLACE SINK s AS SELECT k, -v AS v FROM t" + options)
	w.expectSent("out", `{"k":1,"v":-10}`, `{"k":2,"v":-20}`)
	w.broker.Expire(t, "out")
	w.Exec("CREATE OR REPLACE SINK s AS SELECT k, v FROM t WHERE k > 1" + options)
	w.refuses("FLUSH", "55000")
	w.Exec("ALTER SINK s RESUME FROM EARLIEST")
	w.expectSent("out", `{"k":2,"v":20}`)
}

func TestASinkCannotGoOnInAnotherSourceOfTheSameMessages(t *testing.T) {
	w := start(t)
	const source, sink = " (n int) WITH (connector = 'file', path = 'in')" + asJSON, " WITH (connector = 'file', path = 'out')" + asJSON
	w.Exec("CREATE SOURCE a" + source + "; CREATE SOURCE b" + source + "; CREATE SINK k FROM a" + sink)
	w.refuses("CREATE OR REPLACE SINK k FROM b"+sink, "55000")
}

func TestASinkThatIsRenamedInTheFilesSendsNothingAgain(t *testing.T) {
	w := start(t)
	w.broker = kafka.Fake(t)
	out := w.topic("out")
	apply := func(sink string) string {
		return "APPLY FILE 'a.sql' AS $$CREATE TABLE t (n int) APPEND ONLY; CREATE SINK " + sink + " FROM t WITH (" + out + ")" + asJSON + "$$"
	}
	w.Exec(apply("a"))
	w.Exec("INSERT INTO t VALUES (1); FLUSH")
	w.refuses(apply("b"), "55000")
	w.Exec("ALTER SINK a RENAME TO b")
	w.Exec(apply("b"))
	w.expectSent("out", `{"n":1}`)
}
