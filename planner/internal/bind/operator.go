package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

func (b *binder) operator(n *pg.A_Expr, s *scope) *expr.Expr {
	op := b.builtinName(n.Name, "operator", n.Location)
	switch n.Kind {
	case pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_LIKE, pg.A_Expr_Kind_AEXPR_ILIKE, pg.A_Expr_Kind_AEXPR_SIMILAR:
		return b.applied(op, n, s)
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		return b.quantifiedArray(op, n, s)
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return b.distinctFrom(n, s)
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		x, y := b.expr(n.Lexpr, s), b.expr(n.Rexpr, s)
		b.checkSimilar(x, y, n.Location)
		return b.built(n.Location, x, y)(expr.NullIf(x, y))
	case pg.A_Expr_Kind_AEXPR_IN:
		if op == "<>" {
			return expr.Not(b.in(n, s))
		}
		return b.in(n, s)
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN, pg.A_Expr_Kind_AEXPR_BETWEEN_SYM, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		return b.between(n, s)
	default:
		panic(b.unsupported(n.Location, "this operator"))
	}
}

// builtinName returns a function's or operator's name without its schema, which must be the system's.
func (b *binder) builtinName(nodes []*pg.Node, what string, at int32) string {
	if len(nodes) > 1 {
		parts := names(nodes)
		if !slices.Contains([]string{"pg_catalog", "information_schema", "weir"}, parts[len(parts)-2]) {
			panic(b.errorAt(at, sql.UndefinedFunction, "%s %s does not exist", what, strings.Join(parts, ".")))
		}
	}
	return lastName(nodes)
}

func (b *binder) applied(op string, n *pg.A_Expr, s *scope) *expr.Expr {
	leftRow, link := n.Lexpr.GetRowExpr() != nil, n.Rexpr.GetSubLink()
	switch {
	case n.Lexpr == nil:
		return b.call(n.Location, op, b.expr(n.Rexpr, s))
	case leftRow && n.Rexpr.GetRowExpr() != nil:
		return b.compareRows(op, b.operand(n.Lexpr, s), b.operand(n.Rexpr, s), n.Location, s)
	case leftRow && link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK:
		left, right := b.operand(n.Lexpr, s), b.rowSubquery(link, s)
		b.checkWidth(len(left), len(right), n.Location)
		return b.compareRows(op, left, values(right), n.Location, s)
	default:
		return b.call(n.Location, op, b.expr(n.Lexpr, s), b.expr(n.Rexpr, s))
	}
}

// operand binds the fields of a row constructor, or any other expression as one field.
func (b *binder) operand(n *pg.Node, s *scope) []*expr.Expr {
	if row := n.GetRowExpr(); row != nil {
		return b.exprList(row.Args, s)
	}
	return []*expr.Expr{b.expr(n, s)}
}

// operands binds expressions that are compared: by their fields if all are row constructors, or else whole.
func (b *binder) operands(nodes []*pg.Node, s *scope) [][]*expr.Expr {
	whole := slices.ContainsFunc(nodes, func(n *pg.Node) bool { return n.GetRowExpr() == nil })
	list := make([][]*expr.Expr, len(nodes))
	for i, n := range nodes {
		if whole {
			list[i] = []*expr.Expr{b.expr(n, s)}
		} else {
			list[i] = b.operand(n, s)
		}
	}
	return list
}

func (b *binder) checkSameLength(left, right []*expr.Expr, at int32) {
	if len(left) != len(right) {
		panic(b.errorAt(at, sql.SyntaxError, "unequal number of entries in row expressions"))
	}
}

// checkSimilar refuses to compare two records whose fields are known to differ in type or number.
func (b *binder) checkSimilar(x, y *expr.Expr, at int32) {
	left, right := b.shapeOf(x), b.shapeOf(y)
	if left == nil || right == nil {
		return
	}
	for i := range min(len(left), len(right)) {
		if l, r := left[i].Type.Base(), right[i].Type.Base(); l != r {
			panic(b.errorAt(at, sql.DatatypeMismatch, "cannot compare dissimilar column types %s and %s at record column %d", l, r, i+1))
		}
	}
	if len(left) != len(right) {
		panic(b.errorAt(at, sql.DatatypeMismatch, "cannot compare record types with different numbers of columns"))
	}
}

// plainComparison returns the comparison that orders text as ~<~ or one of its kin does. Any other operator stays as it is.
func plainComparison(op string) string {
	if len(op) > 2 && op[0] == '~' && op[len(op)-1] == '~' {
		return op[1 : len(op)-1]
	}
	return op
}

// compareRows compares two rows field by field. A scalar is a row of one.
func (b *binder) compareRows(op string, left, right []*expr.Expr, at int32, s *scope) *expr.Expr {
	b.checkSameLength(left, right, at)
	terms := func(op string) []*expr.Expr {
		list := make([]*expr.Expr, len(left))
		for i := range left {
			if list[i] = b.call(at, op, left[i], right[i]); !list[i].Type.Is(sql.Bool) {
				panic(b.errorAt(at, sql.DatatypeMismatch, "row comparison operator must yield type boolean, not type %s", list[i].Type))
			}
		}
		return list
	}
	switch {
	case len(left) == 0:
		panic(b.errorAt(at, sql.FeatureNotSupported, "cannot compare rows of zero length"))
	case len(left) == 1 || op == "=":
		return expr.And(terms(op)...)
	case op == "<>":
		return expr.Or(terms(op)...)
	case !slices.Contains([]string{"<", "<=", ">", ">="}, plainComparison(op)):
		terms(op) // An operator that the fields lack is the first fault.
		panic(b.errorAt(at, sql.FeatureNotSupported, "could not determine interpretation of row comparison operator %s", op))
	}
	// The first pair that is not equal decides, and a NULL in it makes the answer NULL.
	left, right = b.reusableRow(left, 2, s), b.reusableRow(right, 2, s)
	equal, compared, last := terms("="), terms(op), len(left)-1
	var arms []*expr.Expr
	for i := range last {
		arms = append(arms, expr.Not(expr.IsTrue(equal[i])), compared[i])
	}
	return b.built(at)(expr.Case(append(arms, compared[last])...))
}

func (b *binder) distinctFrom(n *pg.A_Expr, s *scope) *expr.Expr {
	build, test, combine := expr.NotDistinct, expr.IsNull, expr.And
	if n.Kind == pg.A_Expr_Kind_AEXPR_DISTINCT {
		build, test, combine = expr.Distinct, expr.IsNotNull, expr.Or
	}
	if n.Rexpr.GetAConst().GetIsnull() {
		return test(b.typed(b.expr(n.Lexpr, s)))
	}
	sides := b.operands([]*pg.Node{n.Lexpr, n.Rexpr}, s)
	b.checkSameLength(sides[0], sides[1], n.Location)
	terms := make([]*expr.Expr, len(sides[0]))
	for i, x := range sides[0] {
		b.checkSimilar(x, sides[1][i], n.Location)
		terms[i] = b.built(n.Location, x, sides[1][i])(build(x, sides[1][i]))
	}
	return combine(terms...)
}

func (b *binder) in(n *pg.A_Expr, s *scope) *expr.Expr {
	items := n.Rexpr.GetList().Items
	all := b.operands(append([]*pg.Node{n.Lexpr}, items...), s)
	if list := slices.Concat(all...); n.Lexpr.GetRowExpr() == nil {
		compared := 1 // the constants share one comparison
		for _, item := range list[1:] {
			b.checkSimilar(list[0], item, n.Location)
			if item.Op != expr.OpConst {
				compared++
			}
		}
		return b.built(n.Location, list...)(expr.In(b.reusable(list[0], compared, s), list[1:]...))
	}
	x := b.reusableRow(all[0], len(items), s)
	terms := make([]*expr.Expr, len(items))
	for i, row := range all[1:] {
		terms[i] = b.compareRows("=", x, row, n.Location, s)
	}
	return expr.Or(terms...)
}

func (b *binder) between(n *pg.A_Expr, s *scope) *expr.Expr {
	all := b.operands(append([]*pg.Node{n.Lexpr}, n.Rexpr.GetList().Items...), s)
	symmetric := n.Kind == pg.A_Expr_Kind_AEXPR_BETWEEN_SYM || n.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM
	above, below, both, either := ">=", "<=", expr.And, expr.Or
	if n.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN || n.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM {
		above, below, both, either = "<", ">", expr.Or, expr.And
	}
	within := func(x, low, high []*expr.Expr) *expr.Expr {
		return both(b.compareRows(above, x, low, n.Location, s), b.compareRows(below, x, high, n.Location, s))
	}
	if !symmetric {
		return within(b.reusableRow(all[0], 2, s), all[1], all[2])
	}
	x, low, high := b.reusableRow(all[0], 4, s), b.reusableRow(all[1], 2, s), b.reusableRow(all[2], 2, s)
	b.unguard(high[0])
	return either(within(x, low, high), within(x, high, low))
}
