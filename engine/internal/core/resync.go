package core

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// Resync gives a sink a fresh snapshot in place of its backlog, and has it take its other end over and make that equal to the snapshot.
func (c *Core) Resync(ctx context.Context, sink *catalog.Object, planned *catalog.Catalog) (warnings []*sql.Error, err error) {
	b := &backfill{planned: planned}
	var identity string
	err = c.rebuildSink(ctx, sink, b, func(n *node) {
		n.obj.Paused, n.obj.Restored = false, false
		n.Takeover, n.Resync, identity = true, true, n.Identity
	})
	if err != nil {
		return nil, err
	}
	warnings, err = c.AwaitTakeover(ctx, Takeover{[]string{identity}})
	return append(b.warnings, warnings...), err
}

// rebuildSink fills a second dataflow for a sink, which takes the place of the first under another id. The
// new one's backlog starts with a snapshot. If that fails, the sink is as it was. adjust may change the new node.
func (c *Core) rebuildSink(ctx context.Context, sink *catalog.Object, b *backfill, adjust func(*node)) error {
	var old *node
	err := c.do(ctx, func(s *sequencer) error {
		if old = s.nodes[sink.ID]; old == nil {
			return errSinkGone
		}
		// A full backlog would hold up the sources that the snapshot must catch up with.
		old.sink.resyncs++
		s.trimHistories()
		return nil
	})
	if err != nil {
		return err
	}
	defer func() {
		// It fails only if the database has stopped.
		_ = c.do(context.WithoutCancel(ctx), func(*sequencer) error {
			old.sink.resyncs--
			return nil
		})
	}()
	again := sink.Clone()
	again.ID, again.Home = 0, 0
	b.replaces, b.eager, b.done = sink.ID, true, newOutcome()
	return c.fillAndThen(ctx, again, b, func(s *sequencer, built *node) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if s.nodes[sink.ID] == nil {
			return errSinkGone
		}
		s.succeed(old, built)
		adjust(built)
		return s.switchSink(old, built)
	})
}

var errSinkGone = errConflict.WithDetail("The sink was dropped, or given another snapshot.")

// succeed gives a sink's new node the old one's definition, and what that knows of the other end.
func (s *sequencer) succeed(old, built *node) {
	s.stopCourier(old)
	id := built.obj.ID
	built.obj, built.policy = old.obj.Clone(), old.policy
	built.obj.ID = id
	built.sink.last, built.sink.session = old.sink.last, old.sink.session
	built.SinkState = old.SinkState
	built.Delivered, built.Surplus, built.Snapshot = 0, nil, true
	if old.keepsBacklog() && !connector.TraitsOf(old.obj).InsertsOnly {
		built.Dropped = append(slices.Clip(old.Dropped), droppedBacklog{old.obj.ID + changeLog, old.Delivered})
		old.sink.bequeathed = true
	}
}

// switchSink makes the epoch in which a sink's new node takes the old one's place. Nothing depends on a sink.
func (s *sequencer) switchSink(old, built *node) error {
	announced, err := s.lateRowsOf(old.obj.ID)
	if err == nil {
		err = s.inheritMarks(old, built)
	}
	for _, table := range []*catalog.Object{rowMarks, raiseDecisions} {
		if err == nil {
			err = s.moveRows(table, ownedBy(old.obj.ID), built.obj.ID)
		}
	}
	if err != nil {
		return s.check(err)
	}
	built.backfill, built.Raised = nil, raisesAmong(old.Raised, built.peers)
	built.Changed, built.Began, built.Since = s.epoch+1, s.epoch+1, 0
	next := s.catalog.Clone()
	next.Remove(old.obj.ID)
	next.Put(built.obj)
	return s.defineWith(next, nil, func() error { return s.announceNewLateRows(built, announced) })
}

// announceNewLateRows is announceLateRows less the rows that the log's readers have heard of from the node's predecessor.
func (s *sequencer) announceNewLateRows(n *node, announced []lateRow) error {
	defer s.outdate() // the step has yet to store other rows
	type identity struct {
		input, time, weight int64
		data                string
	}
	known := map[identity]int{}
	for _, r := range announced {
		known[identity{int64(r.input), r.time, r.weight, string(r.data.Bytes)}]++
	}
	_, err := s.latest().Scan(LateRows.ID, storage.Scan{Range: ownedBy(n.obj.ID)}, func(b *changelog.Batch) error {
		fresh := selectWhere(b, func(row int) bool {
			v := b.Row(row)
			id := identity{v[lateInputColumn].Word, v[lateTimeColumn].Word, v[lateDiffColumn].Word, string(v[lateDataColumn].Bytes)}
			known[id]--
			return known[id] < 0
		})
		if fresh.Len() > 0 {
			c := changeOf([]*changelog.Batch{fresh})
			s.tell(s.nodes[LateRows.ID], c, c)
		}
		return nil
	})
	return err
}
