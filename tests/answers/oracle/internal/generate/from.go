package generate

import (
	"fmt"
	"slices"
	"strings"
)

// A relation is an item of a FROM list.
type relation struct {
	sql     string
	columns scope
}

func (g *Generator) alias() string {
	g.aliases++
	return fmt.Sprint("t", g.aliases)
}

// aliased returns a relation under a new name.
func (g *Generator) aliased(sql string, columns scope) relation {
	alias := g.alias()
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].sql = alias + "." + columns[i].sql
	}
	return relation{sql + " " + alias, columns}
}

func (g *Generator) table(t table) relation {
	g.budget--
	if t.keyed {
		return g.aliased(t.name, slices.Concat(scope{{sql: "id"}}, commonColumns))
	}
	return g.aliased(t.name, commonColumns)
}

func outputs(kinds []kind) scope {
	columns := make(scope, len(kinds))
	for i, k := range kinds {
		columns[i] = column{sql: fmt.Sprint("c", i), kind: k}
	}
	return columns
}

func (g *Generator) kinds() []kind {
	kinds := []kind{integer}
	for range g.r.IntN(3) {
		kinds = append(kinds, g.anyKind())
	}
	return kinds
}

// item returns a relation that is no join. It may read the columns of outer.
func (g *Generator) item(outer scope, depth int) relation {
	switch n := g.r.IntN(20); {
	case n < 8 && len(g.ctes) > 0:
		cte := pick(g, g.ctes...)
		g.budget--
		return g.aliased(cte.sql, cte.columns)
	case n < 12 || depth <= 0 || g.budget <= 0:
		return g.table(pick(g, tables...))
	case n == 12:
		return g.definedRows(outer)
	case n < 16:
		kinds := g.kinds()
		return g.aliased("("+g.query(outer, kinds, depth-1)+")", outputs(kinds))
	case n < 18:
		return g.windowed(outer, depth-1)
	case n == 18:
		return g.recursive(outer)
	case g.oneIn(3):
		return g.inTime()
	case g.oneIn(3):
		return g.jsonTable(outer)
	case g.oneIn(2):
		return g.aliased("(SELECT generate_series(1, "+g.column(outer, integer)+" % 4) AS c0)", outputs([]kind{integer}))
	default:
		rows := fmt.Sprintf("(VALUES (%s), (%s))", g.column(outer, integer), g.value(integer))
		return g.aliased(rows, scope{{sql: "column1"}})
	}
}

// joined returns a relation of one or more items.
func (g *Generator) joined(outer scope, depth int) relation {
	left := g.item(outer, depth)
	for g.budget > 0 && g.r.IntN(5) < 2 {
		left = g.join(left, outer, depth)
	}
	return left
}

func (g *Generator) join(left relation, outer scope, depth int) relation {
	how := pick(g, "JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
	var right relation
	switch n := g.r.IntN(8); {
	case n < 2 && depth > 0 && (how == "JOIN" || how == "LEFT JOIN"):
		kinds := g.kinds()
		right = g.aliased("LATERAL ("+g.query(slices.Concat(outer, left.columns), kinds, depth-1)+")", outputs(kinds))
	case n == 3 && g.oneIn(2) && (how == "JOIN" || how == "LEFT JOIN"):
		right = g.lateralElements(slices.Concat(outer, left.columns))
	case n == 2:
		right = g.join(g.item(outer, 0), outer, 0)
		right.sql = "(" + right.sql + ")"
	default:
		right = g.item(outer, depth)
	}
	columns := slices.Concat(left.columns, right.columns)
	on := g.equality(left.columns, right.columns)
	switch n := g.r.IntN(13); {
	case n >= 10 && (how == "FULL JOIN" || g.oneIn(2)):
		on += " AND " + g.link(left.columns, right.columns)
	case n >= 10:
		on = g.link(left.columns, right.columns)
	case how == "FULL JOIN":
		on += g.maybe(3, " AND "+g.comparison(slices.Concat(outer, columns), 0))
	case n < 3:
		on += " AND " + g.condition(slices.Concat(outer, columns), min(depth, 1))
	case n == 3:
		on = g.condition(columns, 0)
	case n < 8 && strings.HasPrefix(right.sql, "LATERAL"):
		on = "true"
	}
	return relation{left.sql + " " + how + " " + right.sql + " ON " + on, columns}
}

// equality equates a column of each scope.
func (g *Generator) equality(a, b scope) string {
	k := g.anyKind()
	if len(a.of(k)) == 0 || len(b.of(k)) == 0 {
		k = integer
	}
	return g.column(a, k) + " = " + g.column(b, k)
}

// filteredFrom returns FROM and WHERE clauses, which mostly read outer, and their columns.
func (g *Generator) filteredFrom(outer scope, depth int) (string, scope) {
	from := g.joined(outer, depth)
	var conditions []string
	if g.budget > 0 && g.oneIn(8) {
		other := g.item(outer, 0)
		conditions = append(conditions, g.equality(from.columns, other.columns))
		from = relation{from.sql + ", " + other.sql, slices.Concat(from.columns, other.columns)}
	}
	if len(outer) > 0 && !g.oneIn(4) {
		conditions = append(conditions, pick(g, g.equality(from.columns, outer), g.equality(from.columns, outer),
			g.column(from.columns, integer)+" "+g.operator()+" "+g.column(outer, integer)))
		if g.oneIn(4) {
			conditions = append(conditions, g.link(from.columns, outer))
		}
	}
	for g.r.IntN(5) < 2 {
		conditions = append(conditions, g.condition(slices.Concat(outer, from.columns, from.columns), depth))
	}
	if len(conditions) == 0 {
		return " FROM " + from.sql, from.columns
	}
	return " FROM " + from.sql + " WHERE " + strings.Join(conditions, " AND "), from.columns
}

// windowed returns three columns and a window function that is ordered by all
// of them, unless it treats peers alike.
func (g *Generator) windowed(outer scope, depth int) relation {
	input := g.aliased("("+g.plainSelect(outer, []kind{integer, integer, integer}, depth)+")", outputs([]kind{integer, integer, integer}))
	x, y, z := input.columns[0].sql, input.columns[1].sql, input.columns[2].sql
	partition := g.maybe(2, "PARTITION BY "+x)
	byOne := partition + " ORDER BY " + y + g.direction()
	byAll := byOne + ", " + z + g.direction() + ", " + x
	summary := pick(g, "count(*)", "sum("+z+")", "min("+z+")", "max("+z+")", "count("+z+") FILTER (WHERE "+x+" > 1)")
	placed := pick(g, "first_value("+z+")", "last_value("+z+")", "nth_value("+z+", 2)")
	call := pick(g,
		pick(g, "rank()", "dense_rank()")+" OVER ("+byOne+")",
		"row_number() OVER ("+byAll+")",
		pick(g, "lag("+z+")", "lead("+z+", 2)", "lag("+z+", 1, "+y+"::int)", "ntile(3)")+" OVER ("+byAll+")",
		summary+" OVER ("+pick(g, partition, byOne)+")",
		summary+" OVER ("+byOne+pick(g, " RANGE", " GROUPS")+g.frame()+")",
		pick(g, summary, placed)+" OVER ("+byAll+" ROWS"+g.frame()+")")
	sql := fmt.Sprintf("(SELECT %s AS c0, %s AS c1, %s AS c2, (%s)::bigint AS c3 FROM %s)", x, y, z, call, input.sql)
	if strings.Contains(call, "()") && g.oneIn(2) {
		sql = fmt.Sprintf("(SELECT * FROM %s %s WHERE c3 %s %d)",
			strings.Replace(sql, "("+call+")::bigint", call, 1), g.alias(), pick(g, "<=", "<", "="), 1+g.r.IntN(3))
	}
	return g.aliased(sql, outputs([]kind{integer, integer, integer, integer}))
}

func (g *Generator) frame() string {
	return " BETWEEN " + pick(g,
		pick(g, "UNBOUNDED PRECEDING", "2 PRECEDING", "1 PRECEDING", "CURRENT ROW")+" AND "+pick(g, "CURRENT ROW", "1 FOLLOWING", "UNBOUNDED FOLLOWING"),
		pick(g, "3 PRECEDING AND 1 PRECEDING", "1 FOLLOWING AND 2 FOLLOWING", "(SELECT count(*) % 3 FROM "+pick(g, tables...).name+") PRECEDING AND CURRENT ROW"),
	) + g.maybe(6, " EXCLUDE "+pick(g, "CURRENT ROW", "GROUP", "TIES"))
}

// recursive returns what can be reached over a table's edges from a to b, which have cycles.
func (g *Generator) recursive(outer scope) relation {
	name, start, edge := g.alias(), g.table(pick(g, tables...)), g.table(pick(g, tables...))
	from, to := g.column(edge.columns, integer), g.column(edge.columns, integer)
	union, second, limit := "UNION", name+".c1", ""
	if g.oneIn(3) {
		union, second, limit = "UNION ALL", name+".c1 + 1", " AND "+name+".c1 < 2"
	}
	sql := fmt.Sprintf("(WITH RECURSIVE %[1]s(c0, c1) AS (SELECT %s::int, %s::int FROM %s WHERE %s %s SELECT %s::int, %s FROM %[1]s JOIN %[9]s ON %s = %[1]s.c0%[11]s) SELECT * FROM %[1]s)",
		name, g.column(start.columns, integer), pick(g, start.columns[:2]...).sql, start.sql, g.comparison(slices.Concat(outer, start.columns), 0),
		union, to, second, edge.sql, from, limit+g.maybe(3, " AND "+g.comparison(slices.Concat(outer, edge.columns), 0)))
	return g.aliased(sql, outputs([]kind{integer, integer}))
}
