package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/storage"
)

// The graph has a node for each object that changes flow through.
type graph struct {
	nodes map[catalog.ID]*node
	// These list, in order of id, the nodes that have a connector to read, are
	// being built, make their own watermark, keep a log of their changes, and are sinks.
	sources, backfills, clocked, logging, sinks []*node
	// meeting lists the nodes in which the frontiers of several inputs meet.
	meeting []*node
	// idleTimeouts lists the distinct idle timeouts of the clocked nodes.
	idleTimeouts []int64
	// timed holds the nodes that have set a timer.
	timed timers
	// rejecting holds the nodes that have rows in a log of rejected messages.
	rejecting map[*node]struct{}
	// ready holds the nodes that have input in the current step.
	ready byRank
}

// A node is a running table, source, view, sink or index.
type node struct {
	obj    *catalog.Object
	types  []sql.Type
	policy policy.Policy
	progress

	rows     *storage.Relation     // nil if the object keeps none
	flow     *incremental.Dataflow // of a view or sink
	plan     *plan.Plan
	source   *source // of a relation with a connector
	sink     sink
	judge    *eventtime.Judge // of its Clock; made when first needed
	history  history
	expiry   *expiry   // of a relation with a ttl
	backfill *backfill // until the object is in the catalog

	// reads gives the columns in use of each relation that the node reads.
	reads   map[catalog.ID][]int
	readers []*node
	indexes []*node
	// peers gives, for each input whose frontier meets others', those others.
	peers map[catalog.ID][]catalog.ID
	// clocks caches clocksBehind, and raisesNoted holds the last raise that noteRaises has recorded for each partition.
	clocks      []*node
	raisesNoted map[partitionOf]int64
	// judgedSince is when the judge was made.
	judgedSince int64
	// rank is greater than the rank of all that the node reads.
	rank int

	// heldBy says which full sink the node feeds, and so why it takes no input.
	heldBy *sql.Error

	// taken counts the changes that have come in from outside since the server started.
	taken int64

	timer  timer
	queued bool
	inbox  map[catalog.ID][]*changelog.Batch
	behind map[catalog.ID][]incremental.Behind
	// leftOut holds the rows that the node's step has found too late, until they are logged.
	leftOut []incremental.LeftOut
	// overflow holds the inputs that are too large for the inbox.
	overflow map[catalog.ID]incremental.Slices
	// histories holds the same changes in order, for the inputs that changes() reads.
	histories map[catalog.ID][]incremental.Segment
}

// progress is what a checkpoint keeps of a node, beside its rows and operator state.
type progress struct {
	// Started says that the dataflow has made its first step.
	Started bool `json:"started,omitempty"`
	// Due is when the dataflow's next timer fires.
	Due int64 `json:"due"`
	// ExpiryDue is when the next row outlives its ttl.
	ExpiryDue int64 `json:"expiryDue"`
	// CalendarTTL says that the ttl counts months and days by the calendar. It is false only as format 1 left it.
	CalendarTTL bool `json:"calendarTTL,omitempty"`
	// Changed is the last epoch that changed the node's rows.
	Changed changelog.Epoch `json:"changed,omitempty"`
	// Since is the epoch after which the node's log has every change.
	Since changelog.Epoch `json:"since,omitempty"`
	// Milestones dates some of the epochs in the log, for retain_history.
	Milestones []milestone `json:"milestones,omitempty"`
	// Clock is the event time of a source or table with a watermark.
	Clock *eventtime.Clock `json:"clock,omitempty"`
	// Frontiers has an entry for each time column that has a watermark. It is replaced, never changed.
	Frontiers frontiers `json:"frontiers,omitempty"`
	// Raised holds the frontiers by which a view reads those of its inputs that have been idle.
	Raised map[catalog.ID]frontiers `json:"raised,omitempty"`
	// LeftOut counts the rows that a view has had in LateRows.
	LeftOut int64 `json:"leftOut,omitempty"`
	// Errors counts the rows for which an expression fails.
	Errors int64 `json:"errors,omitempty"`
	// Undecoded counts the messages that have become dead letters.
	Undecoded int64 `json:"undecoded,omitempty"`
	// Broken is the fault that stopped the dataflow for good.
	Broken *sql.Error `json:"broken,omitempty"`
	delivery
	// Logged gives the bytes that the node's rows take in each log of rejected messages.
	Logged   map[catalog.ID]int64 `json:"logged,omitempty"`
	Position connector.Position   `json:"position,omitzero"`
}

// frontiers gives the frontiers of a relation's time columns.
type frontiers = map[int]changelog.Frontier

func startingProgress() progress { return progress{Due: never, ExpiryDue: never, CalendarTTL: true} }

// flows reports whether changes flow through an object.
func flows(obj *catalog.Object) bool {
	return obj.Stored() || obj.Kind == catalog.Source || obj.Kind == catalog.Sink
}

// addNode starts running an object. The caller then calls link.
func (s *sequencer) addNode(obj *catalog.Object, p progress) (*node, error) {
	n := &node{progress: p, inbox: map[catalog.ID][]*changelog.Batch{}, overflow: map[catalog.ID]incremental.Slices{}}
	n.behind = map[catalog.ID][]incremental.Behind{}
	if obj.Plan != nil {
		if err := s.startDataflow(n, obj); err != nil {
			return nil, fmt.Errorf("start %s %q: %w", obj.Kind, obj.Name, err)
		}
	}
	if obj.Kind == catalog.Index {
		n.reads = map[catalog.ID][]int{obj.On: nil}
	}
	if obj.Connector != nil && obj.Kind != catalog.Sink {
		n.source = new(source)
	}
	s.nodes[obj.ID] = n
	if keepsTime(obj) && n.Clock == nil {
		n.Clock = eventtime.NewClock()
	}
	if len(n.Logged) > 0 {
		s.rejecting[n] = struct{}{}
	}
	s.setTimer(n)
	return n, s.redefine(n, obj)
}

func (s *sequencer) startDataflow(n *node, obj *catalog.Object) (err error) {
	if n.plan, err = plan.Decode(obj.Plan); err != nil {
		return err
	}
	n.reads, n.peers = readLogs(n.plan.Reads()), n.plan.Peers()
	n.flow, err = s.newDataflow(n.plan, obj, places(obj, n.plan, s.store.State))
	return err
}

// newDataflow returns a dataflow of obj's whose nodes have their state in the given places.
func (s *sequencer) newDataflow(p *plan.Plan, obj *catalog.Object, places []incremental.Place) (*incremental.Dataflow, error) {
	config, err := s.flowConfig(obj)
	if err != nil {
		return nil, err
	}
	config.Places = places
	return incremental.New(p, config)
}

// flowConfig says how obj's dataflows run, but not where their state is.
func (s *sequencer) flowConfig(obj *catalog.Object) (incremental.Config, error) {
	zone, err := zoneOf(obj)
	return incremental.Config{
		Workers:   s.options.Workers,
		BatchRows: s.options.BatchRows,
		MaxBytes:  s.options.KeyBytes,
		Env:       function.Env{Zone: zone},
		Clock:     func() int64 { return int64(time.Since(processStart)) },
	}, err
}

// An object stores its rows under one id. Whatever else it stores is under an id plus one of these.
const (
	changeLog     catalog.ID = 1 << 30
	expiryState   catalog.ID = 2 << 30
	operatorState catalog.ID = 3 << 30
)

// owners lists the ids under which a node stores anything.
func (n *node) owners() []catalog.ID {
	owners := append(n.logOwners(), n.obj.StoredAt())
	if n.expiry != nil {
		owners = append(owners, n.obj.StoredAt()+expiryState)
	}
	for id := 0; n.plan != nil && id < len(n.plan.Nodes); id++ {
		owners = append(owners, n.obj.Place(id).Home+operatorState)
	}
	if n.backfill != nil && n.backfill.transfer != nil {
		for _, c := range n.backfill.transfer.channels {
			owners = append(owners, c.owner)
		}
	}
	slices.Sort(owners)
	return slices.Compact(owners)
}

var processStart = time.Now()

func zoneOf(obj *catalog.Object) (*time.Location, error) {
	return datetime.LoadZone(cmp.Or(obj.TimeZone, "UTC"))
}

// redefine gives a node its object's current definition.
func (s *sequencer) redefine(n *node, obj *catalog.Object) (err error) {
	if n.obj != nil && !slices.EqualFunc(n.obj.Columns, obj.Columns, sameLayout) {
		// A subscriber goes on with the columns that it knows, if those are as they were.
		if width := len(n.obj.Columns); width > len(obj.Columns) || !slices.EqualFunc(n.obj.Columns, obj.Columns[:width], sameLayout) {
			n.history.cutOff(sql.Errorf(sql.ObjectNotInPrerequisiteState, "the columns of %q have changed", obj.Name))
		}
		n.Since = s.epoch + 1
	}
	n.obj, n.types, n.policy, n.judge = obj, obj.Types(), policy.Of(obj), nil
	if n.policy.TTL > 0 {
		if n.expiry, err = s.newExpiry(n); err != nil {
			return err
		}
	}
	if obj.Stored() {
		layout := layoutOf(obj)
		layout.AppendOnly = layout.AppendOnly && n.expiry == nil
		n.rows, err = s.store.Relation(obj.StoredAt(), layout)
	}
	return err
}

func layoutOf(obj *catalog.Object) storage.Layout {
	// A unique index may hold many rows whose keys have a NULL.
	unique := obj.Unique && obj.Kind != catalog.Index
	return storage.Layout{Types: obj.Types(), Key: obj.Key, Unique: unique, AppendOnly: obj.AppendOnly && len(obj.Key) == 0}
}

// dropNode stops an object and discards all that it stores. The caller then calls link.
func (s *sequencer) dropNode(n *node) error {
	s.stopConnectors(n)
	delete(s.nodes, n.obj.ID)
	s.timed.set(n, never)
	delete(s.rejecting, n)
	n.history.cutOff(sql.Errorf(sql.UndefinedTable, "%s %q was dropped", n.obj.Kind, n.obj.Name))
	for _, table := range systemTables {
		if err := s.forget(table, n.obj.ID); err != nil {
			return err
		}
	}
	s.outdate()
	for _, owner := range n.owners() {
		s.store.Drop(owner)
	}
	return nil
}

// link works out the edges and lists of the graph from its nodes.
func (s *sequencer) link() {
	g := &s.graph
	all := g.sorted()
	g.sources, g.backfills, g.clocked, g.logging, g.sinks, g.meeting = nil, nil, nil, nil, nil, nil
	g.idleTimeouts = nil
	for _, n := range all {
		n.readers, n.indexes, n.clocks, n.rank = nil, nil, nil, 0
	}
	g.nodes[LateRows.ID].rank = len(all) // any view may write to it
	for _, n := range all {
		g.rankOf(n)
		for id := range n.reads {
			g.nodes[id].readers = append(g.nodes[id].readers, n)
		}
		if n.Clock != nil {
			g.clocked = append(g.clocked, n)
			g.idleTimeouts = appendAbsent(g.idleTimeouts, n.policy.IdleTimeout)
		}
		if len(n.peers) > 0 {
			g.meeting = append(g.meeting, n)
		}
		if n.obj.Kind == catalog.Sink {
			g.sinks = append(g.sinks, n)
		}
		if s.tuneHistory(n) {
			g.logging = append(g.logging, n)
		}
		switch {
		case n.source != nil:
			g.sources = append(g.sources, n)
		case n.backfill != nil:
			g.backfills = append(g.backfills, n)
		case n.obj.Kind == catalog.Index:
			g.nodes[n.obj.On].indexes = append(g.nodes[n.obj.On].indexes, n)
		}
	}
}

func (g *graph) rankOf(n *node) int {
	if n.rank == 0 {
		n.rank = 1
		for id := range n.reads {
			n.rank = max(n.rank, g.rankOf(g.nodes[id])+1)
		}
	}
	return n.rank
}

// sorted returns the nodes in order of id.
func (g *graph) sorted() []*node {
	return slices.SortedFunc(maps.Values(g.nodes), func(a, b *node) int { return cmp.Compare(a.obj.ID, b.obj.ID) })
}

// byRank is a heap of nodes with the lowest rank on top.
type byRank []*node

func (h byRank) Len() int           { return len(h) }
func (h byRank) Less(i, j int) bool { return h[i].rank < h[j].rank }
func (h byRank) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *byRank) Push(n any)        { *h = append(*h, n.(*node)) }
func (h *byRank) Pop() any {
	n := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return n
}
