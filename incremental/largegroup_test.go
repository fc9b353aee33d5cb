package incremental_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/storage"
)

// quartiles adds percentile_disc of v by k, in the given order, for each number of quarters.
func quartiles(b *plan.Builder, table plan.NodeID, order plan.SortKey, quarters ...int) plan.NodeID {
	signature, match, err := aggregate.Resolve("percentile_disc", []sql.Type{sql.Float8.Type(), sql.Int8.Type()})
	if err != nil {
		panic(err)
	}
	exprs, op := []*expr.Expr{col(colK), col(colV)}, &plan.Aggregate{Group: []int{colK}}
	for _, n := range quarters {
		op.Calls = append(op.Calls, plan.AggregateCall{Func: signature.ID, Args: []int{len(exprs), colV}, Type: match.Type, OrderBy: []plan.SortKey{order}})
		exprs = append(exprs, expr.Const(sql.FloatValue(float64(n)/4), sql.Float8.Type()))
	}
	return b.Add(op, b.Add(&plan.Project{Exprs: exprs}, table))
}

func TestPercentilesFollowChanges(t *testing.T) {
	quarters := []int{0, 1, 2, 4}
	for _, order := range []plan.SortKey{{Column: colV}, {Column: colV, Desc: true, NullsFirst: true}} {
		t.Run(fmt.Sprint(order), law{
			build: func(b *plan.Builder, x, _ plan.NodeID) plan.NodeID { return quartiles(b, x, order, quarters...) },
			want: func(x, _ []row) (out []row) {
				for _, rows := range groups(x, colK) {
					sorted, result := values(rows, colV), row{rows[0][colK]}
					if order.Desc {
						slices.Reverse(sorted)
					}
					for _, n := range quarters {
						result = append(result, nth(sorted, max((n*len(sorted)+3)/4-1, 0)))
					}
					out = append(out, result)
				}
				return out
			},
		}.check)
	}
}

// sessionTotals has only calls that can take a row out again, so the aggregate cuts the sessions itself.
func sessionTotals(gap int64) law {
	return law{
		build: func(b *plan.Builder, x, y plan.NodeID) plan.NodeID {
			op := &plan.Aggregate{Group: []int{colEnd, colK, colStart}, Calls: []plan.AggregateCall{aggregated("count"), aggregated("sum", colV)}}
			return asWords(b, b.Add(op, sessions(gap).build(b, x, y)))
		},
		want: func(x, _ []row) (out []row) {
			for _, rows := range groups(sessioned(gap, x), colK, colStart, colEnd) {
				out = append(out, row{rows[0][colEnd], rows[0][colK], rows[0][colStart], int64(len(rows)), total(values(rows, colV))})
			}
			return out
		},
	}
}

func TestSessionTotalsShrinkAndSplit(t *testing.T) {
	for _, gap := range []int64{1, 2, 5} {
		t.Run(fmt.Sprint("gap ", gap), sessionTotals(gap).check)
	}
}

// Loops over stored rows look for a cancel now and then, so those looks measure the work of single changes.
func TestChangeCostsNoMoreInALargerGroup(t *testing.T) {
	for name, build := range map[string]func(b *plan.Builder, x, y plan.NodeID) plan.NodeID{
		"median": func(b *plan.Builder, x, _ plan.NodeID) plan.NodeID {
			return quartiles(b, x, plan.SortKey{Column: colV}, 2)
		},
		"session": sessionTotals(2).build,
	} {
		work := func(rows int64) int64 {
			p := buildPlan(t, &plan.Builder{}, plan.Scan{}, build)
			flow := valid(incremental.New(p, incremental.Config{State: storage.Scratch(), Workers: 1}))
			ctx := &watched{Context: t.Context()}
			change := func(from, to, weight int64) {
				b := changelog.NewBatch(tableTypes, 0)
				for v := from; v < to; v++ {
					appendRow(b, row{1, v, 2 * v}, weight)
				}
				step := incremental.Step{Inputs: map[changelog.RelationID]incremental.Input{0: {Batches: []*changelog.Batch{b}}}}
				valid(flow.Advance(ctx, step, func(int, *changelog.Batch) error { return nil }))
			}
			change(0, rows, 1)
			ctx.looks.Store(0)
			for i := range int64(20) {
				change(rows+i, rows+i+1, 1)
				change(3*i+2, 3*i+3, -1)
			}
			return ctx.looks.Load()
		}
		if small, large := work(500), work(50_000); small == 0 || large > 2*small {
			t.Errorf("%s: the work is %d in a group of 500, and %d in one of 50,000", name, small, large)
		}
	}
}
