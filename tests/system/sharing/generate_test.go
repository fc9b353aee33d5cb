package sharing

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// The tables refer to each other by every kind of key: whole, leading, of two columns, of text, of another type, and none.
const schema = `
	CREATE TABLE region (id int PRIMARY KEY, name text, n int);
	CREATE TABLE customer (id bigint PRIMARY KEY, region smallint, boss int, tier text, n int);
	CREATE TABLE orders (id int PRIMARY KEY, customer int, region int, open boolean, n int);
	CREATE TABLE product (code text PRIMARY KEY, price numeric, n int);
	CREATE TABLE line (orders int, number int, product varchar(8), n int, PRIMARY KEY (orders, number));
	CREATE TABLE note (orders int, number int, body text, n int);
	CREATE TABLE visit (id serial PRIMARY KEY, customer int, n int) APPEND ONLY;
	CREATE TABLE click (visit int, n int) APPEND ONLY`

// A table says how to make and test rows. In its values, %s stands for a small number or NULL, and %k for one that is never NULL.
type table struct {
	name, values, key string
	changes, tests    []string
}

var tables = []table{
	{"region", "%k, 'r' || %s, %s", "id", []string{"name = 'r' || %s"}, []string{"@.name = 'r1'", "@.name > 'r2'"}},
	{"customer", "%k, %s, %s, 't' || %s % 2, %s", "id", []string{"region = %s", "boss = %s", "tier = 't1'"}, []string{"@.tier IN ('t0', 't2')", "@.boss IS NULL"}},
	{"orders", "%k, %s, %s, %s > 3, %s", "id", []string{"customer = %s", "open = NOT open"}, []string{"@.open", "NOT @.open", "@.region < 4"}},
	{"product", "'p' || %k, %s * 1.50, %s", "code", []string{"price = price + 1"}, []string{"@.price > 3"}},
	{"line", "%k, %k % 3, 'p' || %s, %s", "orders, number", []string{"product = 'p' || %s"}, []string{"@.number = 1", "@.product <> 'p1'"}},
	{"note", "%s, %s % 3, repeat('x', 1500 * %s), %s", "", []string{"orders = %s", "body = body || 'y'"}, []string{"@.body IS NOT NULL"}},
	{"visit (customer, n)", "%s, %s", "", nil, nil},
	{"click", "%s, %s", "", nil, nil},
}

// A link is a way to join the table that @ stands for to the one that # does.
type link struct{ from, to, on string }

var links = []link{
	{"customer", "region", "#.region = @.id"},
	{"customer", "customer", "#.boss = @.id"},
	{"orders", "customer", "#.customer = @.id"},
	{"orders", "customer", "#.customer = @.id AND #.region = @.region"},
	{"orders", "customer", "#.region = @.region"},
	{"orders", "region", "#.region = @.id"},
	{"orders", "region", "#.region = @.id AND #.n = @.id"},
	{"line", "orders", "#.orders = @.id"},
	{"line", "product", "#.product = @.code"},
	{"note", "line", "#.orders = @.orders AND #.number = @.number"},
	{"note", "orders", "#.orders = @.id"},
	{"visit", "customer", "#.customer = @.id"},
	{"click", "visit", "#.visit = @.id"},
}

type generator struct{ *rand.Rand }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// fill puts numbers in place of a text's %s and %k.
func (g generator) fill(text string) string {
	for strings.Contains(text, "%s") || strings.Contains(text, "%k") {
		text = strings.Replace(text, "%k", fmt.Sprint(g.IntN(8)), 1)
		text = strings.Replace(text, "%s", pick(g, "NULL::int", "0", "1", "1", "2", "3", "4", "5", "6", "7"), 1)
	}
	return text
}

// change returns one statement that writes.
func (g generator) change() string {
	t := pick(g, tables...)
	switch choice := g.IntN(40); {
	case choice < 22 || t.changes == nil:
		return g.insert(t)
	case choice < 34:
		return g.fill("UPDATE " + t.name + " SET " + pick(g, append(t.changes, "n = %s")...) + " WHERE n IS DISTINCT FROM %s AND n % 2 = %k % 2")
	case choice < 39:
		return g.fill("DELETE FROM " + t.name + " WHERE n = %k")
	default:
		return "TRUNCATE " + t.name
	}
}

func (g generator) insert(t table) string {
	var rows []string
	for range 1 + g.IntN(6) {
		rows = append(rows, "("+g.fill(t.values)+")")
	}
	statement := "INSERT INTO " + t.name + " VALUES " + strings.Join(rows, ", ")
	if t.key != "" {
		statement += " ON CONFLICT DO NOTHING"
	}
	return statement
}

// transaction returns statements that change several tables in one epoch.
func (g generator) transaction() string {
	statements := []string{"BEGIN"}
	for range 1 + g.IntN(5) {
		statements = append(statements, g.change())
	}
	return strings.Join(append(statements, "COMMIT"), ";\n")
}

// A join is a FROM clause, whose tables have the aliases t0, t1 and so on.
type join struct {
	from   string
	tables []string
}

func (g generator) join() join {
	first := pick(g, links...).from
	j := join{first + " t0", []string{first}}
	for want := 2 + g.IntN(3); len(j.tables) < want; {
		l, at := pick(g, links...), g.IntN(len(j.tables))
		old, next := fmt.Sprint("t", at), fmt.Sprint("t", len(j.tables))
		kind, added := pick(g, "JOIN", "JOIN", "LEFT JOIN"), l.to
		on := strings.NewReplacer("#", old, "@", next).Replace(l.on)
		if j.tables[at] != l.from {
			if j.tables[at] != l.to || g.IntN(2) == 0 {
				continue
			}
			added, on = l.from, strings.NewReplacer("#", next, "@", old).Replace(l.on)
		}
		j.tables = append(j.tables, added)
		if g.IntN(5) == 0 {
			on += " AND " + g.test(j, len(j.tables)-1)
		}
		j.from += fmt.Sprintf(" %s %s %s ON %s", kind, added, next, on)
	}
	return j
}

// test returns a condition on one of a join's tables, and perhaps on another.
func (g generator) test(j join, at int) string {
	tests := []string{"@.n > %k", "@.n = %k", "@.n IS NULL", "coalesce(@.n, 1) <= coalesce(t0.n, 4)"}
	for _, t := range tables {
		if t.name == j.tables[at] {
			tests = append(tests, t.tests...)
		}
	}
	return strings.ReplaceAll(g.fill(pick(g, tests...)), "@", fmt.Sprint("t", at))
}

// query returns one over a join. All have the same columns, so that any may replace another.
func (g generator) query(j join) string {
	column := func() string { return fmt.Sprintf("t%d.n", g.IntN(len(j.tables))) }
	from := " FROM " + j.from
	switch g.IntN(8) {
	case 0, 1, 2:
		from += " WHERE " + g.test(j, g.IntN(len(j.tables)))
	case 3:
		from += " WHERE " + column() + " + " + column() + " > 4"
	}
	if g.IntN(2) == 0 {
		return "SELECT " + column() + " AS a, " + column() + "::bigint AS b" + from
	}
	return "SELECT " + column() + " AS a, sum(" + column() + ") + count(*) AS b" + from + " GROUP BY 1"
}
