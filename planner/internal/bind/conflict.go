package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// The engine finds the row in an insertion's way, and evaluates DO UPDATE over that. Subqueries can
// only run in the plan, so if one reads that row, the plan looks it up too. It also does if one can fail,
// to run that only for rows that conflict. Both find the same row, unless the statement has itself written the key, which is an error.

func (w *writer) onConflict(n *pg.OnConflictClause) {
	w.conflict = &Conflict{}
	if n.Infer != nil {
		w.conflict.Arbiters = w.arbiters(n.Infer)
	}
	if n.Action != pg.OnConflictAction_ONCONFLICT_UPDATE {
		return
	}
	if n.Infer == nil {
		panic(w.errorAt(n.Location, sql.SyntaxError, "ON CONFLICT DO UPDATE requires inference specification or constraint name").
			WithHint("For example, ON CONFLICT (column_name)."))
	}
	stored := w.scan(w.table)
	w.existing, w.scope.level.confined = stored.Cols, true
	excluded := &item{name: "excluded", rowOf: w.relation.ID, fields: objectFields(w.relation, fieldsOf(w.through(&w.node, w.after, dropCondition)))}
	s := w.scope.with([]*item{w.item(w.inlined(w.existing, dropCondition)), excluded})
	set := w.assignments(n.TargetList, w.existing, s)
	where := w.condition(n.WhereClause, s, clause{"WHERE", subqueries}, "WHERE")
	w.conflict.Set, w.conflict.Where = w.computed(set), where
	exprs := append(slices.Clone(set), where)
	key, readsStored := w.soleArbiter(), w.subqueryReads(exprs, w.existing)
	if key == nil && readsStored {
		panic(sql.Unsupported("a subquery that reads the stored row, where ON CONFLICT names several partial indexes,"))
	}
	needsGuard := slices.ContainsFunc(w.pending(subqueries, exprs), func(d *deferred) bool { return d.canFail })
	switch {
	case !readsStored && !needsGuard:
		w.node = w.attach(w.node, exprs...)
	case key == nil:
		w.attachForSeveralKeys(set, where)
	default:
		w.attachForKey(stored, key, set, where)
	}
}

// attachForKey has the subqueries of DO UPDATE run for the rows that reach them, where one key decides what conflicts.
func (w *writer) attachForKey(stored *logical.Scan, key *catalog.Object, set []*expr.Expr, where *expr.Expr) {
	w.node = w.joinStored(stored, key)
	reached := &guard{test: expr.IsNotNull, subject: stored.Cols[w.table.Key[0]].Ref(), holds: true}
	if where != nil {
		w.node = w.attachGuarded(w.node, where, reached)
		reached = &guard{outer: reached, test: expr.IsTrue, subject: where, holds: true}
	}
	for _, e := range set {
		w.node = w.attachGuarded(w.node, e, reached)
	}
}

// attachForSeveralKeys is attachForKey for keys that may each have another row in the way. The plan cannot
// know which of those the engine will update, so a condition that reads the stored row guards no subquery.
func (w *writer) attachForSeveralKeys(set []*expr.Expr, where *expr.Expr) {
	var found []*expr.Expr
	for _, key := range w.arbiterKeys() {
		stored := w.scan(w.table)
		w.node = w.joinStored(stored, key)
		found = append(found, expr.IsNotNull(stored.Cols[w.table.Key[0]].Ref()))
	}
	reached := &guard{test: expr.IsTrue, subject: expr.Or(found...), holds: true}
	readsStored := func(e *expr.Expr) bool { return w.reads(e).Meets(logical.SetOf(w.existing...)) }
	attach := func(e *expr.Expr) {
		if !readsStored(e) {
			w.node = w.attachGuarded(w.node, e, reached)
			return
		}
		for _, d := range w.pending(subqueries, []*expr.Expr{e}) {
			w.node = w.attachGuarded(w.node, d.column.Ref(), reached)
		}
	}
	if where != nil {
		attach(where)
		if !readsStored(where) {
			reached = &guard{outer: reached, test: expr.IsTrue, subject: where, holds: true}
		}
	}
	for _, e := range set {
		attach(e)
	}
}

// subqueryReads reports whether a subquery of some expressions reads a row.
func (w *writer) subqueryReads(exprs []*expr.Expr, row []logical.Column) bool {
	return slices.ContainsFunc(w.pending(subqueries, exprs), func(d *deferred) bool {
		return w.reads(d.column.Ref()).Meets(logical.SetOf(row...))
	})
}

// joinStored joins each proposed row to the stored one with the same key, if there is one.
func (w *writer) joinStored(stored *logical.Scan, key *catalog.Object) logical.Node {
	over := func(e *expr.Expr, row []logical.Column) *expr.Expr {
		return logical.Substitute(e, func(position int) *expr.Expr { return row[position].Ref() })
	}
	j := &logical.Join{Kind: logical.Left, Left: w.node, Right: stored}
	if key.Predicate != nil {
		j.Right = logical.Where(stored, over(key.Predicate.Value, stored.Cols))
		j.On = append(j.On, over(key.Predicate.Value, w.after))
	}
	for _, column := range key.Key {
		proposed, taken := over(key.KeyPart(column), w.after), over(key.KeyPart(column), stored.Cols)
		if key.Predicate != nil { // The key need not be computable for a row outside the index.
			proposed = branches(over(key.Predicate.Value, w.after), proposed, expr.Null(proposed.Type))
		}
		if key.NullsNotDistinct {
			j.On = append(j.On, w.built(-1)(expr.NotDistinct(proposed, taken)))
		} else {
			j.On = append(j.On, w.call(-1, "=", proposed, taken))
		}
	}
	return j
}

// arbiterKeys returns the unique keys that ON CONFLICT names.
func (w *writer) arbiterKeys() []*catalog.Object {
	return slices.DeleteFunc(w.uniqueKeys(w.table), func(o *catalog.Object) bool { return !slices.Contains(w.conflict.Arbiters, o.ID) })
}

// soleArbiter returns one of the unique keys that ON CONFLICT names, such that any conflict in the others is one in it too.
// It returns nil if several partial indexes leave no such key.
func (w *writer) soleArbiter() *catalog.Object {
	keys := w.arbiterKeys()
	for _, key := range keys {
		missed := func(other *catalog.Object) bool {
			return other != key && (key.Predicate != nil || other.NullsNotDistinct && !key.NullsNotDistinct)
		}
		if !slices.ContainsFunc(keys, missed) {
			return key
		}
	}
	return nil
}

// checkReturning refuses subqueries that read the written row, which DO UPDATE makes only as it is written.
// The others run in the plan, whatever the conditions around them.
func (w *writer) checkReturning(exprs []*expr.Expr) {
	if w.subqueryReads(exprs, w.after) {
		panic(sql.Unsupported("a subquery that reads the written row in the RETURNING of ON CONFLICT DO UPDATE").
			WithHint("Put the INSERT in a WITH, and the subquery in the SELECT that reads it."))
	}
	for _, e := range exprs {
		w.unguard(e)
	}
}
