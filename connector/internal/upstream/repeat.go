package upstream

import (
	"slices"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
)

// judgeStray judges an event that is not of the oldest pending transaction, and reports whether it could.
//
// An event is dropped only with proof that it is a repeat. Within a partition,
// events first appear in the order of the log, so one that is not after the last
// that the partition gave has been there before.
func (o *Order) judgeStray(t *Table, p *Partition) bool {
	e := p.head()
	end, applied := o.appliedEnd(t, e)
	_, known := o.find(e.Transaction)
	switch {
	case applied && e.Kind == decode.TruncateEvent && len(t.partitions) > 1 && e.Place.Known() && !t.isObsolete(e):
		// It was lost in a crash, and has been sent again to a partition that had gone on. It is ordered by its place alone.
		e.Transaction = 0
		p.truncates = slices.Insert(p.unjudged(p.truncates), 0, e.Event)
		return false
	case applied && t.isRepeat(p, e, end):
		t.decide(p, false)
	case applied:
		// The END came before this event, and did not count it.
		t.Unproven = max(t.Unproven, end)
		p.End, p.Position = end, e.Place.Position
		t.decide(p, !t.isObsolete(e))
	case !known && e.Timestamp <= o.forgotten && e.Transaction != o.open.key:
		t.excuse(e.Transaction)
		t.decide(p, !t.isObsolete(e))
	case !known && o.forgetful && p.hasPassed(e):
		t.excuse(e.Transaction)
		t.decide(p, false)
	default:
		return false
	}
	return true
}

// appliedEnd returns the offset after the END of an event's transaction, if the table has applied that.
func (o *Order) appliedEnd(t *Table, e *event) (end int64, applied bool) {
	first, known := o.find(e.Transaction)
	newest := t.Newest.Changed
	idUsedAgain := first.time != 0 && newest != 0 && e.Place.Changed > max(first.time, newest)+feed.ClockSlack
	return first.offset + 1, known && first.offset < t.Offset && !idUsedAgain
}

// isRepeat reports whether the table has had an event of a transaction that it has applied.
func (t *Table) isRepeat(p *Partition, e *event, end int64) bool {
	switch {
	case end <= t.TrackedFrom:
		return true
	case t.Newest.Positioned() && !t.Newest.Snapshot && t.Newest.ComparePosition(&e.Place) < 0 && t.Newest.Before(&e.Place):
		// It is beyond all that the table has had. The broker may have lost ENDs, and used their offsets again.
		return false
	case end < p.End:
		return true
	case end > t.Unproven:
		// The transaction had all the events that its END counted, and that proves something if it counted any.
		return slices.ContainsFunc(t.partitions, func(p *Partition) bool { return end <= p.End })
	default:
		return end == p.End && slices.Compare(e.Place.Position[:], p.Position[:]) <= 0
	}
}

// hasPassed reports whether an event's place alone shows it to be a repeat.
func (p *Partition) hasPassed(e *event) bool {
	newest := &p.Newest
	return e.Place.Positioned() && !newest.Snapshot && !e.AfterSnapshot && e.Place.Changed <= newest.Changed &&
		e.Place.Server == newest.Server && e.Place.ComparePosition(newest) < 0 && e.Committed < newest.Position[0]
}

// excuse notes that a transaction's events are not to be awaited when its END comes.
func (t *Table) excuse(key uint64) {
	if len(t.excused) == Memory {
		clear(t.excused)
	}
	t.excused[key] = struct{}{}
}
