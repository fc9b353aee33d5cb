package bind

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// aggregate groups a selection's rows, and makes its targets read the groups.
func (b *binder) aggregate(q *selection, g *groups, having *expr.Expr) {
	node := &logical.Aggregate{Input: b.attach(q.node, g.keys...)}
	r := &regrouping{binder: b, level: q.level, groups: g, node: node}
	for _, key := range g.keys {
		r.addGroup(key)
	}
	if len(g.sets) > 1 {
		node.SetIndex = b.columns.New("grouping set", sql.Int4.Type())
	}
	for _, c := range q.level.aggregates {
		// A subquery that reads none of the level's rows is the same for every group.
		direct := slices.DeleteFunc(slices.Clone(c.direct), func(e *expr.Expr) bool { return !b.readsRows(e, q.level) })
		node.Input = b.attachCall(node.Input, &c.AggregateCall)
		followOrder(&c.AggregateCall, c.signature, q.inherited)
		for _, e := range direct {
			r.rewrite(e) // which refuses a column that is not grouped
		}
		if len(g.sets) > 1 && len(direct) > 0 {
			r.regroupDirect(&c.AggregateCall, direct)
		}
		node.Calls = append(node.Calls, c.AggregateCall)
	}
	var defs []logical.Def
	for _, c := range q.level.groupings {
		defs = append(defs, logical.Def{Col: c.column, Expr: b.groupingValue(c, g, node.SetIndex)})
	}
	for i, f := range q.targets {
		if key, named := g.targets[i]; named {
			q.targets[i].value = node.Groups[key].Col.Ref()
		} else {
			q.targets[i].value = r.rewrite(f.value)
		}
	}
	if having != nil {
		having = r.rewrite(having)
	}
	if len(g.sets) > 1 {
		node.Sets = g.sets
	}
	q.node, q.inherited = b.filter(logical.Extend(node, defs...), having), ordering{}
}

// readsRows reports whether e reads a column of a level's FROM clause.
func (b *binder) readsRows(e *expr.Expr, l *level) bool {
	return slices.ContainsFunc(b.reads(e).Sorted(), func(id int) bool { return b.variables[id].level == l })
}

// A regrouping rewrites expressions over a level's rows into expressions over its groups.
type regrouping struct {
	*binder
	level  *level
	groups *groups
	node   *logical.Aggregate
}

func (r *regrouping) addGroup(key *expr.Expr) logical.Column {
	name := ""
	if key.Op == expr.OpColumn {
		name = r.columns.Get(key.Index).Name
	}
	col := r.newColumn(name, key)
	r.node.Groups = append(r.node.Groups, logical.Def{Col: col, Expr: key})
	r.postpone(&deferred{feature: aggregates, attached: true}, r.level, col)
	return col
}

func (r *regrouping) rewrite(e *expr.Expr) *expr.Expr {
	if e == nil || e.Op == expr.OpConst {
		return e
	}
	if i := r.groups.find(e); i >= 0 {
		return r.node.Groups[i].Col.Ref()
	}
	if e.Op != expr.OpColumn {
		rewritten := e.MapArgs(r.rewrite)
		if shape := r.shapeOf(e); shape != nil {
			r.records[rewritten] = shape
		}
		return rewritten
	}
	d := r.deferred[e.Index]
	switch {
	case r.levelOf(e.Index) != r.level, d != nil && (d.feature == aggregates || d.regrouped):
	case d == nil && r.mergesGroups(e):
		return r.rewrite(r.merged[e.Index])
	case d == nil:
		return r.dependent(e, `column "%s" must appear in the GROUP BY clause or be used in an aggregate function`).Ref()
	case d.attached:
		panic(r.errorAt(d.location, sql.GroupingError, "expression must appear in the GROUP BY clause or be used in an aggregate function"))
	default:
		r.rewriteDeferred(d)
	}
	return e
}

// regroupDirect makes the arguments before WITHIN GROUP read the columns of the groups, which are NULL outside their grouping sets.
// The call may read the same input columns for each row too, so the arguments are known by their nodes.
func (r *regrouping) regroupDirect(call *logical.AggregateCall, direct []*expr.Expr) {
	written := map[*expr.Expr]bool{}
	for _, arg := range direct {
		expr.Walk(arg, func(e *expr.Expr) bool {
			written[e] = true
			return true
		})
	}
	var regroup func(*expr.Expr) *expr.Expr
	regroup = func(e *expr.Expr) *expr.Expr {
		switch {
		case e == nil:
			return nil
		case written[e] && r.readsRows(e, r.level):
			return r.rewrite(e)
		default:
			return e.MapArgs(regroup)
		}
	}
	call.Args = slices.Clone(call.Args)
	for _, place := range expressions(call) {
		*place = regroup(*place)
	}
}

// mergesGroups reports whether USING has computed a column from others that are all grouped.
func (r *regrouping) mergesGroups(column *expr.Expr) bool {
	merged := r.merged[column.Index]
	return merged != nil && !expr.Contains(merged, func(e *expr.Expr) bool {
		return e.Op == expr.OpColumn && r.groups.find(e) < 0 && !r.mergesGroups(e)
	})
}

func (r *regrouping) rewriteDeferred(d *deferred) {
	d.regrouped = true
	for _, input := range d.inputs {
		*input = r.rewrite(*input)
	}
	if d.join == nil {
		return
	}
	renaming := logical.Renaming{}
	for _, id := range outerReads(d.join.Right).Sorted() {
		if r.variables[id].level != r.level {
			continue
		}
		e := mention(d.join.Right, r.columns.Get(id))
		if i := r.groups.find(e); i >= 0 {
			renaming[id] = r.node.Groups[i].Col
		} else {
			renaming[id] = r.dependent(e, `subquery uses ungrouped column "%s" from outer query`)
		}
	}
	for _, root := range logical.Roots(&d.join.Right) {
		renaming.Tree(*root)
	}
}

// mention returns an expression that reads c: one of n's own, whose location is known, if it has one.
func mention(n logical.Node, c logical.Column) *expr.Expr {
	found := c.Ref()
	logical.Walk(n, func(n logical.Node) {
		logical.Visit(n, logical.Visitor{Expr: func(place **expr.Expr) {
			expr.Walk(*place, func(e *expr.Expr) bool {
				if e.Op == expr.OpColumn && e.Index == c.ID {
					found = e
				}
				return true
			})
		}})
	})
	return found
}

// dependent groups by a column too if the groups hold its table's primary key, and fails otherwise.
func (r *regrouping) dependent(e *expr.Expr, complaint string) logical.Column {
	v := r.variables[e.Index]
	if !r.determines(v.item) {
		name := v.name
		if v.item.name != "" {
			name = v.item.name + "." + name
		}
		panic(r.errorAt(r.locationOf(e), sql.GroupingError, complaint, name))
	}
	for i, set := range r.groups.sets {
		r.groups.sets[i] = append(slices.Clip(set), len(r.groups.keys))
	}
	r.groups.keys = append(r.groups.keys, e)
	return r.addGroup(e)
}

// determines reports whether every grouping set holds an item's primary key.
func (r *regrouping) determines(it *item) bool {
	if it.scan == nil {
		return false
	}
	key := r.primaryKey(it.scan.Object)
	for _, position := range key {
		i := r.groups.find(it.scan.Cols[position].Ref())
		if slices.ContainsFunc(r.groups.sets, func(set []int) bool { return !slices.Contains(set, i) }) {
			return false
		}
	}
	return len(key) > 0
}

// primaryKey returns the columns of a table's primary key, or nil.
func (b *binder) primaryKey(table *catalog.Object) []int {
	for _, o := range b.uniqueKeys(table) {
		if o.PrimaryKey != "" {
			return o.Key
		}
	}
	return nil
}

// uniqueKeys returns the objects whose Key is unique in a table: it, unless it has a row id, and its indexes.
func (b *binder) uniqueKeys(table *catalog.Object) []*catalog.Object {
	if table.Kind != catalog.Table {
		return nil
	}
	return slices.DeleteFunc(append([]*catalog.Object{table}, b.Catalog.Indexes(table.ID)...), func(o *catalog.Object) bool {
		return !o.Unique || len(o.Key) == 0 || o.Columns[o.Key[0]].RowID
	})
}
