package outflow

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/build"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/sql"
)

// Resync gives a sink a fresh snapshot in place of its backlog, and has it take its other end over and make that equal to the snapshot.
func (s *Sinks) Resync(ctx context.Context, obj *catalog.Object, planned *catalog.Catalog) ([]*sql.Error, error) {
	var identity string
	warnings, err := s.rebuild(ctx, obj, build.Spec{Planned: planned}, func(next *catalog.Object, d *graph.Delivery) {
		next.Paused, next.Restored = false, false
		d.Takeover, d.Resync, identity = true, true, d.Identity
	})
	if err != nil {
		return nil, err
	}
	more, err := s.AwaitTakeover(ctx, Takeover{[]string{identity}})
	return append(warnings, more...), err
}

var errSinkGone = commit.ErrConflict.WithDetail("The sink was dropped, or given another snapshot.")

// rebuild fills a second dataflow for a sink, which takes the place of the first under another id. The new one's
// backlog starts with a snapshot. If that fails, the sink is as it was. adjust may change what the new one starts with.
func (s *Sinks) rebuild(ctx context.Context, obj *catalog.Object, spec build.Spec, adjust func(*catalog.Object, *graph.Delivery)) ([]*sql.Error, error) {
	var endExcuse func()
	err := s.loop.Do(ctx, func() error {
		n := s.loop.Machine.Graph.Node(obj.ID)
		if n == nil {
			return errSinkGone
		}
		endExcuse = s.Excuse(n)
		return nil
	})
	if err != nil {
		return nil, err
	}
	defer func() {
		// It fails only if the database has stopped.
		_ = s.loop.Do(context.WithoutCancel(ctx), func() error {
			endExcuse()
			return nil
		})
	}()
	again := obj.Clone()
	again.ID, again.Home, again.Places = 0, 0, nil
	spec.Replaces, spec.Eager = obj.ID, true
	job := s.builder.NewJob(again, spec)
	defer job.Close()
	if err := job.Fill(ctx); err != nil {
		return nil, err
	}
	err = job.Finish(ctx, func() (bool, error) {
		old, built := s.loop.Machine.Graph.Node(obj.ID), job.Node
		if old == nil || old.Object.Home != obj.Home {
			return true, errSinkGone
		}
		s.Succeed(old, built)
		heir := old.Object.Clone()
		heir.ID, heir.Home, heir.Places = built.ID(), 0, nil
		adjust(heir, &built.Delivery)
		next := s.loop.Machine.NextCatalog()
		next.Remove(old.ID())
		next.Put(heir)
		return true, s.loop.Act(&machine.ReplaceSink{Sink: old, Built: built}, next)
	})
	return job.Warnings, err
}

// Excuse keeps a sink's full backlog from holding up the sources that its next dataflow must catch up with, until end is called.
func (s *Sinks) Excuse(n *graph.Node) (end func()) {
	k := s.of(n)
	k.resyncs++
	s.Trim()
	return func() { k.resyncs-- }
}

// Succeed gives a sink's new node what the old one knows of the other end. The new one's backlog starts with a snapshot.
func (s *Sinks) Succeed(was, built *graph.Node) {
	old, heir := s.of(was), s.of(built)
	old.stop()
	heir.last, heir.session = old.last, old.session
	d := &built.Delivery
	d.SinkState = was.Delivery.SinkState
	d.Delivered, d.Surplus, d.Snapshot = 0, nil, true
	// The old backlog's deletions are of no use in rows of another layout.
	sameLayout := graph.SameColumns(was.Object.Columns, built.Object.Columns)
	if was.KeepsBacklog() && !connector.TraitsOf(was.Object).InsertsOnly && sameLayout {
		d.Dropped = append(slices.Clip(was.Delivery.Dropped), graph.DroppedBacklog{Log: was.ID() + compute.ChangeLog, After: was.Delivery.Delivered})
	}
}

// Drained hurries a sink, and reports whether it has delivered its backlog. It fails if the sink cannot.
func (s *Sinks) Drained(n *graph.Node) (bool, error) {
	d := s.of(n).delivery
	switch {
	case !n.Delivers() || d == nil && n.Delivery.Delivered >= n.History.Changed || d != nil && d.reached(n.History.Changed):
		return true, nil
	case d == nil:
		return false, errBacklogStays(n, stoppage(n))
	}
	if _, fault := d.trouble(); fault != nil {
		return false, errBacklogStays(n, fault)
	}
	d.hurry()
	return false, nil
}

func errBacklogStays(n *graph.Node, why error) error {
	return sql.Errorf(sql.ObjectNotInPrerequisiteState, "the columns of sink %q cannot change until it has delivered its backlog", n.Object.Name).
		WithDetail("%v", why)
}
