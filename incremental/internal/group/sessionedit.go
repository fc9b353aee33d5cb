package group

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/storage"
)

// sessionEditor aggregates the sessions of an input that also retracts, and has no watermark.
// A session can then shrink or split, so the sums of each instant are kept besides the sessions'.
//
// State: that of sessionSums; and partition, time -> a record, while the instant has rows.
// Cost:  a few seeks for each changed instant. A split reads the instants of the smaller part twice.
type sessionEditor struct {
	sums     *sessionSums
	gap      int64
	changes  *sorted.Changes
	instants *storage.Ordered

	// rows has the changes of one instant, and instant is its stored record.
	rows    *changelog.Batch
	instant record
	// emptied lists the instants of a partition that have lost their last row.
	emptied []int64
	// part is the smaller part of a session that splits.
	part session

	key, value, end []byte
}

// The numbers of a sessionEditor's own tables.
const (
	instantTable = 4 + iota
	sessionChangeTable
)

func newSessionEditor(s *spec, op *plan.Aggregate, in *flow.Instance) *sessionEditor {
	e := &sessionEditor{
		sums: newSessionSums(s, op, in), gap: op.Sessions.Gap, changes: sorted.NewChanges(in, sessionChangeTable),
		instants: in.Ordered(instantTable), rows: changelog.NewBatch(in.InputTypes(0), 0),
	}
	e.instant.states, e.part.states = make([][]byte, len(e.sums.sums)), make([][]byte, len(e.sums.sums))
	return e
}

func (e *sessionEditor) Push(_ int, b *changelog.Batch, _ *flow.Output) error {
	cut := e.sums.op.Sessions
	return e.changes.Add(b, cut.Partition, []changelog.Order{{Column: cut.Time}})
}

func (e *sessionEditor) Seal(out *flow.Output) error {
	err := e.changes.Take(func(partition []byte, changes []sorted.Entry) error { return e.revise(partition, changes, out) })
	if err != nil {
		return err
	}
	return e.sums.buffer.Flush(out)
}

// revise applies some of a partition's changes. Instants are removed last, so that a row which only moves splits nothing.
func (e *sessionEditor) revise(partition []byte, changes []sorted.Entry, out *flow.Output) error {
	in := e.sums.instance
	timeOf := func(change sorted.Entry) int64 { return flow.KeyTime(change.Key[len(partition):]) }
	e.emptied = e.emptied[:0]
	for len(changes) > 0 {
		time := timeOf(changes[0])
		e.rows.Reset()
		for len(changes) > 0 && timeOf(changes[0]) == time && !e.rows.Full(in.BatchRows) {
			e.rows.AppendEncoded(changes[0].Row(), changes[0].Count)
			changes = changes[1:]
		}
		if err := in.Poll(); err != nil {
			return err
		}
		if !e.sums.op.Sessions.Holds(time) {
			continue
		}
		if err := e.apply(partition, time, out); err != nil {
			return err
		}
	}
	for _, time := range e.emptied {
		if err := in.Poll(); err != nil {
			return err
		}
		if err := e.remove(partition, time, out); err != nil {
			return err
		}
	}
	return nil
}

// apply adds rows to their instant and to its session.
func (e *sessionEditor) apply(partition []byte, time int64, out *flow.Output) error {
	t, s := e.sums, &e.sums.session
	e.sumRows()
	e.key = changelog.AppendWordKey(append(e.key[:0], partition...), time)
	stored, found, err := e.instants.Get(e.key)
	if err != nil {
		return err
	}
	e.instant.clear(t.pending)
	if found {
		e.instant.decode(stored, t.pending)
	}
	s.clear(t.pending)
	s.start, s.end, s.columns = time, time+e.gap, changelog.AppendRow(s.columns[:0], t.groups.Columns, 0)
	for i := range t.sums {
		change := t.sums[i].states[0]
		s.states[i], e.instant.states[i] = t.sums[i].Merge(s.states[i], change, 1), t.sums[i].Merge(e.instant.states[i], change, 1)
	}
	e.instant.count += t.groups.Weights[0]
	// An instant whose changes fill several batches may be empty after one, and not after the next.
	if last := len(e.emptied) - 1; last >= 0 && e.emptied[last] == time {
		e.emptied = e.emptied[:last]
	}
	if e.instant.count == 0 {
		e.emptied = append(e.emptied, time)
	}
	e.value = e.instant.encode(e.value[:0], t.pending)
	if err := e.instants.Put(e.key, e.value); err != nil {
		return err
	}
	return t.merge(partition, out)
}

// sumRows makes rows the only pending group.
func (e *sessionEditor) sumRows() {
	t := e.sums
	t.reset()
	t.numbers, t.passed = slices.Grow(t.numbers[:0], e.rows.Len())[:e.rows.Len()], append(t.passed[:0], 0)
	clear(t.numbers)
	t.pick(e.rows, t.op.Sessions.Partition)
	t.addGroups()
	t.accumulate(0, e.rows)
}

// remove takes an instant that has no rows out of its session, which then shrinks, splits or ends.
func (e *sessionEditor) remove(partition []byte, time int64, out *flow.Output) error {
	s := &e.sums.session
	e.key, e.end = changelog.AppendWordKey(append(e.key[:0], partition...), time), storage.PrefixEnd(e.end, partition)
	if err := e.instants.Delete(e.key); err != nil {
		return err
	}
	if err := e.takeSession(out); err != nil {
		return err
	}
	earlier, later := e.neighbours(partition, s)
	switch hasEarlier, hasLater := earlier.next(), later.next(); {
	case earlier.Err() != nil:
		return earlier.Err()
	case later.Err() != nil || !hasEarlier && !hasLater:
		return later.Err()
	case !hasEarlier:
		s.start = later.time
	case !hasLater:
		s.end = earlier.time + e.gap
	case earlier.time+e.gap < later.time:
		if err := e.split(partition, earlier, later, out); err != nil {
			return err
		}
	}
	return e.putSession(partition, s, out)
}

// takeSession loads the session that holds the instant at key, and retracts and deletes it.
func (e *sessionEditor) takeSession(out *flow.Output) error {
	t := e.sums
	c := t.table.Ascend(e.key, e.end)
	if !c.Next() {
		if c.Err() == nil {
			panic("group: an instant is in no session")
		}
		return c.Err()
	}
	t.decode(&t.session, &c)
	if err := t.emit(&t.session, -1, out); err != nil {
		return err
	}
	return t.table.Delete(c.Key())
}

// putSession emits and stores a session.
func (e *sessionEditor) putSession(partition []byte, s *session, out *flow.Output) error {
	if err := e.sums.show(s, out); err != nil {
		return err
	}
	return e.sums.save(partition, s)
}

// split cuts the loaded session between the instants that two cursors are on. It puts the smaller part, and leaves the other loaded.
func (e *sessionEditor) split(partition []byte, earlier, later instantCursor, out *flow.Output) error {
	t, s, part := e.sums, &e.sums.session, &e.part
	earlierEnd, laterStart := earlier.time+e.gap, later.time
	// Both parts are walked in step, until one ends.
	earlierIsSmaller := !earlier.next()
	for !earlierIsSmaller && later.next() {
		if err := t.instance.Poll(); err != nil {
			return err
		}
		earlierIsSmaller = !earlier.next()
	}
	if err := cmp.Or(earlier.Err(), later.Err()); err != nil {
		return err
	}
	earlier, later = e.neighbours(partition, s)
	smaller := later
	if earlierIsSmaller {
		smaller, part.start, part.end, s.start = earlier, s.start, earlierEnd, laterStart
	} else {
		part.start, part.end, s.end = laterStart, s.end, earlierEnd
	}
	part.clear(t.pending)
	part.columns = append(part.columns[:0], s.columns...)
	for smaller.next() {
		if err := t.instance.Poll(); err != nil {
			return err
		}
		e.instant.decode(smaller.Value(), t.pending)
		for i, state := range e.instant.states {
			part.states[i], s.states[i] = t.sums[i].Merge(part.states[i], state, 1), t.sums[i].Merge(s.states[i], state, -1)
		}
	}
	if err := smaller.Err(); err != nil {
		return err
	}
	return e.putSession(partition, part, out)
}

// An instantCursor walks through the instants of one session, which are from first to last.
type instantCursor struct {
	storage.Cursor
	first, last, time int64
}

// neighbours returns cursors that lead away from key, in both directions, through a session.
func (e *sessionEditor) neighbours(partition []byte, s *session) (earlier, later instantCursor) {
	earlier = instantCursor{Cursor: e.instants.Descend(partition, e.key), first: s.start, last: s.end - e.gap}
	later = instantCursor{Cursor: e.instants.Ascend(e.key, e.end), first: s.start, last: s.end - e.gap}
	return earlier, later
}

// next moves to the next instant, and reports whether the session has one.
func (c *instantCursor) next() bool {
	if !c.Next() {
		return false
	}
	c.time = changelog.DecodeWordKey(c.Key()[len(c.Key())-changelog.WordKeySize:])
	return c.first <= c.time && c.time <= c.last
}
