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
	var old *sink
	err := s.loop.Do(ctx, func() error {
		n := s.loop.Machine.Graph.Node(obj.ID)
		if n == nil {
			return errSinkGone
		}
		// A full backlog would hold up the sources that the snapshot must catch up with.
		old = s.of(n)
		old.resyncs++
		s.Trim()
		return nil
	})
	if err != nil {
		return nil, err
	}
	defer func() {
		// It fails only if the database has stopped.
		_ = s.loop.Do(context.WithoutCancel(ctx), func() error {
			old.resyncs--
			return nil
		})
	}()
	again := obj.Clone()
	again.ID, again.Home = 0, 0
	spec.Replaces, spec.Eager = obj.ID, true
	job := s.builder.NewJob(again, spec)
	defer job.Close()
	if err := job.Fill(ctx); err != nil {
		return nil, err
	}
	err = job.Finish(ctx, func() (bool, error) {
		if s.loop.Machine.Graph.Node(obj.ID) == nil {
			return true, errSinkGone
		}
		return true, s.succeed(old, job.Node, adjust)
	})
	return job.Warnings, err
}

// succeed gives a sink's new node the old one's definition, and what that knows of the other end, and switches to it.
func (s *Sinks) succeed(old *sink, built *graph.Node, adjust func(*catalog.Object, *graph.Delivery)) error {
	old.stop()
	was, heir := old.node, s.of(built)
	heir.last, heir.session = old.last, old.session
	obj, d := was.Object.Clone(), &built.Delivery
	obj.ID, d.SinkState = built.ID(), was.Delivery.SinkState
	d.Delivered, d.Surplus, d.Snapshot = 0, nil, true
	if was.KeepsBacklog() && !connector.TraitsOf(obj).InsertsOnly {
		d.Dropped = append(slices.Clip(was.Delivery.Dropped), graph.DroppedBacklog{Log: was.ID() + compute.ChangeLog, After: was.Delivery.Delivered})
	}
	adjust(obj, d)
	next := s.loop.Machine.NextCatalog()
	next.Remove(was.ID())
	next.Put(obj)
	return s.loop.Act(&machine.ReplaceSink{Sink: was, Built: built}, next)
}
