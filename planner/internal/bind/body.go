package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// The limits on the functions that one statement inlines.
const (
	maxInlinedCalls = 10_000
	maxNestedCalls  = 100
	maxInlinedTerms = 1_000_000
)

// inlining is the binder's state for the functions that users have made.
type inlining struct {
	// expanding lists the functions whose bodies are being bound, outermost first.
	expanding []catalog.ID
	// expressionOnly says that the outermost of them is called where no subquery can be.
	expressionOnly             bool
	inlinedCalls, inlinedTerms int
	bodies                     map[catalog.ID]parsedBody
	boundArguments             map[*pg.FuncCall]boundArguments
	// boundNodes has the values of the nodes that stand for what has been bound already.
	boundNodes map[*pg.Node]*expr.Expr
	// rowColumns and rowsOf have the relations that columns and other expressions are known to be rows of.
	rowColumns map[int]catalog.ID
	rowsOf     map[*expr.Expr]catalog.ID
	// sampled says that a sample has stood in for a parameter.
	sampled bool
	// equals lists the deferred columns that stand for calls and arguments, and firstEqual gives each the first that has the same value.
	equals     []logical.Def
	firstEqual logical.Renaming
}

func newInlining() inlining {
	return inlining{
		bodies: map[catalog.ID]parsedBody{}, boundArguments: map[*pg.FuncCall]boundArguments{}, boundNodes: map[*pg.Node]*expr.Expr{},
		rowColumns: map[int]catalog.ID{}, rowsOf: map[*expr.Expr]catalog.ID{}, firstEqual: logical.Renaming{},
	}
}

type parsedBody struct {
	query   *parser.Query
	binding *Binding
}

// A body is a function's query, bound for one call. Its fields have the types of the result.
type body struct {
	*relation
	// whole says that the only field is the result. Otherwise the result is a record of the fields.
	whole bool
	// placeholders has the column that the query reads for each input. It is zero for an argument that has been put in as it is.
	placeholders []logical.Column
}

func tooManyCalls(detail string, limit int) *sql.Error {
	return sql.Errorf(sql.StatementTooComplex, "statement is too complex").WithDetail(detail, limit)
}

func (b *binder) recursion(f *catalog.Object, at int32) *sql.Error {
	return b.unsupported(at, "a recursive function").WithDetail("The function %s would call itself.", f.SQLName()).WithHint("Use WITH RECURSIVE in its body.")
}

// enterFunction makes a part of a function the text that is being bound, and returns what restores the last one.
func (b *binder) enterFunction(f *catalog.Object, text *source, at int32) (leave func()) {
	b.inlinedCalls++
	switch {
	case slices.Contains(b.expanding, f.ID):
		panic(b.recursion(f, at))
	case len(b.expanding) >= maxNestedCalls:
		panic(tooManyCalls("Functions can call each other at most %d deep.", maxNestedCalls))
	case b.inlinedCalls > maxInlinedCalls:
		panic(tooManyCalls("A statement can have at most %d calls of users' functions, with those in their bodies.", maxInlinedCalls))
	}
	caller := b.source
	b.source, b.expanding = text, append(b.expanding, f.ID)
	return func() { b.source, b.expanding = caller, b.expanding[:len(b.expanding)-1] }
}

// parsedBody parses a function's body, once for the statement.
func (b *binder) parsedBody(f *catalog.Object, at int32) parsedBody {
	if slices.Contains(b.expanding, f.ID) { // It may have no binding yet.
		panic(b.recursion(f, at))
	}
	parsed, known := b.bodies[f.ID]
	if !known {
		var err error
		parsed.binding, err = ViewBinding(f)
		b.check(err, at)
		parsed.query, err = parser.ParseQuery(f.Query)
		b.check(err, -1)
		b.bodies[f.ID] = parsed
	}
	return parsed
}

// bindBody binds the body of the function that is called in a scope. The body sees nothing of that scope.
func (b *binder) bindBody(call *invocation, s *scope) *body {
	f, at := call.function, call.written.Location
	parsed := b.parsedBody(f, at)
	inner := &callee{label: f.Routine.Label}
	placeholders := make([]logical.Column, len(call.args))
	for i, p := range f.Routine.Inputs() {
		value := b.folded(call.args[i])
		if value.Op != expr.OpConst && value.Op != expr.OpParam {
			placeholders[i] = b.newColumn(p.Name, value)
			value = placeholders[i].Ref()
		} else {
			call.args[i] = value
		}
		b.noteRowOf(value, p.RowOf)
		inner.parameters = append(inner.parameters, field{name: p.Name, value: value})
	}
	defer b.enterFunction(f, &source{text: f.Query, marks: parsed.query.Marks, frozen: parsed.binding, called: inner}, at)()
	defer func(was bool) { b.expressionOnly = was }(b.expressionOnly)
	b.expressionOnly = !b.mayDefer(s)
	bound := b.conform(b.query(parsed.query.Node, nil), call.result)
	b.settleLiterals(&bound.node, f, parsed.binding)
	bound.placeholders = placeholders
	return bound
}

// mayDefer reports whether a part of an expression can be given a node of its own, if that is only better and not needed.
func (b *binder) mayDefer(s *scope) bool {
	return s.level.allows(subqueries) && !s.level.confined && !b.expressionOnly
}

// folded returns a constant for an argument that is one, and otherwise the argument as it is.
func (b *binder) folded(arg *expr.Expr) *expr.Expr {
	if arg.Op != expr.OpCall || arg.Type.Kind == sql.Record || len(expr.Columns(arg)) > 0 {
		return arg
	}
	if e := expr.Fold(arg, nil, function.Immutable); e.Op == expr.OpConst {
		return e
	}
	return arg
}

func mismatch(result catalog.ValueType, detail string, args ...any) *sql.Error {
	return invalidFunction("return type mismatch in function declared to return %s", result.Type).WithDetail(detail, args...)
}

// fieldsIn returns the fields that a type is known to have.
func fieldsIn(t catalog.ValueType) []sql.Field {
	if t.Type.IsComposite() {
		return t.Type.Fields()
	}
	return t.Fields
}

// conform converts the fields of a function's query to its result, by PostgreSQL's rules.
func (b *binder) conform(r *relation, result catalog.ValueType) *body {
	b.materialize(r)
	var value *expr.Expr
	switch isScalar := !isRow(result.Type) || result.Type.IsDomain(); {
	case result.Type.Is(sql.Void):
		value = b.when(b.evaluates(values(r.fields)), expr.Null(result.Type))
	case isScalar && len(r.fields) != 1:
		panic(mismatch(result, "Final statement must return exactly one column."))
	case len(r.fields) == 1 && b.isWholeResult(r.fields[0].value, result):
		value = b.conformRow(r, result)
	case isScalar:
		given := b.namedTypeOf(r.fields[0].value)
		if !function.CanCoerce(given, result.Type, function.Assignment) {
			panic(mismatch(result, "Actual return type is %s.", given.Base()))
		}
		value = b.asResult(r.fields[0].value, result.Type)
	default:
		b.conformColumns(r, result)
		return &body{relation: r}
	}
	r.fields = []field{{value: value}}
	return &body{relation: r, whole: true}
}

// isWholeResult reports whether the only column of a function's query is the row that it returns, and not that row's only field.
func (b *binder) isWholeResult(column *expr.Expr, result catalog.ValueType) bool {
	given, declared, wanted := b.namedTypeOf(column).Base(), b.namedType(result).Base(), fieldsIn(result)
	switch {
	case !isRow(given) || !isRow(declared):
		return false
	case given.NamedOID() != 0 && declared.NamedOID() != 0:
		return given.NamedOID() == declared.NamedOID()
	default:
		return given == declared && declared.IsComposite() || given.IsAnonymousRecord() && declared.NamedOID() != 0 ||
			len(wanted) != 1 || !isRow(wanted[0].Type)
	}
}

// conformRow converts the only column of a function's query to the row that the function returns.
func (b *binder) conformRow(r *relation, result catalog.ValueType) *expr.Expr {
	row, wanted := r.fields[0].value, fieldsIn(result)
	switch {
	case wanted == nil && result.Type.IsAnonymousRecord():
		return row
	case row.Type.IsComposite() && row.Type.Base() == result.Type.Base():
		return b.asResult(row, result.Type)
	case b.isAnonymousRow(row) && b.shapeOf(row) != nil && b.namedType(result).IsComposite():
		t := result.Type
		if !t.IsComposite() {
			t = sql.Struct(wanted...)
		}
		given := b.selectedRowValues(r.node, row)
		b.check(function.CheckFieldCount(len(given), t.Underlying()), -1)
		row = b.convertRow(row, given, t, function.Assignment, -1)
	case result.RowOf == 0 && b.shapeOf(row) != nil && len(b.shapeOf(row)) != len(wanted):
		panic(sql.Errorf(sql.DatatypeMismatch, "function return row and query-specified return row do not match").
			WithDetail("Returned row contains %d attributes, but query expects %d.", len(b.shapeOf(row)), len(wanted)))
	}
	if row = b.asRow(row, wanted); row == nil {
		panic(mismatch(result, "Final statement returns a row of other columns."))
	}
	return b.asComposite(row, result.Type)
}

func (b *binder) conformColumns(r *relation, result catalog.ValueType) {
	wanted := fieldsIn(result)
	switch {
	case wanted == nil:
		return
	case len(r.fields) > len(wanted):
		panic(mismatch(result, "Final statement returns too many columns."))
	case len(r.fields) < len(wanted):
		panic(mismatch(result, "Final statement returns too few columns."))
	}
	for i, f := range r.fields {
		r.fields[i] = field{name: wanted[i].Name, value: b.asResult(f.value, wanted[i].Type)}
		if r.fields[i].value == nil {
			panic(mismatch(result, "Final statement returns %s instead of %s at column %d.", f.value.Type.Base(), wanted[i].Type.Base(), i+1))
		}
	}
}

// asResult converts e as an assignment would. It returns nil if there is no such conversion.
func (b *binder) asResult(e *expr.Expr, t sql.Type) *expr.Expr {
	if !function.CanCoerce(e.Type, t, function.Assignment) {
		return nil
	}
	return retyped(b.cast(e, t, function.Assignment, -1), t)
}

// asComposite gives a record that has the right fields the type t, if that is a composite one.
func (b *binder) asComposite(row *expr.Expr, t sql.Type) *expr.Expr {
	if !t.IsComposite() {
		return row
	}
	return b.cast(row, t, function.Explicit, -1)
}

// asRow converts a record, which is not volatile, to one with the wanted fields. It returns nil if it cannot.
// The fields go by position, or by name if there are more, as in the row of a table that has gained a column.
func (b *binder) asRow(e *expr.Expr, wanted []sql.Field) *expr.Expr {
	if e.IsNull() {
		return b.shaped(expr.Null(sql.Record.Type()), shapeFor(wanted))
	}
	shape := b.shapeOf(e)
	if slices.Equal(shape, shapeFor(wanted)) {
		return e
	}
	if len(shape) < len(wanted) {
		return nil
	}
	given, fields := b.recordFields(e, -1), make([]field, len(wanted))
	for i, w := range wanted {
		from := i
		if len(given) > len(wanted) {
			from = slices.IndexFunc(given, func(f field) bool { return f.name == w.Name })
		}
		if from < 0 {
			return nil
		}
		fields[i] = field{name: w.Name, value: b.asResult(given[from].value, w.Type)}
		if fields[i].value == nil {
			return nil
		}
	}
	return b.when(expr.IsNotNull(e), b.record(fields, -1))
}

// resultOf returns the result that a row of a body gives.
func (b *binder) resultOf(bound *body, call *invocation) *expr.Expr {
	if bound.whole {
		return bound.fields[0].value
	}
	return b.asComposite(b.record(bound.fields, -1), call.result.Type)
}

func shapeFor(fields []sql.Field) []function.Field {
	shape := make([]function.Field, len(fields))
	for i, f := range fields {
		shape[i] = function.Field{Name: f.Name, Type: f.Type}
	}
	return shape
}

// shaped notes the fields of e, which has been made anew from a record that has them. shape may be nil.
func (b *binder) shaped(e *expr.Expr, shape []function.Field) *expr.Expr {
	switch {
	case shape == nil:
	case e.Op == expr.OpColumn:
		b.shapes[e.Index] = shape
	default:
		b.records[e] = shape
	}
	return e
}
