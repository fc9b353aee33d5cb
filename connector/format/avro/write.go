package avro

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"time"

	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/internal/registry"
	"github.com/weirdb/weir/connector/internal/scaled"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/record"
)

type object = map[string]any

var avroName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// avroTypes has the kinds that are not written as their text.
var avroTypes = map[sql.Kind]any{
	sql.Bool: "boolean", sql.Int2: "int", sql.Int4: "int", sql.Int8: "long", sql.Float4: "float", sql.Float8: "double", sql.Bytea: "bytes",
	sql.Date:        object{"type": "int", "logicalType": "date"},
	sql.Time:        object{"type": "long", "logicalType": "time-micros"},
	sql.Timestamp:   object{"type": "long", "logicalType": "local-timestamp-micros"},
	sql.Timestamptz: object{"type": "long", "logicalType": "timestamp-micros"},
	sql.UUID:        object{"type": "string", "logicalType": "uuid"},
	sql.JSON:        object{"type": "string", "connect.name": "io.debezium.data.Json"},
	sql.JSONB:       object{"type": "string", "connect.name": "io.debezium.data.Json"},
}

// avroType returns the type of a field. path is the name that a record would have there, which no other record has.
func avroType(t sql.Type, path string) []any {
	var required any = "string"
	if precision, scale, ok := encode.DecimalOf(t); ok {
		required = object{"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale}
	} else if t.Array {
		required = object{"type": "array", "items": avroType(t.Elem(), path)}
	} else if t.IsComposite() {
		fields := []object{}
		for _, f := range t.Fields() {
			fields = append(fields, avroField(path, f.Name, f.Type))
		}
		required = object{"type": "record", "name": path + "_record", "fields": fields}
	} else if known := avroTypes[t.Kind]; known != nil {
		required = known
	}
	return []any{"null", required}
}

func avroRecord(name string, fields ...object) object {
	return object{"type": "record", "name": name, "namespace": "weir", "fields": append([]object{}, fields...)}
}

func avroFields(columns []encode.Column) (fields []object) {
	for _, c := range columns {
		fields = append(fields, avroField("weir", c.Name, c.Type))
	}
	return fields
}

func avroField(parent, name string, t sql.Type) object {
	return object{"name": name, "type": avroType(t, parent+"."+name), "default": nil}
}

// checkName refuses a name, of a column or of a field within its type, that Avro does not allow.
func checkName(name string, t sql.Type) error {
	if !avroName.MatchString(name) {
		return sql.Errorf(sql.InvalidName, "%q cannot be the name of an Avro field", name).WithHint("Rename the column with AS, or cast it to a STRUCT with other names.")
	}
	for _, f := range t.Elem().Fields() {
		if err := checkName(f.Name, f.Type); err != nil {
			return err
		}
	}
	return nil
}

// newEncoding registers the schemas of a topic's keys and values, and returns what writes its messages.
func newEncoding(ctx context.Context, s *encode.Spec, options option.Set, topic string) (encode.Encoding, error) {
	client, err := NewRegistry(options)
	if err != nil {
		return nil, err
	}
	for _, c := range s.Columns {
		if err := checkName(c.Name, c.Type); err != nil {
			return nil, err
		}
	}
	value := avroRecord("Value", avroFields(s.Columns)...)
	if s.Events {
		value = avroRecord("Envelope",
			object{"name": "before", "type": []any{"null", value}, "default": nil},
			object{"name": "after", "type": []any{"null", "Value"}, "default": nil},
			object{"name": "source", "type": avroRecord("Source", object{"name": "connector", "type": "string"},
				object{"name": "schema", "type": "string"}, object{"name": "table", "type": "string"}, object{"name": "epoch", "type": "long"})},
			object{"name": "op", "type": "string"}, object{"name": "ts_ms", "type": "long"})
	}
	register := func(subject string, schema object) ([]byte, error) {
		text, _ := json.Marshal(schema) // Maps of strings and numbers cannot fail.
		id, err := client.Register(ctx, subject, string(text), s.Registration)
		return registry.AppendFrame(nil, id), err
	}
	e := &encoding{Spec: s}
	if e.valueFrame, err = register(topic+"-value", value); err == nil && (len(s.KeyColumns) > 0 || !s.Plain) {
		e.keyFrame, err = register(topic+"-key", avroRecord("Key", avroFields(s.KeyColumns)...))
	}
	return e, err
}

type encoding struct {
	*encode.Spec
	keyFrame, valueFrame, scratch []byte
}

// The branches of a union of null and another type, as Avro writes them.
const (
	avroNull    = 0
	avroPresent = 2
)

func (e *encoding) AppendKey(dst []byte, r encode.Row) ([]byte, error) {
	return e.appendRecord(append(dst, e.keyFrame...), e.KeyColumns, r)
}

func (e *encoding) AppendRow(dst []byte, r encode.Row) ([]byte, error) {
	return e.appendRecord(append(dst, e.valueFrame...), e.Columns, r)
}

func (e *encoding) AppendBare(dst []byte, r encode.Row) ([]byte, error) {
	return e.appendRecord(dst, e.Columns, r)
}

func (e *encoding) AppendEvent(dst []byte, c encode.Change) (_ []byte, err error) {
	dst = append(dst, e.valueFrame...)
	images := []encode.Row{c.Before, c.After}
	if c.Replaces != nil {
		dst, images = append(append(dst, avroPresent), c.Replaces.Row...), images[1:]
	}
	for _, r := range images {
		if !r.Exists() {
			dst = append(dst, avroNull)
		} else if dst, err = e.appendRecord(append(dst, avroPresent), e.Columns, r); err != nil {
			return dst, err
		}
	}
	dst = binary.AppendVarint(appendSized(appendSized(appendSized(dst, "weir"), e.Schema), e.Name), int64(c.Epoch))
	return binary.AppendVarint(appendSized(dst, []byte{c.Operation()}), time.Now().UnixMilli()), nil
}

func (e *encoding) appendRecord(dst []byte, columns []encode.Column, r encode.Row) (_ []byte, err error) {
	for _, c := range columns {
		if dst, err = e.appendValue(dst, c.Type, r.Value(c)); err != nil {
			return dst, encode.Unwritable(c, "Avro", err)
		}
	}
	return dst, nil
}

func (e *encoding) appendValue(dst []byte, t sql.Type, v sql.Value) (_ []byte, err error) {
	if v.Null {
		return append(dst, avroNull), nil
	}
	dst = append(dst, avroPresent)
	if _, scale, ok := encode.DecimalOf(t); ok {
		e.scratch, err = scaled.AppendInteger(e.scratch[:0], v.Bytes, scale)
		return appendSized(dst, e.scratch), err
	}
	if t.Array {
		return e.appendArray(dst, array.Of(t.Elem(), v.Bytes))
	}
	if t.IsComposite() {
		return e.appendFields(dst, t.Fields(), v.Bytes)
	}
	if encode.Infinite(t, v) {
		return dst, encode.ErrInfinite
	}
	switch t.Kind {
	case sql.Bool:
		return append(dst, byte(v.Word)), nil
	case sql.Int2, sql.Int4, sql.Int8, sql.Date, sql.Time, sql.Timestamp, sql.Timestamptz:
		return binary.AppendVarint(dst, v.Word), nil
	case sql.Float4:
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(sql.WordFloat(v.Word)))), nil
	case sql.Float8:
		return binary.LittleEndian.AppendUint64(dst, uint64(v.Word)), nil
	case sql.Bytea:
		return appendSized(dst, v.Bytes), nil
	default:
		e.scratch = codec.AppendText(e.scratch[:0], t, v, e.Zone)
		return appendSized(dst, e.scratch), nil
	}
}

func (e *encoding) appendArray(dst []byte, a array.Array) (_ []byte, err error) {
	if a.Rank() > 1 {
		return dst, fmt.Errorf("an array has %d dimensions", a.Rank())
	}
	if a.Len() > 0 {
		dst = binary.AppendVarint(dst, int64(a.Len()))
	}
	for i := 0; i < a.Len() && err == nil; i++ {
		dst, err = e.appendValue(dst, a.Elem(), a.At(i))
	}
	return append(dst, 0), err
}

func (e *encoding) appendFields(dst []byte, fields []sql.Field, data []byte) (_ []byte, err error) {
	for i := 0; i < len(fields) && err == nil; i++ {
		var f record.Field
		f, data = record.Cut(data)
		dst, err = e.appendValue(dst, fields[i].Type, f.Value)
	}
	return dst, err
}

func appendSized[T string | []byte](dst []byte, b T) []byte {
	return append(binary.AppendVarint(dst, int64(len(b))), b...)
}
