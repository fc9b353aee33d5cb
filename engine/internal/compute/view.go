package compute

import (
	"cmp"
	"context"
	"maps"
	"sync/atomic"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/marks"
	"github.com/weirdb/weir/engine/internal/rejects"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/storage"
)

// A view is a materialized view, a sink or a subscribed query: whatever has a dataflow.
type view struct {
	// taps takes the present step's changes of the nodes that are tapped.
	taps map[plan.NodeID]*change.Collector
}

func (u *Unit) openDataflow(obj *catalog.Object, tapped []plan.NodeID) (err error) {
	if u.Plan, err = plan.Decode(obj.Plan); err != nil {
		return err
	}
	config, err := u.env.Config(obj)
	if err != nil {
		return err
	}
	if obj.Kind == catalog.Arrangement {
		config.MaxBytes = 0 // It must list every row that its table takes, and computes nothing larger than one.
	}
	v := &view{taps: map[plan.NodeID]*change.Collector{}}
	config.Places, config.Taps = Places(obj, u.Plan, u.env.Store.State), map[plan.NodeID]incremental.Emitter{}
	for _, id := range tapped {
		v.taps[id] = nil
		config.Taps[id] = func(worker int, b *changelog.Batch) error { return v.taps[id].Take(worker, b) }
	}
	u.producer, u.Probed = v, u.Plan.Probed()
	u.Flow, err = incremental.New(u.Plan, config)
	return err
}

func (v *view) produce(ctx context.Context, u *Unit, s *Step, out *Output) (change.Change, error) {
	if s.Stopped {
		return change.Change{}, nil
	}
	if err := markRaised(ctx, u, s, out); err != nil {
		return change.Change{}, err
	}
	for id := range v.taps {
		v.taps[id] = out.collector(storage.Layout{Types: u.Plan.Nodes[id].Types})
	}
	if err := addFinders(u, s); err != nil {
		return change.Change{}, err
	}
	step, result := flowStep(u, s), newResult(u, s, out)
	addJoined(ctx, u, s, &step)
	advanced, err := u.Flow.Advance(ctx, step, result.take)
	if err != nil {
		return change.Change{}, err
	}
	out.Advanced, out.Due, out.Failures, out.Frontiers = true, advanced.Due, advanced.Failures, advanced.Frontiers
	if maps.Equal(out.Frontiers, s.Frontiers) {
		out.Frontiers = s.Frontiers
	} else {
		out.Frontiers = maps.Clone(out.Frontiers)
	}
	if err := cmp.Or(v.sealTaps(out), describeLate(s, advanced.LeftOut, out)); err != nil {
		return change.Change{}, err
	}
	return result.sum(ctx, advanced.Behind, out)
}

func (v *view) sealTaps(out *Output) (err error) {
	for id, tap := range v.taps {
		if out.Taps == nil {
			out.Taps = map[plan.NodeID]change.Change{}
		}
		v.taps[id] = nil
		if out.Taps[id], err = tap.Seal(); err != nil {
			return err
		}
	}
	return nil
}

// flowStep returns a step as the dataflow takes it. It changes the step's inputs.
func flowStep(u *Unit, s *Step) incremental.Step {
	for id, in := range s.Inputs {
		if s.Raised[id] == nil && !u.Policy.NoLateness {
			continue
		}
		in.Frontiers = maps.Clone(change.Later(in.Frontiers, s.Raised[id]))
		for column, f := range in.Frontiers {
			if u.Policy.NoLateness {
				in.Frontiers[column] = changelog.Frontier{Close: f.Close, Seal: f.Close}
			}
		}
		s.Inputs[id] = in
	}
	systable.PresentLogs(s.Catalog, u.Object.Owner, s.Inputs)
	return incremental.Step{
		Epoch: s.Epoch, Now: s.Now, First: s.First, Flush: s.Flush, Inputs: s.Inputs, Kept: s.Kept, Workers: s.Workers, Yield: s.Yield,
		Arrangements: s.Arrangements,
		WantBehind:   u.Object.Kind == catalog.MaterializedView && !u.Object.RetractsExpired(),
	}
}

// A result takes a dataflow's output.
type result struct {
	rows *change.Collector
	// counts says that the changes are to be counted, as a sink's are.
	counts bool
	// raw says that nobody needs them summed, since none can cancel and nothing reads them.
	raw bool
	// kept says that they are stored, and onlyKept that no more is done with them.
	kept, onlyKept bool
	count          atomic.Int64
}

func newResult(u *Unit, s *Step, out *Output) *result {
	r := &result{rows: out.collector(u.Layout), counts: u.Object.Kind == catalog.Sink && !s.Discard, kept: u.Object.Stored() && !s.Discard}
	if !u.Object.Stored() {
		r.rows.Layout = storage.Layout{Types: u.Layout.Types, AppendOnly: u.Plan.Root().AppendOnly}
	}
	r.raw = s.Unread && u.Expiry == nil && u.Plan.Root().AppendOnly
	r.onlyKept = r.kept && s.Unread && u.Expiry == nil && !s.Building && !marks.Kept(u.Object)
	if r.raw {
		r.rows.MemoryBytes = 0 // The workers put their own output in its stored form.
	}
	return r
}

func (r *result) take(worker int, b *changelog.Batch) error {
	if r.raw && r.counts {
		r.count.Add(change.CountChanges(b))
	}
	if r.raw && !r.kept {
		return nil
	}
	return r.rows.Take(worker, b)
}

func (r *result) sum(ctx context.Context, behind incremental.Behind, out *Output) (change.Change, error) {
	if r.raw {
		out.Emitted = r.count.Load()
		return r.rows.Sum().WithBehind(behind), nil
	}
	if rows := r.rows.Unsummed(); r.onlyKept && change.CountRows(rows) >= sortedRows {
		return change.Change{Rows: rows}.WithBehind(behind), nil // Sorting them sums them too.
	}
	c, err := r.rows.Seal()
	if err == nil && r.counts {
		err = c.EachBatch(ctx, func(b *changelog.Batch) error {
			out.Emitted += change.CountChanges(b)
			return nil
		})
	}
	return c.WithBehind(behind), err
}

// markRaised marks the rows of a step's inputs that are behind the frontiers to which the view has raised them.
func markRaised(ctx context.Context, u *Unit, s *Step, out *Output) error {
	for id, raised := range s.Raised {
		input := s.Catalog.Get(id)
		if s.Building || input == nil || !marks.Kept(input) || !u.UsesFrontiersOf(id) {
			continue
		}
		err := change.OfInput(s.Inputs[id])(func(batches []*changelog.Batch) error {
			return change.Change{Rows: batches}.EachBatch(ctx, func(b *changelog.Batch) error {
				return out.addMarks(marks.Of(u.Object.ID, id, input, change.Closed(raised, b)))
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// describeLate counts the rows that a step has left out, and describes those that are to be logged.
func describeLate(s *Step, all []incremental.LeftOut, out *Output) error {
	for _, leftOut := range all {
		origin := s.Origins[leftOut.Relation]
		if out.Late == nil {
			out.Late = map[catalog.ID]int64{}
		}
		out.Late[origin.Clock] += change.CountChanges(leftOut.Rows)
		if origin.Drop {
			continue
		}
		rows, err := rejects.Describe(origin.Source, s.Catalog.Get(leftOut.Relation), leftOut.Behind)
		if err != nil {
			return err
		}
		out.LateRows = append(out.LateRows, rows...)
	}
	rejects.Sort(out.LateRows)
	return nil
}
