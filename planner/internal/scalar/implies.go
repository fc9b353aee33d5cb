package scalar

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
)

// maxProofSteps bounds the pairs of terms that one proof compares.
const maxProofSteps = 10_000

// Implies reports whether an immutable goal is sure to be true for each row for which all of conds are.
// It knows AND, OR and IN, comparisons with constants, and what rules out a NULL. What it cannot prove, it denies.
func Implies(conds []*expr.Expr, goal *expr.Expr) bool {
	p := &proof{}
	return p.implies(normal(expr.And(conds...)), normal(goal))
}

// normal returns a condition that is true when c is, with each list written out as an OR and each NOT moved inwards.
func normal(c *expr.Expr) *expr.Expr {
	switch c = withoutNot(c); {
	case c.Op == expr.OpAnd, c.Op == expr.OpOr:
		return c.MapArgs(normal)
	case c.Func == expr.FuncIsTrue:
		return normal(c.Args[0])
	case c.Func == expr.FuncIsFalse:
		return normal(expr.Not(c.Args[0]))
	case c.Func == expr.FuncIn:
		return listed(c, "=", expr.Or)
	case c.Func == expr.FuncNot && c.Args[0].Func == expr.FuncIn:
		if all := listed(c.Args[0], "<>", expr.And); all != c.Args[0] {
			return all
		}
	}
	for cmp := range Comparisons(c) {
		switch {
		case cmp.Op == "=" && cmp.Right.IsTrue(), cmp.Op == "<>" && cmp.Right.IsFalse():
			return normal(cmp.Left)
		case cmp.Op == "=" && cmp.Right.IsFalse(), cmp.Op == "<>" && cmp.Right.IsTrue():
			return normal(expr.Not(cmp.Left))
		}
	}
	return c
}

// listed compares the operand of IN with each item of its list, and joins the results. It returns in itself if it cannot.
func listed(in *expr.Expr, op string, join func(...*expr.Expr) *expr.Expr) *expr.Expr {
	if len(in.Args) > maxProofSteps {
		return in
	}
	var terms []*expr.Expr
	for _, item := range in.Args[1:] {
		term, err := expr.Call(op, in.Args[0], item)
		if err != nil {
			return in
		}
		terms = append(terms, Fold(term, nil))
	}
	return join(terms...)
}

// A proof counts its steps, so that long lists cannot hold the planner up.
type proof struct{ steps int }

func (p *proof) implies(fact, goal *expr.Expr) bool {
	p.steps++
	from := func(part *expr.Expr) bool { return p.implies(part, goal) }
	to := func(part *expr.Expr) bool { return p.implies(fact, part) }
	switch {
	case p.steps > maxProofSteps:
		return false
	case goal.IsTrue(), expr.Equal(fact, goal):
		return true
	case goal.Op == expr.OpAnd:
		return all(goal.Args, to)
	case fact.Op == expr.OpOr:
		return all(fact.Args, from)
	case goal.Op == expr.OpOr && slices.ContainsFunc(goal.Args, to):
		return true
	case fact.Op == expr.OpAnd:
		return slices.ContainsFunc(fact.Args, from)
	case goal.Func == expr.FuncIsNotNull:
		return rulesOutNull(fact, goal.Args[0])
	default:
		return comparisonImplies(fact, goal)
	}
}

func all(terms []*expr.Expr, test func(*expr.Expr) bool) bool {
	return !slices.ContainsFunc(terms, func(term *expr.Expr) bool { return !test(term) })
}

// rulesOutNull reports whether a fact cannot be true while e is NULL.
func rulesOutNull(fact, e *expr.Expr) bool {
	if fact.Func == expr.FuncIsNotNull {
		fact = fact.Args[0]
	}
	found := false
	expr.Walk(fact, func(n *expr.Expr) bool {
		found = found || expr.Equal(n, e)
		return n.IsStrict()
	})
	return found
}

// constantTests gives, for "x f a" and "x g b", the comparison of a with b under which the first implies the second.
var constantTests = map[[2]string]string{
	{"=", "="}: "=", {"=", "<>"}: "<>", {"=", "<"}: "<", {"=", "<="}: "<=", {"=", ">"}: ">", {"=", ">="}: ">=",
	{"<", "<"}: "<=", {"<", "<="}: "<=", {"<", "<>"}: "<=", {"<=", "<"}: "<", {"<=", "<="}: "<=", {"<=", "<>"}: "<",
	{">", ">"}: ">=", {">", ">="}: ">=", {">", "<>"}: ">=", {">=", ">"}: ">", {">=", ">="}: ">=", {">=", "<>"}: ">",
	{"<>", "<>"}: "=",
}

// comparisonImplies reports whether fact and goal compare one value with others, such that the first implies the second.
func comparisonImplies(fact, goal *expr.Expr) bool {
	for f := range Comparisons(fact) {
		for g := range Comparisons(goal) {
			test := constantTests[[2]string{f.Op, g.Op}]
			if test != "" && expr.Equal(f.Left, g.Left) && holds(f.Right, test, g.Right) {
				return true
			}
		}
	}
	return false
}

// holds reports whether "a op b" is sure to be true, if neither is NULL.
func holds(a *expr.Expr, op string, b *expr.Expr) bool {
	if expr.Equal(a, b) {
		return op == "=" || op == "<=" || op == ">="
	}
	if a.Op != expr.OpConst || b.Op != expr.OpConst || !SameKey(a.Type, b.Type) {
		return false
	}
	test, err := expr.Call(op, a, b)
	return err == nil && Fold(test, nil).IsTrue()
}
