package compute

import (
	"cmp"
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/marks"
	"github.com/weirdb/weir/engine/internal/rejects"
	"github.com/weirdb/weir/engine/internal/spread"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A Step is all that a unit's result may depend on, beside its state.
type Step struct {
	Epoch changelog.Epoch
	Now   int64
	// First marks a dataflow's first step, and Flush makes EMIT EVERY let go of what it holds.
	First, Flush bool
	// Own is what a table or source is given from outside. Frontiers are its own before that.
	Own       change.Change
	Frontiers change.Frontiers
	// Inputs has what has happened to the relations that a view or index reads.
	Inputs map[catalog.ID]incremental.Input
	// Kept has the rows of the operators that a replacement keeps.
	Kept map[plan.NodeID]incremental.Input
	// Raised holds the frontiers by which a view reads those of its inputs that have been idle.
	Raised map[catalog.ID]change.Frontiers
	// Origins says where the time of each of a view's inputs comes from.
	Origins map[catalog.ID]Origin
	Catalog *catalog.Catalog
	// Rows holds the stored rows before the step, if NeedsRows or Probes asks for them. Those of the inputs are from after it.
	Rows *storage.Snapshot
	Probing
	// Shares has the delta joins whose change is the same for other views in this step.
	Shares map[plan.NodeID]Share

	// Building says that the object is in no catalog yet, and Discard that its rows are not stored.
	Building, Discard bool
	// Unread says that nothing will see the change, so that it need only be stored.
	Unread bool
	// Stopped says that the dataflow and the ttl must not run. A table then keeps every row.
	Stopped bool
	// Workers and Yield are as in incremental.Step.
	Workers int
	Yield   func()
}

// An Origin says what an input's late rows count against.
type Origin struct {
	// Clock is the source or table that counts them, and Source is what the log names.
	Clock, Source catalog.ID
	// Drop says that they are only counted.
	Drop bool
}

// An Output is a step's result. The caller releases it.
type Output struct {
	// Stored is the change of the stored rows, and Passed is what readers other than indexes see of it.
	Stored, Passed change.Change
	// Sorted, unless nil, has the rows that Stored has in memory, ready to be adopted.
	Sorted *storage.Spool
	// Marks is the change of systable.RowMarks.
	Marks change.Change
	// Taps has the changes of the nodes that Options.Taps lists.
	Taps map[plan.NodeID]change.Change

	// Advanced says that the dataflow has made a step, which gave the next fields.
	Advanced  bool
	Frontiers change.Frontiers
	Due       int64
	Failures  []incremental.Failure
	// Late counts the rows that came too late, by their Origin's Clock. LateRows has those that are to be logged.
	Late     map[catalog.ID]int64
	LateRows []rejects.LateRow
	// Emitted counts a sink's changelog rows.
	Emitted int64

	// ExpiryDue is when the next row outlives the ttl.
	ExpiryDue int64
	// ExpiryFault, unless nil, says that the ttl's state is of no more use. No stored row has expired in the step.
	ExpiryFault *sql.Error

	env        *Env
	collectors []*change.Collector
	marks      *change.Collector
}

// NeedsRows reports whether a step reads stored rows.
func (u *Unit) NeedsRows(s *Step) bool {
	return s.Own.Truncates || u.Expiry != nil && marks.Kept(u.Object)
}

// MayTakeLong reports whether a step's time may be out of proportion to the rows that it has in memory.
func (u *Unit) MayTakeLong(s *Step) bool {
	spooled := s.Own.Spool != nil && marks.Kept(u.Object)
	return u.States != nil || s.Own.Truncates || spooled || u.Object.IsComputed() || s.Inputs[u.Object.On].More != nil
}

// Compute makes a step. After an error, the state is partly changed.
func (u *Unit) Compute(ctx context.Context, s *Step) (*Output, error) {
	out := &Output{env: u.env, ExpiryDue: incremental.Never}
	if err := u.compute(ctx, s, out); err != nil {
		out.Release()
		return nil, err
	}
	return out, nil
}

func (u *Unit) compute(ctx context.Context, s *Step, out *Output) error {
	produced, err := u.producer.produce(ctx, u, s, out)
	if err != nil {
		return err
	}
	out.Stored, out.Passed = produced, produced
	if u.Expiry != nil && !s.Stopped {
		if out.Stored, err = u.Expiry.filter(ctx, s, produced, out); err != nil {
			return err
		}
		if u.Policy.TTLRetract {
			out.Passed = out.Stored
		}
	}
	if s.Own.Silent {
		out.Passed = change.Change{}
	} else if marks.Kept(u.Object) && !s.Discard {
		if err := u.markRows(ctx, s, produced, out); err != nil {
			return err
		}
	}
	if !s.Unread && u.Object.ID >= catalog.FirstID {
		out.Passed.Differences = change.Differences(out.Passed.Rows)
	}
	if out.marks != nil {
		out.Marks = out.marks.Sum()
	}
	if u.Object.Stored() && !s.Discard {
		return u.sort(ctx, s, out)
	}
	return nil
}

// markRows keeps the marks of a relation in step with its rows.
func (u *Unit) markRows(ctx context.Context, s *Step, produced change.Change, out *Output) error {
	if u.Expiry != nil && out.Stored.Retracts() {
		if err := marks.Unmark(ctx, s.Rows, u.Object, out.Stored, out.addMarks); err != nil {
			return err
		}
	}
	mark := func(b incremental.Behind) error {
		if u.Expiry != nil && !s.Stopped {
			b = b.Select(u.Expiry.liveRows(b.Rows, s.Now))
		}
		return out.addMarks(marks.Of(u.Object.ID, marks.OwnRows, u.Object, b))
	}
	for _, b := range produced.Behind {
		if err := mark(b); err != nil {
			return err
		}
	}
	// The rows of a large transaction come with no verdict. All are judged by the watermark before it.
	return change.Change{Spool: s.Own.Spool}.EachBatch(ctx, func(b *changelog.Batch) error { return mark(change.Closed(s.Frontiers, b)) })
}

const (
	// sortedRows is the number of rows from which sorting them is worth doing here, beside other units, and not where they are stored.
	sortedRows = 2 * changelog.BatchRows
	// workerBatches is the least number of batches that are worth sorting on another worker.
	workerBatches = 4
)

func (u *Unit) sort(ctx context.Context, s *Step, out *Output) error {
	rows := out.Stored.InMemory()
	if change.CountRows(rows) < sortedRows {
		return nil
	}
	sorted := out.collector(u.Layout)
	err := spread.Over(len(rows), workerBatches, cmp.Or(s.Workers, u.env.Workers), func(from, to int) error {
		return cmp.Or(context.Cause(ctx), sorted.Sort(rows[from:to]))
	})
	out.Sorted = sorted.Sum().Spool
	return err
}

// collector returns a collector that lasts as long as the output.
func (o *Output) collector(layout storage.Layout) *change.Collector {
	c := &change.Collector{Store: o.env.Store, Layout: layout, MemoryBytes: o.env.OutputBytes}
	o.collectors = append(o.collectors, c)
	return c
}

func (o *Output) addMarks(b *changelog.Batch) error {
	if o.marks == nil {
		o.marks = o.collector(systable.Layout(systable.RowMarks))
	}
	return o.marks.Add(b)
}

// Bytes returns about the size of the output.
func (o *Output) Bytes() (size int) {
	for _, c := range o.collectors {
		size += c.Bytes()
	}
	return size
}

// HasSpools reports whether Release has anything to do.
func (o *Output) HasSpools() bool {
	return slices.ContainsFunc(o.collectors, (*change.Collector).Spooled)
}

// Release lets go of the output's spools.
func (o *Output) Release() {
	for _, c := range o.collectors {
		c.Release()
	}
	o.collectors = nil
}
