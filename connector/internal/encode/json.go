package encode

import (
	"encoding/base64"
	stdjson "encoding/json"
	"strconv"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/json"
)

// JSON returns an encoder of JSON messages. Values are as to_json spells them,
// but that FORMAT DEBEZIUM has bytea in base64 and JSON inside a string, as Debezium does.
func (s *Spec) JSON() *Messages { return &Messages{spec: s, encoding: &jsonEncoding{Spec: s}} }

type jsonEncoding struct {
	*Spec
	scratch []byte
}

func (e *jsonEncoding) appendKey(dst []byte, r Row) ([]byte, error) {
	return e.appendObject(dst, e.key, r), nil
}

func (e *jsonEncoding) appendRow(dst []byte, r Row) ([]byte, error) {
	return e.appendObject(dst, e.columns, r), nil
}

func (e *jsonEncoding) appendBare(dst []byte, r Row) ([]byte, error) { return e.appendRow(dst, r) }

func (e *jsonEncoding) rowOf(value []byte) ([]byte, error) {
	if !e.debezium {
		return value, nil
	}
	_, after, err := imagesOf(value)
	return after, err
}

// imagesOf returns the rows of one of Debezium's events as they are written, or nil for one that is null.
func imagesOf(event []byte) (before, after []byte, err error) {
	var images struct{ Before, After *stdjson.RawMessage }
	err = stdjson.Unmarshal(event, &images)
	if images.Before != nil {
		before = *images.Before
	}
	if images.After != nil {
		after = *images.After
	}
	return before, after, err
}

// keyOf returns the key of a row that appendRow wrote, as appendKey writes it.
func (e *jsonEncoding) keyOf(row []byte) ([]byte, error) {
	var members map[string]stdjson.RawMessage
	err := stdjson.Unmarshal(row, &members)
	key := []byte{'{'}
	for i, c := range e.key {
		if i > 0 {
			key = append(key, ',')
		}
		key = append(append(json.AppendQuoted(key, []byte(c.name)), ':'), members[c.name]...)
	}
	return append(key, '}'), err
}

func (e *jsonEncoding) appendEvent(dst []byte, c Change) ([]byte, error) {
	dst = append(dst, `{"before":`...)
	if c.Replaces != nil {
		dst = append(dst, c.Replaces.Row...)
	} else {
		dst = e.appendObject(dst, e.columns, c.Before)
	}
	dst = e.appendObject(append(dst, `,"after":`...), e.columns, c.After)
	dst = json.AppendQuoted(append(dst, `,"source":{"connector":"weir","schema":`...), []byte(e.schema))
	dst = json.AppendQuoted(append(dst, `,"table":`...), []byte(e.name))
	dst = strconv.AppendUint(append(dst, `,"epoch":`...), uint64(c.Epoch), 10)
	dst = append(append(dst, `},"op":"`...), c.operation())
	return append(strconv.AppendInt(append(dst, `","ts_ms":`...), time.Now().UnixMilli(), 10), '}'), nil
}

func (e *jsonEncoding) appendObject(dst []byte, columns []column, r Row) []byte {
	if !r.Exists() {
		return append(dst, "null"...)
	}
	dst = append(dst, '{')
	for i, c := range columns {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = e.appendValue(append(json.AppendQuoted(dst, []byte(c.name)), ':'), c.typ, r.value(c))
	}
	return append(dst, '}')
}

func (e *jsonEncoding) appendValue(dst []byte, t sql.Type, v sql.Value) []byte {
	switch {
	case v.Null || !e.debezium || (t.Kind != sql.Bytea && t.Kind != sql.JSON && t.Kind != sql.JSONB):
		return codec.AppendJSON(dst, t, v, e.zone)
	case t.Array:
		a := array.Of(t.Elem(), v.Bytes)
		return e.appendElements(dst, a, 0, 0, a.Len())
	case t.Kind == sql.Bytea:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Bytes), '"')
	default:
		e.scratch = codec.AppendText(e.scratch[:0], t, v, e.zone)
		return json.AppendQuoted(dst, e.scratch)
	}
}

// appendElements appends count elements from first, which fill the array's dimensions from the given one.
func (e *jsonEncoding) appendElements(dst []byte, a array.Array, dimension, first, count int) []byte {
	if count == 0 {
		return append(dst, "[]"...)
	}
	if dimension == a.Rank() {
		return e.appendValue(dst, a.Elem(), a.At(first))
	}
	step, mark := count/a.Dim(dimension).Len, byte('[')
	for at := first; at < first+count; at, mark = at+step, ',' {
		dst = e.appendElements(append(dst, mark), a, dimension+1, at, step)
	}
	return append(dst, ']')
}
