package bind

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

const maxSubscripts = 100

// array binds ARRAY[...]. t is the type that it is cast to, or zero.
func (b *binder) array(n *pg.A_ArrayExpr, s *scope, t sql.Type) *expr.Expr {
	if len(n.Elements) == 0 {
		if t.Kind == 0 {
			panic(b.errorAt(n.Location, sql.IndeterminateDatatype, "cannot determine type of empty array").
				WithHint("Explicitly cast to the desired type, for example ARRAY[]::integer[]."))
		}
		return b.emptyArray(t)
	}
	elements := make([]*expr.Expr, len(n.Elements))
	for i, node := range n.Elements {
		if inner := node.GetAArrayExpr(); inner != nil {
			elements[i] = b.array(inner, s, t)
		} else {
			elements[i] = b.expr(node, s)
		}
	}
	if t.Kind != 0 {
		if !slices.ContainsFunc(elements, func(e *expr.Expr) bool { return e.Type.Array }) {
			t = t.Elem()
		}
		for i, e := range elements {
			elements[i] = b.cast(e, t, function.Explicit, location(n.Elements[i]))
		}
	}
	return b.built(n.Location, elements...)(expr.Array(elements...))
}

func (b *binder) emptyArray(t sql.Type) *expr.Expr {
	return b.cast(expr.Literal("{}"), t, function.Explicit, -1)
}

func (b *binder) row(n *pg.RowExpr, s *scope) *expr.Expr {
	var fields []field
	for i, e := range b.exprList(n.Args, s) {
		fields = append(fields, field{name: "f" + strconv.Itoa(i+1), value: e})
	}
	return b.record(fields, n.Location)
}

// record makes one value of fields. The type of a record does not say what is
// in it, so the binder keeps its shape.
func (b *binder) record(fields []field, at int32) *expr.Expr {
	if len(fields) > maxOutputs {
		panic(b.errorAt(at, sql.TooManyColumns, "ROW expressions can have at most %d entries", maxOutputs))
	}
	shape := make([]function.Field, len(fields))
	fieldNames, args := make([]string, len(fields)), make([]*expr.Expr, len(fields))
	for i, f := range fields {
		fieldNames[i], args[i] = f.name, b.typed(f.value)
		shape[i] = function.Field{Name: f.name, Type: args[i].Type}
	}
	e := b.built(at)(expr.Row(fieldNames, args...))
	b.records[e], b.rows[e] = shape, values(fields)
	return e
}

// shapeOf returns the fields of a record, or nil if e is none or they are not known.
func (b *binder) shapeOf(e *expr.Expr) []function.Field {
	switch {
	case !e.Type.Is(sql.Record):
		return nil
	case e.Type.IsComposite():
		shape := make([]function.Field, len(e.Type.Fields()))
		for i, f := range e.Type.Fields() {
			shape[i] = function.Field{Name: f.Name, Type: f.Type}
		}
		return shape
	case e.Op == expr.OpColumn:
		return b.shapes[e.Index]
	default:
		return b.records[e]
	}
}

func (b *binder) requireShape(e *expr.Expr, at int32) []function.Field {
	shape := b.shapeOf(e)
	if !e.Type.Is(sql.Record) {
		panic(b.errorAt(at, sql.WrongObjectType, "type %s is not composite", e.Type.Base()))
	}
	if shape == nil {
		panic(b.unsupported(at, "taking apart a record whose fields the query does not show"))
	}
	return shape
}

func (b *binder) recordFields(e *expr.Expr, at int32) []field {
	shape := b.requireShape(e, at)
	b.countRepeats(e, len(shape))
	fields := make([]field, len(shape))
	for i, f := range shape {
		fields[i] = field{name: f.Name, value: expr.Field(e, i, f.Type)}
	}
	return fields
}

// expandRecord returns the fields of (x).*.
func (b *binder) expandRecord(n *pg.A_Indirection, s *scope) ([]field, bool) {
	last := len(n.Indirection) - 1
	if n.Indirection[last].GetAStar() == nil {
		return nil, false
	}
	return b.recordFields(b.indirection(n.Arg, n.Indirection[:last], s), location(n.Arg)), true
}

// indirection binds subscripts and field selections.
func (b *binder) indirection(arg *pg.Node, steps []*pg.Node, s *scope) *expr.Expr {
	e := b.expr(arg, s)
	for done := 0; done < len(steps); {
		if subscripts := leadingSubscripts(steps[done:]); subscripts != nil {
			e, done = b.subscriptSelector(subscripts, location(arg), s).get(e), done+len(subscripts)
			continue
		}
		operand := &pg.Node{Node: &pg.Node_AIndirection{AIndirection: &pg.A_Indirection{Arg: arg, Indirection: steps[:done]}}}
		e, done = b.selectField(operand, e, steps[done].GetString_(), s), done+1
	}
	return e
}

// selectField binds operand.name, given the record that the operand has been bound to.
func (b *binder) selectField(operand *pg.Node, record *expr.Expr, name *pg.String, s *scope) *expr.Expr {
	at := location(operand)
	if name == nil {
		panic(b.errorAt(at, sql.FeatureNotSupported, `row expansion via "*" is not supported here`))
	}
	if e := b.fieldNamed(record, name.Sval); e != nil {
		return e
	}
	if e := b.attributeCall(operand, name.Sval, func() *expr.Expr { return record }, s); e != nil {
		return e
	}
	b.requireShape(record, at)
	if record.Type.IsComposite() {
		panic(b.errorAt(at, sql.UndefinedColumn, `column "%s" not found in data type %s`, name.Sval, record.Type))
	}
	panic(b.errorAt(at, sql.UndefinedColumn, `could not identify column "%s" in record data type`, name.Sval))
}

// fieldNamed returns a field of a record, or nil if it is not known to have one of the name.
func (b *binder) fieldNamed(record *expr.Expr, name string) *expr.Expr {
	shape := b.shapeOf(record)
	i := slices.IndexFunc(shape, func(f function.Field) bool { return f.Name == name })
	if i < 0 {
		return nil
	}
	return expr.Field(record, i, shape[i].Type)
}

// indexes binds a run of subscripts. If one is a slice, then each gives two bounds, and [n] means [1:n].
func (b *binder) indexes(list []*pg.A_Indices, at int32, s *scope) (indexes []*expr.Expr, sliced bool) {
	if len(list) > maxSubscripts {
		panic(b.errorAt(at, sql.ProgramLimitExceeded, "an expression can have at most %d subscripts", maxSubscripts))
	}
	optional := func(n *pg.Node) *expr.Expr {
		if n == nil {
			return nil
		}
		return b.expr(n, s)
	}
	sliced = slices.ContainsFunc(list, (*pg.A_Indices).GetIsSlice)
	for _, n := range list {
		if n.IsSlice {
			indexes = append(indexes, optional(n.Lidx))
		} else if sliced {
			indexes = append(indexes, integer(1))
		}
		indexes = append(indexes, optional(n.Uidx))
	}
	return indexes, sliced
}
