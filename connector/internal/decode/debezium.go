package decode

import (
	"bytes"
	"crypto/md5"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// An envelope holds the members of a Debezium event as JSON, nil where absent or null.
type envelope struct{ op, before, after, source, transaction []byte }

func readEnvelope(b []byte) (e envelope, err error) {
	if !isObject(b) {
		return e, explain(b)
	}
	w := jsonscan.Walk(b, 0)
	for w.Next() {
		switch value := orNil(w.Take()); string(w.Key) {
		case `"op"`:
			e.op = unquoted(value)
		case `"before"`:
			e.before = value
		case `"after"`:
			e.after = value
		case `"source"`:
			e.source = value
		case `"transaction"`:
			e.transaction = value
		}
	}
	if w.At == jsonscan.Invalid || jsonscan.Space(b, w.At) != len(b) {
		return e, explain(b)
	}
	return e, nil
}

// debezium decodes a change event. An event's "before" gives at most a key: the
// row to retract is the stored one, since events repeat and "before" may be partial.
func (d *Decoder) debezium(message int32) error {
	d.beginEvent(message)
	value, s, err := d.open(d.block.Messages[message].Value, &d.valueJSON)
	if err != nil {
		return err
	}
	if len(value) == 0 {
		return d.tombstone(message)
	}
	e, err := readEnvelope(value)
	if err != nil {
		return err
	}
	if err := d.place(e); err != nil {
		return err
	}
	if (d.spec.database != "" || d.spec.table != "") && !d.wanted(pluck(e.source, `"db"`), pluck(e.source, `"table"`)) {
		return nil
	}
	switch string(e.op) {
	case "r", "c", "u":
		if e.after == nil {
			return fmt.Errorf(`an event with op "%s" has no "after"`, e.op)
		}
		return d.change(message, s, e.before, e.after)
	case "d":
		return d.remove(message, s, e.before)
	case "t":
		return d.truncate(message)
	case "m":
		return nil
	case "":
		return notAnEvent(value)
	default:
		return fmt.Errorf(`the op "%s" is not one of Debezium's`, e.op)
	}
}

func (d *Decoder) tombstone(message int32) error {
	d.placeTombstone()
	// On a topic of several tables a tombstone does not say whose it is. Its delete does.
	if len(d.block.Meta) == 0 || d.block.Meta[message].Key == nil || d.spec.table != "" || d.spec.database != "" {
		return nil
	}
	return d.remove(message, nil)
}

func notAnEvent(value []byte) error {
	switch {
	case pluck(value, `"ddl"`) != nil:
		return errors.New("the message is a schema change and not a row's: name a table's topic")
	case pluck(value, `"status"`) != nil && pluck(value, `"ts_ms"`) != nil:
		return fmt.Errorf("the message marks a transaction and not a row's change: its topic belongs in the option %s", OptionTransactions)
	default:
		return errors.New(`the message has no "op" and so is not a Debezium event: a flattened topic takes FORMAT UPSERT`)
	}
}

// unchanged reports whether b begins with the stand-in for a large value that PostgreSQL did not send again.
func (d *Decoder) unchanged(b []byte) bool {
	for _, form := range d.spec.placeholders {
		if len(b) >= len(form) && b[2] == form[2] && bytes.HasPrefix(b, form) {
			return true
		}
	}
	return false
}

// placeholderForms returns the placeholder as JSON in the shape of each type that has one.
func placeholderForms(text string) (forms [][]byte) {
	raw := []byte(text)
	numbers := make([]int, len(raw))
	for i, b := range raw {
		numbers[i] = int(b)
	}
	id := md5.Sum(raw) // Java's name-based UUID
	id[6], id[8] = id[6]&0x0f|0x30, id[8]&0x3f|0x80
	uuid := string(codec.AppendText(nil, sql.UUID.Type(), sql.Value{Bytes: id[:]}, nil))
	hstore, _ := json.Marshal(map[string]string{text: text})
	values := []any{numbers, []string{uuid}, json.RawMessage(hstore), string(hstore)}
	for _, s := range []string{text, base64.StdEncoding.EncodeToString(raw), base64.URLEncoding.EncodeToString(raw), hex.EncodeToString(raw)} {
		values = append(values, s, []string{s})
	}
	for _, value := range values {
		form, _ := json.Marshal(value) // Strings and numbers cannot fail.
		forms = append(forms, form)
	}
	return forms
}
