package build

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/sql"
)

// This file has the methods of a member that replaces a view or sink. All are for the loop.

// listeners returns the readers of the old view that get its difference, each with the plan that it has after the switch.
// It also returns the nodes that read the view after the switch and have been built on its stand-in.
func (m *member) listeners() (all []listener, deaf []*graph.Node) {
	r := m.rollout
	for _, reader := range m.oldNode().Readers {
		successor := r.memberOf[reader.ID()]
		replaced := r.builderOf[reader] != nil || successor != nil && successor.Old != nil
		dropped := reader.Build == nil && r.Draft.Base.Get(reader.ID()) != nil && r.Draft.Catalog.Get(reader.ID()) == nil
		if !replaced && !dropped && reader.Unit.Plan != nil {
			all = append(all, listener{reader, reader.Unit.Plan, r.Draft.Catalog.Get(reader.ID()) != nil})
		}
	}
	for _, other := range m.readers {
		switch {
		case other.standIns[m.New.ID] != 0:
			deaf = append(deaf, other.Node, other.oldNode())
		case other.Plan != nil:
			all = append(all, listener{cmp.Or(other.oldNode(), other.Node), other.Plan, true})
		}
	}
	return all, deaf
}

// columnsInUse lists those of the old view's that some listeners read, and that the new one has too.
func (m *member) columnsInUse(all []listener) []int {
	used := map[int]bool{}
	for _, l := range all {
		for _, c := range l.plan.Reads()[m.New.ID] {
			if hasColumns(m.New, m.Old, []int{c}) {
				used[c] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(used))
}

// keepsLayout reports whether the old view's rows are rows of the new one, but for columns at the end.
func (m *member) keepsLayout() bool {
	old, next := m.Old.Types(), m.New.Types()
	return len(old) <= len(next) && slices.EqualFunc(old, next[:len(old)], sql.Type.SameAs)
}

// workOnDifference returns the next piece of work on the difference, if it needs any that is too much for the loop.
func (m *member) workOnDifference(ctx context.Context, round int) func() error {
	if m.New.Kind == catalog.Sink {
		return nil
	}
	view := m.oldNode()
	all, _ := m.listeners()
	inUse := m.columnsInUse(all)
	if m.difference != nil && !m.difference.serves(inUse) {
		m.difference.release()
		m.difference = nil
	}
	indexed := slices.ContainsFunc(view.Readers, func(reader *graph.Node) bool { return reader.Object.Kind == catalog.Index })
	switch {
	case m.difference != nil && m.difference.mark() > smallTail && round <= maxRounds:
		return func() error { return m.difference.takeTails(ctx) }
	case m.difference != nil:
		return nil
	case m.Manner == FromNowOn:
		m.difference = newCopy(m.Job, view)
	case m.keepsLayout() && (len(all) > 0 || indexed || view.History.Log != nil):
		m.difference = newDifference(m.Job, view, inUse)
	default:
		return nil
	}
	return func() error { return m.difference.compareRows(ctx) }
}

// awaitVersions gives an old view some time to work through its backlog, if a dependant records each version of its rows.
// It reports whether the switch may go ahead.
func (m *member) awaitVersions() (bool, error) {
	if m.Manner != Difference || m.skipsVersions {
		return true, nil
	}
	view := m.oldNode()
	lost := skippedVersions(view)
	if lost == nil {
		return true, nil
	}
	if m.versionsAwaited.IsZero() {
		m.versionsAwaited = time.Now()
	}
	if time.Since(m.versionsAwaited) < lagPatience && !view.Paused() {
		return false, nil
	}
	err := m.warn(lost)
	m.skipsVersions = err == nil
	return m.skipsVersions, err
}

// levelWithRows brings the new node as far as the old view is, if anything follows that. It reports whether it is there.
// Otherwise the difference would take back the changes that the new node has yet to reach.
func (m *member) levelWithRows() (bool, error) {
	view := m.oldNode()
	switch {
	case m.isAsFarAsOld():
		return true, nil
	case view.Lane != nil || slices.ContainsFunc(m.Node.Inputs, func(input *graph.Node) bool { return input.Lane != nil }):
		return false, publish.PausedUpstream(m.Node, view.AppliedThrough(m.loop.Machine.Epoch()))
	}
	ended, err := m.lanes.CatchUp(m.Node, m.patience)
	m.growPatience()
	err = cmp.Or(err, m.failure())
	return err == nil && ended && m.isAsFarAsOld(), err
}

func (m *member) isAsFarAsOld() bool {
	epoch := m.loop.Machine.Epoch()
	return m.Manner != Difference || m.difference == nil || m.Node.AppliedThrough(epoch) >= m.oldNode().AppliedThrough(epoch)
}

// needsEmptyBacklog reports whether the member is a sink that goes on with its backlog, and could not write the rows that are in it.
func (m *member) needsEmptyBacklog() bool {
	same := func(a, b catalog.Column) bool { return a.Name == b.Name && a.Type.SameAs(b.Type) }
	return m.Manner == FromNowOn && m.New.Kind == catalog.Sink && !slices.EqualFunc(m.Old.Columns, m.New.Columns, same)
}

// A refusal is that of a listener which cannot take a view's replacement.
type refusal struct {
	listener
	view *catalog.Object
	why  string
}

// refusals brings the difference up to date, and returns the listeners that could not take it.
func (m *member) refusals(ctx context.Context) (refused []refusal, _ error) {
	if m.Old == nil || m.New.Kind == catalog.Sink {
		return nil, nil
	}
	m.difference.mark()
	if err := m.difference.takeTails(ctx); err != nil {
		return nil, err
	}
	view := m.oldNode()
	all, _ := m.listeners()
	changes, err := m.effectOn(ctx, all)
	for _, l := range all {
		if why := l.cannotTake(view, m.New, changes); why != "" {
			refused = append(refused, refusal{l, m.Old, why})
		}
	}
	return refused, err
}

func (m *member) effectOn(ctx context.Context, all []listener) (effect, error) {
	view := m.oldNode()
	if m.Manner == Difference {
		return m.difference.effect(ctx, func(e effect) bool {
			return !slices.ContainsFunc(all, func(l listener) bool { return l.cannotTake(view, m.New, e) != "" })
		})
	}
	// The new query may go on to give rows as early as its own frontiers.
	later := effect{earliest: map[int]int64{}}
	for column := range view.Frontiers {
		later.earliest[column] = change.Later(change.Frontiers{column: changelog.NoFrontier}, m.Node.Frontiers)[column].Close
	}
	return later, nil
}

// replacement is action for a member that keeps its id.
func (m *member) replacement(next *catalog.Catalog, handover machine.Handover) (machine.Action, error) {
	obj := next.Get(m.New.ID)
	action := &machine.Replace{View: m.oldNode(), Built: m.Node, KeepsOperators: m.Graft != nil, Handover: handover}
	whole, seen, err := m.difference.seal()
	if m.Manner == FromNowOn {
		action.KeepsRows, action.OldRows = true, whole
	} else {
		action.Whole, action.Seen = whole, seen
	}
	if err == nil && action.KeepsOperators {
		obj = obj.Clone()
		obj.Places = m.feed.transfer.places(m.Node.Object)
		obj.Plan, err = m.Plan.Encode()
		next.Put(obj)
	}
	action.Object = obj
	_, action.Deaf = m.listeners()
	return action, err
}
