// Package machine is the database as a state machine. Every change to what clients can see is an Entry, and
// goes through Apply. So a live step, the replay of the journal and a test's script are the same code.
//
// The machine reads no clock and opens no connection. Time comes in an entry, and duties go out as Effects.
// One goroutine, the engine's loop, calls its methods, unless one says otherwise.
//
//	entry.go       the entries, and their stored form
//	machine.go     Apply
//	step.go        carrying an entry's changes through the graph, independent nodes in parallel
//	land.go        storing one node's result and passing it on; laterows.go logs what it left out
//	lanes.go       nodes that lag: their backlogs, and the epochs at which they stop
//	run.go         the steps that such a node makes by itself; ahead.go shows its joins their tables as they were
//	nodes.go       starting, redefining and dropping nodes to suit the catalog; retime.go follows a changed watermark or topic
//	actions.go     the changes that no journal can hold; replace.go has those that replace a node, and together.go joins several
//	checkpoint.go  what a checkpoint keeps; saved.go finds the nodes that have changed since the last
//	shown.go       what a snapshot shows
package machine

import (
	"iter"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/rejects"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/storage"
)

// Options configures Load.
type Options struct {
	compute.Env
	Logger *slog.Logger
	// Keys encrypts the catalog's secrets in checkpoints and entries.
	Keys *catalog.Keyring
	// StepBytes is about the most input that a lane takes in one step.
	StepBytes int
	// BufferBytes is how much all dataflows together may keep of their buffers.
	BufferBytes int64
	// Computing, unless nil, is called with each stretch of work in which the machine only waits for dataflows.
	// It must run it. Meanwhile other goroutines may read the graph, but not the units that are marked as computing.
	Computing func(work func())
}

// A Machine holds the state of the database after the last entry.
type Machine struct {
	Graph *graph.Graph
	Store *storage.Store
	// Omissions counts the input that has been left out. Any goroutine may use it.
	Omissions rejects.Omissions
	// IDs also counts those of uncommitted definitions and of nodes that are being built. Any goroutine may use it.
	IDs catalog.IDs

	options Options
	system  *systable.Writer
	catalog *catalog.Catalog
	epoch   changelog.Epoch
	now     int64 // in microseconds; never decreases
	// lastRowID is the last row id handed out. Each entry records it.
	lastRowID atomic.Int64

	nodes    nodes
	step     stepper
	lanes    lanes
	lateRows lateRows
	shown    shownCache
	// savedCatalog and savedNodes are what the blobs hold, once the last cut has been committed.
	savedCatalog *catalog.Catalog
	savedNodes   savedNodes

	effects Effects
}

// Effects is what the caller of Apply must attend to.
type Effects struct {
	// Lagged lists the nodes of the catalog that overran in this entry, and now lag. A replay cannot tell that
	// by itself. So the next entry must name them, and this one's epoch must not be shown without it.
	Lagged []catalog.ID
	// Relinked says that nodes have come, gone or been redefined.
	Relinked bool
}

// Apply makes an entry's changes, and carries them through every view that they reach. An error is a disk fault.
func (m *Machine) Apply(e *Entry) (Effects, error) {
	advances := e.Epoch > m.epoch
	if advances && e.hasSpool() {
		m.lanes.stop(false) // Such rows are judged by the watermarks just before them.
	}
	m.epoch, m.now, m.effects = e.Epoch, max(m.now, e.Now), Effects{}
	m.step.begin(e)
	defer m.step.end()
	if err := m.define(e); err != nil {
		return Effects{}, err
	}
	if err := m.take(e); err != nil {
		return Effects{}, err
	}
	switch {
	case e.Flush:
		m.Graph.Timers.Through(graph.Never, m.step.enqueue)
	case advances && e.Lagged == nil:
		m.Graph.Timers.Through(m.now, m.step.enqueue)
	}
	if err := m.step.run(); err != nil {
		return Effects{}, err
	}
	m.step.logDifferences()
	m.lanes.endEntry(e, advances)
	m.Store.Outdate()
	return m.effects, nil
}

// define makes the part of an entry that changes the graph.
func (m *Machine) define(e *Entry) error {
	if e.Action != nil {
		if err := e.Action.prepare(m); err != nil {
			return err
		}
	}
	if e.Catalog != nil {
		if err := m.nodes.adopt(e.Catalog); err != nil {
			return err
		}
	}
	for _, id := range e.Restarted {
		if n := m.Graph.Node(id); n != nil {
			m.nodes.restartSource(n)
		}
	}
	for _, id := range e.Cleared {
		n := m.Graph.Node(id)
		if n == nil {
			continue
		}
		if err := m.nodes.clearRejects(n); err != nil {
			return err
		}
	}
	return nil
}

// take gives the nodes an entry's changes. A replay passes over those of the nodes that were being built, which the crash has removed.
func (m *Machine) take(e *Entry) error {
	for _, in := range e.Inputs {
		if n := m.Graph.Node(in.ID); n != nil {
			m.takeInput(n, in)
		}
	}
	for _, raise := range e.Raises {
		if n := m.Graph.Node(raise.View); n != nil {
			n.Raised = maps.Collect(maps.All(n.Raised))
			n.Raised[raise.Input] = raise.Frontiers
			m.step.enqueue(n)
		}
	}
	if e.Action == nil {
		return nil
	}
	return e.Action.emit(m)
}

func (m *Machine) takeInput(n *graph.Node, in *Input) {
	for _, mark := range in.Marks {
		n.Position.Apply(mark)
		m.shown.sources = nil
	}
	if slices.Contains(systable.RejectLogs, n.Object) {
		for i, b := range in.Rows {
			in.Rows[i] = change.WithWidth(b, n.Unit.Layout.Types) // Format 1 had fewer columns.
			m.lateRows.account(in.ID, in.Rows[i])
		}
	}
	if in.Job != nil {
		n.Broken, m.shown.failing = in.Job.Fault, nil
	}
	n.Rejects.Late += in.Late
	frontiers := n.Frontiers
	if in.Clock != nil {
		n.Clock, frontiers = in.clockAfter(n.Clock), eventtime.FrontiersAt(n.Object, in.Clock.Watermark)
		takeLateOfFormat1(n)
	}
	n.Taken += in.count()
	c := in.change(n)
	c.Silent = in.Silent
	m.step.give(n, c, frontiers)
}

// Epoch returns that of the last entry.
func (m *Machine) Epoch() changelog.Epoch { return m.epoch }

// Now returns the time of the last entry.
func (m *Machine) Now() int64 { return m.now }

// NextDue returns the time from which another epoch is needed, even with no input.
// A node that lags needs one too if it is as of the present epoch, so that reads find it behind.
func (m *Machine) NextDue() int64 {
	due := m.Graph.Timers.Next()
	for _, n := range m.Graph.Lagging {
		if n.Lane.Applied == m.epoch && !n.Feeding() {
			due = min(due, n.NextDue())
		}
	}
	return due
}

// Catalog returns the definitions after the last entry.
func (m *Machine) Catalog() *catalog.Catalog { return m.catalog }

// NextCatalog returns a copy of the catalog, to be edited and put in an entry.
func (m *Machine) NextCatalog() *catalog.Catalog { return m.catalog.CloneWith(&m.IDs) }

// Keys returns what encrypts the catalog's secrets. Any goroutine may call it.
func (m *Machine) Keys() *catalog.Keyring { return m.options.Keys }

// Env returns what the nodes' units share.
func (m *Machine) Env() *compute.Env { return &m.options.Env }

// NextRowIDs takes n consecutive row ids and returns the first. No committed row has had any of them. Any goroutine may call it.
func (m *Machine) NextRowIDs(n int) int64 { return m.lastRowID.Add(int64(n)) - int64(n) + 1 }

// LastRowID returns the last that has been taken.
func (m *Machine) LastRowID() int64 { return m.lastRowID.Load() }

// Rejecting returns the nodes that have rows in a log of rejected messages.
func (m *Machine) Rejecting() iter.Seq[*graph.Node] { return maps.Keys(m.lateRows.owners) }

// Tap has the changes of some nodes of a view's plan copied to logs, in place of any before. It changes nothing that can be seen.
func (m *Machine) Tap(n *graph.Node, logs map[plan.NodeID]*storage.Log) error {
	n.Taps = logs
	if n.Computing {
		return nil // Whatever its unit still copies goes nowhere.
	}
	return m.nodes.reopen(n)
}

// NewLog returns an empty log that no checkpoint keeps, and its id for DropLog.
func (m *Machine) NewLog() (catalog.ID, *storage.Log) {
	id := m.lanes.ids.take()
	return id, m.Store.Log(id)
}

// DropLog discards a log that NewLog returned.
func (m *Machine) DropLog(id catalog.ID) { m.nodes.dropOwner(id) }

// SweepRejects follows a replay. It forgets what the journal had logged for nodes that were being built.
func (m *Machine) SweepRejects() error {
	return m.system.Sweep(func(id catalog.ID) bool { return m.Graph.Node(id) != nil })
}
