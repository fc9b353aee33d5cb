package core

import (
	"context"
	"maps"

	"github.com/weirdb/weir/catalog"
)

// An Edit changes the next version of the catalog, and may return writes that
// land in the same epoch. It runs on the sequencer, so it must be quick.
//
// It may add tables, sources and objects that do not run; drop anything, with
// its dependants; and replace an object by one whose stored rows and plan are
// the same. A table may gain columns at its end, in which its rows read NULL,
// and a column may take a wider type of the same layout; the table's indexes
// must then change alike. Views, sinks and indexes are added by Build.
type Edit func(next *catalog.Catalog) ([]Write, error)

// Define applies an edit in an epoch of its own, and returns when that is
// durable and visible. If the edit or its writes fail, nothing changes.
func (c *Core) Define(ctx context.Context, edit Edit) error {
	done := newOutcome()
	err := c.do(ctx, func(s *sequencer) error {
		next := s.catalog.Clone()
		writes, err := edit(next)
		if err == nil {
			err = s.define(next, writes)
		}
		if s.stopping.Err() != nil {
			return s.stopCause()
		}
		s.replyWhenPublished(done, err)
		return nil
	})
	if err != nil {
		return err
	}
	return c.await(context.Background(), done) //nolint:contextcheck // a sequenced change never rolls back
}

// define makes the epoch that starts with the next catalog, unless its writes are refused.
func (s *sequencer) define(next *catalog.Catalog, writes []Write) error {
	return s.defineWith(next, writes, nil)
}

// defineWith is define for an epoch that also has changes which no record holds.
func (s *sequencer) defineWith(next *catalog.Catalog, writes []Write, also func() error) error {
	writes, err := loaded(writes)
	if err != nil {
		return err
	}
	r, previous := s.newRecord(), s.catalog
	r.also = also
	// The writes are judged by the new definitions, so those come first and are undone if need be.
	if err := s.check(s.adopt(next)); err != nil {
		return err
	}
	judge := newJudge(s)
	if verdict := judge.admit(consolidated(writes), r); verdict != nil || judge.fault != nil {
		return s.refuse(previous, next, verdict, judge.fault)
	}
	if err := s.check(s.dropAbsent(next)); err != nil {
		return err
	}
	s.catalog, s.shown = next, shown{}
	s.tuneSources()
	s.tuneSinks()
	s.disk.wanted = true
	return s.check(s.step(r, false))
}

// refuse goes back to the previous definitions. The ids that the edit took stay taken.
func (s *sequencer) refuse(previous, next *catalog.Catalog, verdict, fault error) error {
	if fault == nil {
		fault = s.adopt(previous)
	}
	if fault == nil {
		fault = s.dropAbsent(previous)
	}
	if fault != nil {
		return s.check(fault)
	}
	s.catalog = previous.Clone()
	s.catalog.NextID = next.NextID
	s.tuneSources()
	return verdict
}

// adopt starts the objects of a catalog that are new, and redefines those that have changed.
func (s *sequencer) adopt(next *catalog.Catalog) (err error) {
	for _, obj := range next.Objects {
		switch n := s.nodes[obj.ID]; {
		case n == nil && flows(obj):
			_, err = s.addNode(obj, startingProgress())
		case n != nil && n.obj != obj:
			err = s.redefine(n, obj)
		}
		if err != nil {
			return err
		}
	}
	s.outdate()
	s.link()
	return nil
}

// dropAbsent drops the objects that a catalog lacks, and gives up the backfills that relied on them.
func (s *sequencer) dropAbsent(next *catalog.Catalog) error {
	for id, n := range maps.Clone(s.nodes) {
		if n.backfill != nil {
			err := n.backfill.stillPossible(n.obj, next)
			if err == nil {
				continue
			}
			n.giveUp(err)
		} else if id < catalog.FirstID || next.Get(id) != nil {
			continue
		}
		if err := s.dropNode(n); err != nil {
			return err
		}
	}
	s.link()
	return nil
}

// Checkpoint returns once a checkpoint covers every epoch so far.
func (c *Core) Checkpoint(ctx context.Context) error {
	return c.Define(ctx, func(*catalog.Catalog) ([]Write, error) { return nil, nil })
}
