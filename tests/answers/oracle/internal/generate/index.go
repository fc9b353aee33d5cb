package generate

import (
	"fmt"
	"strings"
)

// An Index is a random partial or expression index.
type Index struct {
	// Create is the statement that makes it.
	Create string

	table     table
	keys      []column
	predicate string
}

// ComputedIndexes returns statements that create a partial or expression index on each table. None refuses a row.
func (g *Generator) ComputedIndexes() []string {
	var statements []string
	for _, t := range tables {
		statements = append(statements, g.index(t, false).Create)
	}
	return statements
}

// Index returns one on any table, which may be unique.
func (g *Generator) Index() Index { return g.index(pick(g, tables...), g.oneIn(3)) }

func (g *Generator) index(t table, unique bool) Index {
	g.budget, g.indexing = 0, true
	defer func() { g.indexing = false }()
	x := Index{table: t}
	for range 1 + g.r.IntN(3) {
		k := g.anyKind()
		x.keys = append(x.keys, column{sql: "(" + g.expression(commonColumns, k, 2) + ")", kind: k})
	}
	if !g.oneIn(3) {
		x.predicate = g.condition(commonColumns, 2)
	}
	x.Create = fmt.Sprintf("CREATE INDEX ON %s %s%s", t.name, x.keyList(), x.where())
	if unique {
		x.Create = fmt.Sprintf("CREATE UNIQUE INDEX ON %s %s%s%s", t.name, x.keyList(), g.maybe(3, " NULLS NOT DISTINCT"), x.where())
	}
	return x
}

func (x Index) keyList() string {
	var keys []string
	for _, key := range x.keys {
		keys = append(keys, key.sql)
	}
	return "(" + strings.Join(keys, ", ") + ")"
}

func (x Index) where() string {
	if x.predicate == "" {
		return ""
	}
	return " WHERE " + x.predicate
}

// search returns a condition on the leading keys of an index. It may imply the predicate, or only look as if it did.
func (g *Generator) search(x Index) string {
	g.budget = 0
	var conds []string
	for _, key := range x.keys[:g.r.IntN(len(x.keys)+1)] {
		conds = append(conds, key.sql+" "+g.operator()+" "+g.literal(key.kind))
	}
	switch {
	case x.predicate == "" || g.oneIn(3):
		conds = append(conds, g.condition(commonColumns, 2), g.condition(commonColumns, 1))
	case g.oneIn(3):
		conds = append(conds, strings.Replace(x.predicate, " "+g.operator()+" ", " "+g.operator()+" ", 1))
	default:
		conds = append(conds, x.predicate)
	}
	return " WHERE (" + strings.Join(conds, ") AND (") + ")"
}

// Lookup returns a query that an index may serve.
func (g *Generator) Lookup(x Index) string { return "SELECT * FROM " + x.table.name + g.search(x) }

// IndexedChange returns a change of an index's table, which may break a unique key. Whether it does never depends on the order of rows.
func (g *Generator) IndexedChange(x Index) string {
	switch n := g.r.IntN(10); {
	case n < 2:
		return g.insert(x.table, 1) + " ON CONFLICT " + x.keyList() + x.where() + " DO NOTHING"
	case n < 4:
		return g.insert(x.table, 1) + " ON CONFLICT DO NOTHING"
	case n < 7 || x.table.appendOnly:
		return g.insert(x.table, 1+g.r.IntN(2))
	case n < 9 && x.table.keyed:
		c := pick(g, commonColumns...)
		return fmt.Sprintf("UPDATE %s SET %s = %s WHERE id = %d", x.table.name, c.sql, g.value(c.kind), g.r.IntN(maxID))
	default:
		return "DELETE FROM " + x.table.name + g.search(x)
	}
}
