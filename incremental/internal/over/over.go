// Package over computes window functions.
//
// A view stores each row with its results. A change can alter only the results
// of rows within some reach of it, so the operator loads that segment of the
// partition, with the neighbours that its rows read, computes it afresh and
// emits the results that differ. An ad-hoc query's segment is the whole partition.
//
// Read it in this order:
//
//	over.go       the operator
//	reach.go      how far functions see
//	load.go       reading a segment, and freeing what none will need
//	segment.go    a segment in memory
//	frame.go      each row's frame within it
//	functions.go  ranks and the functions that pick a row
//	aggregate.go  aggregates over frames
//	closing.go    when a row that looks ahead is final
package over

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/keyed"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/storage"
)

// Build adds the stage of some window functions.
func Build(site *flow.Site, op *plan.Over) *flow.Stage {
	partition := plan.KeyOrder(op.Partition, op.TimeKey)
	return site.Sharded(func(in *flow.Instance) (flow.Operator, error) {
		w := &window{
			instance: in, partition: partition, order: sorted.Order(op.OrderBy), width: len(in.InputTypes(0)),
			changes: sorted.NewChanges(in, 4), buffer: in.NewBuffer(in.Node.Types),
		}
		w.changes.Stable, w.changes.Whole = in.AdHoc, in.AdHoc
		var err error
		if w.segment, err = newSegment(in, op); err != nil || in.AdHoc {
			return w, err
		}
		if w.loader, err = newLoader(in, op, w.segment); err == nil && op.TimeKey != nil {
			w.keyClock = in.Clock(0, partition[0])
		}
		return w, err
	}, flow.Edge{From: site.From[0], Key: partition})
}

// window keeps the results of each row's window functions.
//
// Law:   each copy of a row has the results that PostgreSQL gives it, when rows
// that tie are in an order that follows from their bytes.
// State: partition, sort key, row, copy number -> the running totals up to the
// row, and its results. A partition goes when the frontier seals its time, and
// a row when the order is by time and no later row can reach it.
// Cost:  per change, the rows within its reach and theirs.
type window struct {
	instance  *flow.Instance
	partition []int
	order     []changelog.Order
	width     int
	keyClock  *flow.Clock

	changes *sorted.Changes
	segment *segment
	loader  *loader // nil in an ad-hoc query
	// pivots holds the entries that a step has added to or removed from a partition.
	pivots          sorted.List
	key, end, value []byte
	outcome         flow.Outcome
	buffer          flow.Buffer
}

// An entry is one copy of a row, as stored.
type entry struct {
	key   []byte
	split int // where the sort key ends
	row   []byte
	// carry holds the running totals. It and outcome are empty until first computed.
	carry   []byte
	outcome flow.Outcome
}

const (
	copyBytes = 4
	// entryBytes is about what a segment holds for an entry, besides its values.
	entryBytes = 256
)

func (e *entry) sortKey() []byte { return e.key[:e.split] }

func keyEntry(key []byte, split int) entry {
	row, _ := keyed.CutField(key[split:])
	return entry{key: key, split: split, row: row}
}

func decodeEntry(key, value []byte) entry {
	split, value := keyed.CutVarint(value)
	e := keyEntry(key, int(split))
	e.carry, e.outcome = keyed.CutField(value)
	return e
}

func (w *window) put(e *entry) error {
	w.value = append(keyed.AppendField(binary.AppendVarint(w.value[:0], int64(e.split)), e.carry), e.outcome...)
	return w.loader.table.Put(e.key, w.value)
}

func (w *window) Push(_ int, b *changelog.Batch, _ *flow.Output) error {
	return w.changes.Add(b, w.partition, w.order)
}

func (w *window) Seal(out *flow.Output) error {
	err := w.changes.Take(func(partition []byte, changes []sorted.Entry) error {
		if w.loader == nil {
			return w.computeOnce(changes, out)
		}
		return w.revise(partition, changes, out)
	})
	if err == nil && w.loader != nil {
		if bound := w.keyClock.Sealed(); bound != nil {
			w.loader.table.Expire(bound)
		}
		err = w.loader.trimAll()
	}
	if err != nil {
		return err
	}
	return w.buffer.Flush(out)
}

// computeOnce emits a whole partition.
func (w *window) computeOnce(rows []sorted.Entry, out *flow.Output) error {
	s := w.segment
	s.reset()
	size := 0
	for _, e := range rows {
		size += len(e.Key) + entryBytes*int(min(e.Count, math.MaxInt32))
		if err := w.instance.Afford(size); err != nil {
			return err
		}
		for range e.Count {
			s.entries = append(s.entries, entry{key: e.Key, split: e.Split, row: e.Row()})
		}
	}
	s.hi = len(s.entries)
	if err := s.compute(size); err != nil {
		return err
	}
	for i := range s.entries {
		w.outcome = s.outcome(w.outcome, i)
		if err := w.buffer.AddOutcome(s.entries[i].row, w.width, w.outcome, 1, out); err != nil {
			return err
		}
	}
	return nil
}

func (w *window) revise(partition []byte, changes []sorted.Entry, out *flow.Output) error {
	w.pivots.Reset()
	for _, e := range changes {
		if err := w.apply(e, out); err != nil {
			return err
		}
	}
	if err := sorted.Sort(w.instance, slices.SortFunc, w.pivots.Entries, sorted.Compare); err != nil {
		return err
	}
	for pivots := w.pivots.Entries; len(pivots) > 0; {
		var err error
		if pivots, err = w.loader.load(partition, pivots); err != nil {
			return err
		}
		if err := w.refresh(out); err != nil {
			return err
		}
	}
	return w.loader.remind(partition, changes[0].Key)
}

// apply adds copies of a row, with no results yet, or removes its last ones and retracts theirs.
func (w *window) apply(change sorted.Entry, out *flow.Output) error {
	w.key = keyed.AppendField(append(w.key[:0], change.SortKey()...), change.Row())
	w.end = storage.PrefixEnd(w.end, w.key)
	c := w.loader.table.Descend(w.key, w.end)
	for change.Count < 0 && c.Next() {
		e := decodeEntry(c.Key(), c.Value())
		if err := w.addPivot(e.key, e.split); err != nil {
			return err
		}
		if err := w.buffer.AddOutcome(e.row, w.width, e.outcome, -1, out); err != nil {
			return err
		}
		if err := w.loader.table.Delete(e.key); err != nil {
			return err
		}
		change.Count++
	}
	var number uint32
	if change.Count > 0 && c.Next() {
		number = binary.BigEndian.Uint32(c.Key()[len(c.Key())-copyBytes:]) + 1
	}
	if err := c.Err(); err != nil {
		return err
	}
	for prefix := len(w.key); change.Count > 0; change.Count, number = change.Count-1, number+1 {
		w.key = binary.BigEndian.AppendUint32(w.key[:prefix], number)
		if err := w.addPivot(w.key, change.Split); err != nil {
			return err
		}
		if err := w.put(&entry{key: w.key, split: change.Split}); err != nil {
			return err
		}
	}
	return nil
}

func (w *window) addPivot(key []byte, split int) error {
	w.pivots.Add(sorted.Entry{Key: key, Split: split})
	return w.instance.Afford(2 * w.pivots.Size(0))
}

// refresh computes the loaded segment, and stores and emits what has changed in it.
func (w *window) refresh(out *flow.Output) error {
	s := w.segment
	if err := s.compute(w.loader.size()); err != nil {
		return err
	}
	for i := s.lo; i < s.hi; i++ {
		if err := w.instance.Poll(); err != nil {
			return err
		}
		old := &s.entries[i]
		next := *old
		w.key, w.outcome = s.appendCarry(w.key[:0], i), s.outcome(w.outcome, i)
		next.carry, next.outcome = w.key, w.outcome
		if !bytes.Equal(old.outcome, next.outcome) {
			if err := w.buffer.AddOutcome(old.row, w.width, old.outcome, -1, out); err != nil {
				return err
			}
			if err := w.buffer.AddOutcome(old.row, w.width, next.outcome, +1, out); err != nil {
				return err
			}
		} else if bytes.Equal(old.carry, next.carry) {
			continue
		}
		if err := w.put(&next); err != nil {
			return err
		}
	}
	return nil
}

// Recite implements flow.Reciter.
func (w *window) Recite(out *flow.Output) error {
	c := w.loader.table.Ascend(nil, nil)
	for c.Next() {
		e := decodeEntry(c.Key(), c.Value())
		if err := w.buffer.AddOutcome(e.row, w.width, e.outcome, 1, out); err != nil {
			return err
		}
	}
	if err := c.Err(); err != nil {
		return err
	}
	return w.buffer.Flush(out)
}
