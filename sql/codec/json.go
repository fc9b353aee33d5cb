package codec

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/jsonpath"
	"github.com/weirdb/weir/sql/numeric"
	"github.com/weirdb/weir/sql/record"
)

// jsonbVersion starts the binary form of jsonb and of jsonpath, and the text follows.
const jsonbVersion = 1

// AppendJSON appends v as to_json spells it. It takes a NULL too.
func AppendJSON(dst []byte, t sql.Type, v sql.Value, zone *time.Location) []byte {
	return AppendSpacedJSON(dst, t, v, zone, ",")
}

// AppendSpacedJSON is AppendJSON with another comma between the outermost elements or fields.
func AppendSpacedJSON(dst []byte, t sql.Type, v sql.Value, zone *time.Location, comma string) []byte {
	switch {
	case v.Null:
		return append(dst, "null"...)
	case t.Array:
		a := array.Of(t.Elem(), v.Bytes)
		return appendNested(dst, a, "[]", comma, func(dst []byte, v sql.Value) []byte {
			return AppendJSON(dst, a.Elem(), v, zone)
		})
	case t != t.AsArray():
		return AppendSpacedJSON(dst, t.AsArray(), sql.Value{Bytes: AppendVectorArray(nil, t, v.Bytes)}, zone, comma)
	case t.Kind == sql.Record:
		dst = append(dst, '{')
		separator := ""
		for f := range record.Fields(v.Bytes) {
			dst, separator = append(json.AppendQuoted(append(dst, separator...), f.Name), ':'), comma
			dst = AppendJSON(dst, f.Type, f.Value, zone)
		}
		return append(dst, '}')
	case t.Kind == sql.Bool:
		return strconv.AppendBool(dst, v.Word != 0)
	case t.Kind == sql.JSON || t.Kind == sql.JSONB || isJSONNumber(t.Kind, v):
		return AppendText(dst, t, v, zone)
	}
	return appendJSONString(dst, t, v, zone)
}

func isJSONNumber(k sql.Kind, v sql.Value) bool {
	switch k {
	case sql.Int2, sql.Int4, sql.Int8:
		return true
	case sql.Float4, sql.Float8:
		return math.Abs(sql.WordFloat(v.Word)) <= math.MaxFloat64
	default:
		return k == sql.Numeric && numeric.ClassOf(v.Bytes) == numeric.Finite
	}
}

func appendJSONString(dst []byte, t sql.Type, v sql.Value, zone *time.Location) []byte {
	switch t.Kind {
	case sql.Text, sql.Varchar, sql.Character, sql.Name, sql.Unknown:
		return json.AppendQuoted(dst, v.Bytes)
	case sql.Enum:
		return json.AppendQuoted(dst, sql.EnumLabel(v.Bytes))
	case sql.Bytea, sql.CharByte, sql.JSONPath:
		return json.AppendQuoted(dst, AppendText(nil, t, v, zone))
	case sql.Timestamp:
		dst = datetime.AppendISOTimestamp(append(dst, '"'), v.Word)
	case sql.Timestamptz:
		dst = datetime.AppendISOTimestamptz(append(dst, '"'), v.Word, zone)
	case sql.Bool:
		dst = strconv.AppendBool(append(dst, '"'), v.Word != 0)
	default:
		dst = AppendText(append(dst, '"'), t, v, zone)
	}
	return append(dst, '"')
}

// AppendJSONKey appends v as the quoted key of a JSON object.
func AppendJSONKey(dst []byte, t sql.Type, v sql.Value, zone *time.Location) ([]byte, error) {
	switch {
	case v.Null:
		return dst, sql.Errorf(sql.NullValueNotAllowed, "null value not allowed for object key")
	case t.AsArray().Array || t.Kind == sql.Record || t.Kind == sql.JSON || t.Kind == sql.JSONB:
		return dst, sql.Errorf(sql.InvalidParameterValue, "key value must be scalar, not array, composite, or json")
	}
	return appendJSONString(dst, t, v, zone), nil
}

func parseJSON(dst []byte, k sql.Kind, text []byte) ([]byte, error) {
	if err := CheckText(text); err != nil {
		return dst, err
	}
	if k == sql.JSONB {
		return json.Parse(dst, text)
	}
	return append(dst, text...), json.Check(text)
}

func parseJSONPath(dst, text []byte) ([]byte, error) {
	if err := CheckText(text); err != nil {
		return dst, err
	}
	return jsonpath.AppendValue(dst, text)
}

// topRank is a jsonb value's kind, except that PostgreSQL sorts an empty array
// before everything else when it is the whole value.
func topRank(b json.Binary) json.Kind {
	if b.Kind() == json.Array && b.Len() == 0 {
		return 0
	}
	return b.Kind()
}

// appendJSONBKey appends what follows the kind in a key. Containers sort by
// size first, and then by their keys and values in stored order.
func appendJSONBKey(dst []byte, b json.Binary) []byte {
	switch b.Kind() {
	case json.String:
		return AppendStringKey(dst, b.Scalar())
	case json.Number:
		return numeric.AppendKey(dst, b.Scalar())
	case json.Null, json.Bool:
		return append(dst, b.Scalar()...)
	default:
	}
	dst = AppendIntKey(dst, int64(b.Len()))
	for key, value := range b.All() {
		if b.Kind() == json.Object {
			dst = AppendStringKey(dst, key)
		}
		dst = appendJSONBKey(append(dst, byte(value.Kind())), value)
	}
	return dst
}

func compareJSONB(a, b json.Binary) int {
	if bytes.Equal(a, b) {
		return 0
	}
	if order := cmp.Or(cmp.Compare(topRank(a), topRank(b)), cmp.Compare(a.Len(), b.Len())); order != 0 {
		return order
	}
	return bytes.Compare(appendJSONBKey(nil, a), appendJSONBKey(nil, b))
}
