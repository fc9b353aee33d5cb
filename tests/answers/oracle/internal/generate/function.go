package generate

import "fmt"

// Functions returns the statements that create the functions which queries call. They follow Schema.
func Functions() []string {
	return []string{
		"CREATE FUNCTION bump(x bigint, by bigint DEFAULT 1) RETURNS bigint RETURN x + by",
		"CREATE FUNCTION or_two(x bigint) RETURNS bigint STRICT RETURN coalesce(nullif(x, 1), 2) * (x % 2)",
		"CREATE FUNCTION either(anycompatible, anycompatible) RETURNS anycompatible LANGUAGE sql AS 'SELECT coalesce($1, $2)'",
		"CREATE FUNCTION a_of(key bigint) RETURNS int LANGUAGE sql AS 'SELECT a FROM p WHERE id = key'",
		"CREATE FUNCTION top_b(a bigint) RETURNS int BEGIN ATOMIC SELECT b FROM q WHERE q.a <= top_b.a ORDER BY b DESC NULLS LAST; END",
		"CREATE FUNCTION tally(x bigint) RETURNS bigint STRICT LANGUAGE sql AS 'SELECT count(*) FROM r WHERE bump(b) IS DISTINCT FROM x'",
		"CREATE FUNCTION pairs(x bigint) RETURNS TABLE (c0 int, c1 int) LANGUAGE sql AS 'SELECT a, b FROM q WHERE a = x ORDER BY 1, 2'",
		"CREATE FUNCTION upto(x bigint) RETURNS TABLE (c0 bigint) STRICT RETURN generate_series(1, coalesce(x, 1) % 4)",
	}
}

// definedCall returns a call of one of Functions that gives an integer.
func (g *Generator) definedCall(s scope, depth int) string {
	arg := func() string { return g.expression(s, integer, min(depth, 1)) }
	switch g.r.IntN(6) {
	case 0:
		return "bump(" + arg() + g.maybe(2, ", by => "+g.column(s, integer)) + ")"
	case 1:
		return "or_two(" + arg() + ")"
	case 2:
		return "either(" + arg() + ", " + g.column(s, integer) + "::int)"
	default:
		g.budget--
		return pick(g, "a_of", "top_b", "tally") + "(" + arg() + ")"
	}
}

// definedRows returns the rows of one of Functions, which may read the columns of outer.
func (g *Generator) definedRows(outer scope) relation {
	g.budget--
	arg := g.column(outer, integer) + g.maybe(3, " + 1")
	switch g.r.IntN(4) {
	case 0:
		return g.aliased(fmt.Sprintf("upto(%s)", arg), outputs([]kind{integer}))
	case 1:
		return g.aliased(fmt.Sprintf("(SELECT upto(%s) AS c0, (pairs(%s)).c1)", arg, g.column(outer, integer)), outputs([]kind{integer, integer}))
	case 2:
		return g.aliased(fmt.Sprintf("pairs(%s) WITH ORDINALITY", arg), append(outputs([]kind{integer, integer}), column{sql: "ordinality"}))
	default:
		return g.aliased(fmt.Sprintf("pairs(%s)", arg), outputs([]kind{integer, integer}))
	}
}
