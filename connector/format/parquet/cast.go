package parquet

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"github.com/weirdb/weir/connector/format/parquet/internal/physical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

func isAnyOf(t sql.Type, kinds ...sql.Kind) bool { return slices.ContainsFunc(kinds, t.Is) }

func isInteger(t sql.Type) bool { return isAnyOf(t, sql.Int2, sql.Int4, sql.Int8) }
func isNumber(t sql.Type) bool {
	return isInteger(t) || isAnyOf(t, sql.Numeric, sql.Float4, sql.Float8)
}
func isString(t sql.Type) bool  { return isAnyOf(t, sql.Text, sql.Varchar, sql.Character) }
func isJSON(t sql.Type) bool    { return isAnyOf(t, sql.JSON, sql.JSONB) }
func isInstant(t sql.Type) bool { return isAnyOf(t, sql.Date, sql.Timestamp, sql.Timestamptz) }

// convertLeaf returns the conversion of a leaf's values to a type, if there is one.
func convertLeaf(leaf *physical.Leaf, to sql.Type, file *physical.File) (c conversion, ok bool) {
	c.target = to
	c.natural, c.lift = natural(leaf, calendarOf(file))
	_, isNull := leaf.Logical.(*format.NullType)
	isBinary := c.natural.Is(sql.Bytea)
	isText := c.natural.Is(sql.Text) || c.natural.Is(sql.JSONB)
	switch {
	case isNull, c.natural == to, c.natural.Is(sql.Numeric) && to.Is(sql.Numeric), c.natural.Is(sql.JSONB) && to.Is(sql.JSON):
		return c, true // These lifts follow their vector's type.
	case isText && to.Is(sql.Bytea), isBinary && leaf.Width == uuidBytes && to.Is(sql.UUID):
		c.lift = copyValues
		return c, true
	case isText, isBinary:
		// Some writers leave their strings without an annotation.
		c.natural, c.lift = sql.Text.Type(), liftText
	}
	c.cast, ok = castOf(c.natural, to)
	if ok {
		return c, true
	}
	// A writer has to guess the type of a column in which all is NULL.
	_, values, known := file.Nulls(leaf)
	c.cast = eachValue(func(*workspace, *sql.Vector, sql.Value) error {
		return sql.Errorf(sql.DatatypeMismatch, "expected %s but found %s", to, c.natural)
	})
	return c, known && values == 0
}

// castOf returns the step from one type to another, which is nil if the values stay as they are. Values convert as those of
// a JSON message do: a string is read as the type's text, and a number is not rounded to an integer.
func castOf(from, to sql.Type) (_ step, ok bool) {
	switch {
	case from.Is(sql.Text) && (to.Is(sql.Text) || to == sql.Varchar.Type()), from.Is(sql.Float4) && to.Is(sql.Float8):
		return nil, true
	case from.Is(sql.Text):
		return eachValue(func(w *workspace, dst *sql.Vector, v sql.Value) error { return w.speller.Text(dst, v.Bytes) }), true
	case to.Array, to.IsComposite():
		return nil, false
	case isJSON(to):
		return eachValue(func(w *workspace, dst *sql.Vector, v sql.Value) error {
			w.scratch = codec.AppendJSON(w.scratch[:0], from, v, time.UTC)
			return codec.ParseInto(dst, w.scratch, nil)
		}), true
	case isInteger(from) && isInteger(to):
		return narrowTo(to.Kind), true
	case isInteger(from) && to.Is(sql.Float8):
		return eachWord(func(n int64) (int64, error) { return sql.FloatWord(float64(n)), nil }), true
	case from.Kind == to.Kind, from.Is(sql.Timestamptz) && to.Is(sql.Timestamp):
		return eachValue(appendFitted), true
	case isNumber(from) && isNumber(to), isInteger(from) && (isInstant(to) || isAnyOf(to, sql.Bool, sql.Time, sql.Interval)):
		return eachValue(func(w *workspace, dst *sql.Vector, v sql.Value) error { return w.speller.Number(dst, w.spell(from, v)) }), true
	case isString(to), isInstant(from) && isInstant(to), from.Is(sql.Time) && to.Is(sql.Interval):
		return eachValue(func(w *workspace, dst *sql.Vector, v sql.Value) error { return w.speller.Text(dst, w.spell(from, v)) }), true
	default:
		return nil, false
	}
}

// spell returns a value's text, which is valid until the next step.
func (w *workspace) spell(t sql.Type, v sql.Value) []byte {
	if t.Is(sql.Bool) {
		w.scratch = strconv.AppendBool(w.scratch[:0], v.Word != 0)
	} else {
		w.scratch = codec.AppendText(w.scratch[:0], t, v, time.UTC)
	}
	return w.scratch
}

// narrowTo returns the step from integers to those of a kind.
func narrowTo(k sql.Kind) step {
	high := map[sql.Kind]int64{sql.Int2: math.MaxInt16, sql.Int4: math.MaxInt32, sql.Int8: math.MaxInt64}[k]
	low := -high - 1
	return unlessWithin(low, high, eachWord(func(n int64) (int64, error) {
		if n < low || n > high {
			return 0, outOfRange(strconv.AppendInt(nil, n, 10), k.Type())
		}
		return n, nil
	}))
}

func appendFitted(_ *workspace, dst *sql.Vector, v sql.Value) error {
	fitted, err := codec.Fit(dst.Type, v, false)
	dst.Append(fitted)
	return err
}

// rounds reports whether values of one type may change, with no error, on their way into another.
func rounds(from, to sql.Type) bool {
	_, fromScale, fromFixed := from.PrecisionScale()
	_, toScale, toFixed := to.PrecisionScale()
	switch {
	case to.Is(sql.Numeric) && toFixed:
		return !isInteger(from) && (!fromFixed || fromScale > toScale)
	case to.Is(sql.Float4):
		return from != to
	case to.Is(sql.Float8):
		return isAnyOf(from, sql.Numeric, sql.Int8)
	}
	return to.Is(sql.Date) && isAnyOf(from, sql.Timestamp, sql.Timestamptz)
}

// holdsAll reports whether every value of a file's type fits a declared one. Otherwise a column must be
// checked even if nothing uses it, or which rows are dead letters would depend on the views that there are.
func holdsAll(from, to sql.Type) bool {
	fromDigits, fromScale, fromFixed := from.PrecisionScale()
	toDigits, toScale, toFixed := to.PrecisionScale()
	integerDigits := map[sql.Kind]int{sql.Int2: 5, sql.Int4: 10, sql.Int8: 19}
	switch {
	case from == to || from.Base() == to || to == sql.Varchar.Type() && from.Is(sql.Text):
		return true
	case from.Array || to.Array:
		return from.Array && to.Array && holdsAll(from.Elem(), to.Elem())
	case to.Is(sql.Text):
		return !from.Is(sql.Bytea)
	case from.Is(sql.Text):
		return to.Is(sql.Bytea)
	case isInteger(from) && isInteger(to):
		return integerDigits[from.Kind] <= integerDigits[to.Kind]
	case isInteger(from) && to.Is(sql.Numeric):
		return !toFixed || integerDigits[from.Kind] <= toDigits-toScale
	case from.Is(sql.Numeric) && to.Is(sql.Numeric):
		return fromFixed && fromScale <= toScale && fromDigits-fromScale <= toDigits-toScale
	case to.Is(sql.Float8):
		return isInteger(from) || from.Is(sql.Float4) || from.Is(sql.Numeric) && fromFixed
	}
	return isAnyOf(from, sql.Timestamp, sql.Timestamptz) && isInstant(to)
}
