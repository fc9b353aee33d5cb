package core

import (
	"context"
	"sync/atomic"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
)

// A sink is the output end of a sink's dataflow. Its backlog is its node's
// log, which a courier delivers and the sequencer trims behind that.
type sink struct {
	// fresh counts the changelog rows of the current step, which workers emit concurrently.
	fresh   atomic.Int64
	courier *courier // nil unless the sink delivers
	// last is closed when the latest courier has stopped.
	last <-chan struct{}
	full bool // its backlog has reached max_backlog
}

// delivery is what a checkpoint keeps of a sink.
type delivery struct {
	// Emitted counts changelog rows.
	Emitted int64 `json:"emitted,omitempty"`
	// Began is the epoch that all of the backfill's output is delivered as.
	Began changelog.Epoch `json:"began,omitempty"`
	// Delivered is the last epoch that the other end is known to have.
	Delivered changelog.Epoch `json:"delivered,omitempty"`
	// Restored is the epoch of the backup that the folder came from, until the sink has been compared with it.
	Restored changelog.Epoch `json:"restored,omitempty"`
	// Identity names the other end's record of progress, and is drawn anew when that is to be
	// ignored. It is random, since a restored folder gives out ids that the lost one has used.
	Identity string `json:"identity,omitempty"`
	// Overtaken says that the sink was paused because the other end is ahead of a restored folder.
	Overtaken bool `json:"overtaken,omitempty"`
	// Abandoned says that the backlog was dropped for a RESYNC that has not finished.
	Abandoned bool `json:"abandoned,omitempty"`
}

// delivers reports whether an object is a sink whose changes go somewhere.
func delivers(obj *catalog.Object) bool {
	return obj.Kind == catalog.Sink && obj.Connector.Options["connector"] != "blackhole"
}

// keepsBacklog reports whether a node's changes are logged for its connector.
func (n *node) keepsBacklog() bool { return delivers(n.obj) && !n.Abandoned && !n.discards() }

func (n *node) discards() bool { return n.backfill != nil && n.backfill.discard }

// count adds changes to the tally, a weight of n or -n as n.
func (k *sink) count(batches []*changelog.Batch) {
	var rows int64
	for _, b := range batches {
		for _, w := range b.Weights {
			rows += max(w, -w)
		}
	}
	k.fresh.Add(rows)
}

// tuneSinks starts and stops couriers to suit the catalog.
func (s *sequencer) tuneSinks() {
	for _, n := range s.logging {
		wanted := n.keepsBacklog() && n.backfill == nil && !n.obj.Paused && !n.obj.Restored
		if k := n.sink.courier; k != nil && (!wanted || k.obj != n.obj) {
			s.stopCourier(n)
		}
		if wanted && n.sink.courier == nil {
			n.Overtaken = false
			n.sink.courier = s.startCourier(n)
		}
	}
	s.holdInputs()
}

func (s *sequencer) stopCourier(n *node) {
	if k := n.sink.courier; k != nil {
		k.stop()
		n.sink.courier, n.Delivered = nil, k.delivered()
	}
}

// watchBacklog notes how far a sink has delivered, and whether its backlog is full.
func (s *sequencer) watchBacklog(n *node) {
	if n.sink.courier != nil {
		n.Delivered = n.sink.courier.delivered()
	}
	if full := n.backfill == nil && n.history.log.Bytes() >= n.policy.MaxBacklog; full != n.sink.full {
		n.sink.full = full
		s.holdInputs()
		s.wake()
	}
}

// holdInputs marks all that feeds a sink whose backlog is full.
func (s *sequencer) holdInputs() {
	var hold func(*node, *sql.Error)
	hold = func(n *node, why *sql.Error) {
		if n.heldBy == nil {
			n.heldBy = why
			for id := range n.reads {
				hold(s.nodes[id], why)
			}
		}
	}
	for _, n := range s.nodes {
		n.heldBy = nil
	}
	for _, n := range s.logging {
		if n.sink.full {
			hold(n, sql.Errorf(sql.InsufficientResources, "the backlog of sink %q is full, so its inputs are paused", n.obj.Name).
				WithHint("Put right what stops the sink (see weir.sinks), raise its max_backlog, or drop the backlog with ALTER SINK %s RESYNC.", n.obj.Name))
		}
	}
}

// stoppage returns why a sink that should deliver has no courier.
func (n *node) stoppage() *sql.Error {
	stopped := func(why string) *sql.Error { return sql.Errorf(sql.ObjectNotInPrerequisiteState, "%s", why) }
	switch {
	case n.Abandoned:
		return stopped("its backlog was dropped for a RESYNC that has not finished").WithHint("Run ALTER SINK %s RESYNC.", n.obj.Name)
	case n.obj.Restored:
		return stopped("it was restored from a backup, and is paused until RESUME takes it over").
			WithHint("Run ALTER SINK %s RESUME, or ALTER SYSTEM RESUME.", n.obj.Name)
	case n.Overtaken:
		return stopped("it had delivered more than the restored backup holds; RESUME repeats those changes, and RESYNC sends a fresh snapshot")
	default:
		return stopped("it is paused").WithHint("Run ALTER SINK %s RESUME.", n.obj.Name)
	}
}

// awaitSinks returns once every sink has delivered the published epoch.
func (c *Core) awaitSinks(ctx context.Context) error {
	snapshot, err := c.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Release()
	for again := true; again && err == nil; {
		var couriers []*courier
		err = c.do(ctx, func(s *sequencer) (err error) {
			couriers, err = s.couriersBehind(snapshot)
			return err
		})
		// A courier that a change of the catalog has replaced returns early, and its successor is asked.
		for again = len(couriers) > 0; len(couriers) > 0 && err == nil; couriers = couriers[1:] {
			err = couriers[0].await(ctx, snapshot.Epoch)
		}
	}
	return err
}

// couriersBehind hurries the couriers that have yet to deliver an epoch, and returns them.
func (s *sequencer) couriersBehind(epoch *Snapshot) (behind []*courier, err error) {
	for id := range epoch.failing {
		if fault := epoch.failingSink(id); fault != nil {
			return nil, fault
		}
	}
	for _, n := range s.sinks {
		switch k := n.sink.courier; {
		case !delivers(n.obj) || n.backfill != nil:
		case k == nil && (n.Abandoned || n.Delivered < min(n.Changed, epoch.Epoch)):
			return nil, sourceError(n.obj, n.stoppage())
		case k != nil && k.delivered() < min(n.Changed, epoch.Epoch):
			k.hurry()
			behind = append(behind, k)
		}
	}
	return behind, nil
}

// failingSink returns the error of a sink that the failing rows of the given view or sink hold up, if there is one.
func (s *Snapshot) failingSink(failing catalog.ID) error {
	for _, obj := range s.Catalog.All() {
		if obj.Kind != catalog.Sink || obj.ID != failing && !s.Catalog.DependsOn(obj, failing) {
			continue
		}
		if err := s.Readable(obj); err != nil {
			return sourceError(obj, err)
		}
	}
	return nil
}

// Resync drops a sink's backlog, and has it send a fresh snapshot.
func (c *Core) Resync(ctx context.Context, sink *catalog.Object, planned *catalog.Catalog) (warnings []*sql.Error, err error) {
	again := sink.Clone()
	again.ID, again.Home, again.Paused = 0, 0, false
	err = c.do(ctx, func(s *sequencer) error {
		n := s.nodes[sink.ID]
		if n == nil {
			return errConflict.WithDetail("The sink was dropped.")
		}
		s.stopCourier(n)
		n.Abandoned, n.sink.full = delivers(sink), false
		return s.define(s.catalog.Clone(), nil)
	})
	if err != nil {
		return nil, err
	}
	b := &backfill{planned: planned, replaces: sink.ID, eager: true, done: newOutcome()}
	err = c.fillAndThen(ctx, again, b, func(s *sequencer, built *node) error {
		old, next := s.nodes[sink.ID], s.catalog.Clone()
		if old == nil {
			return errConflict.WithDetail("The sink was dropped.")
		}
		// Nothing depends on a sink, so the new one simply takes the old one's place.
		built.obj = old.obj.Clone()
		built.obj.ID, built.obj.Paused = again.ID, false
		built.sink.last = old.sink.last
		next.Remove(sink.ID)
		return s.enter(built, next)
	})
	return b.warnings, err
}
