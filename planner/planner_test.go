package planner

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// What clients see of binding is checked against PostgreSQL in tests/answers/dialect.

type testCatalog struct{ *catalog.Catalog }

func (c testCatalog) Relation(name parser.Name) (*catalog.Object, error) {
	return c.Find("public", name.Name), nil
}

// newPlanner has the tables t and u, each (id int PRIMARY KEY, a int, b text, at timestamp).
func newPlanner() (Planner, *catalog.Catalog) {
	c := catalog.New()
	for _, name := range []string{"t", "u"} {
		c.Put(&catalog.Object{
			ID: c.NewID(), Kind: catalog.Table, Schema: "public", Name: name, Key: []int{0}, Unique: true, PrimaryKey: name + "_pkey",
			Columns: []catalog.Column{
				{Name: "id", Type: sql.Int4.Type(), NotNull: true}, {Name: "a", Type: sql.Int4.Type()},
				{Name: "b", Type: sql.Text.Type()}, {Name: "at", Type: sql.Timestamp.Type()},
			},
		})
	}
	return Planner{Catalog: testCatalog{c}, Env: &function.Env{}}, c
}

func parse[S parser.Statement](t *testing.T, text string) S {
	t.Helper()
	statements, err := parser.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return statements[0].(S)
}

func TestALongInsertCostsTheSameForEachRow(t *testing.T) {
	p, _ := newPlanner()
	perRow := func(rows int) float64 {
		w := parse[*parser.Write](t, "INSERT INTO t VALUES "+strings.Repeat("(1, -2, 'x'), ", rows-1)+"(1, DEFAULT, NULL)")
		return testing.AllocsPerRun(1, func() {
			if _, err := p.Write(w); err != nil {
				t.Fatal(err)
			}
		}) / float64(rows)
	}
	if short, long := perRow(1000), perRow(100_000); long > short*1.1 {
		t.Errorf("%.1f allocations for each of 1,000 rows, but %.1f for each of 100,000", short, long)
	}
}

func TestStatementsThatMultiplyAreRefused(t *testing.T) {
	p, _ := newPlanner()
	for _, text := range []string{
		"SELECT " + strings.Repeat("(", 60) + "a IS NULL" + strings.Repeat(" BETWEEN true AND true)", 60) + " FROM t",
		"SELECT " + strings.Repeat("CASE ", 60) + "a" + strings.Repeat(" WHEN 1 THEN 1 WHEN 2 THEN 2 END", 60) + " FROM t",
		"SELECT FROM t GROUP BY " + strings.Repeat("CUBE (id, a, b), ", 20) + "()",
		"SELECT " + strings.Repeat("(SELECT 1) = 1 AND ", 6000) + "true",
	} {
		var failure *sql.Error
		if _, err := p.Query(parse[*parser.Query](t, text)); !errors.As(err, &failure) || failure.Code != sql.StatementTooComplex {
			t.Errorf("%.80s: got %v", text, err)
		}
	}
}

func defineView(t *testing.T, p Planner, c *catalog.Catalog, name, text string) *catalog.Object {
	t.Helper()
	v, err := p.PlainView(parse[*parser.Query](t, text), nil)
	if err != nil {
		t.Fatal(err)
	}
	o := &catalog.Object{ID: c.NewID(), Kind: catalog.View, Schema: "public", Name: name, Query: text, Plan: v.Binding, Columns: v.Columns, Depends: v.Depends}
	c.Put(o)
	return o
}

func TestViewsOnViewsAreBoundOnce(t *testing.T) {
	p, c := newPlanner()
	last := defineView(t, p, c, "v0", "SELECT a FROM t")
	for i := range 40 {
		last = defineView(t, p, c, fmt.Sprint("v", i+1), fmt.Sprintf("SELECT a FROM v%d UNION SELECT a + 1 FROM v%[1]d", i))
	}
	q, err := p.Query(parse[*parser.Query](t, "TABLE v40"))
	if err != nil {
		t.Fatal(err)
	}
	if len(q.Plan.Nodes) > 400 || !slices.Equal(q.Depends, []catalog.ID{last.ID}) {
		t.Errorf("%d nodes, which depend on %v", len(q.Plan.Nodes), q.Depends)
	}
}

func TestAViewKnowsWhichColumnsItUses(t *testing.T) {
	p, c := newPlanner()
	reads, err := ViewReads(defineView(t, p, c, "v", "SELECT b FROM t WHERE EXISTS (SELECT FROM u) ORDER BY at"))
	want := map[catalog.ID][]int{c.Find("public", "t").ID: {2, 3}, c.Find("public", "u").ID: nil}
	if err != nil || !maps.EqualFunc(reads, want, slices.Equal) {
		t.Errorf("got %v, %v; want %v", reads, err, want)
	}
}

func TestAWriteDependsOnItsTableOnlyIfItReadsIt(t *testing.T) {
	p, _ := newPlanner()
	for text, want := range map[string]bool{
		"INSERT INTO t VALUES (1)":              false,
		"UPDATE t SET a = 1":                    false,
		"UPDATE t SET a = a + 1":                true,
		"DELETE FROM t WHERE id = 1":            true,
		"INSERT INTO t VALUES (1) RETURNING id": true,
		"INSERT INTO t SELECT count(*) FROM t":  true,
	} {
		w, err := p.Write(parse[*parser.Write](t, text))
		if err != nil || slices.Contains(w.Depends, w.Table.ID) != want {
			t.Errorf("%s: got %+v, %v", text, w, err)
		}
	}
}

// FuzzPlan requires that planning never panics and never blames itself.
func FuzzPlan(f *testing.F) {
	for _, text := range []string{
		"SELECT DISTINCT ON (a) b, sum(id) OVER (PARTITION BY a ORDER BY id ROWS 1 PRECEDING) FROM t ORDER BY a LIMIT $1",
		"SELECT a, grouping(b), (SELECT max(t.id + a) FROM u WHERE a = t.a) FROM t GROUP BY ROLLUP (a, b), id HAVING count(*) > ALL (VALUES (1))",
		"WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT a FROM r JOIN t ON id = n) SELECT *, t FROM r NATURAL FULL JOIN t, unnest(ARRAY[n]) x",
		"SELECT count(*) FROM HOP(t, at, '1 s', '2 s') ASOF JOIN u ON u.at <= t.at GROUP BY window_end",
		"INSERT INTO t SELECT * FROM u ON CONFLICT (id) DO UPDATE SET (a, b) = (excluded.a, DEFAULT) WHERE t.a IN (1, 2) RETURNING (t.*)::text",
		"UPDATE t SET a = CASE u.a WHEN 1 THEN (SELECT 2) END FROM u WHERE (t.a, t.b) < (u.a, u.b) RETURNING *",
	} {
		f.Add(text)
	}
	p, _ := newPlanner()
	f.Fuzz(func(t *testing.T, text string) {
		statements, _ := parser.Parse(text)
		for _, s := range statements {
			var errs [2]error
			switch s := s.(type) {
			case *parser.Query:
				_, errs[0] = p.Query(s)
				_, errs[1] = p.View(s, nil, nil)
			case *parser.Write:
				_, errs[0] = p.Write(s)
			}
			for _, err := range errs {
				if err != nil && function.AsError(err).Code == sql.InternalError {
					t.Error(err)
				}
			}
		}
	})
}
