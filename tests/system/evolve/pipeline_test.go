package evolve_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A pipeline is one version of the definitions. Each of its views has the columns k and v, and reads what comes before it.
type pipeline struct {
	// wide makes the v of the table and of the source a bigint, and noted gives the table one more column.
	wide, noted bool
	// factor is in the source's computed column, floor in the plain view, and bonus in the query of a sink.
	factor, floor, bonus int
	views                []view
	// indexed is the view that has an index, if there is one with that position.
	indexed int
}

type view struct {
	shape, constant int
	inputs          [2]string
	// spare gives it a column that nothing reads: 1 puts that first, and 2 last.
	spare int
}

// In a shape, $A and $B stand for the inputs and $C for the constant.
var shapes = []string{
	"SELECT k, v + $C AS v FROM $A WHERE v % 3 <> $C % 3",
	"SELECT k, sum(v) AS v FROM $A GROUP BY k HAVING sum(v) > $C",
	"SELECT k, sum(v) - $C AS v FROM $A GROUP BY k",
	"SELECT k, count(*) + $C AS v FROM $A GROUP BY k",
	"SELECT k, (a.v + b.v) % (20 + $C) AS v FROM $A a JOIN (SELECT k, max(v) AS v FROM $B GROUP BY k) b USING (k)",
	"SELECT k, a.v + coalesce(u.v, $C) AS v FROM $A a LEFT JOIN u USING (k)",
	"SELECT k, a.v + u.v + $C AS v FROM $A a JOIN u USING (k)",
	"SELECT k, v FROM $A UNION ALL SELECT k, v FROM $B WHERE v > $C",
	"SELECT DISTINCT k, v % (3 + $C) AS v FROM $A",
	"SELECT k, v FROM $A ORDER BY v DESC, k LIMIT 2 + $C",
	"SELECT k, v FROM $A EXCEPT SELECT k, v + $C FROM $B",
}

const fewestViews = 6

func newPipeline(r *rand.Rand) pipeline {
	p := pipeline{factor: 1}
	for range fewestViews {
		p.views = append(p.views, newView(r, len(p.views)))
	}
	return p
}

func newView(r *rand.Rand, position int) view {
	return view{shape: r.IntN(len(shapes)), constant: r.IntN(5), inputs: [2]string{newInput(r, position), newInput(r, position)}}
}

func newInput(r *rand.Rand, position int) string {
	if position > 0 && r.IntN(3) > 0 {
		return viewName(r.IntN(position))
	}
	return []string{"t", "plain", "weighed"}[r.IntN(3)]
}

func viewName(position int) string { return fmt.Sprint("v", position) }

// edited returns the next version, which has a few changes.
func (p pipeline) edited(r *rand.Rand) pipeline {
	p.views = slices.Clone(p.views)
	for range 1 + r.IntN(4) {
		i := r.IntN(len(p.views))
		switch v := &p.views[i]; r.IntN(15) {
		case 0, 1, 2:
			v.constant = r.IntN(5)
		case 3, 4:
			v.shape = r.IntN(len(shapes))
		case 5:
			v.inputs[0] = newInput(r, i)
		case 6:
			v.spare = r.IntN(3)
		case 7:
			p.views = append(p.views, newView(r, len(p.views)))
		case 8:
			p.views = p.views[:max(fewestViews, len(p.views)-1)]
		case 9:
			p.factor = 1 + r.IntN(4)
		case 10:
			p.floor = r.IntN(5)
		case 11:
			p.bonus = r.IntN(5)
		case 12:
			p.wide = true
		case 13:
			p.noted = !p.noted
		case 14:
			p.indexed = r.IntN(2 * len(p.views))
		}
	}
	return p
}

// A definition is a name with its query.
type definition struct{ name, query string }

func (p pipeline) plainViews() []definition {
	return []definition{
		{"plain", fmt.Sprintf("SELECT k, v FROM t WHERE v >= %d", p.floor)},
		{"weighed", "SELECT k, weight AS v FROM e"},
	}
}

// materializedViews ends with top, which has a key and so can go to a sink.
func (p pipeline) materializedViews() (all []definition) {
	for i, v := range p.views {
		query := strings.NewReplacer("$A", v.inputs[0], "$B", v.inputs[1], "$C", fmt.Sprint(v.constant)).Replace(shapes[v.shape])
		columns := []string{"k, v", "-k AS spare, k, v", "k, v, v::text AS spare"}[v.spare]
		all = append(all, definition{viewName(i), fmt.Sprintf("SELECT %s FROM (%s) s", columns, query)})
	}
	last := viewName(len(p.views) - 1)
	return append(all, definition{"top", "SELECT k, sum(v)::bigint AS v FROM (SELECT k, v FROM v3 UNION ALL SELECT k, v FROM " + last + ") s GROUP BY k"})
}

// sinks gives the query of each by the name of its topic.
func (p pipeline) sinks() []definition {
	return []definition{
		{"of_view", "SELECT k, v FROM top"},
		{"of_query", fmt.Sprintf("SELECT k, max(v)::bigint + %d AS v FROM v4 GROUP BY k", p.bonus)},
	}
}

// statements returns the definitions. A topic is given by the options that name it, and no sink is defined without those.
func (p pipeline) statements(topics map[string]string) []string {
	number, note := "int", ""
	if p.wide {
		number = "bigint"
	}
	if p.noted {
		note = ", note text DEFAULT 'none'"
	}
	all := []string{
		fmt.Sprintf("CREATE TABLE t (id int PRIMARY KEY, k int NOT NULL, v %s%s)", number, note),
		"CREATE TABLE u (k int PRIMARY KEY, v int)",
		fmt.Sprintf("CREATE SOURCE e (k int, v %s, weight AS v * %d) WITH (%s) FORMAT PLAIN ENCODE JSON", number, p.factor, topics["e"]),
	}
	for _, d := range p.plainViews() {
		all = append(all, "CREATE VIEW "+d.name+" AS "+d.query)
	}
	for _, d := range p.materializedViews() {
		all = append(all, "CREATE MATERIALIZED VIEW "+d.name+" AS "+d.query)
	}
	if p.indexed < len(p.views) {
		all = append(all, "CREATE INDEX by_v ON "+viewName(p.indexed)+" (v)")
	}
	for _, d := range p.sinks() {
		if topics[d.name] != "" {
			all = append(all, fmt.Sprintf("CREATE SINK %s AS %s WITH (%s, primary_key = 'k') FORMAT UPSERT ENCODE JSON", d.name, d.query, topics[d.name]))
		}
	}
	return all
}

// fromInputs returns a query that computes a view from the tables and the source alone, whichever version those are of.
func (p pipeline) fromInputs(name string) string {
	with := []string{fmt.Sprintf("e AS (SELECT k, v * %d AS weight FROM public.e)", p.factor)}
	for _, d := range slices.Concat(p.plainViews(), p.materializedViews()) {
		with = append(with, d.name+" AS ("+d.query+")")
	}
	return "WITH " + strings.Join(with, ", ") + " TABLE " + name
}
