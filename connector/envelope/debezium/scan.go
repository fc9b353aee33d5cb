package debezium

import (
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/jsonscan"
)

// The members of an event.
const (
	eventOp = iota
	eventBefore
	eventAfter
	eventSource
	eventTransaction
	eventSent
	eventUpdate
)

var eventNames = []string{
	eventOp: `"op"`, eventBefore: `"before"`, eventAfter: `"after"`, eventSource: `"source"`,
	eventTransaction: `"transaction"`, eventSent: `"ts_ms"`, eventUpdate: `"updateDescription"`,
}

// The members of an event's "transaction".
const (
	transactionID = iota
	transactionOrder
)

var transactionNames = []string{transactionID: `"id"`, transactionOrder: `"data_collection_order"`}

// An Event is the change event that is being read. One scan finds its members and those of the objects in it.
type Event struct {
	// Op is without its quotes. It is nil if it is absent or null.
	Op []byte
	// Before and After are the rows. Their text is nil if they are absent or null.
	Before, After *decode.Record

	members     *jsonscan.Picker
	source      source
	transaction *jsonscan.Picker
}

// NewEvent returns an event whose rows are for a decoder.
func NewEvent(d *decode.Decoder) *Event {
	e := &Event{
		Before: d.NewRecord(), After: d.NewRecord(),
		source: source{jsonscan.NewPicker(sourceNames, nil)}, transaction: jsonscan.NewPicker(transactionNames, nil),
	}
	e.members = jsonscan.NewPicker(eventNames, map[int]*jsonscan.Shape{
		eventBefore: e.Before.Shape(), eventAfter: e.After.Shape(), eventSource: e.source.Shape, eventTransaction: e.transaction.Shape,
	})
	return e
}

// Scan makes e the event in b.
func (e *Event) Scan(b []byte) error {
	if !jsonscan.IsObject(b) {
		return decode.Explain(b)
	}
	if end := e.members.Scan(b, 0); end == jsonscan.Invalid || jsonscan.Space(b, end) != len(b) {
		return decode.Explain(b)
	}
	e.members.Pick(b)
	e.Op = jsonscan.Unquoted(e.members.Value(eventOp))
	e.Before.SetScanned(e.members.Value(eventBefore))
	e.After.SetScanned(e.members.Value(eventAfter))
	e.source.Pick(e.members.Raw(eventSource))
	e.transaction.Pick(e.members.Raw(eventTransaction))
	return nil
}

// is reports whether the event's op is a letter.
func (e *Event) is(op byte) bool { return len(e.Op) == 1 && e.Op[0] == op }

// sent returns when Debezium read the change, or zero.
func (e *Event) sent() int64 {
	if raw := e.members.Raw(eventSent); len(raw) == 0 || raw[0] == '"' {
		return 0
	}
	return int64(e.members.Number(eventSent))
}

// table returns the name of the event's table or collection.
func (e *Event) table() []byte {
	if table := e.source.Pluck(sourceTable); table != nil {
		return table
	}
	return e.source.Pluck(sourceCollection)
}
