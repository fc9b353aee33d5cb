package rewrite

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql/expr"
)

// DeriveFilters filters a join's inputs by what an OR over both implies for each.
// From "(a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4)" follow "a.x = 1 OR a.x = 3"
// and "b.y = 2 OR b.y = 4". The OR stays. It needs independent joins, and runs once.
func DeriveFilters(q *logical.Query) {
	for _, root := range logical.Roots(&q.Root) {
		deriveFilters(root)
	}
}

// deriveFilters works from the top down, since a derived filter may itself be an OR over a lower join.
func deriveFilters(place *logical.Node) {
	switch n := (*place).(type) {
	case *logical.Join:
		if derived := derivedFromOn(n); len(derived) > 0 {
			n.On = slices.Concat(derived, n.On)
			*place = PushTreeFilters(n)
		}
	case *logical.Filter:
		j, ok := n.Input.(*logical.Join)
		if ok && j.Kind != logical.Full && j.Kind != logical.Single && !slices.ContainsFunc(j.On, needsEveryRow) {
			if derived := derivedFor(j.Left, n.Conds); len(derived) > 0 {
				n.Conds = slices.Concat(derived, n.Conds)
				*place = PushTreeFilters(n)
			}
		}
	}
	for _, in := range (*place).Inputs() {
		deriveFilters(in)
	}
}

// derivedFromOn returns the filters for those inputs of a join whose rows count only if they match.
func derivedFromOn(j *logical.Join) []*expr.Expr {
	switch {
	case j.Kind == logical.Full || j.Time != logical.Current:
		return nil
	case j.Kind == logical.Inner || j.Kind == logical.Semi:
		return slices.Concat(derivedFor(j.Left, j.On), derivedFor(j.Right, j.On))
	default:
		return derivedFor(j.Right, j.On)
	}
}

// derivedFor returns what the ORs among conds imply for an input. They drop no row for which conds could fail.
func derivedFor(input logical.Node, conds []*expr.Expr) []*expr.Expr {
	var derived []*expr.Expr
	for _, c := range conds {
		if c.Op == expr.OpOr {
			reads := logical.Reads(c)
			if cols := logical.ProvidesOf(input, reads); len(cols) > 0 && !reads.Within(cols) {
				derived = append(derived, expr.Conjuncts(weakened(c, cols, needsEveryRow(c)))...)
			}
		}
		if needsEveryRow(c) {
			break
		}
	}
	return derived
}

// weakened returns a condition on cols alone that is true whenever c is, which may be just TRUE.
//
// Within an OR, an AND goes on to its next term after one that is NULL. So if something there
// can fail, the result is wary: where it is not true, c is false and evaluates nothing that can fail.
func weakened(c *expr.Expr, cols logical.Set, wary bool) *expr.Expr {
	var parts []*expr.Expr
	switch {
	case c.Op == expr.OpAnd:
		for _, term := range c.Args {
			parts = append(parts, weakened(term, cols, wary))
			if needsEveryRow(term) {
				break
			}
		}
		return expr.And(parts...)
	case c.Op == expr.OpOr:
		for _, arm := range c.Args {
			part := weakened(arm, cols, wary)
			if part.IsTrue() {
				return part
			}
			parts = append(parts, part)
		}
		return expr.Or(parts...)
	case !logical.Reads(c).Within(cols) || needsEveryRow(c) || expr.Contains(c, isUnsteady):
		return expr.Bool(true)
	case wary:
		return expr.Not(expr.IsFalse(c))
	default:
		return c
	}
}
