package join

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/storage"
)

// AsOf adds the stage of a join to the nearest row in time.
func AsOf(site *flow.Site, op *plan.AsOf) *flow.Stage {
	s := newSpec(site, &plan.Join{JoinKeys: op.JoinKeys})
	return site.Sharded(func(in *flow.Instance) (flow.Operator, error) {
		return s.newAsOf(in, op), nil
	}, s.edges(site.From[left], site.From[right])...)
}

func (s *spec) newAsOf(in *flow.Instance, op *plan.AsOf) *asOf {
	j := &asOf{spec: s, op: op, instance: in, width: len(in.InputTypes(left)), buffer: in.NewBuffer(in.Node.Types)}
	for side, time := range [2]int{op.LeftTime, op.RightTime} {
		j.order[side] = []changelog.Order{{Column: time, Desc: op.Forward}}
		j.rows[side], j.changes[side] = sorted.New(in.Ordered(side)), sorted.NewChanges(in, 5+side)
	}
	j.clock = in.Clock(flow.Own, op.LeftTime)
	if j.clock != nil {
		j.reminders = in.Reminders(2, flow.Slack)
	}
	return j
}

// asOf joins each left row to the last right row of its key that does not sort
// after it. Times sort backwards in a forward join, so the rest is the same.
//
// State: per side, key, time, row -> count. Once both frontiers have sealed a
// time, the rows before it go, but for each key's last right row.
// Cost:  a seek per changed row, and the left rows whose match changes.
type asOf struct {
	*spec
	op       *plan.AsOf
	instance *flow.Instance
	width    int // of the left rows
	order    [2][]changelog.Order

	rows      [2]*sorted.Rows
	changes   [2]*sorted.Changes
	clock     *flow.Clock
	reminders *flow.Reminders

	buffer        flow.Buffer
	usable        []int32
	lo, hi, end   []byte
	before, after []byte
}

func (j *asOf) Push(input int, b *changelog.Batch, out *flow.Output) error {
	j.usable = j.usable[:0]
	for row, weight := range b.Weights {
		if !j.matchless(input, b, row) && !b.Columns[j.order[input][0].Column].IsNull(row) {
			j.usable = append(j.usable, int32(row))
		} else if input == left {
			j.lo = changelog.AppendRow(j.lo[:0], b.Columns, row)
			if err := j.emit(j.lo, nil, weight, out); err != nil {
				return err
			}
		}
	}
	if len(j.usable) < b.Len() {
		b = b.Select(j.usable)
	}
	return j.changes[input].Add(b, j.keys[input], j.order[input])
}

// emit emits a left row and its match, which is a marker byte and a row, or else empty.
func (j *asOf) emit(row, match []byte, weight int64, out *flow.Output) error {
	if len(match) == 0 && !j.op.Outer {
		return nil
	}
	changelog.DecodeRow(j.buffer.Columns[:j.width], row)
	changelog.DecodeRow(j.buffer.Columns[j.width:], match[min(1, len(match)):])
	return j.buffer.EndRow(weight, out)
}

func (j *asOf) Seal(out *flow.Output) error {
	for _, side := range [2]int{right, left} {
		apply := [2]func([]byte, sorted.Entry, *flow.Output) error{j.applyLeft, j.applyRight}[side]
		err := j.changes[side].Take(func(key []byte, changes []sorted.Entry) error {
			// Latest first, so that each new right row takes over only the left rows that stay its own.
			for _, e := range slices.Backward(changes) {
				if err := j.instance.Poll(); err != nil {
					return err
				}
				if err := apply(key, e, out); err != nil {
					return err
				}
			}
			if j.reminders == nil {
				return nil
			}
			return j.reminders.Set(key, flow.KeyTime(changes[0].Key[len(key):]))
		})
		if err != nil {
			return err
		}
	}
	if j.clock != nil && j.clock.Moved() {
		if err := j.reminders.Take(j.clock.After.Seal, j.trim); err != nil {
			return err
		}
	}
	return j.buffer.Flush(out)
}

// edge returns, in buffer's memory, the least key at a place's time, or else after it.
func edge(buffer, place []byte, after bool) []byte {
	if after {
		return storage.PrefixEnd(buffer, place)
	}
	return append(buffer[:0], place...)
}

// last returns, in dst's memory and as emit takes it, the last right row of a key below hi.
// An empty row, by which a versionJoin marks a deletion, is no match.
func (j *asOf) last(dst, key, hi []byte) ([]byte, error) {
	c := j.rows[right].Descend(key, hi)
	if !c.Next() || len(sorted.At(&c).Row()) == 0 {
		return dst[:0], c.Err()
	}
	return append(append(dst[:0], 1), sorted.At(&c).Row()...), nil
}

func (j *asOf) applyLeft(key []byte, e sorted.Entry, out *flow.Output) (err error) {
	j.hi = edge(j.hi, e.SortKey(), !j.op.Strict)
	if j.after, err = j.last(j.after, key, j.hi); err != nil {
		return err
	}
	if err := j.emit(e.Row(), j.after, e.Count, out); err != nil || j.instance.AdHoc {
		return err
	}
	return j.rows[left].Add(e.SortKey(), e.Row(), e.Count)
}

func (j *asOf) applyRight(key []byte, e sorted.Entry, out *flow.Output) (err error) {
	j.lo = edge(j.lo, e.SortKey(), true)
	if j.before, err = j.last(j.before, key, j.lo); err != nil {
		return err
	}
	if err := j.rows[right].Add(e.SortKey(), e.Row(), e.Count); err != nil {
		return err
	}
	if j.after, err = j.last(j.after, key, j.lo); err != nil || bytes.Equal(j.before, j.after) {
		return err
	}
	j.end = storage.PrefixEnd(j.end, key)
	hi, next := j.end, j.rows[right].Ascend(j.lo, j.end)
	if next.Next() {
		j.hi = edge(j.hi, sorted.At(&next).SortKey(), j.op.Strict)
		hi = j.hi
	}
	if err := next.Err(); err != nil {
		return err
	}
	j.lo = edge(j.lo, e.SortKey(), j.op.Strict)
	return j.rematch(j.rows[left].Ascend(j.lo, hi), out)
}

// rematch moves some left rows from the match before to the one after.
func (j *asOf) rematch(c storage.Cursor, out *flow.Output) error {
	for c.Next() {
		e := sorted.At(&c)
		if err := j.emit(e.Row(), j.before, -e.Count, out); err != nil {
			return err
		}
		if err := j.emit(e.Row(), j.after, e.Count, out); err != nil {
			return err
		}
	}
	return c.Err()
}

// trim frees a key's sealed rows, and asks to come back for the others.
func (j *asOf) trim(key []byte) error {
	j.hi, j.end = changelog.AppendWordKey(append(j.hi[:0], key...), j.clock.After.Seal), storage.PrefixEnd(j.end, key)
	for side, rows := range j.rows {
		sealed := rows.Descend(key, j.hi)
		if side == right {
			sealed.Next()
		}
		if err := sorted.DeleteRest(j.instance, rows.Ordered, &sealed); err != nil {
			return err
		}
		open := rows.Ascend(j.hi, j.end)
		if open.Next() {
			if err := j.reminders.Set(key, flow.KeyTime(open.Key()[len(key):])); err != nil {
				return err
			}
		}
		if err := open.Err(); err != nil {
			return err
		}
	}
	return nil
}
