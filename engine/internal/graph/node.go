// Package graph is the running form of the catalog: a node for each object that changes flow through.
//
// The machine changes it. Other packages read it, on the engine's loop.
//
//	node.go    what is known of one object
//	lane.go    a node that lags, and one that is being built
//	graph.go   the edges, and lists of the nodes of each role; link.go keeps them up to date
//	sharing.go the arrangements and joins that nodes share
//	timers.go  which nodes are due
package graph

import (
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/engine/internal/history"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/engine/internal/rejects"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// Never is the due time of a timer that is not set.
const Never = incremental.Never

// A Node is a running table, source, view, sink or index. Its Unit is the part that differs between those.
type Node struct {
	Object *catalog.Object
	Policy policy.Policy
	// Unit computes the node's steps. While a lane is using it, it may be that of an earlier Object.
	Unit *compute.Unit
	// Rows is nil if the object keeps none.
	Rows *storage.Relation

	Progress
	History history.History
	Rejects rejects.Account
	// Delivery is a sink's. Package outflow keeps it up to date, and the machine only stores it.
	Delivery Delivery
	// Build is nil once the object is in the catalog.
	Build *Build

	Edges
	// Taps and Followers copy changes for the statements that need them.
	Taps      map[plan.NodeID]*storage.Log
	Followers []*Follower

	// Taken counts the changes that have come in from outside since the server started.
	Taken int64
	// Computing says that some goroutine is in a step of the Unit. Stats then stands in for its counters.
	Computing bool
	Stats     []incremental.NodeStats

	timer timer
}

// Progress is what a checkpoint keeps of a node's steps, beside its rows and operator state.
type Progress struct {
	// Started says that the dataflow has made its first step.
	Started bool `json:"started,omitempty"`
	// Due is when the dataflow's next timer fires.
	Due int64 `json:"due"`
	// ExpiryDue is when the next row outlives its ttl.
	ExpiryDue int64 `json:"expiryDue"`
	// CalendarTTL says that the ttl counts months and days by the calendar. It is false only as format 1 left it.
	CalendarTTL bool `json:"calendarTTL,omitempty"`
	// ExpiryRefilled says that the ttl's state has been made anew, and has made no step since.
	ExpiryRefilled bool `json:"expiryRefilled,omitempty"`
	// Clock is the event time of a source or table with a watermark. It is replaced, never changed.
	Clock *eventtime.Clock `json:"clock,omitempty"`
	// Sealed is the time that views had sealed when the allowed lateness was last raised. Earlier rows are still late for them.
	Sealed int64 `json:"sealed,omitempty"`
	// Frontiers has an entry for each time column that has a watermark.
	Frontiers change.Frontiers `json:"frontiers,omitempty"`
	// Raised holds the frontiers by which a view reads those of its inputs that have been idle. It is replaced, never changed.
	Raised map[catalog.ID]change.Frontiers `json:"raised,omitempty"`
	// Errors counts the rows for which an expression fails.
	Errors int64 `json:"errors,omitempty"`
	// Broken is the fault that stopped the dataflow for good.
	Broken *sql.Error `json:"broken,omitempty"`
	// Position is how far the object's connector has been read.
	Position connector.Position `json:"position,omitzero"`
	// Lane is nil unless the node lags.
	Lane *Lane `json:"lane,omitempty"`
}

// StartingProgress returns that of a node which has made no step.
func StartingProgress() Progress { return Progress{Due: Never, ExpiryDue: Never, CalendarTTL: true} }

// NextDue returns when the node needs a step even if it has no input.
func (p *Progress) NextDue() int64 { return min(p.Due, p.ExpiryDue) }

// Delivery is what a checkpoint keeps of a sink.
type Delivery struct {
	// Emitted counts changelog rows.
	Emitted int64 `json:"emitted,omitempty"`
	// Began is the epoch that all of the backfill's output is delivered as.
	Began changelog.Epoch `json:"began,omitempty"`
	connector.SinkState
	// Stopped is why the sink waits for its user to resume it.
	Stopped *sql.Error `json:"stopped,omitempty"`
	// Dropped lists the backlogs that a snapshot has replaced. A keyed sink needs their deletions until it has delivered that.
	Dropped []DroppedBacklog `json:"dropped,omitempty"`

	// Format 1 set these. Restored is the epoch of the backup that the folder came from, if the sink had yet to connect.
	// Overtaken says that the sink had found its other end ahead, and taken another identity. Abandoned
	// says that the backlog was dropped for a RESYNC that did not finish.
	Restored  changelog.Epoch `json:"restored,omitempty"`
	Overtaken bool            `json:"overtaken,omitempty"`
	Abandoned bool            `json:"abandoned,omitempty"`
}

// A DroppedBacklog is the log under an id, after an epoch.
type DroppedBacklog struct {
	Log   catalog.ID      `json:"log"`
	After changelog.Epoch `json:"after"`
}

// A Follower is a copy of a node's changes. It numbers them itself, since a node that is being built makes many steps in one epoch.
type Follower struct {
	Log  *storage.Log
	Last changelog.Epoch
}

// Flows reports whether changes flow through an object, so that it has a node.
func Flows(obj *catalog.Object) bool {
	return obj.Stored() || obj.Kind == catalog.Source || obj.Kind == catalog.Sink
}

// ID returns the id of the node's object.
func (n *Node) ID() catalog.ID { return n.Object.ID }

// ReadsConnector reports whether the node's rows come from a connector of its own.
func (n *Node) ReadsConnector() bool {
	return n.Object.Connector != nil && n.Object.Kind != catalog.Sink && !n.Replicates()
}

// Replicates reports whether the node is a source that has no rows, and feeds tables from a database.
func (n *Node) Replicates() bool { return connector.TraitsOf(n.Object).Replicates }

// Delivers reports whether the node is a sink whose changes go somewhere.
func (n *Node) Delivers() bool {
	return n.Object.Kind == catalog.Sink && !connector.TraitsOf(n.Object).Discards
}

// KeepsBacklog reports whether the node's changes are logged for its connector.
func (n *Node) KeepsBacklog() bool {
	return n.Delivers() && !n.Delivery.Abandoned && (n.Build == nil || !n.Build.Discard)
}

// Paused reports whether the node is a view that its user has told to make no steps.
func (n *Node) Paused() bool {
	return n.Object.Paused && n.Object.Kind == catalog.MaterializedView && n.Unit.Flow != nil && n.Build == nil
}

// HistoryIsRead reports whether the node is a table of which some query has changes().
// Only then are the changes that cancel within a step worth keeping.
func (n *Node) HistoryIsRead() bool {
	return n.Object.Kind == catalog.Table && slices.ContainsFunc(n.Readers, func(reader *Node) bool { return reader.Unit.ReadsHistoryOf(n.ID()) })
}

// Owners lists the ids under which the node stores anything.
func (n *Node) Owners() []catalog.ID {
	owners := append(n.Unit.StateOwners(), n.Object.StoredAt(), n.ID()+compute.ChangeLog)
	for _, d := range n.Delivery.Dropped {
		owners = append(owners, d.Log)
	}
	if n.Lane != nil {
		owners = slices.AppendSeq(owners, maps.Values(n.Lane.Backlogs))
	}
	return owners
}

// ColumnsInUse says which of a relation's columns the given nodes read. Nil means all.
func ColumnsInUse(obj *catalog.Object, readers ...*Node) []bool {
	used := make([]bool, len(obj.Columns))
	if eventtime.KeepsTime(obj) {
		used[eventtime.Column(obj)] = true
	}
	for _, r := range readers {
		if r.Object.Kind == catalog.Index {
			return nil
		}
		for _, c := range slices.Concat(r.Reads[obj.ID], r.Unit.Probed[obj.ID]) {
			// A node that is being built may read a column which its transaction has added to a source.
			if c < len(used) {
				used[c] = true
			}
		}
	}
	return used
}

// SameColumns reports whether two lists of columns lay rows out alike.
func SameColumns(a, b []catalog.Column) bool {
	return slices.EqualFunc(a, b, func(x, y catalog.Column) bool { return x.Type.SameAs(y.Type) && x.Hidden == y.Hidden })
}

// TuneHistory starts or stops the log of the node's changes.
func (n *Node) TuneHistory(store *storage.Store) {
	n.History.Tune(n.KeepsBacklog() || n.Build == nil && n.Policy.RetainHistory > 0, n.LogOpener(store))
}

// LogOpener returns the function that opens that log.
func (n *Node) LogOpener(store *storage.Store) func() *storage.Log {
	return func() *storage.Log { return store.Log(n.ID() + compute.ChangeLog) }
}

// FreesRows reports whether a relation's rows expire while its dependants go on counting them.
func FreesRows(obj *catalog.Object) bool {
	p := policy.Of(obj)
	return obj.Kind == catalog.System || slices.Contains(systable.RejectLogs, obj) || p.TTL > 0 && !p.TTLRetract
}

// Unrepeatable names an operator of the node whose rows record the order in which its input came. It is empty if there is none.
func (n *Node) Unrepeatable() string {
	if n.Unit.Plan == nil {
		return ""
	}
	for _, step := range n.Unit.Plan.Nodes {
		if name := step.Unrepeatable(); name != "" {
			return name
		}
	}
	return ""
}

// PassesThrough reports whether a node keeps no state, and nor does any that it feeds.
func (n *Node) PassesThrough() bool {
	return !slices.ContainsFunc(Downstream(n), func(r *Node) bool { return r.Unit.Plan != nil && !r.Unit.Plan.Stateless() })
}

// TimeColumn returns the column that a table's or source's watermark follows, or -1.
func TimeColumn(obj *catalog.Object) int {
	if !eventtime.KeepsTime(obj) {
		return -1
	}
	return eventtime.Column(obj)
}

// Redirected reports whether a source or table reads another topic or path by its next definition.
func Redirected(was, next *catalog.Object) bool {
	return was.Connector != nil && next.Connector != nil && len(was.Connector.FormerInputs) != len(next.Connector.FormerInputs)
}
