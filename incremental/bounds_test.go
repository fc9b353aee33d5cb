package incremental_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

func repeated(s string, times *expr.Expr) *expr.Expr {
	return call("repeat", expr.Literal(s), valid(expr.Cast(times, sql.Int4.Type(), function.Explicit)))
}

// firstStep gives rows to a new view of relation 0, with batches of the usual size.
func firstStep(ctx context.Context, t *testing.T, build func(*plan.Builder, plan.NodeID) plan.NodeID, rows []row, emit func(*changelog.Batch)) (incremental.Result, error) {
	b := new(plan.Builder)
	root := build(b, b.Add(&plan.Scan{Relation: 0, Columns: []int{colK, colV, colAt}, Types: tableTypes}))
	v := newView(t, rand.New(rand.NewPCG(1, 1)), valid(b.Finish(root)))
	defer v.close()
	dataflow, err := incremental.New(v.plan, incremental.Config{State: v.store.State(2), Workers: 2})
	must(t, err)
	input := changelog.NewBatch(tableTypes, 0)
	for _, r := range rows {
		appendRow(input, r, 1)
	}
	var lock sync.Mutex
	step := incremental.Step{Epoch: 1, First: true, Inputs: map[changelog.RelationID]incremental.Input{0: {Batches: []*changelog.Batch{input}}}}
	return dataflow.Advance(ctx, step, func(_ int, b *changelog.Batch) error {
		lock.Lock()
		defer lock.Unlock()
		emit(b)
		return nil
	})
}

// A lateContext is cancelled once it has been checked a number of times, which is in the midst of a long loop.
type lateContext struct {
	context.Context
	cancel context.CancelCauseFunc
	// left counts the checks before that.
	left atomic.Int64
}

// errTooSlow is a cause that looks like the failure of a row.
var errTooSlow = sql.Errorf(sql.QueryCanceled, "the step took too long")

func cancelledAfter(t *testing.T, checks int64) *lateContext {
	c := new(lateContext)
	c.Context, c.cancel = context.WithCancelCause(t.Context())
	c.left.Store(checks)
	return c
}

func (c *lateContext) Err() error {
	if c.left.Add(-1) == 0 {
		c.cancel(errTooSlow)
	}
	return c.Context.Err()
}

// expectStopped fails unless a step has ended with the context's cause, at one of the first checks that gave it.
func (c *lateContext) expectStopped(t *testing.T, name string, result incremental.Result, err error) {
	t.Helper()
	if late := -c.left.Load(); !errors.Is(err, errTooSlow) || len(result.Failures) > 0 || late > 10 {
		t.Errorf("%s: got %v and the failures %v, %d checks after the cancel", name, err, result.Failures, late)
	}
}

func TestOperatorsNoticeACancelWhileTheyEmitNothing(t *testing.T) {
	rows := make([]row, 50_000)
	for i := range rows {
		rows[i] = row{1, int64(i), int64(i * 7919 % len(rows))}
	}
	byTime := []plan.SortKey{{Column: colAt}}
	for name, op := range map[string]plan.Operator{
		"top-N":     &plan.TopN{OrderBy: byTime, Ranking: plan.RowNumber, Limit: 1},
		"session":   &plan.Session{Time: colAt, Gap: 10},
		"window":    &plan.Over{OrderBy: byTime, Calls: []plan.WindowCall{windowCall("rank", plan.Frame{})}},
		"aggregate": &plan.Aggregate{Group: []int{colV}, Calls: []plan.AggregateCall{aggregated("count")}},
	} {
		// Emitting all the rows would check fewer times than this.
		ctx := cancelledAfter(t, 300)
		build := func(b *plan.Builder, x plan.NodeID) plan.NodeID { return b.Add(op, x) }
		result, err := firstStep(ctx, t, build, rows, func(*changelog.Batch) {})
		ctx.expectStopped(t, name, result, err)
	}
}

func TestACancelIsNotTakenForARowsFailure(t *testing.T) {
	pattern := call("||", repeated(".", expr.Int8(2000)), expr.Literal("[bc]"))
	slow := func(length *expr.Expr) *expr.Expr { return call("~", repeated("a", length), pattern) }
	for name, build := range map[string]func(*plan.Builder, plan.NodeID) plan.NodeID{
		"filter": func(b *plan.Builder, x plan.NodeID) plan.NodeID {
			return b.Add(&plan.Filter{Condition: slow(col(colV))}, x)
		},
		"values": func(b *plan.Builder, _ plan.NodeID) plan.NodeID {
			return b.Add(&plan.Values{Types: []sql.Type{sql.Bool.Type()}, Rows: [][]*expr.Expr{{slow(expr.Int8(100_000))}}})
		},
		"set": func(b *plan.Builder, x plan.NodeID) plan.NodeID {
			split := call("regexp_split_to_table", repeated("a", col(colV)), pattern)
			return b.Add(&plan.Expand{Calls: []plan.SetCall{{Func: split.Func, Args: split.Args, Types: []sql.Type{split.Type}}}}, x)
		},
	} {
		ctx := cancelledAfter(t, 100)
		result, err := firstStep(ctx, t, build, []row{{1, 100_000, 0}}, func(*changelog.Batch) { t.Errorf("%s: a row was emitted", name) })
		ctx.expectStopped(t, name, result, err)
	}
}

func TestOperatorsEmitBatchesThatAreBoundedInBytes(t *testing.T) {
	const wide, copies = 500_000, 100
	widen := func(b *plan.Builder, x plan.NodeID) plan.NodeID {
		return b.Add(&plan.Project{Exprs: []*expr.Expr{col(colK), repeated("x", col(colV)), col(colAt)}}, x)
	}
	narrow := make([]row, copies-1)
	for i := range narrow {
		narrow[i] = row{1, 0, int64(i)}
	}
	for name, c := range map[string]struct {
		build func(*plan.Builder, plan.NodeID) plan.NodeID
		rows  []row
	}{
		"project": {widen, slices.Repeat([]row{{1, wide, 0}}, copies)},
		"join": {func(b *plan.Builder, x plan.NodeID) plan.NodeID {
			return b.Add(&plan.Join{Kind: plan.InnerJoin, JoinKeys: plan.JoinKeys{LeftKey: []int{colK}, RightKey: []int{colK}}}, widen(b, x), x)
		}, append(narrow, row{1, wide, 0})},
		"hop": {func(b *plan.Builder, x plan.NodeID) plan.NodeID {
			return b.Add(&plan.Window{Kind: plan.Hop, Time: colAt, Size: copies, Slide: 1}, widen(b, x))
		}, []row{{1, wide, 0}}},
	} {
		total := 0
		_, err := firstStep(t.Context(), t, c.build, c.rows, func(b *changelog.Batch) {
			total += len(b.Columns[colV].Data)
			if b.Size() > 3*changelog.BatchBytes || cap(b.Columns[colV].Data) > 8*changelog.BatchBytes {
				t.Errorf("%s: a batch has %d bytes, in a buffer of %d", name, b.Size(), cap(b.Columns[colV].Data))
			}
		})
		if err != nil || total != wide*copies {
			t.Errorf("%s: %d bytes and %v, want %d", name, total, err, wide*copies)
		}
	}
}
