// Package upstream decides when the messages of Debezium's topics may be applied,
// so that tables go through states that their database has had.
//
// Kafka orders the messages of one partition only, and after a crash Debezium
// repeats a run of each. The package does no I/O and reads no clock. It is handed
// events and the messages of the topic of transactions, gives each event a
// verdict, and says what it needs to learn from the brokers.
//
// Read it in this order:
//
//	order.go        the loop that settles events
//	table.go        the queues of a table's partitions
//	ends.go         the topic of transactions, and counts.go what an END counts
//	repeat.go       which events have been applied before
//	transaction.go  when a transaction is whole
//	barrier.go      knowing that all which was written has been read
//	truncate.go     ordering a truncate against other partitions
//	snapshot.go     replacing the tables by a new snapshot
package upstream

import (
	"fmt"
	"maps"
	"slices"

	"github.com/weirdb/weir/connector/internal/decode"
)

// An Order is the state of one topic of transactions and the tables that follow it, or of one table that follows none.
type Order struct {
	Tables []*Table
	// Transactional says that there is a topic of transactions.
	Transactional bool
	// Opened is the Kafka timestamp of the moment when reading began.
	Opened int64

	ends
	barriers
	// sighted, unless nil, is when the rows of a new snapshot were first seen in a queue.
	sighted *moment
	// snapshot, unless nil, is the new snapshot that is being collected.
	snapshot *snapshot
	// overlap, unless nil, is a snapshot that waits for the transactions which committed while it was read.
	overlap *overlap
	// thinnedUntil, unless zero, is an offset in the topic of transactions. A table in use has passed a transaction that
	// compaction has thinned out, and the tables agree again once they have the later changes, which are before that offset.
	thinnedUntil int64
}

// Restart forgets the ENDs, and every verdict that is not final. They are to be added again.
func (o *Order) Restart() {
	o.ends, o.snapshot, o.thinnedUntil = newEnds(), nil, 0
	o.forgetBarrier()
	for _, t := range o.Tables {
		t.unjudge()
	}
}

// Settle settles what it can, and stops between transactions once that is about limit events.
// It reports whether it stopped for that reason.
func (o *Order) Settle(limit int) (more bool) {
	o.need = nil
	for limit > 0 {
		if o.snapshot != nil {
			if !o.settleSnapshot() {
				return false
			}
			continue
		}
		end, next := o.oldest(), o.nextSnapshot()
		if next == nil {
			o.sighted = nil
		}
		if o.overlap != nil && o.overlapIsOver(end) {
			o.overlap = nil
		}
		for _, t := range o.Tables {
			limit -= o.judge(t, end, next, limit)
		}
		switch {
		case end != nil && o.precedes(end, next) && o.isWhole(end, next):
			o.commit(end)
			limit--
		case limit <= 0:
		case slices.ContainsFunc(o.Tables, (*Table).settleTruncate):
			limit--
		case next != nil && o.isStill():
			o.beginSnapshot(next)
		default:
			return false
		}
	}
	return true
}

// judge gives verdicts in each partition up to the first event that has to wait, and returns how many.
// end is the oldest pending transaction and next the first row of a new snapshot. Either may be nil.
func (o *Order) judge(t *Table, end *End, next *decode.Event, limit int) (judged int) {
	if !t.anyWaiting() {
		return 0
	}
	truncate, horizon := t.firstTruncate(), t.horizon(o.Transactional)
	for _, p := range t.partitions {
		horizon := horizon
		if p == truncate.owner && horizon.owner != nil && horizon.owner.Waiting() && truncate.holds(horizon.owner, horizon.owner.head()) {
			horizon = bound{} // The two partitions would wait for each other.
		}
		for ; p.Waiting(); judged++ {
			e := p.head()
			if e.Kind != decode.TombstoneEvent {
				outside := e.Transaction == 0
				if outside && judged >= limit || truncate.holds(p, e) || horizon.holds(p, e) ||
					e.Event == p.newSnapshot || outside && next != nil && next.Place.Before(&e.Place) {
					break
				}
			}
			if !o.judgeEvent(t, p, end) {
				break
			}
		}
	}
	return judged
}

// judgeEvent gives a partition's next event its verdict, and reports whether it could.
func (o *Order) judgeEvent(t *Table, p *Partition, end *End) bool {
	switch e := p.head(); {
	case e.Kind == decode.TombstoneEvent:
		// Its delete came just before, and has had the verdict, unless it was compacted away.
		t.decide(p, e.gap || !o.Transactional && !p.dropped)
	case e.Transaction == 0:
		if e.Kind == decode.TruncateEvent && len(t.partitions) > 1 && !t.isObsolete(e) {
			return false
		}
		t.decide(p, !t.isObsolete(e))
	case end != nil && e.Transaction == end.key && t.Offset <= end.Offset:
		repeat := !t.tally.add(e) || o.forgetful && p.hasPassed(e)
		p.give(!repeat)
	default:
		return o.judgeStray(t, p)
	}
	return true
}

// Withholds reports whether settled events must not be applied yet.
func (o *Order) Withholds() bool {
	return o.overlap != nil || o.thinnedUntil != 0 && (len(o.pending) > 0 || o.EndsRead < o.thinnedUntil)
}

// Obstacle says what is waited for, or nothing if no event or END waits.
func (o *Order) Obstacle() string {
	if o.snapshot != nil {
		return "a new snapshot has not ended yet"
	}
	for _, t := range o.Tables {
		if end := o.oldest(); end != nil {
			if lack := t.lack(end); lack != "" {
				return fmt.Sprintf("upstream transaction %s lacks %s in %q", end.ID, lack, t.Name)
			}
			continue
		}
		for _, number := range slices.Sorted(maps.Keys(t.byNumber)) {
			if p := t.byNumber[number]; p.Waiting() && p.head().Transaction != 0 {
				return fmt.Sprintf("the upstream transaction of offset %d in partition %d of %q has no END yet", p.head().Offset, number, t.Name)
			}
		}
	}
	return ""
}
