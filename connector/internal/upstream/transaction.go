package upstream

import (
	"fmt"
	"slices"
	"time"

	"github.com/weirdb/weir/connector/internal/decode"
)

type position = [4]uint64

// A tally counts one transaction's events in one table.
//
// When Debezium before 3.6.1 is restarted inside a transaction, it numbers the
// events that remain from 1, and the END counts only those. So an event's number
// does not identify it, and the count is of the last numbering.
type tally struct {
	// orders maps the identity of each distinct event to its number.
	orders map[uint64]int64
	// positions has an entry for each distinct event, and last is the greatest.
	positions []position
	last      position
	// numbered lists every event, repeats too.
	numbered []*decode.Event
	// lastOrders holds the numbers that were seen at the last position.
	lastOrders []int64
	// gap says that a message before one of the events is gone.
	gap bool
	// afterSnapshot says that the transaction is the first since a snapshot.
	afterSnapshot bool
	// checked is how many entries numbered had when complete was worked out.
	checked  int
	complete bool
}

// add counts an event, and reports whether it is the first of its copies.
func (c *tally) add(e *event) bool {
	if c.orders == nil {
		c.orders = map[uint64]int64{}
	}
	// A repeat never has a higher number. An event that has is the same change made twice.
	order, seen := c.orders[e.Identity]
	repeat := seen && e.Order <= order
	if !repeat {
		c.orders[e.Identity], c.positions = e.Order, append(c.positions, e.Place.Position)
	}
	switch slices.Compare(e.Place.Position[:], c.last[:]) {
	case +1:
		c.last, c.lastOrders = e.Place.Position, append(c.lastOrders[:0], e.Order)
	case 0:
		c.lastOrders = append(c.lastOrders, e.Order)
	}
	c.numbered = append(c.numbered, e.Event)
	c.gap, c.afterSnapshot = c.gap || e.gap || e.afterUnreadable, c.afterSnapshot || e.AfterSnapshot
	return !repeat
}

// reset empties the tally, and keeps its memory if that is small.
func (c *tally) reset() {
	const small = 64
	if len(c.numbered) > small {
		*c = tally{}
	} else if len(c.numbered) > 0 {
		clear(c.orders)
		clear(c.numbered)
		*c = tally{orders: c.orders, positions: c.positions[:0], numbered: c.numbered[:0], lastOrders: c.lastOrders[:0]}
	}
}

// endsWithNumbering reports whether the last count events have been seen with the numbers from 1 to count.
func (c *tally) endsWithNumbering(count int64) bool {
	if int64(len(c.positions)) < count || !slices.Contains(c.lastOrders, count) {
		return false
	}
	if c.checked == len(c.numbered) {
		return c.complete
	}
	slices.SortFunc(c.positions, func(a, b position) int { return slices.Compare(a[:], b[:]) })
	tail, found := c.positions[int64(len(c.positions))-count:], make([]bool, count)
	for _, e := range c.numbered {
		if e.Order >= 1 && e.Order <= count && e.Place.Position == tail[e.Order-1] {
			found[e.Order-1] = true
		}
	}
	c.checked, c.complete = len(c.numbered), !slices.Contains(found, false)
	return c.complete
}

// hasTwoNumberings reports whether a number has been seen twice.
func (c *tally) hasTwoNumberings() bool {
	seen := make(map[int64]bool, len(c.numbered))
	for _, e := range c.numbered {
		if seen[e.Order] {
			return true
		}
		seen[e.Order] = true
	}
	return false
}

// due returns how many events an END counts for a table that has yet to apply it.
func (t *Table) due(end *End) (count int64) {
	if _, excused := t.excused[end.key]; excused || t.Offset > end.Offset {
		return 0
	}
	for _, c := range end.Counts {
		if t.follows(c.Collection) {
			count += c.Events
		}
	}
	return count
}

func (end *End) resumed() bool { return end.begins.count > 1 }

// hasAll reports whether a table has the events that an END counts.
func (t *Table) hasAll(end *End, due int64) bool {
	if due == 0 || !end.resumed() || end.mixed {
		return int64(len(t.tally.positions)) >= due
	}
	return t.tally.endsWithNumbering(due)
}

// lack describes the events of a transaction that a table is still to get, if there are any.
func (t *Table) lack(end *End) string {
	due := t.due(end)
	if missing := due - int64(len(t.tally.positions)); missing > 0 {
		return fmt.Sprintf("%d of its events", missing)
	}
	if !t.hasAll(end, due) {
		return "events that follow a restart of Debezium"
	}
	return ""
}

// isWhole reports whether all that will ever come of the oldest pending transaction has been judged.
// next is the first row of a new snapshot, or nil.
func (o *Order) isWhole(end *End, next *decode.Event) bool {
	if end.resumed() && !end.mixed {
		end.mixed = o.wentBeyond(end)
	}
	counted, afterSnapshot := !end.abandoned && !end.resumed(), false
	for _, t := range o.Tables {
		due := t.due(end)
		switch {
		case o.isAncient(end.Time, t.Time) && len(t.tally.positions) == 0:
		case t.hasAll(end, due):
			counted = counted && int64(len(t.tally.positions)) == due
		case next != nil:
			return false // The snapshot may take the transaction's place.
		case o.isPast(t), t.hasGap(end.Timestamp <= o.Opened), t.lacksOnlyTruncate(end, due):
			counted = false
		default:
			return false
		}
		afterSnapshot = afterSnapshot || t.tally.afterSnapshot
	}
	switch {
	case counted && !afterSnapshot:
		return true
	case end.abandoned && next != nil, end.resumed() && o.hasOnlyEarlierRun(end):
		return false
	}
	// Where the counts do not show what has been sent, the brokers must.
	return o.hasReadAll(end.arrival, flightTime)
}

// wentBeyond reports whether Debezium had sent a later transaction before it began a resumed one for the last time.
func (o *Order) wentBeyond(end *End) bool {
	return slices.ContainsFunc(o.Tables, func(t *Table) bool {
		return slices.ContainsFunc(t.partitions, func(p *Partition) bool {
			return p.Waiting() && p.head().Transaction != end.key && p.head().Timestamp < end.begins.last.Timestamp
		})
	})
}

// isPast reports whether each of a table's partitions shows a later transaction, so that the events it lacks are gone.
func (o *Order) isPast(t *Table) bool {
	for _, p := range t.partitions {
		if !p.Waiting() {
			return false
		}
		if first, known := o.find(p.head().Transaction); !known || first.offset <= o.oldest().Offset {
			return false
		}
	}
	return len(t.partitions) > 0
}

// hasGap reports whether compaction, retention or damage has removed messages from where a table's
// lacking events would be. If old is set, a gap that no message follows counts too.
func (t *Table) hasGap(old bool) bool {
	return t.tally.gap || slices.ContainsFunc(t.partitions, func(p *Partition) bool {
		if p.Waiting() {
			return p.head().gap || p.head().afterUnreadable
		}
		return p.unreadable || old && p.Next > p.expected
	})
}

// lacksOnlyTruncate reports whether the one event that a table lacks is a truncate that waits behind later transactions.
func (t *Table) lacksOnlyTruncate(end *End, due int64) bool {
	return int64(len(t.tally.positions)) == due-1 &&
		!slices.ContainsFunc(t.tally.numbered, func(e *decode.Event) bool { return e.Kind == decode.TruncateEvent }) &&
		slices.ContainsFunc(t.partitions, func(p *Partition) bool { return p.lastTruncate == end.key && p.Waiting() })
}

// hasOnlyEarlierRun reports whether the events that match a resumed transaction's counts do so by chance:
// there is one numbering, and it was written between the first BEGIN and the last.
func (o *Order) hasOnlyEarlierRun(end *End) bool {
	from, until := end.begins.first.Timestamp, end.begins.last.Timestamp
	// A broker that stamps records may get an event a little before its BEGIN.
	until -= min((until-from)/4, time.Second.Microseconds())
	earlier := func(e *decode.Event) bool { return e.Timestamp >= from && e.Timestamp < until }
	suspect := slices.ContainsFunc(o.Tables, func(t *Table) bool {
		return t.due(end) > 0 && slices.ContainsFunc(t.tally.numbered, earlier) && !o.isPast(t)
	})
	return suspect && !end.mixed && !slices.ContainsFunc(o.Tables, func(t *Table) bool { return t.tally.hasTwoNumberings() })
}

// commit settles the oldest pending transaction.
func (o *Order) commit(end *End) {
	for _, t := range o.Tables {
		if t.Offset > end.Offset {
			continue
		}
		if end.abandoned && !t.hasSnapshotAfter(end) {
			t.Skipped = true
		}
		if end.abandoned || end.resumed() || int64(len(t.tally.positions)) != t.due(end) {
			t.Unproven = end.Offset + 1
		}
		if int64(len(t.tally.positions)) < t.due(end) && t.from.Commit.Offset > 0 && o.last != nil {
			o.thinnedUntil = o.last.Ends
		}
		if len(t.tally.numbered) > 0 {
			t.noteApplied(end)
			t.settleJudged()
			t.tally.reset()
		}
		t.Offset, t.Time = end.Offset+1, max(t.Time, end.Time)
		delete(t.excused, end.key)
	}
	if end.Offset+1 >= o.thinnedUntil {
		o.thinnedUntil = 0
	}
	o.pending = o.pending[1:]
}

// hasSnapshotAfter reports whether a table's rows are from a snapshot that was taken after a transaction.
func (t *Table) hasSnapshotAfter(end *End) bool {
	return t.Newest.Snapshot && end.isBefore(&decode.Event{Place: t.Newest, Timestamp: t.Newest.Written})
}

// noteApplied records how far each partition has got in a transaction that is about to be settled.
func (t *Table) noteApplied(end *End) {
	for _, p := range t.partitions {
		for _, e := range p.events[p.settled:p.judged] {
			if e.Transaction == end.key && (p.End <= end.Offset || slices.Compare(e.Place.Position[:], p.Position[:]) > 0) {
				p.End, p.Position = end.Offset+1, e.Place.Position
			}
		}
	}
}
