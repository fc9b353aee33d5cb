package scalar

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
)

// Conjuncts returns conditions, as many and as plain as it can make them, that
// are all true exactly when conds are.
func Conjuncts(conds ...*expr.Expr) []*expr.Expr {
	var terms []*expr.Expr
	for _, c := range conds {
		terms = appendTerms(terms, c)
	}
	return terms
}

func appendTerms(terms []*expr.Expr, c *expr.Expr) []*expr.Expr {
	c = withoutNot(c)
	switch {
	case c.IsTrue():
		return terms
	case c.Op == expr.OpAnd, c.Func == expr.FuncIsTrue:
		return append(terms, Conjuncts(c.Args...)...)
	case c.Op == expr.OpOr:
		return append(terms, factor(c)...)
	}
	for a, b := range Equated(c) {
		switch {
		case a.Op != expr.OpColumn || !expr.Equal(a, b):
		case IsSame(c):
			return terms
		default:
			return append(terms, expr.IsNotNull(a))
		}
	}
	return append(terms, c)
}

// withoutNot returns a condition that is true when c is, with an outermost NOT moved inwards if that helps.
func withoutNot(c *expr.Expr) *expr.Expr {
	inner, odd := StripNot(c)
	if !odd {
		return inner
	}
	if op, ok := inner.Comparison(); ok {
		return Call(negated[op], inner.Args...)
	}
	switch {
	case inner.Op == expr.OpOr:
		return expr.And(inner.MapArgs(expr.Not).Args...)
	case inner.Op == expr.OpAnd && slices.ContainsFunc(inner.Args, (*expr.Expr).IsNull):
		return withoutNot(expr.Not(expr.And(slices.DeleteFunc(slices.Clone(inner.Args), (*expr.Expr).IsNull)...)))
	case inner.Func == expr.FuncIsNull:
		return expr.IsNotNull(inner.Args[0])
	case inner.Func == expr.FuncDistinct:
		return Same(inner.Args[0], inner.Args[1])
	default:
		return expr.Not(inner)
	}
}

// factor takes out of an OR the terms that all its arms have, such as a join's key.
func factor(or *expr.Expr) []*expr.Expr {
	common := slices.DeleteFunc(expr.Conjuncts(or.Args[0]), func(t *expr.Expr) bool { return CanFail(t) || IsVolatile(t) })
	for _, arm := range or.Args[1:] {
		terms := expr.Conjuncts(arm)
		common = slices.DeleteFunc(common, func(t *expr.Expr) bool { return !contains(terms, t) })
	}
	if len(common) == 0 {
		return []*expr.Expr{or}
	}
	arms := make([]*expr.Expr, len(or.Args))
	for i, arm := range or.Args {
		arms[i] = expr.And(slices.DeleteFunc(expr.Conjuncts(arm), func(t *expr.Expr) bool { return contains(common, t) })...)
		if arms[i].IsTrue() {
			return Conjuncts(common...)
		}
	}
	return append(Conjuncts(common...), expr.Or(arms...))
}

// contains reports whether a list has e, or for an equality the same with its operands swapped.
func contains(list []*expr.Expr, e *expr.Expr) bool {
	return slices.ContainsFunc(list, func(other *expr.Expr) bool { return expr.Equal(e, other) || isSwapped(e, other) })
}

func isSwapped(a, b *expr.Expr) bool {
	return len(a.Args) == 2 && len(b.Args) == 2 && expr.Equal(a.Args[0], b.Args[1]) && expr.Equal(a.Args[1], b.Args[0]) &&
		a.Name() == "=" && b.Name() == "="
}

// Distinct returns conds without those that repeat a recent one.
func Distinct(conds []*expr.Expr) []*expr.Expr {
	const lookBack = 32
	var kept []*expr.Expr
	for _, c := range conds {
		if !contains(kept[max(0, len(kept)-lookBack):], c) || IsVolatile(c) {
			kept = append(kept, c)
		}
	}
	return kept
}
