package machine_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/sql"
)

// The views have operators with each shape of state. The last ones read the others.
var randomViews = [][2]string{
	{"totals", "SELECT v % 3 AS g, count(*) AS n, min(k), max(k), count(DISTINCT v) AS kinds FROM a GROUP BY 1"},
	{"joined", "SELECT a.k, b.k AS other FROM a FULL JOIN b ON a.v = b.v"},
	{"best", "SELECT k, v FROM a ORDER BY v DESC, k LIMIT 3"},
	{"running", "SELECT k, sum(v) OVER (PARTITION BY k % 2 ORDER BY k) FROM b"},
	{"failing", "SELECT k, 10 / v AS quotient FROM b"},
	{"referred", "SELECT a.k, b.v FROM a JOIN b ON b.k = a.v"},
	{"shared", "SELECT b.v, sum(a.k) FROM b JOIN a ON b.k = a.v WHERE b.v > 1 GROUP BY 1"},
	{"chained", "SELECT a.k, b.v, c.v AS further FROM a LEFT JOIN b ON b.k = a.v LEFT JOIN a c ON c.k = b.v"},
	{"paired", "SELECT a.k, b.k AS other FROM a JOIN b USING (v)"},
	{"mixed", "SELECT t.g, t.n, b.v FROM totals t JOIN b ON b.k % 3 = t.g"},
	{"both", "SELECT count(*), sum(j.other), sum(s.v) AS values FROM joined j JOIN best s USING (k)"},
}

// A view is cancelled at a random point of a step, and then runs, is paused and crashes at random.
// At whatever epoch it stands, it must hold what a twin that never lags, and shares no join, held at that epoch.
func TestLaggingViewsEqualATwinThatNeverLags(t *testing.T) {
	rolledBack := 0
	for seed := range uint64(30) {
		tw := newTwins(t, seed)
		for range 80 {
			tw.act()
			tw.compare(seed)
		}
		rolledBack += tw.overran
	}
	if rolledBack < 100 {
		t.Errorf("only %d steps overran", rolledBack)
	}
}

type twins struct {
	*rand.Rand
	*rig
	steady *rig
	tables map[string]map[int64]int64
	// past has the steady twin's rows of each view after each step, and the epoch that the step had in the other.
	past    []moment
	overran int
}

type moment struct {
	epoch changelog.Epoch
	rows  map[string][]string
}

func newTwins(t *testing.T, seed uint64) *twins {
	tw := &twins{Rand: rand.New(rand.NewPCG(seed, 0)), rig: newRig(t), steady: newRig(t), tables: map[string]map[int64]int64{"a": {}, "b": {}}}
	tw.steady.options = map[string]string{catalog.OptionShareJoins: "false"}
	for _, r := range []*rig{tw.rig, tw.steady} {
		r.createTable("a")
		r.createTable("b")
		for _, v := range randomViews {
			r.createView(v[0], v[1])
		}
	}
	tw.remember(0)
	return tw
}

func (tw *twins) remember(epoch changelog.Epoch) {
	m := moment{epoch, map[string][]string{}}
	for _, v := range randomViews {
		m.rows[v[0]] = tw.steady.rows(tw.steady.node(v[0]))
	}
	tw.past = append(tw.past, m)
}

func (tw *twins) act() {
	n := tw.node(randomViews[tw.IntN(len(randomViews))][0])
	switch choice := tw.IntN(20); {
	case choice < 1:
		arrangements := tw.Catalog().Arrangements()
		tw.step(tw.Graph.Node(arrangements[tw.IntN(len(arrangements))].ID))
	case choice < 7:
		tw.step(n)
	case choice < 8:
		tw.setPaused(n.Object.Name, !n.Object.Paused && tw.IntN(2) == 0)
	case choice < 9:
		tw.held = append(tw.held, graph.Stop{Epoch: tw.Epoch(), Now: tw.Now()})
	case choice < 10:
		tw.crash()
	case choice < 13:
		tw.checkpoint()
	default:
		for _, n := range tw.Graph.Lagging {
			if tw.IntN(2) == 0 {
				tw.run(n)
				tw.rejoin(n)
			}
		}
	}
}

// step gives both twins the same changes, and may cut one view's step short.
func (tw *twins) step(cancelled *graph.Node) {
	e, steady := tw.next(), tw.steady.next()
	for _, name := range []string{"a", "b"} {
		table, rows := tw.node(name).Object, tw.tables[name]
		b := changelog.NewBatch(table.Types(), 0)
		for _, k := range tw.Perm(20)[:tw.IntN(10)] {
			key := int64(k)
			if v, exists := rows[key]; exists {
				b.AppendValues(-1, sql.WordValue(key), sql.WordValue(v))
				delete(rows, key)
			}
			if tw.IntN(4) > 0 {
				rows[key] = tw.Int64N(6)
				b.AppendValues(1, sql.WordValue(key), sql.WordValue(rows[key]))
			}
		}
		e.Add(table.ID, b)
		steady.Add(tw.steady.node(name).ID(), b)
	}
	lagged := cancelled.Lane != nil
	e.Limit = machine.Limit(overruns{cancelled.ID(): tw.Int64N(12)})
	tw.submit(e)
	tw.steady.submit(steady)
	tw.remember(e.Epoch)
	if !lagged && cancelled.Lane != nil {
		tw.overran++
	}
}

func (tw *twins) compare(seed uint64) {
	for _, v := range randomViews {
		n := tw.node(v[0])
		epoch := n.AppliedThrough(tw.Epoch())
		then := tw.past[0]
		for _, m := range tw.past {
			if m.epoch <= epoch {
				then = m
			}
		}
		if got, want := tw.rows(n), then.rows[v[0]]; !slices.Equal(got, want) {
			tw.t.Fatalf("seed %d: %s holds at epoch %d\n%q\nand not\n%q", seed, v[0], epoch, got, want)
		}
		if want := tw.steady.node(v[0]).Errors; epoch == tw.Epoch() && n.Errors != want {
			tw.t.Fatalf("seed %d: %s has %d failing rows, and not %d", seed, v[0], n.Errors, want)
		}
	}
}
