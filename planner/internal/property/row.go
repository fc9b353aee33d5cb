package property

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
)

// ExactlyOneRow reports whether n always yields one row.
func ExactlyOneRow(n logical.Node) bool {
	switch n := n.(type) {
	case *logical.Values:
		return len(n.Rows) == 1
	case *logical.Aggregate:
		return n.IsGlobal()
	case *logical.Map:
		return ExactlyOneRow(n.Input)
	case *logical.Join:
		keepsLeft := n.Kind == logical.Mark || n.Kind == logical.Single ||
			n.Kind == logical.Inner && len(n.On) == 0 && ExactlyOneRow(n.Right)
		return keepsLeft && ExactlyOneRow(n.Left)
	default:
		return false
	}
}

// CanFail reports whether some rows make the tree n raise an error, leaving
// aside a sum that overflows and whatever is read through a Ref.
func CanFail(n logical.Node) bool { return logical.Any(n, NodeCanFail) }

// NodeCanFail is CanFail for n without its inputs.
func NodeCanFail(n logical.Node) bool {
	switch n := n.(type) {
	case *logical.Join:
		if n.Kind == logical.Single {
			return true
		}
	case *logical.Unnest, *logical.Recursive, *logical.Match:
		return true
	}
	return slices.ContainsFunc(logical.Exprs(n), scalar.CanFail)
}

// NotNull returns columns of n that are never NULL.
func NotNull(n logical.Node) logical.Set {
	switch n := n.(type) {
	case *logical.Scan:
		cols := logical.Set{}
		for i, c := range n.Cols[len(n.Cols)-len(n.Object.Columns):] {
			if n.Object.Columns[i].NotNull {
				cols.Add(c)
			}
		}
		return cols
	case *logical.Filter:
		return NotNull(n.Input).Union(scalar.RejectsNull(n.Conds...))
	case *logical.Map, *logical.Window, *logical.Limit, *logical.Unnest, *logical.TimeWindow:
		return NotNull(*n.Inputs()[0])
	case *logical.Aggregate:
		return notNullGroups(n)
	case *logical.Join:
		if n.Kind == logical.Inner {
			return NotNull(n.Left).Union(NotNull(n.Right))
		}
		if n.Kind != logical.Full && n.Kind != logical.Right {
			return NotNull(n.Left)
		}
	}
	return logical.Set{}
}

func notNullGroups(n *logical.Aggregate) logical.Set {
	in, cols := NotNull(n.Input), logical.Set{}
	for _, g := range n.Groups {
		if id, ok := scalar.KeyColumn(g.Expr); ok && in[id] && n.Sets == nil {
			cols.Add(g.Col)
		}
	}
	return cols
}
