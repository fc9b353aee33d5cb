package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

var negations = map[string]string{"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}

func (b *binder) subquery(n *pg.SubLink, s *scope) *expr.Expr {
	switch n.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		b.subqueryNames[n] = "exists"
		r := b.subqueryBody(n, s)
		b.materialize(r)
		r.node = withoutVolatileOutput(r.node)
		return b.mark(r, nil, nil, s)
	case pg.SubLinkType_ANY_SUBLINK, pg.SubLinkType_ALL_SUBLINK:
		return b.quantified(n, s)
	case pg.SubLinkType_EXPR_SUBLINK:
		fields := b.rowSubquery(n, s)
		b.checkOneColumn(fields, n.Location)
		b.subqueryNames[n] = fields[0].name
		return fields[0].value
	case pg.SubLinkType_ARRAY_SUBLINK:
		b.subqueryNames[n] = "array"
		return b.arraySubquery(n, s)
	default:
		panic(b.unsupported(n.Location, "this kind of subquery"))
	}
}

// A writtenSubquery is one that has been bound in a scope, and the column that stands for it.
type writtenSubquery struct {
	link   *pg.SubLink
	column logical.Column
}

// noteSubquery records whether a subquery repeats an earlier one, so that GROUP BY and its kin take both for one key. It returns value.
func (b *binder) noteSubquery(n *pg.SubLink, value *expr.Expr, s *scope) *expr.Expr {
	columns := expr.Columns(value)
	if !s.level.hasKeys || len(columns) != 1 {
		return value
	}
	i := slices.IndexFunc(s.subqueries, func(other writtenSubquery) bool { return sameSyntax(n.ProtoReflect(), other.link.ProtoReflect()) })
	if i < 0 {
		s.subqueries = append(s.subqueries, writtenSubquery{n, b.columns.Get(columns[0])})
	} else {
		b.firstEqual[columns[0]] = s.subqueries[i].column
	}
	return value
}

// withoutVolatileOutput removes a select list that calls volatile functions, which EXISTS does not evaluate.
func withoutVolatileOutput(n logical.Node) logical.Node {
	if m, ok := n.(*logical.Map); ok {
		if input := withoutVolatileOutput(m.Input); input != m.Input || slices.ContainsFunc(logical.Exprs(m), scalar.IsVolatile) {
			return input
		}
	}
	return n
}

func (b *binder) subqueryBody(n *pg.SubLink, s *scope) *relation {
	if !s.level.allows(subqueries) {
		panic(b.errorAt(n.Location, sql.FeatureNotSupported, "cannot use subquery in %s", s.level.clause.name))
	}
	b.countRelation()
	return b.query(n.Subselect.GetSelectStmt(), s)
}

func (b *binder) checkOneColumn(fields []field, at int32) {
	if len(fields) != 1 {
		panic(b.errorAt(at, sql.SyntaxError, "subquery must return only one column"))
	}
}

func (b *binder) checkWidth(wanted, given int, at int32) {
	if given > wanted {
		panic(b.errorAt(at, sql.SyntaxError, "subquery has too many columns"))
	}
	if given < wanted {
		panic(b.errorAt(at, sql.SyntaxError, "subquery has too few columns"))
	}
}

// mark defers a Mark join with r, and returns its mark. test compares the operands with r's row.
func (b *binder) mark(r *relation, operands []*expr.Expr, test *expr.Expr, s *scope) *expr.Expr {
	j := &logical.Join{Kind: logical.Mark, Right: r.node, Test: test, Mark: b.columns.New("", sql.Bool.Type())}
	d := &deferred{feature: subqueries, join: j, canFail: canFail(r.node) || test != nil && expr.CanFail(test)}
	// The operands come first, or what they defer would be guarded by the earlier terms of the test, which read r.
	for _, operand := range operands {
		d.inputs = append(d.inputs, &operand)
	}
	if test != nil {
		d.inputs = append(d.inputs, &j.Test)
	}
	b.postpone(d, s.level, j.Mark)
	return j.Mark.Ref()
}

// quantified binds IN, ANY and ALL. ALL is NOT ANY of the negated test.
func (b *binder) quantified(n *pg.SubLink, s *scope) *expr.Expr {
	r := b.subqueryBody(n, s)
	b.materialize(r)
	left, op := b.operand(n.Testexpr, s), "="
	b.checkWidth(len(left), len(r.fields), n.Location)
	if len(n.OperName) > 0 {
		op = b.builtinName(n.OperName, "operator", n.Location)
	}
	left = b.reusableRow(left, 1, s)
	// The test is evaluated for each pair of rows, so nothing in it may be deferred to the left's.
	inner := newScope(s)
	test := b.compareRows(op, left, values(r.fields), n.Location, inner)
	switch {
	case n.SubLinkType == pg.SubLinkType_ANY_SUBLINK:
		return b.mark(r, left, test, s)
	case negations[op] != "":
		return expr.Not(b.mark(r, left, b.compareRows(negations[op], left, values(r.fields), n.Location, inner), s))
	default:
		return expr.Not(b.mark(r, left, expr.Not(test), s))
	}
}

// rowSubquery binds a subquery that yields at most one row, and returns its fields.
func (b *binder) rowSubquery(n *pg.SubLink, s *scope) []field {
	r := b.subqueryBody(n, s)
	return b.singleRow(r, b.materialize(r), s)
}

func (b *binder) singleRow(r *relation, cols []logical.Column, s *scope) []field {
	j := &logical.Join{Kind: logical.Single, Right: r.node}
	b.postpone(&deferred{feature: subqueries, join: j, canFail: !atMostOneRow(r.node) || canFail(r.node)}, s.level, cols...)
	return r.fields
}

// arraySubquery binds ARRAY(query) as array_agg over the query, in its order.
func (b *binder) arraySubquery(n *pg.SubLink, s *scope) *expr.Expr {
	r := b.subqueryBody(n, s)
	b.materialize(r)
	b.checkOneColumn(r.fields, n.Location)
	call := b.gatheringCall(r.fields[0].value, n.Location)
	followOrder(&call, aggregate.Lookup(call.Func), r.order)
	r.node = &logical.Aggregate{Input: r.node, Calls: []logical.AggregateCall{call}}
	b.singleRow(r, []logical.Column{call.Col}, s)
	return b.built(n.Location)(expr.Coalesce(call.Col.Ref(), b.emptyArray(call.Col.Type)))
}

// gatheringCall returns the array_agg of e. An int2vector or oidvector, which fits both of its forms, is one element.
func (b *binder) gatheringCall(e *expr.Expr, at int32) logical.AggregateCall {
	if e.Type == e.Type.AsArray() {
		call, _ := b.resolveAggregate("array_agg", []*expr.Expr{e}, at)
		return call
	}
	return logical.AggregateCall{Col: b.columns.New("array_agg", e.Type.ArrayOf()), Func: "array_agg(anynonarray)", Args: []*expr.Expr{e}}
}

// atMostOneRow reports whether n plainly yields no second row.
func atMostOneRow(node logical.Node) bool {
	switch n := node.(type) {
	case *logical.Aggregate:
		return n.IsGlobal()
	case *logical.Values:
		return len(n.Rows) <= 1
	case *logical.Map:
		return atMostOneRow(n.Input)
	case *logical.Filter:
		return atMostOneRow(n.Input)
	case *logical.Limit:
		return n.Count != nil && n.Partition == nil && !n.WithTies && expr.Equal(expr.Fold(n.Count, nil, function.Immutable), expr.Int8(1))
	default:
		return false
	}
}

// canFail reports whether evaluating n may raise an error that depends on the outer row or on the data.
func canFail(root logical.Node) bool {
	return logical.Any(root, func(node logical.Node) bool {
		fails := false
		switch n := node.(type) {
		case *logical.Ref, *logical.Unnest:
			return true
		case *logical.Join:
			fails = n.Kind == logical.Single && !atMostOneRow(n.Right)
		}
		logical.Visit(node, logical.Visitor{Expr: func(e **expr.Expr) { fails = fails || expr.CanFail(*e) }})
		return fails
	})
}
