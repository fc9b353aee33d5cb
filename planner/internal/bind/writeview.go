package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// A write to a plain view goes to the one table beneath it. Wherever the statement names a row of the
// view, a copy of the view's plan is put on top of that row of the table, in place of the table's scan.

// A ViewCheck is a condition of WITH CHECK OPTION. planner.ViewCheck documents the fields.
type ViewCheck struct {
	View      string
	Condition *expr.Expr
}

// A layer is one of the views between a statement and its table.
type layer struct {
	view *catalog.Object
	body *logical.Shared
	// checked says that new rows must pass the view's condition.
	checked bool
}

// soleInput returns the node that reads the one relation of a query which can be written through. It returns nil for any other query.
func soleInput(n *pg.SelectStmt, tree logical.Node) logical.Node {
	if n.WithClause != nil || n.LimitCount != nil || n.LimitOffset != nil || len(n.DistinctClause) > 0 ||
		len(n.FromClause) != 1 || n.FromClause[0].GetRangeVar() == nil {
		return nil
	}
	for {
		switch node := tree.(type) {
		case *logical.Scan, *logical.Ref:
			return node
		case *logical.Map, *logical.Filter, *logical.Limit, *logical.Join: // Such a limit only sorts, and such a join is a subquery.
			tree = *node.Inputs()[0]
		default:
			return nil
		}
	}
}

// Beneath returns the table that a write to a plain view goes to, and which of its columns each of the view's is, or -1.
func Beneath(ctx Context, view *catalog.Object) (table *catalog.Object, positions []int, err error) {
	defer sql.Catch(&err)
	w := &writer{binder: newBinder(ctx, parser.Tree[*pg.Node]{}), relation: view, table: view, action: parser.Update}
	w.enterViews()
	return w.table, w.positions, nil
}

// enterViews finds the table that the statement's relation stands for, and which of its columns each of the relation's is.
func (w *writer) enterViews() {
	if w.table.Kind != catalog.View {
		for position := range w.table.Columns {
			w.positions = append(w.positions, position)
		}
		return
	}
	cascaded := false
	for w.table.Kind == catalog.View {
		view, body := w.table, w.view(w.table).body
		query, err := parser.ParseQuery(view.Query)
		w.check(err, -1)
		switch leaf := soleInput(query.Node, body.Node).(type) {
		case *logical.Scan:
			w.table = leaf.Object
		case *logical.Ref:
			w.table = w.viewBodies[leaf.Shared]
		}
		if w.table == view || w.table.Kind != catalog.View && w.table.Kind != catalog.Table {
			panic(sql.Errorf(sql.ObjectNotInPrerequisiteState, `cannot %s view "%s"`, verbs[w.action], view.Name).
				WithDetail("A view can be written through only if each of its rows is one row of one table."))
		}
		option := view.Options[catalog.OptionCheck]
		w.layers = append(w.layers, layer{view: view, body: body, checked: cascaded || option != ""})
		cascaded = cascaded || option == "cascaded"
	}
	w.positions = w.positionsInTable()
}

func (w *writer) positionsInTable() (positions []int) {
	row := w.scan(w.table).Cols
	var tree logical.Node = logical.OneRow()
	cols := w.through(&tree, row, dropCondition)
	defs := definitions(tree)
	for _, c := range cols[:len(w.relation.Columns)] {
		e := c.Ref()
		for _, d := range slices.Backward(defs) {
			if e.Op == expr.OpColumn && e.Index == d.Col.ID {
				e = d.Expr
			}
		}
		positions = append(positions, slices.IndexFunc(row, func(c logical.Column) bool { return expr.Equal(c.Ref(), e) }))
	}
	return positions
}

// viewDefault returns what the views give a column of the table that an INSERT leaves to its default. That is the default
// of the column's domain, if one of them shows the column. Otherwise it is nil, and the table decides.
func (w *writer) viewDefault(position int) *expr.Expr {
	column := w.table.Columns[position]
	if w.layers == nil || column.Default == nil || expr.DomainDefault(column.Type) == nil {
		return nil
	}
	// The innermost view shows every column that another does.
	innermost := *w
	innermost.layers = w.layers[len(w.layers)-1:]
	innermost.relation = innermost.layers[0].view
	if !slices.Contains(innermost.positionsInTable(), position) {
		return nil
	}
	return catalog.Column{Type: column.Type}.ImpliedValue()
}

// A conditionUse says what becomes of a view's condition in a copy of its plan.
type conditionUse func(layer, *logical.Filter) logical.Node

func keepCondition(_ layer, f *logical.Filter) logical.Node { return f }

func dropCondition(_ layer, f *logical.Filter) logical.Node { return f.Input }

// checkCondition makes a column of the condition, for the engine to check.
func (w *writer) checkCondition(l layer, f *logical.Filter) logical.Node {
	if l.checked {
		passes := w.define(&f.Input, "", expr.IsTrue(expr.And(f.Conds...)))
		w.checks = append(w.checks, ViewCheck{View: l.view.Name, Condition: passes.Ref()})
	}
	return f.Input
}

// through extends the plan at place, which yields rows of the table, and returns the columns that the statement's relation has for those.
func (w *writer) through(place *logical.Node, row []logical.Column, use conditionUse) []logical.Column {
	for _, l := range slices.Backward(w.layers) {
		var graft func(logical.Node) logical.Node
		graft = func(node logical.Node) logical.Node {
			switch n := node.(type) {
			case *logical.Scan, *logical.Ref:
				return logical.Extend(*place, logical.Aliases(logical.Defined(n), row)...)
			case *logical.Limit:
				return graft(n.Input)
			case *logical.Filter:
				n.Input = graft(n.Input)
				return use(l, n)
			}
			input := node.Inputs()[0]
			*input = graft(*input)
			return node
		}
		tree, renaming := w.columns.Clone(l.body.Node)
		*place = graft(tree)
		row = renaming.Columns(l.body.Cols)
	}
	return row
}

// definitions returns, in order, the computed columns of a tree that through has made.
func definitions(tree logical.Node) []logical.Def {
	if len(tree.Inputs()) == 0 {
		return nil
	}
	defs := definitions(*tree.Inputs()[0])
	if m, ok := tree.(*logical.Map); ok {
		defs = append(defs, m.Defs...)
	}
	return defs
}

// inlined is through for a row that is known only as it is written. It returns expressions over that row, and so makes those of the checks.
func (w *writer) inlined(row []logical.Column, use conditionUse) []field {
	if w.layers == nil {
		return fieldsOf(row)
	}
	var tree logical.Node = logical.OneRow()
	fields := fieldsOf(w.through(&tree, row, use))
	defs := definitions(tree)
	inline := func(e *expr.Expr) *expr.Expr {
		if e = logical.Inline(e, defs); e == nil || !logical.Reads(e).Within(logical.SetOf(row...)) {
			panic(sql.Unsupported("ON CONFLICT DO UPDATE through a view with a subquery or a very large expression"))
		}
		return e
	}
	for i := range fields {
		fields[i].value = inline(fields[i].value)
	}
	for i := range w.checks {
		w.checks[i].Condition = inline(w.checks[i].Condition)
	}
	return fields
}

// visibleRow returns the columns that the statement's relation has for the rows that it has written, and notes the checks of those.
func (w *writer) visibleRow() []field {
	switch {
	case w.after == nil:
		return fieldsOf(w.through(&w.node, w.before, dropCondition))
	case w.conflict != nil && w.conflict.Set != nil:
		return w.inlined(w.after, w.checkCondition)
	default:
		return fieldsOf(w.through(&w.node, w.after, w.checkCondition))
	}
}

// overTable makes an expression that reads positions in the statement's relation read those in its table.
func (w *writer) overTable(e *expr.Expr) *expr.Expr {
	return logical.Substitute(e, func(position int) *expr.Expr {
		column := w.relation.Columns[position]
		if w.positions[position] < 0 {
			panic(sql.Unsupported(`an ON CONFLICT target with the column "%s", which the view computes,`, column.Name))
		}
		return expr.Column(w.positions[position], column.Type)
	})
}

// leavesOutDefault reports whether an INSERT that gives a target only DEFAULT counts as not naming it.
// Through a view it does, so the target may be a second name for a column that is given a value.
func (w *writer) leavesOutDefault(t target) bool {
	return w.layers != nil && t.position >= 0 && len(t.path) == 0
}

// checkAssignable refuses a column that a view computes.
func (w *writer) checkAssignable(t target) {
	if t.position >= 0 {
		return
	}
	w.checkAnyAssignable()
	panic(sql.Errorf(sql.FeatureNotSupported, `cannot %s column "%s" of view "%s"`, verbs[w.action], t.column.Name, w.relation.Name).
		WithDetail("The view computes that column."))
}

// checkAnyAssignable refuses a view that computes all its columns.
func (w *writer) checkAnyAssignable() {
	if !slices.ContainsFunc(w.positions, func(position int) bool { return position >= 0 }) {
		panic(sql.Errorf(sql.ObjectNotInPrerequisiteState, `cannot %s view "%s"`, verbs[w.action], w.relation.Name).
			WithDetail("None of the view's columns is a column of its table."))
	}
}
