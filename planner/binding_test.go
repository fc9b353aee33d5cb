package planner_test

import (
	"testing"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

func TestAStarKeepsTheOrderThatItHad(t *testing.T) {
	c := inPublic{catalog.New()}
	c.put(catalog.FirstID, "t", "a -gone b c", "")
	c.Get(catalog.FirstID).Order = []int{3, 0, 1, 2}
	statements, err := parser.Parse("SELECT * FROM t")
	if err != nil {
		t.Fatal(err)
	}
	planned, err := planner.Planner{Catalog: c, Env: &function.Env{}}.PlainView(statements[0].(*parser.Query), nil)
	if err != nil {
		t.Fatal(err)
	}
	view := &catalog.Object{Kind: catalog.View, Query: "SELECT * FROM t", Columns: planned.Columns, Plan: planned.Binding}
	for _, want := range []string{"SELECT * FROM t", "SELECT c, a, b FROM t"} {
		if got, err := planner.Restate(c, view); got != want {
			t.Errorf("the query is %q, %v; want %s", got, err, want)
		}
		c.Get(catalog.FirstID).Order = nil
	}
}
