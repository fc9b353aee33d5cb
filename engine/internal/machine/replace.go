package machine

import (
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/marks"
	"github.com/weirdb/weir/engine/internal/rejects"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/incremental"
)

// Replace makes a view or sink run as a node that has been built to take its place. That node must not be computing.
// The entry's catalog has the view's new definition.
type Replace struct {
	View, Built *graph.Node
	Object      *catalog.Object
	// KeepsOperators says that Object's plan has operators of both. Built must then be Level, and View must not lag.
	KeepsOperators bool
	// Whole is the new rows less the old, and Seen is the same with only the columns that its readers use.
	Whole, Seen change.Change
	// KeepsRows says that Built has stored no rows, and takes OldRows instead. There is then no difference.
	KeepsRows bool
	OldRows   change.Change
	// Deaf lists the readers that have been built on Built, and so need no difference.
	Deaf []*graph.Node
	Handover

	// loggedAt is the epoch that the difference has in the view's log.
	loggedAt changelog.Epoch
}

func (a *Replace) prepare(m *Machine) error {
	n, built := a.View, a.Built
	owners := slices.Concat(n.Owners(), built.Owners())
	if a.KeepsOperators {
		if err := a.keepOperators(m); err != nil {
			return err
		}
	}
	err := errors.Join(
		m.system.Forget(systable.ViewErrors, systable.OwnedBy(n.ID())),
		m.system.Move(systable.ViewErrors, systable.OwnedBy(built.ID()), n.ID()),
		inheritMarks(m, n, built, a.KeepsOperators || a.KeepsRows))
	if err == nil && a.KeepsRows && built.Rows != nil {
		err = store(built.Rows, a.OldRows)
	}
	if err != nil {
		return err
	}
	lane := a.inheritLane(m)
	m.nodes.remove(built, nil)
	m.shown.outdate(n)
	a.reshapeHistory(m)
	m.nodes.followName(n, a.Object)
	if n.History.Log == nil {
		n.History.Changed, n.History.Since = m.epoch, m.epoch
	}
	raised := raisesAmong(n.Raised, built.Peers)
	if len(a.StandIns) > 0 {
		raised = a.renamed(built.Raised)
	}
	n.Progress, n.Unit, n.Stats, n.Computing, n.Taps = built.Progress, built.Unit, built.Stats, false, nil
	n.Raised, n.Lane = raised, lane
	if err := errors.Join(m.nodes.setObject(n, a.Object), a.openUnit(m)); err != nil {
		return err
	}
	m.Graph.Put(n)
	m.nodes.dropOwners(owners, n.Owners())
	if a.KeepsRows && n.Unit.Expiry != nil {
		return m.nodes.refillExpiry(n)
	}
	return nil
}

// reshapeHistory ends the subscriptions whose columns the view no longer has. A sink's log is its backlog, and stays.
func (a *Replace) reshapeHistory(m *Machine) {
	old, next := a.View.Object, a.Object
	if old.Kind == catalog.Sink {
		return
	}
	if slices.ContainsFunc(old.Visible(), func(i int) bool { return next.Column(old.Columns[i].Name) != i }) {
		a.View.History.CutOff(errColumnsChanged(next))
		a.View.History.Since = m.epoch
	}
	if !graph.SameColumns(old.Columns, next.Columns) {
		m.nodes.reshapeHistory(a.View, next)
	}
}

func (a *Replace) openUnit(m *Machine) error {
	n := a.View
	if !a.KeepsOperators && len(a.StandIns) == 0 {
		return m.nodes.refreshUnit(n)
	}
	if err := m.nodes.reopen(n); err != nil {
		return err
	}
	n.Due = n.Unit.Flow.Due()
	return nil
}

// inheritLane gives up what the old view was doing, and returns the lane in which the view goes on, if it needs one.
func (a *Replace) inheritLane(m *Machine) *graph.Lane {
	old, lane := a.View.Lane, a.Built.Lane
	applied, shown := m.epoch-1, m.epoch-1
	a.loggedAt = m.epoch
	if old != nil {
		applied, shown = old.Applied, old.Shown
		if old.Cancel != nil {
			old.Cancel()
		}
		// The old view will never tell its readers what it held after the epoch that it had applied.
		for _, reader := range graph.Downstream(a.View)[1:] {
			if reader.Lane != nil {
				reader.Lane.NoStopBefore = m.epoch
			}
		}
	}
	m.lanes.stopWanted = true
	if lane == nil || a.Level {
		return nil
	}
	// The lane's first step may end at this epoch, whose changes must be net.
	a.loggedAt = max(lane.Applied, applied+1)
	// The backlogs go back further than applied, and the first step takes them whole.
	lane.Applied, lane.Shown, lane.Saving = applied, shown, graph.Unsaved
	lane.NoStopBefore, lane.Recorded = m.epoch, m.epoch
	return lane
}

// keepOperators discards the state that the new plan does not use. The kept operators bring their failing rows with them.
func (a *Replace) keepOperators(m *Machine) error {
	used := map[catalog.Place]bool{}
	for _, place := range a.Object.Places {
		used[place] = true
	}
	for _, n := range []*graph.Node{a.View, a.Built} {
		for id, place := range compute.Places(n.Object, n.Unit.Plan, m.Store.State) {
			if !used[n.Object.Place(id)] {
				place.Drop()
			} else if n == a.View && n.Errors > 0 {
				if err := place.Failures(func(f incremental.Failure) error { return m.nodes.countFailure(a.Built, f) }); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (a *Replace) emit(m *Machine) error {
	n := a.View
	if n.Lane == nil && n.History.Log != nil && !a.Whole.Empty() {
		m.step.holdDifference(n, a.Whole)
	} else {
		n.History.Append(a.loggedAt, a.Whole, true)
	}
	if !a.Whole.Empty() || !a.Seen.Empty() || len(n.Frontiers) > 0 {
		landing{m: m, node: n, stop: graph.Stop{Epoch: m.epoch, Now: m.now}, deaf: a.Deaf}.tell(a.Whole, a.Seen)
	}
	return m.lateRows.merge(n, a.Built.ID(), a.KeepsOperators)
}

// inheritMarks gives a view the marks of the node that has been built to replace it.
// One that keeps operators has not read all of its input again, and keeps its own.
func inheritMarks(m *Machine, n, built *graph.Node, keepsOperators bool) error {
	if !keepsOperators {
		if err := m.system.Forget(systable.RowMarks, systable.OwnedFor(n.ID(), marks.OwnRows)); err != nil {
			return err
		}
		if err := m.system.Move(systable.RowMarks, systable.OwnedFor(built.ID(), marks.OwnRows), n.ID()); err != nil {
			return err
		}
	}
	return m.system.Forget(systable.RowMarks, systable.OwnedBy(built.ID()))
}

// ReplaceSink lets a node that has been built take a sink's place, under its own id. It must not be computing.
// The entry's catalog has the one and not the other. Nothing depends on a sink.
type ReplaceSink struct {
	Sink, Built *graph.Node
	// Object is the sink's definition in that catalog.
	Object *catalog.Object
	Handover
	// announced holds the late rows that the log's readers have heard of from the old node.
	announced []rejects.LateRow
}

func (a *ReplaceSink) prepare(m *Machine) (err error) {
	old, built := a.Sink, a.Built
	if a.announced, err = rejects.LateRowsOf(m.system.Rows(), old.ID()); err != nil {
		return err
	}
	err = errors.Join(
		inheritMarks(m, old, built, false),
		m.system.Move(systable.RowMarks, systable.OwnedBy(old.ID()), built.ID()),
		m.system.Move(systable.RaiseDecisions, systable.OwnedBy(old.ID()), built.ID()),
		m.system.ForgetOwner(old.ID()))
	if len(a.StandIns) == 0 {
		built.Raised = raisesAmong(old.Raised, built.Peers)
	}
	err = errors.Join(err, (&Attach{Node: built, Object: a.Object, Handover: a.Handover}).prepare(m))
	m.nodes.remove(old, nil)
	m.nodes.dropOwners(old.Owners(), built.Owners()) // The new node may have taken over the old one's logs.
	return err
}

func (a *ReplaceSink) emit(m *Machine) error {
	return m.lateRows.announceBuilt(a.Built, rejects.NewLateSet(a.announced))
}
