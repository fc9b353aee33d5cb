package expr

import (
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/function"
)

// maxArguments is PostgreSQL's limit on the arguments of a function.
const maxArguments = 100

// Call applies a function, or an operator such as "+" or "~~", by its name in
// SQL. It picks the overload and coerces the arguments.
func Call(name string, args ...*Expr) (*Expr, error) { return CallNamed(name, args, nil) }

// CallNamed is Call with each argument's name, or "" for a positional one.
func CallNamed(name string, args []*Expr, names []string) (*Expr, error) {
	if len(args) > maxArguments {
		return nil, sql.Errorf(sql.TooManyArguments, "cannot pass more than %d arguments to a function", maxArguments)
	}
	m, err := function.Resolve(name, Types(args), names)
	if err != nil {
		return nil, err
	}
	coerced, err := Arguments(m, args)
	if err != nil {
		return nil, err
	}
	e := call(m.ID, m.Type, coerced...)
	if _, compares := e.Comparison(); compares {
		for i, a := range args {
			if to := e.Args[i].Type; a.Type.Is(sql.Date) && (to.Is(sql.Timestamp) || to.Is(sql.Timestamptz)) {
				e.Args[i] = call(function.ComparedDate(to.Kind), to, a)
			}
		}
	}
	return e, nil
}

// Arguments coerces args for a match, puts them in the parameters' order and
// adds the defaults.
func Arguments(m function.Match, args []*Expr) ([]*Expr, error) {
	coerced := make([]*Expr, max(len(args), len(m.Params)))
	var err error
	for i, a := range args {
		if coerced[m.Positions[i]], err = Cast(a, m.Args[i], function.Implicit); err != nil {
			return nil, err
		}
	}
	for i, p := range m.Params {
		if coerced[i] != nil {
			continue
		}
		if coerced[i], err = Cast(Literal(p.Default), p.Type, function.Implicit); err != nil {
			return nil, err
		}
	}
	return coerced, nil
}

func call(id string, t sql.Type, args ...*Expr) *Expr {
	return &Expr{Op: OpCall, Type: t, Func: id, Args: args}
}

// Types returns the expressions' types.
func Types(exprs []*Expr) []sql.Type {
	types := make([]sql.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type
	}
	return types
}

// Cast converts e to type t, or fails with 42846 if the context has no such
// cast. Below Explicit, a t with no modifier leaves e its own.
func Cast(e *Expr, t sql.Type, c function.Context) (*Expr, error) {
	if e.Type.Is(sql.Unknown) {
		var err error
		read := t.Base()
		if t.Is(sql.Interval) && e.Op == OpConst {
			read = t.Underlying() // The fields say what a bare number counts, as in INTERVAL '5' MINUTE.
		}
		if e, err = typeUnknown(e, read); err != nil {
			return nil, err
		}
		if e.Type == t {
			return Checked(e), nil // The fields of a composite type may be of domains.
		}
	}
	steps, ok := function.Conversion(e.Type, t, c)
	if !ok {
		return nil, sql.Errorf(sql.CannotCoerce, "cannot cast type %s to %s", e.Type.WithTypmod(-1), t.WithTypmod(-1))
	}
	for _, s := range steps {
		e = call(s.Func, s.Type, e)
	}
	return e, nil
}

// typeUnknown gives type t to a parameter or a literal. A literal whose value
// depends on the session stays as it is, to be converted when it is evaluated.
func typeUnknown(e *Expr, t sql.Type) (*Expr, error) {
	switch {
	case e.Op == OpParam && function.IsCatalogName(t) && !t.Array:
		return call(function.FromName, t, Param(e.Index, sql.Text.Type())), nil
	case e.Op == OpParam:
		return Param(e.Index, t), nil
	case e.IsNull():
		return Null(t), nil
	case e.Op != OpConst || function.IsCatalogName(t):
		return e, nil
	case codec.FollowsStyle(t, e.Value.Bytes):
		steps, _ := function.Conversion(e.Type, t, function.Explicit) // A literal converts to anything.
		return call(steps[0].Func, t, e), nil
	}
	v, err := codec.ParseText(t, e.Value.Bytes, time.UTC)
	switch {
	case err != nil:
		return nil, err
	case t.Holds(isDatetime) && codec.ParseInto(sql.NewVector(t, 1), e.Value.Bytes, time.UTC) != nil:
		return call(function.FromClockText, t, e), nil
	case t.HoldsKind(sql.Timestamptz), t.HoldsKind(sql.Timetz) && codec.FollowsZone(t, e.Value.Bytes):
		return e, nil
	default:
		return Const(v, t), nil
	}
}

func isDatetime(t sql.Type) bool { return t.Category() == sql.DatetimeCategory }

// Unify coerces exprs to their common type, for the named construct.
func Unify(construct string, exprs ...*Expr) ([]*Expr, sql.Type, error) {
	t, err := function.CommonType(construct, Types(exprs)...)
	if err != nil {
		return nil, t, err
	}
	unified := make([]*Expr, len(exprs))
	for i, e := range exprs {
		if unified[i], err = Cast(e, t, function.Implicit); err != nil {
			return nil, t, err
		}
	}
	return unified, t, nil
}

// Condition coerces e to boolean, as the argument of the named construct.
func Condition(construct string, e *Expr) (*Expr, error) {
	if !function.CanCoerce(e.Type, sql.Bool.Type(), function.Assignment) {
		return nil, sql.Errorf(sql.DatatypeMismatch, "argument of %s must be type boolean, not type %s", construct, e.Type.Base())
	}
	return Cast(e, sql.Bool.Type(), function.Assignment)
}
