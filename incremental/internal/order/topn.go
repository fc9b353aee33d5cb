package order

import (
	"bytes"
	"encoding/binary"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/keyed"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/storage"
)

const (
	// packedRows is the longest top that is stored as one value.
	packedRows = 32
	// gatherBytes is how many bytes of inserted rows are gathered before they are
	// merged in, for each row of a batch.
	gatherBytes = 4 << 10
	// revisionBytes is what a stored entry takes in the lists that revise a top or a session.
	revisionBytes = 200
)

// TopN adds the stage that keeps the first rows of each partition.
func TopN(site *flow.Site, op *plan.TopN) *flow.Stage {
	partition := plan.KeyOrder(op.Partition, op.TimeKey)
	return site.Sharded(func(in *flow.Instance) (flow.Operator, error) {
		t := &topN{instance: in, partition: partition, order: sorted.Order(op.OrderBy), appendOnly: in.AppendOnly(0)}
		t.differ = differ{TopN: op, buffer: in.NewBuffer(in.Node.Types), sign: 1}
		if op.Limit == plan.NoLimit && !op.Numbered && !in.AdHoc {
			// All rows but the first few are all rows, less those.
			skipped := plan.TopN{Ranking: op.Ranking, Limit: op.Offset}
			if op.Ranking == plan.Rank {
				skipped.Ranking = plan.RowNumber
			}
			t.differ.TopN, t.differ.sign = &skipped, -1
		}
		t.ranker, t.changes = newRanker(t.differ.TopN), sorted.NewChanges(in, 2)
		if op.TimeKey != nil {
			t.clock = in.Clock(0, partition[0])
		}
		if !in.AdHoc {
			t.open()
		}
		return t, nil
	}, flow.Edge{From: site.From[0], Key: partition})
}

// topN keeps each partition's top.
//
// Law:   the output is the rows whose numbers are within the limit.
// State: every row, in order; or only each top, where no row leaves. It goes
// when the frontier seals the partition's time.
// Cost:  per changed partition per step, its changes and the length of its top.
type topN struct {
	instance   *flow.Instance
	partition  []int
	order      []changelog.Order
	appendOnly bool
	clock      *flow.Clock
	ranker     ranker
	differ     differ

	// One of these holds the rows. An ad-hoc query has neither until it must
	// merge early, and then lists its partitions.
	rows       *sorted.Rows
	packed     *storage.Map
	partitions *storage.Bag

	changes *sorted.Changes
	// bars holds, by gathered partition, what a row must beat to be worth gathering.
	bars []bar

	keys          changelog.Keys
	old           sorted.List
	merged        []sorted.Entry
	before, after []placed
	value, end    []byte
}

// A bar is the worst place among some gathered rows. Once they fill a top, no worse row can enter it.
type bar struct {
	start, size int
	rows        int64
}

func (t *topN) open() {
	if t.appendOnly && t.ranker.Ranking == plan.RowNumber && t.ranker.end <= packedRows {
		t.packed = t.instance.Map(0)
	} else {
		t.rows = sorted.New(t.instance.Ordered(0))
	}
}

func (t *topN) Push(_ int, b *changelog.Batch, out *flow.Output) error {
	if t.differ.sign < 0 {
		if err := out.Emit(b); err != nil {
			return err
		}
	}
	if !t.appendOnly {
		return t.changes.Add(b, t.partition, t.order)
	}
	if t.gather(b); t.changes.Size() < gatherBytes*t.instance.BatchRows && t.instance.Roomy(2*t.changes.Size()) {
		return nil
	}
	if !t.instance.AdHoc {
		return t.reviseAll(out)
	}
	if t.partitions == nil {
		t.open()
		t.partitions = t.instance.Bag(1, true)
	}
	return t.reviseAll(nil)
}

// gather adds inserted rows, but for those that others of the step keep out of the top.
func (t *topN) gather(b *changelog.Batch) {
	t.keys.Encode(b, t.partition)
	for row, weight := range b.Weights {
		number, added := t.changes.Partition(t.keys.At(row))
		if added {
			t.bars = append(t.bars, bar{})
		}
		held, place := &t.bars[number], t.changes.Place(number, b, t.order, row)
		full := held.rows >= t.ranker.end && t.ranker.Ranking != plan.DenseRank
		worse := bytes.Compare(place, t.changes.Span(held.start, held.size)) > 0
		if full && worse {
			continue
		}
		start := t.changes.AddRow(number, place, b, row)
		if held.rows += weight; worse || weight >= t.ranker.end {
			held.start, held.size = start, len(place)
		}
	}
}

func (t *topN) Seal(out *flow.Output) error {
	var err error
	if t.partitions == nil {
		err = t.reviseAll(out)
	} else if err = t.reviseAll(nil); err == nil {
		err = t.emitListed(out)
	}
	if err != nil {
		return err
	}
	if bound := t.clock.Sealed(); bound != nil && t.packed != nil {
		t.packed.Expire(bound)
	} else if bound != nil {
		t.rows.Expire(bound)
	}
	return t.differ.buffer.Flush(out)
}

// reviseAll merges the gathered changes in, and emits their effect unless out is nil.
func (t *topN) reviseAll(out *flow.Output) error {
	t.bars = t.bars[:0]
	if t.packed != nil {
		if err := t.packed.Prefetch(t.changes.Held()); err != nil {
			return err
		}
	}
	return t.changes.Take(func(partition []byte, changes []sorted.Entry) error {
		if err := t.load(partition); err != nil {
			return err
		}
		t.before, _ = t.ranker.place(t.before[:0], t.old.Entries)
		isNew := len(t.old.Entries) == 0
		revise := t.reviseStored
		if t.appendOnly {
			revise = t.reviseTop
		}
		switch err := revise(partition, changes); {
		case err != nil:
			return err
		case out != nil:
			return t.differ.diff(t.before, t.after, out)
		case isNew:
			return t.partitions.Add(nil, partition, 1)
		}
		return nil
	})
}

// load sets old to the stored entries up to the end of a partition's top.
func (t *topN) load(partition []byte) error {
	t.old.Reset()
	switch {
	case t.rows != nil:
		return t.scan(partition)
	case t.packed == nil:
		return nil
	}
	value, _, err := t.packed.Get(partition)
	for value = t.old.Keep(value); len(value) > 0; {
		var e sorted.Entry
		var split int64
		e.Count, value = keyed.CutVarint(value)
		split, value = keyed.CutVarint(value)
		e.Key, value = keyed.CutField(value)
		e.Split = int(split)
		t.old.Entries = append(t.old.Entries, e)
	}
	return err
}

// scan adds to old the entries up to the end of a partition's top.
func (t *topN) scan(partition []byte) error {
	t.ranker.restart()
	t.end = storage.PrefixEnd(t.end, partition)
	c := t.rows.Ascend(partition, t.end)
	for c.Next() {
		e := sorted.At(&c)
		if _, within := t.ranker.next(e); !within {
			break
		}
		t.old.Add(e)
		if err := t.instance.Afford(t.old.Size(revisionBytes)); err != nil {
			return err
		}
	}
	return c.Err()
}

// reviseStored applies changes to a partition of which every row is kept, and sets after.
func (t *topN) reviseStored(partition []byte, changes []sorted.Entry) error {
	for _, e := range changes {
		if err := t.instance.Poll(); err != nil {
			return err
		}
		if err := t.rows.Add(e.SortKey(), e.Row(), e.Count); err != nil {
			return err
		}
	}
	from := len(t.old.Entries)
	err := t.scan(partition)
	t.after, _ = t.ranker.place(t.after[:0], t.old.Entries[from:])
	return err
}

// reviseTop merges inserted rows into a partition of which only the top is kept, and sets after.
func (t *topN) reviseTop(partition []byte, changes []sorted.Entry) error {
	t.merged = sorted.Merge(t.merged[:0], t.old.Entries, changes)
	var kept int
	t.after, kept = t.ranker.place(t.after[:0], t.merged)
	switch {
	case kept == 0 || sorted.Compare(changes[0], t.merged[kept-1]) > 0:
		return nil
	case t.packed != nil:
		t.value = t.value[:0]
		for _, e := range t.merged[:kept] {
			t.value = keyed.AppendField(binary.AppendVarint(binary.AppendVarint(t.value, e.Count), int64(e.Split)), e.Key)
		}
		return t.packed.Put(partition, t.value)
	case t.rows != nil:
		return t.storeTop(changes, t.merged[kept-1])
	}
	return nil
}

// storeTop brings the sorted table up to date with a top that ends at last.
func (t *topN) storeTop(changes []sorted.Entry, last sorted.Entry) error {
	for _, e := range changes {
		if err := t.instance.Poll(); err != nil {
			return err
		}
		if sorted.Compare(e, last) > 0 {
			break
		}
		if err := t.rows.Add(e.SortKey(), e.Row(), e.Count); err != nil {
			return err
		}
	}
	for i := len(t.old.Entries) - 1; i >= 0 && sorted.Compare(t.old.Entries[i], last) > 0; i-- {
		if err := t.instance.Poll(); err != nil {
			return err
		}
		if err := t.rows.Delete(t.old.Entries[i].Key); err != nil {
			return err
		}
	}
	return nil
}

// emitListed emits the stored tops of an ad-hoc query.
func (t *topN) emitListed(out *flow.Output) error {
	c := t.partitions.Rows(nil)
	for c.Next() {
		if err := t.instance.Poll(); err != nil {
			return err
		}
		if err := t.load(c.Row()); err != nil {
			return err
		}
		t.after, _ = t.ranker.place(t.after[:0], t.old.Entries)
		if err := t.differ.diff(nil, t.after, out); err != nil {
			return err
		}
	}
	return c.Err()
}

// Recite implements flow.Reciter.
func (t *topN) Recite(out *flow.Output) error {
	show := func(partition, _ []byte) error {
		if err := t.load(partition); err != nil {
			return err
		}
		t.after, _ = t.ranker.place(t.after[:0], t.old.Entries)
		return t.differ.diff(nil, t.after, out)
	}
	each := t.eachPartition
	if t.packed != nil {
		each = t.packed.Stored
	}
	if err := each(show); err != nil {
		return err
	}
	return t.differ.buffer.Flush(out)
}

// eachPartition visits the key of each partition in the sorted table.
func (t *topN) eachPartition(visit func(partition, _ []byte) error) error {
	row := changelog.NewBatch(t.instance.InputTypes(0), 1)
	for from := []byte{}; from != nil; {
		c := t.rows.Ascend(from, nil)
		if !c.Next() {
			return c.Err()
		}
		row.Reset()
		row.AppendEncoded(sorted.At(&c).Row(), 1)
		partition := changelog.AppendKey(nil, row, t.partition, 0)
		if err := visit(partition, nil); err != nil {
			return err
		}
		from = storage.PrefixEnd(nil, partition)
	}
	return nil
}
