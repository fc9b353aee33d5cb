package eventtime_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

const perMinute = "SELECT window_end::time, count(*) FROM TUMBLE(e, at, INTERVAL '1 minute') GROUP BY window_end EMIT ON WINDOW CLOSE"

func at(clock string) string { return fmt.Sprintf(`{"at": "2024-05-01 %s"}`, clock) }

func TestAnIdlePartitionLetsGoAndReplaysAlike(t *testing.T) {
	w, broker := start(t, engine.Tuning{}), kafka.Fake(t)
	w.Exec("CREATE SOURCE e (at timestamp, WATERMARK FOR at AS at) WITH (" + broker.CreateTopic(t, "e", 2) + ") FORMAT PLAIN ENCODE JSON")
	w.Exec("CREATE MATERIALIZED VIEW first AS " + perMinute)
	broker.Produce(t, "e", 0, at("11:00:10"), at("11:01:10"))
	w.pass(0)
	w.expect("TABLE first")
	w.expect("SELECT partition FROM weir.sources WHERE holds_watermark", "1")

	w.pass(30 * time.Second)
	w.expect("TABLE first", "11:01:00|1")
	broker.Produce(t, "e", 1, at("11:00:20"), at("11:01:20"), at("11:02:00"))
	w.pass(0)
	w.expect("SELECT source, view, event_time, watermark, data FROM weir.late_rows",
		`e|first|2024-05-01 11:00:20+00|2024-05-01 11:01:10+00|{"at": "2024-05-01T11:00:20"}`)

	w.crash(time.Hour)
	w.Exec("CREATE MATERIALIZED VIEW second AS " + perMinute)
	w.Exec("DROP MATERIALIZED VIEW first")
	w.expect("TABLE second", "11:01:00|1", "11:02:00|2")
	w.Exec("DROP MATERIALIZED VIEW second")
	w.expect("SELECT count(*) FROM e", "5")
	w.Exec("CREATE MATERIALIZED VIEW third AS SELECT count(*) FROM e")
	w.expect("SELECT count, (SELECT count(*) FROM weir.late_rows) FROM third", "5|0")
}

func TestATableJudgesATransactionByTheWatermarkBeforeIt(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("CREATE TABLE e (at timestamp, WATERMARK FOR at AS at ALLOWED LATENESS INTERVAL '2 minutes') APPEND ONLY WITH (late_rows = 'drop')")
	w.Exec("CREATE MATERIALIZED VIEW corrected AS " + perMinute)
	w.Exec("CREATE MATERIALIZED VIEW once WITH (allowed_lateness = '0') AS " + perMinute)
	w.Exec("INSERT INTO e VALUES ('2024-05-01 11:05'), ('2024-05-01 11:00'), ('2024-05-01 11:04')")
	w.Exec("INSERT INTO e VALUES ('2024-05-01 11:04:30'), ('2024-05-01 11:02:59')")
	w.crash(0)
	w.expect("TABLE corrected", "11:01:00|1", "11:05:00|2")
	w.expect("TABLE once", "11:01:00|1", "11:05:00|1")
	w.expect("SELECT (SELECT count(*) FROM e), (SELECT count(*) FROM weir.late_rows), late_rows FROM weir.sources", "5|0|3")
}

func TestAFastClockMakesNoOtherRowLate(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("CREATE TABLE e (at timestamp, WATERMARK FOR at AS at - INTERVAL '5 seconds') APPEND ONLY")
	w.Exec("INSERT INTO e VALUES ('2031-01-01'), ('infinity')")
	w.Exec("INSERT INTO e VALUES ('2024-05-01 12:00:05')")
	w.expect("SELECT watermark, (SELECT count(*) FROM e) FROM weir.sources", "2024-05-01 12:00:00+00|3")
}

func TestTheClockMovesAQuietWatermarkOnlyOnRequest(t *testing.T) {
	for option, want := range map[string][]string{"true": {"12:01:00|1"}, "false": nil} {
		w := start(t, engine.Tuning{})
		w.Exec("CREATE TABLE e (at timestamp, WATERMARK FOR at AS at) APPEND ONLY WITH (idle_timeout = '2 minutes', advance_when_idle = " + option + ")")
		w.Exec("CREATE MATERIALIZED VIEW v AS " + perMinute)
		w.Exec("INSERT INTO e VALUES ('2024-05-01 12:00')")
		w.pass(90 * time.Second)
		w.expect("TABLE v")
		w.pass(30 * time.Second)
		w.expect("TABLE v", want...)
	}
}

func TestProcessingTimeWindowsCloseByTheClock(t *testing.T) {
	w, broker := start(t, engine.Tuning{}), kafka.Fake(t)
	w.Exec("CREATE SOURCE e (n int, at timestamptz AS proctime()) WITH (" + broker.CreateTopic(t, "e", 2) + ") FORMAT PLAIN ENCODE JSON")
	w.Exec("CREATE MATERIALIZED VIEW v AS " + perMinute)
	broker.Produce(t, "e", 0, `{"n": 1}`, `{"n": 2}`)
	w.pass(0)
	w.pass(59 * time.Second)
	w.expect("TABLE v")
	w.crash(time.Second)
	broker.Produce(t, "e", 1, `{"n": 3}`)
	w.pass(0)
	w.pass(time.Minute)
	w.expect("TABLE v", "12:01:00|2", "12:02:00|1")
}

func TestRequestsThatCannotWorkAreRefused(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("CREATE TABLE e (id int PRIMARY KEY, at timestamp)")
	for statement, code := range map[string]string{
		"CREATE MATERIALIZED VIEW v AS " + perMinute:                                        "0A000",
		"CREATE MATERIALIZED VIEW v AS SELECT * FROM TUMBLE(e, at, INTERVAL '0')":           "22023",
		"CREATE MATERIALIZED VIEW v AS SELECT * FROM SESSION(e, at, INTERVAL '-1 s', id)":   "22023",
		"CREATE MATERIALIZED VIEW v AS SELECT random() FROM e":                              "0A000",
		"CREATE MATERIALIZED VIEW v AS SELECT now() - at FROM e":                            "0A000",
		"CREATE TABLE t (at timestamp, WATERMARK FOR at AS at)":                             "42P16",
		"CREATE TABLE t (at timestamp) WITH (idle_timeout = '1 s')":                         "22023",
		"CREATE TABLE t (at timestamp) WITH (ttl = '1 day')":                                "22023",
		"CREATE TABLE t (at timestamp) WITH (ttl = '-1 day', ttl_column = 'at')":            "22023",
		"CREATE TABLE t (at text) WITH (ttl = '1 day', ttl_column = 'at')":                  "42804",
		"CREATE TABLE t (at date) WITH (ttl = '1 d', ttl_column = 'at', ttl_retract = off)": "22023",
	} {
		if _, err := server.Query(t.Context(), w.Conn, statement); server.Code(err) != code {
			t.Errorf("%s\ngot %v, want SQLSTATE %s", statement, err, code)
		}
	}
}

func TestTheBacklogOfAnIdleSourceIsNotLate(t *testing.T) {
	for _, option := range []string{"false", "true"} {
		w, broker := start(t, engine.Tuning{}), kafka.Fake(t)
		w.Exec("CREATE SOURCE e (at timestamp, WATERMARK FOR at AS at) WITH (" + broker.CreateTopic(t, "e", 2) +
			", advance_when_idle = " + option + ") FORMAT PLAIN ENCODE JSON")
		w.Exec("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM e")
		w.pass(30 * time.Second)
		w.expect("SELECT count(*) FROM weir.sources WHERE idle", "2")
		if err := w.Stop(); err != nil {
			t.Fatal(err)
		}
		for partition := range int32(2) {
			broker.Produce(t, "e", partition, at("12:10:00"), at("12:50:00"))
		}
		w.elapsed.Add(int64(time.Hour))
		w.Restart()
		w.pass(0)
		w.expect("SELECT count, (SELECT count(*) FROM weir.late_rows) FROM v", "4|0")
	}
}

func TestAPartitionGoesIdleBetweenShortRuns(t *testing.T) {
	w, broker := start(t, engine.Tuning{}), kafka.Fake(t)
	w.Exec("CREATE SOURCE e (at timestamp, WATERMARK FOR at AS at) WITH (" + broker.CreateTopic(t, "e", 2) + ") FORMAT PLAIN ENCODE JSON")
	broker.Produce(t, "e", 0, at("11:00:10"))
	w.Exec("CREATE MATERIALIZED VIEW v AS " + perMinute)
	if err := w.Stop(); err != nil {
		t.Fatal(err)
	}
	broker.Produce(t, "e", 0, at("11:01:10"))
	w.elapsed.Add(int64(time.Hour))
	w.Restart()
	w.pass(0)
	w.expect("TABLE v", "11:01:00|1")
}

func TestATimestampColumnIsReportedInItsOwnZone(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("SET timezone = 'Asia/Kolkata'; CREATE TABLE e (at timestamp, WATERMARK FOR at AS at) APPEND ONLY")
	w.Exec("CREATE MATERIALIZED VIEW v AS " + perMinute)
	w.expect("SELECT watermark FROM weir.sources", "NULL")
	w.Exec("INSERT INTO e VALUES ('2024-05-01 09:00')")
	w.Exec("INSERT INTO e VALUES ('2024-05-01 08:00')")
	w.expect("SELECT event_time, watermark FROM weir.late_rows", "2024-05-01 08:00:00+05:30|2024-05-01 09:00:00+05:30")
	w.expect("SELECT watermark FROM weir.sources", "2024-05-01 09:00:00+05:30")
}
