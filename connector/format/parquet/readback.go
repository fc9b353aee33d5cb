package parquet

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/format/parquet/internal/physical"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/codec"
)

// A renderer gives a row the same record whether it comes from the sink's query or from one of its files.
//
// A record holds the text of each value, and not its Parquet form, since that has changed: format 1 wrote
// arrays as JSON, a plain numeric as a string, and uuid and time in Parquet's own types.
type renderer struct {
	columns []column
	zone    *time.Location
	record  []byte
	scratch []byte
}

func (r *renderer) render(row encode.Row) (encode.Record, error) {
	r.record = r.record[:0]
	for i := range r.columns {
		c := &r.columns[i]
		r.add(c, c.Type, row.Value(c.Column))
	}
	return encode.Record{Row: r.record}, nil
}

// add appends a column's value to the record. Its type is either the column's, or text.
func (r *renderer) add(c *column, t sql.Type, v sql.Value) {
	if v.Null {
		r.record = append(r.record, 0)
		return
	}
	text := r.scratch[:0]
	switch {
	case c.decimal != nil && t.Array:
		for _, element := range array.Of(t.Elem(), v.Bytes).All() {
			text = append(c.decimal.appendText(text, element), ',')
		}
	case c.decimal != nil:
		text = c.decimal.appendText(text, v)
	case t.Array:
		text = codec.AppendJSON(text, t, v, r.zone)
	default:
		text = encode.AppendText(text, t, v, r.zone)
	}
	r.scratch = text
	r.record = append(binary.AppendUvarint(r.record, uint64(len(text))+1), text...)
}

// appendText appends a numeric as the decimal holds it. One that it cannot hold may be in a file of format 1, and stays as it is.
func (d *decimal) appendText(dst []byte, v sql.Value) []byte {
	if v.Null {
		return dst
	}
	if fitted, ok := d.fit(nil, v.Bytes); ok {
		v.Bytes = fitted
	}
	return codec.AppendText(dst, sql.Numeric.Type(), v, nil)
}

// readAs returns the type that a column is read back as, from a file that has it as a list or not.
func (c *column) readAs(isList bool) sql.Type {
	switch {
	case c.decimal != nil:
		return sql.Type{Kind: sql.Numeric, Array: c.Type.Array}
	case isList, !c.Type.Array && leaves[c.Type.Kind] != nil:
		return c.Type
	default:
		return sql.Text.Type()
	}
}

// rowEnvelope is FORMAT PLAIN for a format that reads whole blocks.
var rowEnvelope = &decode.Envelope{New: func(d *decode.Decoder) decode.Unwrap {
	d.UnwrapRun = d.Parser().(decode.RunParser).AddRows
	return d.Parser().AddRow
}}

// readBack reads a file as a source would.
func (r *renderer) readBack(source *io.SectionReader, visit func(encode.Record) error) error {
	file, err := physical.Open(source, source.Size())
	if err != nil {
		return err
	}
	relation := &catalog.Object{}
	for _, c := range r.columns {
		isList := slices.ContainsFunc(file.Columns, func(n *physical.Node) bool { return n.Name == c.Name && n.Shape == physical.List })
		relation.Columns = append(relation.Columns, catalog.Column{Name: c.Name, Type: c.readAs(isList)})
	}
	spec, err := decode.NewSpec(relation, nil, decode.Layout{Format: readFormat, Envelope: rowEnvelope, Files: true})
	if err != nil {
		return err
	}
	decoder, err := spec.NewDecoder()
	if err != nil {
		return err
	}
	t, err := newTable(spec.FieldColumns(), file)
	if err != nil {
		return err
	}
	return eachBatch(t, decoder, func(b *changelog.Batch) error { return r.visitRows(b, visit) })
}

func eachBatch(t feed.Table, decoder *decode.Decoder, visit func(*changelog.Batch) error) error {
	var out decode.Output
	messages := make([]feed.Message, changelog.BatchRows)
	for row := int64(0); row < t.Rows(); {
		var block feed.Block
		rows, err := t.Read(context.Background(), row, len(messages), &block)
		if err != nil {
			return err
		}
		row += int64(rows)
		block.Messages = messages[:rows]
		decoder.Decode(context.Background(), &block, &out)
		if len(out.DeadLetters) > 0 {
			return fmt.Errorf("read a Parquet file back: %s", out.DeadLetters[0].Error)
		}
		if err := visit(out.Rows); err != nil {
			return err
		}
	}
	return nil
}

func (r *renderer) visitRows(b *changelog.Batch, visit func(encode.Record) error) error {
	// A visit may render rows, so this record has memory of its own.
	own := renderer{zone: r.zone}
	for row := range b.Len() {
		own.record = own.record[:0]
		for i, v := range b.Columns {
			own.add(&r.columns[i], v.Type, v.Value(row))
		}
		if err := visit(encode.Record{Row: own.record}); err != nil {
			return err
		}
	}
	return nil
}
