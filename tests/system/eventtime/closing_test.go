package eventtime_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
)

func TestTheGroupsOfADateWaitForTheEndOfTheirDay(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("SET timezone = 'Europe/Berlin'; CREATE TABLE e (id int PRIMARY KEY, k int, at timestamptz, WATERMARK FOR at AS at) APPEND ONLY")
	queries := []string{
		"SELECT DISTINCT at::date FROM e",
		"SELECT DISTINCT date(at), k FROM e",
		"SELECT DISTINCT at::date, id FROM e",
		"SELECT at::date FROM e GROUP BY 1",
		"SELECT at::date FROM e WHERE k = 0 UNION SELECT (at + INTERVAL '0 s')::date FROM e WHERE k = 1",
		"SELECT at::date, count(*) FROM e GROUP BY 1 UNION ALL SELECT DISTINCT at::date, k FROM e",
		"WITH c AS (SELECT at::date AS day, k FROM e) SELECT DISTINCT day, 0 FROM c WHERE k = 1 UNION ALL SELECT day, count(*) FROM c GROUP BY 1",
		"SELECT at::date, lead(id) OVER (PARTITION BY at::date ORDER BY at) FROM e",
		"SELECT date_trunc('day', at)::date, count(*) FROM e GROUP BY date_trunc('day', at) UNION ALL SELECT DISTINCT at::date, 0 FROM e",
	}
	for i, query := range queries {
		w.Exec(fmt.Sprintf("CREATE MATERIALIZED VIEW v%d AS %s EMIT ON WINDOW CLOSE", i, query))
	}
	for id, at := range []string{"03-30 22:00", "03-30 23:00", "03-31 00:00", "03-31 23:59", "04-01 12:00"} {
		w.Exec(fmt.Sprintf("INSERT INTO e VALUES (%d, %d, '2024-%s')", id, id%2, at))
		for i, query := range queries {
			w.expectSame(fmt.Sprint("TABLE v", i), "SELECT * FROM ("+query+") q (day) WHERE day < (SELECT max(at)::date FROM e)")
		}
	}
	w.expect("TABLE v0", "2024-03-30", "2024-03-31")
}

func TestEachBranchOfAUnionWaitsForItsWindow(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("CREATE TABLE e (id bigint, at timestamp, WATERMARK FOR at AS at) APPEND ONLY")
	w.Exec(inWeir.Replace(`CREATE MATERIALIZED VIEW v AS SELECT window_end, count(*) FROM tumbled GROUP BY 1
		UNION ALL SELECT window_end, id FROM tumbled EMIT ON WINDOW CLOSE`))
	w.Exec(fmt.Sprintf("INSERT INTO e VALUES (7, '%s')", stamp(1)))
	w.expect("TABLE v")
	w.Exec(fmt.Sprintf("INSERT INTO e VALUES (8, '%s')", stamp(11)))
	w.expect("SELECT count FROM v", "1", "7")
}

// closingQueries have the end of a window as their first column. Each cuts its windows before a join, or names a session by its start.
func closingQueries() []string {
	const (
		temporal = " JOIN r FOR SYSTEM_TIME AS OF o.at ON r.k = o.k "
		interval = " JOIN r ON r.k = o.k AND r.at BETWEEN o.at - INTERVAL '3 s' AND o.at + INTERVAL '2 s' "
		totals   = "SELECT window_end, count(*), sum(r.v) FROM "
	)
	var queries []string
	for _, join := range []string{temporal, " LEFT" + temporal, interval, " LEFT" + interval} {
		queries = append(queries,
			"SELECT window_start + INTERVAL '10 s', sum(r.v) FROM tumbled o"+join+"WHERE o.v > 0 GROUP BY window_start",
			totals+"hopped o"+join+"GROUP BY window_start, window_end")
	}
	return append(queries,
		totals+"cumulated o"+temporal+"WHERE extract(second FROM window_end) <> 15 AND 10 / (o.v + 1) > 1 GROUP BY 1",
		totals+"r JOIN tumbled o ON r.k = o.k AND r.at BETWEEN o.at - INTERVAL '3 s' AND o.at GROUP BY 1",
		totals+"tumbled o JOIN names FOR SYSTEM_TIME AS OF PROCTIME() USING (k)"+temporal+"GROUP BY 1, name",
		totals+"tumbled o"+temporal+"LEFT JOIN r FOR SYSTEM_TIME AS OF o.at s ON s.k = o.v GROUP BY 1, s.v",
		totals+"TABLE(TUMBLE(TABLE e, DESCRIPTOR(at), INTERVAL '10 s')) o"+temporal+"GROUP BY window_end, window_time",
		"SELECT DISTINCT window_end, r.v FROM tumbled o"+interval,
		"SELECT window_end, o.id FROM tumbled o"+temporal+"QUALIFY row_number() OVER (PARTITION BY window_end ORDER BY r.v, o.id) = 1",
		"SELECT window_end, count(*) FROM tumbled o WHERE NOT EXISTS "+
			"(SELECT FROM r WHERE r.k = o.k AND r.at BETWEEN o.at AND o.at + INTERVAL '1 s') GROUP BY 1",
		"SELECT max(at) + INTERVAL '2 s', window_start, k, count(*) FROM sessions GROUP BY window_start, k",
		"SELECT max(window_end), array_agg(id ORDER BY id) FROM sessions WHERE v > 0 GROUP BY k, window_start",
		"SELECT window_end, id FROM sessions QUALIFY row_number() OVER (PARTITION BY k, window_start ORDER BY v, id) = 1",
		"SELECT window_end, id, count(*) OVER (PARTITION BY k, window_start) FROM sessions",
	)
}

func TestWindowsCloseAfterAJoinAndSessionsByTheirStart(t *testing.T) {
	for seed := range max(*seeds/6, 2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 4))
			w := start(t, randomTuning(r))
			columns := fmt.Sprintf("(id int, k int, v int, at timestamp, WATERMARK FOR at AS at - INTERVAL '3 s' ALLOWED LATENESS INTERVAL '%d s')", seed%2*4)
			w.Exec("CREATE TABLE e " + columns + " APPEND ONLY; CREATE TABLE r " + columns + " APPEND ONLY")
			w.Exec("CREATE TABLE names (k int PRIMARY KEY, name text); INSERT INTO names VALUES (0, 'a'), (1, 'b')")
			queries := closingQueries()
			for i, query := range queries {
				w.Exec(fmt.Sprintf("CREATE MATERIALIZED VIEW v%d AS %s EMIT ON WINDOW CLOSE", i, inWeir.Replace(query)))
			}
			w.Exec("INSERT INTO e VALUES (-1, 0, -1, NULL)")
			for id := 0; id < 60; id += 6 {
				for _, table := range []string{"e", "r"} {
					var rows []string
					for i := id; i < id+6; i++ {
						// The fraction keeps two versions from having one time.
						rows = append(rows, fmt.Sprintf("(%d, %d, %d, timestamp '%s' + INTERVAL '%[1]d ms')", i, r.IntN(3), r.IntN(6), stamp(i-r.IntN(3))))
					}
					w.Exec("INSERT INTO " + table + " VALUES " + strings.Join(rows, ", "))
				}
				if id == 30 {
					w.crash(0)
				}
			}
			expectClosedBefore := func(second int) {
				t.Helper()
				for i, query := range queries {
					ended := fmt.Sprintf(" q (ends) WHERE ends <= '%s'", stamp(second))
					w.expectSame(fmt.Sprintf("SELECT * FROM v%d%s", i, ended), "SELECT * FROM ("+inWeir.Replace(query)+")"+ended)
					w.expect(fmt.Sprintf("SELECT count(*) > 0 FROM v%d%s", i, ended), "t")
				}
			}
			expectClosedBefore(45)
			for i := range queries {
				w.expect(fmt.Sprintf("SELECT * FROM v%d q (ends) WHERE ends > (SELECT max(at) - INTERVAL '3 s' FROM e)", i))
			}
			w.Exec(fmt.Sprintf("INSERT INTO e VALUES (-2, 0, 1, '%[1]s'); INSERT INTO r VALUES (-2, 0, 1, '%[1]s')", stamp(1000)))
			expectClosedBefore(900)
			w.expect("SELECT count(*) FROM weir.late_rows", "0")
			w.expectStateAtMost("v0", 12)
		})
	}
}
