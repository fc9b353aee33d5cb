// Package debezium reads FORMAT DEBEZIUM: change events, each with the row before and after and its place in a database's log.
//
// Read it in this order:
//
//	event.go       an event into commands
//	keychange.go   the two halves of an update of the primary key
//	mongodb.go     documents in extended JSON
//	place.go       an event's place in the log and in its transaction, from what source.go reads
//	collection.go  which upstream table a topic holds
package debezium

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/jsonscan"
)

// The options that say how upstream transactions are followed.
const (
	OptionTransactions = "transaction.topic"
	OptionHoldBack     = "transaction.max_buffer_bytes"
	optionCollection   = "transaction.collection"
)

// Envelope is FORMAT DEBEZIUM.
var Envelope = &decode.Envelope{
	Name: "debezium", Changes: true, KeyedMessages: true, Debezium: true, Ordered: true, TextJSON: true, Binary: "bytes",
	Options: []string{
		decode.OptionDecimals, decode.OptionPlaceholder, decode.OptionDatabase, decode.OptionTable,
		OptionTransactions, OptionHoldBack, optionCollection,
	},
	New: func(d *decode.Decoder) decode.Unwrap {
		r := NewReader(d)
		r.ordered = true
		if options := d.Spec().Options; options[OptionTransactions] != "" {
			r.collection = cmp.Or(options[optionCollection], d.Spec().Stream)
		}
		d.RewriteKey = r.openMongoKey
		return r.message
	},
}

// A Reader turns events into the commands of one decoder.
type Reader struct {
	*decode.Decoder
	// ordered says that events are given their places, so that they can be put in order across partitions.
	ordered bool
	// collection, if transactions are followed, is the upstream table's name or a name that ends with it.
	collection string
	// literal says that the values of a MongoDB document are what they look like, once they are plain JSON.
	literal *decode.Schema

	text, name, keyText, mongoJSON []byte // scratch
}

// NewReader returns a reader of events that come among the messages of another envelope.
func NewReader(d *decode.Decoder) *Reader { return &Reader{Decoder: d, literal: d.LiteralSchema()} }

// Images returns an event's op, and its rows before and after as JSON. Each is nil if it is absent or null.
func Images(event []byte) (op, before, after []byte, err error) {
	e, err := readEvent(event)
	return e.op, e.before, e.after, err
}

// members holds the members of a Debezium event as JSON, nil where absent or null.
type members struct{ op, before, after, source, transaction, update, sent []byte }

func readEvent(b []byte) (e members, err error) {
	if !jsonscan.IsObject(b) {
		return e, decode.Explain(b)
	}
	w := jsonscan.Walk(b, 0)
	for w.Next() {
		switch value := jsonscan.OrNil(w.Take()); string(w.Key) {
		case `"op"`:
			e.op = jsonscan.Unquoted(value)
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
		return e, decode.Explain(b)
	}
	return e, nil
}

// message decodes a change event or the tombstone after one.
func (d *Reader) message(message int32) error {
	d.BeginEvent(message)
	value, s, err := d.Open(d.Block.Messages[message].Value)
	if err != nil {
		return err
	}
	if len(value) == 0 {
		return d.tombstone(message)
	}
	return d.Event(message, s, value)
}

// Event decodes a change event. Its "before" gives at most a key: the row to
// retract is the stored one, since events repeat and "before" may be partial.
func (d *Reader) Event(message int32, s *decode.Schema, value []byte) error {
	e, err := readEvent(value)
	if err != nil {
		return err
	}
	if d.ordered {
		if err := d.place(e); err != nil {
			return err
		}
	}
	if d.ChoosesTable() && !d.Wanted(jsonscan.Pluck(e.source, `"db"`), e.table()) {
		return nil
	}
	d.Writer = decode.Writer{Debezium: true, TextJSON: true, Source: e.source, Connector: jsonscan.Unquoted(jsonscan.Pluck(e.source, `"connector"`)), Snapshot: string(e.op) == "r"}
	d.AdviseOfDefaults(s)
	switch string(e.op) {
	case "r", "c", "u":
		return d.upsertEvent(message, s, e)
	case "d":
		return d.deleteEvent(message, s, e)
	case "t":
		if !d.ordered && len(d.Block.Meta) > 0 {
			return errors.New("the message is a truncate, which only FORMAT DEBEZIUM orders against the rows of other partitions")
		}
		d.AddBlank(message, feed.Truncate)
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
func (e members) table() []byte {
	if table := jsonscan.Pluck(e.source, `"table"`); table != nil {
		return table
	}
	return jsonscan.Pluck(e.source, `"collection"`)
}

func (d *Reader) isMongoDB(e members) bool {
	return string(d.Writer.Connector) == "mongodb" || (e.after != nil && e.after[0] == '"') || (e.before != nil && e.before[0] == '"')
}

func (d *Reader) upsertEvent(message int32, s *decode.Schema, e members) (err error) {
	var change uint64
	if string(e.op) == "c" {
		change = d.keyChange(message, headerOldKey, e.source)
	}
	blindUpdate := string(e.op) == "u" && e.before == nil
	d.Writer.NoOldRow = blindUpdate || change != 0
	cells := len(d.Out.Unchanged)
	switch {
	case d.isMongoDB(e):
		err = d.mongoDB(message, e)
	case e.after == nil:
		err = fmt.Errorf(`an event with op "%s" has no "after"`, e.op)
	default:
		err = d.Change(message, s, e.before, e.after, false)
	}
	if err != nil {
		return err
	}
	// Only a change of key makes a create with unchanged values, so it shows even where the headers are lost.
	if change != 0 || (string(e.op) == "c" && len(d.Out.Unchanged) > cells) {
		link := d.LastLink()
		link.Half, link.Change = decode.NewKey, change
	}
	if blindUpdate && d.LinkedLast() {
		d.LastLink().Replaces = true
	}
	return nil
}

func (d *Reader) deleteEvent(message int32, s *decode.Schema, e members) error {
	if d.isMongoDB(e) {
		return d.mongoDelete(message, e)
	}
	if err := d.Remove(message, s, e.before); err != nil {
		return err
	}
	link := d.LastLink()
	link.Half, link.Change = decode.OldKey, d.keyChange(message, headerNewKey, e.source)
	return nil
}

func (d *Reader) tombstone(message int32) error {
	d.placeTombstone()
	// On a topic of several tables a tombstone does not say whose it is. Its delete does.
	if len(d.Block.Meta) == 0 || d.Block.Meta[message].Key == nil || d.ChoosesTable() {
		return nil
	}
	d.Writer = d.WriterOfRecord(message)
	if err := d.Remove(message, nil); err != nil {
		return err
	}
	d.LastLink().Redundant = true
	return nil
}

func notAnEvent(value []byte) error {
	switch {
	case jsonscan.Pluck(value, `"ddl"`) != nil:
		return errors.New("the message is a schema change and not a row's: name a table's topic")
	case jsonscan.Pluck(value, `"status"`) != nil && jsonscan.Pluck(value, `"ts_ms"`) != nil:
		return fmt.Errorf("the message marks a transaction and not a row's change: its topic belongs in the option %s", OptionTransactions)
	default:
		return errors.New(`the message has no "op" and so is not a Debezium event: a flattened topic takes FORMAT UPSERT`)
	}
}
