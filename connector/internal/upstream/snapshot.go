package upstream

import (
	"slices"
	"time"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
)

// streamingTime is how long Debezium is given to start streaming after a snapshot.
const streamingTime = 3 * time.Second

// A snapshot is a new one, of tables that have rows already. Debezium takes it when it
// starts with no stored offset, and never sends the changes that it missed. So the
// snapshot is collected whole, and then replaces at once the tables that it has all of.
// A table's first snapshot is not one of these: its rows are applied as they come.
type snapshot struct {
	// first is its earliest row, and lastSent the time at which Debezium read the latest.
	first    decode.Event
	lastSent int64
	parts    map[*Table]*part
	// ended says that its very last row has been seen.
	ended bool
	// interrupted says that it follows a transaction that was never finished, and so that Debezium had lost its offset.
	interrupted bool
	// superseded, unless nil, is the last of the ENDs before it. They are not awaited.
	superseded *End
	// grown dates the last row.
	grown moment
}

// A part is what one table has of a snapshot.
type part struct {
	rows int
	// opening is the marker of the table's first row, if that has been seen, and closed says that its last has.
	opening decode.SnapshotMarker
	closed  bool
	// marked says that the rows have markers, so that the snapshot's end will have one.
	marked bool
	// damaged says that a message among the rows is unreadable.
	damaged bool
}

func (p *part) opened() bool { return p.opening != decode.Unmarked }

func (p *part) finished() bool {
	return p.closed || p.rows == 1 && p.opening == decode.First || p.rows > 0 && !p.marked
}

// nextSnapshot returns the earliest queued row of a new snapshot, or nil. It notes each partition's own.
func (o *Order) nextSnapshot() (next *decode.Event) {
	for _, t := range o.Tables {
		for _, p := range t.partitions {
			rows := p.unjudged(p.snapshots)
			for len(rows) > 0 && !o.isNew(t, &rows[0].Place) {
				rows = rows[1:]
			}
			p.newSnapshot = nil
			if len(rows) == 0 {
				continue
			}
			p.newSnapshot = rows[0]
			if next == nil || rows[0].Place.Before(&next.Place) {
				next = rows[0]
			}
		}
	}
	return next
}

// isNew reports whether a snapshot comes after something else that a table has had or is to have.
func (o *Order) isNew(t *Table, snapshot *feed.Place) bool {
	if !o.hasOneOrigin(t) && !o.Transactional {
		return false
	}
	if t.Newest.Positioned() {
		return t.Newest.Before(snapshot)
	}
	follows := false
	for _, other := range o.Tables {
		if other.Newest.Positioned() && !other.Newest.Before(snapshot) {
			return t.hasQueuedBefore(snapshot) // The table is catching up with the others.
		}
		follows = follows || other.Newest.Positioned() || other.hasQueuedBefore(snapshot)
	}
	return follows
}

func (t *Table) hasQueuedBefore(place *feed.Place) bool {
	return slices.ContainsFunc(t.partitions, func(p *Partition) bool {
		return p.settled < len(p.events) && p.events[p.settled].Place.Before(place)
	})
}

// precedes reports whether a transaction committed before a snapshot, which may be nil.
func (o *Order) precedes(end *End, snapshot *decode.Event) bool {
	if snapshot == nil {
		return true
	}
	for _, t := range o.Tables {
		if events := t.tally.numbered; len(events) > 0 && events[0].Place.Positioned() {
			if snapshot.Place.Before(&events[0].Place) {
				return false
			}
			if end.lsn == 0 || events[0].Place.Sent < snapshot.Place.Sent && events[0].Place.Sent != 0 {
				return true
			}
		}
	}
	return end.isBefore(snapshot)
}

// isBefore reports whether an END, by itself, shows that it came before a row of a snapshot.
func (end *End) isBefore(row *decode.Event) bool {
	apart := end.Timestamp - row.Timestamp
	if end.lsn == 0 || max(apart, -apart) > feed.ClockSlack*1000 {
		return apart < 0
	}
	return end.lsn <= row.Place.Position[0]
}

// isStill reports whether no transaction from before a queued snapshot can be settled by itself any more.
func (o *Order) isStill() bool {
	if o.sighted == nil {
		o.sighted = new(o.now)
	}
	return o.hasReadAll(*o.sighted, 0)
}

func (o *Order) beginSnapshot(first *decode.Event) {
	s := &snapshot{first: *first, parts: map[*Table]*part{}, grown: o.now}
	if o.snapshot != nil {
		s.interrupted, s.superseded = o.snapshot.interrupted, o.snapshot.superseded
	}
	o.snapshot, o.sighted = s, nil
	for _, t := range o.Tables {
		t.unjudge()
		s.parts[t] = &part{}
	}
}

// settleSnapshot collects the snapshot, and settles it if it is whole. It reports whether that changed the state.
func (o *Order) settleSnapshot() bool {
	s := o.snapshot
	for end := o.oldest(); end != nil && end.isBefore(&s.first); end = o.oldest() {
		if s.superseded != nil {
			end.Time = max(end.Time, s.superseded.Time)
		}
		s.superseded, s.interrupted = new(*end), s.interrupted || end.abandoned
		o.pending = o.pending[1:]
	}
	for _, t := range o.Tables {
		for _, p := range t.partitions {
			if later := o.collect(t, p); later != nil {
				o.beginSnapshot(later)
				return true
			}
		}
	}
	streaming := o.isStreaming()
	if !streaming && !o.hasEndedSnapshot() || !o.hasReadAll(s.grown, flightTime) {
		return false
	}
	o.replace(func(t *Table) bool { return s.hasAllOf(t, streaming || s.ended) })
	if o.Transactional && s.lastSent != 0 {
		o.overlap = &overlap{until: s.lastSent, since: o.now}
	}
	return true
}

// collect judges a partition's rows of the snapshot, and its events from before it.
// It returns the first row of a later snapshot, if this one was given up for that.
func (o *Order) collect(t *Table, p *Partition) (later *decode.Event) {
	s, part := o.snapshot, o.snapshot.parts[t]
	for p.Waiting() {
		e := p.head()
		switch {
		case e.Place.Snapshot && !e.Place.Before(&s.first.Place):
			opens := e.Marker == decode.First || e.Marker == decode.FirstOfTable
			if s.first.Place.Before(&e.Place) && (opens && part.rows > 0 || part.closed && part.opened()) {
				return e.Event
			}
			t.noteOrigin(e)
			s.add(part, e, opens)
			s.grown = o.now
			p.give(true)
		case e.Kind != decode.RowEvent && e.Kind != decode.TruncateEvent:
			part.damaged = part.damaged || e.Kind == decode.UnreadableEvent
			p.give(e.Kind != decode.TombstoneEvent || !p.dropped)
		case o.isSuperseded(t, p):
			end, applied := o.appliedEnd(t, e)
			_, known := o.find(e.Transaction)
			s.interrupted = s.interrupted || e.Transaction != 0 && !known && o.EndsRead >= o.last.Ends
			if o.open.key == e.Transaction {
				o.open.superseded = true
			}
			t.noteOrigin(e)
			p.give(!applied || !t.isRepeat(p, e, end))
		default:
			return nil
		}
	}
	return nil
}

func (s *snapshot) add(part *part, e *event, opens bool) {
	part.rows++
	if opens {
		part.opening = e.Marker
	}
	part.closed = part.closed || e.Marker >= decode.LastOfTable
	part.marked = part.marked || e.Marker != decode.Unmarked
	s.ended, s.lastSent = s.ended || e.Marker == decode.Last, max(s.lastSent, e.Place.Sent)
}

// isSuperseded reports whether a partition's next event was sent before the snapshot.
func (o *Order) isSuperseded(t *Table, p *Partition) bool {
	s, e := o.snapshot, p.head()
	if rows := p.unjudged(p.snapshots); len(rows) > 0 && !s.first.Place.Before(&rows[0].Place) {
		return true
	}
	if first, known := o.find(e.Transaction); known && !s.first.Place.Before(&e.Place) {
		return first.offset < t.Offset || s.superseded != nil && first.offset <= s.superseded.Offset
	}
	return e.Place.Before(&s.first.Place)
}

// isStreaming reports whether Debezium is seen to have gone on from the snapshot to the log.
func (o *Order) isStreaming() bool {
	for _, t := range o.Tables {
		if o.isInSnapshot(t) && t.anyWaiting() {
			return true
		}
	}
	return len(o.pending) > 0
}

// isInSnapshot reports whether the snapshot concerns a table. One that has been read beyond it is left alone.
func (o *Order) isInSnapshot(t *Table) bool {
	return !t.Newest.Positioned() || t.Newest.Before(&o.snapshot.first.Place)
}

// hasEndedSnapshot reports whether the markers show that no more of the snapshot is to come.
func (o *Order) hasEndedSnapshot() bool {
	s := o.snapshot
	replaces, unfinished, empty := s.interrupted, false, false
	for _, t := range o.Tables {
		part := s.parts[t]
		// Rows with no beginning are of a whole snapshot only where Debezium is known to mark none.
		awaited := t.Loaded && o.Transactional && (part.closed || s.first.MaybePartial)
		replaces = replaces || part.marked && t.Newest.Positioned() && (part.opened() || awaited)
		unfinished = unfinished || !part.finished() && (part.opened() || part.rows > 0 && !s.ended && (awaited || s.interrupted))
		empty = empty || part.rows == 0 && o.isInSnapshot(t)
	}
	marked := s.first.Marker != decode.Unmarked
	return !unfinished && (s.ended || !empty || !replaces || !marked)
}

// hasAllOf reports whether the messages show the snapshot to have every row of a table. over says that no more of it will come.
// Having no row of a table shows nothing, since a connector can be told to read only some of its tables.
func (s *snapshot) hasAllOf(t *Table, over bool) bool {
	part := s.parts[t]
	switch {
	case part.rows == 0, part.damaged, s.first.MaybePartial && !s.interrupted:
		return false
	case part.opening == decode.First && part.rows == 1:
		return over
	case part.opened():
		return part.closed
	case part.closed && part.rows == 1:
		return true
	default:
		// No marker shows where the table begins, but Debezium is known to have started afresh.
		return s.interrupted && over
	}
}

// hasOneOrigin reports whether all of a table's rows are known to be of one upstream table.
// A snapshot of one of several merged tables says nothing of the others' rows.
func (o *Order) hasOneOrigin(t *Table) bool { return !t.Merged && (!t.Inherited || o.Transactional) }

// replace settles the snapshot, and empties first the tables for which replaces is true. The others lose no row.
func (o *Order) replace(replaces func(*Table) bool) {
	s := o.snapshot
	for t := range s.parts {
		switch {
		case !o.hasOneOrigin(t):
		case replaces(t):
			t.clear(&s.first.Place)
			t.Stale, t.Skipped = false, false
		case o.isInSnapshot(t) && t.Newest.Positioned() && (s.interrupted || s.first.Marker != decode.Unmarked && !s.first.MaybePartial):
			t.Stale = true
		}
		t.settleJudged()
		if end := s.superseded; end != nil && t.Offset <= end.Offset {
			t.Offset, t.Time, t.Unproven = end.Offset+1, max(t.Time, end.Time), end.Offset+1
		}
	}
	o.snapshot = nil
}

// clear empties a table ahead of the judged rows of a snapshot, and drops the judged events from before it.
func (t *Table) clear(snapshot *feed.Place) {
	t.fence()
	t.runs = append(t.runs, Run{})
	t.Cleared, t.Newest = feed.Place{}, *snapshot
	for _, p := range t.partitions {
		for i := p.settled; i < p.judged; i++ {
			e := &p.events[i]
			e.apply = e.Kind == decode.UnreadableEvent || e.Place.Snapshot && !e.Place.Before(snapshot)
		}
		p.Newest = *snapshot
	}
}

// Relieve lets go of what is held for a snapshot or withheld, because a table has too much of it. It reports whether
// it could: a snapshot is not split if that would tear the transactions of tables that are in use.
func (o *Order) Relieve(full *Table) bool {
	if o.Withholds() {
		o.overlap, o.thinnedUntil = nil, 0
		return true
	}
	s := o.snapshot
	if s == nil {
		return false
	}
	inUse := s.interrupted || slices.ContainsFunc(o.Tables, func(t *Table) bool { return t.Offset > 0 && t.Loaded })
	if o.Transactional && inUse && full.Newest.Positioned() {
		return false
	}
	// The snapshot may never end, so only a table that is still loading starts again.
	var reloaded []*Table
	for t, part := range s.parts {
		if part.opened() && !t.Loaded && !t.Inherited && !t.Merged && !s.first.MaybePartial {
			reloaded = append(reloaded, t)
		}
	}
	o.replace(func(t *Table) bool { return slices.Contains(reloaded, t) })
	for _, t := range reloaded {
		t.Cleared = s.first.Place
	}
	return true
}

// An overlap is the time in which a snapshot was read. Debezium may read each table as of another
// moment, as it does if PostgreSQL's replication slot is there already. The tables agree again only
// once they have the transactions that committed meanwhile, so those are applied with the snapshot.
type overlap struct {
	// until is in milliseconds.
	until int64
	since moment
}

func (o *Order) overlapIsOver(end *End) bool {
	if end != nil {
		return end.Time == 0 || end.Time > o.overlap.until
	}
	if o.open.count > 0 && !o.open.superseded {
		return o.open.last.Time == 0 || o.open.last.Time >= o.overlap.until
	}
	return o.hasReadAll(o.overlap.since, streamingTime)
}
