package planner_test

import (
	"strings"
	"testing"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// inPublic is a planner.Catalog whose objects are all in one schema.
type inPublic struct{ *catalog.Catalog }

func (c inPublic) Relation(name parser.Name) (*catalog.Object, error) {
	return c.Find(catalog.PublicSchema, name.Name), nil
}

// put gives the table with an id its name, its integer columns and its history. A minus marks a dropped column.
func (c inPublic) put(id catalog.ID, name, columns, history string) {
	t := &catalog.Object{ID: id, Kind: catalog.Table, Schema: catalog.PublicSchema, Name: name, Definition: history}
	for column := range strings.FieldsSeq(columns) {
		name, dropped := strings.CutPrefix(column, "-")
		t.Columns = append(t.Columns, catalog.Column{Name: name, Type: sql.Int4.Type(), Hidden: dropped})
	}
	c.Put(t)
}

// Each view is made over t (a, b) and u (a, b), as format 1 made it. Then the tables are altered as that format recorded it.
func TestBindingsOfFormat1AreRecovered(t *testing.T) {
	const (
		t1, u1  = catalog.FirstID, catalog.FirstID + 1
		createT = "CREATE TABLE t (a int, b int)"
		createU = "CREATE TABLE u (a int, b int)"
	)
	swapColumns := func(c inPublic) {
		c.put(t1, "t", "b a", createT+"; ALTER TABLE t RENAME a TO x; ALTER TABLE t RENAME b TO a; ALTER TABLE t RENAME x TO b")
	}
	addColumn := func(c inPublic) { c.put(t1, "t", "a b c", createT+"; ALTER TABLE t ADD c int") }
	for _, test := range []struct {
		query   string
		onFlink bool
		alter   func(inPublic)
		want    string
	}{
		{query: "SELECT a FROM t", alter: func(c inPublic) {
			c.put(t1, "n", "x b", createT+"; ALTER TABLE t RENAME a TO x; ALTER TABLE t RENAME TO n")
		}, want: "SELECT x AS a FROM n"},
		{query: "SELECT * FROM t", alter: addColumn, want: "SELECT a, b FROM t"},
		{query: "SELECT to_jsonb(t) FROM t", alter: addColumn, want: "SELECT to_jsonb(t) FROM (SELECT a, b FROM t) AS t"},
		{query: "SELECT a - b AS d FROM t", alter: swapColumns, want: "SELECT b - a AS d FROM t"},
		{query: "SELECT a FROM t", alter: func(c inPublic) {
			c.put(t1, "t", "x -b a", createT+"; ALTER TABLE t DROP b; ALTER TABLE t RENAME a TO x; ALTER TABLE t ADD a int")
		}, want: "SELECT x AS a FROM t"},
		{query: "TABLE t EXCEPT ALL TABLE u", alter: func(c inPublic) {
			c.put(t1, "u", "a b", createT+"; ALTER TABLE t SWAP WITH u")
			c.put(u1, "t", "a b", createU)
		}, want: "TABLE u EXCEPT ALL TABLE t"},
		{query: "SELECT * FROM t", onFlink: true, alter: addColumn, want: "SELECT a, b FROM t"},
		{query: "SELECT a - b AS d FROM t", onFlink: true, alter: swapColumns, want: "cannot tell what the names"},
	} {
		c := inPublic{catalog.New()}
		c.put(t1, "t", "a b", createT)
		c.put(u1, "u", "a b", createU)
		statements, err := parser.Parse(test.query)
		if err != nil {
			t.Fatal(err)
		}
		planned, err := planner.Planner{Catalog: c, Env: &function.Env{}}.View(statements[0].(*parser.Query), nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		view := &catalog.Object{Kind: catalog.MaterializedView, Name: "v", Query: test.query, Columns: planned.Columns, Depends: planned.Depends}
		if !test.onFlink {
			if view.Plan, err = planned.Plan.Encode(); err != nil {
				t.Fatal(err)
			}
		}
		test.alter(c)
		view.Binding = planner.RecoverBinding(c, view)
		got, err := planner.Restate(c, view)
		if got != test.want && (err == nil || !strings.HasPrefix(err.Error(), test.want)) {
			t.Errorf("%s became %q, %v; want %s", test.query, got, err, test.want)
		}
	}
}
