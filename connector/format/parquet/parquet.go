// Package parquet is ENCODE PARQUET, in which a sink writes files.
package parquet

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/weirdb/weir/connector/format"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/internal/scaled"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// Format is ENCODE PARQUET.
var Format = &format.Format{Name: "parquet", Files: files}

// rowGroupBytes bounds the values that a Parquet file holds in memory.
const rowGroupBytes = 32 << 20

// parquetTypes has the kinds that are not written as their text.
var parquetTypes = map[sql.Kind]parquet.Node{
	sql.Bool: parquet.Leaf(parquet.BooleanType), sql.Int2: parquet.Int(16), sql.Int4: parquet.Int(32), sql.Int8: parquet.Int(64),
	sql.Float4: parquet.Leaf(parquet.FloatType), sql.Float8: parquet.Leaf(parquet.DoubleType), sql.Bytea: parquet.Leaf(parquet.ByteArrayType),
	sql.Date: parquet.Date(), sql.Time: parquet.TimeAdjusted(parquet.Microsecond, false),
	sql.Timestamp: parquet.TimestampAdjusted(parquet.Microsecond, false), sql.Timestamptz: parquet.Timestamp(parquet.Microsecond),
	sql.UUID: parquet.UUID(), sql.JSON: parquet.JSON(), sql.JSONB: parquet.JSON(),
}

func parquetType(t sql.Type) parquet.Node {
	if precision, scale, ok := encode.DecimalOf(t); ok {
		return parquet.Decimal(scale, precision, parquet.ByteArrayType)
	}
	if t.Array {
		return parquet.JSON()
	}
	if known := parquetTypes[t.Kind]; known != nil {
		return known
	}
	return parquet.String()
}

// An orderedGroup keeps its fields in the columns' order, where a Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

type parquetFile struct {
	*encode.Spec
	writer  *parquet.GenericWriter[any]
	rows    [1]parquet.Row
	scratch []byte
	held    int
}

func files(s *encode.Spec, _ option.Set) (encode.FileFormat, error) {
	converter := &parquetFile{Spec: s}
	var rendered []byte
	render := func(r encode.Row) (encode.Record, error) {
		err := converter.convert(r)
		rendered = appendParquetRow(rendered[:0], converter.rows[0])
		return encode.Record{Row: rendered}, err
	}
	start := func(w io.Writer) encode.File { return startParquet(s, w) }
	return encode.FileFormat{Extension: "parquet", Start: start, Render: render, Read: readParquet}, nil
}

func appendParquetRow(dst []byte, row parquet.Row) []byte {
	for _, v := range row {
		if v.IsNull() {
			dst = append(dst, 0)
		} else {
			value := v.Bytes()
			dst = append(binary.AppendVarint(append(dst, 1), int64(len(value))), value...)
		}
	}
	return dst
}

func readParquet(f *io.SectionReader, visit func(encode.Record) error) error {
	file, err := parquet.OpenFile(f, f.Size())
	if err != nil {
		return err
	}
	// A read never goes beyond a row group, which bounds it in bytes.
	for _, group := range file.RowGroups() {
		if err := readRowGroup(group, visit); err != nil {
			return err
		}
	}
	return nil
}

func readRowGroup(group parquet.RowGroup, visit func(encode.Record) error) error {
	reader := group.Rows()
	defer reader.Close()
	var record []byte
	for rows := make([]parquet.Row, 256); ; {
		n, err := reader.ReadRows(rows)
		for _, row := range rows[:n] {
			record = appendParquetRow(record[:0], row)
			if err := visit(encode.Record{Row: record}); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func startParquet(s *encode.Spec, w io.Writer) encode.File {
	root := orderedGroup{Group: parquet.Group{}}
	options := []parquet.WriterOption{parquet.Compression(&parquet.Snappy)}
	for _, c := range s.Columns {
		if mayBeLarge(c.Type) {
			// The writer would keep the least and greatest value of each page and row group, whole, until the file ends.
			options = append(options, parquet.SkipPageBounds(c.Name), parquet.SkipPageStatistics(c.Name))
		}
		root.Group[c.Name] = parquet.Optional(parquetType(c.Type))
		root.fields = append(root.fields, parquet.Group{c.Name: root.Group[c.Name]}.Fields()...)
	}
	options = append(options, parquet.NewSchema(s.Name, root))
	return &parquetFile{Spec: s, writer: parquet.NewGenericWriter[any](w, options...)}
}

// mayBeLarge reports whether nothing bounds the size of a type's values.
func mayBeLarge(t sql.Type) bool {
	return t.Array || t == sql.Varchar.Type() || slices.ContainsFunc([]sql.Kind{sql.Text, sql.Bytea, sql.JSON, sql.JSONB}, t.Is)
}

// convert puts a row's values in p.rows.
func (p *parquetFile) convert(r encode.Row) error {
	row := p.rows[0][:0]
	p.scratch = p.scratch[:0]
	for i, c := range p.Columns {
		v := r.Value(c)
		if v.Null {
			row = append(row, parquet.NullValue().Level(0, 0, i))
			continue
		}
		value, err := p.value(c.Type, v)
		if err != nil {
			return encode.Unwritable(c, "Parquet", err)
		}
		row, p.held = append(row, value.Level(0, 1, i)), p.held+8+len(v.Bytes)
	}
	p.rows[0] = row
	return nil
}

func (p *parquetFile) Add(change encode.Change) error {
	if err := p.convert(change.After); err != nil {
		return err
	}
	if _, err := p.writer.WriteRows(p.rows[:]); err != nil || p.held < rowGroupBytes {
		return err
	}
	p.held = 0
	return p.writer.Flush()
}

func (p *parquetFile) value(t sql.Type, v sql.Value) (_ parquet.Value, err error) {
	start := len(p.scratch)
	_, scale, isDecimal := encode.DecimalOf(t)
	switch {
	case encode.Infinite(t, v):
		return parquet.Value{}, encode.ErrInfinite
	case isDecimal:
		p.scratch, err = scaled.AppendInteger(p.scratch, v.Bytes, scale)
	case t.Array:
		p.scratch = codec.AppendJSON(p.scratch, t, v, p.Zone)
	case t.Kind == sql.Bool:
		return parquet.BooleanValue(v.Word != 0), nil
	case t.Kind == sql.Int2, t.Kind == sql.Int4, t.Kind == sql.Date:
		return parquet.Int32Value(int32(v.Word)), nil
	case t.Kind == sql.Int8, t.Kind == sql.Time, t.Kind == sql.Timestamp, t.Kind == sql.Timestamptz:
		return parquet.Int64Value(v.Word), nil
	case t.Kind == sql.Float4:
		return parquet.FloatValue(float32(sql.WordFloat(v.Word))), nil
	case t.Kind == sql.Float8:
		return parquet.DoubleValue(sql.WordFloat(v.Word)), nil
	case t.Kind == sql.UUID:
		return parquet.FixedLenByteArrayValue(v.Bytes), nil
	case t.Kind == sql.Bytea:
		return parquet.ByteArrayValue(v.Bytes), nil
	default:
		p.scratch = codec.AppendText(p.scratch, t, v, p.Zone)
	}
	return parquet.ByteArrayValue(p.scratch[start:]), err
}

func (p *parquetFile) Close() error { return p.writer.Close() }
