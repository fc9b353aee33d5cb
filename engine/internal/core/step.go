package core

import (
	"container/heap"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// apply carries a record's changes through every view that they reach, and no
// other. Live steps and replay both come through here. An error is a disk fault.
func (s *sequencer) apply(r *record) error {
	s.epoch, s.now, s.flushing = r.Epoch, r.Now, r.Flush
	s.outdate()
	for _, in := range r.Inputs {
		if err := s.applyInput(s.nodes[in.ID], in); err != nil {
			return err
		}
	}
	for _, raise := range r.Raises {
		s.applyRaise(raise)
	}
	if r.also != nil {
		if err := r.also(); err != nil {
			return err
		}
	}
	if r.Flush {
		s.timed.through(never, s.enqueue)
	} else {
		s.timed.through(s.now, s.enqueue)
	}
	return s.runReady()
}

func (s *sequencer) applyInput(n *node, in *input) error {
	for _, mark := range in.Marks {
		n.Position.Apply(mark)
		s.shown.sources = nil
	}
	if slices.Contains(rejectLogs, n.obj) {
		for _, b := range in.batches {
			s.account(in.ID, withWidth(b, n.types)) // format 1 had fewer columns
		}
	}
	c := in.change(n.obj)
	n.countTaken(c.all)
	history, err := s.historyOf(n, in)
	if err != nil {
		return err
	}
	if in.Truncate {
		if c, err = s.truncated(n, c.all[slices.Max(in.truncations()):]); err != nil {
			return err
		}
	}
	c.history = history
	if in.Clock != nil {
		n.Clock = in.Clock
		c.moved = n.setFrontiers(frontiers{timeColumn(n.obj): eventtime.Frontier(n.Clock.Watermark, n.obj.Watermark.Lateness)})
	}
	return s.emit(n, c)
}

// A change is what one step does to a node's rows.
type change struct {
	// all is punctual and the rows that are behind the watermark, which behind has or, from a journal of format 1, tardy.
	all, punctual, tardy []*changelog.Batch
	behind               []incremental.Behind
	// more, unless nil, yields the rows of a change that is too large for memory.
	more incremental.Slices
	// moved says that a frontier has.
	moved bool
	// history, unless nil, has a table's changes in the order that they were made, with those that cancel.
	history []incremental.Segment
}

func (c change) empty() bool { return len(c.all) == 0 && c.more == nil && c.history == nil }

// each yields all of a change's rows.
func (c change) each(yield func([]*changelog.Batch) error) error {
	if err := yield(c.all); err != nil || c.more == nil {
		return err
	}
	return c.more(yield)
}

func changeOf(batches []*changelog.Batch) change { return change{all: batches, punctual: batches} }

func (n *node) setFrontiers(next frontiers) (moved bool) {
	if moved = !maps.Equal(n.Frontiers, next); moved {
		n.Frontiers = maps.Clone(next)
	}
	return moved
}

// emit stores a node's changes and passes them to its readers.
func (s *sequencer) emit(n *node, c change) (err error) {
	stored := c
	if n.expiry != nil {
		if stored, err = s.expire(n, c); err != nil {
			return err
		}
		if n.policy.TTLRetract {
			c = stored
		}
	}
	if stored.empty() && c.empty() && !c.moved {
		return nil
	}
	err = stored.each(func(batches []*changelog.Batch) error { return n.keep(batches...) })
	if err == nil {
		err = s.markRows(n, c, stored)
	}
	if err == nil {
		err = s.rememberAll(n, c)
	}
	s.tell(n, stored, c)
	return err
}

// tell passes the changes of a node's stored rows to its indexes, and c to its other readers.
func (s *sequencer) tell(n *node, stored, c change) {
	for _, reader := range n.readers {
		seen := c
		if reader.obj.Kind == catalog.Index {
			seen = change{all: stored.all, punctual: stored.all, more: stored.more}
		}
		reader.noteHistory(n, seen)
		s.pass(reader, n, seen)
	}
}

// keep stores a node's output. Workers may call it concurrently.
func (n *node) keep(batches ...*changelog.Batch) error {
	if n.obj.Kind == catalog.Sink && !n.discards() {
		n.sink.count(batches)
	}
	if n.rows == nil || len(batches) == 0 {
		return nil
	}
	return n.rows.Apply(batches...)
}

func (s *sequencer) deliver(n *node, from catalog.ID, batches []*changelog.Batch, behind ...incremental.Behind) {
	n.inbox[from] = append(n.inbox[from], batches...)
	if len(behind) > 0 {
		n.behind[from] = append(n.behind[from], behind...)
	}
	s.enqueue(n)
}

func (s *sequencer) enqueue(n *node) {
	if !n.queued {
		n.queued = true
		heap.Push(&s.ready, n)
	}
}

// runReady runs each node that has input, after all that it reads.
func (s *sequencer) runReady() error {
	defer s.closeSpools()
	for len(s.ready) > 0 {
		n := heap.Pop(&s.ready).(*node)
		err := s.runNode(n)
		clear(n.inbox)
		clear(n.overflow)
		clear(n.histories)
		clear(n.behind)
		leftOut := n.leftOut
		n.queued, n.leftOut = false, nil
		if err == nil && leftOut != nil {
			err = s.logLeftOut(n, leftOut) // only now, since the node may read that log itself
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *sequencer) runNode(n *node) error {
	if n.obj.Kind == catalog.Index {
		return s.runIndex(n)
	}
	if n.flow == nil || n.Broken != nil {
		return s.emit(n, change{}) // only its ttl can be due
	}
	buffered := n.flow.Buffered()
	err := s.advance(n)
	if n.flow.Buffered() > buffered {
		s.shedBuffers(n)
	}
	return err
}

// dataflowFault returns why a dataflow's step has failed, or nil if the fault is the server's.
// A SQL error, damaged state or a bug would come again on replay, so it is the dataflow's own.
func dataflowFault(err error) *sql.Error {
	if crash, panicked := errors.AsType[*incremental.PanicError](err); panicked {
		return sql.Errorf(sql.InternalError, "internal error: %v", crash.Value)
	}
	if damage, damaged := errors.AsType[*storage.DamageError](err); damaged {
		return sql.Errorf(damage.SQLState(), "%v", damage)
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return sql.Errorf(sql.QueryCanceled, "%v", err)
	}
	if fault, ok := errors.AsType[*sql.Error](err); ok && !isDiskFault(fault) {
		return fault
	}
	return nil
}

// breakDown stops a dataflow whose step has failed, or returns the fault if it is the server's.
func (s *sequencer) breakDown(n *node, err error) error {
	fault := dataflowFault(err)
	if fault == nil {
		return err
	}
	s.options.Logger.Error("a dataflow has stopped", "name", n.obj.Name, "cause", err)
	n.Broken, n.Due, s.shown.failing = fault, never, nil
	s.setTimer(n)
	return nil
}

func (s *sequencer) runIndex(n *node) error {
	take := func(batches []*changelog.Batch) error {
		if n.backfill != nil {
			n.backfill.noteKeys(n.obj, batches)
		}
		return s.emit(n, changeOf(batches))
	}
	if more := n.overflow[n.obj.On]; more != nil {
		if err := more(take); err != nil {
			return err
		}
	}
	return take(n.inbox[n.obj.On])
}

func isDiskFault(e *sql.Error) bool {
	return e.Code == sql.IOError || e.Code == sql.DataCorrupted || e.Code == sql.DiskFull
}

// context returns what may interrupt a node's step: only the creator of a node that is being built.
func (n *node) context() context.Context {
	if n.backfill != nil && n.backfill.creator != nil {
		return n.backfill.creator
	}
	return context.Background()
}

// advance makes one step of a node's dataflow.
func (s *sequencer) advance(n *node) error {
	step := incremental.Step{Epoch: s.epoch, Now: s.now, First: !n.Started, Flush: s.flushing, Inputs: map[catalog.ID]incremental.Input{}}
	step.WantBehind = n.obj.Kind == catalog.MaterializedView && !n.obj.RetractsExpired()
	for id := range n.reads {
		step.Inputs[id] = incremental.Input{
			Batches: n.inbox[id], Behind: n.behind[id], More: n.overflow[id], History: n.histories[id], Frontiers: frontiersFor(n, s.nodes[id]),
		}
	}
	s.presentLogs(n, step.Inputs)
	if err := s.markRaised(n); err != nil {
		return err
	}
	if n.backfill != nil {
		step.Kept = n.backfill.transfer.takeInputs()
	}
	// With nobody else to tell and nothing to cancel, the workers store their own output.
	output := collector{sequencer: s, types: n.types, appendOnly: n.plan.Root().AppendOnly, guard: s.store.Fits}
	if len(n.readers) == 0 && n.history.log == nil && n.expiry == nil && n.plan.Root().AppendOnly {
		output.direct = n
	}
	result, err := n.flow.Advance(n.context(), step, output.take)
	if err != nil {
		return s.breakDown(n, err)
	}
	n.Started, n.Due, n.leftOut = true, result.Due, result.LeftOut
	s.setTimer(n)
	for _, f := range result.Failures {
		if err := s.countFailure(n, f.Code, f.Message, f.Rows); err != nil {
			return err
		}
	}
	if output.direct != nil && output.bytes > 0 {
		n.Changed, n.Since = s.epoch, s.epoch
	}
	c := output.net().withBehind(result.Behind)
	c.moved = n.setFrontiers(result.Frontiers)
	err = s.emit(n, c)
	n.Emitted += n.sink.fresh.Swap(0)
	return err
}

// frontiersFor returns an input's frontiers as a reader may see them.
func frontiersFor(reader, input *node) frontiers {
	seen := laterFrontiers(input.Frontiers, reader.Raised[input.obj.ID])
	if reader.backfill != nil && reader.backfill.unfinished(input) {
		seen = reader.backfill.frontiers(input)
	}
	if reader.policy.NoLateness {
		seen = maps.Clone(seen)
		for column, f := range seen {
			seen[column] = changelog.Frontier{Close: f.Close, Seal: f.Close}
		}
	}
	return seen
}
