package protobuf

import (
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/record"
)

// A composite value goes into a message or a map. Each of its fields is written as a column of that type would be.

// compositeWriter returns what writes a composite as the fields of a message, or nil if it does not fit.
func (w *valueWriter) compositeWriter(m *message, t sql.Type) writeFunc {
	columns := make([]encode.Column, len(t.Fields()))
	for i, f := range t.Fields() {
		columns[i] = encode.Column{Name: f.Name, Type: f.Type, Index: i}
	}
	fields, err := w.newRowWriter(m, columns)
	if err != nil {
		w.refusal = err
		return nil
	}
	var values []sql.Value
	valueOf := func(c encode.Column) sql.Value { return values[c.Index] }
	return func(dst []byte, v sql.Value) ([]byte, error) {
		values = record.Values(values[:0], v.Bytes)
		dst, _, err := fields.appendValues(dst, valueOf)
		return dst, err
	}
}

// mapWriter returns what writes a composite as the entries of a map, with their tags, or nil if it does not fit.
// A field that is NULL has no entry.
func (w *valueWriter) mapWriter(f *field, t sql.Type) writeFunc {
	key, value := &f.message.fields[0], &f.message.fields[1]
	// Each head is the part of an entry that comes before its value.
	var heads [][]byte
	var writers []writeFunc
	for _, member := range t.Fields() {
		name := codec.AppendJSON(nil, sql.Text.Type(), sql.Value{Bytes: []byte(member.Name)}, w.zone)
		head, err := w.appendLeaf(protowire.AppendTag(nil, key.number, key.wire), key, name)
		write := w.writerOf(value, member.Type)
		if err != nil || write == nil {
			return nil
		}
		heads = append(heads, protowire.AppendTag(head, value.number, value.wire))
		writers = append(writers, write)
	}
	var values []sql.Value
	return func(dst []byte, v sql.Value) (_ []byte, err error) {
		values = record.Values(values[:0], v.Bytes)
		for i, member := range values {
			if member.Null {
				continue
			}
			dst = protowire.AppendTag(dst, f.number, f.wire)
			start := len(dst)
			if dst, err = writers[i](append(dst, heads[i]...), member); err != nil {
				return dst, err
			}
			dst = f.endMessage(dst, start)
		}
		return dst, nil
	}
}
