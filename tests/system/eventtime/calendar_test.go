package eventtime_test

import (
	"fmt"
	"testing"

	"github.com/weirdb/weir/engine"
)

// expectSame checks that two queries give the same rows.
func (w *weir) expectSame(a, b string) {
	w.t.Helper()
	w.expect(fmt.Sprintf("SELECT 'extra', * FROM ((%[1]s) EXCEPT ALL (%[2]s)) UNION ALL SELECT 'missing', * FROM ((%[2]s) EXCEPT ALL (%[1]s))", a, b))
}

// clockChanges lists days on which a zone's clocks changed: by an hour either
// way, over midnight, back onto midnight, by half an hour, and by a whole day.
var clockChanges = []struct{ zone, day string }{
	{"Europe/Berlin", "2024-03-31"}, {"Europe/Berlin", "2023-10-29"},
	{"America/Sao_Paulo", "2017-10-15"}, {"America/Sao_Paulo", "2018-02-18"}, {"America/Havana", "2023-11-05"},
	{"Australia/Lord_Howe", "2024-04-07"}, {"Pacific/Apia", "2011-12-30"},
}

func TestDailyWindowsFollowTheTimeZone(t *testing.T) {
	for _, c := range clockChanges {
		t.Run(c.zone+" "+c.day, func(t *testing.T) {
			w := start(t, engine.Tuning{})
			w.Exec("SET timezone = '" + c.zone + "'; CREATE TABLE e (at timestamptz)")
			w.Exec("INSERT INTO e SELECT timestamptz '" + c.day + " 00:00+00' + n * INTERVAL '30 minutes' FROM generate_series(-300, 300) n")
			inner := " WHERE window_start > (SELECT min(at) FROM e) AND window_end < (SELECT max(at) FROM e)"
			for _, offset := range []string{"0 hours", "6 hours", "-2 hours"} {
				days := "(SELECT min(at) AS window_start, max(at) + INTERVAL '30 minutes' AS window_end, count(*) FROM e " +
					"GROUP BY (at::timestamp - INTERVAL '" + offset + "')::date)"
				tumbled := "SELECT window_start, window_end, count(*) FROM TUMBLE(e, at, INTERVAL '1 day', INTERVAL '" + offset + "')"
				w.expectSame(tumbled+inner+" GROUP BY 1, 2", "SELECT * FROM "+days+inner)
			}
			w.expect("SELECT DISTINCT window_start::time, window_end - window_start FROM TUMBLE(e, at, INTERVAL '24 hours') WHERE extract(epoch FROM window_start) % 86400 <> 0")
		})
	}
}

func TestOverlappingWindowsOfDaysFollowTheTimeZone(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("SET timezone = 'Europe/Berlin'; CREATE TABLE e (at timestamptz); INSERT INTO e VALUES ('2024-03-31 00:30'), ('2023-10-29 00:30'), ('infinity')")
	w.expect("SELECT window_start, window_end FROM HOP(e, at, INTERVAL '1 day', INTERVAL '2 days') WHERE at > '2024-01-01'",
		"2024-03-30 00:00:00+01|2024-04-01 00:00:00+02", "2024-03-31 00:00:00+01|2024-04-02 00:00:00+02")
	w.expect("SELECT window_start, window_end FROM HOP(e, at, INTERVAL '12 hours', INTERVAL '1 day') WHERE at > '2024-01-01'",
		"2024-03-30 12:00:00+01|2024-03-31 12:00:00+02", "2024-03-31 00:00:00+01|2024-04-01 00:00:00+02")
	w.expect("SELECT window_start, window_end FROM CUMULATE(e, at, INTERVAL '1 day', INTERVAL '1 week', INTERVAL '4 days') WHERE at > '2024-01-01'",
		"2024-03-25 00:00:00+01|2024-04-01 00:00:00+02")
	w.expect("SELECT window_start, max(window_end), count(*) FROM CUMULATE(e, at, INTERVAL '1 hour', INTERVAL '1 day') GROUP BY 1",
		"2024-03-31 00:00:00+01|2024-04-01 00:00:00+02|23", "2023-10-29 00:00:00+02|2023-10-30 00:00:00+01|25")
}

func TestWindowsOfDaysCloseWhenTheirDayEnds(t *testing.T) {
	windows := []string{
		"TUMBLE(e, at, INTERVAL '1 day')", "HOP(e, at, INTERVAL '1 day', INTERVAL '2 days', INTERVAL '150 minutes')",
		"HOP(e, at, INTERVAL '1 hour', INTERVAL '1 day')", "HOP(e, at, INTERVAL '1 day', INTERVAL '8 hours')",
		"CUMULATE(e, at, INTERVAL '6 hours', INTERVAL '1 day')", "CUMULATE(e, at, INTERVAL '1 day', INTERVAL '2 days')",
	}
	for _, c := range clockChanges {
		t.Run(c.zone+" "+c.day, func(t *testing.T) {
			w := start(t, engine.Tuning{})
			setZone := "SET timezone = '" + c.zone + "'"
			w.Exec(setZone + "; CREATE TABLE e (at timestamptz, WATERMARK FOR at AS at) APPEND ONLY")
			for i, window := range windows {
				w.Exec(fmt.Sprintf("CREATE MATERIALIZED VIEW by_end%d AS SELECT window_start, window_end, count(*) FROM %s GROUP BY 1, 2 EMIT ON WINDOW CLOSE", i, window))
				w.Exec(fmt.Sprintf("CREATE MATERIALIZED VIEW by_start%d AS SELECT window_start, count(*) FROM %s GROUP BY 1 EMIT ON WINDOW CLOSE", i, window))
			}
			for hour := -16; hour < 32; hour++ {
				w.Exec(fmt.Sprintf("INSERT INTO e VALUES (timestamptz '%s 00:00+00' + %d * INTERVAL '1 hour')", c.day, hour))
				if hour == 0 {
					w.crash(0)
					w.Exec(setZone)
				}
				for i, window := range windows {
					// Listing the windows first keeps the aggregate from cutting them itself, as the views' do.
					rows := " FROM (SELECT DISTINCT at, window_start, window_end FROM " + window + ") "
					const closed = " HAVING max(window_end) <= (SELECT max(at) FROM e)"
					w.expectSame(fmt.Sprint("TABLE by_end", i), "SELECT window_start, window_end, count(*)"+rows+"GROUP BY 1, 2"+closed)
					w.expectSame(fmt.Sprint("TABLE by_start", i), "SELECT window_start, count(*)"+rows+"GROUP BY 1"+closed)
				}
			}
		})
	}
}

func TestTruncatedTimesCloseWhenNoLaterRowCanHaveThem(t *testing.T) {
	for _, c := range clockChanges {
		t.Run(c.zone+" "+c.day, func(t *testing.T) {
			w := start(t, engine.Tuning{})
			setZone := "SET timezone = '" + c.zone + "'"
			w.Exec(setZone + "; CREATE TABLE e (at timestamptz, WATERMARK FOR at AS at) APPEND ONLY")
			groups := []string{
				"date_trunc('hour', at)", "date_trunc('day', at)", "date_trunc('week', at)", "date_trunc('month', at)", "at::date",
				"date_trunc('day', at, 'Asia/Kolkata')", "date_trunc('hour', at AT TIME ZONE '" + c.zone + "')", "(at - INTERVAL '6 hours')::date",
				"date_bin('7 hours', at, '2000-01-01')", "date_trunc('day', at) + INTERVAL '1 day'",
			}
			for i, group := range groups {
				w.Exec(fmt.Sprintf("CREATE MATERIALIZED VIEW v%d AS SELECT %s AS g, count(*) FROM e GROUP BY 1 EMIT ON WINDOW CLOSE", i, group))
			}
			for hour := -16; hour < 32; hour += 2 {
				w.Exec(fmt.Sprintf("INSERT INTO e SELECT timestamptz '%s 00:00+00' + n * INTERVAL '30 minutes' FROM generate_series(%d, %d) n", c.day, 2*hour, 2*hour+3))
				if hour == 0 {
					w.crash(0)
					w.Exec(setZone)
				}
				for i, group := range groups {
					const future = "(SELECT max(at) AS last FROM e), generate_series(last, last + INTERVAL '4 hours', '15 minutes') at"
					closed := fmt.Sprintf("SELECT %[1]s, count(*) FROM e WHERE %[1]s < (SELECT min(%[1]s) FROM %[2]s) GROUP BY 1", group, future)
					w.expectSame(fmt.Sprint("TABLE v", i), closed)
				}
			}
			w.expect("SELECT count(*) FROM weir.late_rows", "0")
			w.expectStateAtMost("v0", 4)
		})
	}
}

func TestARowBehindTheWatermarkCountsWhileItsDayIsOpen(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("SET timezone = 'Europe/Berlin'; CREATE TABLE e (k int, at timestamptz, WATERMARK FOR at AS at) APPEND ONLY")
	w.Exec(`CREATE MATERIALIZED VIEW days AS SELECT day, count(*) FROM (SELECT at::date AS day FROM e) GROUP BY day EMIT ON WINDOW CLOSE;
		CREATE MATERIALIZED VIEW firsts AS SELECT DISTINCT ON (at::date) k FROM e ORDER BY at::date, k EMIT ON WINDOW CLOSE;
		CREATE MATERIALIZED VIEW running AS SELECT date_trunc('day', at)::date AS day, count(*) FROM e GROUP BY date_trunc('day', at)`)
	for k, at := range []string{"03-30 22:00", "03-30 23:00", "03-30 01:00", "03-31 00:00", "03-30 23:59"} {
		w.Exec(fmt.Sprintf("INSERT INTO e VALUES (%d, '2024-%s')", -k, at))
	}
	w.expect("TABLE days", "2024-03-30|3")
	w.expect("TABLE firsts", "-2")
	w.expect("TABLE running", "2024-03-30|3", "2024-03-31|1")
	w.expect("SELECT view FROM weir.late_rows", "days", "firsts", "running")
}
