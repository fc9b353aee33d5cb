package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/json"
)

// A jsonFunction describes JSON_EXISTS, JSON_VALUE or JSON_QUERY.
type jsonFunction struct {
	name string
	kind function.JSONQueryKind
	// result is the type when there is no RETURNING.
	result sql.Kind
	// behaviors lists what ON EMPTY and ON ERROR may say, the default first. allowed lists them for a message.
	behaviors []function.JSONBehavior
	allowed   string
	// columns names the columns of JSON_TABLE that call the function.
	columns string
}

var jsonFunctions = map[pg.JsonExprOp]jsonFunction{
	pg.JsonExprOp_JSON_EXISTS_OP: {
		"json_exists", function.JSONExists, sql.Bool,
		[]function.JSONBehavior{function.BehaviorFalse, function.BehaviorTrue, function.BehaviorUnknown, function.BehaviorError},
		"ERROR, TRUE, FALSE, or UNKNOWN", "EXISTS",
	},
	pg.JsonExprOp_JSON_VALUE_OP: {
		"json_value", function.JSONValue, sql.Text,
		[]function.JSONBehavior{function.BehaviorNull, function.BehaviorError, function.BehaviorDefault},
		"ERROR, NULL, or DEFAULT expression", "scalar",
	},
	pg.JsonExprOp_JSON_QUERY_OP: {
		"json_query", function.JSONQuery, sql.JSONB,
		[]function.JSONBehavior{function.BehaviorNull, function.BehaviorError, function.BehaviorDefault, function.BehaviorEmptyArray, function.BehaviorEmptyObject},
		"ERROR, NULL, EMPTY ARRAY, EMPTY OBJECT, or DEFAULT expression", "formatted",
	},
}

var jsonBehaviors = map[pg.JsonBehaviorType]function.JSONBehavior{
	pg.JsonBehaviorType_JSON_BEHAVIOR_NULL:         function.BehaviorNull,
	pg.JsonBehaviorType_JSON_BEHAVIOR_ERROR:        function.BehaviorError,
	pg.JsonBehaviorType_JSON_BEHAVIOR_TRUE:         function.BehaviorTrue,
	pg.JsonBehaviorType_JSON_BEHAVIOR_FALSE:        function.BehaviorFalse,
	pg.JsonBehaviorType_JSON_BEHAVIOR_UNKNOWN:      function.BehaviorUnknown,
	pg.JsonBehaviorType_JSON_BEHAVIOR_EMPTY:        function.BehaviorEmptyArray,
	pg.JsonBehaviorType_JSON_BEHAVIOR_EMPTY_ARRAY:  function.BehaviorEmptyArray,
	pg.JsonBehaviorType_JSON_BEHAVIOR_EMPTY_OBJECT: function.BehaviorEmptyObject,
	pg.JsonBehaviorType_JSON_BEHAVIOR_DEFAULT:      function.BehaviorDefault,
}

var jsonWrappers = map[pg.JsonWrapper]function.JSONWrapper{
	pg.JsonWrapper_JSW_CONDITIONAL: function.ConditionalWrapper, pg.JsonWrapper_JSW_UNCONDITIONAL: function.UnconditionalWrapper,
}

// jsonFunction binds JSON_EXISTS, JSON_VALUE or JSON_QUERY.
func (b *binder) jsonFunction(n *pg.JsonFuncExpr, s *scope) *expr.Expr {
	q := expr.JSONQuery{JSONClauses: b.jsonClauses(n)}
	q.Document, q.Path, q.Passing = b.jsonDocument(n.ContextItem, s), b.jsonPath(n.Pathspec, s), b.jsonPassing(n.Passing, s)
	return b.jsonQuery(q, n, s)
}

// jsonClauses checks and returns the clauses of a call that hold no expression.
func (b *binder) jsonClauses(n *pg.JsonFuncExpr) function.JSONClauses {
	f := jsonFunctions[n.Op]
	c := function.JSONClauses{Kind: f.kind, Wrapper: jsonWrappers[n.Wrapper], OmitQuotes: n.Quotes == pg.JsonQuotes_JS_QUOTES_OMIT}
	if format := n.Output.GetReturning().GetFormat(); hasFormat(format) && f.kind != function.JSONQuery {
		panic(b.errorAt(format.Location, sql.SyntaxError, "cannot specify FORMAT JSON in RETURNING clause of %s()", f.kind))
	}
	if c.OmitQuotes && c.Wrapper != function.NoWrapper {
		panic(b.errorAt(n.Location, sql.SyntaxError, "SQL/JSON QUOTES behavior must not be specified when WITH WRAPPER is used"))
	}
	c.OnEmpty, c.OnError = b.jsonBehavior(n, n.OnEmpty, "ON EMPTY"), b.jsonBehavior(n, n.OnError, "ON ERROR")
	return c
}

func (b *binder) jsonBehavior(call *pg.JsonFuncExpr, n *pg.JsonBehavior, clause string) function.JSONBehavior {
	f := jsonFunctions[call.Op]
	switch {
	case n == nil:
		return f.behaviors[0]
	case slices.Contains(f.behaviors, jsonBehaviors[n.Btype]):
		return jsonBehaviors[n.Btype]
	case call.ColumnName == "":
		panic(b.errorAt(n.Location, sql.SyntaxError, "invalid %s behavior", clause).
			WithDetail("Only %s is allowed in %s for %s().", f.allowed, clause, f.kind))
	default:
		panic(b.errorAt(n.Location, sql.SyntaxError, `invalid %s behavior for column "%s"`, clause, call.ColumnName).
			WithDetail("Only %s is allowed in %s for %s columns.", f.allowed, clause, f.columns))
	}
}

// jsonDocument binds what a path is run over, as jsonb.
func (b *binder) jsonDocument(n *pg.JsonValueExpr, s *scope) *expr.Expr {
	e, at := b.typed(b.expr(n.RawExpr, s)), location(n.RawExpr)
	b.checkEncoding(e, n.Format)
	if hasFormat(n.Format) {
		e = b.decoded(e, n.Format, at)
	}
	return b.cast(e, jsonbType, function.Explicit, at)
}

func (b *binder) jsonPath(n *pg.Node, s *scope) *expr.Expr {
	e, t := b.expr(n, s), sql.JSONPath.Type()
	if !function.CanCoerce(e.Type, t, function.Explicit) {
		panic(b.errorAt(location(n), sql.DatatypeMismatch, "JSON path expression must be of type jsonpath, not of type %s", e.Type.Base()))
	}
	return b.cast(e, t, function.Explicit, location(n))
}

// jsonPassing returns the name of each variable, then its value.
func (b *binder) jsonPassing(nodes []*pg.Node, s *scope) []*expr.Expr {
	var list []*expr.Expr
	for _, node := range nodes {
		n := node.GetJsonArgument()
		e, at := b.typed(b.expr(n.Val.RawExpr, s)), location(n.Val.RawExpr)
		b.checkEncoding(e, n.Val.Format)
		isText := hasFormat(n.Val.Format) && (isString(e.Type) || e.Type.Is(sql.Bytea))
		switch {
		case isText, e.Type.Is(sql.JSON):
			e = b.cast(b.decoded(e, n.Val.Format, at), jsonbType, function.Explicit, at)
		case hasFormat(n.Val.Format), !function.IsJSONPathType(e.Type):
			e = b.call(at, "to_jsonb", e)
		}
		list = append(list, expr.Const(sql.TextValue(n.Name), sql.Text.Type()), e)
	}
	return list
}

// jsonQuery completes a call with what RETURNING, ON EMPTY and ON ERROR say.
func (b *binder) jsonQuery(q expr.JSONQuery, n *pg.JsonFuncExpr, s *scope) *expr.Expr {
	q.Type, q.Column = cmp.Or(b.jsonOutput(n.Output), jsonFunctions[n.Op].result.Type()), n.ColumnName
	format := n.Output.GetReturning().GetFormat()
	if hasFormat(format) && !isString(q.Type) && !isDocument(q.Type) && !q.Type.Is(sql.Bytea) {
		panic(b.errorAt(format.Location, sql.FeatureNotSupported, "cannot use JSON format with non-string output types"))
	}
	b.checkReadableFromJSON(q.Type, n.Location)
	q.EmptyValue, q.ErrorValue = b.behaviorValue(q.OnEmpty, n.OnEmpty, q.Type, s), b.behaviorValue(q.OnError, n.OnError, q.Type, s)
	if !expr.IsEager(q.EmptyValue) || !expr.IsEager(q.ErrorValue) {
		const times = 3
		q.Document, q.Path, q.Passing = b.reusable(q.Document, times, s), b.reusable(q.Path, times, s), b.reusableRow(q.Passing, times, s)
	}
	return q.Expr()
}

// checkReadableFromJSON refuses the types whose text only a catalog can read.
func (b *binder) checkReadableFromJSON(t sql.Type, at int32) {
	if t.Holds(function.IsCatalogName) {
		panic(b.unsupported(at, "reading regclass and its kin from JSON").WithHint("Read text, and cast that."))
	}
}

// behaviorValue returns the value of ON EMPTY or ON ERROR, as type t or as jsonb. n may be nil.
func (b *binder) behaviorValue(behavior function.JSONBehavior, n *pg.JsonBehavior, t sql.Type, s *scope) *expr.Expr {
	switch behavior {
	case function.BehaviorTrue, function.BehaviorFalse:
		value := behavior == function.BehaviorTrue
		if t.Is(sql.Bool) || t.Is(sql.Int4) {
			return expr.Const(sql.BoolValue(value), t)
		}
		return expr.Const(sql.Value{Bytes: json.BoolOf(value)}, jsonbType)
	case function.BehaviorEmptyArray:
		return b.cast(expr.Literal("[]"), jsonbType, function.Implicit, -1)
	case function.BehaviorEmptyObject:
		return b.cast(expr.Literal("{}"), jsonbType, function.Implicit, -1)
	case function.BehaviorDefault:
		return b.jsonDefault(n.Expr, t, s)
	default:
		return expr.Null(t)
	}
}

func (b *binder) jsonDefault(n *pg.Node, t sql.Type, s *scope) *expr.Expr {
	e, at := b.expr(n, s), location(n)
	b.checkJSONDefault(n, e, s)
	context := function.Explicit
	if isString(t) || t.Is(sql.Bit) || t.Is(sql.Varbit) { // too long a string is an error
		context = function.Assignment
	}
	switch {
	case e.IsNull():
		return expr.Null(t)
	case e.Type.Is(sql.JSONB):
		return e
	case e.Type.Is(sql.Bool) && !t.Is(sql.Bool) && !t.Is(sql.Int4):
		return b.call(at, "to_jsonb", e)
	case !function.CanCoerce(e.Type, t, context):
		panic(b.errorAt(at, sql.CannotCoerce, "cannot cast behavior expression of type %s to %s", e.Type.Base(), t.Base()).
			WithHint("You will need to explicitly cast the expression to type %s.", t.Base()))
	default:
		return b.cast(e, t.Underlying(), context, at)
	}
}

func (b *binder) checkJSONDefault(n *pg.Node, e *expr.Expr, s *scope) {
	refuse := func(message string) { panic(b.errorAt(location(n), sql.DatatypeMismatch, "%s", message)) }
	if !b.isJSONDefault(n) {
		refuse("can only specify a constant, non-aggregate function, or operator expression for DEFAULT")
	}
	for id := range b.reads(e) {
		if b.variables[id].level == s.level {
			refuse("DEFAULT expression must not contain column references")
		}
	}
	if b.holds(sets, e) {
		refuse("DEFAULT expression must not return a set")
	}
}

// isJSONDefault reports whether n has one of the forms that may follow DEFAULT.
func (b *binder) isJSONDefault(node *pg.Node) bool {
	switch n := node.Node.(type) {
	case *pg.Node_AConst:
		return true
	case *pg.Node_FuncCall:
		return !b.isAggregate(n.FuncCall)
	case *pg.Node_AExpr:
		return slices.Contains([]pg.A_Expr_Kind{pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_LIKE, pg.A_Expr_Kind_AEXPR_ILIKE, pg.A_Expr_Kind_AEXPR_SIMILAR}, n.AExpr.Kind)
	case *pg.Node_TypeCast:
		return b.isJSONDefault(n.TypeCast.Arg)
	case *pg.Node_CollateClause:
		return b.isJSONDefault(n.CollateClause.Arg)
	default:
		return false
	}
}
