package eventtime_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

// A patternRun keeps views of random clauses over the table events, and a model of its rows.
type patternRun struct {
	*rand.Rand
	*weir
	clauses []*clause
	events  []event
	lastID  int
	// lastX is likely to be repeated, so that there are long runs.
	lastX int
}

// patternSeeds is fewer than the seeds of other tests, since each has many views.
func patternSeeds() uint64 { return (*seeds + 2) / 3 }

func startPatterns(t *testing.T, seed uint64, table string) *patternRun {
	r := rand.New(rand.NewPCG(seed, 2))
	p := &patternRun{Rand: r, weir: start(t, randomTuning(r))}
	p.Exec(table)
	for range 8 {
		p.addView()
	}
	return p
}

func (p *patternRun) addView() {
	c := randomClause(p.Rand)
	p.Exec(fmt.Sprintf("CREATE MATERIALIZED VIEW v%d WITH (on_error = 'skip') AS %s", len(p.clauses), c.query("events")))
	p.clauses = append(p.clauses, c)
}

func (p *patternRun) newEvent(at int) event {
	p.lastID++
	if p.IntN(2) == 0 {
		p.lastX = []int{0, 1, 1, 2, 2, 3, 3, absent}[p.IntN(8)]
	}
	return event{id: p.lastID, k: p.IntN(2), at: at, x: p.lastX}
}

func (p *patternRun) insert(events []event) {
	var values []string
	for _, e := range events {
		values = append(values, fmt.Sprintf("(%d, %d, '%s', %s)", e.id, e.k, stamp(e.at), shown(e.x)))
	}
	p.Exec("INSERT INTO events VALUES " + strings.Join(values, ", "))
}

// endRound perhaps restarts with other settings, and then compares each view with the model. It returns how many rows they have.
func (p *patternRun) endRound(frontier int) (rows int) {
	if p.IntN(6) == 0 {
		p.Options.Tuning = randomTuning(p.Rand)
		p.crash(0)
	}
	for i, c := range p.clauses {
		if want := c.answer(p.events, frontier); !want.tooLarge {
			p.expect(fmt.Sprintf("TABLE v%d /* %s */", i, c.query("events")), want.rows...)
			rows += len(want.rows)
		}
	}
	return rows
}

// checkQueries compares each clause as an ad-hoc query with the model.
func (p *patternRun) checkQueries() {
	for _, c := range p.clauses {
		query, want := c.query("events"), c.answer(p.events, never)
		if want.tooLarge {
			continue
		}
		if !want.failed {
			p.expect(query, want.rows...)
		} else if _, err := server.Query(p.t.Context(), p.Conn, query); !slices.Contains([]string{"22012", "2202K", "2202L"}, server.Code(err)) {
			p.t.Fatalf("%s\ngave the error %v", query, err)
		}
	}
}

// change inserts, updates or deletes some rows anywhere in time.
func (p *patternRun) change() {
	const span = 80
	var chosen event
	if len(p.events) > 0 {
		chosen = p.events[p.IntN(len(p.events))]
	}
	isChosen := func(e event) bool { return e.id == chosen.id }
	switch kind := p.IntN(8); {
	case kind < 2 || len(p.events) < 20:
		var added []event
		for i := range 1 + p.IntN(1<<p.IntN(6)) {
			added = append(added, p.newEvent((chosen.at+i*(1+kind*9))%span))
		}
		p.insert(added)
		p.events = append(p.events, added...)
	case kind == 2:
		p.insert([]event{chosen})
		p.events = append(p.events, chosen)
	case kind < 5:
		now := p.newEvent([]int{chosen.at, p.IntN(span)}[kind-3])
		now.id = chosen.id
		p.Exec(fmt.Sprintf("UPDATE events SET k = %d, at = '%s', x = %s WHERE id = %d", now.k, stamp(now.at), shown(now.x), now.id))
		for i := range p.events {
			if isChosen(p.events[i]) {
				p.events[i] = now
			}
		}
	case kind < 7:
		p.Exec(fmt.Sprint("DELETE FROM events WHERE id = ", chosen.id))
		p.events = slices.DeleteFunc(p.events, isChosen)
	default:
		p.Exec(fmt.Sprint("DELETE FROM events WHERE id % 9 = ", chosen.id%9))
		p.events = slices.DeleteFunc(p.events, func(e event) bool { return e.id%9 == chosen.id%9 })
	}
}

func TestPatternsOverAChangingTableEqualAPlainMatcher(t *testing.T) {
	for seed := range patternSeeds() {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			p, rows := startPatterns(t, seed, "CREATE TABLE events (id int, k int, at timestamp, x int)"), 0
			for round := range 20 {
				p.Exec("BEGIN")
				for range 1 + p.IntN(3) {
					p.change()
				}
				p.Exec("COMMIT")
				if round == 10 {
					p.addView()
				}
				rows += p.endRound(never)
			}
			if rows == 0 {
				t.Error("nothing has matched")
			}
			p.checkQueries()
			p.Exec("DELETE FROM events")
			p.events = nil
			p.endRound(never)
		})
	}
}

func TestPatternsOverAWatermarkEqualAPlainMatcher(t *testing.T) {
	for seed := range patternSeeds() {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			const table = "CREATE TABLE events (id int, k int, at timestamp, x int, WATERMARK FOR at AS at - INTERVAL '3 s' ALLOWED LATENESS INTERVAL '%d s') APPEND ONLY"
			lateness := int(seed%2) * 2
			p := startPatterns(t, seed, fmt.Sprintf(table, lateness))
			present, frontier, rows := 100, absent, 0
			var late []event
			for round := range 25 {
				var sent []event
				for range 2 + p.IntN(1<<p.IntN(5)) {
					present += p.IntN(2) + p.IntN(30)/29*15
					sent = append(sent, p.newEvent(present-p.IntN(3)*p.IntN(4)))
				}
				p.insert(sent)
				before := frontier
				for _, e := range sent {
					if e.at < before {
						late = append(late, e)
					} else {
						p.events = append(p.events, e)
					}
					frontier = max(frontier, e.at-3-lateness)
				}
				if round == 12 {
					p.addView()
				}
				rows += p.endRound(frontier)
			}
			if rows == 0 {
				t.Error("nothing has matched")
			}
			p.expect("SELECT count(*) FROM weir.late_rows WHERE view = 'v0'", fmt.Sprint(len(late)))
			p.events = append(p.events, late...)
			p.checkQueries()
		})
	}
}

// Plain backtracking would take exponential or quadratic time for each of these, and so would never end the test.
func TestPatternsThatBacktrackFarStillEnd(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("CREATE TABLE ticks AS SELECT n, timestamp '2024-01-01' + n * INTERVAL '1 s' AS at FROM generate_series(1, 100000) n")
	const query = "SELECT count(*), max(rows) FROM %s MATCH_RECOGNIZE (ORDER BY at MEASURES count(*) AS rows PATTERN %s)"
	for pattern, want := range map[string]string{
		"((a | b)* c) DEFINE c AS n < 0":                                   "0|NULL",
		"((a+)+ c | b) DEFINE c AS n < 0":                                  "100000|1",
		"(a* b* c) WITHIN INTERVAL '20000 s' DEFINE c AS n = 100000":       "1|20000",
		"((a? b?)* c) DEFINE b AS n > PREV(n), c AS NEXT(n, 2) = 3":        "1|1",
		"(^ (a | b)* c) WITHIN INTERVAL '300 s' DEFINE c AS n < FIRST(n)":  "0|NULL",
		"(^ (a | b)* c) WITHIN INTERVAL '99 s' DEFINE c AS count(a.*) < 0": "0|NULL",
	} {
		w.expect(fmt.Sprintf(query, "ticks", pattern), want)
	}
}

func TestAPatternThatExplodesStopsOnlyItsView(t *testing.T) {
	w := start(t, engine.Tuning{})
	const query = `SELECT * FROM ticks MATCH_RECOGNIZE (ORDER BY n MEASURES count(*) AS rows PATTERN ((a | b)+ c)
		DEFINE c AS n = 50 AND sum(a.weight) < 0)`
	w.Exec("CREATE TABLE ticks (n int, weight bigint); CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM ticks")
	w.Exec("CREATE MATERIALIZED VIEW wild AS " + query)
	w.Exec("INSERT INTO ticks SELECT n, 1::bigint << n FROM generate_series(1, 50) n")
	for _, statement := range []string{"TABLE wild", query} {
		if _, err := server.Query(t.Context(), w.Conn, statement); err == nil || !strings.Contains(err.Error(), "((a | b)+ c) has too many ways to match") {
			t.Errorf("%s: %v", statement, err)
		}
	}
	w.expect("SELECT name, status FROM weir.views", "total|running", "wild|failed")
	w.expect("TABLE total", "50")
}

func TestALongSearchCanBeCancelled(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("SET statement_timeout = '200ms'")
	_, err := server.Query(t.Context(), w.Conn,
		"SELECT * FROM generate_series(1, 50000) n MATCH_RECOGNIZE (ORDER BY n PATTERN (a+ b) DEFINE b AS n < FIRST(n))")
	if server.Code(err) != "57014" {
		t.Errorf("the query gave %v", err)
	}
}

const ticksTable = "CREATE TABLE ticks (k int, n int, at timestamp, WATERMARK FOR at AS at) APPEND ONLY"

// addTicks inserts a row for each second from one number up to another. Its key is an expression over n.
func (w *weir) addTicks(from, to int, key string) {
	w.Exec(fmt.Sprintf("INSERT INTO ticks SELECT %s, n, timestamp '2024-01-01' + n * INTERVAL '1 s' FROM generate_series(%d, %d) n", key, from, to-1))
}

func TestWithinFreesThePartitionsThatFallSilent(t *testing.T) {
	w := start(t, engine.Tuning{BatchRows: 32})
	w.Exec(ticksTable)
	w.Exec(`CREATE MATERIALIZED VIEW v AS SELECT * FROM ticks MATCH_RECOGNIZE (PARTITION BY k ORDER BY at MEASURES count(*) AS rows
		PATTERN (a b+ c) WITHIN INTERVAL '50 s' DEFINE b AS n > PREV(n), c AS n < 0)`)
	w.addTicks(0, 1000, "n / 2")
	w.addTicks(1000, 2000, "n / 20")
	w.addTicks(3000, 3001, "n")
	w.Exec("CHECKPOINT")
	// All that is left is the last row, which the watermark has not passed, and the slot that it waits in.
	const query = "SELECT state_rows FROM weir.operators WHERE operator = 'match'"
	for w.Rows(query)[0] == "NULL" {
		time.Sleep(10 * time.Millisecond)
	}
	w.expect(query, "2")
}

// With such small batches a step's rows overflow, and each partition comes in parts.
func TestAtTheEndOfTheInputAPatternsViewEqualsItsQuery(t *testing.T) {
	w := start(t, engine.Tuning{BatchRows: 1, Workers: 2})
	w.Exec(ticksTable)
	var queries []string
	for _, order := range []string{"at", "n"} {
		for _, pattern := range []string{"(a+ b)", "(b a+)", "((a | b){,300} $)", "(^ a*? b)"} {
			queries = append(queries, fmt.Sprintf(`SELECT * FROM ticks MATCH_RECOGNIZE (PARTITION BY k ORDER BY %s MEASURES FIRST(n) AS first, count(*) AS rows
				PATTERN %s DEFINE a AS n %% 701 > 0, b AS n %% 701 = 0)`, order, pattern))
		}
	}
	queries = append(queries, strings.Replace(queries[1], "DEFINE", "WITHIN INTERVAL '600 s' DEFINE", 1))
	for i, query := range queries {
		w.Exec(fmt.Sprintf("CREATE MATERIALIZED VIEW v%d AS %s", i, query))
	}
	w.addTicks(1, 3000, "n % 2")
	w.addTicks(3000, 3100, "n % 2")
	w.must(w.Engine.Finish(t.Context(), true))
	for i, query := range queries {
		want := w.Rows(query)
		if len(want) == 0 {
			t.Errorf("nothing matches in %s", query)
		}
		w.expect(fmt.Sprint("TABLE v", i), want...)
	}
}

func TestRowTimeOfDatesIsADate(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("CREATE TABLE closes (day date); INSERT INTO closes VALUES ('2024-01-01'), ('2024-01-05'), ('2024-01-06')")
	w.expect(`SELECT * FROM closes MATCH_RECOGNIZE (ORDER BY day MEASURES MATCH_ROWTIME() AS plain, MATCH_ROWTIME(day) AS named
		PATTERN (a b) WITHIN INTERVAL '2 days')`, "2024-01-06|2024-01-06")
}
