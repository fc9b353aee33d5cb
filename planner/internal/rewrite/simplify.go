package rewrite

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/property"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql/expr"
)

// Simplify drops operators that change nothing, and replaces others by cheaper ones.
func Simplify(q *logical.Query) {
	var keys property.Deriver
	q.Rewrite(func(n logical.Node) logical.Node {
		switch n := n.(type) {
		case *logical.Filter:
			if isEmpty(n.Input) || slices.ContainsFunc(n.Conds, scalar.IsNeverTrue) {
				return &logical.Values{Cols: logical.Schema(n)}
			}
			return logical.Where(n.Input, n.Conds...)
		case *logical.Join:
			return simplifyJoin(n, &keys)
		case *logical.Aggregate:
			if q.Emit.OnWindowClose && groupsByDate(n) {
				return n // Its rows wait for the end of their day, even if they are distinct already.
			}
			return simplifyDistinct(n, &keys)
		case *logical.SetOp:
			flattenUnion(n)
		}
		return n
	})
}

func isEmpty(n logical.Node) bool {
	v, ok := n.(*logical.Values)
	return ok && len(v.Rows) == 0
}

func isOneRow(n logical.Node) bool {
	v, ok := n.(*logical.Values)
	return ok && len(v.Rows) == 1 && len(v.Cols) == 0
}

func simplifyJoin(j *logical.Join, keys *property.Deriver) logical.Node {
	if j.Time != logical.Current {
		return j
	}
	if !j.Kind.YieldsRight() {
		j.Right = forExistence(j.Right, logical.Used(j))
	}
	if j.Guard != nil {
		return j
	}
	if j.Kind == logical.Single && keys.AtMostOneMatch(j) {
		j.Kind = logical.Left
	}
	if j.Kind == logical.Left && len(j.On) == 0 && property.ExactlyOneRow(j.Right) {
		j.Kind = logical.Inner
	}
	switch {
	case j.Kind != logical.Full && isEmpty(j.Left), j.Kind == logical.Inner && isEmpty(j.Right):
		return &logical.Values{Cols: logical.Schema(j)}
	case j.Kind == logical.Inner && isOneRow(j.Left):
		return logical.Where(j.Right, j.On...)
	case j.Kind == logical.Inner && isOneRow(j.Right):
		return logical.Where(j.Left, j.On...)
	}
	return j
}

// forExistence strips from n what does not alter which values of the used columns it has.
func forExistence(n logical.Node, used logical.Set) logical.Node {
	switch n := n.(type) {
	case *logical.Map:
		if !used.Meets(logical.SetOf(columnsOf(n.Defs)...)) {
			return forExistence(n.Input, used)
		}
	case *logical.Limit:
		count, ok := scalar.IntValue(n.Count)
		if ok && count > 0 && n.Offset == nil && !used.Meets(logical.Provides(n)) {
			return forExistence(n.Input, used)
		}
	}
	return n
}

// simplifyDistinct drops a DISTINCT whose input has no duplicates.
func simplifyDistinct(n *logical.Aggregate, keys *property.Deriver) logical.Node {
	if len(n.Calls) > 0 || len(n.Groups) == 0 {
		return n
	}
	grouped := logical.Set{}
	for _, g := range n.Groups {
		if g.Expr.Op == expr.OpColumn {
			grouped[g.Expr.Index] = true
		}
	}
	if keys.Keys(n.Input).CoveredBy(grouped) {
		return logical.Extend(n.Input, n.Groups...)
	}
	return n
}

func flattenUnion(n *logical.SetOp) {
	if n.Kind != logical.Union {
		return
	}
	var branches []logical.Branch
	for _, b := range n.Branches {
		if inner, ok := b.Node.(*logical.SetOp); ok && inner.Kind == logical.Union && slices.Equal(inner.Cols, b.Cols) {
			branches = append(branches, inner.Branches...)
		} else {
			branches = append(branches, b)
		}
	}
	n.Branches = branches
}
