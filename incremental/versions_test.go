package incremental_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// lookupModel keeps, for each copy of a left row, the rows that it gave when it came.
type lookupModel map[string][][]row

func (m lookupModel) apply(changes []change, join func(l row) []row) {
	net, rows := multiset{}, map[string]row{}
	for _, c := range changes {
		net.add(c.row.String(), c.weight)
		rows[c.row.String()] = c.row
	}
	for name, weight := range net {
		if weight < 0 {
			m[name] = m[name][:len(m[name])+int(weight)]
		} else {
			m[name] = append(m[name], slices.Repeat([][]row{join(rows[name])}, int(weight))...)
		}
	}
}

func (m lookupModel) rows() (all []row) {
	for _, copies := range m {
		all = append(all, slices.Concat(copies...)...)
	}
	return all
}

// lookUp joins a row to those of its key for which v / right v is positive. That fails if the right v is zero.
func lookUp(l row, rights []row, outer bool) (out []row) {
	matched := false
	for _, r := range rights {
		switch {
		case !sameK(l, r) || l[colV] == null || r[colV] == null:
		case r[colV] == 0:
			out = append(out, failed)
		case l[colV]/r[colV] > 0:
			out, matched = append(out, slices.Concat(l, r)), true
		}
	}
	if outer && !matched {
		out = append(out, slices.Concat(l, padding))
	}
	return out
}

func TestLookupTakesBackWhatARowWasJoinedTo(t *testing.T) {
	for seed := range 2 * *seeds {
		outer := seed%2 == 1
		condition := call(">", call("/", col(colV), col(width+colV)), expr.Int8(0))
		random := rand.New(rand.NewPCG(seed, 4))
		v := newView(t, random, buildPlan(t, &plan.Builder{}, plan.Scan{}, func(b *plan.Builder, x, y plan.NodeID) plan.NodeID {
			return b.Add(&plan.Lookup{JoinKeys: onK, Condition: condition, Outer: outer, Retracts: true}, x, y)
		}))
		v.advance(incremental.Step{})
		fresh := v.stateRows()
		var ts tables
		model := lookupModel{}
		for step := range 30 {
			x, y := mutate(random, &ts[0], 3, true), mutate(random, &ts[1], 3, true)
			model.apply(x, func(l row) []row { return lookUp(l, ts[1], outer) })
			v.advance(v.step(x, y))
			if diff := v.rows.diff(counted(model.rows())); diff != "" {
				t.Fatalf("seed %d, step %d: %s", seed, step, diff)
			}
		}
		v.advance(v.step(retractions(ts[0]), retractions(ts[1])))
		if len(v.rows) > 0 || v.stateRows() != fresh {
			t.Fatalf("seed %d, emptied: rows %v; %d state rows, want %d", seed, v.rows, v.stateRows(), fresh)
		}
		v.close()
	}
}

func TestLookupFreesSealedLeftRows(t *testing.T) {
	counts := summed(tumbling, false)
	// The right side has the keys of windows and never changes, so each row meets the same whenever it comes.
	keys := []row{{0}, {1}, {1}}
	timedLaw{law: law{
		build: func(b *plan.Builder, x, y plan.NodeID) plan.NodeID {
			values := &plan.Values{Types: tableTypes[:1]}
			for _, key := range keys {
				values.Rows = append(values.Rows, []*expr.Expr{expr.Int8(key[0])})
			}
			on := plan.JoinKeys{LeftKey: []int{1}, RightKey: []int{0}}
			return b.Add(&plan.Lookup{JoinKeys: on, Retracts: true}, counts.build(b, x, y), b.Add(values))
		},
		want: func(x, y []row) []row {
			return nestedLoops(plan.InnerJoin, counts.want(x, y), keys, func(l, r row) bool { return l[1] == r[0] })
		},
	}, kept: int64(len(keys))}.check(t)
}

// versionModel has the history of a table whose key is k: for each key, its rows by their times. A deletion's is nil.
type versionModel struct {
	present map[int64]row
	history map[int64]map[int64]row
}

func (m versionModel) lastTime(key int64) int64 {
	return slices.Max(slices.Collect(maps.Keys(m.history[key])))
}

// change deletes or upserts a key. lefts holds the left rows so far.
func (m versionModel) change(key int64, next row, lefts []row) (changes []change) {
	old := m.present[key]
	if old != nil {
		changes = append(changes, change{old, -1})
	}
	m.present[key] = next
	switch {
	case next != nil:
		if m.history[key] == nil {
			m.history[key] = map[int64]row{}
		} else if last := m.lastTime(key); m.history[key][last] == nil && last > next[colAt] {
			delete(m.history[key], last)
		}
		m.history[key][next[colAt]] = next
		changes = append(changes, change{next, 1})
	case old != nil:
		end := m.lastTime(key)
		for _, l := range lefts {
			if l[colK] == key && l[colAt] != null {
				end = max(end, l[colAt]+1)
			}
		}
		m.history[key][end] = nil
	}
	return changes
}

func (m versionModel) join(l row, outer bool) []row {
	var match row
	for _, time := range slices.Sorted(maps.Keys(m.history[l[colK]])) {
		if l[colAt] != null && time <= l[colAt] {
			match = m.history[l[colK]][time]
		}
	}
	switch {
	case match != nil:
		return []row{slices.Concat(l, match)}
	case outer:
		return []row{slices.Concat(l, padding)}
	default:
		return nil
	}
}

func versionPlan(t *testing.T, outer bool) *plan.Plan {
	// The changes have an epoch and a sign before the table's columns, and an ordinal after them.
	const marks = 2
	return buildPlan(t, &plan.Builder{}, plan.Scan{}, func(b *plan.Builder, x, y plan.NodeID) plan.NodeID {
		join := b.Add(&plan.VersionJoin{
			JoinKeys: plan.JoinKeys{LeftKey: []int{colK}, RightKey: []int{marks + colK}}, Outer: outer,
			LeftTime: colAt, RightTime: marks + colAt, Diff: 1, Ordinal: marks + width,
		}, x, b.Add(&plan.Changes{Ordinal: true}, y))
		shown := []*expr.Expr{col(colK), col(colV), col(colAt)}
		for i, t := range tableTypes {
			shown = append(shown, expr.Column(width+marks+i, t))
		}
		return b.Add(&plan.Project{Exprs: shown}, join)
	})
}

func TestVersionJoinFollowsAKeyedTable(t *testing.T) {
	const keys = 4
	for seed := range 2 * *seeds {
		outer := seed%2 == 1
		random := rand.New(rand.NewPCG(seed, 5))
		v := newView(t, random, versionPlan(t, outer))
		model := versionModel{present: map[int64]row{}, history: map[int64]map[int64]row{}}
		var lefts []row
		for step := range int64(40) {
			var y []change
			for _, key := range random.Perm(keys)[:random.IntN(keys)] {
				var next row
				if random.IntN(4) > 0 {
					next = row{int64(key), step, step + random.Int64N(8)}
				}
				y = append(y, model.change(int64(key), next, lefts)...)
			}
			x := mutate(random, &lefts, keys, true)
			for range 3 {
				l := row{random.Int64N(keys), 0, step + random.Int64N(8)}
				x, lefts = append(x, change{l, 1}), append(lefts, l)
			}
			v.advance(v.step(x, y))
			want := each(lefts, func(l row) []row { return model.join(l, outer) })
			if diff := v.rows.diff(counted(want)); diff != "" {
				t.Fatalf("seed %d, step %d: %s", seed, step, diff)
			}
		}
		v.close()
	}
}

func TestVersionJoinSeesEachVersionOfAStep(t *testing.T) {
	v := newView(t, rand.New(rand.NewPCG(0, 6)), versionPlan(t, false))
	defer v.close()
	first, corrected, second := row{1, 12, 10}, row{1, 11, 10}, row{1, 20, 20}
	history := changelog.NewBatch(tableTypes, 0)
	for _, c := range []change{{first, 1}, {first, -1}, {corrected, 1}, {corrected, -1}, {second, 1}} {
		appendRow(history, c.row, c.weight)
	}
	step := v.step([]change{{row{1, 0, 15}, 1}, {row{1, 0, 25}, 1}}, nil)
	step.Inputs[1] = incremental.Input{History: []incremental.Segment{{
		Ordered: true, Changes: func(yield func([]*changelog.Batch) error) error { return yield([]*changelog.Batch{history}) },
	}}}
	v.advance(step)
	if diff := v.rows.diff(counted([]row{{1, 0, 15, 1, 11, 10}, {1, 0, 25, 1, 20, 20}})); diff != "" {
		t.Fatal(diff)
	}
}

func TestDeduplicationWithinATimeForgetsEveryKey(t *testing.T) {
	const gap = 3
	lag := plan.WindowCall{Func: "lag", Args: []int{colAt}, Type: tableTypes[colAt], Offset: new(int64(1))}
	timedLaw{law: law{
		build: func(b *plan.Builder, x, _ plan.NodeID) plan.NodeID {
			over := b.Add(&plan.Over{Partition: []int{colK}, OrderBy: byTime, Calls: []plan.WindowCall{lag}, Horizon: new(int64(gap * tick))}, x)
			previous := expr.Column(width, lag.Type)
			fresh := expr.Or(expr.IsNull(previous), call(">", col(colAt), call("+", previous, interval(gap))))
			return b.Add(&plan.Project{Exprs: []*expr.Expr{col(colK), col(colV), col(colAt)}}, b.Add(&plan.Filter{Condition: fresh}, over))
		},
		want: func(x, _ []row) (out []row) {
			for _, p := range partitions(x, []int{colK}, byTime) {
				for i, r := range p.rows {
					if i == 0 || r[colAt] > p.rows[i-1][colAt]+gap*tick {
						out = append(out, r)
					}
				}
			}
			return out
		},
	}, closes: passed(colAt)}.check(t)
}

// closingTimes gives each row of a sorted partition the time that must close for it, or never.
type closingTimes func(rows []row, i int) int64

const never = 1 << 62

func rowsAhead(n int) closingTimes {
	return func(rows []row, i int) int64 {
		if i+n >= len(rows) {
			return never
		}
		return rows[i+n][colAt]
	}
}

func nextGroup(rows []row, i int) int64 {
	later := slices.IndexFunc(rows[i:], func(r row) bool { return r[colAt] > rows[i][colAt] })
	if later < 0 {
		return never
	}
	return rows[i+later][colAt]
}

func TestRowsThatLookAheadCloseWithWhatTheySee(t *testing.T) {
	sum := func(mode plan.FrameMode, start plan.BoundKind, ahead *expr.Expr) plan.WindowCall {
		return windowCall("sum", plan.Frame{Mode: mode, Start: plan.FrameBound{Kind: start}, End: plan.FrameBound{Kind: plan.Following, Offset: ahead}})
	}
	inRange := func(rows []row, i int) int64 { return rows[i][colAt] + 3*tick }
	for name, c := range map[string]struct {
		order   []plan.SortKey
		calls   []plan.WindowCall
		closing closingTimes
	}{
		"lead":    {byTime, []plan.WindowCall{windowCall("lead", plan.Frame{}), windowCall("lag", plan.Frame{})}, rowsAhead(1)},
		"rows":    {byTime, []plan.WindowCall{sum(plan.Rows, plan.CurrentRow, expr.Int8(2))}, rowsAhead(2)},
		"running": {byTime, []plan.WindowCall{sum(plan.Rows, plan.UnboundedPreceding, expr.Int8(1))}, rowsAhead(1)},
		"groups":  {byTime[:1], []plan.WindowCall{sum(plan.Groups, plan.CurrentRow, expr.Int8(1))}, nextGroup},
		"range":   {byTime[:1], []plan.WindowCall{sum(plan.Range, plan.CurrentRow, interval(3))}, inRange},
		"both": {
			byTime[:1], []plan.WindowCall{sum(plan.Range, plan.CurrentRow, interval(3)), sum(plan.Groups, plan.CurrentRow, expr.Int8(1))},
			func(rows []row, i int) int64 { return max(inRange(rows, i), nextGroup(rows, i)) },
		},
	} {
		op := plan.Over{Partition: []int{colK}, OrderBy: c.order, Calls: c.calls}
		for seed := range 2 * *seeds {
			t.Run(fmt.Sprint(name, " ", seed), func(t *testing.T) { checkClosing(t, seed, op, c.closing) })
		}
	}
}

func checkClosing(t *testing.T, seed uint64, op plan.Over, closing closingTimes) {
	lateness := int64(seed%2) * 3 * tick
	scan := plan.Scan{AppendOnly: true, TimeColumns: []int{colAt}, Lateness: lateness}
	p := buildPlan(t, &plan.Builder{OnClose: true}, scan, func(b *plan.Builder, x, _ plan.NodeID) plan.NodeID { return asWords(b, b.Add(&op, x)) })
	if p.Root().AppendOnly != (lateness == 0) || slices.Contains(p.Root().Types[width:], sql.Timestamp.Type()) {
		t.Fatalf("append-only is %t with lateness %d, and the types are %v", p.Root().AppendOnly, lateness, p.Root().Types)
	}
	v := newView(t, rand.New(rand.NewPCG(seed, 7)), p)
	defer v.close()
	var rows []row
	advance := func(changes []change, frontier changelog.Frontier) {
		step := v.step(changes, nil)
		step.Inputs[0] = incremental.Input{Batches: step.Inputs[0].Batches, Frontiers: map[int]changelog.Frontier{colAt: frontier}}
		v.advance(step)
		var want []row
		for _, part := range partitions(rows, op.Partition, op.OrderBy) {
			for i, r := range overRows(op, part.rows) {
				if closing(part.rows, i) < frontier.Close {
					want = append(want, r)
				}
			}
		}
		if diff := v.rows.diff(counted(want)); diff != "" || v.retract && lateness == 0 {
			t.Fatalf("at %v, retracted %t: %s", frontier, v.retract, diff)
		}
	}
	watermark := int64(0)
	for range 40 {
		changes := arrive(v.random, &rows, watermark-lateness)
		watermark += tick * v.random.Int64N(5)
		advance(changes, changelog.Frontier{Close: watermark, Seal: watermark - lateness})
	}
	advance(nil, changelog.Frontier{Close: 1000 * tick, Seal: 1000*tick - lateness})
	// Each of the five keys keeps its last few rows, in the window and in the hold.
	if kept := v.stateRows(); kept > 40 {
		t.Errorf("%d state rows are left of %d rows", kept, len(rows))
	}
	advance(nil, changelog.FinalFrontier)
}
