package debezium

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// mongoDB decodes a create, a read or an update of MongoDB's connector, whose documents are strings of extended JSON.
func (d *Reader) mongoDB(message int32, e *Event) (err error) {
	d.Writer.TextJSON = false
	if e.After.Text() == nil {
		return d.mongoUpdate(message, e.members.Value(eventUpdate))
	}
	if d.mongoJSON, err = d.appendExtended(d.mongoJSON[:0], e.After.Text()); err != nil {
		return fmt.Errorf(`the member "after": %w`, err)
	}
	return d.Store(message, d.literal, d.mongoJSON)
}

// mongoDelete decodes a delete, which has the document only if the collection keeps pre-images.
func (d *Reader) mongoDelete(message int32, e *Event) (err error) {
	d.Writer.TextJSON = false
	if e.Before.Text() == nil {
		return d.Remove(message, nil)
	}
	if d.mongoJSON, err = d.appendExtended(d.mongoJSON[:0], e.Before.Text()); err != nil {
		return fmt.Errorf(`the member "before": %w`, err)
	}
	return d.Remove(message, d.literal, d.document.Set(d.mongoJSON))
}

var errPartOfField = errors.New("the update does not have the whole new value: give Debezium capture.mode=change_streams_update_full")

// mongoUpdate decodes an update that has no document, but only the fields that it set and removed.
func (d *Reader) mongoUpdate(message int32, description []byte) (err error) {
	var update struct {
		RemovedFields   []string
		UpdatedFields   json.RawMessage
		TruncatedArrays []struct{ Field string }
	}
	if json.Unmarshal(description, &update) != nil {
		return errPartOfField
	}
	d.mongoJSON = append(d.mongoJSON[:0], "{}"...)
	if jsonscan.OrNil(update.UpdatedFields) != nil {
		if d.mongoJSON, err = d.appendExtended(d.mongoJSON[:0], update.UpdatedFields); err != nil {
			return fmt.Errorf(`the member "updatedFields": %w`, err)
		}
	}
	paths := update.RemovedFields
	for _, array := range update.TruncatedArrays {
		paths = append(paths, array.Field+".")
	}
	for w := jsonscan.Walk(d.mongoJSON, 0); w.Next(); w.Take() {
		paths = append(paths, string(jsonscan.Unquoted(w.Key)))
	}
	var removed []*decode.Field
	for _, path := range paths {
		name, _, nested := strings.Cut(path, ".")
		f := d.Find([]byte(name))
		if f == nil {
			continue
		}
		if nested {
			return f.Blame(errPartOfField)
		}
		removed = append(removed, f)
	}
	return d.Patch(message, d.literal, d.mongoJSON, removed)
}

// openMongoKey turns {"id": "EXTENDED JSON"} into an object with the member _id, for a relation that has that in its key.
func (d *Reader) openMongoKey(key []byte, s *decode.Schema) ([]byte, *decode.Schema) {
	id := jsonscan.Pluck(key, `"id"`)
	if id == nil || jsonscan.Pluck(key, `"_id"`) != nil {
		return key, s
	}
	object, err := d.appendExtended(append(d.keyText[:0], `{"_id":`...), id)
	if err != nil {
		return key, s
	}
	d.keyText = append(object, '}')
	return d.keyText, d.literal
}

// appendExtended appends as plain JSON the extended JSON that a scanned string holds.
func (d *Reader) appendExtended(dst, quoted []byte) ([]byte, error) {
	if quoted[0] != '"' {
		return appendPlain(dst, quoted), nil
	}
	text, err := jsonscan.Text(quoted, &d.text)
	if err != nil {
		return dst, err
	}
	start := jsonscan.Space(text, 0)
	end := jsonscan.Value(text, start)
	if end == jsonscan.Invalid || jsonscan.Space(text, end) != len(text) {
		return dst, errors.New("the string does not hold MongoDB's extended JSON")
	}
	return appendPlain(dst, text[start:end]), nil
}

// appendPlain appends a scanned value with each wrapper, such as {"$oid": "..."}, replaced by what it wraps.
func appendPlain(dst, value []byte) []byte {
	if value[0] != '{' && value[0] != '[' {
		return append(dst, value...)
	}
	start := len(dst)
	dst = append(dst, value[0])
	for w := jsonscan.Walk(value, 0); w.Next(); {
		inner := w.Take()
		if len(dst) > start+1 {
			dst = append(dst, ',')
		} else if unwrapped, ok := appendWrapped(dst[:start], w.Key, inner, value); ok {
			return unwrapped
		}
		if w.Key != nil {
			dst = append(append(dst, w.Key...), ':')
		}
		dst = appendPlain(dst, inner)
	}
	return append(dst, value[len(value)-1])
}

// appendWrapped appends what an object stands for, if its first member shows it to be a wrapper.
func appendWrapped(dst, key, inner, wrapper []byte) (_ []byte, ok bool) {
	switch string(key) {
	case `"$oid"`, `"$symbol"`, `"$uuid"`:
		return append(dst, inner...), true
	case `"$numberInt"`, `"$numberLong"`, `"$numberDouble"`, `"$numberDecimal"`:
		if digits := jsonscan.Unquoted(inner); len(digits) > 0 && digits[0] <= '9' && jsonscan.Value(digits, 0) == len(digits) {
			return append(dst, digits...), true
		}
		return append(dst, inner...), true // NaN or an infinity
	case `"$undefined"`:
		return append(dst, "null"...), true
	case `"$date"`:
		if jsonscan.IsObject(inner) {
			inner = jsonscan.Unquoted(jsonscan.Pluck(inner, `"$numberLong"`))
		}
		if millis, err := strconv.ParseInt(string(inner), 10, 64); err == nil {
			return time.UnixMilli(millis).UTC().AppendFormat(dst, `"2006-01-02T15:04:05.999Z"`), true
		}
		if len(inner) == 0 || inner[0] != '"' {
			return dst, false
		}
		return append(dst, inner...), true
	case `"$binary"`:
		subtype := jsonscan.Pluck(wrapper, `"$type"`)
		if jsonscan.IsObject(inner) {
			inner, subtype = jsonscan.Pluck(inner, `"base64"`), jsonscan.Pluck(inner, `"subType"`)
		}
		if id, err := base64.StdEncoding.AppendDecode(nil, jsonscan.Unquoted(inner)); err == nil && len(id) == 16 && string(subtype) == `"04"` {
			return append(codec.AppendText(append(dst, '"'), sql.UUID.Type(), sql.Value{Bytes: id}, nil), '"'), true
		}
		return append(dst, inner...), inner != nil
	default:
		return dst, false
	}
}
