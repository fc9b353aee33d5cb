package encode

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"time"

	"github.com/weirdb/weir/connector/internal/avro"
	"github.com/weirdb/weir/connector/internal/scaled"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/codec"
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

// decimalOf returns the precision and scale of a type that fits Avro's and Parquet's decimal.
func decimalOf(t sql.Type) (precision, scale int, ok bool) {
	precision, scale, ok = t.PrecisionScale()
	return precision, scale, ok && t.Is(sql.Numeric) && scale >= 0 && scale <= precision
}

func avroType(t sql.Type) []any {
	var required any = "string"
	if precision, scale, ok := decimalOf(t); ok {
		required = object{"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale}
	} else if t.Array {
		required = object{"type": "array", "items": avroType(t.Elem())}
	} else if known := avroTypes[t.Kind]; known != nil {
		required = known
	}
	return []any{"null", required}
}

func avroRecord(name string, fields ...object) object {
	return object{"type": "record", "name": name, "namespace": "weir", "fields": append([]object{}, fields...)}
}

func avroFields(columns []column) (fields []object) {
	for _, c := range columns {
		fields = append(fields, object{"name": c.name, "type": avroType(c.typ), "default": nil})
	}
	return fields
}

// Avro registers the schemas of a topic's keys and values, and returns an encoder of its messages.
func (s *Spec) Avro(ctx context.Context, registry *avro.Registry, topic string) (*Messages, error) {
	for _, c := range s.columns {
		if !avroName.MatchString(c.name) {
			return nil, sql.Errorf(sql.InvalidName, "%q cannot be the name of an Avro field", c.name).WithHint("Rename the column with AS.")
		}
	}
	value := avroRecord("Value", avroFields(s.columns)...)
	if s.debezium {
		value = avroRecord("Envelope",
			object{"name": "before", "type": []any{"null", value}, "default": nil},
			object{"name": "after", "type": []any{"null", "Value"}, "default": nil},
			object{"name": "source", "type": avroRecord("Source", object{"name": "connector", "type": "string"},
				object{"name": "schema", "type": "string"}, object{"name": "table", "type": "string"}, object{"name": "epoch", "type": "long"})},
			object{"name": "op", "type": "string"}, object{"name": "ts_ms", "type": "long"})
	}
	register := func(subject string, schema object) ([]byte, error) {
		text, _ := json.Marshal(schema) // Maps of strings and numbers cannot fail.
		id, err := registry.Register(ctx, subject, string(text))
		return binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), err
	}
	e := &avroEncoding{Spec: s}
	var err error
	if e.valueFrame, err = register(topic+"-value", value); err == nil && (len(s.key) > 0 || !s.Plain) {
		e.keyFrame, err = register(topic+"-key", avroRecord("Key", avroFields(s.key)...))
	}
	return &Messages{spec: s, encoding: e}, err
}

type avroEncoding struct {
	*Spec
	keyFrame, valueFrame, scratch []byte
}

// The branches of a union of null and another type, as Avro writes them.
const (
	avroNull    = 0
	avroPresent = 2
)

func (e *avroEncoding) appendKey(dst []byte, r Row) ([]byte, error) {
	return e.appendRecord(append(dst, e.keyFrame...), e.key, r)
}

func (e *avroEncoding) appendRow(dst []byte, r Row) ([]byte, error) {
	return e.appendRecord(append(dst, e.valueFrame...), e.columns, r)
}

func (e *avroEncoding) appendBare(dst []byte, r Row) ([]byte, error) {
	return e.appendRecord(dst, e.columns, r)
}

func (e *avroEncoding) appendEvent(dst []byte, c Change) (_ []byte, err error) {
	dst = append(dst, e.valueFrame...)
	images := []Row{c.Before, c.After}
	if c.Replaces != nil {
		dst, images = append(append(dst, avroPresent), c.Replaces.Row...), images[1:]
	}
	for _, r := range images {
		if !r.Exists() {
			dst = append(dst, avroNull)
		} else if dst, err = e.appendRecord(append(dst, avroPresent), e.columns, r); err != nil {
			return dst, err
		}
	}
	dst = binary.AppendVarint(appendSized(appendSized(appendSized(dst, "weir"), e.schema), e.name), int64(c.Epoch))
	return binary.AppendVarint(appendSized(dst, []byte{c.operation()}), time.Now().UnixMilli()), nil
}

func (e *avroEncoding) appendRecord(dst []byte, columns []column, r Row) (_ []byte, err error) {
	for _, c := range columns {
		if dst, err = e.appendValue(dst, c.typ, r.value(c)); err != nil {
			return dst, unwritable(c, "Avro", err)
		}
	}
	return dst, nil
}

func unwritable(c column, encoding string, err error) error {
	return sql.Errorf(sql.DataException, "column %q cannot be written as %s: %v", c.name, encoding, err).WithHint("Cast the column to text.")
}

var errInfinite = errors.New("a time is infinite")

func infinite(t sql.Type, v sql.Value) bool {
	return (t.Is(sql.Date) || t.Is(sql.Timestamp) || t.Is(sql.Timestamptz)) && (v.Word == math.MaxInt64 || v.Word == math.MinInt64)
}

func (e *avroEncoding) appendValue(dst []byte, t sql.Type, v sql.Value) (_ []byte, err error) {
	if v.Null {
		return append(dst, avroNull), nil
	}
	dst = append(dst, avroPresent)
	if _, scale, ok := decimalOf(t); ok {
		e.scratch, err = scaled.AppendInteger(e.scratch[:0], v.Bytes, scale)
		return appendSized(dst, e.scratch), err
	}
	if t.Array {
		return e.appendArray(dst, array.Of(t.Elem(), v.Bytes))
	}
	if infinite(t, v) {
		return dst, errInfinite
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
		e.scratch = codec.AppendText(e.scratch[:0], t, v, e.zone)
		return appendSized(dst, e.scratch), nil
	}
}

func (e *avroEncoding) appendArray(dst []byte, a array.Array) (_ []byte, err error) {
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

func appendSized[T string | []byte](dst []byte, b T) []byte {
	return append(binary.AppendVarint(dst, int64(len(b))), b...)
}
