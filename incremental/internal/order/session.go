package order

import (
	"cmp"
	"math"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/storage"
)

// Session adds the stage that gives each row its session's bounds.
func Session(site *flow.Site, op *plan.Session) *flow.Stage {
	return site.Sharded(func(in *flow.Instance) (flow.Operator, error) {
		s := &sessions{
			Session: op, instance: in, order: []changelog.Order{{Column: op.Time}},
			rows: sorted.New(in.Ordered(0)), clock: in.Clock(0, op.Time), buffer: in.NewBuffer(in.Node.Types),
		}
		s.changes = sorted.NewChanges(in, 4)
		if s.changes.Whole = in.AdHoc; s.clock != nil {
			s.reminders = in.Reminders(1, flow.Slack)
		}
		return s, nil
	}, flow.Edge{From: site.From[0], Key: op.Partition})
}

// sessions cuts each partition's rows wherever more than the gap parts two.
//
// Law:   a row's bounds are its run's first time, and its last plus the gap. A
// row whose time is NULL or infinite is in no session.
// State: partition, time, row -> count, until the frontier seals the session's end.
// Cost:  per step, the rows of the sessions that its changes touch.
type sessions struct {
	*plan.Session
	instance  *flow.Instance
	order     []changelog.Order
	rows      *sorted.Rows
	clock     *flow.Clock
	reminders *flow.Reminders

	changes       *sorted.Changes
	old           sorted.List
	merged        []sorted.Entry
	before, after []bounded
	from, end     []byte
	buffer        flow.Buffer
}

// A bounded is a row in its session.
type bounded struct {
	sorted.Entry
	start, end int64
}

func (s *sessions) Push(_ int, b *changelog.Batch, _ *flow.Output) error {
	return s.changes.Add(b, s.Partition, s.order)
}

// timeOf returns the time of an entry, whose sort key ends with it.
func timeOf(e sorted.Entry, partition []byte) int64 { return flow.KeyTime(e.Key[len(partition):]) }

func (s *sessions) Seal(out *flow.Output) error {
	err := s.changes.Take(func(partition []byte, changes []sorted.Entry) (err error) {
		changes = slices.DeleteFunc(changes, func(e sorted.Entry) bool { return !s.Holds(timeOf(e, partition)) })
		s.end = storage.PrefixEnd(s.end, partition)
		for len(changes) > 0 && err == nil {
			changes, err = s.revise(partition, changes, out)
		}
		return err
	})
	if err == nil && s.clock != nil && s.clock.Moved() {
		err = s.reminders.Take(s.seal(), s.trim)
	}
	if err != nil {
		return err
	}
	return s.buffer.Flush(out)
}

// revise applies the changes that are in one run with the first, counting both
// old rows and new, and returns the others.
func (s *sessions) revise(partition []byte, changes []sorted.Entry, out *flow.Output) ([]sorted.Entry, error) {
	n, err := s.loadRun(partition, changes)
	if err != nil {
		return nil, err
	}
	s.merged = sorted.Merge(s.merged[:0], s.old.Entries, changes[:n])
	s.before, s.after = s.cut(s.before[:0], s.old.Entries, partition), s.cut(s.after[:0], s.merged, partition)
	if err := s.diff(s.before, s.after, out); err != nil || s.instance.AdHoc {
		return changes[n:], err
	}
	for _, e := range changes[:n] {
		if err := s.instance.Poll(); err != nil {
			return nil, err
		}
		if err := s.rows.Add(e.SortKey(), e.Row(), e.Count); err != nil {
			return nil, err
		}
	}
	if s.reminders != nil && len(s.after) > 0 {
		err = s.reminders.Set(partition, s.after[0].end)
	}
	return changes[n:], err
}

// loadRun sets old to the stored rows of the first change's run, and returns how many changes are in it.
func (s *sessions) loadRun(partition []byte, changes []sorted.Entry) (int, error) {
	s.old.Reset()
	s.from = append(s.from[:0], changes[0].SortKey()...)
	first := timeOf(changes[0], partition)
	earlier := s.rows.Descend(partition, s.from)
	for earlier.Next() && timeOf(sorted.At(&earlier), partition)+s.Gap >= first {
		if err := s.hold(sorted.At(&earlier), 0); err != nil {
			return 0, err
		}
		first = timeOf(sorted.At(&earlier), partition)
	}
	if err := earlier.Err(); err != nil {
		return 0, err
	}
	slices.Reverse(s.old.Entries)
	n, last := 0, timeOf(changes[0], partition)
	later := s.rows.Ascend(s.from, s.end)
	for more := later.Next(); ; {
		switch {
		case n < len(changes) && timeOf(changes[n], partition) <= last+s.Gap:
			last = max(last, timeOf(changes[n], partition))
			n++
		case more && timeOf(sorted.At(&later), partition) <= last+s.Gap:
			last = max(last, timeOf(sorted.At(&later), partition))
			if err := s.hold(sorted.At(&later), n); err != nil {
				return 0, err
			}
			more = later.Next()
		default:
			return n, cmp.Or(later.Err(), s.afford(n))
		}
	}
}

// hold adds a stored row to a run that has so many changes.
func (s *sessions) hold(e sorted.Entry, changes int) error {
	s.old.Add(e)
	return s.afford(changes)
}

func (s *sessions) afford(changes int) error {
	return s.instance.Afford(s.old.Size(revisionBytes) + changes*revisionBytes)
}

// cut appends sorted entries with their sessions' bounds.
func (s *sessions) cut(dst []bounded, entries []sorted.Entry, partition []byte) []bounded {
	for len(entries) > 0 {
		start := timeOf(entries[0], partition)
		n, end := 1, start+s.Gap
		for ; n < len(entries) && timeOf(entries[n], partition) <= end; n++ {
			end = timeOf(entries[n], partition) + s.Gap
		}
		for _, e := range entries[:n] {
			dst = append(dst, bounded{e, start, end})
		}
		entries = entries[n:]
	}
	return dst
}

func (s *sessions) diff(before, after []bounded, out *flow.Output) (err error) {
	for len(before)+len(after) > 0 && err == nil {
		switch order := compareHeads(before, after); {
		case order == 0 && before[0].start == after[0].start && before[0].end == after[0].end:
			err, before, after = s.emit(after[0], after[0].Count-before[0].Count, out), before[1:], after[1:]
		case order <= 0:
			err, before = s.emit(before[0], -before[0].Count, out), before[1:]
		default:
			err, after = s.emit(after[0], after[0].Count, out), after[1:]
		}
	}
	return err
}

func (s *sessions) emit(b bounded, weight int64, out *flow.Output) error {
	if weight == 0 {
		return nil
	}
	width := len(s.buffer.Columns) - 2
	changelog.DecodeRow(s.buffer.Columns[:width], b.Row())
	s.buffer.Columns[width].AppendWord(b.start)
	s.buffer.Columns[width+1].AppendWord(b.end)
	return s.buffer.EndRow(weight, out)
}

// seal returns the time before which a session must end to be final.
func (s *sessions) seal() int64 { return flow.Shift(s.clock.After.Seal, -s.Grace) }

// trim frees a partition's sealed sessions, and asks to come back for the next.
func (s *sessions) trim(partition []byte) error {
	s.end = storage.PrefixEnd(s.end, partition)
	sealed, end := int64(math.MinInt64), int64(math.MinInt64)
	c := s.rows.Ascend(partition, s.end)
	for c.Next() {
		if err := s.instance.Poll(); err != nil {
			return err
		}
		time := timeOf(sorted.At(&c), partition)
		if time > end && end >= s.seal() {
			break
		} else if time > end {
			sealed = end
		}
		end = time + s.Gap
	}
	err := c.Err()
	if end < s.seal() {
		sealed = end
	} else if err == nil {
		err = s.reminders.Set(partition, end)
	}
	if err != nil {
		return err
	}
	s.from = changelog.AppendWordKey(append(s.from[:0], partition...), sealed)
	c = s.rows.Ascend(partition, s.from)
	return sorted.DeleteRest(s.instance, s.rows.Ordered, &c)
}
