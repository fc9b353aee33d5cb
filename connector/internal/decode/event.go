package decode

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"strconv"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/jsonscan"
)

// An Event places a Debezium message in its database's log, and among the upstream transactions.
type Event struct {
	// Offset and Timestamp are the Kafka record's.
	Offset, Timestamp int64
	Place             feed.Place
	// Committed, unless zero, is a position that the log had reached when the event's transaction committed.
	// It is given where a change may lie before those of transactions that committed earlier.
	Committed uint64
	// Transaction is a TransactionKey, or zero for a message outside any, such as a snapshot's.
	Transaction uint64
	// Order numbers the transaction's events of one table from 1. It may start again when Debezium does.
	Order int64
	// Identity is a hash of the position and the change, and so is the same in a repeat.
	Identity uint64
	// Origin stands for the connector and the upstream table, or is zero.
	Origin uint32
	Kind   EventKind
	Marker SnapshotMarker
	// AfterSnapshot says that the event's transaction is the first since a snapshot.
	AfterSnapshot bool
	// MaybePartial says of a snapshot's row that nothing shows the snapshot to have all of its table.
	MaybePartial bool
}

// An EventKind says what a message does.
type EventKind uint8

// The kinds of event.
const (
	// UnreadableEvent is a message that is no Debezium event, though it may once have been one.
	UnreadableEvent EventKind = iota
	// ForeignEvent is one of another table, or of no table.
	ForeignEvent
	RowEvent
	TombstoneEvent
	TruncateEvent
)

// A SnapshotMarker says where in a snapshot a row lies.
type SnapshotMarker uint8

// The markers. A table's only row has First if the table is the first, and otherwise LastOfTable or Last.
const (
	Unmarked SnapshotMarker = iota
	Within
	First
	FirstOfTable
	LastOfTable
	Last
)

var snapshotMarkers = map[string]SnapshotMarker{
	"true": Within, "first": First, "first_in_data_collection": FirstOfTable, "last_in_data_collection": LastOfTable, "last": Last,
}

// beginEvent adds the Event of a message that is about to be decoded. The lines of a file have none.
func (d *Decoder) beginEvent(message int32) {
	if len(d.block.Meta) > 0 {
		d.out.Events = append(d.out.Events, Event{Offset: d.block.Messages[message].Offset, Timestamp: d.block.Meta[message].Timestamp})
	}
}

// placeTombstone notes that the message being decoded is a tombstone.
func (d *Decoder) placeTombstone() {
	if n := len(d.out.Events); n > 0 {
		d.out.Events[n-1].Kind = TombstoneEvent
	}
}

// place completes the Event of the message being decoded.
func (d *Decoder) place(e envelope) error {
	if len(d.out.Events) == 0 || len(e.op) == 0 {
		return nil
	}
	event := &d.out.Events[len(d.out.Events)-1]
	var s source
	s.read(e.source)
	if string(e.op) == "m" || !d.wanted(s.db, s.table) {
		event.Kind = ForeignEvent
		return nil
	}
	event.Kind = RowEvent
	if string(e.op) == "t" {
		event.Kind = TruncateEvent
	}
	event.Place.Sent, event.Place.Written = int64(wholeNumber(e.sent)), max(0, event.Timestamp)
	s.locate(event, string(e.op) == "r")
	d.placeInWAL(event, &s, string(e.op) == "r")
	if d.spec.collection == "" || e.transaction == nil {
		return nil
	}
	if err := d.checkCollection(&s); err != nil {
		return err
	}
	return d.placeInTransaction(e, event)
}

// placeCanal completes the Event of a message of Canal's, from its members "type", "ts", "es" and "id".
// Canal gives no position, but converts the log in order, and stamps each message with the time and its batch.
func (d *Decoder) placeCanal(kind, converted, executed, batch []byte) {
	if len(d.out.Events) == 0 {
		return
	}
	event := &d.out.Events[len(d.out.Events)-1]
	event.Kind, event.Place.Position = RowEvent, [4]uint64{wholeNumber(converted), wholeNumber(executed), wholeNumber(batch)}
	if string(kind) == "TRUNCATE" {
		event.Kind = TruncateEvent
	}
}

// checkCollection refuses an event that the ENDs would not be seen to count.
func (d *Decoder) checkCollection(s *source) error {
	owner := s.schema
	if len(owner) == 0 {
		owner = s.db
	}
	d.name = append(append(append(d.name[:0], owner...), '.'), s.table...)
	if len(s.table) == 0 || endsWithName(d.spec.collection, d.name) {
		return nil
	}
	// A name may have escapes.
	name, err := strconv.Unquote(`"` + string(d.name) + `"`)
	if err == nil && endsWithName(d.spec.collection, name) {
		return nil
	}
	return fmt.Errorf("the event is of table %q, which the topic's name does not end with: name it in the option %s", d.name, optionCollection)
}

func (d *Decoder) placeInTransaction(e envelope, event *Event) error {
	order, id := wholeNumber(pluck(e.transaction, `"data_collection_order"`)), pluck(e.transaction, `"id"`)
	if order == 0 || id == nil {
		return errors.New(`the event's "transaction" has no id or data_collection_order`)
	}
	if id[0] == '"' {
		// MongoDB's ids are JSON themselves, and so have escapes.
		var err error
		if id, err = jsonscan.Text(id, &d.name); err != nil {
			return err
		}
	}
	event.Transaction, event.Order = TransactionKey(id), int64(order)
	key := d.block.Meta[len(d.out.Events)-1].Key
	event.Identity = maphash.Comparable(transactionSeed, identity{
		position: event.Place.Position, op: e.op[0], key: maphash.Bytes(transactionSeed, key),
		before: maphash.Bytes(transactionSeed, e.before), after: maphash.Bytes(transactionSeed, e.after),
	})
	return nil
}

// An identity tells changes apart. A position alone does not: the rows of a COPY
// share one, and so do the two halves of a change of key.
type identity struct {
	position           [4]uint64
	key, before, after uint64
	op                 byte
}

var transactionSeed = maphash.MakeSeed()

// TransactionKey returns what stands for a transaction's id within this process. It is never zero.
func TransactionKey(id []byte) uint64 {
	txid, _ := SplitTransactionID(id)
	return maphash.Bytes(transactionSeed, txid) | 1
}

// SplitTransactionID returns the part of an id that all the messages of a transaction share.
// PostgreSQL's ids are txid:lsn, where each message has its own lsn. The others are whole, and their lsn is zero.
func SplitTransactionID(id []byte) (shared []byte, lsn uint64) {
	txid, rest, _ := bytes.Cut(id, []byte(":"))
	if len(rest) == 0 || !allDigits(txid) || !allDigits(rest) {
		return id, 0
	}
	return txid, wholeNumber(rest)
}
