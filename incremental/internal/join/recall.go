package join

import (
	"encoding/binary"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/keyed"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/storage"
)

// recallingLookup is a lookup whose left rows can be retracted.
//
// Law:   an inserted left row meets the right rows as they are at the end of its step.
// A retracted one meets those that it met then. Of equal rows, the newest is retracted first.
// State: key -> right rows; left row -> its copies; left row, copy -> the right rows that
// it matched or failed on. A left row goes when it is retracted, or its time is sealed.
// Cost:  as lookup's, and a write for each left row and match.
type recallingLookup struct {
	*oneShot
	changes *sorted.Changes
	copies  *tallies
	met     *storage.Bag
	// If clock is not nil, the keys of copies and met start with this column.
	time  int
	clock *flow.Clock

	// pending holds left rows of weight 1, or else of weight -1, and names has each one's key in met.
	pending *changelog.Batch
	names   sorted.List
	name    []byte
}

func (j *oneShot) recalling(time *int) *recallingLookup {
	in := j.instance
	r := &recallingLookup{
		oneShot: j, changes: sorted.NewChanges(in, 4), copies: &tallies{Map: in.Map(5)}, met: in.Bag(6, false),
		pending: changelog.NewBatch(in.InputTypes(left), 0),
	}
	if time != nil {
		r.time, r.clock = *time, in.Clock(left, *time)
	}
	j.pairer.onMatch, j.pairer.onFailure = r.remember, r.remember
	return r
}

func (j *recallingLookup) Push(input int, b *changelog.Batch, _ *flow.Output) error {
	if input == right {
		return j.store(b)
	}
	return j.changes.Add(b, j.spec.keys[left], nil)
}

func (j *recallingLookup) Seal(out *flow.Output) error {
	err := j.changes.Take(func(_ []byte, changes []sorted.Entry) error {
		for _, e := range changes {
			if err := j.change(e, out); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := j.joinPending(out); err != nil {
		return err
	}
	if bound := j.clock.Sealed(); bound != nil {
		j.copies.Expire(bound)
		j.met.Expire(bound)
	}
	return nil
}

// change adds copies of a left row, or takes its newest ones away.
func (j *recallingLookup) change(e sorted.Entry, out *flow.Output) error {
	j.name = j.name[:0]
	if j.clock != nil {
		t := j.instance.InputTypes(left)[j.time]
		j.name = changelog.AppendKeyValue(j.name, t, changelog.RowValue(e.Row(), j.time, t))
	}
	j.name = keyed.AppendField(j.name, e.Row())
	before, err := j.copies.add(j.name, e.Count)
	if err != nil {
		return err
	}
	after, prefix := before+e.Count, len(j.name)
	weight := min(max(e.Count, -1), 1)
	for number := min(before, after); number < max(before, after); number++ {
		j.name = binary.AppendUvarint(j.name[:prefix], uint64(number))
		j.names.Add(sorted.Entry{Key: j.name})
		j.pending.AppendEncoded(e.Row(), weight)
		if !j.pending.Full(j.instance.BatchRows) {
			continue
		}
		if err := j.joinPending(out); err != nil {
			return err
		}
	}
	return nil
}

func (j *recallingLookup) joinPending(out *flow.Output) error {
	if err := out.Interrupted(); err != nil || j.pending.Len() == 0 {
		return err
	}
	err := j.probeBy(j.pending, j.candidates, out)
	j.pending.Reset()
	j.names.Reset()
	return err
}

// candidates offers an inserted row the present right rows, and a retracted one those that it met.
func (j *recallingLookup) candidates(row int, out *flow.Output) error {
	if j.pending.Weights[row] > 0 {
		return j.lookUp(row, out)
	}
	name := j.names.Entries[row].Key
	c := j.met.Rows(name)
	for c.Next() {
		if err := j.pairer.add(row, c.Row(), 0, c.Weight(), out); err != nil {
			return err
		}
	}
	if err := c.Err(); err != nil {
		return err
	}
	return j.met.Clear(name)
}

// remember notes a right row that an inserted row has met.
func (j *recallingLookup) remember(row int, stored []byte, weight int64, _ *flow.Output) error {
	if j.pending.Weights[row] < 0 {
		return nil
	}
	return j.met.Add(j.names.Entries[row].Key, stored, weight)
}
