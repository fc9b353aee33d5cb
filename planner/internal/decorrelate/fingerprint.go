package decorrelate

import (
	"maps"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/property"
)

// A subquery's rows carry the domain's key, by which they are grouped and joined back. If that held the document
// that a function takes apart, time and state would grow with the square of its size. So the key has its fingerprint.

// setArguments returns the columns from which the arguments of the set-returning functions in n are computed.
func setArguments(n logical.Node) logical.Set {
	read := logical.Set{}
	logical.Walk(n, func(n logical.Node) {
		unnest, ok := n.(*logical.Unnest)
		if !ok {
			return
		}
		maps.Copy(read, logical.Used(unnest))
		if property.ExactlyOneRow(unnest.Input) {
			maps.Copy(read, logical.Free(unnest.Input))
		}
	})
	return read
}

// leanAggregates returns the aggregates of a subquery that need not pass on the expanded columns:
// those that have only operators of one input above them, none of which reads such a column.
func leanAggregates(n logical.Node, expanded []logical.Column) map[*logical.Aggregate]bool {
	lean, large := map[*logical.Aggregate]bool{}, logical.SetOf(expanded...)
	for {
		switch n := n.(type) {
		case *logical.Aggregate:
			lean[n] = true
		case *logical.Map, *logical.Filter, *logical.Limit, *logical.Window, *logical.Unnest:
		default:
			return lean
		}
		if logical.Used(n).Meets(large) {
			return lean
		}
		n = *n.Inputs()[0]
	}
}
