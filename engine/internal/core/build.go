package core

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/sql"
)

// Build gives a new view, sink or index an id, fills it from the existing rows
// and messages of its inputs while all else keeps running, and adds it to the
// catalog. It returns when the object is durable and has caught up. If it fails
// or ctx ends, nothing is left of the object.
//
// planned is the catalog that obj was planned against: the build fails if what
// it reads has changed. also, unless nil, edits the catalog in the epoch that
// adds obj, and may refuse it.
func (c *Core) Build(ctx context.Context, obj *catalog.Object, planned *catalog.Catalog, also Edit) (warnings []*sql.Error, err error) {
	if err := c.store.Room(); err != nil {
		return nil, err
	}
	b := &backfill{planned: planned, also: also, done: newOutcome(), creator: ctx}
	if obj.Kind == catalog.Sink && !policy.Of(obj).Snapshot {
		// What its sources hold now is among the rows that it leaves out.
		b.eager, b.discard = true, true
		err = c.fillAndThen(ctx, obj, b, func(s *sequencer, n *node) error { return s.enter(n, s.catalog.Clone()) })
		return b.warnings, err
	}
	if b.warnings, err = c.warnOfRestamping(obj); err != nil {
		return nil, err
	}
	if err = c.fill(ctx, obj, b); err == nil {
		warnings, err = c.catchUp(ctx, obj, b.sources)
	}
	if ctx.Err() != nil && err != nil {
		return nil, errors.Join(err, c.withdraw(context.WithoutCancel(ctx), obj))
	}
	if err != nil {
		return nil, err
	}
	return append(b.warnings, warnings...), nil
}

// fill runs a backfill to its end.
func (c *Core) fill(ctx context.Context, obj *catalog.Object, b *backfill) error {
	if err := c.do(ctx, func(s *sequencer) error { return s.startBackfill(obj, b) }); err != nil {
		return err
	}
	return c.await(ctx, b.done)
}

// catchUp waits until a new object has all that its sources hold, and returns
// what its creator should know. A source that has failed is only a warning:
// the object is as fresh as any other that reads it.
func (c *Core) catchUp(ctx context.Context, obj *catalog.Object, sources []catalog.ID) (warnings []*sql.Error, err error) {
	if len(sources) > 0 {
		var fault *sql.Error
		if err := c.drain(ctx, sources, &flush{emit: true}); ctx.Err() == nil && c.stopping.Err() == nil && errors.As(err, &fault) {
			warnings = append(warnings, fault)
		} else if err != nil {
			return nil, err
		}
	}
	err = c.do(ctx, func(s *sequencer) error {
		for _, id := range sources {
			if n := s.nodes[id]; n != nil {
				warnings = append(warnings, n.source.takeWarnings()...)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	snapshot, err := c.Snapshot()
	if err != nil {
		return nil, err
	}
	defer snapshot.Release()
	if failure := (*sql.Error)(nil); errors.As(snapshot.Readable(obj), &failure) {
		warnings = append(warnings, failure)
	}
	return warnings, nil
}

// withdraw removes an object whose creation was cancelled, unless it has gained dependants.
func (c *Core) withdraw(ctx context.Context, obj *catalog.Object) error {
	done := newOutcome()
	err := c.do(ctx, func(s *sequencer) (err error) {
		switch n := s.nodes[obj.ID]; {
		case n == nil:
		case n.backfill != nil:
			err = s.check(s.abandon(n, context.Canceled))
		case len(s.catalog.Dependants(obj.ID))+len(s.catalog.Indexes(obj.ID)) == 0:
			next := s.catalog.Clone()
			next.Remove(obj.ID)
			err = s.define(next, nil)
		}
		s.replyWhenPublished(done, nil)
		return err
	})
	if err != nil {
		return err
	}
	return c.await(ctx, done)
}

// attach ends a backfill that has caught up.
func (s *sequencer) attach(n *node) error {
	b := n.backfill
	refusal := s.enter(n, s.catalog.Clone())
	switch {
	case s.stopping.Err() != nil:
	case refusal != nil && n.backfill != nil:
		return s.abandon(n, refusal)
	default:
		s.replyWhenPublished(b.done, refusal)
	}
	return nil
}

// enter makes the epoch in which a node that has been filled joins the next catalog.
func (s *sequencer) enter(n *node, next *catalog.Catalog) (refusal error) {
	var writes []Write
	if next.Put(n.obj); n.backfill.also != nil {
		if writes, refusal = n.backfill.also(next); refusal != nil {
			return refusal
		}
	}
	n.backfill, n.Changed = nil, s.epoch+1
	if n.obj.Kind == catalog.Sink {
		n.Began, n.Since, n.Identity = n.Changed, 0, rand.Text()
	} else {
		n.Since = n.Changed
	}
	return s.defineWith(next, writes, func() error { return s.announceLateRows(n) })
}

// abandon gives a backfill up, and tells its creator why.
func (s *sequencer) abandon(n *node, why error) error {
	n.giveUp(why)
	err := s.dropNode(n)
	s.link()
	s.tuneSources()
	return err
}

// giveUp tells whoever waits on a node that is being built why it will not be.
func (n *node) giveUp(why error) {
	n.history.cutOff(why)
	n.backfill.failure = why
	select {
	case n.backfill.done <- why:
	default: // its creator has yet to hear that it was filled, and will find it gone
	}
}
