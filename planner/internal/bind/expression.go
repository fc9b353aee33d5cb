package bind

import (
	"math"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

var unknownType = sql.Unknown.Type()

func (b *binder) expr(node *pg.Node, s *scope) *expr.Expr {
	switch n := node.Node.(type) {
	case *pg.Node_AConst:
		return b.constant(n.AConst)
	case *pg.Node_ColumnRef:
		if s.level.match != nil {
			return s.level.match.reference(n.ColumnRef)
		}
		return b.column(n.ColumnRef, s).value
	case *pg.Node_ParamRef:
		return b.param(n.ParamRef)
	case *pg.Node_AExpr:
		return b.operator(n.AExpr, s)
	case *pg.Node_BoolExpr:
		return b.logic(n.BoolExpr, s)
	case *pg.Node_FuncCall:
		if e := s.level.match.matchCall(n.FuncCall); e != nil {
			return e
		}
		return b.funcCall(n.FuncCall, s)
	case *pg.Node_TypeCast:
		return b.typeCast(n.TypeCast, s)
	case *pg.Node_SubLink:
		return b.noteSubquery(n.SubLink, b.subquery(n.SubLink, s), s)
	case *pg.Node_CaseExpr:
		return b.caseExpr(n.CaseExpr, s)
	case *pg.Node_NullTest:
		return b.nullTest(n.NullTest, s)
	default:
		return b.rareExpr(node, s)
	}
}

func (b *binder) rareExpr(node *pg.Node, s *scope) *expr.Expr {
	switch n := node.Node.(type) {
	case *pg.Node_BooleanTest:
		return b.booleanTest(n.BooleanTest, s)
	case *pg.Node_CoalesceExpr:
		return b.conditional("COALESCE", b.unified(expr.Coalesce, n.CoalesceExpr.Args, s))
	case *pg.Node_MinMaxExpr:
		if n.MinMaxExpr.Op == pg.MinMaxOp_IS_GREATEST {
			return b.unified(expr.Greatest, n.MinMaxExpr.Args, s)
		}
		return b.unified(expr.Least, n.MinMaxExpr.Args, s)
	case *pg.Node_SqlvalueFunction:
		return b.valueFunction(n.SqlvalueFunction)
	case *pg.Node_CollateClause:
		return b.collate(n.CollateClause, s)
	case *pg.Node_GroupingFunc:
		return b.grouping(n.GroupingFunc, s)
	case *pg.Node_AArrayExpr:
		return b.array(n.AArrayExpr, s, sql.Type{})
	case *pg.Node_RowExpr:
		return b.row(n.RowExpr, s)
	case *pg.Node_AIndirection:
		return b.indirection(n.AIndirection.Arg, n.AIndirection.Indirection, s)
	case *pg.Node_MergeSupportFunc:
		return b.mergeActionCall(n.MergeSupportFunc, s)
	case *pg.Node_SetToDefault:
		panic(b.errorAt(n.SetToDefault.Location, sql.SyntaxError, "DEFAULT is not allowed in this context"))
	default:
		if e := b.sqlJSON(node, s); e != nil {
			return e
		}
		kind := node.ProtoReflect().WhichOneof(node.ProtoReflect().Descriptor().Oneofs().Get(0)).Name()
		panic(b.unsupported(location(node), "this kind of expression (%s)", strings.ReplaceAll(string(kind), "_", " ")))
	}
}

func (b *binder) exprs(nodes []*pg.Node, s *scope) []*expr.Expr {
	list := make([]*expr.Expr, len(nodes))
	for i, n := range nodes {
		list[i] = b.expr(n, s)
	}
	return list
}

// exprList is exprs for a list in which t.* stands for t's columns.
func (b *binder) exprList(nodes []*pg.Node, s *scope) []*expr.Expr {
	list := make([]*expr.Expr, 0, len(nodes))
	for _, n := range nodes {
		if fields, ok := b.expand(n, s); ok {
			list = append(list, values(fields)...)
		} else {
			list = append(list, b.expr(n, s))
		}
	}
	return list
}

func (b *binder) constant(n *pg.A_Const) *expr.Expr {
	switch v := n.Val.(type) {
	case nil:
		return expr.Null(unknownType)
	case *pg.A_Const_Ival:
		return integer(int64(v.Ival.Ival))
	case *pg.A_Const_Boolval:
		return expr.Bool(v.Boolval.Boolval)
	case *pg.A_Const_Sval:
		e := expr.Literal(b.literalText(v.Sval.Sval, n.Location))
		b.locations[e] = n.Location
		return e
	case *pg.A_Const_Fval:
		if !strings.Contains(v.Fval.Fval, ".") {
			if whole, err := codec.ParseText(sql.Int8.Type(), []byte(v.Fval.Fval), time.UTC); err == nil {
				return integer(whole.Word)
			}
		}
		return b.cast(expr.Literal(v.Fval.Fval), sql.Numeric.Type(), function.Implicit, n.Location)
	default:
		return b.cast(expr.Literal(n.GetBsval().GetBsval()), sql.Bit.Type(), function.Implicit, n.Location)
	}
}

// integer returns a constant of the narrower of integer and bigint that holds it.
func integer(i int64) *expr.Expr {
	if i < math.MinInt32 || i > math.MaxInt32 {
		return expr.Int8(i)
	}
	return expr.Const(sql.WordValue(i), sql.Int4.Type())
}

func (b *binder) boolean(n *pg.Node, s *scope, construct string) *expr.Expr {
	e := b.expr(n, s)
	if b.holds(sets, e) {
		panic(b.errorAt(location(n), sql.DatatypeMismatch, "argument of %s must not return a set", construct))
	}
	if e.Type.Is(sql.Bool) {
		return e
	}
	return b.built(location(n), e)(expr.Condition(construct, e))
}

func (b *binder) logic(n *pg.BoolExpr, s *scope) *expr.Expr {
	construct := strings.TrimSuffix(n.Boolop.String(), "_EXPR")
	args := make([]*expr.Expr, len(n.Args))
	for i, arg := range n.Args {
		args[i] = b.boolean(arg, s, construct)
	}
	switch n.Boolop {
	case pg.BoolExprType_AND_EXPR:
		return expr.And(args...)
	case pg.BoolExprType_OR_EXPR:
		return expr.Or(args...)
	default:
		return expr.Not(args[0])
	}
}

func (b *binder) booleanTest(n *pg.BooleanTest, s *scope) *expr.Expr {
	construct := strings.ReplaceAll(n.Booltesttype.String(), "_", " ")
	e := b.boolean(n.Arg, s, construct)
	switch n.Booltesttype {
	case pg.BoolTestType_IS_TRUE:
		return expr.IsTrue(e)
	case pg.BoolTestType_IS_NOT_TRUE:
		return expr.Not(expr.IsTrue(e))
	case pg.BoolTestType_IS_FALSE:
		return expr.IsFalse(e)
	case pg.BoolTestType_IS_NOT_FALSE:
		return expr.Not(expr.IsFalse(e))
	case pg.BoolTestType_IS_UNKNOWN:
		return expr.IsNull(e)
	default:
		return expr.IsNotNull(e)
	}
}

// nullTest applies to every field of a row.
func (b *binder) nullTest(n *pg.NullTest, s *scope) *expr.Expr {
	test := expr.IsNotNull
	if n.Nulltesttype == pg.NullTestType_IS_NULL {
		test = expr.IsNull
	}
	operands := b.operand(n.Arg, s)
	if len(operands) == 1 && operands[0].Type.Is(sql.Record) && n.Arg.GetRowExpr() == nil {
		fields := b.recordFields(operands[0], n.Location)
		if len(fields) == 0 && n.Nulltesttype == pg.NullTestType_IS_NOT_NULL {
			return test(operands[0])
		}
		operands = values(fields)
	}
	tests := make([]*expr.Expr, len(operands))
	for i, e := range operands {
		if e.Op != expr.OpParam {
			e = b.typed(e)
		}
		tests[i] = test(e)
	}
	return expr.And(tests...)
}

func (b *binder) caseExpr(n *pg.CaseExpr, s *scope) *expr.Expr {
	var subject *expr.Expr
	if n.Arg != nil {
		subject = b.reusable(b.typed(b.expr(n.Arg, s)), len(n.Args), s)
	}
	args := make([]*expr.Expr, 0, 2*len(n.Args)+1)
	for _, node := range n.Args {
		when := node.GetCaseWhen()
		if subject == nil {
			args = append(args, b.boolean(when.Expr, s, "CASE/WHEN"))
		} else {
			args = append(args, b.call(when.Location, "=", subject, b.expr(when.Expr, s)))
		}
		args = append(args, b.expr(when.Result, s))
	}
	otherwise := expr.Null(unknownType)
	if n.Defresult != nil {
		otherwise = b.expr(n.Defresult, s)
	}
	e, err := expr.Case(append(args, otherwise)...)
	at := n.Location
	if err != nil {
		results := []*expr.Expr{otherwise}
		for i := range n.Args {
			results = append(results, args[2*i+1])
		}
		at = location(n.Args[max(misfit(results)-1, 0)].GetCaseWhen().Result)
	}
	return b.conditional("CASE", b.built(at, append(args, otherwise)...)(e, err))
}

// conditional refuses a set in a construct that evaluates only some of its arguments.
func (b *binder) conditional(construct string, e *expr.Expr) *expr.Expr {
	if d := b.first(sets, e); d != nil {
		panic(b.errorAt(d.location, sql.FeatureNotSupported, "set-returning functions are not allowed in %s", construct).
			WithHint("You might be able to move the set-returning function into a LATERAL FROM item."))
	}
	return e
}

func (b *binder) typeCast(n *pg.TypeCast, s *scope) *expr.Expr {
	t := b.typeOf(n.TypeName)
	if array := n.Arg.GetAArrayExpr(); array != nil && t.Array {
		return b.cast(b.array(array, s, t.Unwrapped()), t, function.Explicit, n.Location)
	}
	return b.cast(asClockLiteral(b.expr(n.Arg, s), t), t, function.Explicit, n.Location)
}

// asClockLiteral turns a constant text such as 'now'::text back into a literal, since only that can read the clock when it is cast to t.
func asClockLiteral(e *expr.Expr, t sql.Type) *expr.Expr {
	if e.Op != expr.OpConst || e.IsNull() || e.Type.Category() != sql.StringCategory || t.Category() != sql.DatetimeCategory {
		return e
	}
	literal := expr.Literal(string(e.Value.Bytes))
	read, err := expr.Cast(literal, t, function.Explicit)
	if err == nil && expr.Contains(read, func(part *expr.Expr) bool { return part.Func == function.FromClockText }) {
		return literal
	}
	return e
}
