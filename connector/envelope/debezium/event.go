// Package debezium reads FORMAT DEBEZIUM: change events, each with the row before and after and its place in a database's log.
//
// Read it in this order:
//
//	scan.go        the *Event of an event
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
		if f := d.Named("_id"); f != nil && f.IsKey() {
			d.RewriteKey = r.openMongoKey
		}
		return r.message
	},
}

// A Reader turns events into the commands of one decoder.
type Reader struct {
	*decode.Decoder
	event *Event
	// ordered says that events are given their places, so that they can be put in order across partitions.
	ordered bool
	// collection, if transactions are followed, is the upstream table's name or a name that ends with it.
	collection string
	// followed is the last name of a table that was found to be that one.
	followed string
	// literal says that the values of a MongoDB document are what they look like, once they are plain JSON.
	literal *decode.Schema
	// document is the MongoDB document of a delete.
	document *decode.Record

	text, name, keyText, mongoJSON []byte // scratch
}

// NewReader returns a reader of events that come among the messages of another envelope.
func NewReader(d *decode.Decoder) *Reader {
	return &Reader{Decoder: d, event: NewEvent(d), literal: d.LiteralSchema(), document: d.NewRecord()}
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
	e := d.event
	if err := e.Scan(value); err != nil {
		return err
	}
	if d.ordered {
		if err := d.place(e); err != nil {
			return err
		}
	}
	if d.ChoosesTable() && !d.Wanted(e.source.Pluck(sourceDatabase), e.table()) {
		return nil
	}
	d.Writer = decode.Writer{
		Debezium: true, TextJSON: true, Snapshot: e.is('r'),
		Source: e.members.Value(eventSource), Connector: jsonscan.Unquoted(e.source.Pluck(sourceConnector)),
	}
	d.AdviseOfDefaults(s, e.source.Find(sourceSnapshot))
	switch string(e.Op) {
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
		return fmt.Errorf(`the op "%s" is not one of Debezium's`, e.Op)
	}
}

func (d *Reader) isMongoDB(e *Event) bool {
	isString := func(row *decode.Record) bool { return row.Text() != nil && row.Text()[0] == '"' }
	return string(d.Writer.Connector) == "mongodb" || isString(e.After) || isString(e.Before)
}

func (d *Reader) upsertEvent(message int32, s *decode.Schema, e *Event) (err error) {
	var change uint64
	if e.is('c') {
		change = d.keyChange(message, headerOldKey, e.source.Pluck(sourceLSN))
	}
	blindUpdate := e.is('u') && e.Before.Text() == nil
	d.Writer.NoOldRow = blindUpdate || change != 0
	cells := len(d.Out.Unchanged)
	switch {
	case d.isMongoDB(e):
		err = d.mongoDB(message, e)
	case e.After.Text() == nil:
		err = fmt.Errorf(`an event with op "%s" has no "after"`, e.Op)
	default:
		err = d.Change(message, s, e.Before, e.After, false)
	}
	if err != nil {
		return err
	}
	// Only a change of key makes a create with unchanged values, so it shows even where the headers are lost.
	if change != 0 || (e.is('c') && len(d.Out.Unchanged) > cells) {
		link := d.LastLink()
		link.Half, link.Change = decode.NewKey, change
	}
	if blindUpdate && d.LinkedLast() {
		d.LastLink().Replaces = true
	}
	return nil
}

func (d *Reader) deleteEvent(message int32, s *decode.Schema, e *Event) error {
	if d.isMongoDB(e) {
		return d.mongoDelete(message, e)
	}
	if err := d.Remove(message, s, e.Before); err != nil {
		return err
	}
	link := d.LastLink()
	link.Half, link.Change = decode.OldKey, d.keyChange(message, headerNewKey, e.source.Pluck(sourceLSN))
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
