package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// A callee holds what a function's parameters stand for while its body is bound.
type callee struct {
	// label is the name that may qualify them.
	label string
	// Each parameter's value is a constant, or a column that no node defines yet.
	parameters []field
}

// numberedParameter binds $n in a function's body.
func (b *binder) numberedParameter(n *pg.ParamRef) field {
	if n.Number < 1 || int(n.Number) > len(b.called.parameters) {
		panic(b.errorAt(n.Location, sql.UndefinedParameter, "there is no parameter $%d", n.Number))
	}
	return b.called.parameters[n.Number-1]
}

// namedParameter binds [function.]parameter[.field], or the parameter before a star. As in PostgreSQL, a column of the name comes first.
func (b *binder) namedParameter(n *pg.ColumnRef, s *scope) (_ field, ok bool) {
	if b.called == nil || b.namesColumn(n, s) {
		return field{}, false
	}
	parts := names(n.Fields)
	if isStar(n) {
		parts = parts[:len(parts)-1]
	}
	find := func(i int) int {
		return slices.IndexFunc(b.called.parameters, func(p field) bool { return i < len(parts) && p.name == parts[i] })
	}
	position, rest := find(1), 2
	if position < 0 || parts[0] != b.called.label {
		position, rest = find(0), 1
	}
	if position < 0 || len(parts) > rest+1 {
		return field{}, false
	}
	f := b.called.parameters[position]
	isField := func(part function.Field) bool { return part.Name == parts[rest] }
	switch {
	case rest == len(parts):
	case slices.ContainsFunc(b.shapeOf(f.value), isField):
		f = b.recordFields(f.value, n.Location)[slices.IndexFunc(b.shapeOf(f.value), isField)]
	case isStar(n) || b.findItem("", parts[rest-1], s, n.Location) != nil:
		return field{}, false
	default:
		b.trace.parameter(n.Location, position, rest == 2)
		e := b.attributeCall(qualifierOf(n), parts[rest], func() *expr.Expr { return f.value }, s)
		return field{name: parts[rest], value: e}, e != nil
	}
	b.trace.parameter(n.Location, position, rest == 2)
	return f, true
}

// namesColumn reports whether a name stands for a column or a row of what is in scope.
func (b *binder) namesColumn(n *pg.ColumnRef, s *scope) bool {
	parts := names(n.Fields)
	name := parts[len(parts)-1]
	if len(parts) > 1 {
		schema := ""
		if len(parts) > 2 {
			schema = parts[len(parts)-3]
		}
		it := b.findItem(schema, parts[len(parts)-2], s, n.Location)
		if it == nil || isStar(n) {
			return it != nil
		}
		_, found := b.lookup([]*item{it}, name, true, n.Location)
		return found
	}
	for in := s; in != nil; in = in.parent {
		if _, found := b.lookup(in.items, name, false, n.Location); found {
			return true
		}
	}
	return isStar(n) || b.findItem("", name, s, n.Location) != nil
}

// constantFor returns e, which stands where a constant must. One that reads a function's parameters is a constant only
// in a call with constant arguments, so while the function is being defined, a sample of its type stands in for it.
func (b *binder) constantFor(e, sample *expr.Expr, what string, at int32) *expr.Expr {
	switch {
	case b.called == nil || len(expr.Columns(e)) == 0:
		return e
	case b.Function == nil:
		panic(b.unsupported(at, "%s that is not a constant", what).WithHint("Call the function %s with constants.", b.called.label))
	}
	b.sampled = true
	return sample
}
