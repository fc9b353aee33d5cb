package core

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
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
	// session names this run of the server to the other end.
	session string
	full    bool // its backlog has reached max_backlog
	// resyncs counts the snapshots that are being made to take the backlog's place.
	resyncs int
	// bequeathed says that such a snapshot's node has taken the log, so that it outlives this one.
	bequeathed bool
}

// delivery is what a checkpoint keeps of a sink.
type delivery struct {
	// Emitted counts changelog rows.
	Emitted int64 `json:"emitted,omitempty"`
	// Began is the epoch that all of the backfill's output is delivered as.
	Began changelog.Epoch `json:"began,omitempty"`
	connector.SinkState
	// Stopped is why the sink waits for its user to resume it.
	Stopped *sql.Error `json:"stopped,omitempty"`
	// Dropped lists the backlogs that a snapshot has replaced. A keyed sink needs their deletions until it has delivered that.
	Dropped []droppedBacklog `json:"dropped,omitempty"`

	// Format 1 set these. Restored is the epoch of the backup that the folder came from, if the sink had yet to connect.
	// Overtaken says that the sink had found its other end ahead, and taken another identity. Abandoned
	// says that the backlog was dropped for a RESYNC that did not finish.
	Restored  changelog.Epoch `json:"restored,omitempty"`
	Overtaken bool            `json:"overtaken,omitempty"`
	Abandoned bool            `json:"abandoned,omitempty"`
}

// A droppedBacklog is the log under an id, after an epoch.
type droppedBacklog struct {
	Log   catalog.ID      `json:"log"`
	After changelog.Epoch `json:"after"`
}

// logOwners lists the ids of a node's logs.
func (n *node) logOwners() (owners []catalog.ID) {
	if n.sink.bequeathed {
		return nil
	}
	for _, d := range n.Dropped {
		owners = append(owners, d.Log)
	}
	return append(owners, n.obj.ID+changeLog)
}

// delivers reports whether an object is a sink whose changes go somewhere.
func delivers(obj *catalog.Object) bool {
	return obj.Kind == catalog.Sink && !connector.TraitsOf(obj).Discards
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

// tuneSinks starts and stops couriers to suit the catalog. Only a change of the catalog calls it.
func (s *sequencer) tuneSinks() {
	for _, n := range s.logging {
		wanted := n.keepsBacklog() && n.backfill == nil && !n.obj.Paused && !n.obj.Restored && n.Stopped == nil
		if k := n.sink.courier; k != nil && (!wanted || k.obj != n.obj) {
			s.stopCourier(n)
		}
		if wanted && n.sink.courier == nil {
			n.sink.courier = s.startCourier(n)
		}
	}
	s.holdInputs()
}

// startSinks is for the end of recovery. It notes how much the folder has of each sink's last session,
// in a change of the catalog: no later epoch may be durable before that is, or it would count as that session's.
func (s *sequencer) startSinks() error {
	found := false
	for _, n := range s.sinks {
		if !delivers(n.obj) {
			continue
		}
		found = true
		if n.Sessions != nil {
			n.EndSession(s.epoch, s.disk.cut)
		} else if err := s.upgradeSink(n); err != nil {
			return err
		}
	}
	if !found {
		return nil
	}
	return s.define(s.catalog.Clone(), nil)
}

// upgradeSink takes up a sink of format 1.
func (s *sequencer) upgradeSink(n *node) error {
	var backlog sink
	if n.history.log != nil {
		err := scanLog(n.history.log, n.Delivered, s.epoch)(func(b *changelog.Batch) error {
			backlog.count([]*changelog.Batch{b})
			return nil
		})
		if err != nil {
			return err
		}
	}
	n.Upgrade(cmp.Or(n.Restored, s.epoch), n.Overtaken || n.Emitted > backlog.fresh.Load())
	n.Restored, n.Overtaken = 0, false
	return nil
}

func (s *sequencer) stopCourier(n *node) {
	if k := n.sink.courier; k != nil {
		k.stop()
		n.sink.courier, n.SinkState = nil, k.sinkState()
	}
}

// watchBacklog notes how far a sink has delivered, and whether its backlog is full.
func (s *sequencer) watchBacklog(n *node) {
	if n.sink.courier != nil {
		n.SinkState = n.sink.courier.sinkState()
	}
	if full := n.backfill == nil && n.sink.resyncs == 0 && n.history.log.Bytes() >= n.policy.MaxBacklog; full != n.sink.full {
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
	case n.Stopped != nil:
		return n.Stopped
	default:
		return stopped("it is paused").WithHint("Run ALTER SINK %s RESUME.", n.obj.Name)
	}
}

// stoppedStatus is stoppage for a status.
func (n *node) stoppedStatus() (State, string) {
	why := n.stoppage()
	if why == n.Stopped {
		return Failed, why.Message + ". " + why.Hint
	}
	return Paused, why.Message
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
		case k == nil && (n.Abandoned || n.Stopped != nil && !n.obj.Paused || n.Delivered < min(n.Changed, epoch.Epoch)):
			return nil, sourceError(n.obj, n.stoppage())
		case k != nil && !k.reached(min(n.Changed, epoch.Epoch)):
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
