package crash

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

const groups = 4

// A row is one of the table items, the keyless table notes or the source events.
type row struct{ id, group, value int }

// A model is the database after some statements, but for the source.
type model struct {
	items map[int]row
	notes []row
	// views maps the views that exist to the floor in their definition.
	views  map[string]int
	paused map[string]bool
}

func (m *model) clone() *model {
	return &model{items: maps.Clone(m.items), notes: slices.Clone(m.notes), views: maps.Clone(m.views), paused: maps.Clone(m.paused)}
}

const schema = `
CREATE TABLE items (id int PRIMARY KEY, grp int, val int);
CREATE TABLE notes (id int, grp int, val int);
CREATE SOURCE events (id int, grp int, val int) WITH (connector = 'file', path = 'events.jsonl') FORMAT PLAIN ENCODE JSON;
`

// inputs are the rows that a view is computed from.
type inputs struct{ items, notes, events []row }

// A view is a query with one number in it, the floor, and the same query in Go.
type view struct {
	name, query string
	// on names the view that this one reads, if any.
	on   string
	eval func(in inputs, floor int, views map[string]int) []string
}

var views = []view{
	{
		name:  "item_totals",
		query: "SELECT grp, count(*) AS n, sum(val) AS total, min(val) AS low, max(val) AS high FROM items GROUP BY grp HAVING count(*) > %d",
		eval:  func(in inputs, floor int, _ map[string]int) []string { return totals(in.items, floor) },
	},
	{
		name:  "event_totals",
		query: "SELECT grp, count(*) AS n, sum(val) AS total, min(val) AS low, max(val) AS high FROM events GROUP BY grp HAVING count(*) > %d",
		eval:  func(in inputs, floor int, _ map[string]int) []string { return totals(in.events, floor) },
	},
	{
		name:  "big_events",
		query: "SELECT id, grp, val FROM events WHERE val > %d",
		eval:  func(in inputs, floor int, _ map[string]int) []string { return format(above(in.events, floor)) },
	},
	{
		name:  "event_items",
		query: "SELECT e.id, e.val, i.val AS item FROM events e JOIN items i ON i.id = e.id WHERE e.val > %d",
		eval: func(in inputs, floor int, _ map[string]int) []string {
			return join(above(in.events, floor), in.items, false)
		},
	},
	{
		name:  "noted_items",
		query: "SELECT i.id, i.val, n.val AS note FROM items i LEFT JOIN notes n ON n.id = i.id WHERE i.val > %d",
		eval: func(in inputs, floor int, _ map[string]int) []string {
			return join(above(in.items, floor), in.notes, true)
		},
	},
	{
		name: "busy_groups", on: "item_totals",
		query: "SELECT count(*) AS n FROM item_totals WHERE n > %d",
		eval: func(in inputs, floor int, views map[string]int) []string {
			return []string{fmt.Sprint(len(totals(in.items, max(floor, views["item_totals"]))))}
		},
	},
}

func above(rows []row, floor int) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.value <= floor })
}

func format(rows []row) (lines []string) {
	for _, r := range rows {
		lines = append(lines, fmt.Sprintf("%d|%d|%d", r.id, r.group, r.value))
	}
	return lines
}

func totals(rows []row, floor int) (lines []string) {
	var values [groups][]int
	var sums [groups]int
	for _, r := range rows {
		values[r.group] = append(values[r.group], r.value)
		sums[r.group] += r.value
	}
	for group, v := range values {
		if len(v) > floor {
			lines = append(lines, fmt.Sprintf("%d|%d|%d|%d|%d", group, len(v), sums[group], slices.Min(v), slices.Max(v)))
		}
	}
	return lines
}

func join(left, right []row, outer bool) (lines []string) {
	for _, l := range left {
		before := len(lines)
		for _, r := range right {
			if l.id == r.id {
				lines = append(lines, fmt.Sprintf("%d|%d|%d", l.id, l.value, r.value))
			}
		}
		if outer && len(lines) == before {
			lines = append(lines, fmt.Sprintf("%d|%d|NULL", l.id, l.value))
		}
	}
	return lines
}

// contents maps each relation to its rows, sorted and joined.
type contents map[string]string

func (c contents) set(name string, rows []string) {
	c[name] = strings.Join(slices.Sorted(slices.Values(rows)), " ")
}

// contents returns what the database must hold once it has read the given events.
func (m *model) contents(events []row) contents {
	in := inputs{items: slices.Collect(maps.Values(m.items)), notes: m.notes, events: events}
	c := contents{}
	c.set("items", format(in.items))
	c.set("notes", format(in.notes))
	for _, v := range views {
		if floor, ok := m.views[v.name]; ok {
			c.set(v.name, v.eval(in, floor, m.views))
			c[v.name+"'s floor"] = fmt.Sprint(floor)
		}
	}
	return c
}

func randomRow(r *rand.Rand) row { return row{r.IntN(40), r.IntN(groups), r.IntN(20)} }

// change applies one random transaction to m and returns it as SQL.
func (m *model) change(r *rand.Rand) string {
	switch r.IntN(10) {
	case 0, 1:
		return m.define(r)
	case 8, 9:
		return m.pauseOrResume(r)
	case 3:
		if r.IntN(4) == 0 {
			clear(m.items)
			m.notes = nil
			return "TRUNCATE items, notes"
		}
		return m.write(r)
	case 2:
		return "BEGIN; " + m.write(r) + "; " + m.write(r) + "; " + m.write(r) + "; COMMIT"
	default:
		return m.write(r)
	}
}

func (m *model) write(r *rand.Rand) string {
	x := randomRow(r)
	switch r.IntN(8) {
	case 0:
		for id, item := range m.items {
			if item.group == x.group {
				m.items[id] = row{id, (item.group + id) % groups, item.value + 1}
			}
		}
		return fmt.Sprintf("UPDATE items SET val = val + 1, grp = (grp + id) %% %d WHERE grp = %d", groups, x.group)
	case 1:
		maps.DeleteFunc(m.items, func(id int, _ row) bool { return id%5 == x.id%5 })
		return fmt.Sprintf("DELETE FROM items WHERE id %% 5 = %d", x.id%5)
	case 2:
		m.notes = slices.DeleteFunc(m.notes, func(n row) bool { return n.group == x.group })
		return fmt.Sprintf("DELETE FROM notes WHERE grp = %d", x.group)
	case 3, 4:
		m.notes = append(m.notes, x, x)
		return "INSERT INTO notes VALUES " + values([]row{x, x})
	}
	var fresh []row
	for range 1 + r.IntN(8) {
		if x := randomRow(r); !m.hasItem(x.id) {
			m.items[x.id], fresh = x, append(fresh, x)
		}
	}
	if fresh == nil {
		delete(m.items, x.id)
		return fmt.Sprintf("DELETE FROM items WHERE id = %d", x.id)
	}
	return "INSERT INTO items VALUES " + values(fresh)
}

func (m *model) hasItem(id int) bool {
	_, ok := m.items[id]
	return ok
}

func values(rows []row) string {
	return "(" + strings.ReplaceAll(strings.Join(format(rows), "), ("), "|", ", ") + ")"
}

func (m *model) pauseOrResume(r *rand.Rand) string {
	if len(m.views) == 0 {
		return m.define(r)
	}
	name := pick(r, slices.Sorted(maps.Keys(m.views))...)
	if m.paused[name] {
		delete(m.paused, name)
		return "ALTER MATERIALIZED VIEW " + name + " RESUME"
	}
	m.paused[name] = true
	return "ALTER MATERIALIZED VIEW " + name + " PAUSE"
}

func (m *model) define(r *rand.Rand) string {
	v, floor := views[r.IntN(len(views))], r.IntN(4)
	_, exists := m.views[v.name]
	if _, possible := m.views[v.on]; v.on != "" && !possible {
		return m.define(r)
	}
	if !exists && m.paused[v.on] { // A new view would be refused.
		delete(m.paused, v.on)
		return "ALTER MATERIALIZED VIEW " + v.on + " RESUME"
	}
	if !exists {
		m.views[v.name] = floor
		return fmt.Sprintf("CREATE MATERIALIZED VIEW %s AS "+v.query, v.name, floor)
	}
	switch r.IntN(5) {
	case 0, 1:
		m.views[v.name] = floor
		delete(m.paused, v.name)
		return fmt.Sprintf("CREATE OR REPLACE MATERIALIZED VIEW %s AS "+v.query, v.name, floor)
	case 2:
		delete(m.paused, v.name)
		return "ALTER MATERIALIZED VIEW " + v.name + " REBUILD"
	}
	for _, other := range views {
		if other.name == v.name || other.on == v.name {
			delete(m.views, other.name)
			delete(m.paused, other.name)
		}
	}
	return "DROP MATERIALIZED VIEW " + v.name + " CASCADE"
}
