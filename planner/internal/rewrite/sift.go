package rewrite

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// SiftJoins lets an inner join drop the pairs that a condition above it will be false for.
//
// A condition that can fail waits for the last join, so that it sees no row that does not join.
// Until then "b.seq = a.seq + 1" would let all pairs of a and b through. So it is copied, as a
// lenient filter, to the first join that has its columns. It runs after joins are ordered.
func SiftJoins(q *logical.Query) {
	for _, root := range logical.Roots(&q.Root) {
		siftJoins(root, nil)
	}
}

// siftJoins works on the tree at place. Its rows meet the conditions of later in order, before anything else that can fail.
func siftJoins(place *logical.Node, later []*expr.Expr) {
	if len(later) > 0 {
		later = leadingWithin(later, logical.ProvidesOf(*place, logical.Reads(later...)))
	}
	switch n := (*place).(type) {
	case *logical.Filter:
		if n.Lenient {
			siftBelowLenient(n, later)
		} else {
			siftJoins(&n.Input, slices.Concat(fallible(n.Conds), later))
		}
	case *logical.Join:
		siftInputs(n, later)
		if isInner(n) && slices.ContainsFunc(later, func(c *expr.Expr) bool { return readsBothSides(n, c) }) {
			*place = &logical.Filter{Input: n, Conds: later, Lenient: true}
		}
	case *logical.Map:
		if len(fallible(logical.Exprs(n))) > 0 {
			later = nil
		}
		siftJoins(&n.Input, later)
	default:
		for _, in := range n.Inputs() {
			siftJoins(in, nil)
		}
	}
}

// siftBelowLenient works below a filter that is already a copy of the conditions above it. A join right below needs no other.
func siftBelowLenient(f *logical.Filter, later []*expr.Expr) {
	if j, ok := f.Input.(*logical.Join); ok {
		siftInputs(j, later)
	} else {
		siftJoins(&f.Input, later)
	}
}

// siftInputs passes on to a join's inputs the conditions that none of their rows can get around.
func siftInputs(j *logical.Join, later []*expr.Expr) {
	on := fallible(j.On)
	var toLeft, toRight []*expr.Expr
	switch {
	case j.Kind == logical.Full || j.Time != logical.Current:
	case j.Kind == logical.Inner || j.Kind == logical.Semi:
		toLeft = slices.Concat(on, later)
		toRight = toLeft
	case j.Kind == logical.Single || len(on) > 0:
		toRight = on
	default:
		toLeft = later
	}
	siftJoins(&j.Left, toLeft)
	siftJoins(&j.Right, toRight)
}

func isInner(j *logical.Join) bool { return j.Kind == logical.Inner && j.Time == logical.Current }

func readsBothSides(j *logical.Join, c *expr.Expr) bool {
	reads := logical.Reads(c)
	onLeft := len(logical.ProvidesOf(j.Left, reads))
	return onLeft > 0 && onLeft < len(reads)
}

// fallible returns those of exprs that can fail or are volatile.
func fallible(exprs []*expr.Expr) []*expr.Expr {
	return slices.DeleteFunc(slices.Clone(exprs), func(e *expr.Expr) bool { return !scalar.CanFail(e) && !scalar.IsVolatile(e) })
}

// leadingWithin returns the conditions that can be copied to a node with the given columns. It stops
// at one that cannot be and that may fail, since that must still see the rows that the later ones drop.
func leadingWithin(conds []*expr.Expr, cols logical.Set) []*expr.Expr {
	var copied []*expr.Expr
	for _, c := range conds {
		switch {
		case logical.Reads(c).Within(cols) && !expr.Contains(c, isUnsteady):
			copied = append(copied, c)
		case needsEveryRow(c):
			return copied
		}
	}
	return copied
}

// needsEveryRow reports whether it would show if c were evaluated for fewer rows.
func needsEveryRow(c *expr.Expr) bool {
	return scalar.CanFail(c) || scalar.IsVolatile(c)
}

// isUnsteady reports whether e is a call whose result may change while its arguments do not.
func isUnsteady(e *expr.Expr) bool {
	s := e.Signature()
	return s != nil && s.Volatility > function.Zoned
}
