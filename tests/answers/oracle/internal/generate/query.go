package generate

import (
	"fmt"
	"slices"
	"strings"
)

// Query returns a query with joins, subqueries, aggregates, windows and set operations.
func (g *Generator) Query() string {
	g.aliases, g.budget = 0, 2+g.r.IntN(4)
	return g.query(nil, g.kinds(), 3)
}

// Read returns a query of one table, of the kind that a key or an index can serve.
// It is ordered by all its columns.
func (g *Generator) Read() string {
	t := g.table(pick(g, tables...))
	leading := t.columns[:len(t.columns)-1]
	conditions, shown, order := []string{"true"}, []string{}, []string{}
	for range g.r.IntN(4) {
		c := pick(g, leading...)
		conditions = append(conditions, pick(g, c.sql+" "+g.operator()+" "+g.value(c.kind), g.literal(c.kind)+" "+g.operator()+" "+c.sql,
			fmt.Sprintf("%s = ANY (ARRAY[%s, %s])", c.sql, g.value(c.kind), g.literal(c.kind)),
			fmt.Sprintf("%s IN (%s, %s, %s)", c.sql, g.value(c.kind), g.literal(c.kind), g.literal(c.kind))))
	}
	for range 1 + g.r.IntN(2) {
		c := pick(g, leading...)
		shown, order = append(shown, c.sql), append(order, c.sql+g.maybe(2, g.direction()))
	}
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY %s%s", strings.Join(shown, ", "), t.sql,
		strings.Join(conditions, " AND "), strings.Join(order, ", "), g.maybe(2, " LIMIT 3"+g.maybe(2, " OFFSET 1")))
}

// query returns a query with columns c0, c1 and so on, of the given kinds.
func (g *Generator) query(outer scope, kinds []kind, depth int) string {
	switch n := g.r.IntN(20); {
	case n < 2 && g.budget > 1:
		operator := pick(g, "UNION", "UNION", "INTERSECT", "EXCEPT") + g.maybe(2, " ALL")
		return "(" + g.query(outer, kinds, depth-1) + ") " + operator + " (" + g.query(outer, kinds, depth-1) + ")"
	case n == 2 && depth > 0:
		return g.with(outer, kinds, depth)
	case n == 3 && len(outer) > 0:
		return "SELECT " + g.selectList(outer, kinds, depth) + g.maybe(2, " WHERE "+g.comparison(outer, 0))
	case n < 7:
		return g.groupedSelect(outer, kinds, depth)
	case n < 9:
		return g.ordered(outer, kinds, depth)
	default:
		return g.plainSelect(outer, kinds, depth)
	}
}

func (g *Generator) with(outer scope, kinds []kind, depth int) string {
	name, own := g.alias(), g.kinds()
	body := g.query(outer, own, depth-1)
	g.ctes, g.budget = append(g.ctes, relation{name, outputs(own)}), max(g.budget, 2)
	defer func() { g.ctes = g.ctes[:len(g.ctes)-1] }()
	return "WITH " + name + " AS (" + body + ") " + g.plainSelect(outer, kinds, depth-1)
}

func (g *Generator) selectList(s scope, kinds []kind, depth int) string {
	items := make([]string, len(kinds))
	for i, k := range kinds {
		items[i] = fmt.Sprintf("%s AS c%d", g.expression(s, k, min(depth, 2)), i)
	}
	return strings.Join(items, ", ")
}

func (g *Generator) plainSelect(outer scope, kinds []kind, depth int) string {
	from, local := g.filteredFrom(outer, depth)
	if g.oneIn(4) {
		local = slices.Concat(outer, local)
	}
	return "SELECT " + g.maybe(6, "DISTINCT ") + g.selectList(local, kinds, depth) + from
}

func (g *Generator) groupedSelect(outer scope, kinds []kind, depth int) string {
	from, local := g.filteredFrom(outer, depth)
	var visible scope
	var groups []string
	for range g.r.IntN(3) {
		c := pick(g, local...)
		if c.kind == integer && g.oneIn(4) {
			c = column{sql: "(" + c.sql + " % 2)", private: true}
		}
		visible, groups = append(visible, c), append(groups, c.sql)
	}
	if list := strings.Join(groups, ", "); list != "" && g.oneIn(6) {
		from += " GROUP BY " + pick(g, "ROLLUP (", "CUBE (", "GROUPING SETS (") + list + ")"
		visible = append(visible, column{sql: "grouping(" + list + ")", private: true})
	} else if list != "" {
		from += " GROUP BY " + list
	}
	for _, k := range kinds {
		visible = append(visible, column{sql: g.aggregate(local, outer, k), kind: k, private: true})
	}
	if g.oneIn(4) {
		from += " HAVING " + g.condition(visible, min(depth, 1))
	}
	return "SELECT " + g.selectList(visible, kinds, depth-1) + from
}

func (g *Generator) ordered(outer scope, kinds []kind, depth int) string {
	input := "* FROM (" + g.query(outer, kinds, depth-1) + ") " + g.alias()
	switch g.r.IntN(5) {
	case 4:
		return g.limitedOuterJoin(input, kinds)
	case 0:
		return "SELECT DISTINCT ON (c0) " + input + g.orderBy(len(kinds))
	case 1:
		return "SELECT " + input + g.orderBy(1) + " FETCH FIRST 2 ROWS WITH TIES"
	default:
		return fmt.Sprintf("SELECT %s%s LIMIT %d%s", input, g.orderBy(len(kinds)), 1+g.r.IntN(4), g.maybe(3, " OFFSET 1"))
	}
}

// limitedOuterJoin returns the first rows of a left join, which shows and is ordered by the columns of its left input.
func (g *Generator) limitedOuterJoin(input string, kinds []kind) string {
	left, right := g.aliased("(SELECT "+input+")", outputs(kinds)), g.table(pick(g, tables...))
	shown := make([]string, len(kinds))
	for i, c := range left.columns {
		shown[i] = c.sql
	}
	on := pick(g, g.equality(left.columns, right.columns), g.link(left.columns, right.columns))
	return fmt.Sprintf("SELECT %s FROM %s LEFT JOIN %s ON %s%s LIMIT %d%s",
		strings.Join(shown, ", "), left.sql, right.sql, on, g.orderBy(len(kinds)), 1+g.r.IntN(4), g.maybe(3, " OFFSET 2"))
}

func (g *Generator) direction() string {
	return g.maybe(3, " DESC") + g.maybe(4, pick(g, " NULLS FIRST", " NULLS LAST"))
}

// orderBy orders by the first few columns.
func (g *Generator) orderBy(columns int) string {
	keys := make([]string, columns)
	for i := range keys {
		keys[i] = fmt.Sprint("c", i, g.direction())
	}
	return " ORDER BY " + strings.Join(keys, ", ")
}
