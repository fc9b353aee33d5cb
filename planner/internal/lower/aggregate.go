package lower

import (
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/expr"
)

func (l *lowerer) aggregate(n *logical.Aggregate) stream {
	var t layout
	op := &plan.Aggregate{}
	for _, g := range n.Groups {
		op.Group = append(op.Group, t.place(g.Expr))
	}
	for _, c := range n.Calls {
		op.Calls = append(op.Calls, t.call(c))
	}
	if len(op.Group)+len(op.Calls) == 0 {
		return stream{id: l.add(&plan.Values{Rows: logical.OneRow().Rows})}
	}
	rows, ok := l.extremeRows(n)
	if !ok {
		rows = l.reduce(l.lower(n.Input, logical.Used(n)), l.reductions[n])
	}
	in := l.project(rows, t.defs)
	return stream{l.add(op, in.id), idsOf(logical.Defined(n))}
}

// call places the inputs of an aggregate call.
func (t *layout) call(c logical.AggregateCall) plan.AggregateCall {
	call := plan.AggregateCall{Func: c.Func, Type: c.Col.Type, Distinct: c.Distinct}
	place := func(e *expr.Expr) int {
		if scalar.CanFail(e) {
			e = scalar.When(c.Filter, e)
		}
		return t.place(e)
	}
	for _, arg := range c.Args {
		call.Args = append(call.Args, place(arg))
	}
	for _, o := range c.Order {
		call.OrderBy = append(call.OrderBy, plan.SortKey{Column: place(o.Expr), Desc: o.Desc, NullsFirst: o.NullsFirst})
	}
	if c.Filter != nil {
		call.Filter = new(t.place(c.Filter))
	}
	return call
}
