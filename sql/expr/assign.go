package expr

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/function"
)

const (
	funcSetElement = "set element(anyarray,any,int4...)"
	funcSetSlice   = "set slice(anyarray,anyarray,any...)"
	funcSetPath    = "set path(jsonb,jsonb,bool,text...)"
	funcSetField   = "set field(record,any,int4)"
)

// SetSubscript returns x after x[i][j]... = value, for an array or jsonb. value has the type that Subscript gives.
func SetSubscript(x, value *Expr, indexes ...*Expr) (*Expr, error) {
	if x.Type.Is(sql.JSONB) {
		return setPath(x, value, indexes)
	}
	e, err := subscripted(funcSetElement, x.Type.Unwrapped().AsArray(), x, len(indexes), indexes)
	if err != nil {
		return nil, err
	}
	return e.WithArgs(slices.Insert(e.Args, 1, value)...), nil
}

func setPath(x, value *Expr, indexes []*Expr) (*Expr, error) {
	text := sql.Text.Type()
	args := []*Expr{x, value, Bool(!function.CanCoerce(indexes[0].Type, text, function.Implicit))}
	for _, index := range indexes {
		step, err := Cast(index, text, function.Assignment)
		if err != nil {
			return nil, err
		}
		args = append(args, step)
	}
	return call(funcSetPath, sql.JSONB.Type(), args...), nil
}

// SetSlice returns the array x after x[low:high]... = value. The bounds are as for Slice, and value has the type that it gives.
func SetSlice(x, value *Expr, bounds ...*Expr) (*Expr, error) {
	read, err := Slice(x, bounds...)
	if err != nil {
		return nil, err
	}
	args := []*Expr{read.Args[0], value}
	for i, bound := range read.Args[1:] {
		if bounds[i] == nil {
			bound = nil
		}
		args = append(args, cmp.Or(bound, Int8(array.Open)))
	}
	return call(funcSetSlice, read.Type, args...), nil
}

// SetField returns the composite x after an assignment to one field, counted from zero. value has the field's type.
func SetField(x *Expr, index int, value *Expr) *Expr {
	return call(funcSetField, x.Type, x, value, int4(index))
}
