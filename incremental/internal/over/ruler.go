package over

import (
	"slices"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// A ruler measures a RANGE frame's distance from the values of the sort column, down or up.
type ruler struct {
	env *function.Env
	// common is the type of the limits, in which they are compared with the values.
	common     sql.Type
	cast, move *expr.Program
	nan        sql.Value // NULL if the type has none
	// endless says that the distance is an infinite interval, which fails where a number would give NaN.
	endless   bool
	direction int
	input     [1]*sql.Vector

	values, limits *sql.Vector
	failures       []expr.Failure
}

func newRuler(env *function.Env, t sql.Type, distance *expr.Expr, down bool) (*ruler, error) {
	// A ruler only casts and adds. It has an Env of its own, in which no evaluation is stopped.
	r, operator, column := &ruler{env: &function.Env{Zone: env.Zone}, direction: 1}, "+", expr.Column(0, t)
	if down {
		r.direction, operator = -1, "-"
	}
	if distance.Type.Is(sql.Interval) {
		r.endless = datetime.DecodeInterval(distance.Value.Bytes).Infinite() != 0
	}
	if t.Is(sql.Time) {
		// A frame does not wrap around midnight as a time does.
		var err error
		if column, err = expr.Cast(column, sql.Interval.Type(), function.Implicit); err != nil {
			return nil, err
		}
	}
	if t.Is(sql.Timetz) {
		micros := datetime.DecodeInterval(distance.Value.Bytes).Micros
		operator, distance, r.endless = function.MoveTimetz, expr.Int8(int64(r.direction)*micros), false
	}
	moved, err := expr.Call(operator, column, distance)
	if err != nil {
		return nil, err
	}
	r.common, r.nan = moved.Type, notANumber(moved.Type)
	cast, err := expr.Cast(column, r.common, function.Implicit)
	if err != nil {
		return nil, err
	}
	if r.cast, err = expr.Compile(cast); err != nil {
		return nil, err
	}
	r.move, err = expr.Compile(moved)
	return r, err
}

func notANumber(t sql.Type) sql.Value {
	nan, err := codec.ParseText(t, []byte("NaN"), time.UTC)
	if err != nil {
		return sql.Null
	}
	return nan
}

func (r *ruler) isNaN(v sql.Value) bool { return !r.nan.Null && codec.Compare(r.common, v, r.nan) == 0 }

// place takes the values to compare.
func (r *ruler) place(column *sql.Vector) {
	r.input[0] = column
	r.values = r.cast.Eval(r.env, r.input[:], column.Len()).Columns[0]
}

// measure takes the values, and finds their limits.
func (r *ruler) measure(column *sql.Vector) {
	r.place(column)
	result := r.move.Eval(r.env, r.input[:], column.Len())
	r.limits, r.failures = result.Columns[0], result.Failures
}

func (r *ruler) failed(row int) bool {
	_, failed := slices.BinarySearchFunc(r.failures, row, func(f expr.Failure, row int) int { return int(f.Row) - row })
	return failed
}

// undefined reports whether a value's limit is infinity less infinity.
func (r *ruler) undefined(row int) bool {
	if r.failed(row) {
		return r.endless
	}
	return r.isNaN(r.limits.Value(row)) && !r.isNaN(r.values.Value(row))
}

// limit returns a value moved by the distance, or NULL if that overflows or wraps around.
func (r *ruler) limit(row int) sql.Value {
	if r.failed(row) || r.beyond(row, r.limits.Value(row)) > 0 {
		return sql.Null
	}
	return r.limits.Value(row)
}

// beyond is positive if a value is past a limit in the ruler's direction, and zero if it is at it.
func (r *ruler) beyond(row int, limit sql.Value) int {
	return r.direction * codec.Compare(r.common, r.values.Value(row), limit)
}
