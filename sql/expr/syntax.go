package expr

import (
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// The stable names of the calls that planners look for.
const (
	FuncNot         = "not(bool)"
	FuncIsNull      = "is null(any)"
	FuncIsNotNull   = "is not null(any)"
	FuncIsTrue      = "is true(bool)"
	FuncIsFalse     = "is false(bool)"
	FuncDistinct    = "is distinct from(any,any)"
	FuncNotDistinct = "is not distinct from(any,any)"
	// FuncIn tests its first argument against the others, which are constants.
	FuncIn = "in list(any,any...)"
	// FuncAny takes an operator's stable name, its left operand and an array.
	FuncAny = "any element(text,any,any)"
	FuncNow = "now()"

	funcNullIf   = "null if(any,any)"
	funcGreatest = "greatest of(any...)"
	funcLeast    = "least of(any...)"
	funcAll      = "all elements(text,any,any)"
)

var boolType = sql.Bool.Type()

// And joins boolean expressions. With none it is TRUE. Nil ones are skipped.
func And(args ...*Expr) *Expr { return junction(OpAnd, args) }

// Or joins boolean expressions. With none it is FALSE. Nil ones are skipped.
func Or(args ...*Expr) *Expr { return junction(OpOr, args) }

func junction(op Op, args []*Expr) *Expr {
	var flat []*Expr
	for _, a := range args {
		switch {
		case a == nil, op == OpAnd && a.IsTrue(), op == OpOr && a.IsFalse():
		case a.Op == op:
			flat = append(flat, a.Args...)
		default:
			flat = append(flat, a)
		}
	}
	switch len(flat) {
	case 0:
		return Bool(op == OpAnd)
	case 1:
		return flat[0]
	default:
		return &Expr{Op: op, Type: boolType, Args: flat}
	}
}

// Not negates a boolean expression.
func Not(e *Expr) *Expr { return call(FuncNot, boolType, e) }

// IsNull returns e IS NULL. A record is NULL only as a whole.
func IsNull(e *Expr) *Expr { return call(FuncIsNull, boolType, e) }

// IsNotNull returns e IS NOT NULL.
func IsNotNull(e *Expr) *Expr { return call(FuncIsNotNull, boolType, e) }

// IsTrue returns e IS TRUE, for a boolean e.
func IsTrue(e *Expr) *Expr { return call(FuncIsTrue, boolType, e) }

// IsFalse returns e IS FALSE, for a boolean e.
func IsFalse(e *Expr) *Expr { return call(FuncIsFalse, boolType, e) }

// Distinct returns a IS DISTINCT FROM b.
func Distinct(a, b *Expr) (*Expr, error) { return byEquality(FuncDistinct, a, b) }

// NotDistinct returns a IS NOT DISTINCT FROM b.
func NotDistinct(a, b *Expr) (*Expr, error) { return byEquality(FuncNotDistinct, a, b) }

// NullIf returns NULLIF(a, b). The result is of the type beneath a's domain, which may refuse NULL.
func NullIf(a, b *Expr) (*Expr, error) {
	if a.Type.IsDomain() {
		var err error
		if a, err = Cast(a, a.Type.Unwrapped(), function.Explicit); err != nil {
			return nil, err
		}
	}
	e, err := byEquality(funcNullIf, a, b)
	if err != nil {
		return nil, err
	}
	if (a.Type.Is(sql.Date) || a.Type.Is(sql.Timestamp)) && e.Args[0] != a {
		// The result keeps a's type, though the comparison widened it.
		equal, err := Call("=", a, b)
		return &Expr{Op: OpCase, Type: a.Type, Args: []*Expr{equal, Null(a.Type), a}}, err
	}
	return call(funcNullIf, e.Args[0].Type, e.Args...), nil
}

// byEquality calls id on the operands as "=" would coerce them.
func byEquality(id string, a, b *Expr) (*Expr, error) {
	eq, err := Call("=", a, b)
	if err != nil {
		return nil, err
	}
	return call(id, boolType, eq.Args...), nil
}

// Case returns a CASE of condition, result, condition, result, and so on. An
// odd last argument is the ELSE.
func Case(args ...*Expr) (*Expr, error) {
	args = slices.Clone(args)
	if len(args)%2 == 0 {
		args = append(args, Null(sql.Unknown.Type()))
	}
	last := len(args) - 1
	results := []*Expr{args[last]} // PostgreSQL weighs the ELSE first
	for i := 1; i < last; i += 2 {
		results = append(results, args[i])
	}
	results, t, err := Unify("CASE", results...)
	if err != nil {
		return nil, err
	}
	args[last] = results[0]
	for i := 0; i < last; i += 2 {
		if args[i], err = Condition("CASE/WHEN", args[i]); err != nil {
			return nil, err
		}
		args[i+1] = results[1+i/2]
	}
	return &Expr{Op: OpCase, Type: t, Args: args}, nil
}

// Coalesce returns COALESCE(args).
func Coalesce(args ...*Expr) (*Expr, error) {
	args, t, err := Unify("COALESCE", args...)
	if err != nil {
		return nil, err
	}
	return &Expr{Op: OpCoalesce, Type: t, Args: args}, nil
}

// Greatest returns GREATEST(args).
func Greatest(args ...*Expr) (*Expr, error) { return extreme("GREATEST", funcGreatest, args) }

// Least returns LEAST(args).
func Least(args ...*Expr) (*Expr, error) { return extreme("LEAST", funcLeast, args) }

func extreme(construct, id string, args []*Expr) (*Expr, error) {
	args, t, err := Unify(construct, args...)
	if err != nil {
		return nil, err
	}
	if !function.Comparable(t) {
		return nil, sql.Errorf(sql.UndefinedFunction, "could not identify a comparison function for type %s", t)
	}
	return call(id, t, args...), nil
}

// In returns x IN (list). NOT IN is its Not.
func In(x *Expr, list ...*Expr) (*Expr, error) {
	var fixed, others, terms []*Expr
	for _, item := range list {
		if len(Columns(item)) == 0 && Volatility(item) < function.Volatile {
			fixed = append(fixed, item)
		} else {
			others = append(others, item)
		}
	}
	if t, err := function.CommonType("IN", append(Types([]*Expr{x}), Types(fixed)...)...); err != nil || len(fixed) < 2 {
		others = list
	} else {
		term, err := inFixed(x, fixed, t)
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	for _, item := range others {
		eq, err := Call("=", x, item)
		if err != nil {
			return nil, err
		}
		terms = append(terms, eq)
	}
	return Or(terms...), nil
}

func inFixed(x *Expr, items []*Expr, t sql.Type) (*Expr, error) {
	eq, err := Call("=", x, Null(t))
	if err != nil {
		return nil, err
	}
	args := []*Expr{eq.Args[0]}
	for _, item := range items {
		if item, err = Cast(item, t.Base(), function.Implicit); err != nil {
			return nil, err
		}
		if item, err = Cast(item, eq.Args[1].Type.Base(), function.Implicit); err != nil {
			return nil, err
		}
		args = append(args, item)
	}
	return call(FuncIn, boolType, args...), nil
}

// Any returns x op ANY (array).
func Any(op string, x, array *Expr) (*Expr, error) { return quantified(FuncAny, op, x, array) }

// All returns x op ALL (array).
func All(op string, x, array *Expr) (*Expr, error) { return quantified(funcAll, op, x, array) }

// quantified passes the operator's stable name as a first, constant argument.
func quantified(id, op string, x, array *Expr) (*Expr, error) {
	if !array.Type.AsArray().Array && !array.Type.Is(sql.Unknown) {
		return nil, sql.Errorf(sql.WrongObjectType, "op ANY/ALL (array) requires array on right side")
	}
	test, err := Call(op, x, Null(array.Type.AsArray().Elem()))
	if err != nil {
		return nil, err
	}
	elem := test.Args[1].Type.Base()
	switch {
	case !test.Type.Is(sql.Bool):
		return nil, sql.Errorf(sql.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean")
	case elem.Array:
		return nil, sql.Errorf(sql.UndefinedObject, "could not find array type for data type %s", elem)
	}
	if array, err = Cast(array, elem.ArrayOf(), function.Implicit); err != nil {
		return nil, err
	}
	return call(id, boolType, Const(sql.TextValue(test.Func), sql.Text.Type()), test.Args[0], array), nil
}
