package upstream

import (
	"slices"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
)

// A truncate has no key, so it lands in any one partition, and the others have
// rows from before and after it. Three things put them in order:
//
//   - No partition is applied far beyond one that is still being read, in which a truncate may wait.
//   - Rows from before a truncate that come after it are dropped.
//   - Rows from after a truncate that came before it are read again, and applied with it.

// A bound keeps the other partitions from passing a place in one. The zero value holds nothing.
type bound struct {
	owner *Partition
	place *feed.Place
}

func (b bound) holds(p *Partition, e *event) bool {
	if b.owner == nil || b.owner == p {
		return false
	}
	if !b.place.Known() {
		return e.Place.Known()
	}
	return b.place.Before(&e.Place)
}

// horizon returns the bound of the partition that is furthest behind.
func (t *Table) horizon(transactional bool) (b bound) {
	for _, p := range t.partitions {
		// A partition that waits for an END may not be read on, and one that gives no places bounds nothing.
		if !p.Behind || transactional && p.Waiting() || p.begun && !p.seen.Known() {
			continue
		}
		if b.owner == nil || !p.seen.Known() || b.place.Known() && p.seen.Before(b.place) {
			b = bound{p, &p.seen}
		}
	}
	return b
}

// firstTruncate returns the bound of the earliest queued truncate that is in no transaction.
func (t *Table) firstTruncate() (b bound) {
	for _, p := range t.partitions {
		truncates := p.unjudged(p.truncates)
		i := slices.IndexFunc(truncates, func(e *decode.Event) bool { return !t.isObsolete(&event{Event: e}) })
		if i >= 0 && (b.owner == nil || truncates[i].Place.Before(b.place)) {
			b = bound{p, &truncates[i].Place}
		}
	}
	return b
}

// isObsolete reports whether an event lies before the last truncate, or is that truncate again.
// A lone partition is in order as it is.
func (t *Table) isObsolete(e *event) bool {
	if len(t.partitions) == 1 || !t.Cleared.Known() || t.Cleared.Snapshot && e.Transaction != 0 {
		return false
	}
	if t.Merged || e.Origin != t.Origin {
		// The positions may be in different logs.
		return e.Place.Before(&t.Cleared) && e.Place.Written < t.Cleared.Written
	}
	if e.Kind == decode.TruncateEvent && e.Place.Positioned() && e.Place.Position == t.Cleared.Position {
		// Where positions never move, sharing one does not make it a repeat.
		return e.Transaction != 0 || t.Newest.ComparePosition(&t.Cleared) > 0
	}
	return e.Place.Before(&t.Cleared)
}

// Unordered returns the offset and partition of a truncate that is due and cannot be ordered against the other partitions.
func (t *Table) Unordered() (offset int64, partition int32, found bool) {
	for _, p := range t.partitions {
		if len(t.partitions) > 1 && p.Waiting() && p.head().Kind == decode.TruncateEvent && p.head().Transaction == 0 && !t.canOrder(p) {
			return p.head().Offset, p.Number, true
		}
	}
	return 0, 0, false
}

// canOrder reports whether a partition's next event has a place, and one that no other partition's newest shares.
func (t *Table) canOrder(owner *Partition) bool {
	place := &owner.head().Place
	return place.Known() && !slices.ContainsFunc(t.partitions, func(p *Partition) bool {
		return p != owner && place.Written != 0 && p.Newest == *place && t.Cleared != *place
	})
}

// A Reread asks for the events after a truncate that have been applied before it.
type Reread struct {
	Truncate feed.Place
	// Partitions lists where they may be.
	Partitions []Overtaken
	// Done is to be set once they have been read.
	Done bool
}

// Overtaken describes a partition that may have been applied beyond a truncate.
type Overtaken struct {
	Number int32
	// Until is the offset of the first event that has not been applied, and Newest the latest place before it, if that is known.
	Until  int64
	Newest feed.Place
}

// settleTruncate settles the first truncate that is in no transaction, if all before it is settled. It reports whether it did.
func (t *Table) settleTruncate() bool {
	first := t.firstTruncate()
	if first.owner == nil || &first.owner.head().Place != first.place || !t.canOrder(first.owner) {
		return false
	}
	for _, p := range t.partitions {
		if p.settled < p.judged || p != first.owner && !p.isBeyond(first.place) {
			return false
		}
	}
	if t.Reread == nil || t.Reread.Truncate != *first.place {
		t.Reread = t.overtaken(first.place)
	}
	if t.Reread != nil && !t.Reread.Done {
		return false
	}
	t.fence()
	t.decide(first.owner, true)
	t.fence()
	if t.Reread != nil {
		t.runs, t.Reread = append(t.runs, Run{Reread: t.Reread}), nil
	}
	return true
}

// isBeyond reports whether a partition is not known to have any more from before a place.
func (p *Partition) isBeyond(place *feed.Place) bool {
	if !p.Waiting() {
		return !p.Behind || place.Before(&p.seen)
	}
	e := p.head()
	return place.Before(&e.Place) || e.Kind == decode.TruncateEvent && !e.Place.Before(place)
}

// overtaken returns what must be read again for a truncate, or nil.
func (t *Table) overtaken(truncate *feed.Place) *Reread {
	r := &Reread{Truncate: *truncate}
	for _, p := range t.partitions {
		if !truncate.Before(&p.Newest) && (!p.untracked || p.Newest.Known()) {
			continue
		}
		until := p.Next
		if p.Waiting() {
			until = p.head().Offset
		}
		r.Partitions = append(r.Partitions, Overtaken{p.Number, until, p.Newest})
	}
	if r.Partitions == nil {
		return nil
	}
	return r
}

// Survivors says which of the last events of an overtaken partition are to be applied again after a truncate.
// It reports whether the events go back far enough to tell.
func (r *Reread) Survivors(p Overtaken, events []*decode.Event) (survives []bool, enough bool) {
	survives = make([]bool, len(events))
	sawEarlier := false
	var newest feed.Place
	for i, e := range events {
		switch {
		case e.Kind == decode.TombstoneEvent:
			survives[i] = i > 0 && survives[i-1]
		case e.Kind != decode.RowEvent:
		case e.Place.Before(&r.Truncate):
			sawEarlier = true
		default:
			survives[i] = true
		}
		// Repeats may put an earlier event after later ones, so the newest must be found after it.
		if sawEarlier {
			newest.Advance(&e.Place)
		}
	}
	return survives, sawEarlier && !newest.Before(&p.Newest)
}

// settleJudged settles every event that has a verdict, with the rows on either side of each truncate among them.
func (t *Table) settleJudged() {
	for len(t.partitions) > 1 {
		owner, truncate := t.firstJudgedTruncate()
		if owner == nil {
			break
		}
		for _, p := range t.partitions {
			for p.settled < p.judged && &p.events[p.settled] != truncate && (p == owner || !p.events[p.settled].follows(truncate)) {
				t.settleUnlessObsolete(p)
			}
		}
		t.fence()
		t.settle(owner)
		t.truncatedIn = truncate.Transaction
		t.fence()
	}
	for _, p := range t.partitions {
		for p.settled < p.judged {
			t.settleUnlessObsolete(p)
		}
	}
}

// settleUnlessObsolete settles an event, and drops it if a truncate from outside its transaction has overtaken it.
func (t *Table) settleUnlessObsolete(p *Partition) {
	e := &p.events[p.settled]
	if e.apply && t.isObsolete(e) && e.Transaction != t.truncatedIn {
		e.apply = false
	}
	t.settle(p)
}

// firstJudgedTruncate returns the earliest truncate that is judged to be applied, and not settled.
func (t *Table) firstJudgedTruncate() (owner *Partition, first *event) {
	for _, p := range t.partitions {
		judged := p.events[p.settled:p.judged]
		i := slices.IndexFunc(judged, func(e event) bool { return e.Kind == decode.TruncateEvent && e.apply })
		if i >= 0 && (first == nil || first.follows(&judged[i])) {
			owner, first = p, &judged[i]
		}
	}
	return owner, first
}

// follows reports whether e comes after another event of its transaction.
func (e *event) follows(other *event) bool {
	if order := e.Place.ComparePosition(&other.Place); order != 0 && e.Place.Positioned() && other.Place.Positioned() {
		return order > 0
	}
	return e.Order > other.Order
}
