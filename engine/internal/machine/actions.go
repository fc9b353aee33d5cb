package machine

import (
	"errors"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/sql"
)

// An Action is the part of an entry that no journal can hold, since it refers to work that was done outside the machine.
type Action interface {
	// prepare comes before the entry's catalog is adopted, and emit after its inputs have been given.
	prepare(*Machine) error
	emit(*Machine) error
}

// silent is embedded by the actions that pass no change on.
type silent struct{}

func (silent) emit(*Machine) error { return nil }

// StartBuild adds a node that is in no catalog. A view, sink or index lags until its feed has filled it. It needs no epoch of its own.
type StartBuild struct {
	silent
	// Object is given an id, if it has none.
	Object *catalog.Object
	Build  *graph.Build
	// Node is set by Apply.
	Node *graph.Node
}

func (a *StartBuild) prepare(m *Machine) (err error) {
	if a.Object.ID == 0 {
		a.Object.ID = m.IDs.Take()
	}
	if a.Node, err = m.nodes.add(a.Object, savedNode{Progress: graph.StartingProgress()}); err != nil {
		return err
	}
	n := a.Node
	n.Build = a.Build
	if old := m.Graph.Node(a.Build.Replaces); old != nil {
		n.Raised = raisesAmong(old.Raised, n.Peers)
	}
	if n.Unit.Plan == nil && n.Object.Kind != catalog.Index {
		m.nodes.link()
		return nil
	}
	m.lanes.open(n, 0)
	m.nodes.link()
	n.Lane.Applied = m.lanes.limit(n)
	return nil
}

// raisesAmong returns a copy of a view's raises, less those of inputs that have no peers in the plan that replaces it.
func raisesAmong(raised map[catalog.ID]change.Frontiers, peers map[catalog.ID][]catalog.ID) map[catalog.ID]change.Frontiers {
	kept := maps.Clone(raised)
	maps.DeleteFunc(kept, func(id catalog.ID, _ change.Frontiers) bool { return peers[id] == nil })
	return kept
}

// AbandonBuild drops a node that is in no catalog. It needs no epoch of its own.
type AbandonBuild struct {
	silent
	Node *graph.Node
	Why  error
}

func (a *AbandonBuild) prepare(m *Machine) error {
	err := m.nodes.abandon(a.Node, a.Why)
	m.nodes.link()
	return err
}

// ShareBuild lets the nodes that are being built read an arrangement which is in no catalog. It needs no epoch of its own.
type ShareBuild struct {
	silent
	Node *graph.Node
}

func (a *ShareBuild) prepare(m *Machine) error {
	a.Node.Build.Readable = true
	m.Graph.Touch(a.Node)
	m.nodes.link()
	return nil
}

// Attach lets a node that has been filled join the entry's catalog. It must not be computing.
type Attach struct {
	Node *graph.Node
	// Object, unless nil, is the node's definition in that catalog.
	Object *catalog.Object
	Handover
}

func (a *Attach) prepare(m *Machine) error {
	n := a.Node
	a.close(m, n)
	enter(m, n)
	if len(a.StandIns) == 0 {
		return nil
	}
	n.Raised = a.renamed(n.Raised)
	if err := errors.Join(m.nodes.setObject(n, a.Object), m.nodes.reopen(n)); err != nil {
		return err
	}
	m.Graph.Put(n)
	return nil
}

func (a *Attach) emit(m *Machine) error { return m.lateRows.announceBuilt(a.Node, nil) }

// enter makes the present epoch the first of a node that has been built.
func enter(m *Machine, n *graph.Node) {
	n.Build, n.History.Changed, n.History.Since = nil, m.epoch, m.epoch
	m.Graph.Touch(n)
	if n.Object.Kind == catalog.Sink {
		n.Delivery.Began, n.History.Since = m.epoch, 0
	}
	if n.Lane != nil {
		n.Lane.NoStopBefore, n.Lane.Saving, m.lanes.stopWanted = m.epoch, graph.Unsaved, true
	}
}

// Rejoin ends the lanes of nodes that have caught up. CanRejoin must be true of each, once those before it have rejoined.
type Rejoin struct {
	silent
	Nodes []*graph.Node
}

// CanRejoin reports whether a lagging node is as of the present epoch, and may go on with the others.
// The given nodes count as having rejoined.
func (m *Machine) CanRejoin(n *graph.Node, with []*graph.Node) bool {
	lags := func(input *graph.Node) bool { return input.Lane != nil && !slices.Contains(with, input) }
	return n.Lane.Applied == m.epoch && !n.Computing && !n.Paused() && !n.Feeding() && !slices.ContainsFunc(n.Inputs, lags)
}

func (a *Rejoin) prepare(m *Machine) error {
	for _, n := range a.Nodes {
		m.lanes.close(n)
	}
	m.Graph.ListLagging()
	return nil
}

// StopView stops a lagging view for good, and discards its backlog.
type StopView struct {
	silent
	Node *graph.Node
	Why  *sql.Error
}

func (a *StopView) prepare(m *Machine) error {
	m.nodes.stop(a.Node, a.Why)
	return nil
}

// RenewExpiries makes anew the state of each ttl that counts as format 1 did, and that of each table which has stopped.
type RenewExpiries struct{ silent }

// Needed reports whether there is such a ttl.
func (RenewExpiries) Needed(m *Machine) bool { return slices.ContainsFunc(m.Graph.All, hasStaleExpiry) }

func hasStaleExpiry(n *graph.Node) bool {
	return n.Unit.Expiry != nil && (!n.CalendarTTL || n.Broken != nil && n.Object.Kind == catalog.Table)
}

func (RenewExpiries) prepare(m *Machine) error {
	for _, n := range m.Graph.All {
		if !hasStaleExpiry(n) {
			continue
		}
		n.CalendarTTL = true
		if n.Object.Kind == catalog.Table {
			n.Broken, m.shown.failing = nil, nil
		}
		if err := m.nodes.refillExpiry(n); err != nil {
			return err
		}
	}
	return nil
}

// SaveDeliveries changes nothing itself. Its epoch is shown once a checkpoint has the present Delivery of every sink.
type SaveDeliveries struct{ silent }

func (SaveDeliveries) prepare(*Machine) error { return nil }
