package core

import (
	"context"
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/planner/graft"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A Replacement is a new definition of a materialized view.
type Replacement struct {
	// Old is the view as it is in Planned. New has its columns, and may have more after them.
	Old, New *catalog.Object
	Planned  *catalog.Catalog
	// Graft, unless nil, says which of the old view's operators are kept.
	Graft *graft.Graft
	// PartialHistory accepts a source whose start has been deleted, and what Snapshot.Forgotten tells of.
	PartialHistory bool
}

// Replace builds a view's new definition beside the old one, which keeps
// serving, and switches in one epoch. Dependants, subscribers and sinks get only
// the difference. If it fails or ctx ends, the old view stays as it was.
func (c *Core) Replace(ctx context.Context, r Replacement) (warnings []*sql.Error, err error) {
	if err := c.store.Room(); err != nil {
		return nil, err
	}
	b := &backfill{planned: r.Planned, replaces: r.Old.ID, wholeHistory: !r.PartialHistory, eager: true, done: newOutcome(), creator: ctx}
	snapshot, err := c.Snapshot()
	if err != nil {
		return nil, err
	}
	lost, err := snapshot.Forgotten(r)
	snapshot.Release()
	if err == nil {
		err = b.warn(lost)
	}
	if err != nil {
		return nil, err
	}
	growing, whole := r.New.Clone(), r.New.Plan
	if r.Graft != nil {
		b.transfer = &transfer{Graft: r.Graft, home: r.Old.StoredAt()}
		if whole, err = r.Graft.Plan.Encode(); err == nil {
			growing.Plan, err = r.Graft.Growth.Encode()
		}
		if err != nil {
			return nil, err
		}
	}
	if err := c.fillAndThen(ctx, growing, b, func(s *sequencer, n *node) error { return s.switchTo(n, r.Old, whole) }); err != nil {
		return nil, err
	}
	warnings, err = c.catchUp(context.WithoutCancel(ctx), r.Old, nil)
	return append(b.warnings, warnings...), err
}

// fillAndThen runs an eager backfill until it has all that its sources hold,
// and then finish, which makes the node's epoch or refuses it.
func (c *Core) fillAndThen(ctx context.Context, obj *catalog.Object, b *backfill, finish func(*sequencer, *node) error) error {
	err := c.fill(ctx, obj, b)
	if err == nil && len(b.sources) > 0 {
		err = c.drain(ctx, b.sources, &flush{emit: true})
	}
	done := newOutcome()
	if err == nil {
		err = c.do(ctx, func(s *sequencer) error {
			n := s.nodes[obj.ID]
			if n == nil {
				return b.failure
			}
			for _, id := range b.sources {
				if err := b.warn(s.nodes[id].source.takeWarnings()); err != nil {
					return err
				}
			}
			if err := finish(s, n); err != nil {
				return err
			}
			s.replyWhenPublished(done, nil)
			return nil
		})
	}
	if err != nil {
		return errors.Join(err, c.withdraw(context.WithoutCancel(ctx), obj))
	}
	return c.await(context.WithoutCancel(ctx), done)
}

// switchTo makes a view run as the given node, which has been built to replace it.
// wholePlan is the node's plan with the operators that it keeps, if any.
func (s *sequencer) switchTo(built *node, was *catalog.Object, wholePlan []byte) error {
	kept := built.backfill.transfer
	if kept != nil {
		if err := s.finishTransfer(built); err != nil {
			return err
		}
	}
	n := s.nodes[was.ID]
	switch {
	case n == nil || n.obj.Home != was.Home || n.obj.Name != was.Name:
		return errConflict.WithDetail("The view %q was altered or dropped meanwhile.", was.Name)
	case built.Broken != nil:
		return built.Broken
	case s.catalog.DependsOn(built.obj, was.ID):
		return sql.Errorf(sql.InvalidObjectDefinition, "the new definition of %q reads the view itself", was.Name)
	}
	defer s.closeSpools()
	whole, seen, err := s.difference(n, built)
	if err != nil {
		return s.check(err)
	}
	effect, err := effectOf(seen, n.Frontiers)
	if err != nil {
		return s.check(err)
	}
	if err := checkDependants(n, built.obj, effect); err != nil {
		return err
	}
	next, obj := s.catalog.Clone(), built.obj.Clone()
	obj.ID, obj.Home, obj.Schema, obj.Access, obj.Comment = was.ID, built.obj.ID, n.obj.Schema, n.obj.Access, n.obj.Comment
	if kept != nil {
		obj.Plan, obj.Places = wholePlan, kept.places(built)
	}
	next.Put(obj)
	for _, index := range next.Indexes(obj.ID) {
		index = index.Clone()
		index.Columns = obj.Columns
		next.Put(index)
	}
	if err := s.check(s.inherit(n, built, obj)); err != nil {
		return err
	}
	return s.defineWith(next, nil, func() error {
		s.tell(n, whole, seen)
		if err := s.mergeLateRows(n, built.obj.ID, kept != nil); err != nil {
			return err
		}
		return s.rememberAll(n, whole)
	})
}

// difference returns the new view's rows less the old one's: with every column,
// and with only those that the old one has. It is empty if nothing would hear of it.
func (s *sequencer) difference(old, built *node) (whole, seen change, err error) {
	if len(old.readers) == 0 && old.history.log == nil {
		return whole, seen, nil
	}
	wide := collector{sequencer: s, types: built.types}
	for sign, n := range map[int64]*node{-1: old, +1: built} {
		_, err := s.latest().Scan(n.obj.StoredAt(), storage.Scan{}, func(b *changelog.Batch) error {
			for i := range b.Weights {
				b.Weights[i] *= sign
			}
			return wide.take(0, withWidth(b, built.types))
		})
		if err != nil {
			return whole, seen, err
		}
	}
	if whole = wide.net(); len(built.types) == len(old.types) {
		return whole, whole, nil
	}
	narrow := collector{sequencer: s, types: built.types[:len(old.types)]}
	err = whole.each(func(batches []*changelog.Batch) (err error) {
		for i := 0; i < len(batches) && err == nil; i++ {
			err = narrow.take(0, &changelog.Batch{Columns: batches[i].Columns[:len(old.types)], Weights: batches[i].Weights})
		}
		return err
	})
	return whole, narrow.net(), err
}

// withWidth gives a batch NULLs for the columns that it lacks.
func withWidth(b *changelog.Batch, types []sql.Type) *changelog.Batch {
	for _, t := range types[len(b.Columns):] {
		nulls := sql.NewVector(t, b.Len())
		for range b.Len() {
			nulls.AppendNull()
		}
		b.Columns = append(b.Columns, nulls)
	}
	return b
}

// An effect says whether a change retracts any row, and whether it touches any that a watermark has closed.
type effect struct{ retracts, reopens bool }

func effectOf(c change, closed frontiers) (e effect, err error) {
	err = c.each(func(batches []*changelog.Batch) error {
		e.retracts = e.retracts || slices.ContainsFunc(batches, (*changelog.Batch).Retracts)
		e.reopens = e.reopens || rowsIn(notClosed(batches, closed)) < rowsIn(batches)
		return nil
	})
	return e, err
}

// checkDependants refuses a definition that breaks what the plans of a view's dependants rely on.
func checkDependants(n *node, next *catalog.Object, changes effect) error {
	for _, reader := range n.readers {
		if reader.plan == nil {
			continue
		}
		if why := brokenPromise(n, reader, next, changes); why != "" {
			return sql.Errorf(sql.DependentObjectsStillExist, "cannot replace %q: the %s %q relies on %s", n.obj.Name, reader.obj.Kind, reader.obj.Name, why).
				WithHint("Drop it first and create it again afterwards, or give the new view another name.")
		}
	}
	return nil
}

func brokenPromise(n, reader *node, next *catalog.Object, changes effect) string {
	within := func(columns []int) func(int) bool { return func(c int) bool { return !slices.Contains(columns, c) } }
	if n.obj.Unique && (!next.Unique || slices.ContainsFunc(next.Key, within(n.obj.Key))) {
		return "its unique key"
	}
	if freesRows(n.obj) != nil {
		return "rows that it has freed without retracting them"
	}
	for _, step := range reader.plan.Nodes {
		scan, ok := step.Op.(*plan.Scan)
		switch {
		case !ok || scan.Relation != n.obj.ID:
		case scan.AppendOnly && (!next.AppendOnly || next.RetractsExpired() || changes.retracts):
			return "its never retracting a row"
		case len(step.Times) == 0:
		case next.Watermark == nil || next.RetractsExpired() || next.Watermark.Lateness > n.obj.Watermark.Lateness ||
			slices.ContainsFunc(scan.TimeColumns, within(next.Watermark.Columns)):
			return "its watermark"
		case changes.reopens && !reader.passesThrough():
			return "its closed windows staying as they are"
		}
	}
	return ""
}

// passesThrough reports whether a node keeps no state, and nor does any that it feeds.
func (n *node) passesThrough() bool {
	return n.plan == nil || !slices.ContainsFunc(n.plan.Nodes, func(step *plan.Node) bool {
		switch step.Op.(type) {
		case *plan.Scan, *plan.Filter, *plan.Project, *plan.Changes:
			return false
		}
		return true
	}) && !slices.ContainsFunc(n.readers, func(r *node) bool { return !r.passesThrough() })
}

// notClosed leaves out the changes that correct what the given frontiers have closed.
func notClosed(batches []*changelog.Batch, at frontiers) []*changelog.Batch {
	var open []*changelog.Batch
	for _, b := range batches {
		open = append(open, selectWhere(b, func(row int) bool { return !closedBy(at, b, row) }))
	}
	return open
}

func rowsIn(batches []*changelog.Batch) (rows int) {
	for _, b := range batches {
		rows += b.Len()
	}
	return rows
}

// inherit moves all that runs and is stored from a node that has been built to the one that it replaces.
func (s *sequencer) inherit(n, built *node, obj *catalog.Object) error {
	for _, reader := range n.readers {
		if reader.backfill != nil && slices.Contains(reader.backfill.scans, obj.ID) {
			if err := s.abandon(reader, errConflict.WithDetail("The view %q was replaced meanwhile.", obj.Name)); err != nil {
				return err
			}
		}
	}
	owners := slices.Concat(n.owners(), built.owners())
	if s.stopConnectors(built); built.backfill.transfer != nil {
		if err := s.takeOver(built, obj); err != nil {
			return err
		}
	}
	if err := errors.Join(s.forget(ViewErrors, obj.ID), s.moveRows(ViewErrors, ownedBy(built.obj.ID), obj.ID), s.inheritMarks(n, built)); err != nil {
		return err
	}
	delete(s.nodes, built.obj.ID)
	delete(s.rejecting, built)
	s.timed.set(built, never)

	p := built.progress
	p.Changed, p.Since, p.Milestones = n.Changed, n.Since, n.Milestones
	p.Logged, p.LeftOut, p.Raised = n.Logged, n.LeftOut, raisesAmong(n.Raised, built.peers)
	if n.history.log == nil {
		p.Changed, p.Since = s.epoch+1, s.epoch+1
	}
	n.progress, n.flow, n.plan, n.reads, n.expiry = p, built.flow, built.plan, built.reads, nil
	n.peers = built.peers
	s.setTimer(n)
	if err := s.redefine(n, obj); err != nil {
		return err
	}
	s.dropAllBut(owners, n.owners())
	return nil
}
