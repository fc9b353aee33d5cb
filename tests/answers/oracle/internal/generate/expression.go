package generate

import (
	"fmt"
	"slices"
)

// A scope is the columns that an expression may read, outer ones first.
type scope []column

func (s scope) of(k kind) scope {
	return slices.DeleteFunc(slices.Clone(s), func(c column) bool { return c.kind != k })
}

// shared returns the columns that a subquery may read.
func (s scope) shared() scope {
	return slices.DeleteFunc(slices.Clone(s), func(c column) bool { return c.private })
}

func (g *Generator) anyKind() kind {
	return pick(g, integer, integer, integer, integer, text, decimal, boolean)
}

// column returns a column of the kind, or a constant if the scope has none.
func (g *Generator) column(s scope, k kind) string {
	if fitting := s.of(k); len(fitting) > 0 {
		return pick(g, fitting...).sql
	}
	return g.value(k)
}

// expression returns an expression that nests at most depth levels.
func (g *Generator) expression(s scope, k kind, depth int) string {
	sub := func(k kind) string { return g.expression(s, k, depth-1) }
	switch n := g.r.IntN(20); {
	case depth <= 0 || n < 10:
		return g.column(s, k)
	case n == 10:
		return g.value(k)
	case n == 11:
		return fmt.Sprintf("coalesce(%s, %s)", sub(k), sub(k))
	case n == 12:
		return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", g.condition(s, depth-1), sub(k), sub(k))
	case n == 13 && k == integer && g.budget > 0:
		return g.definedCall(s, depth-1)
	case n < 16 && g.budget > 0:
		return g.scalarSubquery(s, k, depth-1)
	case g.indexing:
	case k != decimal && g.oneIn(8):
		return g.throughRareType(s, k)
	case g.oneIn(8):
		return g.userTyped(s, k)
	}
	if !g.indexing && g.oneIn(10) {
		return g.throughJSON(s, k)
	}
	switch k {
	case integer:
		divisor := g.column(s, integer)
		return pick(g,
			fmt.Sprintf("(%s %s %s)", g.column(s, k), pick(g, "+", "-", "*"), g.column(s, k)),
			fmt.Sprintf("(%s %% 2)", divisor),
			fmt.Sprintf("nullif(%s, 1)", divisor),
			fmt.Sprintf("(6 / nullif(%s, 0))", divisor),
			fmt.Sprintf("CASE WHEN %s <> 0 THEN 6 / %s END", divisor, divisor),
			fmt.Sprintf("length(%s)", g.column(s, text)))
	case text:
		return pick(g, "("+sub(text)+" || 'x')", "upper("+g.column(s, text)+")")
	case decimal:
		return fmt.Sprintf("(%s + %s)", sub(decimal), sub(integer))
	default:
		return "(" + g.condition(s, depth-1) + ")"
	}
}

func (g *Generator) operator() string { return pick(g, "=", "=", "<>", "<", "<=", ">", ">=") }

func (g *Generator) comparison(s scope, depth int) string {
	k := pick(g, s...).kind
	other := g.literal(k)
	if g.oneIn(2) {
		other = g.expression(s, k, depth)
	}
	return g.expression(s, k, depth) + " " + g.operator() + " " + other
}

func (g *Generator) condition(s scope, depth int) string {
	if len(s) == 0 {
		return g.literal(boolean)
	}
	k := pick(g, s...).kind
	switch n := g.r.IntN(20); {
	case n < 7 && depth > 0 && g.budget > 0:
		return g.subqueryCondition(s, depth-1)
	case n < 12:
		return g.comparison(s, depth-1)
	case n < 14:
		return g.column(s, k) + " IS " + g.maybe(2, "NOT ") + "NULL"
	case n == 14:
		return "(" + g.column(s, k) + " IS " + g.maybe(2, "NOT ") + "DISTINCT FROM " + g.column(s, k) + ")"
	case n == 15:
		return fmt.Sprintf("%s %sIN (%s, %s)", g.column(s, k), g.maybe(3, "NOT "), g.literal(k), g.value(k))
	case n == 16:
		return "NOT (" + g.condition(s, depth-1) + ")"
	default:
		return "(" + g.condition(s, depth-1) + pick(g, " OR ", " OR ", " AND ") + g.condition(s, depth-1) + ")"
	}
}

func (g *Generator) subqueryCondition(s scope, depth int) string {
	k := pick(g, s...).kind
	if g.oneIn(8) {
		return fmt.Sprintf("(%s, %s) %sIN (%s)", g.column(s, k), g.column(s, integer), g.maybe(2, "NOT "), g.query(s.shared(), []kind{k, integer}, depth))
	}
	query := "(" + g.query(s.shared(), []kind{k}, depth) + ")"
	switch g.r.IntN(5) {
	case 0, 1:
		return g.maybe(2, "NOT ") + "EXISTS " + query
	case 2, 3:
		return g.expression(s, k, min(depth, 1)) + g.maybe(2, " NOT") + " IN " + query
	default:
		return g.column(s, k) + " " + g.operator() + pick(g, " ANY ", " ALL ") + query
	}
}

// scalarSubquery returns one that has at most one row, or is guarded against having more.
func (g *Generator) scalarSubquery(s scope, k kind, depth int) string {
	outer := s.shared()
	switch g.r.IntN(8) {
	case 0, 1:
		return "(SELECT * FROM (" + g.query(outer, []kind{k}, depth) + ") " + g.alias() + g.orderBy(1) + " LIMIT 1" + g.maybe(4, " OFFSET 1") + ")"
	case 2:
		t := g.table(tables[0])
		return fmt.Sprintf("(SELECT %s FROM %s WHERE %s = %s)",
			g.expression(slices.Concat(outer, t.columns), k, depth), t.sql, t.columns[0].sql, g.column(outer, integer))
	case 3:
		t := g.table(tables[1])
		rest := fmt.Sprintf("FROM %s WHERE %s = %s", t.sql, t.columns[0].sql, g.column(outer, integer))
		return fmt.Sprintf("CASE WHEN (SELECT count(*) %s) < 2 THEN (SELECT %s %s) END", rest, g.column(t.columns, k), rest)
	default:
		from, local := g.filteredFrom(outer, depth)
		return "(SELECT " + g.aggregate(local, outer, k) + from + g.maybe(8, " HAVING count(*) <> 1") + ")"
	}
}

// aggregate returns a call whose argument reads a column of local, which makes it this query's.
func (g *Generator) aggregate(local, outer scope, k kind) string {
	if len(local.of(k)) == 0 {
		return "(count(*) > 1)" + map[kind]string{integer: "::int", text: "::text", decimal: "::int::numeric(12,2)"}[k]
	}
	arg := g.column(local, k)
	if g.oneIn(6) {
		arg = "coalesce(" + arg + ", " + g.column(outer, k) + ")"
	}
	distinct, filter := g.maybe(4, "DISTINCT "), g.maybe(5, " FILTER (WHERE "+g.comparison(local, 0)+")")
	call := func(name string) string { return name + "(" + distinct + arg + ")" + filter }
	switch k {
	case integer:
		return pick(g, "count(*)"+filter, call("count"), "("+call("sum")+")::bigint", call("min"), call("max"),
			"percentile_disc(0.5) WITHIN GROUP (ORDER BY "+arg+")", g.synopsis(arg, filter))
	case text:
		return pick(g, call("min"), call("max"), "string_agg("+arg+", ',' ORDER BY "+arg+")"+filter)
	case decimal:
		return pick(g, call("sum"), call("min"), call("max"), "round("+call("avg")+", 2)")
	default:
		return pick(g, call("bool_and"), call("bool_or"))
	}
}
