package rewrite

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql/expr"
)

// PushFilters moves q's conditions as near to the scans as is safe.
func PushFilters(q *logical.Query) {
	for _, root := range logical.Roots(&q.Root) {
		*root = PushTreeFilters(*root)
	}
}

// PushTreeFilters is PushFilters for one tree. A condition that reads outer
// columns stays where it is, which is where decorrelation wants it.
func PushTreeFilters(n logical.Node) logical.Node { return push(n, nil, nil) }

// push returns n filtered by conds. A row with a NULL in a column of needed is
// of no use further up, and may be dropped.
func push(n logical.Node, conds []*expr.Expr, needed logical.Set) logical.Node {
	if len(conds) > 0 {
		needed = needed.Union(scalar.RejectsNull(conds...))
	}
	switch n := n.(type) {
	case *logical.Filter:
		all := slices.Concat(n.Conds, conds)
		down, stay := split(all, keepsRows, reading(logical.Provides(n.Input)))
		return where(push(n.Input, down, needed.Union(scalar.RejectsNull(n.Conds...))), stay)
	case *logical.Map:
		return pushMap(n, conds, needed)
	case *logical.Join:
		return pushJoin(n, conds, needed)
	case *logical.Aggregate:
		if n.IsGlobal() {
			return pushBelow(n, conds, keepsRows, never)
		}
		return pushBelow(n, conds, keepsRows, inlining(logical.SetOf(columnsOf(n.Groups)...), n.Groups))
	case *logical.Window:
		if limit := asTopN(n, conds); limit != nil {
			return push(limit, withoutImplied(limit, conds), needed)
		}
		return pushBelow(n, conds, keepsRows, reading(logical.SetOf(n.Partition...)))
	case *logical.Match:
		return pushBelow(n, conds, dropsRows, reading(logical.SetOf(n.Partition...)))
	case *logical.Limit:
		return pushBelow(n, conds, dropsRows, reading(logical.SetOf(n.Partition...)))
	case *logical.Unnest:
		return pushBelow(n, conds, dropsRows, reading(logical.Provides(n.Input)))
	case *logical.TimeWindow:
		if n.Kind == logical.Session {
			return pushBelow(n, conds, dropsRows, reading(logical.SetOf(n.Partition...)))
		}
		return pushBelow(n, conds, dropsRows, reading(logical.Provides(n.Input)))
	case *logical.SetOp:
		return pushSetOp(n, conds)
	default:
		return pushBelow(n, conds, dropsRows, never)
	}
}

// A passage says whether all that enters an operator comes out again. Only
// then may a condition that can fail go below it.
type passage bool

const (
	keepsRows passage = true
	dropsRows passage = false
)

// A mover returns the form that a condition has below an operator, or nil if it has none.
type mover func(*expr.Expr) *expr.Expr

func never(*expr.Expr) *expr.Expr { return nil }

func reading(cols logical.Set) mover { return inlining(cols, nil) }

func inlining(cols logical.Set, defs []logical.Def) mover {
	return func(c *expr.Expr) *expr.Expr {
		if !logical.Reads(c).Within(cols) {
			return nil
		}
		return logical.Inline(c, defs)
	}
}

// split parts conds into those that go below an operator and those that stay.
// One that can fail does not overtake another, which may be its guard.
func split(conds []*expr.Expr, p passage, move mover) (down, stay []*expr.Expr) {
	for _, c := range conds {
		moved := move(c)
		if moved == nil || scalar.IsVolatile(moved) || scalar.CanFail(moved) && (p == dropsRows || len(stay) > 0) {
			stay = append(stay, c)
		} else {
			down = append(down, moved)
		}
	}
	return down, stay
}

func pushBelow(n logical.Node, conds []*expr.Expr, p passage, move mover) logical.Node {
	down, stay := split(conds, p, move)
	for _, in := range n.Inputs() {
		*in = push(*in, down, nil)
	}
	return where(n, stay)
}

func pushMap(n *logical.Map, conds []*expr.Expr, needed logical.Set) logical.Node {
	down, stay := split(conds, keepsRows, func(c *expr.Expr) *expr.Expr { return logical.Inline(c, n.Defs) })
	for _, d := range slices.Backward(n.Defs) {
		if needed[d.Col.ID] {
			needed = needed.Union(scalar.NullWith(d.Expr))
		}
	}
	n.Input = push(n.Input, scalar.Conjuncts(down...), needed)
	return where(n, stay)
}

func pushSetOp(n *logical.SetOp, conds []*expr.Expr) logical.Node {
	down, stay := split(conds, passage(n.Kind == logical.Union), reading(logical.SetOf(n.Cols...)))
	for i := range n.Branches {
		b := &n.Branches[i]
		renaming := logical.Renaming{}
		for position, c := range n.Cols {
			renaming[c.ID] = b.Cols[position]
		}
		renamed := make([]*expr.Expr, len(down))
		for j, c := range down {
			renamed[j] = renaming.Expr(c)
		}
		b.Node = push(b.Node, renamed, nil)
	}
	return where(n, stay)
}

// where is logical.Where that merges adjacent filters and drops repeats.
func where(n logical.Node, conds []*expr.Expr) logical.Node {
	if f, ok := n.(*logical.Filter); ok {
		n, conds = f.Input, slices.Concat(f.Conds, conds)
	}
	return logical.Where(n, scalar.Distinct(conds)...)
}

func columnsOf(defs []logical.Def) []logical.Column {
	cols := make([]logical.Column, len(defs))
	for i, d := range defs {
		cols[i] = d.Col
	}
	return cols
}
