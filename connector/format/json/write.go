package json

import (
	"encoding/base64"
	stdjson "encoding/json"
	"strconv"
	"time"

	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/record"
)

// An encoding spells values as to_json does, but that FORMAT DEBEZIUM
// has bytea in base64 and JSON inside a string, as Debezium does.
type encoding struct {
	*encode.Spec
	// row and key are the members of those objects.
	row, key []member
	// source is an event's text from the end of its rows to its epoch.
	source  []byte
	scratch []byte
}

// A member is a column, with what is worked out once for all rows.
type member struct {
	encode.Column
	// lead is the comma, if any, the name and the colon.
	lead []byte
	// These say that the type is one of the commonest, which are written without asking the codec.
	isInteger, isText bool
}

func newEncoding(s *encode.Spec) *encoding {
	source := json.AppendQuoted([]byte(`,"source":{"connector":"weir","schema":`), []byte(s.Schema))
	source = json.AppendQuoted(append(source, `,"table":`...), []byte(s.Name))
	return &encoding{Spec: s, row: membersOf(s.Columns), key: membersOf(s.KeyColumns), source: append(source, `,"epoch":`...)}
}

func membersOf(columns []encode.Column) []member {
	members := make([]member, len(columns))
	for i, c := range columns {
		var lead []byte
		if i > 0 {
			lead = append(lead, ',')
		}
		members[i] = member{
			Column: c, lead: append(json.AppendQuoted(lead, []byte(c.Name)), ':'),
			isInteger: c.Type.Is(sql.Int2) || c.Type.Is(sql.Int4) || c.Type.Is(sql.Int8),
			isText:    c.Type.Is(sql.Text) || c.Type.Is(sql.Varchar),
		}
	}
	return members
}

func (e *encoding) AppendKey(dst []byte, r encode.Row) ([]byte, error) {
	return e.appendObject(dst, e.key, r), nil
}

func (e *encoding) AppendRow(dst []byte, r encode.Row) ([]byte, error) {
	return e.appendObject(dst, e.row, r), nil
}

func (e *encoding) AppendBare(dst []byte, r encode.Row) ([]byte, error) { return e.AppendRow(dst, r) }

func (e *encoding) RowOf(value []byte) ([]byte, error) {
	if !e.Events {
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

// keyOf returns the key of a row that AppendRow wrote, as AppendKey writes it.
func (e *encoding) keyOf(row []byte) ([]byte, error) {
	var members map[string]stdjson.RawMessage
	err := stdjson.Unmarshal(row, &members)
	key := []byte{'{'}
	for _, m := range e.key {
		key = append(append(key, m.lead...), members[m.Name]...)
	}
	return append(key, '}'), err
}

func (e *encoding) AppendEvent(dst []byte, c encode.Change) ([]byte, error) {
	dst = append(dst, `{"before":`...)
	if c.Replaces != nil {
		dst = append(dst, c.Replaces.Row...)
	} else {
		dst = e.appendObject(dst, e.row, c.Before)
	}
	dst = e.appendObject(append(dst, `,"after":`...), e.row, c.After)
	dst = strconv.AppendUint(append(dst, e.source...), uint64(c.Epoch), 10)
	dst = append(append(dst, `},"op":"`...), c.Operation())
	return append(strconv.AppendInt(append(dst, `","ts_ms":`...), time.Now().UnixMilli(), 10), '}'), nil
}

func (e *encoding) appendObject(dst []byte, members []member, r encode.Row) []byte {
	if !r.Exists() {
		return append(dst, "null"...)
	}
	dst = append(dst, '{')
	for i := range members {
		m := &members[i]
		dst = append(dst, m.lead...)
		switch v := r.Batch.Columns[m.Index]; {
		case v.IsNull(r.Index):
			dst = append(dst, "null"...)
		case m.isInteger:
			dst = strconv.AppendInt(dst, v.Words[r.Index], 10)
		case m.isText && jsonscan.IsPlain(v.Bytes(r.Index)):
			dst = append(append(append(dst, '"'), v.Bytes(r.Index)...), '"')
		default:
			dst = e.appendValue(dst, m.Type, v.Value(r.Index))
		}
	}
	return append(dst, '}')
}

func (e *encoding) appendValue(dst []byte, t sql.Type, v sql.Value) []byte {
	switch {
	case v.Null || !e.Events || !t.Holds(hasOwnSpelling):
		return codec.AppendJSON(dst, t, v, e.Zone)
	case t.Array:
		a := array.Of(t.Elem(), v.Bytes)
		return e.appendElements(dst, a, 0, 0, a.Len())
	case t.IsComposite():
		return e.appendFields(dst, t.Fields(), v.Bytes)
	case t.Kind == sql.Bytea:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Bytes), '"')
	default:
		e.scratch = codec.AppendText(e.scratch[:0], t, v, e.Zone)
		return json.AppendQuoted(dst, e.scratch)
	}
}

// hasOwnSpelling reports whether Debezium writes a type in another way than to_json does.
func hasOwnSpelling(t sql.Type) bool {
	return t.Kind == sql.Bytea || t.Kind == sql.JSON || t.Kind == sql.JSONB
}

// appendFields appends a value of a composite type that has some fields.
func (e *encoding) appendFields(dst []byte, fields []sql.Field, data []byte) []byte {
	mark := byte('{')
	for _, field := range fields {
		var f record.Field
		f, data = record.Cut(data)
		dst = e.appendValue(append(json.AppendQuoted(append(dst, mark), f.Name), ':'), field.Type, f.Value)
		mark = ','
	}
	return append(dst, '}')
}

// appendElements appends count elements from first, which fill the array's dimensions from the given one.
func (e *encoding) appendElements(dst []byte, a array.Array, dimension, first, count int) []byte {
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
