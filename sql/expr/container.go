package expr

import (
	"cmp"
	"math"
	"strconv"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/function"
)

const (
	funcArray     = "array of(any...)"
	funcStack     = "stack of(any...)"
	funcRow       = "row of(any...)"
	funcField     = "field of(record,int4)"
	funcAttribute = "attribute of(record,int4)"
	funcSubscript = "element of(anyarray,int4...)"
	funcByte      = "byte of(name,int4)"
	funcSlice     = "slice of(anyarray,int4...)"
)

func int4(n int) *Expr { return Const(sql.WordValue(int64(n)), sql.Int4.Type()) }

// Array returns ARRAY[elems], of which there must be at least one.
func Array(elems ...*Expr) (*Expr, error) {
	elems, t, err := Unify("ARRAY", elems...)
	switch {
	case err != nil:
		return nil, err
	case t.Array:
		return call(funcStack, t.Unwrapped(), elems...), nil
	case !t.Kind.HasArray():
		return nil, sql.Errorf(sql.UndefinedObject, "could not find array type for data type %s", t)
	default:
		return call(funcArray, t.ArrayOf(), elems...), nil
	}
}

// Row returns ROW(fields). Fields with no name are called f1, f2 and so on.
func Row(names []string, fields ...*Expr) (*Expr, error) {
	var args []*Expr // each field's name, then its value
	for i, f := range fields {
		name := "f" + strconv.Itoa(i+1)
		if i < len(names) {
			name = cmp.Or(names[i], name)
		}
		if f.Type.Is(sql.Unknown) {
			var err error
			if f, err = Cast(f, sql.Text.Type(), function.Implicit); err != nil {
				return nil, err
			}
		}
		args = append(args, Const(sql.TextValue(name), sql.Text.Type()), f)
	}
	return call(funcRow, sql.Record.Type(), args...), nil
}

// Field returns a record's field, counted from zero, whose type is t.
func Field(record *Expr, index int, t sql.Type) *Expr {
	if record.Type.IsComposite() {
		return call(funcAttribute, t, record, int4(index))
	}
	return call(funcField, t, record, int4(index))
}

// RecordAs returns an anonymous record as the STRUCT t of a column definition list. It fails for one with other types of field.
func RecordAs(record *Expr, t sql.Type) *Expr { return call(function.RecordAs, t, record) }

// Subscript returns x[i][j]..., for an array, a name or jsonb.
func Subscript(x *Expr, indexes ...*Expr) (_ *Expr, err error) {
	if x.Type.Is(sql.Name) && len(indexes) == 1 {
		index, err := Cast(indexes[0], sql.Int4.Type(), function.Assignment)
		if err != nil {
			return nil, err
		}
		return call(funcByte, sql.CharByte.Type(), x, index), nil
	}
	if !x.Type.Is(sql.JSONB) {
		return subscripted(funcSubscript, x.Type.AsArray().Elem(), x, len(indexes), indexes)
	}
	for _, index := range indexes {
		if x, err = jsonbSubscript(x, index); err != nil {
			return nil, err
		}
	}
	return x, nil
}

// jsonbSubscript follows a path of one step, so '0' is a position too.
func jsonbSubscript(x, index *Expr) (*Expr, error) {
	text := sql.Text.Type()
	if !function.CanCoerce(index.Type, text, function.Implicit) && !function.CanCoerce(index.Type, sql.Int4.Type(), function.Implicit) {
		return nil, sql.Errorf(sql.DatatypeMismatch, "subscript type %s is not supported", index.Type).
			WithHint("jsonb subscript must be coercible to either integer or text.")
	}
	step, err := Cast(index, text, function.Assignment)
	if err != nil {
		return nil, err
	}
	return Call("#>", x, call(funcArray, text.ArrayOf(), step))
}

// Slice returns x[low:high]..., given two bounds for each dimension. A nil bound is open.
func Slice(x *Expr, bounds ...*Expr) (*Expr, error) {
	if x.Type.Is(sql.JSONB) {
		return nil, sql.Errorf(sql.DatatypeMismatch, "jsonb subscript does not support slices")
	}
	closed := make([]*Expr, len(bounds))
	for i, b := range bounds {
		closed[i] = cmp.Or(b, int4([...]int{math.MinInt32, math.MaxInt32}[i%2]))
	}
	return subscripted(funcSlice, x.Type.Unwrapped().AsArray(), x, len(bounds)/2, closed)
}

func subscripted(id string, t sql.Type, x *Expr, rank int, indexes []*Expr) (*Expr, error) {
	switch whole, err := Cast(x, x.Type.AsArray(), function.Implicit); {
	case err == nil && whole.Type.Array && rank <= array.MaxRank:
		x = whole
	case rank <= array.MaxRank:
		return nil, sql.Errorf(sql.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", x.Type)
	default:
		return nil, sql.Errorf(sql.ProgramLimitExceeded, "number of array dimensions (%d) exceeds the maximum allowed (%d)", rank, array.MaxRank)
	}
	args := []*Expr{x}
	for _, index := range indexes {
		if !function.CanCoerce(index.Type, sql.Int4.Type(), function.Assignment) {
			return nil, sql.Errorf(sql.DatatypeMismatch, "array subscript must have type integer")
		}
		index, err := Cast(index, sql.Int4.Type(), function.Assignment)
		if err != nil {
			return nil, err
		}
		args = append(args, index)
	}
	return call(id, t, args...), nil
}
