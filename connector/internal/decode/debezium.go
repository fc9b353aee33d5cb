package decode

import (
	"errors"
	"fmt"

	"github.com/weirdb/weir/connector/internal/jsonscan"
)

// An envelope holds the members of a Debezium event as JSON, nil where absent or null.
type envelope struct{ op, before, after, source, transaction, update, sent []byte }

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
		case `"ts_ms"`:
			e.sent = value
		case `"updateDescription"`:
			e.update = value
		}
	}
	if w.At == jsonscan.Invalid || jsonscan.Space(b, w.At) != len(b) {
		return e, explain(b)
	}
	return e, nil
}

// debezium decodes a change event or the tombstone after one.
func (d *Decoder) debezium(message int32) error {
	d.beginEvent(message)
	value, s, err := d.open(d.block.Messages[message].Value)
	if err != nil {
		return err
	}
	if len(value) == 0 {
		return d.tombstone(message)
	}
	return d.event(message, s, value)
}

// event decodes a change event. Its "before" gives at most a key: the row to
// retract is the stored one, since events repeat and "before" may be partial.
func (d *Decoder) event(message int32, s *schema, value []byte) error {
	e, err := readEnvelope(value)
	if err != nil {
		return err
	}
	if d.spec.debezium {
		if err := d.place(e); err != nil {
			return err
		}
	}
	if (d.spec.database != "" || d.spec.table != "") && !d.wanted(pluck(e.source, `"db"`), e.table()) {
		return nil
	}
	d.writer = writer{debezium: true, textJSON: true, source: e.source, connector: unquoted(pluck(e.source, `"connector"`)), snapshot: string(e.op) == "r"}
	d.adviseOfDefaults(s)
	switch string(e.op) {
	case "r", "c", "u":
		return d.upsertEvent(message, s, e)
	case "d":
		return d.deleteEvent(message, s, e)
	case "t":
		if !d.spec.debezium && len(d.block.Meta) > 0 {
			return errors.New("the message is a truncate, which only FORMAT DEBEZIUM orders against the rows of other partitions")
		}
		d.addBlank(message, Truncate)
		return nil
	case "m":
		return nil
	case "":
		return notAnEvent(value)
	default:
		return fmt.Errorf(`the op "%s" is not one of Debezium's`, e.op)
	}
}

// table returns the name of the event's table or collection.
func (e envelope) table() []byte {
	if table := pluck(e.source, `"table"`); table != nil {
		return table
	}
	return pluck(e.source, `"collection"`)
}

func (d *Decoder) isMongoDB(e envelope) bool {
	return string(d.writer.connector) == "mongodb" || (e.after != nil && e.after[0] == '"') || (e.before != nil && e.before[0] == '"')
}

func (d *Decoder) upsertEvent(message int32, s *schema, e envelope) (err error) {
	var change uint64
	if string(e.op) == "c" {
		change = d.keyChange(message, headerOldKey, e.source)
	}
	blindUpdate := string(e.op) == "u" && e.before == nil
	d.writer.noOldRow = blindUpdate || change != 0
	cells := len(d.out.Unchanged)
	switch {
	case d.isMongoDB(e):
		err = d.mongoDB(message, e)
	case e.after == nil:
		err = fmt.Errorf(`an event with op "%s" has no "after"`, e.op)
	default:
		err = d.change(message, s, e.before, e.after, false)
	}
	if err != nil {
		return err
	}
	// Only a change of key makes a create with unchanged values, so it shows even where the headers are lost.
	if change != 0 || (string(e.op) == "c" && len(d.out.Unchanged) > cells) {
		link := d.lastLink()
		link.Half, link.Change = NewKey, change
	}
	if links := d.out.Links; blindUpdate && len(links) > 0 && int(links[len(links)-1].Row) == len(d.origins)-1 {
		d.lastLink().Replaces = true
	}
	return nil
}

func (d *Decoder) deleteEvent(message int32, s *schema, e envelope) error {
	if d.isMongoDB(e) {
		return d.mongoDelete(message, e)
	}
	if err := d.remove(message, s, e.before); err != nil {
		return err
	}
	link := d.lastLink()
	link.Half, link.Change = OldKey, d.keyChange(message, headerNewKey, e.source)
	return nil
}

func (d *Decoder) tombstone(message int32) error {
	d.placeTombstone()
	// On a topic of several tables a tombstone does not say whose it is. Its delete does.
	if len(d.block.Meta) == 0 || d.block.Meta[message].Key == nil || d.spec.table != "" || d.spec.database != "" {
		return nil
	}
	d.writer = d.writerOfRecord(message)
	if err := d.remove(message, nil); err != nil {
		return err
	}
	d.lastLink().Redundant = true
	return nil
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
