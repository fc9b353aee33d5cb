package protobuf

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/scaled"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/numeric"
)

// A valueWriter makes the functions that write single values, without their tags. None of them rounds.
type valueWriter struct {
	zone *time.Location
	// nanos is added to the next time that is written. It is the part of a document's time that is finer than a column's.
	nanos        int64
	text, number []byte // scratch
	// refusal says why a composite did not fit its message.
	refusal error
}

// writerOf returns what writes a value of a type as one value of a field, or nil if it does not fit.
func (w *valueWriter) writerOf(f *field, t sql.Type) writeFunc {
	switch {
	case isDocument(t) && valueKind(f) != sql.Text, t.IsComposite() && f.known() == anyValue:
		return func(dst []byte, v sql.Value) ([]byte, error) {
			return w.appendJSON(dst, f, bytes.TrimSpace(encode.AppendText(nil, t, v, w.zone)), 0)
		}
	case f.message == nil:
		return w.scalarWriter(f, t)
	}
	fields := w.fieldsWriter(f.message, t)
	if fields == nil {
		return nil
	}
	return func(dst []byte, v sql.Value) ([]byte, error) {
		start := len(dst)
		dst, err := fields(dst, v)
		return f.endMessage(dst, start), err
	}
}

func isExact(t sql.Type) bool { return !t.Array && (isInteger(t.Kind) || t.Kind == sql.Numeric) }

func (w *valueWriter) scalarWriter(f *field, t sql.Type) writeFunc {
	switch kind := f.kind; {
	case kind == protoreflect.BytesKind && (t.Is(sql.Bytea) || isText(t)), kind == protoreflect.StringKind && isText(t):
		return func(dst []byte, v sql.Value) ([]byte, error) { return protowire.AppendBytes(dst, v.Bytes), nil }
	case kind == protoreflect.StringKind && !t.Is(sql.Bytea):
		return func(dst []byte, v sql.Value) ([]byte, error) {
			w.text = encode.AppendText(w.text[:0], t, v, w.zone)
			return protowire.AppendBytes(dst, w.text), nil
		}
	case kind == protoreflect.BoolKind && t.Is(sql.Bool), kind == protoreflect.DoubleKind && (t.Is(sql.Float8) || t.Is(sql.Float4)):
		return func(dst []byte, v sql.Value) ([]byte, error) { return f.appendBits(dst, uint64(v.Word)), nil }
	case kind == protoreflect.DoubleKind && (t.Is(sql.Int2) || t.Is(sql.Int4)):
		return func(dst []byte, v sql.Value) ([]byte, error) {
			return f.appendBits(dst, math.Float64bits(float64(v.Word))), nil
		}
	case kind == protoreflect.FloatKind && t.Is(sql.Float4):
		return func(dst []byte, v sql.Value) ([]byte, error) {
			return f.appendBits(dst, uint64(math.Float32bits(float32(sql.WordFloat(v.Word))))), nil
		}
	case kind == protoreflect.EnumKind && isText(t):
		return func(dst []byte, v sql.Value) ([]byte, error) { return f.appendSymbol(dst, v.Bytes) }
	case kind == protoreflect.EnumKind && t.IsEnum():
		return func(dst []byte, v sql.Value) ([]byte, error) { return f.appendSymbol(dst, sql.EnumLabel(v.Bytes)) }
	}
	if _, other := forms[f.kind]; other || !isExact(t) {
		return nil
	}
	if t.Is(sql.Numeric) {
		return func(dst []byte, v sql.Value) ([]byte, error) { return w.appendWhole(dst, f, v.Bytes) }
	}
	return func(dst []byte, v sql.Value) ([]byte, error) { return f.appendInteger(dst, v.Word) }
}

// appendBits appends a number of the field's wire type.
func (f *field) appendBits(dst []byte, bits uint64) []byte {
	switch f.wire {
	case protowire.Fixed32Type:
		return protowire.AppendFixed32(dst, uint32(bits))
	case protowire.Fixed64Type:
		return protowire.AppendFixed64(dst, bits)
	default:
		return protowire.AppendVarint(dst, bits)
	}
}

func (f *field) appendInteger(dst []byte, n int64) ([]byte, error) {
	fits := true
	switch {
	case f.enum != nil:
		fits = n == int64(int32(n)) && (!f.enum.IsClosed() || f.enum.Values().ByNumber(protoreflect.EnumNumber(n)) != nil)
	case f.kind == protoreflect.Int32Kind, f.kind == protoreflect.Sint32Kind, f.kind == protoreflect.Sfixed32Kind:
		fits = n == int64(int32(n))
	case f.kind == protoreflect.Uint32Kind, f.kind == protoreflect.Fixed32Kind:
		fits = within(n, math.MaxUint32)
	case isUnsigned64(f.kind):
		fits = n >= 0
	}
	if !fits {
		return dst, f.misfit(strconv.AppendInt(nil, n, 10))
	}
	return f.appendBits(dst, bitsOf(f.kind, n)), nil
}

func (f *field) misfit(text []byte) error {
	return fmt.Errorf("%.100s does not fit the %s field %q", text, f.typeName(), f.name)
}

// appendWhole appends a numeric value to a field of integers.
func (w *valueWriter) appendWhole(dst []byte, f *field, number []byte) ([]byte, error) {
	w.text = numeric.AppendText(w.text[:0], number)
	whole, fraction, _ := bytes.Cut(w.text, []byte("."))
	if len(bytes.Trim(fraction, "0")) > 0 {
		return dst, f.misfit(w.text)
	}
	if n, err := strconv.ParseInt(string(whole), 10, 64); err == nil {
		return f.appendInteger(dst, n)
	}
	if n, err := strconv.ParseUint(string(whole), 10, 64); err == nil && isUnsigned64(f.kind) {
		return f.appendBits(dst, n), nil
	}
	return dst, f.misfit(w.text)
}

// appendSymbol appends a value of an enum, given by its name or by the digits of its number.
func (f *field) appendSymbol(dst, name []byte) ([]byte, error) {
	if named := f.enum.Values().ByName(protoreflect.Name(name)); named != nil {
		return f.appendInteger(dst, int64(named.Number()))
	}
	n, err := strconv.ParseInt(string(name), 10, 32)
	if err != nil {
		return dst, fmt.Errorf("the enum %s has no value %.100q", f.typeName(), name)
	}
	return f.appendInteger(dst, n)
}

// fieldsWriter returns what writes a value of a type as the fields of a message, or nil if it does not fit.
func (w *valueWriter) fieldsWriter(m *message, t sql.Type) writeFunc {
	switch {
	case m.known == ordinary && t.IsComposite():
		return w.compositeWriter(m, t)
	case m.known == wrapper:
		return w.fieldWriter(&m.fields[0], t)
	case m.known == decimalText && isExact(t):
		write := w.fieldWriter(&m.fields[0], t)
		return func(dst []byte, v sql.Value) ([]byte, error) {
			if t.Is(sql.Numeric) && numeric.ClassOf(v.Bytes) != numeric.Finite {
				return dst, errors.New("a decimal cannot hold NaN or an infinity")
			}
			return write(dst, v)
		}
	case m.known == decimal && t.Is(sql.Numeric):
		return func(dst []byte, v sql.Value) ([]byte, error) { return w.appendDecimal(dst, v.Bytes) }
	case m.known == decimal && isExact(t):
		return func(dst []byte, v sql.Value) ([]byte, error) {
			w.number = numeric.AppendInt(w.number[:0], v.Word)
			return w.appendDecimal(dst, w.number)
		}
	case m.known == timestamp && (t.Is(sql.Timestamp) || t.Is(sql.Timestamptz)):
		return w.appendTimestamp
	case m.known == duration && t.Is(sql.Interval):
		return w.appendDuration
	case m.known == date && t.Is(sql.Date):
		return appendDate
	case m.known == timeOfDay && t.Is(sql.Time):
		return w.appendTime
	default:
		return nil
	}
}

// appendVarints appends fields that are numbered from first on, and leaves out zeros.
func appendVarints(dst []byte, first protowire.Number, values ...int64) []byte {
	for i, n := range values {
		if n != 0 {
			dst = protowire.AppendTag(dst, first+protowire.Number(i), protowire.VarintType)
			dst = protowire.AppendVarint(dst, uint64(n))
		}
	}
	return dst
}

// appendDecimal leaves out the precision, which then has no limit.
func (w *valueWriter) appendDecimal(dst, number []byte) (_ []byte, err error) {
	scale := numeric.Scale(number)
	w.text, err = scaled.AppendInteger(w.text[:0], number, scale)
	dst = protowire.AppendBytes(protowire.AppendTag(dst, 1, protowire.BytesType), w.text)
	return appendVarints(dst, 3, int64(scale)), err
}

const microsPerSecond = 1_000_000

var errYear = errors.New("a time is outside the years 1 to 9999")

func (w *valueWriter) appendTimestamp(dst []byte, v sql.Value) ([]byte, error) {
	if !datetime.IsFinite(v.Word) {
		return dst, encode.ErrInfinite
	}
	t := time.UnixMicro(v.Word)
	if !isTimestamp(t.Unix(), 0) {
		return dst, errYear
	}
	return appendVarints(dst, 1, t.Unix(), int64(t.Nanosecond())+w.nanos), nil
}

func appendDate(dst []byte, v sql.Value) ([]byte, error) {
	if !datetime.IsFinite(v.Word) {
		return dst, encode.ErrInfinite
	}
	c := datetime.CivilOf(v.Word)
	if c.Year < 1 || c.Year > 9999 {
		return dst, errYear
	}
	return appendVarints(dst, 1, int64(c.Year), int64(c.Month), int64(c.Day)), nil
}

func (w *valueWriter) appendTime(dst []byte, v sql.Value) ([]byte, error) {
	seconds := v.Word / microsPerSecond
	return appendVarints(dst, 1, seconds/3600, seconds/60%60, seconds%60, v.Word%microsPerSecond*1000+w.nanos), nil
}

// appendDuration takes a day for 24 hours, as comparing intervals does.
func (w *valueWriter) appendDuration(dst []byte, v sql.Value) ([]byte, error) {
	interval := datetime.DecodeInterval(v.Bytes)
	micros, finite := interval.Duration()
	seconds := micros / microsPerSecond
	if interval.Months != 0 || !finite || seconds < -longestSeconds || seconds > longestSeconds {
		return dst, fmt.Errorf("the interval %s has months or is too long for a Duration", interval)
	}
	return appendVarints(dst, 1, seconds, micros%microsPerSecond*1000+w.nanos), nil
}
