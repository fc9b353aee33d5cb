package generate

import (
	"fmt"
	"slices"
	"strings"
)

// writtenRelations are those that only changes name: a table for assignments to subscripts, and a view to write through.
var writtenRelations = []string{
	"CREATE TABLE parts (id int PRIMARY KEY, v int[], j jsonb)",
	"CREATE VIEW writable AS SELECT b AS a, a AS b, s, n, f FROM q WHERE a <> 3 OR f WITH CHECK OPTION",
}

// Change returns a statement that changes rows. It may fail, but in one way only.
func (g *Generator) Change() string {
	switch g.r.IntN(12) {
	case 0, 1:
		return g.merge()
	case 2:
		return g.writesInWith()
	case 3:
		return g.assignSubscripts()
	case 4:
		return g.plainChange(table{name: "writable"})
	default:
		return g.plainChange(pick(g, tables...))
	}
}

// qualified returns the common columns under an alias.
func qualified(alias string) scope {
	columns := slices.Clone(commonColumns)
	for i := range columns {
		columns[i].sql = alias + "." + columns[i].sql
	}
	return columns
}

// merge returns a MERGE. If its source may match a row twice, it inserts no key that could be taken.
func (g *Generator) merge() string {
	t, target, source := pick(g, tables...), qualified("t"), qualified("o")
	from, on := pick(g, "p", "r"), "t.id = o.id"
	inserts := true
	if !t.keyed || g.oneIn(3) {
		from, on = pick(g, tables...).name, "t.a = o.a AND t.b = o.b"+g.maybe(3, " AND "+g.comparison(slices.Concat(target, source), 0))
		inserts = !t.keyed
	}
	var clauses []string
	// Only the last clause of a kind may have no condition.
	add := func(kind string, s scope, action func() string) {
		for left := g.r.IntN(3); left > 0; left-- {
			condition := " AND " + g.comparison(s, 0)
			if left == 1 {
				condition = g.maybe(2, condition)
			}
			clauses = append(clauses, "WHEN "+kind+condition+" THEN "+pick(g, action(), action(), action(), "DO NOTHING"))
		}
	}
	for len(clauses) == 0 {
		if !t.appendOnly {
			add("MATCHED", slices.Concat(target, source), func() string { return g.mergeChange("o") })
		}
		if inserts {
			add("NOT MATCHED", source, func() string { return g.mergeInsert(t) })
		}
		if !t.appendOnly && g.oneIn(2) {
			add("NOT MATCHED BY SOURCE", target, func() string { return g.mergeChange("t") })
		}
	}
	if !t.keyed {
		// The table would otherwise double again and again.
		from = "(SELECT DISTINCT * FROM " + from + " ORDER BY a, b, s, n, f, 1 LIMIT 3)"
	}
	return fmt.Sprintf("MERGE INTO %s t USING %s o ON %s %s%s", t.name, from, on, strings.Join(clauses, " "), g.maybe(2, " RETURNING merge_action(), *"))
}

// mergeChange returns an action for a stored row, whose new values come from the row with an alias.
func (g *Generator) mergeChange(alias string) string {
	c := pick(g, commonColumns...)
	return pick(g, "DELETE", "UPDATE SET "+c.sql+" = "+g.value(c.kind), "UPDATE SET a = "+alias+".b, s = "+alias+".s",
		"UPDATE SET b = (SELECT count(*) % 4 FROM q WHERE q.a = "+alias+".a)")
}

func (g *Generator) mergeInsert(t table) string {
	values := "o.a, o.b, " + pick(g, "o.s", "DEFAULT") + ", " + g.value(decimal) + ", o.f"
	if t.keyed {
		values = "o.id, " + values
	}
	return "INSERT VALUES (" + values + ")"
}

// writesInWith returns a statement that moves rows from one table to another, and may change a third.
func (g *Generator) writesInWith() string {
	const columns = "a, b, s, n, f"
	from, other := tables[g.r.IntN(2)], tables[2]
	where := " WHERE " + g.comparison(commonColumns, 0)
	first := pick(g, "DELETE FROM "+from.name, "UPDATE "+from.name+" SET a = b, b = a") + where + " RETURNING " + columns
	with := "WITH moved AS (" + first + ")" + g.maybe(2, ", unread AS ("+g.plainChange(other)+")")
	return with + " " + pick(g,
		"INSERT INTO log SELECT DISTINCT * FROM moved",
		"SELECT *, (SELECT count(*) FROM "+from.name+") FROM moved",
		"UPDATE "+from.name+" SET f = NOT f WHERE (SELECT count(*) FROM moved) < 3 AND a IN (SELECT b FROM moved) RETURNING *",
	)
}

// assignSubscripts returns a write of one row of parts.
func (g *Generator) assignSubscripts() string {
	subscript := func() int { return g.r.IntN(7) - 2 }
	step := func() string { return "[" + pick(g, "'a'", "'b'", "0", "2", "-1") + "]" }
	var targets, values, assignments []string
	inArray := g.oneIn(2)
	for range 1 + g.r.IntN(2) {
		target, value := "j"+step()+g.maybe(2, step()), pick(g, "'1'", "NULL", "'[]'", "'{}'", `'{"a": [0]}'`)
		switch low := subscript(); {
		case inArray && g.oneIn(2):
			target, value = fmt.Sprintf("v[%d]", low), g.value(integer)
		case inArray:
			target = fmt.Sprintf("v[%s:%s]", pick(g, "", fmt.Sprint(low), fmt.Sprint(low), fmt.Sprint(low)), fmt.Sprint(low+g.r.IntN(3)))
			value = pick(g, "'{1,2,3}'", "'{{4,NULL},{5,6}}'", "'{7}'", "NULL")
		}
		targets, values, assignments = append(targets, target), append(values, value), append(assignments, target+" = "+value)
	}
	id := g.r.IntN(3)
	if g.oneIn(2) {
		return fmt.Sprintf("INSERT INTO parts (id, %s) VALUES (%d, %s) ON CONFLICT (id) DO UPDATE SET v = excluded.v, j = excluded.j RETURNING *",
			strings.Join(targets, ", "), id, strings.Join(values, ", "))
	}
	return fmt.Sprintf("UPDATE parts SET %s WHERE id = %d RETURNING *", strings.Join(assignments, ", "), id)
}
