package machine

import (
	"container/heap"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/storage"
)

// A stepper carries one entry's changes through the nodes that they reach, and no others.
type stepper struct {
	m     *Machine
	entry *Entry
	// waiting holds the tasks that have not run, and ready has the same with the lowest rank on top.
	waiting map[*graph.Node]*task
	ready   byRank
	// cleanups let go of the results that readers may need until the end of the step.
	cleanups []func()
	// differences holds those of the views that the entry has replaced, until they are logged.
	differences map[*graph.Node]change.Change
	wave        []*task
	// tasks has the present step's first, and then those that can be used again.
	tasks []*task
	used  int
}

// A task is one node's part in a step.
type task struct {
	node *graph.Node
	// own and frontiers are what a table or source has been given. inbox has what the node's inputs have passed on.
	own       change.Change
	frontiers change.Frontiers
	inbox     []delivery

	step compute.Step
	// inputs is the step's, if the node has any.
	inputs map[catalog.ID]incremental.Input
	// rows and spooled measure the input.
	rows    int
	spooled int64
	// buffered is what the dataflow kept of its buffers before.
	buffered int64

	// The task has run if it has an output or an error, or has overrun.
	output  *compute.Output
	err     error
	overran bool
}

// reset empties a task, and keeps its memory.
func (t *task) reset() {
	clear(t.inbox)
	clear(t.inputs)
	*t = task{inbox: t.inbox[:0], inputs: t.inputs}
}

type delivery struct {
	from   catalog.ID
	change change.Change
}

func (s *stepper) begin(e *Entry) { s.entry = e }

func (s *stepper) end() {
	for _, release := range s.cleanups {
		release()
	}
	clear(s.cleanups)
	for _, t := range s.tasks[:s.used] {
		t.reset()
	}
	s.used = 0
	s.entry, s.cleanups = nil, s.cleanups[:0]
}

// taskOf returns a node's task, and queues one if it has none.
func (s *stepper) taskOf(n *graph.Node) *task {
	t := s.waiting[n]
	if t == nil {
		if s.used == len(s.tasks) {
			s.tasks = append(s.tasks, &task{inputs: map[catalog.ID]incremental.Input{}})
		}
		t = s.tasks[s.used]
		s.used++
		t.node, t.frontiers = n, n.Frontiers
		s.waiting[n] = t
		s.m.savedNodes.touch(n)
		heap.Push(&s.ready, t)
	}
	return t
}

// enqueue gives a node a step even if it has no input.
func (s *stepper) enqueue(n *graph.Node) { s.taskOf(n) }

// give hands a table or source its input, and the frontiers after that.
func (s *stepper) give(n *graph.Node, c change.Change, frontiers change.Frontiers) {
	t := s.taskOf(n)
	t.own, t.frontiers = c, frontiers
}

// deliver hands a node a change of one of its inputs.
func (s *stepper) deliver(n *graph.Node, from catalog.ID, c change.Change) {
	t := s.taskOf(n)
	t.inbox = append(t.inbox, delivery{from, c})
}

// run runs each node that has a task, after all that it reads. Nodes of one rank do not read each other, and make a wave.
func (s *stepper) run() error {
	for len(s.ready) > 0 {
		wave := s.wave[:0]
		for rank := s.ready[0].node.Rank; len(s.ready) > 0 && s.ready[0].node.Rank == rank; {
			t := heap.Pop(&s.ready).(*task)
			delete(s.waiting, t.node)
			wave = append(wave, t)
		}
		err := s.runWave(wave)
		clear(wave)
		s.wave = wave
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *stepper) runWave(wave []*task) error {
	wave = slices.DeleteFunc(wave, func(t *task) bool {
		if t.node.Lane != nil {
			s.m.lanes.postpone(t)
		}
		return t.node.Lane != nil
	})
	for len(wave) > 0 {
		for _, t := range wave {
			s.prepare(t)
		}
		done := s.computeSome(wave)
		for _, t := range wave[:done] {
			if err := s.finish(t); err != nil {
				return err
			}
		}
		wave = wave[done:]
	}
	return nil
}

// prepare gathers all that a task's step reads, so that it can run on another goroutine.
func (s *stepper) prepare(t *task) {
	m, n := s.m, t.node
	if t.step.Catalog == nil {
		t.step = m.nodes.stepOf(n, graph.Stop{Epoch: m.epoch, Now: m.now, Flush: s.entry.Flush})
		t.step.Own = t.own
		t.step.Unread = len(n.Readers)+len(n.Followers) == 0 && n.History.Log == nil
		t.measure(t.own)
		if t.own.Truncates {
			t.spooled += m.Store.Latest().Count(n.Object.StoredAt()) * truncatedRowBytes
		}
		t.gatherInputs()
		s.shareJoins(t)
	}
	if n.Unit.NeedsRows(&t.step) || n.Unit.Probes() {
		t.step.Rows = m.Store.Latest()
	}
	if n.Unit.Flow != nil {
		t.buffered = n.Unit.Flow.Buffered()
	}
}

// shareJoins gives a task those of its node's shared joins whose tables have changed.
// A node may have a second task in a step, which must not take the same change again.
func (s *stepper) shareJoins(t *task) {
	for id, share := range s.m.Graph.Shares(t.node) {
		tables := t.node.Unit.Plan.Nodes[id].Op.(*plan.DeltaJoin).Tables
		changed := func(table plan.JoinedTable) bool {
			return slices.ContainsFunc(t.inbox, func(d delivery) bool { return d.from == table.Relation })
		}
		if !slices.ContainsFunc(tables, changed) {
			continue
		}
		if t.step.Shares == nil {
			t.step.Shares = map[plan.NodeID]compute.Share{}
		}
		t.step.Shares[id] = share
		s.cleanups = append(s.cleanups, share.Join.EndStep)
	}
}

// truncatedRowBytes is what each stored row counts for in the size of a truncation.
const truncatedRowBytes = 64

func (t *task) gatherInputs() {
	if len(t.node.Inputs) == 0 {
		return
	}
	t.step.Inputs = t.inputs
	for _, input := range t.node.Inputs {
		in := incremental.Input{Frontiers: input.Frontiers}
		for _, d := range t.inbox {
			if d.from == input.ID() {
				d.change.AddTo(&in)
				t.measure(d.change)
			}
		}
		t.step.Inputs[input.ID()] = in
	}
}

func (t *task) measure(c change.Change) {
	t.rows += change.CountRows(c.Rows)
	if c.Spool != nil {
		t.spooled += c.Spool.Bytes
	}
}

// A wave is worth the cost of waking other goroutines if it has this many rows, or this many tasks.
const (
	parallelRows  = 256
	parallelTasks = 16
)

// computeSome computes a wave's first tasks, until their outputs fill the memory that they have, and returns their number.
func (s *stepper) computeSome(wave []*task) int {
	options := &s.m.options
	rows, mayTakeLong := 0, false
	for _, t := range wave {
		rows, mayTakeLong = rows+t.rows, mayTakeLong || t.node.Unit.MayTakeLong(&t.step)
	}
	if len(wave) == 1 && !mayTakeLong {
		wave[0].compute(nil)
		return 1
	}
	workers := 1
	if rows >= parallelRows || len(wave) >= parallelTasks {
		workers = min(options.Workers, len(wave))
	}
	var next, bytes atomic.Int64
	work := func() {
		for bytes.Load() <= int64(options.OutputBytes) {
			i := int(next.Add(1)) - 1
			if i >= len(wave) {
				return
			}
			if out := wave[i].compute(s.entry.Limit); out != nil {
				bytes.Add(int64(out.Bytes()))
			}
		}
	}
	setComputing(wave, true)
	options.Computing(func() {
		var helpers sync.WaitGroup
		for range workers - 1 {
			helpers.Go(work)
		}
		work()
		helpers.Wait()
	})
	setComputing(wave, false)
	return min(int(next.Load()), len(wave))
}

func setComputing(wave []*task, computing bool) {
	for _, t := range wave {
		t.node.Computing = computing
	}
}

// compute makes the task's step. If the limit cuts that short, it leaves the node's state as it was.
func (t *task) compute(limit Limit) *compute.Output {
	unit := t.node.Unit
	if limit == nil || !unit.MayTakeLong(&t.step) {
		t.output, t.err = unit.Compute(context.Background(), &t.step)
		return t.output
	}
	ctx, end := limit.Begin(t.node.ID(), t.spooled)
	defer end()
	if ctx == nil {
		return t.compute(nil)
	}
	if ctx.Err() != nil {
		t.overran = true
		return nil
	}
	for _, state := range unit.States {
		state.Begin()
	}
	t.output, t.err = unit.Compute(ctx, &t.step)
	t.overran = t.err != nil && (ctx.Err() != nil || errors.Is(t.err, storage.ErrTooLarge))
	if t.overran {
		t.err = nil
	}
	for _, state := range unit.States {
		if t.overran {
			t.err = errors.Join(t.err, state.Rollback())
		} else {
			state.Commit()
		}
	}
	return t.output
}

// statsRows is the size of a step after which a node's counters are copied, for those who ask during the next.
const statsRows = changelog.BatchRows

// finish acts on the result of a task.
func (s *stepper) finish(t *task) error {
	m, n := s.m, t.node
	switch {
	case t.overran && t.err != nil:
		return t.err
	case t.overran:
		return m.lanes.overran(t)
	case t.err != nil:
		return m.nodes.breakDown(n, t.err)
	}
	if t.output.HasSpools() {
		s.cleanups = append(s.cleanups, t.output.Release)
	}
	if flow := n.Unit.Flow; flow != nil {
		if t.rows >= statsRows {
			n.Stats = flow.Stats()
		}
		if flow.Buffered() > t.buffered {
			m.nodes.shedBuffers(n)
		}
	}
	if !t.output.Advanced {
		t.output.Frontiers = t.frontiers
	}
	l := landing{m: m, node: n, stop: graph.Stop{Epoch: m.epoch, Now: m.now}}
	if err := l.land(t.output); err != nil {
		return err
	}
	return m.nodes.mendExpiry(n, t.output)
}

// byRank is a heap of tasks with the lowest rank on top.
type byRank []*task

func (h byRank) Len() int           { return len(h) }
func (h byRank) Less(i, j int) bool { return h[i].node.Rank < h[j].node.Rank }
func (h byRank) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *byRank) Push(t any)        { *h = append(*h, t.(*task)) }
func (h *byRank) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return t
}
