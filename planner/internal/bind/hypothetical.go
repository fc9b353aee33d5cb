package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// hypothetical binds rank(x) WITHIN GROUP and its kin: the rank that a row of
// x would have in the group. That is a matter of counting the rows before it.
func (b *binder) hypothetical(n *pg.FuncCall, s *scope) *expr.Expr {
	name, at := lastName(n.Funcname), n.Location
	given, order := b.exprs(n.Args, s), b.sortExprs(n.AggOrder, s)
	if len(given) != len(order) {
		panic(b.errorAt(at, sql.UndefinedFunction, "%s needs as many arguments as WITHIN GROUP has sort keys", name))
	}
	filter := b.condition(n.AggFilter, s, clause{"FILTER", s.level.clause.allows & subqueries}, "FILTER")
	aggregated := []*expr.Expr{filter}
	for _, key := range order {
		aggregated = append(aggregated, key.Expr)
	}
	count := func(where *expr.Expr, distinct ...*expr.Expr) *expr.Expr {
		c := aggregateCall{direct: given, aggregated: aggregated}
		c.AggregateCall, c.signature = b.resolveAggregate("count", distinct, at)
		c.Filter, c.Distinct = expr.And(filter, where), len(distinct) > 0
		return b.addAggregate(c, at, s)
	}
	plusOne := func(e *expr.Expr) *expr.Expr { return b.call(at, "+", e, expr.Int8(1)) }
	ratio := func(part, whole *expr.Expr) *expr.Expr {
		return b.call(at, "/", b.cast(part, sql.Float8.Type(), function.Implicit, at), whole)
	}
	before := b.sortsBefore(order, given, name == "cume_dist", at)
	switch name {
	case "rank":
		return plusOne(count(before))
	case "dense_rank":
		keys := make([]field, len(order))
		for i, key := range order {
			keys[i].value = key.Expr
		}
		return plusOne(count(before, b.record(keys, at)))
	case "percent_rank":
		return ratio(count(before), b.built(at)(expr.Greatest(count(nil), expr.Int8(1))))
	default:
		return ratio(plusOne(count(before)), plusOne(count(nil)))
	}
}

// sortsBefore returns whether a row comes before the given values in an order. tie is the answer for a peer.
func (b *binder) sortsBefore(order []logical.SortExpr, given []*expr.Expr, tie bool, at int32) *expr.Expr {
	var arms []*expr.Expr
	for i, key := range order {
		pair, _, err := expr.Unify("WITHIN GROUP", key.Expr, given[i])
		b.check(err, at)
		row, value := pair[0], b.built(at)(pair[1], nil)
		b.countRepeats(row, 3)
		op, deciding := "<", value
		if key.Desc {
			op = ">"
		}
		if key.NullsFirst {
			deciding = row
		}
		// Where they differ and only one is NULL, the comparison is NULL.
		arms = append(arms, b.built(at)(expr.Distinct(row, value)), b.built(at)(expr.Coalesce(b.call(at, op, row, value), expr.IsNull(deciding))))
	}
	return b.built(at)(expr.Case(append(arms, expr.Bool(tie))...))
}
