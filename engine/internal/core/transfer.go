package core

import (
	"context"
	"errors"
	"iter"
	"maps"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner/graft"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A transfer fills a replacement's new operators from the ones that it keeps,
// which go on running in the old view meanwhile.
//
// Each kept node that a new one reads is tapped, and its changes go to a log.
// What it had given before is recited from a checkpoint of its state, or read
// from a snapshot of the view, a slice at a time. The log then follows. Its
// frontiers are held back until the switch, since a row of the log could be late by them.
//
// The old view's state is only read, so a crash or a failure leaves it as it was.
type transfer struct {
	*graft.Graft
	// old is the view that is replaced, and home is where it was stored when the graft was planned.
	old      *node
	home     catalog.ID
	channels []*channel
	// tapped says that the channels have had every change after the epoch tappedAt.
	tapped   bool
	tappedAt changelog.Epoch
	// finishing says that the switch has begun.
	finishing bool
	// release, once the seeds are open, lets go of what they read.
	release func()
	// inputs holds what the next step of the new operators is given.
	inputs map[plan.NodeID]incremental.Input
}

// A channel carries one kept node's rows.
type channel struct {
	*plan.Kept
	owner catalog.ID
	log   *storage.Log // nil once the transfer is over
	// seed yields the rows up to the epoch read, or a nil batch for a pause. It is nil when it has ended, and read then moves through the log.
	seed      func() (*changelog.Batch, error, bool)
	stopSeed  func()
	read      changelog.Epoch
	frontiers frontiers // the last that were passed on
}

// startTransfer readies a backfill to keep operators of the view that it replaces.
func (s *sequencer) startTransfer(b *backfill) error {
	t := b.transfer
	t.old, t.inputs = s.nodes[b.replaces], map[plan.NodeID]incremental.Input{}
	for _, other := range s.backfills {
		if other.backfill.transfer != nil && other.backfill.replaces == b.replaces {
			return sql.Errorf(sql.ObjectInUse, "materialized view %q is being replaced by another statement", t.old.obj.Name)
		}
	}
	for _, leaf := range t.Leaves() {
		owner := s.catalog.NewID() + changeLog
		t.channels = append(t.channels, &channel{Kept: leaf, owner: owner, log: s.store.Log(owner)})
	}
	return nil
}

// seeded reports whether the new operators have all that came before the logs.
func (t *transfer) seeded() bool {
	for _, c := range t.channels {
		if c.seed != nil {
			return false
		}
	}
	return t.release != nil
}

// transferSlice gives a node its next share of the kept rows, and reports whether it then has them all.
// An error is a reason to give the replacement up.
func (s *sequencer) transferSlice(n *node) (current bool, refusal error) {
	t := n.backfill.transfer
	switch {
	case t == nil:
		return true, nil
	case t.old.Broken != nil:
		return false, t.old.Broken
	case t.release == nil:
		return false, s.openSeeds(t)
	case !t.seeded():
		return false, s.seedSlice(n, t)
	}
	current = true
	for _, c := range t.channels {
		current = s.logSlice(n, t, c) && current
	}
	return current, nil
}

// openSeeds taps the old view, and once a checkpoint is no older than that, starts reading what came before.
func (s *sequencer) openSeeds(t *transfer) error {
	if !t.tapped {
		if err := s.tap(t); err != nil {
			return err
		}
	}
	if d := &s.disk; d.committed != nil || d.checkpointed < t.tappedAt {
		d.wanted = d.wanted || d.cut < t.tappedAt
		return nil
	}
	config, err := s.flowConfig(t.old.obj)
	if err != nil {
		return err
	}
	frozen, rows := s.store.Frozen(), s.latest()
	rows.Retain()
	t.release = func() {
		frozen.Close()
		rows.Release()
	}
	config.Places = places(t.old.obj, t.old.plan, frozen.State)
	for _, c := range t.channels {
		oldPlan := t.old.plan
		read := func(yield func(*changelog.Batch) error) error {
			emit, pause := func(_ int, b *changelog.Batch) error { return yield(b.Clone()) }, func() error { return yield(nil) }
			return incremental.Recite(context.Background(), oldPlan, c.Kept, config, emit, pause)
		}
		if c.read = s.disk.checkpointed; c.FromRows {
			c.read, read = s.epoch, func(yield func(*changelog.Batch) error) error {
				_, err := rows.Scan(t.home, storage.Scan{}, yield)
				return err
			}
		}
		c.seed, c.stopSeed = iter.Pull2(batchesOf(read))
	}
	s.wake()
	return nil
}

// tap lays the old view's dataflow out again, over the same state, with the kept nodes' changes going to the logs too.
func (s *sequencer) tap(t *transfer) error {
	config, err := s.flowConfig(t.old.obj)
	if err != nil {
		return err
	}
	config.Places, config.Taps = places(t.old.obj, t.old.plan, s.store.State), map[plan.NodeID]incremental.Emitter{}
	for _, c := range t.channels {
		config.Taps[c.Node] = func(_ int, b *changelog.Batch) error {
			if c.log != nil {
				c.log.Append(s.epoch, b)
			}
			return nil
		}
	}
	flow, err := incremental.New(t.old.plan, config)
	if err == nil {
		t.old.flow, t.tapped, t.tappedAt = flow, true, s.epoch
	}
	return err
}

var errEnoughRead = errors.New("no more is to be read")

// batchesOf yields what read passes on, and then its error if it has one.
func batchesOf(read func(func(*changelog.Batch) error) error) iter.Seq2[*changelog.Batch, error] {
	return func(yield func(*changelog.Batch, error) bool) {
		err := read(func(b *changelog.Batch) error {
			if !yield(b, nil) {
				return errEnoughRead
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnoughRead) {
			yield(nil, err)
		}
	}
}

func (s *sequencer) seedSlice(n *node, t *transfer) error {
	s.enqueue(n)
	for _, c := range t.channels {
		var batches []*changelog.Batch
		for turn, size := 0, 0; c.seed != nil && turn < sliceBatches && size < s.options.stepBytes()/len(t.channels); turn++ {
			b, err, ok := c.seed()
			switch {
			case err != nil:
				return err
			case !ok:
				c.seed = nil
			case b != nil:
				batches, size = append(batches, b), size+b.Size()
			}
		}
		n.backfill.rowsRead += int64(rowsIn(batches))
		t.inputs[c.Node] = incremental.Input{Batches: batches}
	}
	if t.seeded() {
		t.release()
		t.release = func() {}
	}
	return nil
}

// epochsPerSlice is the least that a slice takes from a log. It is more than a turn adds, so the reading catches up.
const epochsPerSlice = 4

// logSlice gives a node some whole epochs of a log, and reports whether they are all that there is.
func (s *sequencer) logSlice(n *node, t *transfer, c *channel) (all bool) {
	c.log.Trim(c.read)
	size, limit, latest := c.log.Bytes(), s.options.stepBytes(), c.frontiers
	if t.finishing {
		latest = t.old.flow.Frontiers(c.Node)
	}
	if size == 0 && maps.Equal(latest, c.frontiers) {
		return true
	}
	var in incremental.Input
	if all = size <= int64(limit) || s.epoch-c.read <= epochsPerSlice; all {
		in.Frontiers, c.frontiers = latest, latest
	}
	in.More = func(yield func([]*changelog.Batch) error) error {
		from, through, taken := c.read, s.epoch, 0
		err := c.log.Read(from, through, func(epoch changelog.Epoch, b *changelog.Batch) error {
			if !all && taken > limit && epoch > max(c.read, from+epochsPerSlice) {
				through = epoch - 1
				return errEnoughRead
			}
			c.read, taken = epoch, taken+b.Size()
			return yield([]*changelog.Batch{b})
		})
		if c.read = through; errors.Is(err, errEnoughRead) {
			return nil
		}
		return err
	}
	t.inputs[c.Node] = in
	s.enqueue(n)
	return all
}

// takeInputs returns the kept rows for a step of the new operators.
func (t *transfer) takeInputs() (inputs map[plan.NodeID]incremental.Input) {
	if t != nil && len(t.inputs) > 0 {
		inputs, t.inputs = t.inputs, map[plan.NodeID]incremental.Input{}
	}
	return inputs
}

// finishTransfer brings a node that has been filled level with the operators that it keeps.
func (s *sequencer) finishTransfer(n *node) error {
	n.backfill.transfer.finishing = true
	for current := false; !current && n.Broken == nil; {
		var refusal error
		if current, refusal = s.transferSlice(n); refusal != nil {
			return refusal
		}
		s.flushing = true
		s.outdate()
		if s.enqueue(n); s.check(s.runReady()) != nil {
			return s.stopCause()
		}
	}
	return nil
}

// close ends the transfer. Its logs are dropped with the node's other owners.
func (t *transfer) close() {
	for _, c := range t.channels {
		if c.log = nil; c.stopSeed != nil {
			c.stopSeed()
		}
	}
	if t.release != nil {
		t.release()
		t.release = func() {}
	}
}
