package decode

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// mongoDB decodes a create, a read or an update of MongoDB's connector, whose documents are strings of extended JSON.
func (d *Decoder) mongoDB(message int32, e envelope) (err error) {
	d.writer.textJSON = false
	if e.after == nil {
		return d.mongoUpdate(message, e.update)
	}
	if d.mongoJSON, err = d.appendExtended(d.mongoJSON[:0], e.after); err != nil {
		return fmt.Errorf(`the member "after": %w`, err)
	}
	return d.store(message, d.mongoSchema(), d.mongoJSON)
}

// mongoDelete decodes a delete, which has the document only if the collection keeps pre-images.
func (d *Decoder) mongoDelete(message int32, e envelope) (err error) {
	d.writer.textJSON = false
	if e.before == nil {
		return d.remove(message, nil)
	}
	if d.mongoJSON, err = d.appendExtended(d.mongoJSON[:0], e.before); err != nil {
		return fmt.Errorf(`the member "before": %w`, err)
	}
	return d.remove(message, d.mongoSchema(), d.mongoJSON)
}

var errPartOfField = errors.New("the update does not have the whole new value: give Debezium capture.mode=change_streams_update_full")

// mongoUpdate decodes an update that has no document, but only the fields that it set and removed.
func (d *Decoder) mongoUpdate(message int32, description []byte) (err error) {
	var update struct {
		RemovedFields   []string
		UpdatedFields   json.RawMessage
		TruncatedArrays []struct{ Field string }
	}
	if json.Unmarshal(description, &update) != nil {
		return errPartOfField
	}
	d.mongoJSON = append(d.mongoJSON[:0], "{}"...)
	if orNil(update.UpdatedFields) != nil {
		if d.mongoJSON, err = d.appendExtended(d.mongoJSON[:0], update.UpdatedFields); err != nil {
			return fmt.Errorf(`the member "updatedFields": %w`, err)
		}
	}
	d.use(d.mongoSchema())
	d.serial++
	if err := d.document(d.mongoJSON); err != nil {
		return err
	}
	paths := update.RemovedFields
	for _, array := range update.TruncatedArrays {
		paths = append(paths, array.Field+".")
	}
	for w := jsonscan.Walk(d.mongoJSON, 0); w.Next(); w.Take() {
		paths = append(paths, string(unquoted(w.Key)))
	}
	for _, path := range paths {
		name, _, nested := strings.Cut(path, ".")
		switch f, _ := d.find([]byte(name)); {
		case f != nil && nested:
			return f.blame(errPartOfField)
		case f != nil && f.filled != d.serial:
			f.filled = d.serial
			if err := f.put(f.missing); err != nil {
				return f.blame(err)
			}
		}
	}
	d.keepUnsent(nil)
	return d.endUpsert(message)
}

// mongoSchema says that a document's values are what they look like, once they are plain JSON.
func (d *Decoder) mongoSchema() *schema {
	if d.literalSchema == nil {
		d.literalSchema = d.newSchema()
		for i := range d.literalSchema.meanings {
			d.literalSchema.meanings[i].sense = literal
		}
	}
	return d.literalSchema
}

// openMongoKey turns {"id": "EXTENDED JSON"} into an object with the member _id, if that is a key column.
func (d *Decoder) openMongoKey(k *messageKey) {
	if f := d.byName["_id"]; f == nil || !f.key {
		return
	}
	id := pluck(k.text, `"id"`)
	if id == nil || pluck(k.text, `"_id"`) != nil {
		return
	}
	if object, err := d.appendExtended(append(d.keyText[:0], `{"_id":`...), id); err == nil {
		d.keyText = append(object, '}')
		k.text, k.schema = d.keyText, d.mongoSchema()
	}
}

// appendExtended appends as plain JSON the extended JSON that a scanned string holds.
func (d *Decoder) appendExtended(dst, quoted []byte) ([]byte, error) {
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
		if digits := unquoted(inner); len(digits) > 0 && digits[0] <= '9' && jsonscan.Value(digits, 0) == len(digits) {
			return append(dst, digits...), true
		}
		return append(dst, inner...), true // NaN or an infinity
	case `"$undefined"`:
		return append(dst, "null"...), true
	case `"$date"`:
		if isObject(inner) {
			inner = unquoted(pluck(inner, `"$numberLong"`))
		}
		if millis, err := strconv.ParseInt(string(inner), 10, 64); err == nil {
			return time.UnixMilli(millis).UTC().AppendFormat(dst, `"2006-01-02T15:04:05.999Z"`), true
		}
		if len(inner) == 0 || inner[0] != '"' {
			return dst, false
		}
		return append(dst, inner...), true
	case `"$binary"`:
		subtype := pluck(wrapper, `"$type"`)
		if isObject(inner) {
			inner, subtype = pluck(inner, `"base64"`), pluck(inner, `"subType"`)
		}
		if id, err := base64.StdEncoding.AppendDecode(nil, unquoted(inner)); err == nil && len(id) == 16 && string(subtype) == `"04"` {
			return append(codec.AppendText(append(dst, '"'), sql.UUID.Type(), sql.Value{Bytes: id}, nil), '"'), true
		}
		return append(dst, inner...), inner != nil
	default:
		return dst, false
	}
}
