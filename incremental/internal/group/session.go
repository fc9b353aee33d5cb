package group

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/keyed"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// sessionSums aggregates the sessions of an input that only inserts. Sessions
// then only grow and merge, so their sums stand in for their rows.
//
// State: partition, end -> start, the partition's columns and a record, until
// the frontier seals the end.
// Cost:  per step, a seek and a write for each session that its rows touch.
type sessionSums struct {
	*pending
	op        *plan.Aggregate
	instance  *flow.Instance
	table     *storage.Ordered
	clock     *flow.Clock
	reminders *flow.Reminders

	// Each pending group is a burst: rows of one partition that no gap parts.
	partitions changelog.KeyIndex
	latest     []int32 // by partition, its last burst
	bursts     []burst

	session, other session
	evaluator      evaluator
	groupRow       *changelog.Batch
	key, lo, hi    []byte
	value          []byte
	buffer         flow.Buffer
}

type burst struct {
	partition, group int32
	start, end       int64
}

// A session is a stored one, decoded.
type session struct {
	record
	start, end int64
	columns    []byte // the partition's
}

func newSessionSums(s *spec, op *plan.Aggregate, in *flow.Instance) *sessionSums {
	t := &sessionSums{
		pending: newPending(s, in.BatchRows), op: op, instance: in, table: in.Ordered(0),
		clock: in.Clock(0, op.Sessions.Time), buffer: in.NewBuffer(in.Node.Types),
	}
	t.evaluator, t.groupRow = newEvaluator(t.pending, nil), changelog.NewBatch(in.Node.Types[:len(op.Group)], 0)
	t.session.states, t.other.states = make([][]byte, len(t.sums)), make([][]byte, len(t.sums))
	if t.clock != nil {
		t.reminders = in.Reminders(1, flow.Slack*sql.BoolValue(!op.OnClose).Word)
	}
	return t
}

func (t *sessionSums) Push(_ int, b *changelog.Batch, out *flow.Output) error {
	cut := t.op.Sessions
	t.keys.Encode(b, cut.Partition)
	t.numbers, t.passed = t.numbers[:0], t.passed[:0]
	for row, time := range b.Columns[cut.Time].Words {
		partition, added := t.partitions.Add(t.keys.At(row))
		if added {
			t.latest = append(t.latest, -1)
		}
		next := burst{int32(partition), int32(len(t.bursts)), time, time + cut.Gap}
		if b.Columns[cut.Time].IsNull(row) || !cut.Holds(time) {
			next.partition = -1
		} else if at := t.latest[partition]; at >= 0 && next.start <= t.bursts[at].end && t.bursts[at].start <= next.end {
			t.bursts[at].start, t.bursts[at].end = min(t.bursts[at].start, next.start), max(t.bursts[at].end, next.end)
			t.numbers = append(t.numbers, at)
			continue
		} else {
			t.latest[partition] = next.group
		}
		t.bursts, t.numbers, t.passed = append(t.bursts, next), append(t.numbers, next.group), append(t.passed, int32(row))
	}
	t.pick(b, cut.Partition)
	t.addGroups()
	if t.accumulate(0, b); t.full() {
		return t.store(out)
	}
	return nil
}

// store merges the pending bursts into the stored sessions.
func (t *sessionSums) store(out *flow.Output) error {
	slices.SortFunc(t.bursts, func(a, b burst) int { return cmp.Or(int(a.partition-b.partition), cmp.Compare(a.start, b.start)) })
	for bursts := t.bursts; len(bursts) > 0; {
		if err := t.instance.Poll(); err != nil {
			return err
		}
		first, s := bursts[0], &t.session
		if first.partition < 0 {
			bursts = bursts[1:]
			continue
		}
		s.clear(t.pending)
		s.start, s.end, s.columns = first.start, first.end, changelog.AppendRow(s.columns[:0], t.groups.Columns, int(first.group))
		for ; len(bursts) > 0 && bursts[0].partition == first.partition && bursts[0].start <= s.end; bursts = bursts[1:] {
			s.end = max(s.end, bursts[0].end)
			for i := range t.sums {
				s.states[i] = t.sums[i].Merge(s.states[i], t.sums[i].states[bursts[0].group], 1)
			}
		}
		if err := t.merge(t.partitions.Key(int(first.partition)), out); err != nil {
			return err
		}
	}
	t.reset()
	t.partitions.Reset()
	t.latest, t.bursts = t.latest[:0], t.bursts[:0]
	return nil
}

// merge stores session, which takes in those that it touches.
func (t *sessionSums) merge(partition []byte, out *flow.Output) error {
	s, other := &t.session, &t.other
	t.lo, t.hi = changelog.AppendWordKey(append(t.lo[:0], partition...), s.start), storage.PrefixEnd(t.hi, partition)
	c := t.table.Ascend(t.lo, t.hi)
	for c.Next() {
		if err := t.instance.Poll(); err != nil {
			return err
		}
		if t.decode(other, &c); other.start > s.end {
			break
		}
		s.start, s.end = min(s.start, other.start), max(s.end, other.end)
		for i := range t.sums {
			s.states[i] = t.sums[i].Merge(s.states[i], other.states[i], 1)
		}
		if err := t.emit(other, -1, out); err != nil {
			return err
		}
		if err := t.table.Delete(c.Key()); err != nil {
			return err
		}
	}
	if err := c.Err(); err != nil {
		return err
	}
	if !t.instance.AdHoc && (!t.op.OnClose || s.end < t.clock.Before.Close) {
		if err := t.show(s, out); err != nil {
			return err
		}
	}
	return t.save(partition, s)
}

func (t *sessionSums) decode(s *session, c *storage.Cursor) {
	s.end = changelog.DecodeWordKey(c.Key()[len(c.Key())-changelog.WordKeySize:])
	s.start = changelog.DecodeWordKey(c.Value())
	columns, rest := keyed.CutField(c.Value()[changelog.WordKeySize:])
	s.columns = append(s.columns[:0], columns...)
	s.decode(rest, t.pending)
}

func (t *sessionSums) save(partition []byte, s *session) error {
	t.key = changelog.AppendWordKey(append(t.key[:0], partition...), s.end)
	t.value = s.encode(keyed.AppendField(changelog.AppendWordKey(t.value[:0], s.start), s.columns), t.pending)
	if err := t.table.Put(t.key, t.value); err != nil || t.reminders == nil {
		return err
	}
	return t.remind(partition, s)
}

// seal returns the time before which a session must end to be final.
func (t *sessionSums) seal() int64 { return flow.Shift(t.clock.After.Seal, -t.op.Sessions.Grace) }

// remind asks to come back when a session closes, or if it has been shown, when it is sealed.
func (t *sessionSums) remind(partition []byte, s *session) error {
	if len(s.shown) == 0 || s.end < t.seal() {
		return t.reminders.Set(partition, s.end)
	}
	lateness := t.instance.Inputs[0].Time(t.op.Sessions.Time).Lateness + t.op.Sessions.Grace
	return t.reminders.Set(partition, max(flow.Shift(s.end, lateness), t.clock.After.Close))
}

// show evaluates and emits a session.
func (t *sessionSums) show(s *session, out *flow.Output) (err error) {
	if s.shown, err = t.evaluator.outcome(s.shown, &s.record, nil); err != nil {
		return err
	}
	return t.emit(s, +1, out)
}

func (t *sessionSums) emit(s *session, weight int64, out *flow.Output) error {
	if len(s.shown) == 0 {
		return nil
	}
	row, width, next := t.groupRow, len(t.instance.InputTypes(0)), 0
	row.Reset()
	for i, column := range t.op.Group {
		if column >= width {
			row.Columns[i].AppendWord([2]int64{s.start, s.end}[column-width])
		} else {
			row.Columns[i].Append(changelog.RowValue(s.columns, next, t.groupTypes[next]))
			next++
		}
	}
	t.value = changelog.AppendRow(t.value[:0], row.Columns, 0)
	return t.buffer.AddOutcome(t.value, len(t.op.Group), s.shown, weight, out)
}

func (t *sessionSums) Seal(out *flow.Output) error {
	err := t.store(out)
	switch {
	case err != nil:
	case t.instance.AdHoc:
		err = t.showAll(out)
	case t.clock != nil && t.clock.Moved():
		err = t.reminders.Take(t.clock.After.Close, func(partition []byte) error { return t.close(partition, out) })
	}
	if err != nil {
		return err
	}
	return t.buffer.Flush(out)
}

func (t *sessionSums) showAll(out *flow.Output) error {
	c := t.table.Ascend(nil, nil)
	for c.Next() {
		t.decode(&t.session, &c)
		if err := t.show(&t.session, out); err != nil {
			return err
		}
	}
	return c.Err()
}

// close shows a partition's sessions that have closed, frees those that are
// sealed, and asks to come back for the others.
func (t *sessionSums) close(partition []byte, out *flow.Output) (err error) {
	s, now := &t.session, t.clock.After
	t.hi = storage.PrefixEnd(t.hi, partition)
	c := t.table.Ascend(partition, t.hi)
	for err == nil && c.Next() {
		if err := t.instance.Poll(); err != nil {
			return err
		}
		if t.decode(s, &c); s.end >= now.Close {
			return t.reminders.Set(partition, s.end)
		}
		if len(s.shown) == 0 {
			err = t.show(s, out)
		}
		if err == nil && s.end < t.seal() {
			err = t.table.Delete(c.Key())
		} else if err == nil {
			err = t.save(partition, s)
		}
	}
	return cmp.Or(err, c.Err())
}
