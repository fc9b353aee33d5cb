package over

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A loader reads the segments around a partition's changes.
type loader struct {
	instance *flow.Instance
	table    *storage.Ordered
	segment  *segment
	// The rows before a change that see ahead to it are affected, as are those
	// after it that see back. Each of them in turn reads its own neighbours.
	affectedBefore, contextBefore, affectedAfter, contextAfter *walker

	// If the order is by time, rows are freed as the clock advances.
	clock     *flow.Clock
	reminders *flow.Reminders
	// horizon is how long a RANGE frame may keep a row in reach, in microseconds.
	horizon int64
	// forgets says that rows beyond the horizon are freed, even if a lag could reach them.
	forgets bool
	// probe makes rows that have only a time.
	probe []*sql.Vector

	// refusal is set once a segment has been cut short for want of memory.
	refusal  error
	kept     sorted.List
	end, key []byte
}

func newLoader(in *flow.Instance, op *plan.Over, s *segment) (*loader, error) {
	l := &loader{instance: in, table: in.Ordered(0), segment: s}
	back, ahead := reaches(op, s.frames)
	onward := back
	if s.running {
		onward = everything
	}
	var err error
	walk := func(r reach, earlier bool) (w *walker) {
		if err == nil {
			w, err = newWalker(in, op, r, earlier)
		}
		return w
	}
	l.affectedBefore, l.contextBefore, l.affectedAfter, l.contextAfter = walk(ahead, true), walk(back, true), walk(onward, false), walk(ahead, false)
	if time := plan.OrderTime(in.Inputs[0], op.OrderBy); time != nil && op.Local() && op.TimeKey == nil {
		t := in.InputTypes(0)[time.Column]
		l.clock, l.reminders = in.Clock(0, time.Column), in.Reminders(1, flow.Slack)
		l.horizon = flow.Shift(back.longest(t), ahead.longest(t))
		if op.Horizon != nil {
			l.horizon, l.forgets = *op.Horizon, true
		}
		l.probe = make([]*sql.Vector, time.Column+1)
		l.probe[time.Column] = sql.NewVector(t, 1)
	}
	return l, err
}

// size returns the bytes of the segment that has been loaded.
func (l *loader) size() int { return l.kept.Size(0) + entryBytes*len(l.segment.entries) }

// next returns a copy of the cursor's next entry, if there is one.
func (l *loader) next(c *storage.Cursor) (entry, bool) {
	l.refusal = l.instance.Afford(l.size())
	if l.refusal != nil || !c.Next() {
		return entry{}, false
	}
	return decodeEntry(l.kept.Keep(c.Key()), l.kept.Keep(c.Value())), true
}

// fault returns why next gave no more, unless the entries ran out.
func (l *loader) fault(c *storage.Cursor) error { return cmp.Or(l.refusal, c.Err()) }

// load reads the segment of the first pivot and those near it, and returns the other pivots.
func (l *loader) load(partition []byte, pivots []sorted.Entry) ([]sorted.Entry, error) {
	first := keyEntry(pivots[0].Key, pivots[0].Split)
	c := l.table.Descend(partition, first.key)
	if l.loadBefore(&c, first); l.fault(&c) != nil {
		return nil, l.fault(&c)
	}
	l.end = storage.PrefixEnd(l.end, partition)
	c = l.table.Ascend(first.key, l.end)
	if taken := l.loadFrom(&c, pivots); taken > 0 {
		return pivots[taken:], l.fault(&c)
	}
	return nil, l.fault(&c) // every pivot is past the partition's end, so the first stands for all
}

// loadBefore starts a segment with the entries before a pivot.
func (l *loader) loadBefore(c *storage.Cursor, origin entry) {
	s := l.segment
	s.reset()
	l.kept.Reset()
	e, more := l.next(c)
	for l.affectedBefore.start(&origin); more && l.affectedBefore.includes(&e); e, more = l.next(c) {
		s.entries, origin = append(s.entries, e), e
	}
	affected := len(s.entries)
	for l.contextBefore.start(&origin); more && l.contextBefore.includes(&e); e, more = l.next(c) {
		s.entries = append(s.entries, e)
	}
	slices.Reverse(s.entries)
	s.base, s.lo, s.hi = e, len(s.entries)-affected, len(s.entries)
}

// loadFrom adds the entries from the first pivot on, and returns how many pivots it passed.
func (l *loader) loadFrom(c *storage.Cursor, pivots []sorted.Entry) (taken int) {
	s, affecting := l.segment, false
	for e, more := l.next(c); more; e, more = l.next(c) {
		isPivot, from := false, taken
		for ; taken < len(pivots) && bytes.Compare(pivots[taken].Key, e.key) <= 0; taken++ {
			isPivot = bytes.Equal(pivots[taken].Key, e.key)
		}
		if taken > from {
			origin := keyEntry(pivots[taken-1].Key, pivots[taken-1].Split)
			l.affectedAfter.start(&origin)
			affecting, s.hi = true, len(s.entries)
		}
		if affecting && (isPivot || l.affectedAfter.includes(&e)) {
			s.entries = append(s.entries, e)
			s.hi = len(s.entries)
			continue
		}
		if s.hi == s.lo {
			break
		}
		if affecting {
			affecting = false
			l.contextAfter.start(&s.entries[s.hi-1])
		}
		if !l.contextAfter.includes(&e) {
			break
		}
		s.entries = append(s.entries, e)
	}
	return taken
}

// remind asks to trim a partition once the entry with the given key is sealed.
func (l *loader) remind(partition, key []byte) error {
	if l.reminders == nil {
		return nil
	}
	return l.reminders.Set(partition, flow.KeyTime(key[len(partition):]))
}

func (l *loader) trimAll() error {
	if l.clock == nil || !l.clock.Moved() {
		return nil
	}
	return l.reminders.Take(l.clock.After.Seal, l.trim)
}

// trim deletes the entries that a change at the sealed time would not load.
func (l *loader) trim(partition []byte) error {
	seal, time := l.clock.After.Seal, l.probe[len(l.probe)-1]
	time.Reset()
	time.AppendWord(seal)
	l.key = changelog.AppendWordKey(append(l.key[:0], partition...), seal)
	split := len(l.key)
	l.key = changelog.AppendRow(l.key, l.probe, 0)
	origin := entry{key: l.key[:split], split: split, row: l.key[split:]}
	c := l.table.Descend(partition, origin.key)
	if l.loadBefore(&c, origin); l.fault(&c) != nil {
		return l.fault(&c)
	}
	s := l.segment
	if s.base.key != nil && !s.running {
		if err := l.table.Delete(s.base.key); err != nil {
			return err
		}
	}
	if err := sorted.DeleteRest(l.instance, l.table, &c); err != nil {
		return err
	}
	if err := l.watchSealed(partition, seal); err != nil {
		return err
	}
	l.end = storage.PrefixEnd(l.end, partition)
	if c = l.table.Ascend(origin.key, l.end); c.Next() {
		return l.remind(partition, c.Key())
	}
	return c.Err()
}

// watchSealed deals with the sealed entries that trim has loaded and left. It asks
// to come back when they pass the horizon, and if they have, it may forget them.
func (l *loader) watchSealed(partition []byte, seal int64) error {
	entries := l.segment.entries
	if len(entries) == 0 {
		return nil
	}
	last := flow.Shift(flow.KeyTime(entries[len(entries)-1].key[len(partition):]), l.horizon)
	if last >= seal {
		return l.reminders.Set(partition, last)
	}
	if !l.forgets {
		return nil
	}
	for _, e := range entries {
		if err := l.table.Delete(e.key); err != nil {
			return err
		}
	}
	return nil
}
