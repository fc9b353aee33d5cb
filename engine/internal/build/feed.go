package build

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/storage"
)

// A feed is the graph.Feed of a job's node. It brings the node up to date, a slice in each step.
//
// A stored input is scanned in key order, always at the latest epoch, and its
// live changes reach the node only if they are behind the cursor. A source's
// live rows reach the node from the start, while a private reader supplies the
// messages before them; a source never retracts, so the order does not matter.
// But a lookup does not correct its answers, so where there is one the sources
// are put off until the scans are over.
//
// Its fields belong to the loop. A slice takes what it needs with it, and writes back when it is done.
type feed struct {
	job     *Job
	scans   scans
	replays replays
	// transfer, unless nil, feeds the node from operators of the view that it replaces.
	transfer *transfer
	// sources lists every source among the inputs, and putOff those that the node does not hear yet.
	sources, putOff []catalog.ID

	// retimed has the next definitions of the tables whose watermarks the node's transaction changes.
	retimed map[catalog.ID]*catalog.Object

	started, filled bool
	// endless says that the feed goes on until the switch, since some of the node's input comes only through it.
	endless  bool
	failure  error
	rowsRead atomic.Int64
}

// start follows the entry that has added the node.
func (f *feed) start() error {
	j, n := f.job, f.job.Node
	f.replays, f.retimed = newReplays(j), map[catalog.ID]*catalog.Object{}
	if n.Lane == nil {
		f.filled = true // It is a table or source.
		return nil
	}
	for _, input := range scanOrder(n, j.loop.Store.Latest()) {
		if err := f.addInput(input); err != nil {
			return err
		}
	}
	f.putOff = f.sources
	f.endless = f.transfer != nil || len(f.retimed)+len(f.replays.revised) > 0 || slices.ContainsFunc(n.Inputs, (*graph.Node).Feeding)
	if f.transfer != nil {
		if err := f.transfer.start(); err != nil {
			return err
		}
	}
	f.started = true
	if n.Unit.Plan == nil || len(n.Unit.Plan.LookupRelations()) == 0 {
		return f.startReplays()
	}
	return nil
}

func (f *feed) addInput(input *graph.Node) error {
	j := f.job
	// The plan relies on what its inputs promised when it was made.
	planned, is := cmp.Or(j.spec.Planned.Get(input.ID()), input.Object), input.Object
	if j.Node.Unit.Plan != nil && (planned.Home != is.Home || planned.RetractsExpired() != is.RetractsExpired()) {
		return commit.ErrConflict.WithDetail("The %s %q was changed meanwhile.", is.Kind, is.Name)
	}
	if input.Rows == nil {
		f.sources = append(f.sources, input.ID())
		if j.spec.possible != nil && Revised(is, planned) {
			f.replays.revised[input.ID()] = planned
		}
		return nil
	}
	if j.Node.Unit.Plan != nil && is.Kind == catalog.Table && !reflect.DeepEqual(planned.Watermark, is.Watermark) {
		f.retimed[input.ID()] = planned
	}
	if j.spec.skipsHistory {
		return nil
	}
	f.scans.left = append(f.scans.left, input.ID())
	if j.spec.WholeHistory {
		return j.warn(freedRows(is))
	}
	return nil
}

// scanOrder lists a node's inputs with those that lookups read first, so that
// existing rows find the existing answers. The tables of delta joins come last, by size: all of
// such a join's work is done by the one that is read last, and the largest finds its partners by their keys.
// An arrangement is not read at all, since it only leads to its table's rows.
func scanOrder(n *graph.Node, rows *storage.Snapshot) []*graph.Node {
	rank := map[catalog.ID]int64{}
	if n.Unit.Plan != nil {
		for _, id := range n.Unit.Plan.LookupRelations() {
			rank[id] = -1
		}
	}
	for id := range n.Unit.Probed {
		rank[id] = 1 + rows.Count(id)
	}
	inputs := slices.DeleteFunc(slices.Clone(n.Inputs), func(input *graph.Node) bool { return input.Object.Kind == catalog.Arrangement })
	return slices.SortedFunc(slices.Values(inputs), func(a, b *graph.Node) int {
		return cmp.Or(cmp.Compare(rank[a.ID()], rank[b.ID()]), cmp.Compare(a.ID(), b.ID()))
	})
}

// startReplays has the node hear the sources that were put off: live from now on, and by a replay up to now.
func (f *feed) startReplays() error {
	sources := f.putOff
	f.putOff = nil
	for _, id := range sources {
		if err := f.replays.start(f.job.loop.Machine.Graph.Node(id)); err != nil {
			return err
		}
	}
	return nil
}

func (f *feed) Active() bool { return !f.filled || f.endless }

func (f *feed) RowsRead() int64 { return f.rowsRead.Load() }

// A slice is made of parts, each of which may be nil.
type part struct {
	add  func(context.Context, *compute.Step) error
	done func()
}

func (f *feed) Next() graph.Slice {
	if !f.started || f.failure != nil {
		return graph.Slice{}
	}
	// What the backlogs have of a source that is put off, its replay will supply.
	unheard := f.putOff
	var parts []*part
	if len(f.scans.left) > 0 {
		parts = append(parts, f.scans.next(f))
	} else {
		f.failure = f.startReplays()
		parts = append(parts, f.replays.next(f), f.transfer.next(f))
	}
	if f.failure != nil {
		f.job.loop.Wake()
		return graph.Slice{}
	}
	parts = slices.DeleteFunc(parts, func(p *part) bool { return p == nil })
	last := !f.filled && len(f.scans.left)+len(f.replays.left) == 0 && f.transfer.seeded()
	frontiers, revised := f.replays.frontiers(), slices.Collect(maps.Keys(f.replays.revised))
	for id, next := range f.retimed {
		if !f.scans.awaits(id) {
			frontiers[id] = frontiersBy(next, f.job.loop.Machine.Graph.Node(id))
		}
	}
	retimed := slices.Collect(maps.Keys(f.retimed))
	add := func(ctx context.Context, s *compute.Step) error {
		for _, id := range slices.Concat(unheard, revised) {
			ignore(s, id)
		}
		for _, id := range retimed {
			holdBack(s, id, nil)
		}
		for id, held := range frontiers {
			holdBack(s, id, held)
		}
		s.Flush = last
		for _, p := range parts {
			if err := p.add(ctx, s); err != nil {
				return err
			}
		}
		return nil
	}
	done := func() {
		for _, p := range parts {
			p.done()
		}
		f.filled = f.filled || last
	}
	return graph.Slice{Ready: last || len(parts)+len(unheard) > 0, Add: add, Done: done}
}

// frontiersBy returns those that a table has by its next definition.
func frontiersBy(next *catalog.Object, table *graph.Node) change.Frontiers {
	if table.Frontiers == nil || graph.TimeColumn(next) != graph.TimeColumn(table.Object) {
		return nil
	}
	return eventtime.FrontiersAt(next, table.Clock.Watermark)
}

// ignore takes out of a step all that has happened to an input.
func ignore(s *compute.Step, input catalog.ID) {
	s.Inputs[input] = incremental.Input{}
	holdBack(s, input, nil)
}

// holdBack gives a step other frontiers for an input that has earlier rows to come. No raise counts for it until they have.
func holdBack(s *compute.Step, input catalog.ID, frontiers change.Frontiers) {
	in := s.Inputs[input]
	in.Frontiers = frontiers
	s.Inputs[input] = in
	s.Raised = maps.Clone(s.Raised)
	delete(s.Raised, input)
}

// addTo gives a step more rows of an input.
func addTo(s *compute.Step, input catalog.ID, c change.Change) {
	in := s.Inputs[input]
	if len(in.History) > 0 {
		c.History = []change.Segment{c.AsSegment()} // Otherwise changes() would pass these rows over.
	}
	c.AddTo(&in)
	s.Inputs[input] = in
}

// close ends the private readers. The node has been dropped or needs no more, or else the loop has stopped.
func (f *feed) close() {
	f.replays.close()
	f.transfer.close()
}
