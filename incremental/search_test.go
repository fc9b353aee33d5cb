package incremental_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/storage"
)

var leftV, rightV, leftK, rightK = col(colV), col(width + colV), col(colK), col(width + colK)

func plus(e *expr.Expr, n int64) *expr.Expr { return call("+", e, expr.Int8(n)) }

// sixOver fails for a zero.
func sixOver(e *expr.Expr) *expr.Expr { return call("/", expr.Int8(6), e) }

func between(e, low, high *expr.Expr) *expr.Expr {
	return expr.And(call(">=", e, low), call("<=", e, high))
}

// searched lists conditions that have a search. For large inputs they match few pairs.
var searched = map[string]*expr.Expr{
	"successor": call("=", rightV, plus(leftV, 1)),
	"band":      between(rightV, plus(leftV, -2), plus(leftV, 1)),
	"open band": expr.And(call(">", rightV, plus(leftV, -2)), call(">", plus(leftV, 3), rightV)),
	"overlap":   expr.And(call("<", leftV, plus(rightV, 2)), call("<", rightV, plus(leftV, 3))),
	"span":      between(rightV, leftV, call("+", leftV, call("%", leftV, expr.Int8(7)))),
	"far below": call("<", plus(leftV, 1<<20), rightV),
	"in each arm": expr.Or(
		expr.And(call("=", rightV, plus(leftV, 1)), call("<", leftK, expr.Int8(2))),
		expr.And(call("=", plus(leftV, 1), rightV), call(">", rightK, expr.Int8(3)))),
	"band after another": expr.And(call("<=", leftK, rightK), between(rightV, plus(leftV, -2), plus(leftV, 1))),
}

// failingSearched lists conditions that have a search, and fail for some pairs.
var failingSearched = map[string]*expr.Expr{
	"failing value":    call("=", sixOver(leftV), rightV),
	"both fail":        call("=", sixOver(leftV), sixOver(rightV)),
	"null-safe":        valid(expr.NotDistinct(sixOver(leftV), rightV)),
	"guarded":          expr.And(call("<>", leftV, expr.Int8(0)), call("=", sixOver(leftV), sixOver(rightV))),
	"guarded by pair":  expr.And(call("<>", leftV, rightV), call("=", sixOver(leftV), rightV)),
	"earlier failure":  expr.And(call("<>", sixOver(rightV), leftV), call("=", plus(leftV, 1), rightV)),
	"later failure":    expr.And(call("=", plus(leftV, 1), rightV), call(">", sixOver(call("-", leftK, rightV)), expr.Int8(0))),
	"failing end":      between(rightV, leftV, sixOver(leftV)),
	"failing below":    call(">=", sixOver(leftV), rightV),
	"value and a band": expr.And(call("=", sixOver(leftV), sixOver(rightV)), between(rightK, plus(leftK, -1), plus(leftK, 1))),
}

// evaluate returns whether a condition holds for a pair of rows, and whether it fails.
func evaluate(condition *expr.Program, l, r row) (holds, fails bool) {
	pair := changelog.NewBatch(slices.Concat(tableTypes, tableTypes), 1)
	appendRow(pair, slices.Concat(l, r), 1)
	result := condition.Eval(nil, pair.Columns, 1)
	return len(result.Rows) > 0, len(result.Failures) > 0
}

// searchLaw says that a join gives the rows and the failures of testing every pair of a key.
func searchLaw(t *testing.T, join plan.Join) law {
	condition := valid(expr.CompileWhere(join.Condition))
	return law{
		build: func(b *plan.Builder, x, y plan.NodeID) plan.NodeID {
			op := join
			t.Cleanup(func() {
				if op.Search == nil {
					t.Error("the join has no search")
				}
			})
			return b.Add(&op, x, y)
		},
		want: func(x, y []row) []row {
			var failures []row
			rows := nestedLoops(join.Kind, x, y, func(l, r row) bool {
				if len(join.LeftKey) > 0 && !sameK(l, r) {
					return false
				}
				holds, fails := evaluate(condition, l, r)
				if fails {
					failures = append(failures, failed)
				}
				return holds
			})
			return append(rows, failures...)
		},
	}
}

func TestSearchFindsEveryPair(t *testing.T) {
	for name, condition := range searched {
		for _, kind := range []plan.JoinKind{plan.InnerJoin, plan.FullJoin, plan.AntiJoin} {
			t.Run(fmt.Sprint(kind, " ", name), func(t *testing.T) {
				join := plan.Join{Kind: kind, Condition: condition}
				if kind != plan.FullJoin {
					join.JoinKeys = onK
				}
				searchLaw(t, join).check(t)
			})
		}
	}
}

func TestSearchKeepsEveryFailure(t *testing.T) {
	for name, condition := range failingSearched {
		t.Run(name, func(t *testing.T) {
			searchLaw(t, plan.Join{Kind: plan.InnerJoin, Condition: condition}).check(t)
			searchLaw(t, plan.Join{Kind: plan.LeftJoin, JoinKeys: onK, Condition: condition}).check(t)
		})
	}
}

func TestSieveKeepsThePairsThatItFailsFor(t *testing.T) {
	sieve := failingSearched["both fail"]
	program := valid(expr.CompileWhere(sieve))
	law{
		build: func(b *plan.Builder, x, y plan.NodeID) plan.NodeID {
			return b.Add(&plan.Join{Kind: plan.InnerJoin, JoinKeys: onK, Sieve: sieve}, x, y)
		},
		want: func(x, y []row) []row {
			return nestedLoops(plan.InnerJoin, x, y, func(l, r row) bool {
				holds, fails := evaluate(program, l, r)
				return sameK(l, r) && (holds || fails)
			})
		},
	}.check(t)
}

// A join looks for a cancel once for each chunk of pairs that it tests. A watched context counts those looks, to measure its work.
type watched struct {
	context.Context
	looks atomic.Int64
}

func (w *watched) Err() error {
	w.looks.Add(1)
	return w.Context.Err()
}

func TestSearchCostsNoMoreInALargerKey(t *testing.T) {
	work := func(join plan.Join, appendOnly bool, rows int64) int64 {
		p := buildPlan(t, &plan.Builder{}, plan.Scan{AppendOnly: appendOnly}, func(b *plan.Builder, x, y plan.NodeID) plan.NodeID {
			return b.Add(&join, x, y)
		})
		flow := valid(incremental.New(p, incremental.Config{State: storage.Scratch(), Workers: 1, BatchRows: 16}))
		ctx := &watched{Context: t.Context()}
		for from := int64(0); from < rows; from += 50 {
			b := changelog.NewBatch(tableTypes, 0)
			for v := range int64(50) {
				appendRow(b, row{1, from + v, 0}, 1)
			}
			input := incremental.Input{Batches: []*changelog.Batch{b}}
			step := incremental.Step{Inputs: map[changelog.RelationID]incremental.Input{0: input, 1: input}}
			ctx.looks.Store(0)
			valid(flow.Advance(ctx, step, func(int, *changelog.Batch) error { return nil }))
		}
		return ctx.looks.Load()
	}
	for name, condition := range searched {
		for _, appendOnly := range []bool{false, true} {
			join := plan.Join{Kind: plan.InnerJoin, JoinKeys: onK, Condition: condition}
			small, large := work(join, appendOnly, 200), work(join, appendOnly, 4000)
			if small == 0 || large > 2*small {
				t.Errorf("%s, append-only %t: the last step's work is %d after 200 rows, and %d after 4,000", name, appendOnly, small, large)
			}
		}
	}
}

func TestSearchKeepsAnAdHocJoinLinear(t *testing.T) {
	work := func(join plan.Join, count int64) int64 {
		p := buildPlan(t, &plan.Builder{}, plan.Scan{}, func(b *plan.Builder, x, y plan.NodeID) plan.NodeID { return b.Add(&join, x, y) })
		var rows []row
		for v := range count {
			rows = append(rows, row{1, v, 0})
		}
		ctx := &watched{Context: t.Context()}
		must(t, incremental.Run(ctx, p, incremental.Options{BatchRows: 16}, tables{rows, rows}.read, func(*changelog.Batch) error { return nil }))
		return ctx.looks.Load()
	}
	for name, condition := range searched {
		join := plan.Join{Kind: plan.LeftJoin, JoinKeys: onK, Condition: condition}
		if small, large := work(join, 500), work(join, 2000); large > 6*small {
			t.Errorf("%s: the work is %d for 500 rows of one key, and %d for 2,000, so the join did not use its Search", name, small, large)
		}
	}
}

// What a join recites from its state is what it has emitted, wherever its rows are kept.
func TestJoinRecitesIndexedRows(t *testing.T) {
	for seed := range 2 * *seeds {
		random, appendOnly := rand.New(rand.NewPCG(seed, 0)), seed%3 == 2
		join := &plan.Join{Kind: joinKinds[seed%2*2], JoinKeys: onK, Condition: searched["band"]}
		p := buildPlan(t, &plan.Builder{}, plan.Scan{AppendOnly: appendOnly}, func(b *plan.Builder, x, y plan.NodeID) plan.NodeID {
			return b.Add(join, x, y)
		})
		v := newView(t, random, p)
		var ts tables
		for range 20 {
			v.advance(v.step(mutate(random, &ts[0], 12, !appendOnly), mutate(random, &ts[1], 12, !appendOnly)))
		}
		v.checkpoint()
		frozen, recited := v.store.Frozen(), multiset{}
		emit := func(_ int, b *changelog.Batch) error {
			recited.addBatch(b)
			return nil
		}
		kept := &plan.Kept{Node: plan.NodeID(len(p.Nodes) - 1)}
		must(t, incremental.Recite(t.Context(), p, kept, incremental.Config{State: frozen.State(1)}, emit, func() error { return nil }))
		frozen.Close()
		v.close()
		if diff := recited.diff(v.rows); diff != "" {
			t.Errorf("seed %d: %s", seed, diff)
		}
	}
}
