package eventtime_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/oracle"
	"github.com/weirdb/weir/tests/rig/postgres"
	"github.com/weirdb/weir/tests/rig/server"
)

var seeds = flag.Uint64("seeds", 12, "random streams to check")

const (
	partitions = 3
	delay      = 3 // seconds
)

var origin = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// windows defines, for PostgreSQL, the rows of e in each kind of window, and the table mark, which holds the watermark.
// In e, own is the watermark of the row's partition when it came, and seal is that less the allowed lateness.
const windows = `
CREATE TABLE e (id int, k int, v int, at timestamp, own timestamp, seal timestamp);
CREATE TABLE mark AS SELECT '-infinity'::timestamp AS watermark;
CREATE VIEW tumbled AS SELECT e.*, s AS window_start, s + '10 s' AS window_end FROM e, date_bin('10 s', at, '1970-01-01') s WHERE s + '10 s' > seal;
CREATE VIEW hopped AS SELECT e.*, s AS window_start, s + '12 s' AS window_end
    FROM e, generate_series(date_bin('4 s', at, '1970-01-01') - interval '8 s', at, '4 s') s WHERE s + '12 s' > seal;
CREATE VIEW cumulated AS SELECT e.*, s AS window_start, f AS window_end
    FROM e, date_bin('20 s', at, '1970-01-01') s, generate_series(s + '5 s', s + '20 s', '5 s') f WHERE f > at AND f > seal;
CREATE VIEW timely AS SELECT * FROM e WHERE at >= seal OR at IS NULL;
CREATE FUNCTION sessions_with(grace interval) RETURNS TABLE (k int, v int, window_start timestamp, window_end timestamp) LANGUAGE sql AS $$
    WITH gaps AS (SELECT *, (at > lag(at) OVER (PARTITION BY k ORDER BY at, id) + '2 s') IS TRUE AS fresh FROM e WHERE at + grace >= seal),
    numbered AS (SELECT *, count(*) FILTER (WHERE fresh) OVER (PARTITION BY k ORDER BY at, id) AS n FROM gaps)
    SELECT k, v, min(at) OVER s AS window_start, max(at) OVER s + '2 s' AS window_end FROM numbered WINDOW s AS (PARTITION BY k, n) $$;
CREATE VIEW sessions AS SELECT * FROM sessions_with('2 s');
-- With no lateness allowed, a session that has been emitted is never corrected.
CREATE VIEW final_sessions AS SELECT * FROM sessions_with((SELECT CASE WHEN bool_or(own > seal) THEN interval '2 s' ELSE '0' END FROM e));`

var inWeir = strings.NewReplacer(
	"tumbled", "TUMBLE(e, at, INTERVAL '10 s')",
	"hopped", "HOP(e, at, INTERVAL '4 s', INTERVAL '12 s')",
	"cumulated", "CUMULATE(e, at, INTERVAL '5 s', INTERVAL '20 s')",
	"final_sessions", "SESSION(e, at, INTERVAL '2 s', k)",
	"sessions", "SESSION(e, at, INTERVAL '2 s', k)",
	"timely", "e")

// A view is a query in both dialects.
type view struct{ with, weir, postgres string }

func always(query string) view { return view{"", inWeir.Replace(query), query} }

// onClose is a query of which only the rows that meet closed are emitted.
func onClose(query, closed string) view {
	return view{"", inWeir.Replace(query) + " EMIT ON WINDOW CLOSE", fmt.Sprintf("SELECT q.* FROM (%s) q, mark WHERE %s", query, closed)}
}

func views() []view {
	const (
		totals  = "SELECT window_start, window_end, k, count(*), sum(v), max(v), count(DISTINCT v) AS kinds FROM %s GROUP BY 1, 2, 3"
		ended   = "window_end <= watermark"
		nearby  = "SELECT a.id, b.id AS other FROM timely a %s JOIN timely b ON a.k = b.k AND a.v < b.v AND b.at BETWEEN a.at - INTERVAL '1 s' AND a.at + INTERVAL '2 s'"
		leaders = "SELECT * FROM (SELECT window_end, id, row_number() OVER (PARTITION BY window_start, window_end ORDER BY v DESC, id) AS place FROM tumbled) r WHERE place <= 2"
		running = "SELECT id, at, sum(v) OVER (PARTITION BY k ORDER BY at, id ROWS 2 PRECEDING), lag(v) OVER (PARTITION BY k ORDER BY at, id) FROM timely WHERE at IS NOT NULL"
	)
	all := []view{
		always("SELECT id, at FROM e"),
		always(fmt.Sprintf(nearby, "")), always(fmt.Sprintf(nearby, "LEFT")), always(fmt.Sprintf(nearby, "FULL")),
		always(leaders), onClose(leaders, ended),
		always(running), onClose(running, "at < watermark"),
		always("SELECT k, v, id FROM (SELECT *, row_number() OVER (PARTITION BY k, v ORDER BY at, id) AS n FROM e) r WHERE n = 1"),
		always("SELECT a.window_end, a.id, b.id AS other FROM tumbled a JOIN tumbled b ON a.window_end = b.window_end AND a.k = b.k AND a.v = b.v + 1"),
		onClose("SELECT window_end, max(n) FROM (SELECT window_end, k, count(*) AS n FROM hopped GROUP BY window_start, window_end, k) c GROUP BY 1", ended),
		{
			"", "SELECT a.id, b.at FROM e a ASOF LEFT JOIN (SELECT * FROM e WHERE v < 3) b ON a.k = b.k AND a.at >= b.at",
			"SELECT id, (SELECT max(at) FROM timely b WHERE v < 3 AND a.k = b.k AND a.at >= b.at) FROM timely a",
		},
		{
			"WITH (allowed_lateness = '0')", inWeir.Replace("SELECT window_end, sum(v) FROM tumbled GROUP BY 1 EMIT ON WINDOW CLOSE"),
			"SELECT window_end, sum(v) FROM tumbled, mark WHERE window_end > own AND window_end <= watermark GROUP BY 1",
		},
	}
	all = append(all, viewsOverVersionsAndNeighbours()...)
	// Without a DISTINCT, an aggregate cuts overlapping windows and sessions itself.
	for _, query := range []string{totals, strings.Replace(totals, "DISTINCT ", "", 1)} {
		for _, windowed := range []string{"tumbled", "hopped", "cumulated"} {
			all = append(all, always(fmt.Sprintf(query, windowed)), onClose(fmt.Sprintf(query, windowed), ended))
		}
		// A row exactly at a session's end still joins it, so the watermark must pass that.
		all = append(all, always(fmt.Sprintf(query, "sessions")), onClose(fmt.Sprintf(query, "final_sessions"), "window_end < watermark"))
	}
	return all
}

// viewsOverVersionsAndNeighbours has the temporal join, the frames that look ahead, deduplication within a time,
// truncated times and the standard's calls of windows.
func viewsOverVersionsAndNeighbours() []view {
	const (
		ordered = " FROM timely WHERE at IS NOT NULL WINDOW w AS (PARTITION BY k ORDER BY at"
		fresh   = "SELECT id, at FROM (SELECT *, lag(at) OVER (PARTITION BY k, v ORDER BY at, id) AS previous FROM timely) l " +
			"WHERE coalesce(at - previous > INTERVAL '4 s', true)"
		ends   = "SELECT window_end, k, count(*) FROM %s GROUP BY window_start, window_end, k"
		closed = " EMIT ON WINDOW CLOSE"
	)
	standard := func(call, relation string) view {
		return view{"", fmt.Sprintf(ends, call), fmt.Sprintf(ends, relation)}
	}
	return []view{
		onClose("SELECT id, lead(v) OVER w, lead(at) OVER w AS next"+ordered+", id)", "next < watermark"),
		onClose("SELECT id, sum(v) OVER (w ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING), lead(at, 2) OVER w AS next"+ordered+", id)", "next < watermark"),
		onClose("SELECT id, at, sum(v) OVER (w RANGE BETWEEN CURRENT ROW AND '2 s' FOLLOWING)"+ordered+")", "at + '2 s' < watermark"),
		always(fresh), onClose(fresh, "at < watermark"),
		{
			"", "WITH latest AS (SELECT DISTINCT ON (k) * FROM e ORDER BY k, at DESC, id) " +
				"SELECT a.id, b.id AS other FROM e a LEFT JOIN latest FOR SYSTEM_TIME AS OF a.at - INTERVAL '1 s' b ON a.k = b.k AND b.v < 3",
			"SELECT a.id, b.id FROM timely a LEFT JOIN LATERAL " +
				"(SELECT * FROM timely b WHERE a.k = b.k AND b.at <= a.at - INTERVAL '1 s' ORDER BY at DESC, id LIMIT 1) b ON b.v < 3",
		},
		{
			"", "SELECT date_bin('10 s', at, '1970-01-01'), k, sum(v) FROM e GROUP BY 1, 2" + closed,
			"SELECT window_start, k, sum(v) FROM tumbled, mark WHERE window_end <= watermark GROUP BY 1, 2",
		},
		{
			"", "SELECT window_time, sum(v) FROM TABLE(TUMBLE(TABLE e, DESCRIPTOR(at), INTERVAL '10' SECONDS)) GROUP BY window_start, window_end, window_time" + closed,
			"SELECT window_end - INTERVAL '1 ms', sum(v) FROM tumbled, mark WHERE window_end <= watermark GROUP BY 1",
		},
		standard("TABLE(HOP(DATA => TABLE e, TIMECOL => DESCRIPTOR(at), SIZE => INTERVAL '12 s', SLIDE => INTERVAL '4 s'))", "hopped"),
		standard("CUMULATE((SELECT k, at FROM e), DESCRIPTOR(at), INTERVAL '5 s', INTERVAL '20 s')", "cumulated"),
		standard("TABLE(SESSION(TABLE e PARTITION BY k, DESCRIPTOR(at), INTERVAL '2 s'))", "sessions"),
	}
}

// A stream makes disordered messages, and works out the watermark that each meets.
type stream struct {
	*rand.Rand
	lateness int
	// present and latest are, by partition, the true time and the latest in any row, in seconds.
	present, latest [partitions]int
	sent, rejected  int
	decoded         []string // as SQL rows, since the last check
}

func stamp(second int) string {
	return origin.Add(time.Duration(second) * time.Second).Format(time.DateTime)
}

func (s *stream) message(p int) string {
	s.sent++
	s.present[p] += s.IntN(3)
	k, v, at := s.IntN(3), s.IntN(6), s.present[p]-s.IntN(4)*s.IntN(5)
	watermark := s.latest[p] - delay
	marks := fmt.Sprintf("'%s', '%s'", stamp(watermark), stamp(watermark-s.lateness))
	switch {
	case s.IntN(25) == 0:
		s.rejected++
		return `{"at": "teatime"}`
	case s.IntN(25) == 0:
		s.decoded = append(s.decoded, fmt.Sprintf("(%d, %d, %d, NULL, %s)", s.sent, k, v, marks))
		return fmt.Sprintf(`{"id": %d, "k": %d, "v": %d}`, s.sent, k, v)
	default:
		s.decoded = append(s.decoded, fmt.Sprintf("(%d, %d, %d, '%s', %s)", s.sent, k, v, stamp(at), marks))
		s.latest[p] = max(s.latest[p], at)
	}
	return fmt.Sprintf(`{"id": %d, "k": %d, "v": %d, "at": %q}`, s.sent, k, v, stamp(at))
}

// record brings PostgreSQL up to date.
func (s *stream) record(t *testing.T, pg *pgx.Conn) {
	if len(s.decoded) > 0 {
		ask(t, pg, "INSERT INTO e VALUES "+strings.Join(s.decoded, ", "))
	}
	s.decoded = nil
	ask(t, pg, fmt.Sprintf("UPDATE mark SET watermark = '%s'", stamp(slices.Min(s.latest[:])-delay)))
}

func ask(t *testing.T, pg *pgx.Conn, query string) []string {
	t.Helper()
	rows, err := server.Query(t.Context(), pg, query)
	if err != nil {
		t.Fatalf("%s\n%v", query, err)
	}
	return rows
}

func randomTuning(r *rand.Rand) engine.Tuning {
	return engine.Tuning{
		Workers: 1 + r.IntN(4), BatchRows: 1 << r.IntN(8), CacheBytes: []int64{-1, 1 << 12, 0}[r.IntN(3)],
		CheckpointInterval: time.Duration(1) << r.IntN(30), StepTime: oracle.RandomStepTime(r),
	}
}

// Views are made at random moments, so most of them read part of the topic a second time.
func TestWindowsEqualABatchOverTheRowsThatCameInTime(t *testing.T) {
	pg, broker := postgres.Connect(t), kafka.Fake(t)
	ask(t, pg, windows)
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			const rounds, longAgo = 6, -1000
			r := rand.New(rand.NewPCG(seed, 0))
			s := &stream{Rand: r, lateness: r.IntN(2) * 5, latest: [partitions]int{longAgo, longAgo, longAgo}}
			w, topic := start(t, randomTuning(r)), fmt.Sprint("events", seed)
			w.Exec(fmt.Sprintf(`CREATE SOURCE e (id int, k int, v int, at timestamp,
				WATERMARK FOR at AS at - INTERVAL '%d s' ALLOWED LATENESS INTERVAL '%d s') WITH (%s) FORMAT PLAIN ENCODE JSON`,
				delay, s.lateness, broker.CreateTopic(t, topic, partitions)))
			ask(t, pg, "TRUNCATE e")
			all, made := views(), 0
			r.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
			for round := 1; round <= rounds; round++ {
				for p := range partitions {
					messages := make([]string, r.IntN(25))
					for i := range messages {
						messages[i] = s.message(p)
					}
					broker.Produce(t, topic, int32(p), messages...)
				}
				for ; made < min(len(all), len(all)*round/(rounds-2)); made++ {
					w.Exec(fmt.Sprintf("CREATE MATERIALIZED VIEW v%d %s AS %s", made, all[made].with, all[made].weir))
				}
				if r.IntN(2) == 0 {
					w.Options.Tuning = randomTuning(r)
					w.crash(0)
				}
				w.Exec("FLUSH")
				s.record(t, pg)
				for i, v := range all[:made] {
					w.expect(fmt.Sprintf("SELECT * FROM v%d -- round %d: %s", i, round, v.weir), ask(t, pg, v.postgres)...)
				}
			}
			w.expect("SELECT (SELECT count(*) FROM e), (SELECT count(*) FROM weir.dead_letters)", fmt.Sprintf("%d|%d", s.sent-s.rejected, s.rejected))
		})
	}
}
