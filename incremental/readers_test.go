package incremental_test

import (
	"testing"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// Batches are bounded in bytes, so their number shows whether the wide value was copied to each row.
func TestExpandLeavesOutAValueThatIsNotRead(t *testing.T) {
	p := buildPlan(t, new(plan.Builder), plan.Scan{}, func(b *plan.Builder, x, _ plan.NodeID) plan.NodeID {
		wide := b.Add(&plan.Project{Exprs: []*expr.Expr{repeated("x", col(colV))}}, x)
		series := call("generate_series", expr.Int8(1), expr.Int8(100))
		expanded := b.Add(&plan.Expand{Calls: []plan.SetCall{{Func: series.Func, Args: series.Args, Types: []sql.Type{series.Type}}}}, wide)
		filtered := b.Add(&plan.Filter{Condition: call(">", col(1), expr.Int8(10))}, expanded)
		return b.Add(&plan.Project{Exprs: []*expr.Expr{col(1)}}, filtered)
	})
	rows, batches := 0, 0
	must(t, incremental.Run(t.Context(), p, incremental.Options{}, tables{{{1, 500_000, 0}}}.read, func(b *changelog.Batch) error {
		rows += b.Len()
		batches++
		return nil
	}))
	if rows != 90 || batches != 1 {
		t.Errorf("got %d rows in %d batches, want 90 in one", rows, batches)
	}
}
