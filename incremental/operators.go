package incremental

import (
	"github.com/weirdb/weir/incremental/internal/delay"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/group"
	"github.com/weirdb/weir/incremental/internal/join"
	"github.com/weirdb/weir/incremental/internal/match"
	"github.com/weirdb/weir/incremental/internal/order"
	"github.com/weirdb/weir/incremental/internal/over"
	"github.com/weirdb/weir/incremental/internal/rowwise"
	"github.com/weirdb/weir/planner/plan"
)

// An implementation adds a node's stages to a program, and returns the last of them.
type implementation func(*program, *flow.Site) *flow.Stage

// implementations has the implementation of each plan operator, by its name.
var implementations = map[string]implementation{}

func init() {
	implement(delay.Hold)
	implement(delay.NowFilter)
	implement(delay.Throttle)
	implement(group.Aggregate)
	implement(group.SetOp)
	implement(join.AsOf)
	implement(join.Build)
	implement(join.Lookup)
	implement(join.Versions)
	implement(match.Build)
	implement(order.Session)
	implement(order.Sort)
	implement(order.TopN)
	implement(over.Build)
	implement(rowwise.Expand)
	implement(rowwise.Values)

	implement(buildFilter)
	implement(buildProject)
	implement(buildPunctual)
	implement(buildUnion)
	implement(buildWindow)

	implementInProgram((*program).argument)
	implementInProgram((*program).changes)
	implementInProgram((*program).deltaJoin)
	implementInProgram((*program).kept)
	implementInProgram((*program).recursive)
	implementInProgram((*program).scan)
}

// implement registers a function as the implementation of the operator type that it takes.
func implement[T plan.Operator](build func(*flow.Site, T) *flow.Stage) {
	implementInProgram(func(_ *program, site *flow.Site, op T) *flow.Stage { return build(site, op) })
}

// implementInProgram is implement for an operator that needs the whole program,
// because it is fed from outside the plan or runs a plan of its own.
func implementInProgram[T plan.Operator](build func(*program, *flow.Site, T) *flow.Stage) {
	var op T
	implementations[op.Name()] = func(p *program, site *flow.Site) *flow.Stage { return build(p, site, site.Node.Op.(T)) }
}

// The following operators are each one of the stages that package rowwise also offers to other operators.

func buildFilter(site *flow.Site, op *plan.Filter) *flow.Stage {
	if op.Lenient {
		return rowwise.Sift(site, op.Condition)
	}
	return rowwise.Filter(site, op.Condition)
}

func buildProject(site *flow.Site, op *plan.Project) *flow.Stage {
	return rowwise.Calculate(site, nil, op.Exprs)
}

// buildPunctual passes every row on, since the gate before the node drops the late ones.
func buildPunctual(site *flow.Site, _ *plan.Punctual) *flow.Stage {
	return rowwise.Union(site, site.From[0])
}

func buildUnion(site *flow.Site, _ *plan.Union) *flow.Stage { return rowwise.Union(site, site.From...) }

func buildWindow(site *flow.Site, op *plan.Window) *flow.Stage {
	return rowwise.Window(site, op, site.From[0])
}
