package eventtime_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

// readings returns count messages of a device, a step apart.
func readings(device string, from time.Time, step time.Duration, count int) (messages []string) {
	for i := range count {
		messages = append(messages, fmt.Sprintf(`{"dev": %q, "at": %q}`, device, from.Add(time.Duration(i)*step).Format(time.DateTime)))
	}
	return messages
}

func (w *weir) createSource(broker *kafka.Broker, name string, partitions int32, delay string) {
	w.t.Helper()
	w.Exec(fmt.Sprintf("CREATE SOURCE %s (dev text, at timestamp, WATERMARK FOR at AS at - INTERVAL '%s') WITH (%s) FORMAT PLAIN ENCODE JSON",
		name, delay, broker.CreateTopic(w.t, name, partitions)))
}

func TestAWatermarkFiltersNothing(t *testing.T) {
	w, broker := start(t, engine.Tuning{}), kafka.Fake(t)
	w.createSource(broker, "e", 1, "1 minute")
	w.Exec(`CREATE TABLE kept (dev text, at timestamp, WATERMARK FOR at AS at) APPEND ONLY WITH (` + broker.Options("e") + `) FORMAT PLAIN ENCODE JSON`)
	w.Exec("CREATE MATERIALIZED VIEW totals AS SELECT dev, count(*), min(at)::time FROM e GROUP BY dev")
	w.Exec("CREATE MATERIALIZED VIEW firsts AS SELECT DISTINCT ON (dev) dev, at::time FROM e ORDER BY dev, e.at")
	w.Exec("CREATE MATERIALIZED VIEW hourly AS SELECT window_start::time, count(*) FROM TUMBLE(e, at, INTERVAL '1 hour') GROUP BY window_start")
	broker.Produce(t, "e", 0, readings("live", origin, 10*time.Second, 1080)...)
	w.pass(0)
	broker.Produce(t, "e", 0, readings("offline", origin, 10*time.Second, 1080)...)
	w.pass(0)
	w.expect("TABLE totals", "live|1080|00:00:00", "offline|1080|00:00:00")
	w.expect("TABLE firsts", "live|00:00:00", "offline|00:00:00")
	w.expect("SELECT (SELECT count(*) FROM e), (SELECT count(*) FROM kept)", "2160|2160")
	w.expect("TABLE hourly", "00:00:00|360", "01:00:00|360", "02:00:00|720")
	w.expect("SELECT source, view, data->>'dev', count(*) FROM weir.late_rows GROUP BY 1, 2, 3", "e|hourly|offline|720")
}

func TestTheFirstPartitionToSpeakRestartsTheOthersTimeouts(t *testing.T) {
	w, broker := start(t, engine.Tuning{}), kafka.Fake(t)
	w.createSource(broker, "e", 4, "0")
	w.Exec("CREATE MATERIALIZED VIEW v AS SELECT window_end, count(*) FROM TUMBLE(e, at, INTERVAL '1 minute') GROUP BY 1")
	for round := range 2 {
		w.pass(33 * time.Second)
		for partition := range int32(4) {
			broker.Produce(t, "e", partition, readings("a", origin.Add(time.Duration(round)*time.Hour), time.Second, 1000)...)
			w.pass(time.Second)
		}
	}
	w.expect("SELECT sum(count), (SELECT count(*) FROM weir.late_rows) FROM v", "8000|0")
	w.Exec("ALTER MATERIALIZED VIEW v REBUILD")
	w.expect("SELECT sum(count) FROM v", "8000")
}

func TestASlowPartitionStaysInTimeWhileAllAreQuiet(t *testing.T) {
	w, broker := start(t, engine.Tuning{}), kafka.Fake(t)
	w.createSource(broker, "e", 2, "0")
	w.Exec("CREATE MATERIALIZED VIEW v AS " + perMinute)
	broker.Produce(t, "e", 1, at("10:00:00"), at("10:00:01"))
	w.pass(0)
	w.pass(time.Second)
	broker.Produce(t, "e", 0, at("11:00:00"), at("11:00:01"))
	w.pass(0)
	w.pass(time.Hour)
	w.expect("SELECT partition, idle, waits_for LIKE 'every partition is idle%' FROM weir.sources WHERE holds_watermark", "1|t|t")
	broker.Produce(t, "e", 1, at("10:00:02"), at("10:01:00"))
	w.pass(0)
	w.expect("TABLE v", "10:01:00|3")
}

func TestALoneRowFarAheadMovesNoWatermark(t *testing.T) {
	for _, place := range []int{0, 10, 999} {
		w, broker := start(t, engine.Tuning{}), kafka.Fake(t)
		w.createSource(broker, "e", 1, "0")
		messages := readings("a", origin, time.Second, 1000)
		messages[place] = readings("a", origin.AddDate(1, 0, 0), 0, 1)[0]
		broker.Produce(t, "e", 0, messages...)
		w.Exec("CREATE MATERIALIZED VIEW v AS SELECT window_end, count(*) FROM TUMBLE(e, at, INTERVAL '1 minute') GROUP BY 1")
		w.expect("SELECT sum(count), (SELECT watermark::date FROM weir.sources) FROM v", "1000|2020-01-01")
		w.expect("SELECT waits_for LIKE '%over a day ahead%' FROM weir.sources", map[bool]string{true: "t", false: "f"}[place == 999])
	}
}

func TestAWrongDateInTheOnlyRowClosesNothing(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("CREATE TABLE e (at timestamp, WATERMARK FOR at AS at) APPEND ONLY; CREATE MATERIALIZED VIEW v AS " + perMinute)
	for _, at := range []string{"2023-01-01 10:00", "2022-01-01 10:00", "2022-01-01 10:01"} {
		w.Exec("INSERT INTO e VALUES ('" + at + "')")
		w.pass(time.Minute)
	}
	w.expect("TABLE v", "10:01:00|1")
	w.expect("TABLE weir.late_rows")
}

func TestAReplacementThatClosesNothingTakesTheLateRows(t *testing.T) {
	const firsts = "MATERIALIZED VIEW v AS SELECT DISTINCT ON (id) id, at FROM orders ORDER BY id, at"
	w := startShop(t)
	w.Exec("CREATE " + firsts + " EMIT ON WINDOW CLOSE")
	w.Exec("INSERT INTO orders VALUES (1, '2024-01-01 10:00'), (3, '2024-01-01 11:00')")
	w.Exec("INSERT INTO orders VALUES (2, '2024-01-01 09:00')")
	w.Exec("ALTER MATERIALIZED VIEW v REBUILD")
	w.expect("SELECT late_rows FROM weir.sources WHERE name = 'orders'", "1")
	w.Exec("CREATE OR REPLACE " + firsts)
	w.expect("SELECT id FROM v", "1", "2", "3")
	w.expect("TABLE weir.late_rows")
}

func TestAReaderOfTheLogGetsAllThatANewViewLeavesOut(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("CREATE TABLE e (at timestamp, note text, odd json, WATERMARK FOR at AS at) APPEND ONLY")
	w.Exec("CREATE MATERIALIZED VIEW total AS SELECT data->>'odd' AS odd, count(*) FROM weir.late_rows GROUP BY 1")
	w.Exec("INSERT INTO e VALUES ('2024-01-01 10:00'), ('2024-01-01 11:00')")
	w.Exec(`INSERT INTO e SELECT '2024-01-01 09:00', repeat('x', 100000), '1e999999' FROM generate_series(1, 250)`)
	w.Exec("CREATE MATERIALIZED VIEW v AS " + perMinute)
	w.crash(0)
	w.pass(time.Minute)
	w.expect("TABLE total", "1e999999|250")
	w.expect("SELECT count(*) BETWEEN 100 AND 200 FROM weir.late_rows", "t")
}

func TestSourcesSayThatClocksAreAhead(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("CREATE TABLE e (at timestamp, WATERMARK FOR at AS at) APPEND ONLY")
	w.Exec("INSERT INTO e VALUES ('2024-05-01 13:00'), ('2024-05-01 13:05')")
	w.expect("SELECT watermark, waits_for LIKE '%max_future_skew%' FROM weir.sources WHERE holds_watermark", "NULL|t")
}

func TestAnIdleSourceLetsGoOfAUnionForThatViewAlone(t *testing.T) {
	const counted = "SELECT window_end::time, count(*) FROM TUMBLE(%s, at, INTERVAL '1 minute') GROUP BY window_end EMIT ON WINDOW CLOSE"
	w, broker := start(t, engine.Tuning{}), kafka.Fake(t)
	w.createSource(broker, "busy", 1, "0")
	w.createSource(broker, "idle", 1, "0")
	w.Exec("CREATE VIEW two AS SELECT * FROM busy UNION ALL SELECT * FROM idle")
	w.Exec("CREATE MATERIALIZED VIEW v AS " + fmt.Sprintf(counted, "two"))
	broker.Produce(t, "busy", 0, at("11:00:10"), at("11:01:10"))
	w.pass(0)
	w.expect("TABLE v")
	w.pass(30 * time.Second)
	w.expect("TABLE v", "11:01:00|1")
	w.expect("SELECT name FROM weir.sources WHERE holds_watermark", "busy")

	w.Exec("CREATE MATERIALIZED VIEW alone AS " + fmt.Sprintf(counted, "idle"))
	w.crash(0)
	broker.Produce(t, "idle", 0, at("11:00:20"), at("11:01:20"), at("11:02:00"))
	broker.Produce(t, "busy", 0, at("11:02:00"))
	w.pass(0)
	for range 2 {
		w.expect("TABLE v", "11:01:00|1", "11:02:00|2")
		w.expect("TABLE alone", "11:01:00|1", "11:02:00|1")
		w.expect("SELECT source, view, event_time::time FROM weir.late_rows", "idle|v|11:00:20")
		w.Exec("ALTER MATERIALIZED VIEW v REBUILD")
	}
}

func TestTheFirstInputToSpeakRestartsTheTimeoutOfAnother(t *testing.T) {
	w := start(t, engine.Tuning{})
	for name, timeout := range map[string]string{"patient": "1 day", "hasty": "1 s"} {
		w.Exec(fmt.Sprintf("CREATE TABLE %s (at timestamp, WATERMARK FOR at AS at) APPEND ONLY WITH (idle_timeout = '%s')", name, timeout))
	}
	w.Exec("CREATE VIEW e AS TABLE patient UNION ALL TABLE hasty; CREATE MATERIALIZED VIEW v AS " + perMinute)
	for _, hour := range []string{"10", "11"} {
		for _, name := range []string{"patient", "hasty"} {
			w.Exec(fmt.Sprintf("INSERT INTO %s VALUES ('2024-05-01 %s:00'), ('2024-05-01 %[2]s:30')", name, hour))
		}
		w.pass(time.Minute)
	}
	w.expect("TABLE v", "10:01:00|2", "10:31:00|2", "11:01:00|2")
}

const outerIntervalJoin = `SELECT o.id, o.at AS ordered, p.at AS paid
	FROM orders o %s JOIN payments p ON p.id = o.id AND o.at BETWEEN p.at AND p.at + INTERVAL '10 seconds'`

func startShop(t *testing.T) *weir {
	w := start(t, engine.Tuning{})
	for _, table := range []string{"orders", "payments"} {
		w.Exec("CREATE TABLE " + table + " (id int, at timestamp, WATERMARK FOR at AS at - INTERVAL '5 seconds') APPEND ONLY")
	}
	return w
}

func TestAnIdleTableLetsGoOfAJoin(t *testing.T) {
	w := startShop(t)
	w.Exec("CREATE MATERIALIZED VIEW v AS " + fmt.Sprintf(outerIntervalJoin, "LEFT") + " EMIT ON WINDOW CLOSE")
	w.Exec("INSERT INTO orders VALUES (1, '2024-01-01 00:00:08'), (2, '2024-01-01 01:00')")
	w.pass(30 * time.Second)
	w.Exec("INSERT INTO payments VALUES (1, '2024-01-01 00:00:08')")
	for range 2 {
		w.expect("SELECT id, paid FROM v", "1|NULL")
		w.expect("SELECT source, view, data->>'id' FROM weir.late_rows", "payments|v|1")
		w.Exec("ALTER MATERIALIZED VIEW v REBUILD")
	}
}

func TestPaddedRowsOfAViewClose(t *testing.T) {
	for kind, want := range map[string][]string{"LEFT": {"1", "2"}, "FULL": {"1", "2", "NULL"}} {
		w := startShop(t)
		w.Exec("CREATE MATERIALIZED VIEW joined AS " + fmt.Sprintf(outerIntervalJoin, kind))
		w.Exec("CREATE MATERIALIZED VIEW copied AS TABLE joined")
		queries := []string{"SELECT * FROM joined", "SELECT id, paid FROM joined", "SELECT id, ordered FROM copied", fmt.Sprintf(outerIntervalJoin, kind)}
		for i, query := range queries {
			w.Exec(fmt.Sprintf("CREATE MATERIALIZED VIEW v%d AS %s EMIT ON WINDOW CLOSE", i, query))
		}
		w.Exec("INSERT INTO orders VALUES (1, '2024-01-01 00:00:08'), (2, '2024-01-01 00:00:25')")
		w.Exec("INSERT INTO payments VALUES (1, '2024-01-01 00:00:08'), (3, '2024-01-01 00:00:09')")
		w.Exec("INSERT INTO orders VALUES (9, '2024-01-01 05:00')")
		w.Exec("INSERT INTO payments VALUES (8, '2024-01-01 05:00')")
		for i := range queries {
			w.expect(fmt.Sprintf("SELECT id FROM v%d", i), want...)
		}
		w.Exec("CREATE MATERIALIZED VIEW narrow AS SELECT id, paid FROM joined")
		if _, err := server.Query(t.Context(), w.Conn, "CREATE MATERIALIZED VIEW lossy AS TABLE narrow EMIT ON WINDOW CLOSE"); server.Code(err) != "0A000" {
			t.Errorf("a view that could never emit its padded rows gave %v", err)
		}
		w.Exec("CREATE MATERIALIZED VIEW matched AS SELECT id FROM narrow WHERE paid IS NOT NULL AND id IS NOT NULL EMIT ON WINDOW CLOSE")
		w.expect("TABLE matched", "1")
	}
}

func TestARowWithNoTimeIsNotHeldForEver(t *testing.T) {
	w := startShop(t)
	w.Exec("CREATE MATERIALIZED VIEW v AS TABLE orders EMIT ON WINDOW CLOSE")
	w.Exec("INSERT INTO orders VALUES (1, NULL), (2, 'infinity'), (3, '2024-01-01')")
	w.expect("SELECT id FROM v", "1", "2")
}

func TestViewsAndSinksReadTheLogs(t *testing.T) {
	w, broker := start(t, engine.Tuning{}), kafka.Fake(t)
	w.createSource(broker, "e", 1, "0")
	w.Exec("CREATE MATERIALIZED VIEW first AS " + perMinute)
	broker.Produce(t, "e", 0, at("11:05:00"), at("11:06:00"), at("11:00:00"), "{")
	w.pass(0)
	w.Exec("CREATE MATERIALIZED VIEW late AS SELECT view, event_time::time FROM weir.late_rows")
	w.Exec("CREATE MATERIALIZED VIEW dead AS SELECT source, payload FROM weir.dead_letters")
	w.Exec("CREATE SINK out AS SELECT view, data FROM weir.late_rows WITH (" + broker.CreateTopic(t, "out", 1) + ") FORMAT PLAIN ENCODE JSON")
	w.Exec("CREATE ROLE guest; GRANT CREATE ON SCHEMA public TO guest; SET ROLE guest")
	w.Exec("CREATE MATERIALIZED VIEW prying AS SELECT data FROM weir.late_rows UNION ALL SELECT to_jsonb(payload) FROM weir.dead_letters")
	w.Exec("RESET ROLE")
	broker.Produce(t, "e", 0, at("11:01:00"), "}")
	w.pass(0)
	w.crash(0)
	w.Exec("CREATE MATERIALIZED VIEW second AS " + perMinute)
	w.Exec("ALTER MATERIALIZED VIEW first REBUILD")
	all := []string{"first|11:00:00", "first|11:01:00", "second|11:00:00", "second|11:01:00"}
	w.expect("SELECT view, event_time::time FROM weir.late_rows", all...)

	w.pass(8 * 24 * time.Hour)
	w.expect("TABLE weir.late_rows")
	w.expect("TABLE late", all...)
	w.expect("TABLE dead", "e|{", "e|}")
	w.expect("TABLE prying")
	w.expect("SELECT rows FROM weir.sinks", "4")
	w.expect("SELECT detail FROM weir.operators WHERE view = 'dead' AND operator = 'scan'", "Scan dead_letters (source, payload)")
	w.expect("SELECT status FROM weir.pipeline WHERE name = 'late'", "running")
	w.Exec("ALTER MATERIALIZED VIEW dead SET (history = 'available'); ALTER MATERIALIZED VIEW dead REBUILD; ALTER SINK out RESYNC")
	w.expect("TABLE dead")
	w.Exec("EXPLAIN CREATE OR REPLACE MATERIALIZED VIEW dead AS SELECT source, payload, error FROM weir.dead_letters")
	if _, err := server.Query(t.Context(), w.Conn, "CREATE OR REPLACE MATERIALIZED VIEW late AS SELECT source AS view, event_time::time FROM weir.late_rows"); server.Code(err) != "55000" {
		t.Errorf("a replacement that would forget the log's old rows gave %v", err)
	}
}

func TestABatchHasNoLateRows(t *testing.T) {
	w, broker := start(t, engine.Tuning{}), kafka.Fake(t)
	if err := w.Stop(); err != nil {
		t.Fatal(err)
	}
	w.Options.Dir, w.Options.Batch = "/batch", true
	w.Restart()
	w.createSource(broker, "e", 1, "0")
	broker.Produce(t, "e", 0, at("11:05:00"), at("11:06:00"), at("11:00:00"))
	for _, view := range []string{"first", "second"} {
		w.Exec("CREATE MATERIALIZED VIEW " + view + " AS " + perMinute)
		if err := w.Engine.Finish(t.Context(), true); err != nil {
			t.Fatal(err)
		}
		w.expect("TABLE "+view, "11:01:00|1", "11:06:00|1", "11:07:00|1")
	}
}
