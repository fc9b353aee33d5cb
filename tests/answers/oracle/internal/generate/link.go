package generate

import "fmt"

// link returns a condition between two scopes that is no plain equality, but that a join need not test for every pair.
func (g *Generator) link(a, b scope) string {
	if g.oneIn(2) {
		a, b = b, a
	}
	k := pick(g, integer, integer, integer, decimal, text)
	x, y := g.column(a, k), g.column(b, k)
	switch g.r.IntN(8) {
	case 0, 1:
		return g.shifted(x, k) + " = " + pick(g, y, g.shifted(y, k))
	case 2:
		return fmt.Sprintf("%s BETWEEN %s AND %s", x, pick(g, y, g.shifted(y, k)), g.shifted(y, k))
	case 3:
		return fmt.Sprintf("%s %s %s AND %s %s %s", x, pick(g, "<", "<="), g.shifted(y, k), g.column(b, k), pick(g, "<", "<="), g.shifted(g.column(a, k), k))
	case 4:
		return g.shifted(x, k) + pick(g, " < ", " <= ", " IS NOT DISTINCT FROM ") + y
	default:
		common := g.maybe(2, pick(g, g.equality(a, b), g.shifted(x, k)+" = "+y)+" AND ")
		return "(" + common + g.arm(a, b) + " OR " + common + g.arm(b, a) + ")"
	}
}

// shifted returns a value near x, by an expression that could fail for other values.
func (g *Generator) shifted(x string, k kind) string {
	if k == text {
		return "(" + x + " || " + g.literal(text) + ")"
	}
	return "(" + x + pick(g, " + ", " + ", " - ", " * ") + g.literal(k) + ")"
}

// arm returns a condition on the first scope, mostly with one on the second.
func (g *Generator) arm(a, b scope) string {
	if g.oneIn(6) {
		return g.condition(a, 0)
	}
	return g.condition(a, 0) + " AND " + g.condition(b, 0)
}
