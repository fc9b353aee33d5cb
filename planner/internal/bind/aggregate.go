package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
)

type aggregateCall struct {
	logical.AggregateCall
	signature *aggregate.Signature
	// direct holds the arguments before WITHIN GROUP, which must be the same for a whole group.
	direct []*expr.Expr
	// aggregated holds, for such a call, the sort keys and the filter. They alone decide whose rows it is over.
	aggregated []*expr.Expr
}

// expressions returns the places of all that a call evaluates.
func expressions(c *logical.AggregateCall) []**expr.Expr {
	places := []**expr.Expr{&c.Filter}
	for i := range c.Args {
		places = append(places, &c.Args[i])
	}
	for i := range c.Order {
		places = append(places, &c.Order[i].Expr)
	}
	return places
}

func sameCall(a, b logical.AggregateCall) bool {
	return a.Func == b.Func && a.Distinct == b.Distinct && slices.EqualFunc(a.Args, b.Args, expr.Equal) &&
		expr.Equal(a.Filter, b.Filter) && sameOrder(a.Order, b.Order)
}

func sameOrder(a, b []logical.SortExpr) bool {
	return slices.EqualFunc(a, b, func(a, b logical.SortExpr) bool {
		return a.Desc == b.Desc && a.NullsFirst == b.NullsFirst && expr.Equal(a.Expr, b.Expr)
	})
}

func (b *binder) resolveAggregate(name string, args []*expr.Expr, at int32) (logical.AggregateCall, *aggregate.Signature) {
	if argExtremes[name] != "" {
		return b.resolveArgExtreme(name, args, at)
	}
	signature, match, err := aggregate.Resolve(name, expr.Types(args))
	b.check(err, at)
	coerced, err := expr.Arguments(match, args)
	for i := range coerced {
		coerced[i] = b.typed(b.built(at)(coerced[i], nil))
	}
	if err != nil {
		b.check(err, b.blame(err, at, args))
	}
	return logical.AggregateCall{Col: b.columns.New(name, match.Type), Func: signature.ID, Args: coerced}, signature
}

// callOfRows binds what aggregates and window functions have in common.
func (b *binder) callOfRows(n *pg.FuncCall, s *scope) aggregateCall {
	leave := s.level.enter(clause{s.level.clause.name, s.level.clause.allows | aggregates | windows | sets})
	args, argNames := b.arguments(n, s)
	order := b.sortExprs(n.AggOrder, s)
	leave()
	if argNames != nil {
		panic(b.errorAt(n.Location, sql.FeatureNotSupported, "aggregates cannot use named arguments"))
	}
	if n.AggWithinGroup {
		for _, key := range order {
			args = append(args, key.Expr)
		}
	}
	var c aggregateCall
	c.AggregateCall, c.signature = b.resolveAggregate(aggregateName(n, args), args, n.Location)
	c.Order, c.Distinct = order, n.AggDistinct
	c.Filter = b.condition(n.AggFilter, s, clause{"FILTER", s.level.clause.allows & subqueries}, "FILTER")
	b.checkCallSyntax(n, c)
	switch {
	case n.AggWithinGroup:
		last := len(c.Args) - 1
		c.direct, c.Order[0].Expr = c.Args[:last], c.Args[last]
		c.aggregated = []*expr.Expr{c.Args[last], c.Filter}
	case c.Distinct:
		b.checkDistinctCall(&c.AggregateCall, args, n.Location)
	case c.signature.Synopsis:
		b.checkComparable(c.Args[0].Type, "equality", n.Location)
	}
	return c
}

func (b *binder) checkCallSyntax(n *pg.FuncCall, c aggregateCall) {
	name, isWindow := c.signature.Name, c.signature.Class == aggregate.Window
	switch {
	case isWindow && n.Over == nil:
		panic(b.errorAt(n.Location, sql.WrongObjectType, "window function %s requires an OVER clause", name))
	case c.signature.OrderedSet && (!n.AggWithinGroup || len(n.AggOrder) != 1):
		panic(b.errorAt(n.Location, sql.WrongObjectType, "WITHIN GROUP is required for ordered-set aggregate %s", name))
	case !c.signature.OrderedSet && n.AggWithinGroup:
		panic(b.errorAt(n.Location, sql.WrongObjectType, "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", name))
	case !isWindow && len(c.Args) == 0 && !n.AggStar:
		panic(b.errorAt(n.Location, sql.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function", name))
	}
}

// checkDistinctCall requires a DISTINCT call to sort only by its arguments, given as they were written.
func (b *binder) checkDistinctCall(c *logical.AggregateCall, written []*expr.Expr, at int32) {
	for _, arg := range c.Args {
		b.checkComparable(arg.Type, "equality", at)
	}
	for i, key := range c.Order {
		j := slices.IndexFunc(written, func(arg *expr.Expr) bool { return expr.Equal(b.typed(arg), key.Expr) })
		if j < 0 {
			panic(b.errorAt(b.locationOf(key.Expr), sql.InvalidColumnReference,
				"in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list"))
		}
		c.Order[i].Expr = c.Args[j]
	}
}

// addAggregate adds a call to the innermost level whose columns it reads, and returns its column.
func (b *binder) addAggregate(c aggregateCall, at int32, s *scope) *expr.Expr {
	inputs := contents(expressions(&c.AggregateCall))
	if d := b.first(windows, inputs...); d != nil {
		panic(b.errorAt(d.location, sql.GroupingError, "aggregate function calls cannot contain window function calls"))
	}
	if d := b.first(sets, inputs...); d != nil {
		panic(b.errorAt(d.location, sql.FeatureNotSupported, "aggregate function calls cannot contain set-returning function calls").
			WithHint("You might be able to move the set-returning function into a LATERAL FROM item."))
	}
	if c.aggregated != nil {
		inputs = c.aggregated
	}
	l := b.owningLevel(inputs, s.level)
	b.checkDirect(c.direct, l, s.level)
	if !l.allows(aggregates) {
		panic(b.errorAt(at, sql.GroupingError, "aggregate functions are not allowed in %s", l.clause.name))
	}
	if i := slices.IndexFunc(l.aggregates, func(other *aggregateCall) bool { return sameCall(other.AggregateCall, c.AggregateCall) }); i >= 0 {
		return l.aggregates[i].Col.Ref()
	}
	if l.aggregates = append(l.aggregates, &c); len(l.aggregates) > maxOutputs {
		panic(sql.Errorf(sql.StatementTooComplex, "a query can have at most %d aggregates", maxOutputs))
	}
	b.postpone(&deferred{feature: aggregates, attached: true, location: at}, l, c.Col)
	return c.Col.Ref()
}

// checkDirect refuses, before WITHIN GROUP, a column of a query within the aggregate's own, or an aggregate of the same query.
func (b *binder) checkDirect(direct []*expr.Expr, owner, current *level) {
	for _, e := range direct {
		for _, id := range b.reads(e).Sorted() {
			l, d := b.levelOf(id), b.deferred[id]
			isAggregate := d != nil && d.feature == aggregates
			switch {
			case isAggregate && l == owner:
				panic(b.errorAt(d.location, sql.GroupingError, "aggregate function calls cannot be nested"))
			case (d == nil || isAggregate) && l != nil && l.depth > owner.depth && l.depth <= current.depth:
				panic(b.errorAt(b.locationOf(e), sql.GroupingError, "outer-level aggregate cannot contain a lower-level variable in its direct arguments"))
			}
		}
	}
}

// owningLevel returns the level whose rows an aggregate of inputs, written in current, is over.
func (b *binder) owningLevel(inputs []*expr.Expr, current *level) *level {
	var owner *level
	reads := b.reads(inputs...).Sorted()
	for _, id := range reads {
		l := b.variables[id].level
		if d := b.deferred[id]; d != nil && d.feature == aggregates {
			l = d.level
		}
		if l != nil && l.depth <= current.depth && (owner == nil || l.depth > owner.depth) {
			owner = l
		}
	}
	for _, id := range reads {
		if d := b.deferred[id]; d != nil && d.feature == aggregates && d.level == owner {
			panic(b.errorAt(d.location, sql.GroupingError, "aggregate function calls cannot be nested"))
		}
	}
	if owner == nil {
		return current
	}
	return owner
}

// followOrder makes a call whose result depends on the order of rows follow its input's, unless it has its own.
func followOrder(c *logical.AggregateCall, signature *aggregate.Signature, o ordering) {
	if signature.Class == aggregate.Collected && !c.Distinct && len(c.Order) == 0 {
		c.Order = o.sortExprs()
	}
}

// attachCall attaches what a call's arguments need. They are evaluated only where its filter holds.
func (b *binder) attachCall(input logical.Node, c *logical.AggregateCall) logical.Node {
	var g *guard
	for _, place := range expressions(c) {
		if input = b.attachGuarded(input, *place, g); c.Filter != nil {
			g = &guard{test: expr.IsTrue, subject: c.Filter, holds: true}
		}
	}
	return input
}
