package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

var jsonType, jsonbType = sql.JSON.Type(), sql.JSONB.Type()

// sqlJSON binds the SQL/JSON syntax. It returns nil for any other expression.
func (b *binder) sqlJSON(node *pg.Node, s *scope) *expr.Expr {
	switch n := node.Node.(type) {
	case *pg.Node_JsonValueExpr:
		return b.jsonOperand(n.JsonValueExpr, s)
	case *pg.Node_JsonObjectConstructor:
		return b.jsonObject(n.JsonObjectConstructor, s)
	case *pg.Node_JsonArrayConstructor:
		return b.jsonArray(n.JsonArrayConstructor, s)
	case *pg.Node_JsonArrayQueryConstructor:
		return b.jsonArrayOfQuery(n.JsonArrayQueryConstructor, s)
	case *pg.Node_JsonObjectAgg:
		agg := n.JsonObjectAgg
		name := "_object_agg" + suffixIf(agg.Unique, "_unique") + suffixIf(agg.AbsentOnNull, "_strict")
		return b.jsonAggregate(agg.Constructor, name, s, agg.Arg.Key, jsonValueNode(agg.Arg.Value))
	case *pg.Node_JsonArrayAgg:
		agg := n.JsonArrayAgg
		return b.jsonAggregate(agg.Constructor, "_agg"+suffixIf(agg.AbsentOnNull, "_strict"), s, jsonValueNode(agg.Arg))
	case *pg.Node_JsonParseExpr:
		return b.jsonParse(n.JsonParseExpr, s)
	case *pg.Node_JsonScalarExpr:
		return b.call(n.JsonScalarExpr.Location, "to_json", b.typed(b.expr(n.JsonScalarExpr.Expr, s)))
	case *pg.Node_JsonSerializeExpr:
		return b.jsonSerialize(n.JsonSerializeExpr, s)
	case *pg.Node_JsonIsPredicate:
		return b.isJSON(n.JsonIsPredicate, s)
	case *pg.Node_JsonFuncExpr:
		return b.jsonFunction(n.JsonFuncExpr, s)
	default:
		return nil
	}
}

// sqlJSONName returns the name of a column that the SQL/JSON syntax computes, or "".
func sqlJSONName(node *pg.Node) string {
	switch n := node.GetNode().(type) {
	case *pg.Node_JsonObjectConstructor:
		return "json_object"
	case *pg.Node_JsonArrayConstructor, *pg.Node_JsonArrayQueryConstructor:
		return "json_array"
	case *pg.Node_JsonObjectAgg:
		return "json_objectagg"
	case *pg.Node_JsonArrayAgg:
		return "json_arrayagg"
	case *pg.Node_JsonParseExpr:
		return "json"
	case *pg.Node_JsonScalarExpr:
		return "json_scalar"
	case *pg.Node_JsonSerializeExpr:
		return "json_serialize"
	case *pg.Node_JsonFuncExpr:
		return jsonFunctions[n.JsonFuncExpr.Op].name
	default:
		return ""
	}
}

func suffixIf(wanted bool, suffix string) string {
	if wanted {
		return suffix
	}
	return ""
}

func jsonValueNode(n *pg.JsonValueExpr) *pg.Node {
	return &pg.Node{Node: &pg.Node_JsonValueExpr{JsonValueExpr: n}}
}

func hasFormat(f *pg.JsonFormat) bool   { return f.GetFormatType() > pg.JsonFormatType_JS_FORMAT_DEFAULT }
func hasEncoding(f *pg.JsonFormat) bool { return f.GetEncoding() > pg.JsonEncoding_JS_ENC_DEFAULT }
func isDocument(t sql.Type) bool        { return t.Is(sql.JSON) || t.Is(sql.JSONB) }
func isString(t sql.Type) bool          { return t.Category() == sql.StringCategory }

// decoded returns the text in a bytea, and any other e as it is.
func (b *binder) decoded(e *expr.Expr, format *pg.JsonFormat, at int32) *expr.Expr {
	switch {
	case !e.Type.Is(sql.Bytea):
		return e
	case hasEncoding(format) && format.Encoding != pg.JsonEncoding_JS_ENC_UTF8:
		panic(b.errorAt(format.Location, sql.InvalidParameterValue, "invalid source encoding name").WithHint("Only UTF8 JSON encoding is supported."))
	default:
		return b.call(at, "convert_from", e, expr.Literal("UTF8"))
	}
}

// checkEncoding refuses ENCODING for an operand that is no bytea.
func (b *binder) checkEncoding(e *expr.Expr, format *pg.JsonFormat) {
	if hasEncoding(format) && !e.Type.Is(sql.Bytea) {
		panic(b.errorAt(format.Location, sql.DatatypeMismatch, "JSON ENCODING clause is only allowed for bytea input type"))
	}
}

// jsonOperand binds a value of a constructor. With FORMAT JSON it is the text of a document.
func (b *binder) jsonOperand(n *pg.JsonValueExpr, s *scope) *expr.Expr {
	return b.formatted(b.typed(b.expr(n.RawExpr, s)), n.Format, location(n.RawExpr))
}

func (b *binder) formatted(e *expr.Expr, format *pg.JsonFormat, at int32) *expr.Expr {
	if !hasFormat(format) {
		return e
	}
	return b.parsedJSON(e, format, at)
}

// parsedJSON reads a string or a bytea as json. It leaves json and jsonb as they are.
func (b *binder) parsedJSON(e *expr.Expr, format *pg.JsonFormat, at int32) *expr.Expr {
	b.checkEncoding(e, format)
	switch {
	case isDocument(e.Type):
		return e
	case isString(e.Type), e.Type.Is(sql.Bytea):
		return b.cast(b.decoded(e, format, at), jsonType, function.Explicit, at)
	case hasFormat(format):
		panic(b.errorAt(format.Location, sql.DatatypeMismatch, "cannot use non-string types with explicit FORMAT JSON clause"))
	default:
		panic(b.errorAt(at, sql.DatatypeMismatch, "cannot use non-string types with implicit FORMAT JSON clause"))
	}
}

// jsonOutput returns the type of RETURNING, or the zero type if there is none.
func (b *binder) jsonOutput(n *pg.JsonOutput) sql.Type {
	if n == nil {
		return sql.Type{}
	}
	if n.TypeName.Setof {
		panic(sql.Errorf(sql.FeatureNotSupported, "returning SETOF types is not supported in SQL/JSON functions"))
	}
	t, format := b.typeOf(n.TypeName), n.Returning.GetFormat()
	switch {
	case t.Category() == sql.PseudoCategory, t.Is(sql.Unknown):
		panic(sql.Errorf(sql.FeatureNotSupported, "returning pseudo-types is not supported in SQL/JSON functions"))
	case hasEncoding(format) && !t.Is(sql.Bytea):
		panic(b.errorAt(format.Location, sql.FeatureNotSupported, "cannot set JSON encoding for non-bytea output types"))
	case hasEncoding(format) && format.Encoding != pg.JsonEncoding_JS_ENC_UTF8:
		panic(b.errorAt(format.Location, sql.FeatureNotSupported, "unsupported JSON encoding").WithHint("Only UTF8 JSON encoding is supported."))
	}
	return t
}

// constructed returns the type that a constructor builds, json or jsonb, before that is converted to the type of RETURNING.
func constructed(returning sql.Type, args []*expr.Expr) sql.Type {
	isJSONB := func(e *expr.Expr) bool { return e.Type.Is(sql.JSONB) && !e.Type.IsDomain() }
	if returning.Is(sql.JSONB) || returning.Kind == 0 && slices.ContainsFunc(args, isJSONB) {
		return jsonbType
	}
	return jsonType
}

// returned converts what a constructor has built to the type of RETURNING.
func (b *binder) returned(e *expr.Expr, t sql.Type, at int32) *expr.Expr {
	if t.Is(sql.Bytea) {
		e = b.call(at, "convert_to", b.cast(e, sql.Text.Type(), function.Assignment, at), expr.Literal("UTF8"))
	}
	if t.Kind == 0 {
		return e
	}
	return b.cast(e, t, function.Assignment, at)
}

func (b *binder) jsonObject(n *pg.JsonObjectConstructor, s *scope) *expr.Expr {
	var pairs []*expr.Expr
	for _, node := range n.Exprs {
		pair := node.GetJsonKeyValue()
		pairs = append(pairs, b.typed(b.expr(pair.Key, s)), b.jsonOperand(pair.Value, s))
	}
	t := b.jsonOutput(n.Output)
	return b.returned(expr.JSONObject(constructed(t, pairs), n.AbsentOnNull, n.Unique, pairs), t, n.Location)
}

func (b *binder) jsonArray(n *pg.JsonArrayConstructor, s *scope) *expr.Expr {
	elements, t := b.exprs(n.Exprs, s), b.jsonOutput(n.Output)
	return b.returned(expr.JSONArray(constructed(t, elements), n.AbsentOnNull, elements), t, n.Location)
}

// jsonArrayOfQuery binds JSON_ARRAY(query) as JSON_ARRAYAGG over the query, in its order.
func (b *binder) jsonArrayOfQuery(n *pg.JsonArrayQueryConstructor, s *scope) *expr.Expr {
	r := b.subqueryBody(&pg.SubLink{Subselect: n.Query, Location: n.Location}, s)
	b.materialize(r)
	b.checkOneColumn(r.fields, n.Location)
	args, t := []*expr.Expr{b.formatted(r.fields[0].value, n.Format, n.Location)}, b.jsonOutput(n.Output)
	call, _ := b.resolveAggregate(constructed(t, args).Name()+"_agg"+suffixIf(n.AbsentOnNull, "_strict"), args, n.Location)
	followOrder(&call, aggregate.Lookup(call.Func), r.order)
	r.node = &logical.Aggregate{Input: r.node, Calls: []logical.AggregateCall{call}}
	b.singleRow(r, []logical.Column{call.Col}, s)
	return b.returned(call.Col.Ref(), t, n.Location)
}

// jsonAggregate binds JSON_ARRAYAGG or JSON_OBJECTAGG as the aggregate whose name has a suffix after json or jsonb.
func (b *binder) jsonAggregate(n *pg.JsonAggConstructor, suffix string, s *scope, args ...*pg.Node) *expr.Expr {
	t := b.jsonOutput(n.Output)
	name := suffix // The arguments decide: see aggregateName.
	if t.Kind != 0 {
		name = constructed(t, nil).Name() + suffix
	}
	call := &pg.FuncCall{
		Funcname: []*pg.Node{pg.MakeStrNode(name)}, Funcformat: pg.CoercionForm_COERCE_SQL_SYNTAX,
		Args: args, AggOrder: n.AggOrder, AggFilter: n.AggFilter, Over: n.Over, Location: n.Location,
	}
	if n.Over != nil {
		return b.returned(b.windowCall(call, s), t, n.Location)
	}
	return b.returned(b.addAggregate(b.callOfRows(call, s), n.Location, s), t, n.Location)
}

// aggregateName returns the name of the aggregate that n calls, and completes one that jsonAggregate has left open.
func aggregateName(n *pg.FuncCall, args []*expr.Expr) string {
	name := lastName(n.Funcname)
	if n.Funcformat == pg.CoercionForm_COERCE_SQL_SYNTAX && name[0] == '_' {
		return constructed(sql.Type{}, args).Name() + name
	}
	return name
}

// jsonText prepares the operand of IS JSON or of JSON(... WITH UNIQUE KEYS). A string or a bytea becomes text.
func (b *binder) jsonText(node *pg.Node, format *pg.JsonFormat, s *scope) *expr.Expr {
	e, at := b.typed(b.expr(node, s)), location(node)
	switch {
	case hasEncoding(format) && !e.Type.Is(sql.Bytea):
		panic(b.errorAt(format.Location, sql.FeatureNotSupported, "cannot use JSON FORMAT ENCODING clause for non-bytea input types"))
	case isString(e.Type):
		return b.cast(e, sql.Text.Type(), function.Implicit, at)
	default:
		return b.decoded(e, format, at)
	}
}

// jsonParse binds JSON(...).
func (b *binder) jsonParse(n *pg.JsonParseExpr, s *scope) *expr.Expr {
	at := location(n.Expr.RawExpr)
	if !n.UniqueKeys {
		e := b.typed(b.expr(n.Expr.RawExpr, s))
		b.checkEncoding(e, n.Expr.Format)
		return b.cast(b.decoded(e, n.Expr.Format, at), jsonType, function.Explicit, at)
	}
	e := b.jsonText(n.Expr.RawExpr, n.Expr.Format, s)
	if !e.Type.Is(sql.Text) {
		panic(b.errorAt(n.Location, sql.DatatypeMismatch, "cannot use non-string types with WITH UNIQUE KEYS clause"))
	}
	return expr.UniqueJSON(b.cast(e, jsonType, function.Explicit, at))
}

func (b *binder) jsonSerialize(n *pg.JsonSerializeExpr, s *scope) *expr.Expr {
	e := b.parsedJSON(b.typed(b.expr(n.Expr.RawExpr, s)), n.Expr.Format, location(n.Expr.RawExpr))
	t := sql.Text.Type()
	if n.Output != nil {
		t = b.jsonOutput(n.Output)
	}
	if !isString(t) && !t.Is(sql.Bytea) {
		panic(sql.Errorf(sql.DatatypeMismatch, "cannot use type %s in RETURNING clause of JSON_SERIALIZE()", t.Base()).
			WithHint("Try returning a string type or bytea."))
	}
	return b.returned(e, t, n.Location)
}

var jsonForms = map[pg.JsonValueType]string{
	pg.JsonValueType_JS_TYPE_OBJECT: " object", pg.JsonValueType_JS_TYPE_ARRAY: " array", pg.JsonValueType_JS_TYPE_SCALAR: " scalar",
}

func (b *binder) isJSON(n *pg.JsonIsPredicate, s *scope) *expr.Expr {
	e := b.jsonText(n.Expr, n.Format, s)
	if !e.Type.Is(sql.Text) && !isDocument(e.Type) {
		panic(sql.Errorf(sql.DatatypeMismatch, "cannot use type %s in IS JSON predicate", e.Type.Base()))
	}
	return expr.IsJSON(e, jsonForms[n.ItemType], n.UniqueKeys)
}
