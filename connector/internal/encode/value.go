package encode

import (
	"errors"
	"math"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// DecimalOf returns the precision and scale of a type that fits Avro's decimal.
func DecimalOf(t sql.Type) (precision, scale int, ok bool) {
	precision, scale, ok = t.PrecisionScale()
	return precision, scale, ok && t.Is(sql.Numeric) && scale >= 0 && scale <= precision
}

// Unwritable refuses a value that a format has no way to write.
func Unwritable(c Column, encoding string, err error) error {
	return sql.Errorf(sql.DataException, "column %q cannot be written as %s: %v", c.Name, encoding, err).WithHint("Cast the column to text.")
}

// ErrInfinite is the cause for a value of which Infinite holds.
var ErrInfinite = errors.New("a time is infinite")

// Infinite reports whether a value is a date or a timestamp that is infinite.
func Infinite(t sql.Type, v sql.Value) bool {
	return (t.Is(sql.Date) || t.Is(sql.Timestamp) || t.Is(sql.Timestamptz)) && (v.Word == math.MaxInt64 || v.Word == math.MinInt64)
}

// AppendText appends a value for a format that has no type for it. A composite value is JSON, which keeps the names of its fields.
func AppendText(dst []byte, t sql.Type, v sql.Value, zone *time.Location) []byte {
	if t.Elem().IsComposite() {
		return codec.AppendJSON(dst, t, v, zone)
	}
	return codec.AppendText(dst, t, v, zone)
}
