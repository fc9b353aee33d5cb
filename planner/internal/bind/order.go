package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// A sortKey sorts by one of a selection's targets.
type sortKey struct {
	target           int
	desc, nullsFirst bool
	location         int32
}

func (b *binder) orderBy(nodes []*pg.Node, q *selection) []sortKey {
	defer q.level.enter(clause{"ORDER BY", everything})()
	var keys []sortKey
	for _, n := range nodes {
		by := n.GetSortBy()
		key := sortKey{target: b.targetFor(by.Node, q, "ORDER BY"), location: location(by.Node)}
		key.desc, key.nullsFirst = b.direction(by)
		b.checkComparable(q.targets[key.target].value.Type, "ordering", key.location)
		if !slices.ContainsFunc(keys, func(k sortKey) bool { return k.target == key.target }) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (b *binder) direction(n *pg.SortBy) (desc, nullsFirst bool) {
	desc = n.SortbyDir == pg.SortByDir_SORTBY_DESC
	if n.SortbyDir == pg.SortByDir_SORTBY_USING {
		op := lastName(n.UseOp)
		desc = plainComparison(op) == ">"
		if !desc && plainComparison(op) != "<" {
			panic(b.errorAt(n.Location, sql.WrongObjectType, "operator %s is not a valid ordering operator", op))
		}
	}
	if n.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_DEFAULT {
		return desc, desc
	}
	return desc, n.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST
}

// sortExprs binds the ORDER BY of an aggregate or window, which knows no output names.
func (b *binder) sortExprs(nodes []*pg.Node, s *scope) []logical.SortExpr {
	var keys []logical.SortExpr
	for _, n := range nodes {
		by := n.GetSortBy()
		key := logical.SortExpr{Expr: b.typed(b.expr(by.Node, s))}
		key.Desc, key.NullsFirst = b.direction(by)
		b.checkComparable(key.Expr.Type, "ordering", location(by.Node))
		keys = append(keys, key)
	}
	return keys
}

// checkComparable refuses a type that has no "ordering" or no "equality".
func (b *binder) checkComparable(t sql.Type, need string, at int32) {
	if !function.Comparable(t) {
		panic(b.errorAt(at, sql.UndefinedFunction, "could not identify an %s operator for type %s", need, t.Base()))
	}
}

// targetFor returns the index of the target that n names or computes, and adds one if there is none.
func (b *binder) targetFor(n *pg.Node, q *selection, construct string) int {
	i, ok := b.namedTarget(n, q, construct)
	if !ok {
		e := b.typed(b.expr(n, q.scope))
		if i = slices.IndexFunc(q.targets, func(f field) bool { return b.sameValue(f.value, e) }); i < 0 {
			i, q.targets = len(q.targets), append(q.targets, field{value: e})
		}
	}
	if len(q.targets) > maxOutputs {
		panic(sql.Errorf(sql.TooManyColumns, "target lists can have at most %d entries", maxOutputs))
	}
	q.targets[i].value = b.typed(q.targets[i].value)
	return i
}

// namedTarget resolves an output column's bare name or position. It also
// knows the text of one that holds a subquery, which binding again would not make equal.
func (b *binder) namedTarget(n *pg.Node, q *selection, construct string) (int, bool) {
	if c := n.GetAConst(); c != nil {
		if c.GetIval() == nil {
			panic(b.errorAt(c.Location, sql.SyntaxError, "non-integer constant in %s", construct))
		}
		position := int(c.GetIval().Ival)
		if position < 1 || position > q.visible {
			panic(b.errorAt(c.Location, sql.InvalidColumnReference, "%s position %d is not in select list", construct, position))
		}
		return position - 1, true
	}
	name, found := bareName(n), -1
	for i, f := range q.targets[:q.visible] {
		switch {
		case name == "" && f.written != nil && b.holds(subqueries, f.value) && sameSyntax(n.ProtoReflect(), f.written.Val.ProtoReflect()):
			return i, true
		case name == "" || f.name != name:
		case found < 0:
			found = i
		case !b.sameValue(f.value, q.targets[found].value):
			panic(b.errorAt(location(n), sql.AmbiguousColumn, `%s "%s" is ambiguous`, construct, name))
		}
	}
	if found >= 0 {
		b.trace.key(location(n), q.level, found)
	}
	return found, found >= 0
}

func isDistinctOn(nodes []*pg.Node) bool { return len(nodes) > 0 && nodes[0].Node != nil }

// distinctTargets returns the targets that DISTINCT or DISTINCT ON compares.
func (b *binder) distinctTargets(nodes []*pg.Node, q *selection) []int {
	var on []int
	switch {
	case len(nodes) == 0:
	case isDistinctOn(nodes):
		on = b.distinctOnTargets(nodes, q)
	case q.visible == 0:
		panic(sql.Errorf(sql.SyntaxError, "SELECT DISTINCT must have at least one column"))
	default:
		for _, key := range q.sort {
			if key.target >= q.visible {
				panic(b.errorAt(key.location, sql.InvalidColumnReference, "for SELECT DISTINCT, ORDER BY expressions must appear in select list"))
			}
		}
		for i := range q.visible {
			q.targets[i].value = b.typed(q.targets[i].value)
			on = append(on, i)
		}
	}
	for _, i := range on {
		b.checkComparable(q.targets[i].value.Type, "equality", q.targets[i].location())
	}
	return on
}

func (b *binder) distinctOnTargets(nodes []*pg.Node, q *selection) []int {
	defer q.level.enter(clause{"DISTINCT ON", everything})()
	var on []int
	var locations []int32
	for _, n := range nodes {
		if i := b.targetFor(n, q, "DISTINCT ON"); !slices.Contains(on, i) {
			on, locations = append(on, i), append(locations, location(n))
		}
	}
	leading := slices.IndexFunc(q.sort, func(k sortKey) bool { return !slices.Contains(on, k.target) })
	for j, i := range on {
		if leading >= 0 && !slices.ContainsFunc(q.sort[:leading], func(k sortKey) bool { return k.target == i }) {
			panic(b.errorAt(locations[j], sql.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions"))
		}
	}
	return on
}

// rowCount binds the argument of LIMIT or OFFSET. It returns nil for none and for NULL.
func (b *binder) rowCount(n *pg.Node, s *scope, construct string) *expr.Expr {
	if n == nil {
		return nil
	}
	defer s.level.enter(clause{construct, subqueries})()
	e := b.argument(b.expr(n, s), sql.Int8.Type(), construct, location(n))
	b.checkNoVariables(e, s.level, construct)
	if e.IsNull() {
		return nil
	}
	return e
}

// argument coerces e to the type that a construct takes.
func (b *binder) argument(e *expr.Expr, t sql.Type, construct string, at int32) *expr.Expr {
	if !function.CanCoerce(e.Type, t, function.Assignment) {
		panic(b.errorAt(at, sql.DatatypeMismatch, "argument of %s must be type %s, not type %s", construct, t, e.Type.Base()))
	}
	return b.cast(e, t, function.Assignment, at)
}

func (b *binder) checkNoVariables(e *expr.Expr, l *level, construct string) {
	for id := range b.reads(e) {
		if b.variables[id].level == l {
			panic(b.errorAt(b.locationOf(e), sql.InvalidColumnReference, "argument of %s must not contain variables", construct))
		}
	}
}

// sortResult applies n's ORDER BY and LIMIT to a set operation's rows, or to
// those of VALUES, which have a name and can be sorted by any expression.
func (b *binder) sortResult(r *relation, n *pg.SelectStmt, outer *scope, name string) *relation {
	if len(n.SortClause) == 0 && n.LimitCount == nil && n.LimitOffset == nil {
		return r
	}
	s := newScope(outer)
	b.trace.level(n, s.level)
	s.items = []*item{{name: name, fields: r.fields}}
	b.addItem(s.items[0], s.level)
	q := &selection{scope: s, node: r.node, targets: slices.Clone(r.fields), visible: len(r.fields), taken: logical.Set{}}
	q.sort = b.orderBy(n.SortClause, q)
	for _, key := range q.sort {
		if key.target >= q.visible && (name == "" || len(s.level.aggregates) > 0) {
			panic(b.errorAt(key.location, sql.FeatureNotSupported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause").
				WithDetail("Only result column names can be used, not expressions or functions.").
				WithHint("Add the expression/function to every SELECT, or move the UNION into a FROM clause."))
		}
	}
	return b.output(q, n, nil)
}
