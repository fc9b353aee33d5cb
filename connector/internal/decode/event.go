package decode

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"strconv"
	"strings"
)

// An Event places a message among the upstream transactions.
type Event struct {
	Offset, Timestamp int64
	// Transaction is a TransactionKey, or zero for a message outside any, such as a snapshot's.
	Transaction uint64
	// Order numbers the transaction's events of one table from 1.
	Order     int64
	Tombstone bool
}

// beginEvent adds the Event of a message that is about to be decoded.
func (d *Decoder) beginEvent(message int32) {
	if d.spec.collection != "" {
		d.out.Events = append(d.out.Events, Event{Offset: d.block.Messages[message].Offset, Timestamp: d.block.Meta[message].Timestamp})
	}
}

// placeTombstone notes that the message being decoded is a tombstone.
func (d *Decoder) placeTombstone() {
	if d.spec.collection != "" {
		d.out.Events[len(d.out.Events)-1].Tombstone = true
	}
}

// place notes an event's place in its transaction.
func (d *Decoder) place(e envelope) error {
	if d.spec.collection == "" || e.transaction == nil {
		return nil
	}
	table := unquoted(pluck(e.source, `"table"`))
	owner := unquoted(pluck(e.source, `"schema"`))
	if len(owner) == 0 {
		owner = unquoted(pluck(e.source, `"db"`))
	}
	if d.name = append(append(append(d.name[:0], owner...), '.'), table...); len(table) > 0 && !d.spec.Follows(string(d.name)) {
		return fmt.Errorf("the event is of table %q, which the topic's name does not end with: name it in the option %s", d.name, optionCollection)
	}
	order, err := strconv.ParseInt(string(pluck(e.transaction, `"data_collection_order"`)), 10, 64)
	id := pluck(e.transaction, `"id"`)
	if err != nil || id == nil {
		return errors.New(`the event's "transaction" has no id or data_collection_order`)
	}
	event := &d.out.Events[len(d.out.Events)-1]
	event.Transaction, event.Order = TransactionKey(unquoted(id)), order
	return nil
}

// Follows reports whether a transaction's data collection is the relation's upstream table.
func (s *Spec) Follows(collection string) bool {
	rest, found := strings.CutSuffix(s.collection, collection)
	return found && (rest == "" || strings.HasSuffix(rest, "."))
}

var transactionSeed = maphash.MakeSeed()

// TransactionKey returns what stands for a transaction's id within this process. It is never zero.
func TransactionKey(id []byte) uint64 {
	// PostgreSQL's ids are txid:lsn, and each event has its own lsn.
	if txid, _, found := bytes.Cut(id, []byte(":")); found && allDigits(txid) {
		id = txid
	}
	return maphash.Bytes(transactionSeed, id) | 1
}
