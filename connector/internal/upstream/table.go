package upstream

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
)

// A Table is the partitions of one table's topic.
type Table struct {
	Name string
	// Commit describes the settled events. Each Partition has its own entry of Partitions.
	feed.Commit
	// Reread, unless nil, is what a truncate waits for.
	Reread *Reread

	follows    func(collection string) bool
	from       feed.Position
	partitions []*Partition
	byNumber   map[int32]*Partition
	// runs gives the order of the settled events, as far as it matters.
	runs []Run
	// tally counts the events of the oldest pending transaction.
	tally tally
	// truncatedIn is the key of the last transaction that had a truncate.
	truncatedIn uint64
	// excused holds the transactions whose events were dealt with before their END came.
	excused map[uint64]struct{}
}

// NewTable returns a table that goes on from a position. follows reports whether a data collection is this table.
func NewTable(name string, follows func(collection string) bool, from feed.Position) *Table {
	t := &Table{Name: name, Commit: from.Commit, follows: follows, from: from, byNumber: map[int32]*Partition{}, excused: map[uint64]struct{}{}}
	if !t.Tracked {
		t.Tracked, t.TrackedFrom = true, t.Offset
		t.Inherited = slices.ContainsFunc(slices.Collect(maps.Values(from.Offsets)), func(offset int64) bool { return offset > 0 })
	}
	t.Partitions = nil
	for _, number := range slices.Sorted(maps.Keys(from.Offsets)) {
		t.Partition(number)
	}
	return t
}

// Partition returns a partition, and adds it if it is new. Every partition of the topic must be added before any is settled.
func (t *Table) Partition(number int32) *Partition {
	p := t.byNumber[number]
	if p == nil {
		offset, applied := t.from.Offsets[number], t.from.Commit.Partitions[number]
		p = &Partition{Number: number, Applied: applied, Next: offset, expected: offset, seen: applied.Newest, barrier: math.MinInt64}
		p.untracked = offset > 0 && !applied.Newest.Known()
		t.partitions, t.byNumber[number] = append(t.partitions, p), p
	}
	return p
}

// Identify notes which topic the ENDs come from. Offsets in another one mean nothing.
func (t *Table) Identify(topicID string) {
	if topicID == t.TopicID {
		return
	}
	t.TopicID = topicID
	t.rewind(0)
}

// A Run is one step in applying a table's settled events.
type Run struct {
	// Partition gives its next Events settled events. If it is nil the table is emptied.
	Partition *Partition
	Events    int
	// Reread, unless nil, says that what was read again for it is to be applied, and nothing else.
	Reread *Reread
}

// TakeRuns returns the order in which all the settled events are to be popped.
func (t *Table) TakeRuns() (runs []Run) {
	t.fence()
	runs, t.runs = t.runs, nil
	return runs
}

// fence puts the events that are settled now before all others.
func (t *Table) fence() {
	for _, p := range t.partitions {
		if p.fenced < p.settled {
			t.runs = append(t.runs, Run{Partition: p, Events: p.settled - p.fenced})
			p.fenced = p.settled
		}
	}
}

// decide gives a partition's next event a verdict that waits for nothing but the events before it.
func (t *Table) decide(p *Partition, apply bool) {
	p.give(apply)
	if p.settled == p.judged-1 {
		t.settle(p)
	}
}

// settle makes the verdict of a partition's first unsettled event final.
func (t *Table) settle(p *Partition) {
	e := &p.events[p.settled]
	p.settled++
	if !e.apply || e.Kind != decode.RowEvent && e.Kind != decode.TruncateEvent {
		return
	}
	t.noteOrigin(e)
	p.Newest.Advance(&e.Place)
	t.Newest.Advance(&e.Place)
	t.Loaded = t.Loaded || !e.Place.Snapshot || e.Marker >= decode.LastOfTable
	if e.Kind == decode.TruncateEvent {
		t.Cleared, t.Stale, t.Skipped = e.Place, false, false
	}
}

// noteOrigin finds out whether the topic merges several upstream tables, such as the shards of one.
func (t *Table) noteOrigin(e *event) {
	t.Origin = cmp.Or(t.Origin, e.Origin)
	t.Merged = t.Merged || e.Origin != 0 && e.Origin != t.Origin
}

// unjudge takes back the verdicts that are not final.
func (t *Table) unjudge() {
	t.tally = tally{}
	for _, p := range t.partitions {
		p.judged = p.settled
	}
}

func (t *Table) anyWaiting() bool { return slices.ContainsFunc(t.partitions, (*Partition).Waiting) }

// A Partition is a queue of events.
type Partition struct {
	Number int32
	// Applied describes the settled events.
	feed.Applied
	// Next is the offset up to which the partition has been read.
	Next int64
	// Behind says that the partition is known to have more, and is being read.
	Behind bool

	events []event
	// The events before judged have a verdict, those before settled may be applied, and those before fenced are in a Run.
	judged, settled, fenced int
	// dropped says that the last event to be judged is not to be applied.
	dropped bool
	// expected is the offset after the last event added, and seen the latest place among them.
	expected int64
	seen     feed.Place
	// begun says that a message has been added, and unreadable that the last one is no event.
	begun, unreadable bool
	// untracked says that events were applied whose places are not known.
	untracked bool
	// truncates lists the queued truncates that are in no transaction.
	// snapshots lists the first queued row of each snapshot that may be a new one.
	truncates, snapshots []*decode.Event
	// lastTruncate is the transaction of the last truncate added that has one.
	lastTruncate uint64
	// newSnapshot is the first of those that is new, or nil.
	newSnapshot *decode.Event
	// barrier is the partition's end at the last barrier.
	barrier int64
}

type event struct {
	*decode.Event
	// gap says that the message before is gone, and afterUnreadable that it is no event.
	gap, afterUnreadable bool
	apply                bool
}

// Add queues the next event, which must stay as it is until it has been popped.
func (p *Partition) Add(e *decode.Event) {
	p.events = enqueue(p.events, event{Event: e, gap: e.Offset > p.expected, afterUnreadable: p.unreadable})
	p.Next, p.expected, p.unreadable = e.Offset+1, e.Offset+1, e.Kind == decode.UnreadableEvent
	if e.Kind == decode.TruncateEvent && e.Transaction == 0 {
		p.truncates = append(p.truncates, e)
	} else if e.Kind == decode.TruncateEvent {
		p.lastTruncate = e.Transaction
	}
	if e.Place.Snapshot && (!p.seen.Snapshot || p.seen.Position != e.Place.Position) {
		p.snapshots = append(p.snapshots, e)
	}
	p.begun = true
	p.seen.Advance(&e.Place)
}

// enqueue is append for a slice that is taken from at its front. Such a one reaches the end
// of its memory again and again, and append would leave room for only a quarter more each time.
func enqueue[T any](queue []T, last T) []T {
	if len(queue) == cap(queue) {
		queue = slices.Grow(queue, len(queue)+16)
	}
	return append(queue, last)
}

// Pop removes a settled event, and returns its offset and whether it is to be applied.
func (p *Partition) Pop() (offset int64, apply bool) {
	e := p.events[0]
	p.events[0] = event{}
	p.events, p.judged, p.settled, p.fenced = p.events[1:], p.judged-1, p.settled-1, p.fenced-1
	p.truncates, p.snapshots = after(p.truncates, e.Offset), after(p.snapshots, e.Offset)
	return e.Offset, e.apply
}

// after returns the events that lie after an offset.
func after(events []*decode.Event, offset int64) []*decode.Event {
	for len(events) > 0 && events[0].Offset <= offset {
		events = events[1:]
	}
	return events
}

// Waiting reports whether the partition has an event that must wait for other partitions or for an END.
func (p *Partition) Waiting() bool { return p.judged < len(p.events) }

// head returns the first event that has no verdict.
func (p *Partition) head() *event { return &p.events[p.judged] }

// unjudged returns those of some queued events that have no verdict.
func (p *Partition) unjudged(events []*decode.Event) []*decode.Event {
	if !p.Waiting() {
		return nil
	}
	return after(events, p.head().Offset-1)
}

// give gives the next event its verdict.
func (p *Partition) give(apply bool) {
	p.head().apply, p.dropped = apply, !apply
	p.judged++
}
