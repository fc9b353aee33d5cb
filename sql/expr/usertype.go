package expr

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// Composite returns a value of composite type t. Each field is converted as in an assignment.
func Composite(t sql.Type, fields ...*Expr) (*Expr, error) {
	plain := t.Underlying()
	if err := function.CheckFieldCount(len(fields), plain); err != nil {
		return nil, err
	}
	var args []*Expr // each field's name, then its value
	for i, f := range plain.Fields() {
		value, err := Cast(fields[i], f.Type, function.Assignment)
		if err == nil && value.Type != f.Type {
			value, err = Cast(value, f.Type, function.Explicit) // which only drops a modifier or a domain
		}
		if err != nil {
			return nil, err
		}
		args = append(args, Const(sql.TextValue(f.Name), sql.Text.Type()), value)
	}
	return Cast(call(funcRow, plain, args...), t, function.Assignment)
}

// SelectsField reports whether e gives a field of a record.
func (e *Expr) SelectsField() bool { return e.Func == funcField || e.Func == funcAttribute }

// WithPresentLabels returns the call that gives the enum values in e the labels which e's type has for them now.
func WithPresentLabels(e *Expr) *Expr { return call(function.RelabelEnums, e.Type, e) }

// ConsultsType reports whether the result of the call e, or its error, depends on the labels, the constraints
// or the name of a type within its own. Comparing and printing values needs none of those.
func (e *Expr) ConsultsType() bool {
	switch {
	case e.Op != OpCall || e.Type.Definition() == nil || containerForms[e.Func]:
		return false
	case e.IsDomainCheck(), strings.HasPrefix(e.Func, "enum_"):
		return true
	}
	readsText := func(arg *Expr) bool {
		t := arg.Type.Elem()
		return t.Category() == sql.StringCategory || slices.Contains([]sql.Kind{sql.Unknown, sql.JSON, sql.JSONB}, t.Kind)
	}
	if e.Type.Kind == sql.Record && e.Signature().IsCast() && e.Args[0].Type.Kind == sql.Record && !e.Signature().IsRelabel() {
		return true // It converts the fields of records.
	}
	return e.Type.HoldsKind(sql.Enum) && slices.ContainsFunc(e.Args, readsText)
}

// InspectsType reports whether e is a call that asks about the labels or constraints of a type, so that ALTER can change its answer.
func (e *Expr) InspectsType() bool {
	s := e.Signature()
	if s == nil {
		return false
	}
	tried := e.TriedType()
	if s.Fills() && e.Type.Definition() == nil {
		tried = s.FilledType(e.Type, Types(e.Args))
	}
	return strings.HasPrefix(e.Func, "enum_") || tried.HoldsKind(sql.Enum) || function.HoldsDomain(tried)
}

// ConvertsLabel reports whether e is a call that makes text of an enum value, or a cast from text to an enum.
func (e *Expr) ConvertsLabel() bool {
	s := e.Signature()
	if s == nil || containerForms[e.Func] {
		return false
	}
	isText := func(t sql.Type) bool { return t.Elem().Category() == sql.StringCategory }
	if isText(e.Type) {
		return slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Type.HoldsKind(sql.Enum) })
	}
	return s.IsCast() && e.Type.HoldsKind(sql.Enum) && isText(e.Args[0].Type)
}
