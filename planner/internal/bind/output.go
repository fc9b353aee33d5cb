package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// output evaluates a selection's targets, and applies DISTINCT, ORDER BY and
// LIMIT. As in PostgreSQL, two kinds of target wait unless they are keys: sets
// until after a sorted DISTINCT ON, and volatile ones until after the sort and LIMIT.
func (b *binder) output(q *selection, n *pg.SelectStmt, distinct []int) *relation {
	b.evaluateWindows(q)
	b.applyQualify(q)
	var keys, steady, volatile []int
	for i, f := range q.targets {
		switch {
		case slices.Contains(distinct, i) || slices.ContainsFunc(q.sort, func(k sortKey) bool { return k.target == i }):
			keys = append(keys, i)
		case expr.Volatility(f.value) == function.Volatile && !b.holds(sets, f.value):
			volatile = append(volatile, i)
		default:
			steady = append(steady, i)
		}
	}
	if isDistinctOn(n.DistinctClause) && len(q.sort) > 0 && b.holds(sets, q.pick(steady)...) && !b.holds(sets, q.pick(keys)...) {
		b.project(q, keys)
		b.distinct(q, n.DistinctClause, distinct)
		b.project(q, steady)
	} else {
		b.project(q, union(keys, steady))
		b.distinct(q, n.DistinctClause, distinct)
	}
	order := b.order(q, n.LimitOption != pg.LimitOption_LIMIT_OPTION_WITH_TIES)
	b.limit(q, n, order, len(volatile)+len(q.locking) > 0)
	q.node = logical.Where(q.node, q.locking...)
	b.project(q, volatile)
	return &relation{node: q.node, fields: q.targets[:q.visible], order: order}
}

func (q *selection) pick(targets []int) []*expr.Expr {
	list := make([]*expr.Expr, len(targets))
	for j, i := range targets {
		list[j] = q.targets[i].value
	}
	return list
}

func (b *binder) evaluateWindows(q *selection) {
	calls := b.pending(windows, values(q.targets))
	for _, d := range calls {
		d.window.followOrder(q.inherited)
	}
	if slices.ContainsFunc(calls, func(d *deferred) bool { return d.window.sorts }) {
		q.inherited = ordering{}
	}
	q.node = b.attachWindows(q.node, calls)
}

// project evaluates some of the targets. Each becomes a column of its own that
// this level defines, but for those that have no type yet.
func (b *binder) project(q *selection, targets []int) {
	exprs := q.pick(targets)
	expands := b.holds(sets, exprs...)
	q.node = b.attach(q.node, exprs...)
	if unnest, ok := q.node.(*logical.Unnest); ok && expands {
		if q.inherited.incidental || len(q.inherited.keys) == 0 {
			q.inherited = b.within(q.inherited, yielded(unnest.Ordinality))
		} else {
			q.inherited.keys = slices.Concat(q.inherited.keys, yielded(unnest.Ordinality).keys)
		}
	}
	for _, i := range targets {
		e := q.targets[i].value
		switch {
		case e.Type == unknownType:
		case e.Op == expr.OpColumn && !q.taken[e.Index] && b.levelOf(e.Index) == q.level:
			q.taken[e.Index] = true
		default:
			q.targets[i].value = b.define(&q.node, q.targets[i].name, e).Ref()
		}
	}
}

// distinct keeps one row for each value of the targets on.
func (b *binder) distinct(q *selection, nodes []*pg.Node, on []int) {
	if len(on) == 0 {
		return
	}
	keys := make([]logical.Column, len(on))
	for j, i := range on {
		keys[j] = b.columns.Get(q.targets[i].value.Index)
	}
	if isDistinctOn(nodes) {
		order := slices.DeleteFunc(b.order(q, false).keys, func(o logical.Order) bool { return slices.Contains(keys, o.Col) })
		q.node = &logical.Limit{Input: q.node, Partition: keys, Order: order, Count: expr.Int8(1)}
	} else {
		groups := make([]logical.Column, len(keys))
		for i, key := range keys {
			groups[i] = b.newColumn(key.Name, key.Ref())
			q.targets[i].value = groups[i].Ref()
		}
		q.node = logical.Distinct(q.node, groups, keys)
	}
	q.inherited = ordering{}
}

// order returns the order of a selection whose sort keys are columns. Rows that
// sort alike may be left in the order in which a function yielded them.
func (b *binder) order(q *selection, breakTies bool) ordering {
	if len(q.sort) == 0 {
		return ordering{keys: slices.Clone(q.inherited.keys), incidental: q.inherited.incidental}
	}
	var o ordering
	for _, key := range q.sort {
		col := b.columns.Get(q.targets[key.target].value.Index)
		o.keys = append(o.keys, logical.Order{Col: col, Desc: key.desc, NullsFirst: key.nullsFirst})
	}
	if breakTies && q.inherited.incidental {
		o.keys = append(o.keys, q.inherited.keys...)
	}
	return o
}

// limit applies LIMIT and OFFSET. With sort set, the rows are put in order even if there is neither.
func (b *binder) limit(q *selection, n *pg.SelectStmt, order ordering, sort bool) {
	limit := &logical.Limit{
		Input: q.node, WithTies: n.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES,
		Offset: b.rowCount(n.LimitOffset, q.scope, "OFFSET"), Count: b.rowCount(n.LimitCount, q.scope, "LIMIT"),
	}
	if limit.WithTies && n.LimitCount.GetAConst().GetIsnull() {
		panic(sql.Errorf(sql.InvalidRowCountInLimit, "row count cannot be null in FETCH FIRST ... WITH TIES clause"))
	}
	if !order.incidental {
		limit.Order = slices.Clone(order.keys)
	}
	switch {
	case b.holds(subqueries, limit.Count, limit.Offset):
		// The bounds are checked here too, since a negative one is an error even if there is no row.
		bounds := b.attach(logical.OneRow(), limit.Count, limit.Offset)
		bounds = checkRowCount(checkRowCount(bounds, function.CheckedOffset, limit.Offset), function.CheckedLimit, limit.Count)
		q.node = &logical.Join{Kind: logical.Inner, Left: bounds, Right: limit}
	case limit.Count != nil || limit.Offset != nil || sort && len(limit.Order) > 0:
		q.node = limit
	}
}

// checkRowCount adds a filter that passes every row of input, unless it fails on rows, which may be nil.
func checkRowCount(input logical.Node, check string, rows *expr.Expr) logical.Node {
	if rows == nil {
		return input
	}
	return logical.Where(input, scalar.Same(scalar.Checked(check, rows), rows))
}
