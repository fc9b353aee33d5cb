package rewrite

import (
	"math"
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/property"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql/expr"
)

// PushLimits copies an ad-hoc query's LIMIT to the left input of a join that keeps every left row.
// Each such row gives at least one of the result, so no more of them are needed. It runs before
// decorrelation, so that a lateral input or a subquery is computed for those rows alone.
func PushLimits(q *logical.Query) {
	var limits []*logical.Limit
	q.Walk(func(n logical.Node) {
		if limit, ok := n.(*logical.Limit); ok && isPlainLimit(limit) && !logical.ReadsWorkTable(limit) {
			limits = append(limits, limit)
		}
	})
	for _, limit := range limits {
		limitInput(&limit.Input, limit, false)
	}
}

// isPlainLimit reports whether n takes a fixed number of rows from the start of its whole input.
func isPlainLimit(n *logical.Limit) bool {
	fixed := n.Count != nil && scalar.IsFixed(n.Count) && (n.Offset == nil || scalar.IsFixed(n.Offset))
	return fixed && len(n.Partition) == 0 && !n.WithTies
}

// limitInput puts a copy of limit as far below place as it can go, if it has passed a join by then.
func limitInput(place *logical.Node, limit *logical.Limit, passedJoin bool) {
	if passesLimit(*place, limit) {
		_, isJoin := (*place).(*logical.Join)
		limitInput((*place).Inputs()[0], limit, passedJoin || isJoin)
		return
	}
	union, ok := (*place).(*logical.SetOp)
	switch {
	case passedJoin && len(logical.Free(*place)) == 0:
		*place = &logical.Limit{Input: *place, Order: slices.Clone(limit.Order), Count: rowsNeeded(limit)}
	case ok && union.Kind == logical.Union && len(limit.Order) == 0:
		for _, branch := range union.Inputs() {
			limitInput(branch, limit, false)
		}
	}
}

// passesLimit reports whether the first rows of n come from no more than as many first rows of its first input.
func passesLimit(n logical.Node, limit *logical.Limit) bool {
	mayFail := property.NodeCanFail(n)
	switch n := n.(type) {
	case *logical.Map:
	case *logical.Join:
		if n.Kind != logical.Left && n.Kind != logical.Mark && n.Kind != logical.Single {
			return false
		}
		mayFail = mayFail || property.CanFail(n.Right)
	default:
		return false
	}
	if len(limit.Order) == 0 {
		return true
	}
	// A sort reads all its rows, so it shows if one fails or a volatile function runs for fewer.
	if mayFail || slices.ContainsFunc(logical.Exprs(n), scalar.IsVolatile) {
		return false
	}
	provided := logical.Provides(*n.Inputs()[0])
	return !slices.ContainsFunc(limit.Order, func(o logical.Order) bool { return !provided[o.Col.ID] })
}

// rowsNeeded returns a limit's count plus its offset.
func rowsNeeded(limit *logical.Limit) *expr.Expr {
	if limit.Offset == nil {
		return limit.Count
	}
	// The sum cannot overflow, and is not negative. A NULL count is no limit, and a NULL offset is none.
	most, none := expr.Int8(math.MaxInt64/2), expr.Int8(0)
	count := scalar.Greatest(scalar.Least(limit.Count, most), none)
	offset := scalar.Least(scalar.Greatest(limit.Offset, none), most)
	return scalar.Fold(scalar.Call("+", count, offset), nil)
}

// StreamProducts has the inner joins below an ad-hoc query's LIMIT stream an input that pairs all rows
// with all, and store the other. A stored input is computed whole, and a streamed one only until
// the LIMIT is met. Such inputs are what decorrelation makes of a lateral subquery. It runs after joins are ordered.
func StreamProducts(q *logical.Query) {
	q.Walk(func(n logical.Node) {
		if limit, ok := n.(*logical.Limit); ok && isPlainLimit(limit) && len(limit.Order) == 0 {
			streamProducts(limit.Input)
		}
	})
}

// streamProducts swaps the inputs of joins that n streams, and reports whether n then streams a product.
func streamProducts(n logical.Node) bool {
	switch n := n.(type) {
	case *logical.Map, *logical.Filter, *logical.Unnest:
		return streamProducts(*n.Inputs()[0])
	case *logical.SetOp:
		found := false
		for _, b := range n.Branches {
			found = n.Kind == logical.Union && streamProducts(b.Node) || found
		}
		return found
	case *logical.Join:
		found := streamProducts(n.Left)
		if isInner(n) && !found && streamProducts(n.Right) {
			n.Left, n.Right = n.Right, n.Left
			return true
		}
		return found || isProduct(n)
	default:
		return false
	}
}

// isProduct reports whether j has no equality, and may pair each left row with many.
func isProduct(j *logical.Join) bool {
	for _, c := range j.On {
		for range scalar.Equated(c) {
			return false
		}
	}
	return j.Kind.YieldsRight() && !property.ExactlyOneRow(j.Left) && !property.ExactlyOneRow(j.Right)
}
