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

func (w *writer) insert(n *pg.InsertStmt) {
	positions := w.insertColumns(n.Cols)
	var given []*expr.Expr
	switch query := n.SelectStmt.GetSelectStmt(); {
	case query == nil:
		w.node = logical.OneRow()
	case isBareValues(query):
		given = w.insertValues(n, positions)
	default:
		r := w.query(query, w.scope.parent)
		w.checkLength(len(r.fields), n, positions)
		w.node = r.node
		for i, f := range r.fields {
			given = append(given, w.inserted(f.value, w.table.Columns[positions[i]], n.Override, targetLocation(query, i)))
		}
		if len(r.order.keys) > 0 && !r.order.incidental { // so that a sequence numbers the rows in order
			w.node = &logical.Limit{Input: w.node, Order: r.order.keys}
		}
	}
	row := make([]*expr.Expr, len(w.table.Columns))
	for i, c := range w.table.Columns {
		if j := slices.Index(positions[:len(given)], i); j >= 0 {
			row[i] = given[j]
		} else {
			row[i] = w.assigned(nil, c, -1)
		}
	}
	w.after = w.store(row)
	if n.OnConflictClause != nil {
		w.onConflict(n.OnConflictClause)
	}
}

func isBareValues(n *pg.SelectStmt) bool {
	return len(n.ValuesLists) > 0 && n.WithClause == nil && len(n.SortClause)+len(n.LockingClause) == 0 && n.LimitCount == nil && n.LimitOffset == nil
}

// insertColumns returns the positions of the columns that take the given values.
func (w *writer) insertColumns(nodes []*pg.Node) []int {
	if len(nodes) == 0 {
		return w.table.Visible()
	}
	var positions []int
	for _, node := range nodes {
		n := node.GetResTarget()
		position := w.targetColumn(n)
		if slices.Contains(positions, position) {
			panic(w.errorAt(n.Location, sql.DuplicateColumn, `column "%s" specified more than once`, n.Name))
		}
		positions = append(positions, position)
	}
	return positions
}

func (w *writer) checkLength(given int, n *pg.InsertStmt, positions []int) {
	if given > len(positions) {
		at := targetLocation(n.SelectStmt.GetSelectStmt(), len(positions))
		panic(w.errorAt(at, sql.SyntaxError, "INSERT has more expressions than target columns"))
	}
	if given < len(n.Cols) {
		panic(w.errorAt(location(n.Cols[given]), sql.SyntaxError, "INSERT has more target columns than expressions"))
	}
}

// insertValues binds VALUES, each of which converts straight to its column's type, and returns its columns.
func (w *writer) insertValues(n *pg.InsertStmt, positions []int) []*expr.Expr {
	defer w.scope.level.enter(clause{"VALUES", subqueries | sets})()
	lists := n.SelectStmt.GetSelectStmt().ValuesLists
	if len(lists) > 1 {
		w.scope.level.clause.allows = subqueries
	}
	rows := w.valueRows(lists, func(n *pg.Node) []*expr.Expr { return w.valuesOrDefault(n, w.scope) })
	w.checkLength(len(rows[0]), n, positions)
	cols := make([]logical.Column, len(rows[0]))
	for j := range cols {
		column := w.table.Columns[positions[j]]
		cols[j] = w.columns.New(column.Name, column.Type)
		for i, row := range rows {
			at := int32(-1)
			if items := lists[i].GetList().Items; len(items) == len(row) {
				at = location(items[j])
			}
			row[j] = w.inserted(row[j], column, n.Override, at)
		}
	}
	w.node = w.valuesNode(cols, rows)
	return values(fieldsOf(cols))
}

// inserted is assigned for a value that an INSERT gives.
func (w *writer) inserted(e *expr.Expr, c catalog.Column, override pg.OverridingKind, at int32) *expr.Expr {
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
	return w.assigned(e, c, at)
}

func (w *writer) onConflict(n *pg.OnConflictClause) {
	w.conflict = &Conflict{}
	if n.Infer != nil {
		w.conflict.Key = w.arbiter(n.Infer)
	}
	if n.Action != pg.OnConflictAction_ONCONFLICT_UPDATE {
		return
	}
	if n.Infer == nil {
		panic(w.errorAt(n.Location, sql.SyntaxError, "ON CONFLICT DO UPDATE requires inference specification or constraint name").
			WithHint("For example, ON CONFLICT (column_name)."))
	}
	w.existing, w.scope.level.confined = w.scan(w.table).Cols, true
	excluded := &item{name: "excluded", fields: objectFields(w.table, fieldsOf(w.after))}
	s := w.scope.with([]*item{w.item(w.existing), excluded})
	set := w.assignments(n.TargetList, w.existing, s)
	w.conflict.Where = w.condition(n.WhereClause, s, clause{"WHERE", subqueries}, "WHERE")
	exprs := append(slices.Clone(set), w.conflict.Where)
	w.checkIndependent(exprs, w.existing)
	w.node, w.conflict.Set = w.attach(w.node, exprs...), w.computed(set)
}

// checkIndependent refuses subqueries that read a row which is known only as it
// is written. The others run in the plan, whatever the conditions around them.
func (w *writer) checkIndependent(exprs []*expr.Expr, row []logical.Column) {
	for _, d := range w.pending(subqueries, exprs) {
		d.canFail = false
		if w.reads(d.column.Ref()).Meets(logical.SetOf(row...)) {
			panic(sql.Unsupported("a subquery that reads the stored row in INSERT ... ON CONFLICT DO UPDATE").
				WithHint(`Read "excluded" in its place, or use UPDATE.`))
		}
	}
}

// arbiter returns the unique key that ON CONFLICT names.
func (w *writer) arbiter(n *pg.InferClause) []int {
	var wanted []int
	for _, node := range n.IndexElems {
		key := node.GetIndexElem()
		if key.Expr != nil || len(key.Collation)+len(key.Opclass) > 0 || n.WhereClause != nil ||
			key.Ordering != pg.SortByDir_SORTBY_DEFAULT || key.NullsOrdering != pg.SortByNulls_SORTBY_NULLS_DEFAULT {
			panic(w.unsupported(n.Location, "an ON CONFLICT target that is more than a list of columns"))
		}
		if w.table.Column(key.Name) < 0 {
			panic(w.errorAt(n.Location, sql.UndefinedColumn, `column "%s" does not exist`, key.Name))
		}
		wanted = append(wanted, w.table.Column(key.Name))
	}
	for _, o := range w.uniqueKeys(w.table) {
		named := n.Conname != "" && (o.PrimaryKey == n.Conname || o.Constraint && o.Name == n.Conname)
		if named || slices.Equal(union(o.Key), union(wanted)) {
			return o.Key
		}
	}
	if n.Conname != "" {
		panic(sql.Errorf(sql.UndefinedObject, `constraint "%s" for table "%s" does not exist`, n.Conname, w.table.Name))
	}
	panic(sql.Errorf(sql.InvalidColumnReference, "there is no unique or exclusion constraint matching the ON CONFLICT specification"))
}
