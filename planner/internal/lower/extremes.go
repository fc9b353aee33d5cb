package lower

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
)

// extremeRows returns a few rows of an ad-hoc aggregate's input that give the same result as all.
// It can if there are no groups, and each call is min or max of a column in whose order a scan reads.
func (l *lowerer) extremeRows(n *logical.Aggregate) (_ stream, ok bool) {
	if l.Maintained || l.step != nil || !n.IsGlobal() || !isRepeatableScan(n.Input) {
		return stream{}, false
	}
	var orders []logical.Order
	for _, c := range n.Calls {
		order, ok := extremeOrder(c)
		if !ok {
			return stream{}, false
		}
		if !slices.Contains(orders, order) {
			orders = append(orders, order)
		}
	}
	var rows stream
	var firsts []plan.NodeID
	for _, order := range orders {
		first := &logical.Limit{Input: n.Input, Order: []logical.Order{order}}
		h := l.askForOrder(first)
		rows = l.input(first, logical.Used(n))
		if !h.sorted {
			h.order = nil
			return stream{}, false
		}
		rows = l.filter(rows, []*expr.Expr{expr.Not(expr.IsNull(order.Col.Ref()))})
		firsts = append(firsts, l.add(&plan.Sort{Limit: expr.Int8(1)}, rows.id))
	}
	if len(firsts) > 1 {
		rows.id = l.add(&plan.Union{}, firsts...)
	} else {
		rows.id = firsts[0]
	}
	return rows, true
}

// isRepeatableScan reports whether n is a scan under row-wise operators, and gives the same rows each time.
func isRepeatableScan(n logical.Node) bool {
	switch n.(type) {
	case *logical.Scan:
		return true
	case *logical.Map, *logical.Filter:
		return !slices.ContainsFunc(logical.Exprs(n), scalar.IsVolatile) && isRepeatableScan(*n.Inputs()[0])
	default:
		return false
	}
}

// extremeOrder returns the order in which a call's result is the first value that is not NULL, if there is one.
func extremeOrder(c logical.AggregateCall) (_ logical.Order, ok bool) {
	signature := aggregate.Lookup(c.Func)
	if signature == nil || signature.Class != aggregate.Minimum && signature.Class != aggregate.Maximum || c.Filter != nil || len(c.Order) > 0 {
		return logical.Order{}, false
	}
	// Of equal values that differ, such as 1.0 and 1.00, the call picks one by its bytes.
	arg := c.Args[0]
	if arg.Op != expr.OpColumn || !plan.Exact(arg.Type) {
		return logical.Order{}, false
	}
	last := signature.Class == aggregate.Maximum
	return logical.Order{Col: logical.Column{ID: arg.Index, Type: arg.Type}, Desc: last, NullsFirst: last}, true
}
