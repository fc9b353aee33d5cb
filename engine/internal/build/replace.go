package build

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/planner/graft"
	"github.com/weirdb/weir/sql"
)

// A Replacement is a new definition of a materialized view.
type Replacement struct {
	// Old is the view as it is in Planned. New has its columns, and may have more after them.
	Old, New *catalog.Object
	Planned  *catalog.Catalog
	// Graft, unless nil, says which of the old view's operators are kept.
	Graft *graft.Graft
	// PartialHistory accepts a source whose start has been deleted, and what Forgotten tells of.
	PartialHistory bool
}

// Replace builds a view's new definition beside the old one, which keeps
// serving, and switches in one epoch. Dependants, subscribers and sinks get only
// the difference. If it fails or ctx ends, the old view stays as it was.
func (b *Builder) Replace(ctx context.Context, r Replacement) ([]*sql.Error, error) {
	warnings, err := b.replace(ctx, r)
	if errors.Is(err, errCannotKeep) {
		r.Graft = nil
		warnings, err = b.replace(ctx, r)
	}
	if err != nil {
		return nil, err
	}
	// The view has been replaced, whatever becomes of the statement.
	more, _ := b.catchUp(ctx, r.Old, nil)
	return append(warnings, more...), nil
}

// A switchover is the job of a replacement.
type switchover struct {
	*Job
	was *catalog.Object
	// wholePlan is the new plan with the operators that it keeps, if any.
	wholePlan []byte
	// difference is nil until something is known to need it.
	difference *difference
	// patience is how long the loop next waits for the new node to come level with the old view.
	patience time.Duration
	// versionsAwaited is when awaitVersions began to wait, and skipsVersions says that it has given up.
	versionsAwaited time.Time
	skipsVersions   bool
}

const firstPatience = 50 * time.Millisecond

func (b *Builder) replace(ctx context.Context, r Replacement) (_ []*sql.Error, err error) {
	growing := r.New.Clone()
	growing.Paused = false
	j := b.NewJob(growing, Spec{Planned: r.Planned, Replaces: r.Old.ID, WholeHistory: !r.PartialHistory, Eager: true})
	s := &switchover{Job: j, was: r.Old, patience: firstPatience}
	defer func() {
		j.Close()
		s.difference.release()
	}()
	if err := j.warnOfForgotten(r); err != nil {
		return nil, err
	}
	if r.Graft != nil {
		j.feed.transfer = &transfer{Graft: r.Graft, job: j, home: r.Old.StoredAt()}
		if s.wholePlan, err = r.Graft.Plan.Encode(); err != nil {
			return nil, err
		}
		if growing.Plan, err = r.Graft.Growth.Encode(); err != nil {
			return nil, err
		}
	}
	if err := j.Fill(ctx); err != nil {
		return nil, err
	}
	err = j.inRounds(ctx, func(round int) (func() error, bool, error) { return s.try(ctx, round) })
	return j.Warnings, err
}

// try makes the switch, or returns what must be done first.
func (s *switchover) try(ctx context.Context, round int) (work func() error, done bool, _ error) {
	m := s.loop.Machine
	view := m.Graph.Node(s.was.ID)
	switch {
	case view == nil || view.Object.Home != s.was.Home || view.Object.Name != s.was.Name:
		return nil, true, commit.ErrConflict.WithDetail("The view %q was altered or dropped meanwhile.", s.was.Name)
	case m.Catalog().DependsOn(s.object, s.was.ID):
		return nil, true, sql.Errorf(sql.InvalidObjectDefinition, "the new definition of %q reads the view itself", s.was.Name)
	case s.difference == nil && (len(view.Readers) > 0 || view.History.Log != nil):
		s.difference = newDifference(s.Job, view)
		return func() error { return s.difference.compareRows(ctx) }, false, nil
	case s.difference.mark() > smallTail && round <= maxRounds:
		return func() error { return s.difference.takeTails(ctx) }, false, nil
	}
	if ready, err := s.awaitVersions(view); !ready {
		return nil, false, err
	}
	comeLevel := s.levelWithRows
	if s.feed.transfer != nil {
		comeLevel = s.levelWithOperators
	}
	if level, err := comeLevel(view); !level {
		return nil, false, err
	}
	return nil, true, s.switchOver(ctx, view)
}

// awaitVersions gives an old view some time to work through its backlog, if a dependant records each version of its rows.
// It reports whether the switch may go ahead.
func (s *switchover) awaitVersions(view *graph.Node) (bool, error) {
	lost := skippedVersions(view)
	if lost == nil || s.skipsVersions {
		return true, nil
	}
	if s.versionsAwaited.IsZero() {
		s.versionsAwaited = time.Now()
	}
	if time.Since(s.versionsAwaited) < lagPatience && !view.Paused() {
		return false, nil
	}
	err := s.warn(lost)
	s.skipsVersions = err == nil
	return s.skipsVersions, err
}

// anyLags reports whether the old view does, or an input of the new one.
func (s *switchover) anyLags(view *graph.Node) bool {
	return view.Lane != nil || slices.ContainsFunc(s.Node.Inputs, func(input *graph.Node) bool { return input.Lane != nil })
}

// levelWithRows brings the new node as far as the old view is, if anything follows that. It reports whether it is there.
// Otherwise the difference would take back the changes that the new node has yet to reach.
func (s *switchover) levelWithRows(view *graph.Node) (bool, error) {
	m := s.loop.Machine
	level := func() bool { return s.Node.AppliedThrough(m.Epoch()) >= view.AppliedThrough(m.Epoch()) }
	switch {
	case s.difference == nil || level():
		return true, nil
	case s.anyLags(view):
		return false, publish.PausedUpstream(s.Node, view.AppliedThrough(m.Epoch()))
	}
	ended, err := s.lanes.CatchUp(s.Node, s.patience)
	if !s.growPatience() {
		s.patience = firstPatience
	}
	err = cmp.Or(err, s.failure())
	return err == nil && ended && level(), err
}

// levelWithOperators brings the new operators to the epoch and the frontiers of those that are kept. It reports whether they are there.
func (s *switchover) levelWithOperators(view *graph.Node) (bool, error) {
	t := s.feed.transfer
	if s.anyLags(view) {
		return false, t.watchOld()
	}
	epoch, stepTime := s.loop.Machine.Epoch(), s.loop.Options.StepTime
	level, err := s.lanes.CatchUp(s.Node, s.patience)
	if level && s.failure() == nil {
		t.finishing = true
		level, err = s.lanes.CatchUp(s.Node, max(s.patience, stepTime))
	}
	if err = cmp.Or(err, s.failure()); err != nil {
		return false, err
	}
	if !level && !s.growPatience() {
		return false, errCannotKeep
	}
	// Another lane may have landed meanwhile, in an epoch of its own.
	return level && s.loop.Machine.Epoch() == epoch, nil
}

// growPatience doubles the next wait, and reports whether the loop can spare that long.
func (s *switchover) growPatience() bool {
	s.patience *= 2
	return s.patience <= max(s.loop.Options.StepTime, time.Second)
}

func (s *switchover) switchOver(ctx context.Context, view *graph.Node) error {
	built := s.Node
	action := &machine.Replace{View: view, Built: built, KeepsOperators: s.feed.transfer != nil}
	var err error
	if action.Whole, action.Seen, err = s.difference.finish(ctx, view, built.Object); err != nil {
		return err
	}
	next, obj, old := s.loop.Machine.NextCatalog(), built.Object.Clone(), view.Object
	obj.ID, obj.Home, obj.Schema, obj.Access, obj.Comment = old.ID, built.ID(), old.Schema, old.Access, old.Comment
	if action.KeepsOperators {
		obj.Plan, obj.Places = s.wholePlan, s.feed.transfer.places(built.Object)
	}
	next.Put(obj)
	for _, index := range next.Indexes(obj.ID) {
		index = index.Clone()
		index.Columns = obj.Columns
		next.Put(index)
	}
	action.Object = obj
	return s.loop.Act(action, next)
}
