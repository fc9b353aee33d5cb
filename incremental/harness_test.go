package incremental_test

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

var seeds = flag.Uint64("seeds", 3, "how many random workloads each law is tested on")

// A row is some words. Every test table has the columns k, v and at.
type row []int64

const null = math.MinInt64 + 1

const (
	colK = iota
	colV
	colAt
	width
)

var tableTypes = []sql.Type{sql.Int8.Type(), sql.Int8.Type(), sql.Timestamp.Type()}

// A multiset counts rows by their printed form.
type multiset map[string]int64

func (m multiset) add(key string, weight int64) {
	if m[key] += weight; m[key] == 0 {
		delete(m, key)
	}
}

func (m multiset) addBatch(b *changelog.Batch) {
	for i, weight := range b.Weights {
		r := make(row, len(b.Columns))
		for j, v := range b.Row(i) {
			if r[j] = v.Word; v.Null {
				r[j] = null
			}
		}
		m.add(r.String(), weight)
	}
}

func (r row) String() string {
	text := ""
	for _, w := range r {
		if w == null {
			text += "NULL,"
		} else {
			text += fmt.Sprint(w, ",")
		}
	}
	return text
}

// failed stands, among the expected rows, for one that fails to evaluate.
var failed = row{math.MaxInt64, math.MinInt64}

func counted(rows []row) multiset {
	m := multiset{}
	for _, r := range rows {
		m.add(r.String(), 1)
	}
	return m
}

func (m multiset) diff(want multiset) string {
	extra := maps.Clone(m)
	for key, weight := range want {
		extra.add(key, -weight)
	}
	if len(extra) == 0 {
		return ""
	}
	return fmt.Sprintf("got less want: %v", extra)
}

func appendRow(b *changelog.Batch, r row, weight int64) {
	for i, w := range r {
		if w == null {
			b.Columns[i].AppendNull()
		} else {
			b.Columns[i].AppendWord(w)
		}
	}
	b.Weights = append(b.Weights, weight)
}

// A view runs a plan on a store, under settings that must not change its answer.
type view struct {
	t      testing.TB
	random *rand.Rand
	plan   *plan.Plan
	fs     storage.FS
	store  *storage.Store
	flow   *incremental.Dataflow
	epoch  changelog.Epoch
	rows   multiset
	// frontiers holds the output's, as of the last step.
	frontiers map[int]changelog.Frontier
	retract   bool // whether the last step did
}

func newView(t testing.TB, random *rand.Rand, p *plan.Plan) *view {
	stored, err := p.Encode()
	must(t, err)
	v := &view{t: t, random: random, fs: vfs.NewMem(), rows: multiset{}}
	v.plan, err = plan.Decode(stored)
	must(t, err)
	v.open()
	v.checkDeclaredState()
	return v
}

// checkDeclaredState holds each operator to what its plan type says: it opens tables if and only if it declares state.
func (v *view) checkDeclaredState() {
	for id, node := range v.flow.Stats() {
		declared := v.plan.Stateful(plan.NodeID(id))
		if declared != node.Stateful() {
			v.t.Errorf("the %s operator: declares state = %t, opens tables = %t", node.Operator, declared, node.Stateful())
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (v *view) open() {
	var err error
	v.store, err = storage.Open(storage.Options{
		Dir: "data", FS: v.fs, CacheBytes: int64(v.random.IntN(2)) << 20, Logger: slog.New(slog.DiscardHandler),
	})
	must(v.t, err)
	v.flow, err = incremental.New(v.plan, incremental.Config{
		State: v.store.State(1), Workers: 1 + v.random.IntN(4), BatchRows: 1 << v.random.IntN(5),
	})
	must(v.t, err)
}

func (v *view) close() { must(v.t, v.store.Close()) }

func (v *view) checkpoint() {
	must(v.t, v.store.Cut(nil).Commit())
	v.store.Snapshot().Release()
}

// advance takes a step, and then perhaps checkpoints and restarts.
func (v *view) advance(step incremental.Step) incremental.Result {
	v.epoch++
	step.Epoch, step.First, v.retract = v.epoch, v.epoch == 1, false
	var lock sync.Mutex
	result, err := v.flow.Advance(context.Background(), step, func(_ int, b *changelog.Batch) error {
		lock.Lock()
		defer lock.Unlock()
		v.rows.addBatch(b)
		v.retract = v.retract || b.Retracts()
		for column, frontier := range v.frontiers {
			for i, time := range b.Columns[column].Words {
				if time < frontier.Seal && !b.Columns[column].IsNull(i) {
					return fmt.Errorf("column %d has %d, below its frontier %v", column, time, frontier)
				}
			}
		}
		return nil
	})
	must(v.t, err)
	v.frontiers = maps.Clone(result.Frontiers)
	for _, f := range result.Failures {
		v.rows.add(failed.String(), f.Rows)
	}
	switch v.random.IntN(16) {
	case 0:
		v.checkpoint()
		v.close()
		v.open()
	case 1, 2:
		v.checkpoint()
	}
	return result
}

// stateRows returns the number of entries in all the view's tables.
func (v *view) stateRows() int64 {
	v.checkpoint()
	var rows int64
	for _, node := range v.flow.Stats() {
		usage, err := node.State(context.Background())
		must(v.t, err)
		rows += usage.Rows
	}
	return rows
}

// tables holds the rows of the relations 0 and 1.
type tables [2][]row

func (ts tables) read(_ context.Context, request incremental.ScanRequest, yield func(*changelog.Batch) error) error {
	for rows := range slices.Chunk(ts[request.Relation], 7) {
		b := changelog.NewBatch(tableTypes, 0)
		for _, r := range rows {
			appendRow(b, r, 1)
		}
		if err := yield(b); err != nil {
			return err
		}
	}
	return nil
}

// A change is a row and its weight.
type change struct {
	row    row
	weight int64
}

// batches shuffles changes, so that retractions overtake insertions, and cuts them up.
func batches(random *rand.Rand, changes []change) []*changelog.Batch {
	random.Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
	var all []*changelog.Batch
	for chunk := range slices.Chunk(changes, 1+random.IntN(8)) {
		b := changelog.NewBatch(tableTypes, 0)
		for _, c := range chunk {
			appendRow(b, c.row, c.weight)
		}
		all = append(all, b)
	}
	return all
}

// mutate makes random changes to a table, and returns them.
func mutate(random *rand.Rand, table *[]row, spread int64, deletes bool) []change {
	value := func() int64 {
		if random.IntN(8) == 0 {
			return null
		}
		return random.Int64N(spread)
	}
	var changes []change
	for range random.IntN(1 << random.IntN(6)) {
		if n := len(*table); deletes && random.IntN(40) < n {
			at := random.IntN(n)
			changes = append(changes, change{(*table)[at], -1})
			*table = slices.Delete(*table, at, at+1)
			continue
		}
		c := change{row{value(), value(), value()}, 1 + int64(random.IntN(6)/5)}
		changes = append(changes, c)
		*table = append(*table, slices.Repeat([]row{c.row}, int(c.weight))...)
	}
	return changes
}

// A law is a plan over two tables, and a plain way to compute its answer.
type law struct {
	build func(b *plan.Builder, x, y plan.NodeID) plan.NodeID
	want  func(x, y []row) []row
}

func buildPlan(t testing.TB, b *plan.Builder, scan plan.Scan, build func(b *plan.Builder, x, y plan.NodeID) plan.NodeID) *plan.Plan {
	scan.Columns, scan.Types = []int{colK, colV, colAt}, tableTypes
	other := scan
	other.Relation = 1
	p, err := b.Finish(build(b, b.Add(&scan), b.Add(&other)))
	must(t, err)
	return p
}

// check tests that a view and an ad-hoc query give the law's answer after every
// step of random changes, and that a view of emptied tables keeps nothing more
// than a new one.
func (l law) check(t *testing.T) {
	for seed := range *seeds {
		l.checkSeed(t, seed)
	}
}

func (l law) checkSeed(t *testing.T, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	appendOnly, spread := seed%3 == 2, int64(3)<<random.IntN(4)
	p := buildPlan(t, &plan.Builder{}, plan.Scan{AppendOnly: appendOnly}, l.build)
	v := newView(t, random, p)
	defer v.close()
	v.advance(incremental.Step{})
	fresh := v.stateRows()
	var ts tables
	for step := range 14 {
		v.advance(v.step(mutate(random, &ts[0], spread, !appendOnly), mutate(random, &ts[1], spread, !appendOnly)))
		want := counted(l.want(ts[0], ts[1]))
		if diff := v.rows.diff(want); diff != "" || v.retract && p.Root().AppendOnly {
			t.Fatalf("seed %d, step %d, retracted %t: %s\ntables: %v", seed, step, v.retract, diff, ts)
		}
		checkAdHoc(t, random, p, ts, want)
	}
	if appendOnly {
		return
	}
	v.advance(v.step(retractions(ts[0]), retractions(ts[1])))
	if diff := v.rows.diff(counted(l.want(nil, nil))); diff != "" || v.stateRows() != fresh {
		t.Fatalf("seed %d, emptied: %d state rows, want %d; %s", seed, v.stateRows(), fresh, diff)
	}
}

func retractions(rows []row) []change {
	changes := make([]change, len(rows))
	for i, r := range rows {
		changes[i] = change{r, -1}
	}
	return changes
}

// step returns the step that makes the given changes to the two tables.
func (v *view) step(x, y []change) incremental.Step {
	return incremental.Step{Inputs: map[changelog.RelationID]incremental.Input{
		0: {Batches: batches(v.random, x)},
		1: {Batches: batches(v.random, y)},
	}}
}

func checkAdHoc(t testing.TB, random *rand.Rand, p *plan.Plan, ts tables, want multiset) {
	t.Helper()
	got := multiset{}
	config := incremental.Options{BatchRows: 1 << (random.IntN(3) * 2)}
	err := incremental.Run(t.Context(), p, config, ts.read, func(b *changelog.Batch) error {
		if b.Retracts() {
			t.Fatal("an ad-hoc query retracted a row")
		}
		got.addBatch(b)
		return nil
	})
	if fails := want[failed.String()] > 0; fails != (err != nil) {
		t.Fatalf("ad hoc: error %v, want one: %t", err, fails)
	} else if diff := got.diff(want); !fails && diff != "" {
		t.Fatalf("ad hoc: %s\ntables: %v", diff, ts)
	}
}
