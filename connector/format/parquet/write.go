package parquet

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/internal/scaled"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/numeric"
)

const (
	// rowGroupBytes bounds the values that a Parquet file holds in memory.
	rowGroupBytes    = 32 << 20
	wideDecimalBytes = 16
)

// The definition levels of a list that may be NULL, and whose elements may be.
const (
	emptyList = iota + 1
	nullElement
	listElement
)

func files(spec *encode.Spec, options option.Set) (encode.FileFormat, error) {
	columns, err := columnsOf(spec, options)
	if err != nil {
		return encode.FileFormat{}, err
	}
	settings := writerOptions(spec.Name, columns)
	start := func(w io.Writer) encode.File {
		return &outputFile{columns: columns, zone: spec.Zone, writer: parquet.NewGenericWriter[any](w, settings...)}
	}
	r := &renderer{columns: columns, zone: spec.Zone}
	return encode.FileFormat{Extension: "parquet", Start: start, Render: r.render, Read: r.readBack}, nil
}

// An outputFile is one file of a sink.
type outputFile struct {
	columns []column
	zone    *time.Location
	writer  *parquet.GenericWriter[any]
	// rows holds the row being added, and scratch the bytes of some of its values.
	rows    [1]parquet.Row
	scratch []byte
	// held is about the size of the row group so far.
	held int
}

func (f *outputFile) Add(change encode.Change) error {
	f.rows[0], f.scratch = f.rows[0][:0], f.scratch[:0]
	for i := range f.columns {
		c := &f.columns[i]
		v := change.After.Value(c.Column)
		if err := f.addValue(c, i, v); err != nil {
			return err
		}
		f.held += 8 + len(v.Bytes)
	}
	if _, err := f.writer.WriteRows(f.rows[:]); err != nil || f.held < rowGroupBytes {
		return err
	}
	f.held = 0
	return f.writer.Flush()
}

func (f *outputFile) Close() error { return f.writer.Close() }

// addValue adds the entries of one column to the row.
func (f *outputFile) addValue(c *column, index int, v sql.Value) error {
	add := func(value parquet.Value, repetition, definition int) {
		f.rows[0] = append(f.rows[0], value.Level(repetition, definition, index))
	}
	if v.Null {
		add(parquet.NullValue(), 0, 0)
		return nil
	}
	if !c.isList {
		value, err := f.scalar(c, v)
		add(value, 0, 1)
		return err
	}
	elements := array.Of(c.scalar, v.Bytes)
	if elements.Rank() > 1 {
		return sql.Errorf(sql.DataException, "column %q cannot be written as Parquet: an array has %d dimensions, and the column is a list", c.Name, elements.Rank()).
			WithHint("Convert the column with to_jsonb.")
	}
	if elements.Len() == 0 {
		add(parquet.NullValue(), 0, emptyList)
	}
	for i, element := range elements.All() {
		if element.Null {
			add(parquet.NullValue(), min(i, 1), nullElement)
			continue
		}
		value, err := f.scalar(c, element)
		if err != nil {
			return err
		}
		add(value, min(i, 1), listElement)
	}
	return nil
}

func (f *outputFile) scalar(c *column, v sql.Value) (parquet.Value, error) {
	switch kind := c.scalar.Kind; {
	case c.asText:
		start := len(f.scratch)
		f.scratch = c.appendText(f.scratch, v, f.zone)
		return parquet.ByteArrayValue(f.scratch[start:]), nil
	case c.decimal != nil:
		return f.decimal(c, v.Bytes)
	case encode.Infinite(c.scalar, v):
		return parquet.Value{}, encode.Unwritable(c.Column, "Parquet", encode.ErrInfinite)
	case kind == sql.Bool:
		return parquet.BooleanValue(v.Word != 0), nil
	case kind == sql.Int2, kind == sql.Int4, kind == sql.Date:
		return parquet.Int32Value(int32(v.Word)), nil
	case kind == sql.Float4:
		return parquet.FloatValue(float32(sql.WordFloat(v.Word))), nil
	case kind == sql.Float8:
		return parquet.DoubleValue(sql.WordFloat(v.Word)), nil
	case kind == sql.UUID:
		return parquet.FixedLenByteArrayValue(v.Bytes), nil
	case kind == sql.Bytea:
		return parquet.ByteArrayValue(v.Bytes), nil
	default:
		return parquet.Int64Value(v.Word), nil
	}
}

// appendText appends a value of a column that is written as text.
func (c *column) appendText(dst []byte, v sql.Value, zone *time.Location) []byte {
	if c.scalar.Array {
		return codec.AppendJSON(dst, c.scalar, v, zone)
	}
	return encode.AppendText(dst, c.scalar, v, zone)
}

func (f *outputFile) decimal(c *column, value []byte) (_ parquet.Value, err error) {
	d := c.decimal
	var room [2 * wideDecimalBytes]byte
	fitted, ok := d.fit(room[:0], value)
	if !ok {
		return parquet.Value{}, d.refuse(c.Name, value)
	}
	coefficient, _, _ := numeric.Scaled(fitted)
	switch {
	case d.precision <= int32Digits:
		return parquet.Int32Value(int32(coefficient)), nil
	case d.precision <= int64Digits:
		return parquet.Int64Value(coefficient), nil
	}
	start := len(f.scratch)
	f.scratch, err = scaled.AppendInteger(f.scratch, fitted, d.scale)
	sign := byte(int8(f.scratch[start]) >> 7)
	for len(f.scratch)-start < wideDecimalBytes {
		f.scratch = slices.Insert(f.scratch, start, sign)
	}
	return parquet.FixedLenByteArrayValue(f.scratch[start:]), err
}

// fit appends a numeric at the decimal's scale, and reports whether the decimal can hold it.
func (d *decimal) fit(dst, value []byte) (fitted []byte, ok bool) {
	if numeric.ClassOf(value) != numeric.Finite {
		return dst, false
	}
	out, err := numeric.Round(dst, value, d.scale)
	fitted = out[len(dst):]
	if err != nil || numeric.Sign(fitted) != 0 && numeric.Exponent(fitted) >= d.precision-d.scale {
		return dst, false
	}
	return out, d.rounds || numeric.Scale(value) <= d.scale || numeric.Compare(fitted, value) == 0
}

// refuse says why a value does not fit, and what would.
func (d *decimal) refuse(name string, value []byte) error {
	err := sql.Errorf(sql.NumericValueOutOfRange, "column %q cannot be written as Parquet: %.100s does not fit its type, decimal(%d,%d)",
		name, numeric.AppendText(nil, value), d.precision, d.scale)
	if numeric.ClassOf(value) != numeric.Finite {
		return err.WithHint("Cast the column to double precision, or replace the value with nullif.")
	}
	scale := min(numeric.MinScale(value), maxPrecision-max(0, numeric.Exponent(value)+1))
	if scale < 0 {
		return err.WithHint("A decimal has at most %d digits. Cast the column to double precision or text.", maxPrecision)
	}
	hint := fmt.Sprintf("Cast the column to a type that suits all its values, such as numeric(%d,%d)", maxPrecision, scale)
	if scale > d.scale && d.scale == defaultScale {
		hint += fmt.Sprintf(", or allow rounding with the option %s = %d", optionScale, d.scale)
	}
	return err.WithHint("%s.", hint)
}
