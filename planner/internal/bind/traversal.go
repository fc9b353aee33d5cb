package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// SEARCH and CYCLE add columns to a recursive query. Each is computed from the row, and from the row that led to it:
//
//	clause                                    in the first rows  in each later one
//	SEARCH DEPTH FIRST BY k SET order         ARRAY[ROW(k)]      order || ROW(k)
//	SEARCH BREADTH FIRST BY k SET order       ROW(0, k)          ROW(depth + 1, k)
//	CYCLE k SET mark TO yes DEFAULT no        no                 yes if ROW(k) is in path, else no
//	  USING path                              ARRAY[ROW(k)]      path || ROW(k)
//
// A row whose mark is yes leads to no others.

// A traversal is the SEARCH and CYCLE clauses of a recursive query.
type traversal struct {
	cte *cte
	// searched and compared list the positions of the columns that the two clauses name.
	searched, compared []int
	// cyclic and acyclic are the values of the mark.
	cyclic, acyclic *expr.Expr
	// added has the names and types of the new columns.
	added []field
}

func (c *cte) hasTraversal() bool { return c.SearchClause != nil || c.CycleClause != nil }

func (b *binder) notRecursive(c *cte) *sql.Error {
	return b.errorAt(c.Location, sql.SyntaxError, "WITH query is not recursive")
}

// traversal checks the clauses of a recursive query that has some fields. It returns nil if there are none.
func (b *binder) traversal(c *cte, n *pg.SelectStmt, fields []field) *traversal {
	if !c.hasTraversal() {
		return nil
	}
	if n.Larg.Op != pg.SetOperation_SETOP_NONE || n.Rarg.Op != pg.SetOperation_SETOP_NONE {
		panic(b.errorAt(c.Location, sql.FeatureNotSupported, "with a SEARCH or CYCLE clause, each side of the UNION must be a SELECT"))
	}
	t, path := &traversal{cte: c}, expr.Null(sql.Record.Type().ArrayOf())
	add := func(name string, value *expr.Expr, at int32) {
		if slices.ContainsFunc(slices.Concat(fields, t.added), func(f field) bool { return f.name == name }) {
			panic(b.errorAt(at, sql.SyntaxError, `column name "%s" is already used in the WITH query`, name))
		}
		t.added = append(t.added, field{name: name, value: value})
	}
	if search := c.SearchClause; search != nil {
		t.searched = b.traversedColumns("search", search.SearchColList, fields, search.Location)
		order := path
		if search.SearchBreadthFirst {
			shape := []function.Field{{Name: depthField, Type: sql.Int8.Type()}}
			for _, i := range t.searched {
				shape = append(shape, function.Field{Name: fields[i].name, Type: fields[i].value.Type})
			}
			order = b.shaped(expr.Null(sql.Record.Type()), shape)
		}
		add(search.SearchSeqColumn, order, search.Location)
	}
	if cycle := c.CycleClause; cycle != nil {
		t.compared = b.traversedColumns("cycle", cycle.CycleColList, fields, cycle.Location)
		marks, markType, err := expr.Unify("CYCLE", b.exprs([]*pg.Node{cycle.CycleMarkValue, cycle.CycleMarkDefault}, newScope(nil))...)
		b.check(err, location(cycle.CycleMarkDefault))
		b.checkComparable(markType, "equality", -1)
		t.cyclic, t.acyclic = retyped(marks[0], markType), retyped(marks[1], markType)
		add(cycle.CycleMarkColumn, expr.Null(markType), cycle.Location)
		add(cycle.CyclePathColumn, path, cycle.Location)
	}
	return t
}

// depthField is PostgreSQL's name for the first field of a breadth-first order.
const depthField = "*DEPTH*"

func (b *binder) traversedColumns(clause string, list []*pg.Node, fields []field, at int32) (positions []int) {
	for _, name := range names(list) {
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == name })
		switch {
		case i < 0:
			panic(b.errorAt(at, sql.SyntaxError, `%s column "%s" not in WITH query column list`, clause, name))
		case slices.Contains(positions, i):
			panic(b.errorAt(at, sql.DuplicateColumn, `%s column "%s" specified more than once`, clause, name))
		}
		positions = append(positions, i)
	}
	return positions
}

// traverse adds the columns of a traversal to a recursion. work is what its step reads.
func (b *binder) traverse(t *traversal, node *logical.Recursive, work *workTable) {
	previous := work.reader.Cols[len(work.fields):]
	if !logical.SetOf(previous...).Within(logical.Provides(node.Step.Node)) {
		panic(b.errorAt(work.location, sql.FeatureNotSupported,
			`with a SEARCH or CYCLE clause, the recursive reference to WITH query "%s" must be at the top level of its right-hand SELECT`, t.cte.Ctename))
	}
	if t.compared != nil {
		node.Step.Node = logical.Where(node.Step.Node, b.call(-1, "<>", previous[len(previous)-2].Ref(), t.cyclic))
	}
	b.extendBranch(t, &node.Base, work.fields, nil)
	b.extendBranch(t, &node.Step, work.fields, previous)
	for _, f := range t.added {
		node.Cols = append(node.Cols, b.newColumn(f.name, f.value))
	}
}

// extendBranch computes the added columns of a branch's rows. previous has those of the row that led to each, and is nil for the first rows.
func (b *binder) extendBranch(t *traversal, branch *logical.Branch, named []field, previous []logical.Column) {
	row := func(positions []int, fields ...field) *expr.Expr {
		for _, i := range positions {
			fields = append(fields, field{name: named[i].name, value: branch.Cols[i].Ref()})
		}
		return b.record(fields, -1)
	}
	var added []*expr.Expr
	addPath := func(last *expr.Expr) {
		if previous == nil {
			added = append(added, b.built(-1)(expr.Array(last)))
		} else {
			added = append(added, b.call(-1, "array_append", previous[len(added)].Ref(), last))
		}
	}
	switch {
	case t.searched == nil:
	case !t.cte.SearchClause.SearchBreadthFirst:
		addPath(row(t.searched))
	case previous == nil:
		added = append(added, row(t.searched, field{name: depthField, value: expr.Int8(0)}))
	default:
		depth := b.call(-1, "+", expr.Field(previous[0].Ref(), 0, sql.Int8.Type()), expr.Int8(1))
		added = append(added, row(t.searched, field{name: depthField, value: depth}))
	}
	if t.compared != nil {
		mark := t.acyclic
		if previous != nil {
			seen := b.built(-1)(expr.Any("=", row(t.compared), previous[len(previous)-1].Ref()))
			mark = retyped(b.built(-1)(expr.Case(seen, t.cyclic, t.acyclic)), mark.Type)
		}
		added = append(added, mark)
		addPath(row(t.compared))
	}
	for i, e := range added {
		branch.Cols = append(branch.Cols, b.define(&branch.Node, t.added[i].name, e))
	}
}

// showTraversal lets the recursive term name the added columns of the item that it reads, though * leaves them out.
func (b *binder) showTraversal(c *cte, it *item) {
	if c.work == nil || c.work.traversal == nil {
		return
	}
	it.system = fieldsOf(c.work.reader.Cols[len(c.work.fields):])
	for _, f := range it.system {
		b.variables[f.value.Index] = variable{level: it.level, item: it, name: f.name}
	}
}
