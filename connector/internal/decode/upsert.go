package decode

import (
	"bytes"
	"fmt"

	"github.com/weirdb/weir/connector/internal/jsonscan"
)

// upsert decodes a message that is a key's new row, or its tombstone.
// Debezium writes such topics too, with its events either flattened or whole.
func (d *Decoder) upsert(message int32) error {
	value, s, err := d.open(d.block.Messages[message].Value)
	if err != nil {
		return err
	}
	d.writer = d.writerOfRecord(message)
	if len(value) == 0 {
		return d.removeFlattened(message, nil, nil)
	}
	if bytes.Contains(value, []byte(`"op"`)) || bytes.Contains(value, []byte(`"database"`)) {
		switch format := d.envelopeFormat(value); format {
		case "":
		case "DEBEZIUM":
			return d.event(message, s, value)
		default:
			return fmt.Errorf("the message looks like a change event and not a row: its topic takes FORMAT %s", format)
		}
	}
	deleted := d.readMarkers(value)
	if string(d.writer.connector) == "mongodb" {
		d.writer.textJSON = false // A document's strings are only strings.
	}
	if deleted {
		return d.removeFlattened(message, s, value)
	}
	if err := d.store(message, s, value); err != nil {
		return err
	}
	if change := d.keyChange(message, headerOldKey, nil); change != 0 {
		link := d.lastLink()
		link.Half, link.Change = NewKey, change
	}
	return nil
}

func (d *Decoder) removeFlattened(message int32, s *schema, value []byte) error {
	if err := d.remove(message, s, value); err != nil {
		return err
	}
	// The tombstone that may follow a rewritten delete has the same headers, and finds no row.
	if change := d.keyChange(message, headerNewKey, nil); change != 0 {
		link := d.lastLink()
		link.Half, link.Change = OldKey, change
	}
	return nil
}

// readMarkers looks for the members that Debezium's flattening adds, and reports whether they mark a delete.
func (d *Decoder) readMarkers(value []byte) (deleted bool) {
	if !isObject(value) || !bytes.Contains(value, []byte(`"__`)) {
		return false
	}
	for w := jsonscan.Walk(value, 0); w.Next(); {
		switch marker := unquoted(w.Take()); string(w.Key) {
		case `"__deleted"`:
			deleted = deleted || string(marker) == "true"
		case `"__op"`:
			deleted = deleted || string(marker) == "d"
		case `"__connector"`, `"__source_connector"`:
			d.writer.connector = marker
		case `"__table"`, `"__db"`, `"__lsn"`, `"__ts_ms"`, `"__source_ts_ms"`:
		default:
			continue
		}
		d.writer.debezium, d.writer.textJSON = true, true
	}
	return deleted
}

// envelopeFormat returns the changing format whose envelope an object is, if it is one and not a row of the relation.
func (d *Decoder) envelopeFormat(object []byte) string {
	has := func(key string) bool { return findMember(object, key) != nil && d.byName[key[1:len(key)-1]] == nil }
	op := string(unquoted(pluck(object, `"op"`)))
	switch data := pluck(object, `"data"`); {
	case len(op) == 1 && (has(`"after"`) || has(`"before"`) || (op == "t" || op == "m") && isObject(pluck(object, `"source"`))):
		return "DEBEZIUM"
	case !has(`"data"`) || !has(`"database"`) || !has(`"table"`) || pluck(object, `"type"`) == nil:
		return ""
	case isObject(data):
		return "MAXWELL"
	default:
		return "CANAL"
	}
}
