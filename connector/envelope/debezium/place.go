package debezium

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/jsonscan"
)

// placeTombstone notes that the message being decoded is a tombstone.
func (d *Reader) placeTombstone() {
	if event := d.LastEvent(); event != nil {
		event.Kind = decode.TombstoneEvent
	}
}

// place completes the Event of the message being decoded.
func (d *Reader) place(e *Event) error {
	event := d.LastEvent()
	if event == nil || len(e.Op) == 0 {
		return nil
	}
	s := e.source
	if e.is('m') || (d.ChoosesTable() && !d.Wanted(s.text(sourceDatabase), s.table())) {
		event.Kind = decode.ForeignEvent
		return nil
	}
	event.Kind = decode.RowEvent
	if e.is('t') {
		event.Kind = decode.TruncateEvent
	}
	event.Place.Sent, event.Place.Written = e.sent(), max(0, event.Timestamp)
	s.locate(event, e.is('r'))
	d.placeInWAL(event, s, e.is('r'))
	if d.collection == "" || e.members.Value(eventTransaction) == nil {
		return nil
	}
	if err := d.checkCollection(s); err != nil {
		return err
	}
	return d.placeInTransaction(e, event)
}

// checkCollection refuses an event that the ENDs would not be seen to count.
func (d *Reader) checkCollection(s source) error {
	owner, table := s.text(sourceSchema), s.table()
	if len(owner) == 0 {
		owner = s.text(sourceDatabase)
	}
	d.name = append(append(append(d.name[:0], owner...), '.'), table...)
	if len(table) == 0 || string(d.name) == d.followed {
		return nil
	}
	if endsWithName(d.collection, d.name) {
		d.followed = string(d.name)
		return nil
	}
	// A name may have escapes.
	name, err := strconv.Unquote(`"` + string(d.name) + `"`)
	if err == nil && endsWithName(d.collection, name) {
		return nil
	}
	return fmt.Errorf("the event is of table %q, which the topic's name does not end with: name it in the option %s", d.name, optionCollection)
}

func (d *Reader) placeInTransaction(e *Event, event *decode.Event) error {
	order, id := jsonscan.WholeNumber(e.transaction.Pluck(transactionOrder)), e.transaction.Pluck(transactionID)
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
	key := d.Block.Meta[len(d.Out.Events)-1].Key
	event.Identity = maphash.Comparable(transactionSeed, identity{
		position: event.Place.Position, op: e.Op[0], key: maphash.Bytes(transactionSeed, key),
		before: maphash.Bytes(transactionSeed, e.Before.Text()), after: maphash.Bytes(transactionSeed, e.After.Text()),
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
	colon := bytes.IndexByte(id, ':')
	if colon < 0 || !jsonscan.AllDigits(id[:colon]) || !jsonscan.AllDigits(id[colon+1:]) {
		return id, 0
	}
	return id[:colon], jsonscan.WholeNumber(id[colon+1:])
}

// placeInWAL adds the WALPlace of an event that has been located, if it is a change of PostgreSQL's.
func (d *Reader) placeInWAL(event *decode.Event, s source, read bool) {
	if read || !s.has(sourceLSN) || s.has(sourceCommitLSN) || !event.Place.Positioned() {
		return
	}
	if len(d.Out.WALPlaces) == 0 {
		d.Out.WALPlaces = slices.Grow(d.Out.WALPlaces, len(d.Block.Messages))
	}
	d.Out.WALPlaces = append(d.Out.WALPlaces, decode.WALPlace{
		Offset: event.Offset, LSN: event.Place.Position[0], Committed: event.Committed, Changed: event.Place.Changed, Origin: event.Origin,
	})
}
