package machine

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/backlog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/storage"
)

// A Run is some steps that a lagging node makes by itself. StartRun makes one on the loop, any goroutine
// computes it, and then each of its entries is applied.
//
// The node's state is lent to the run, so checkpoints go on without it. Unless the node is being built, a run
// starts only when a checkpoint has all that the node has done. So one that is given up or lost in a crash leaves no trace.
type Run struct {
	Node *graph.Node

	ctx    context.Context
	cancel context.CancelFunc
	lane   *graph.Lane
	unit   *compute.Unit
	// next is the next step, but for its inputs and its stop. due is when the node needs one without input.
	next     compute.Step
	due      int64
	timerSet bool
	// from is the epoch that the run's last step ended at. Before the first, the backlogs hold only what is left to take.
	from  changelog.Epoch
	stops []graph.Stop
	// eachEpoch asks for a step for each epoch. mergeFirst makes an exception of those before the first stop.
	eachEpoch, mergeFirst bool
	backlogs              map[catalog.ID]*storage.Log
	inputs                []catalog.ID
	stepBytes             int
	aheads                aheads
	// feed is set if the run is one step of a node that is being filled.
	feed *feedStep

	results []result
	// bytes is the size of the results, and finished says that the run can make no further step.
	bytes    int
	finished bool
	err      error
}

// A feedStep takes all that each input has applied. Those need not agree, since nobody sees the node yet.
type feedStep struct {
	graph.Slice
	through   map[catalog.ID]changelog.Epoch
	frontiers map[catalog.ID]change.Frontiers
	// newest is the machine's epoch.
	newest graph.Stop
}

// taken returns how far the step has read the backlog of an input, or the node's own.
func (f *feedStep) taken(id catalog.ID) changelog.Epoch {
	if through, isInput := f.through[id]; isInput {
		return through
	}
	return f.newest.Epoch
}

// A result is a step's. It has no output if the step had nothing to do.
type result struct {
	stop   graph.Stop
	output *compute.Output
}

// StartRun returns the next run of a lagging node, or nil if it can make no step now. now is the present time,
// and held lists the epochs of the snapshots that are in use. It changes nothing that can be seen.
func (m *Machine) StartRun(n *graph.Node, now int64, held []graph.Stop) *Run {
	lane := n.Lane
	if n.Computing || n.Paused() || n.Build == nil && lane.Saving != graph.Saved || !m.lanes.hasWork(n) {
		return nil
	}
	r := &Run{Node: n, lane: lane, unit: n.Unit, due: n.NextDue(), timerSet: n.Due != graph.Never, stepBytes: m.options.StepBytes}
	r.next, r.mergeFirst = m.nodes.stepOf(n, graph.Stop{Now: lane.Now}), lane.Applied < lane.NoStopBefore
	if n.Feeding() {
		r.planFeed(m, now)
	} else {
		r.stops, r.eachEpoch = m.lanes.stopsOf(n, held)
	}
	if r.stops == nil {
		return nil
	}
	r.backlogs = map[catalog.ID]*storage.Log{}
	for input, owner := range lane.Backlogs {
		r.backlogs[input] = m.Store.Log(owner)
	}
	for _, input := range n.Inputs {
		r.inputs = append(r.inputs, input.ID())
	}
	r.aheads = m.lanes.lendAheads(n)
	// Taking a snapshot also settles the last checkpoint, which the state must read from.
	rows := m.Store.Latest()
	if r.feed != nil || r.unit.Flow == nil || r.unit.NeedsRows(&r.next) || r.unit.Probes() {
		rows.Retain()
		r.next.Rows = rows
	}
	for _, state := range r.unit.States {
		state.Lend()
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	n.Computing, lane.Cancel = true, r.cancel
	return r
}

// planFeed gives a node that is being filled its one stop, if it has a step to make.
func (r *Run) planFeed(m *Machine, now int64) {
	n := r.Node
	if !arrangementsLevel(m, n) {
		return // A delta join would list rows by one epoch and read them by another.
	}
	f := &feedStep{Slice: n.Build.Feed.Next(), through: map[catalog.ID]changelog.Epoch{}, frontiers: map[catalog.ID]change.Frontiers{}}
	for _, input := range n.Inputs {
		f.through[input.ID()], f.frontiers[input.ID()] = input.AppliedThrough(m.epoch), input.Frontiers
		if input.Feeding() {
			f.through[input.ID()] = input.Build.Told
		}
	}
	r.next.Unread = len(n.Readers)+len(n.Followers) == 0 && n.History.Log == nil
	f.newest, r.feed = graph.Stop{Epoch: m.epoch, Now: max(now, m.now)}, f
	limit := m.lanes.limit(n)
	if f.Ready || f.Add != nil && (min(r.lane.Recorded, limit) > r.lane.Applied || n.HasUnheard()) {
		r.stops = []graph.Stop{{Epoch: limit, Now: f.newest.Now}}
	}
}

// Compute makes the run's steps. It ends early, between two of them, once enough says so.
// workers and yield are as in incremental.Step.
func (r *Run) Compute(workers int, yield func(), enough func() bool) {
	r.next.Workers, r.next.Yield = workers, yield
	if r.feed != nil {
		r.err = r.feedOnce()
		return
	}
	for _, stop := range r.stops {
		if r.eachEpoch && !r.mergeFirst {
			r.err = r.stepThroughEpochs(stop, enough)
		}
		if r.err != nil || r.finished {
			return
		}
		r.err = r.step(stop)
		if r.err != nil || r.finished || enough() {
			return
		}
	}
}

// stepThroughEpochs makes a step for each epoch before a stop that the backlogs have a record of.
func (r *Run) stepThroughEpochs(stop graph.Stop, enough func() bool) error {
	times := map[changelog.Epoch]int64{}
	for _, log := range r.backlogs {
		err := backlog.Read(log, r.from, stop.Epoch-1, func(record backlog.Record) error {
			times[record.Epoch] = record.Now
			return r.ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	for _, epoch := range slices.Sorted(maps.Keys(times)) {
		if err := r.step(graph.Stop{Epoch: epoch, Now: times[epoch]}); err != nil {
			return err
		}
		r.finished = r.finished || enough()
		if r.finished {
			break
		}
	}
	return nil
}

// step takes the backlogs through a stop.
func (r *Run) step(stop graph.Stop) error {
	s := r.next
	s.Epoch, s.Now, s.Flush = stop.Epoch, max(s.Now, stop.Now), stop.Flush
	frontiers, found, err := r.readBacklogs(&s, func(catalog.ID) changelog.Epoch { return stop.Epoch })
	if err != nil {
		return err
	}
	r.from, r.mergeFirst, stop.Now = stop.Epoch, false, s.Now
	if !found && r.due > s.Now && !(s.Flush && r.timerSet) {
		r.results = append(r.results, result{stop: stop})
		return nil
	}
	if err := r.aheads.cover(r.ctx, &s, r.unit, r.backlogs); err != nil {
		return err
	}
	return r.compute(&s, stop, frontiers)
}

// readBacklogs gives a step its inputs, and reports whether there are any. It returns a table's own frontiers after them.
func (r *Run) readBacklogs(s *compute.Step, through func(catalog.ID) changelog.Epoch) (frontiers change.Frontiers, found bool, err error) {
	frontiers, s.Inputs = s.Frontiers, map[catalog.ID]incremental.Input{}
	for _, id := range r.inputs {
		s.Inputs[id] = incremental.Input{}
	}
	for id, log := range r.backlogs {
		var some bool
		if id == r.unit.Object.ID {
			// A table makes a step for each epoch, so this is one record.
			err = backlog.Read(log, r.from, through(id), func(record backlog.Record) error {
				s.Own, frontiers, some = record.Change, record.Frontiers, true
				return nil
			})
		} else {
			s.Inputs[id], some, err = backlog.Merged(log, r.from, through(id), 2*r.stepBytes)
		}
		if err != nil {
			return nil, false, err
		}
		found = found || some
	}
	return frontiers, found, nil
}

func (r *Run) feedOnce() error {
	s := r.next
	s.Epoch, s.Now = r.feed.newest.Epoch, r.feed.newest.Now
	if _, _, err := r.readBacklogs(&s, func(id catalog.ID) changelog.Epoch { return r.feed.through[id] }); err != nil {
		return err
	}
	for id, in := range s.Inputs {
		in.Frontiers = r.feed.frontiers[id]
		s.Inputs[id] = in
	}
	if err := r.feed.Add(r.ctx, &s); err != nil {
		return err
	}
	return r.compute(&s, r.stops[0], s.Frontiers)
}

func (r *Run) compute(s *compute.Step, stop graph.Stop, frontiers change.Frontiers) error {
	out, err := r.unit.Compute(r.ctx, s)
	if err != nil {
		return err
	}
	r.results, r.bytes = append(r.results, result{stop, out}), r.bytes+out.Bytes()
	r.due = out.ExpiryDue
	if out.Advanced {
		r.due, r.timerSet = min(r.due, out.Due), out.Due != graph.Never
	} else {
		out.Frontiers = frontiers
	}
	r.next.First, r.next.Now, r.next.Frontiers = false, s.Now, out.Frontiers
	// The next step would need the rows that this one has yet to store.
	r.finished = r.bytes > r.stepBytes || out.ExpiryFault != nil || r.unit.NeedsRows(s)
	return nil
}

// Entries yields, on the loop, the entries that land the run. Each must be applied before the next is made.
func (r *Run) Entries(m *Machine) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for _, done := range r.results {
			if r.ctx.Err() != nil {
				break
			}
			e := &Entry{Epoch: m.epoch, Now: m.now, Action: &landStep{r, done}}
			if done.output != nil && len(done.output.LateRows) > 0 && r.Node.Build == nil {
				e.Epoch++ // The readers of that log may not lag.
			}
			if !yield(e) {
				return
			}
		}
		yield(&Entry{Epoch: m.epoch, Now: m.now, Action: &endRun{r}})
	}
}

// Cancel gives the run up. It is for the loop.
func (r *Run) Cancel() { r.cancel() }

// Release lets go of all that a run holds, once it has been computed. Applying its last entry does so too.
func (r *Run) Release() {
	if r.unit == nil {
		return
	}
	for _, state := range r.unit.States {
		state.TakeBack(r.ctx.Err() == nil)
	}
	for _, done := range r.results {
		if done.output != nil {
			done.output.Release()
		}
	}
	if r.next.Rows != nil {
		r.next.Rows.Release()
	}
	if r.feed != nil {
		r.feed.Done()
	}
	r.aheads.close()
	r.cancel()
	r.unit, r.results, r.aheads = nil, nil, nil
}

// landStep stores the result of one of a run's steps.
type landStep struct {
	run *Run
	result
}

func (*landStep) prepare(*Machine) error { return nil }

func (a *landStep) emit(m *Machine) error {
	n, lane, stop := a.run.Node, a.run.lane, a.stop
	through := func(catalog.ID) changelog.Epoch { return stop.Epoch }
	lane.Applied, lane.Now, lane.WaitingSince = max(lane.Applied, stop.Epoch), stop.Now, max(lane.WaitingSince, stop.Now)
	if f := a.run.feed; f != nil {
		through, lane.Heard = f.taken, f.through
		stop, lane.NoStopBefore, m.now = f.newest, f.newest.Epoch, max(m.now, f.newest.Now)
	}
	if a.output != nil {
		lane.Saving = graph.Unsaved
		if err := (landing{m: m, node: n, stop: stop}).land(a.output); err != nil {
			return err
		}
	}
	m.lanes.trim(lane, through)
	return nil
}

// endRun takes the node's state back from a run whose steps have been landed, or given up.
type endRun struct{ run *Run }

func (*endRun) prepare(*Machine) error { return nil }

func (a *endRun) emit(m *Machine) error {
	r, n := a.run, a.run.Node
	cancelled, unit := r.ctx.Err() != nil, r.unit
	last := new(compute.Output)
	if count := len(r.results); count > 0 && r.results[count-1].output != nil {
		last = r.results[count-1].output
	}
	if !cancelled && r.err == nil {
		m.lanes.keepAheads(r.lane, r.aheads)
		r.aheads = nil
	}
	r.Release()
	if m.Graph.Node(n.ID()) != n || n.Unit != unit {
		return nil // The node has been dropped or replaced.
	}
	n.Computing, r.lane.Cancel = false, nil
	if cancelled {
		return m.nodes.reopen(n)
	}
	if unit.Flow != nil {
		n.Stats = unit.Flow.Stats()
	}
	if err := m.nodes.refreshUnit(n); err != nil {
		return err
	}
	if r.err != nil {
		return m.nodes.breakDown(n, r.err)
	}
	return m.nodes.mendExpiry(n, last)
}
