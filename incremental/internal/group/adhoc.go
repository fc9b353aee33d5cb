package group

import (
	"bytes"
	"math"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
)

// adHoc is the grouping of an ad-hoc query whose calls all have accumulators.
//
// Law:   that of final. Unless they overflow, the groups come out in the order of their first rows.
// State: none while the groups fit in memory. Each time that they do not, they are appended
// to partitions, which are summed one at a time at the end.
// Cost:  one lookup in memory per row. No key is ever sought on disk.
//
// Its inputs are the feeds, and after them one for the sums of a condenser.
type adHoc struct {
	*pending
	instance  *flow.Instance
	keyOrders [][]int // by feed
	columns   []int   // the group's, in groups and in a batch of sums
	ownOrder  []int   // columns in key order
	buffer    flow.Buffer
	// overflow, unless nil, has the groups that have left memory.
	overflow *partitions
	// prompt says that a group is complete with its first row, as in DISTINCT. Until
	// there is an overflow it is then emitted at once, so that a LIMIT can stop early.
	prompt bool
}

// alreadyEmitted is the count of a group that was emitted promptly. No further rows make it positive.
const alreadyEmitted = math.MinInt64

// minHeldBytes is what adHoc may hold however short memory is, so that a partition need not be cut for ever.
const minHeldBytes = 256 << 10

func newAdHoc(s *spec, in *flow.Instance) *adHoc {
	columns := leading(len(s.groupTypes))
	return &adHoc{
		pending: newPending(s, in.BatchRows), instance: in, keyOrders: s.keyOrders(),
		columns: columns, ownOrder: plan.KeyOrder(columns, s.TimeKey), buffer: in.NewBuffer(s.types()),
		prompt: len(s.calls) == 0 && len(columns) > 0 && plan.Exact(s.groupTypes...),
	}
}

func (a *adHoc) Push(input int, b *changelog.Batch, out *flow.Output) error {
	known := a.groups.Len()
	if input == len(a.feeds) {
		a.addTotals(b, a.columns, a.ownOrder)
	} else {
		a.addRows(input, b, a.keyOrders[input])
	}
	if a.prompt && a.overflow == nil {
		if err := a.emitSince(known, out); err != nil {
			return err
		}
	}
	if !a.overflows() {
		return nil
	}
	if a.overflow == nil {
		a.overflow = newPartitions(a.instance)
	}
	return a.spill(a.overflow)
}

// emitSince emits the groups from the given one on, and marks them as emitted.
func (a *adHoc) emitSince(first int, out *flow.Output) error {
	for group := first; group < a.groups.Len(); group++ {
		a.groups.Weights[group] = alreadyEmitted
		if err := a.emitGroup(group, out); err != nil {
			return err
		}
	}
	return a.buffer.Flush(out)
}

// maxHeldBytes keeps the offsets of the groups' columns within 32 bits.
const maxHeldBytes = 3 << 30

// overflows reports whether the groups must leave memory.
func (a *adHoc) overflows() bool {
	// Measuring looks at every group, so it waits until the states may have grown by a good part.
	if a.unmeasured >= max(minHeldBytes, a.footprint()/4) {
		a.measure()
	}
	bytes := a.footprint() + a.groups.Size()
	return bytes > maxHeldBytes || !a.instance.Roomy(bytes) && bytes > minHeldBytes && a.groups.Len() > 1
}

// spill moves the groups to some partitions.
func (a *adHoc) spill(to *partitions) error {
	var key, entry []byte
	for group := range a.groups.Len() {
		if err := a.instance.Poll(); err != nil {
			return err
		}
		key = changelog.AppendKey(key[:0], a.groups, a.ownOrder, group)
		entry = changelog.AppendRow(entry[:0], a.groups.Columns, group)
		split := len(entry)
		entry = a.appendTotals(entry, group)
		if err := to.add(key, entry[:split], entry[split:]); err != nil {
			return err
		}
	}
	a.reset()
	return to.flush()
}

func (a *adHoc) Seal(out *flow.Output) error {
	if len(a.groupTypes) == 0 {
		a.assign(&changelog.Batch{Weights: []int64{0}}, nil, nil)
	}
	if err := a.finish(a.overflow, out); err != nil {
		return err
	}
	a.pending = newPending(a.spec, a.instance.BatchRows)
	a.instance.Vacate()
	return a.buffer.Flush(out)
}

// finish emits the groups that are in memory, together with those of some partitions, which may be nil.
func (a *adHoc) finish(spilled *partitions, out *flow.Output) error {
	if spilled == nil {
		return a.emit(out)
	}
	if err := a.spill(spilled); err != nil {
		return err
	}
	sums := changelog.NewBatch(a.sumTypes(), 0)
	for number := range fanOut {
		var finer *partitions
		err := spilled.read(number, sums, func() error {
			a.addTotals(sums, a.columns, a.ownOrder)
			if !a.overflows() {
				return nil
			}
			if !spilled.divisible() {
				return a.instance.Afford(a.footprint())
			}
			if finer == nil {
				finer = spilled.within(number)
			}
			return a.spill(finer)
		})
		if err != nil {
			return err
		}
		if err := a.finish(finer, out); err != nil {
			return err
		}
	}
	return nil
}

// emit outputs the groups in memory, which are complete, and forgets them.
func (a *adHoc) emit(out *flow.Output) error {
	if !a.exact {
		a.mergeSpellings()
	}
	for group, count := range a.groups.Weights {
		if count <= 0 && len(a.groupTypes) > 0 {
			continue
		}
		if err := a.emitGroup(group, out); err != nil {
			return err
		}
	}
	a.reset()
	return nil
}

func (a *adHoc) emitGroup(group int, out *flow.Output) error {
	results := a.buffer.Columns[len(a.groupTypes):]
	for i := range a.sums {
		if failure := a.sums[i].Result(results[i], a.sums[i].states[group]); failure != nil {
			a.buffer.Truncate(a.buffer.Len())
			return out.Reject(failure, 1)
		}
	}
	for i, column := range a.groups.Columns {
		a.buffer.Columns[i].AppendFrom(column, group)
	}
	return a.buffer.EndRow(1, out)
}

// mergeSpellings sums the groups whose columns are equal but not identical. As in final,
// the spelling with the least bytes stands for all. The others are left with no rows.
func (a *adHoc) mergeSpellings() {
	var index changelog.KeyIndex
	var chosen []int // by number in index
	var key, row, rival []byte
	counts := a.groups.Weights
	for group := range counts {
		key = changelog.AppendKey(key[:0], a.groups, a.ownOrder, group)
		number, added := index.Add(key)
		if added {
			chosen = append(chosen, group)
			continue
		}
		kept, merged := chosen[number], group
		row, rival = changelog.AppendRow(row[:0], a.groups.Columns, kept), changelog.AppendRow(rival[:0], a.groups.Columns, merged)
		if counts[kept] == 0 || counts[merged] != 0 && bytes.Compare(rival, row) < 0 {
			kept, merged = merged, kept
		}
		chosen[number], counts[kept], counts[merged] = kept, counts[kept]+counts[merged], 0
		for i := range a.sums {
			s := &a.sums[i]
			s.states[kept] = s.Merge(s.states[kept], s.states[merged], 1)
		}
	}
}

// Condenser implements flow.Combiner.
func (a *adHoc) Condenser(_ int, pass func(input int, b *changelog.Batch) error) flow.Operator {
	return &condenser{
		pending: newPending(a.spec, a.instance.BatchRows), keyOrders: a.keyOrders, pass: pass,
		result: changelog.NewBatch(a.sumTypes(), 0), batchRows: a.instance.BatchRows,
	}
}
