// Package generate makes random changes and queries over a few small tables.
//
// Values come from tiny domains, so that rows join, repeat and are NULL often.
// Every query has one right answer: whatever depends on order is ordered by
// all that it shows.
package generate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A kind is a family of SQL types that mix without casts.
type kind int

const (
	integer kind = iota
	text
	decimal // always with two places, since equal values must print alike
	boolean
)

var typeNames = map[kind]string{integer: "int", text: "text", decimal: "numeric(12,2)", boolean: "boolean"}

type column struct {
	sql  string
	kind kind
	// private keeps it from subqueries: it is an aggregate or a grouped expression.
	private bool
}

type table struct {
	name, definition string
	// keyed says that it has an id before the common columns.
	keyed, appendOnly bool
}

var (
	tables = []table{
		{name: "p", definition: "(id int PRIMARY KEY, a int, b int, s text, n numeric(12,2), f boolean)", keyed: true},
		{name: "q", definition: "(a int, b int, s text, n numeric(12,2), f boolean)"},
		{name: "r", definition: "(id int PRIMARY KEY, a bigint, b smallint, s varchar(8), n numeric(12,2), f boolean)", keyed: true},
		{name: "log", definition: "(a int, b int, s text, n numeric(12,2), f boolean) APPEND ONLY", appendOnly: true},
	}
	commonColumns = []column{{sql: "a"}, {sql: "b"}, {sql: "s", kind: text}, {sql: "n", kind: decimal}, {sql: "f", kind: boolean}}
)

// Schema returns the statements that create the types and tables.
func Schema() []string {
	statements := append(slices.Clone(userTypes), "CREATE EXTENSION IF NOT EXISTS pgcrypto")
	for _, t := range tables {
		statements = append(statements, "CREATE TABLE "+t.name+" "+t.definition)
	}
	return append(statements, writtenRelations...)
}

// Indexes returns statements that create indexes on the tables.
func Indexes() []string {
	return []string{"CREATE INDEX ON p (s, a)", "CREATE INDEX ON q (a, b)", "CREATE INDEX ON q (n)", "CREATE INDEX ON r (a)"}
}

// A Generator draws statements.
type Generator struct {
	r       *rand.Rand
	aliases int
	// budget is the number of tables that the query may still read.
	budget int
	ctes   []relation
	// indexing keeps expressions to those that both systems hold immutable.
	indexing bool
}

// New returns a generator that draws from r.
func New(r *rand.Rand) *Generator { return &Generator{r: r} }

func pick[T any](g *Generator, choices ...T) T { return choices[g.r.IntN(len(choices))] }

func (g *Generator) oneIn(n int) bool { return g.r.IntN(n) == 0 }

// maybe returns s once in n times.
func (g *Generator) maybe(n int, s string) string {
	if g.oneIn(n) {
		return s
	}
	return ""
}

func (g *Generator) literal(k kind) string {
	switch k {
	case integer:
		return fmt.Sprint(g.r.IntN(4))
	case text:
		return pick(g, "'x'", "'y'", "'xy'", "''", "'Z'") + "::text"
	case decimal:
		return pick(g, "0.00", "1.00", "1.50", "2.00", "(-0.25)")
	default:
		return pick(g, "true", "false")
	}
}

func (g *Generator) value(k kind) string {
	if g.oneIn(6) {
		return "NULL::" + typeNames[k]
	}
	return g.literal(k)
}

const maxID = 10

// Fill returns statements that put a few rows into most tables.
func (g *Generator) Fill() []string {
	var statements []string
	for _, t := range tables {
		if !g.oneIn(10) {
			statements = append(statements, g.insert(t, 3+g.r.IntN(5)))
		}
	}
	return statements
}

func (g *Generator) insert(t table, count int) string {
	rows := make([]string, count)
	ids := g.r.Perm(maxID)
	for i := range rows {
		var values []string
		if t.keyed {
			values = append(values, fmt.Sprint(ids[i]))
		}
		for _, c := range commonColumns {
			values = append(values, g.value(c.kind))
		}
		if rows[i] = "(" + strings.Join(values, ", ") + ")"; i > 0 && !t.keyed && g.oneIn(4) {
			rows[i] = rows[i-1]
		}
	}
	return "INSERT INTO " + t.name + " VALUES " + strings.Join(rows, ", ")
}

// plainChange returns an INSERT, UPDATE or DELETE. It may break a primary key.
func (g *Generator) plainChange(t table) string {
	where := " WHERE " + g.comparison(commonColumns, 0)
	switch n := g.r.IntN(20); {
	case t.appendOnly || t.keyed && n < 10:
		return g.insert(t, 1)
	case n < 8:
		return g.insert(t, 1+g.r.IntN(3))
	case n == 10 && t.keyed:
		return fmt.Sprintf("UPDATE %s SET id = %d WHERE id = %d", t.name, g.r.IntN(maxID), g.r.IntN(maxID))
	case n < 13:
		return "UPDATE " + t.name + " SET a = b, b = (a + 1) % 4" + g.maybe(2, where)
	case n < 16:
		c := pick(g, commonColumns...)
		return "UPDATE " + t.name + " SET " + c.sql + " = " + g.value(c.kind) + where
	case g.oneIn(10):
		return "DELETE FROM " + t.name
	default:
		return "DELETE FROM " + t.name + where
	}
}
