package decode

import "github.com/weirdb/weir/connector/internal/feed"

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

// BeginEvent adds the Event of a message that is about to be decoded. The lines of a file have none.
func (d *Decoder) BeginEvent(message int32) {
	if len(d.Block.Meta) > 0 {
		d.Out.Events = append(d.Out.Events, Event{Offset: d.Block.Messages[message].Offset, Timestamp: d.Block.Meta[message].Timestamp})
	}
}

// LastEvent returns the Event of the message being decoded, or nil if it has none.
func (d *Decoder) LastEvent() *Event {
	if len(d.Out.Events) == 0 {
		return nil
	}
	return &d.Out.Events[len(d.Out.Events)-1]
}
