package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// A Write is a bound INSERT, UPDATE, DELETE or MERGE: a query that yields the
// rows to write. planner.Write documents the fields.
type Write struct {
	*Query
	Table     *catalog.Object
	Action    parser.Action
	Old, New  int
	Returning []*expr.Expr
	Conflict  *Conflict
	Merge     *Merge
	Views     []*catalog.Object
	Checks    []ViewCheck
}

// A Conflict is a bound ON CONFLICT clause. planner.Conflict documents the fields.
type Conflict struct {
	Arbiters []catalog.ID
	Set      []*expr.Expr
	Where    *expr.Expr
}

// A writer is a DML statement while it is bound.
type writer struct {
	*binder
	scope *scope
	// relation is what the statement names. That is the table, or else the first of the layers.
	relation, table *catalog.Object
	layers          []layer
	// positions gives the table's column for each of the relation's, or -1 for one that a view computes.
	positions []int
	checks    []ViewCheck
	name      *pg.RangeVar
	action    parser.Action
	node      logical.Node
	// others are the items of FROM or USING, or the source of a MERGE.
	others []*item
	// before and after are the stored row and the row to store, where there is one.
	before, after []logical.Column
	// conflict, if any, reads the row in the way as the columns existing.
	conflict *Conflict
	existing []logical.Column
	// merged is set for a MERGE, whose rows have their actions in the column mergeAction.
	merged      *Merge
	mergeAction logical.Column
}

// Change binds an INSERT, UPDATE, DELETE or MERGE.
func Change(ctx Context, statement *parser.Write) (*Write, error) {
	return inferring(ctx, statement.Tree, func(b *binder) *Write {
		b.outermostWith = withClause(statement.Node)
		write, _ := b.write(statement.Node, nil)
		b.complete(write.Query)
		return write
	})
}

// write binds a statement that changes rows inside outer, which may be nil. It also returns the fields of its RETURNING.
func (b *binder) write(node *pg.Node, outer *scope) (*Write, []field) {
	with := withClause(node)
	if node.GetMergeStmt() != nil && with.GetRecursive() {
		panic(sql.Errorf(sql.SyntaxError, "WITH RECURSIVE is not supported for MERGE statement"))
	}
	outer = b.with(with, outer)
	switch n := node.Node.(type) {
	case *pg.Node_InsertStmt:
		s := n.InsertStmt
		w := b.newWriter(parser.Insert, s.Relation, outer)
		w.insert(s)
		return w.finish(s.ReturningList)
	case *pg.Node_UpdateStmt:
		s := n.UpdateStmt
		w := b.newWriter(parser.Update, s.Relation, outer)
		w.choose(s.FromClause, s.WhereClause)
		row := w.assignments(s.TargetList, w.before, w.scope)
		w.node = b.attach(w.node, row...)
		w.after = w.store(row)
		return w.finish(s.ReturningList)
	case *pg.Node_MergeStmt:
		s := n.MergeStmt
		w := b.newWriter(parser.Merge, s.Relation, outer)
		w.merge(s)
		return w.finish(s.ReturningList)
	default:
		s := node.GetDeleteStmt()
		w := b.newWriter(parser.Delete, s.Relation, outer)
		w.choose(s.UsingClause, s.WhereClause)
		return w.finish(s.ReturningList)
	}
}

var verbs = map[parser.Action]string{parser.Insert: "insert into", parser.Update: "update", parser.Delete: "delete from", parser.Merge: "merge into"}

func (b *binder) newWriter(action parser.Action, name *pg.RangeVar, outer *scope) *writer {
	known := len(b.binding.Reads)
	table, _ := b.object(name)
	if len(b.binding.Reads) > known {
		delete(b.binding.Reads, table.ID) // until a column of it is read
	}
	switch {
	case table.Kind == catalog.System:
		panic(sql.Errorf(sql.InsufficientPrivilege, "permission denied for table %s", table.Name))
	case action == parser.Merge && (table.Kind == catalog.MaterializedView || table.Kind == catalog.Sequence):
		panic(sql.Unsupported(`MERGE into the %s "%s"`, table.Kind, table.Name))
	case table.Kind != catalog.Table && table.Kind != catalog.View:
		panic(sql.Errorf(sql.WrongObjectType, `cannot change %s "%s"`, table.Kind, table.Name))
	}
	w := &writer{binder: b, scope: newScope(outer), relation: table, table: table, name: name, action: action}
	w.enterViews()
	return w
}

// item returns a row of the relation under the name that the statement gives it.
func (w *writer) item(row []field) *item {
	it := &item{name: w.name.Relname, schema: w.relation.Schema, rowOf: w.relation.ID, fields: objectFields(w.relation, row)}
	it.written = w.relation.Kind == catalog.Table
	applyAlias(it, w.name.Alias)
	w.addItem(it, w.scope.level)
	return it
}

// storedRows returns the relation's rows, of which w.before then has the table's columns.
func (w *writer) storedRows() *from {
	scan := w.scan(w.table)
	w.before = scan.Cols
	rows := &from{node: scan}
	rows.items = []*item{w.item(fieldsOf(w.through(&rows.node, scan.Cols, keepCondition)))}
	return rows
}

// choose finds the stored rows that an UPDATE or DELETE changes.
func (w *writer) choose(others []*pg.Node, where *pg.Node) {
	stored := w.storedRows()
	target := stored.items
	w.node = stored.node
	if len(others) > 0 {
		from := w.fromList(others, w.scope)
		checkDistinct(target, from.items)
		w.node, w.others = &logical.Join{Kind: logical.Inner, Left: stored.node, Right: from.node}, from.items
	}
	w.scope = w.scope.with(target, w.others)
	if where.GetCurrentOfExpr() != nil {
		panic(sql.Unsupported("WHERE CURRENT OF"))
	}
	w.node = w.filter(w.node, w.condition(where, w.scope, clause{"WHERE", subqueries}, "WHERE"))
	if len(others) > 0 { // a row that joins several times is changed once
		once := &logical.Limit{Input: w.node, Count: expr.Int8(1)}
		for _, position := range w.table.Key {
			once.Partition = append(once.Partition, w.before[position])
		}
		w.node = once
	}
}

// assignments returns the row that SET makes of row, without its computed columns' new values.
func (w *writer) assignments(nodes []*pg.Node, row []logical.Column, s *scope) []*expr.Expr {
	defer s.level.enter(clause{"UPDATE", subqueries})()
	var assigned []target
	var given []*expr.Expr
	var multiple []*expr.Expr // the values of (a, b) = ..., with nil for DEFAULT
	for _, node := range nodes {
		n := node.GetResTarget()
		t := w.target(n, s)
		w.checkAssignable(t)
		column := t.column
		if t.overlaps(assigned) {
			panic(errAssignedTwice(column))
		}
		assigned = append(assigned, t)
		var e *expr.Expr
		if ref := n.Val.GetMultiAssignRef(); ref == nil {
			e = w.valueOrDefault(n.Val, s)
		} else {
			if ref.Colno == 1 {
				multiple = w.multipleValues(ref, s)
			}
			e = multiple[ref.Colno-1]
		}
		if e == nil && len(w.layers) > 0 && len(t.path) == 0 {
			// A view's column has only its type's default. Unlike INSERT, SET does not go on to the table's.
			e = catalog.Column{Type: column.Type}.ImpliedValue()
		}
		if e != nil && (isGenerated(column) || column.Identity == string(parser.IdentityAlways)) {
			panic(sql.Errorf(sql.GeneratedAlways, `column "%s" can only be updated to DEFAULT`, column.Name).WithDetail("%s", whyGenerated(column)))
		}
		given = append(given, w.convert(e, t, location(n.Val)))
	}
	result := values(fieldsOf(row))
	for position, parts := range byColumn(assigned, given) {
		if !w.table.Columns[position].ProcessingTime {
			result[position] = w.assignColumn(result[position], parts)
		}
	}
	return result
}

// valueOrDefault binds an expression, or returns nil for DEFAULT.
func (w *writer) valueOrDefault(n *pg.Node, s *scope) *expr.Expr {
	if n.GetSetToDefault() != nil {
		return nil
	}
	return w.expr(n, s)
}

// valuesOrDefault is valueOrDefault in a list, where t.* stands for t's columns.
func (w *writer) valuesOrDefault(n *pg.Node, s *scope) []*expr.Expr {
	if fields, ok := w.expand(n, s); ok {
		return values(fields)
	}
	return []*expr.Expr{w.valueOrDefault(n, s)}
}

func (w *writer) multipleValues(n *pg.MultiAssignRef, s *scope) []*expr.Expr {
	var list []*expr.Expr
	if link := n.Source.GetSubLink(); link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK {
		list = values(w.rowSubquery(link, s))
	} else if n.Source.GetRowExpr() == nil {
		panic(w.errorAt(location(n.Source), sql.FeatureNotSupported, "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression"))
	}
	for _, arg := range n.Source.GetRowExpr().GetArgs() {
		list = append(list, w.valuesOrDefault(arg, s)...)
	}
	if len(list) != int(n.Ncolumns) {
		panic(w.errorAt(location(n.Source), sql.SyntaxError, "number of columns does not match number of values"))
	}
	return list
}

func isGenerated(c catalog.Column) bool { return c.Computed != nil || c.ProcessingTime }

func whyGenerated(c catalog.Column) string {
	if isGenerated(c) {
		return `Column "` + c.Name + `" is a generated column.`
	}
	return `Column "` + c.Name + `" is an identity column defined as GENERATED ALWAYS.`
}

// assigned converts e for storing in a column. A nil e stands for the column's default.
func (b *binder) assigned(e *expr.Expr, c catalog.Column, at int32) *expr.Expr {
	switch {
	case e == nil:
		e = c.ImpliedValue()
	case e.Type != c.Type && !function.CanCoerce(e.Type, c.Type, function.Assignment):
		panic(b.errorAt(at, sql.DatatypeMismatch, `column "%s" is of type %s but expression is of type %s`, c.Name, c.Type.WithTypmod(-1), e.Type.WithTypmod(-1)).
			WithHint("You will need to rewrite or cast the expression."))
	}
	return retyped(b.cast(e, c.Type, function.Assignment, at), c.Type)
}

// computed returns row with the values of its computed columns.
func (w *writer) computed(row []*expr.Expr) []*expr.Expr {
	row = slices.Clone(row)
	for i, c := range w.table.Columns {
		if c.Computed != nil && !c.Hidden {
			row[i] = retyped(logical.Substitute(expr.Unstyled(c.Computed), func(position int) *expr.Expr { return row[position] }), c.Type)
		}
	}
	return row
}

// store makes columns of a row to store, and completes it.
func (w *writer) store(row []*expr.Expr) []logical.Column {
	cols := make([]logical.Column, len(row))
	for i, c := range w.table.Columns {
		cols[i] = w.define(&w.node, c.Name, row[i])
	}
	for i, e := range w.computed(values(fieldsOf(cols))) {
		if w.table.Columns[i].Computed != nil {
			cols[i] = w.define(&w.node, cols[i].Name, e)
		}
	}
	return cols
}

// finish binds RETURNING, and lays out the plan's rows: the stored row, the
// row to store, and whatever else the engine's expressions read.
func (w *writer) finish(returning []*pg.Node) (*Write, []field) {
	result := &Write{Table: w.table, Action: w.action, Old: -1, New: -1, Conflict: w.conflict, Merge: w.merged}
	if w.before != nil {
		result.Old = 0
	}
	if w.after != nil {
		result.New = len(w.before)
	}
	fields := w.returning(returning, w.visibleRow())
	result.Returning = values(fields)
	places := make([]**expr.Expr, 0, len(fields))
	for i := range result.Returning {
		places = append(places, &result.Returning[i])
	}
	for _, l := range w.layers {
		result.Views = append(result.Views, l.view)
	}
	result.Checks = w.checks
	for i := range result.Checks {
		places = append(places, &result.Checks[i].Condition)
	}
	if w.conflict != nil {
		for i := range w.conflict.Set {
			places = append(places, &w.conflict.Set[i])
		}
		places = append(places, &w.conflict.Where)
	}
	output := slices.Concat(w.before, w.after)
	if w.merged != nil {
		w.merged.Column, output = len(output), append(output, w.mergeAction)
	}
	result.Query = w.binder.finish(w.node, w.layOut(output, places), fields)
	return result, fields
}

func (w *writer) returning(nodes []*pg.Node, row []field) []field {
	if len(nodes) == 0 {
		return nil
	}
	s := w.scope.with([]*item{w.item(row)}, w.others)
	if w.merged != nil {
		s = w.scope.with(w.others, s.items[:1])
		s.level.mergeAction = w.mergeAction
	}
	fields := w.targetList(nodes, s, clause{"RETURNING", subqueries})
	if len(fields) == 0 {
		panic(w.errorAt(location(nodes[0]), sql.SyntaxError, "RETURNING must have at least one column"))
	}
	for i, f := range fields {
		fields[i].value = w.typed(f.value)
	}
	if w.conflict != nil && w.conflict.Set != nil {
		w.checkReturning(values(fields))
	}
	w.node = w.attach(w.node, values(fields)...)
	return fields
}

// layOut adds to output the other columns that the expressions at places read,
// and makes those read positions in output followed by the existing row.
func (w *writer) layOut(output []logical.Column, places []**expr.Expr) []logical.Column {
	known := logical.SetOf(slices.Concat(output, w.existing)...)
	for _, id := range logical.Reads(contents(places)...).Sorted() {
		if !known[id] {
			output = append(output, w.columns.Get(id))
		}
	}
	row := slices.Concat(output, w.existing)
	for _, place := range places {
		*place = byPosition(*place, row)
	}
	return output
}

// byPosition makes e read positions in cols in place of ids.
func byPosition(e *expr.Expr, cols []logical.Column) *expr.Expr {
	return logical.Substitute(e, func(id int) *expr.Expr {
		i := slices.IndexFunc(cols, func(c logical.Column) bool { return c.ID == id })
		return expr.Column(i, cols[i].Type)
	})
}
