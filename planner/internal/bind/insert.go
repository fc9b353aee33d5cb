package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

func (w *writer) insert(n *pg.InsertStmt) {
	w.scope.level.enter(clause{"INSERT", subqueries})
	targets := w.insertTargets(n.Cols, w.scope)
	var given []*expr.Expr
	switch query := n.SelectStmt.GetSelectStmt(); {
	case query == nil:
		w.node = logical.OneRow()
	case isBareValues(query):
		given = w.insertValues(n, targets)
	default:
		r := w.query(query, w.scope.parent)
		w.checkLength(len(r.fields), n.Cols, targets, func(i int) int32 { return targetLocation(query, i) })
		w.node = r.node
		for i, f := range r.fields {
			given = append(given, w.inserted(f.value, targets[i], n.Override, targetLocation(query, i)))
		}
		if len(r.order.keys) > 0 && !r.order.incidental { // so that a sequence numbers the rows in order
			w.node = &logical.Limit{Input: w.node, Order: r.order.keys}
		}
	}
	row := w.insertedRow(targets, given)
	w.node = w.attach(w.node, row...)
	w.after = w.store(row)
	if n.OnConflictClause != nil {
		w.onConflict(n.OnConflictClause)
	}
}

func isBareValues(n *pg.SelectStmt) bool {
	return len(n.ValuesLists) > 0 && n.WithClause == nil && len(n.SortClause)+len(n.LockingClause) == 0 && n.LimitCount == nil && n.LimitOffset == nil
}

// insertTargets returns what takes the given values. Subscripts among them read s.
func (w *writer) insertTargets(nodes []*pg.Node, s *scope) (targets []target) {
	w.checkAnyAssignable()
	if len(nodes) == 0 {
		for _, position := range w.relation.Visible() {
			targets = append(targets, w.wholeColumn(position))
		}
	}
	for _, node := range nodes {
		t := w.target(node.GetResTarget(), s)
		if t.overlaps(targets) && slices.ContainsFunc(targets, func(other target) bool { return other.name == t.name }) {
			panic(w.errorAt(t.location, sql.DuplicateColumn, `column "%s" specified more than once`, t.name))
		}
		targets = append(targets, t)
	}
	return targets
}

// checkLength refuses a number of values that does not fit the targets, of which named were written. locate finds a value.
func (w *writer) checkLength(given int, named []*pg.Node, targets []target, locate func(int) int32) {
	if given > len(targets) {
		panic(w.errorAt(locate(len(targets)), sql.SyntaxError, "INSERT has more expressions than target columns"))
	}
	if given < len(named) {
		panic(w.errorAt(location(named[given]), sql.SyntaxError, "INSERT has more target columns than expressions"))
	}
}

// insertedRow returns the row in which the first targets have the given values. A column that is not
// named, or is given nil, has its default, and one of which only parts are named starts from NULL.
func (w *writer) insertedRow(targets []target, given []*expr.Expr) []*expr.Expr {
	row := make([]*expr.Expr, len(w.table.Columns))
	for position, parts := range byColumn(targets, given) {
		if len(parts) > 1 && slices.ContainsFunc(parts, func(a assignment) bool { return len(a.path) == 0 }) {
			panic(errAssignedTwice(w.table.Columns[position]))
		}
		row[position] = w.assignColumn(expr.Null(w.table.Columns[position].Type), parts)
	}
	for i, c := range w.table.Columns {
		if row[i] == nil {
			row[i] = w.assigned(w.viewDefault(i), c, -1)
		}
	}
	return row
}

// insertValues binds VALUES, each of which converts straight to its column's type, and returns its columns. One that is left out is nil.
func (w *writer) insertValues(n *pg.InsertStmt, targets []target) []*expr.Expr {
	defer w.scope.level.enter(clause{"VALUES", subqueries | sets})()
	lists := n.SelectStmt.GetSelectStmt().ValuesLists
	if len(lists) > 1 {
		w.scope.level.clause.allows = subqueries
	}
	rows := w.valueRows(lists, func(n *pg.Node) []*expr.Expr { return w.valuesOrDefault(n, w.scope) })
	w.checkLength(len(rows[0]), n.Cols, targets, func(i int) int32 { return targetLocation(n.SelectStmt.GetSelectStmt(), i) })
	cols, given := make([]logical.Column, len(rows[0])), make([]*expr.Expr, len(rows[0]))
	for j := range cols {
		cols[j] = w.columns.New(targets[j].column.Name, targets[j].valueType)
		allDefault := !slices.ContainsFunc(rows, func(row []*expr.Expr) bool { return row[j] != nil })
		if allDefault && w.leavesOutDefault(targets[j]) {
			for _, row := range rows {
				row[j] = expr.Null(cols[j].Type)
			}
			continue
		}
		given[j] = cols[j].Ref()
		for i, row := range rows {
			at := int32(-1)
			if items := lists[i].GetList().Items; len(items) == len(row) {
				at = location(items[j])
			}
			row[j] = w.inserted(row[j], targets[j], n.Override, at)
		}
	}
	w.node = w.valuesNode(cols, rows)
	return given
}

// inserted is convert for a value that an INSERT gives.
func (w *writer) inserted(e *expr.Expr, t target, override pg.OverridingKind, at int32) *expr.Expr {
	w.checkAssignable(t)
	c := t.column
	always := c.Identity == string(parser.IdentityAlways)
	switch {
	case e == nil:
	case c.Identity != "" && override == pg.OverridingKind_OVERRIDING_USER_VALUE:
		e = nil
	case isGenerated(c), always && override != pg.OverridingKind_OVERRIDING_SYSTEM_VALUE:
		err := sql.Errorf(sql.GeneratedAlways, `cannot insert a non-DEFAULT value into column "%s"`, c.Name).WithDetail("%s", whyGenerated(c))
		if always {
			err = err.WithHint("Use OVERRIDING SYSTEM VALUE to override.")
		}
		panic(err)
	}
	if e == nil && len(t.path) == 0 {
		e = w.viewDefault(t.position)
	}
	return w.convert(e, t, at)
}
