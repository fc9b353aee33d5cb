package graph

import (
	"cmp"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/planner/plan"
)

// A Graph holds the nodes. Its lists are worked out by Link.
type Graph struct {
	nodes map[catalog.ID]*Node
	// All, and the others, are in order of id. Sources have a connector to read, Clocked make their own
	// watermark, and Meeting are those in which the frontiers of several inputs meet.
	All, Sources, Clocked, Meeting, Sinks []*Node
	// Replicating are the sources that replicate a database, with their tables. Building are in no catalog.
	// Delivering are the sinks whose changes go somewhere, and Logging may log their changes even with no subscriber.
	Replicating, Building, Delivering, Logging []*Node
	// Lagging lists the nodes that have a lane, each after those that it reads.
	Lagging []*Node
	// Arrangements has those that can be read, by name, and Joins has the delta joins of each kind.
	Arrangements map[string]*Node
	Joins        map[JoinKind][]JoinUse
	// sharedBytes is the size of the changes that the shared joins keep during a step.
	sharedBytes atomic.Int64
	// Timers holds the nodes that have set a timer and do not lag.
	Timers Timers

	// arrangements also has those that cannot be read yet.
	arrangements []*Node
	// withLane has every node that lags, and some that did.
	withLane map[*Node]bool
	// unshared has the kinds of joins that have changed since their nodes' shares were worked out.
	unshared map[JoinKind]bool
	// touched lists the nodes that the next Link must look at.
	touched []*Node
}

// Edges is a node's place in the graph.
type Edges struct {
	// Reads gives the columns in use of each relation that the node reads, and Inputs lists their nodes.
	Reads            map[catalog.ID][]int
	Inputs           []*Node
	Readers, Indexes []*Node
	// Arrangements gives the id of each that the node's plan names. They are among its Inputs too.
	Arrangements map[string]catalog.ID
	// Peers gives, for each input whose frontier meets others', those others.
	Peers map[catalog.ID][]catalog.ID
	// Clocks lists the sources and tables whose watermarks the node's frontiers follow from.
	Clocks  []*Node
	Origins map[catalog.ID]compute.Origin
	// Rank is greater than the rank of all that the node reads.
	Rank int

	// timed lists the inputs whose time columns the node reads.
	timed []catalog.ID
	// arranged and shapes describe its delta joins.
	arranged map[string]*plan.Arrangement
	shapes   map[plan.NodeID]string
	// shares is what Graph.Shares returns, once none of joinKinds is unshared.
	shares map[plan.NodeID]compute.Share
	// listedAs is the id by which the last Link sorted the node into lists, and joinKinds are the kinds that it listed its joins under.
	listedAs  catalog.ID
	joinKinds []JoinKind
}

// New returns a graph with no nodes.
func New() *Graph {
	return &Graph{
		nodes: map[catalog.ID]*Node{}, withLane: map[*Node]bool{}, unshared: map[JoinKind]bool{},
		Arrangements: map[string]*Node{}, Joins: map[JoinKind][]JoinUse{},
	}
}

// Node returns the node with an id, or nil.
func (g *Graph) Node(id catalog.ID) *Node { return g.nodes[id] }

// Put adds a node, or notes that it has another plan. The caller then calls Link.
func (g *Graph) Put(n *Node) {
	g.touched = append(g.touched, g.nodes[n.ID()], n)
	g.nodes[n.ID()] = n
	switch p := n.Unit.Plan; {
	case p != nil:
		n.Reads, n.Peers, n.timed = systable.ReadLogs(p.Reads()), p.Peers(), p.TimedRelations()
		n.arranged, n.shapes = p.Arrangements(), shapesOf(p)
	case n.Object.Kind == catalog.Index:
		n.Reads = map[catalog.ID][]int{n.Object.On: nil}
	}
	g.SetTimer(n)
}

// Touch notes that a node has another definition with the same plan, or that its Build has ended or become Readable.
// The caller then calls Link.
func (g *Graph) Touch(n *Node) { g.touched = append(g.touched, n) }

// Remove takes a node away. The caller then calls Link.
func (g *Graph) Remove(n *Node) {
	g.touched = append(g.touched, n)
	delete(g.nodes, n.ID())
	g.Timers.set(n, Never)
}

// SetTimer notes that a node's due time has changed, or whether it lags.
func (g *Graph) SetTimer(n *Node) {
	if n.Lane != nil {
		g.withLane[n] = true
		g.Timers.set(n, Never)
	} else {
		g.Timers.set(n, n.NextDue())
	}
}

// ListLagging works out Lagging alone.
func (g *Graph) ListLagging() {
	maps.DeleteFunc(g.withLane, func(n *Node, _ bool) bool { return n.Lane == nil || g.nodes[n.ID()] != n })
	g.Lagging = slices.SortedFunc(maps.Keys(g.withLane), func(a, b *Node) int {
		return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.ID(), b.ID()))
	})
}

// Upstream returns n and all that it reads, directly or not.
func Upstream(n *Node) []*Node { return reachable(n, func(n *Node) []*Node { return n.Inputs }) }

// Downstream returns n and all that reads it, directly or not.
func Downstream(n *Node) []*Node { return reachable(n, func(n *Node) []*Node { return n.Readers }) }

func reachable(from *Node, next func(*Node) []*Node) []*Node {
	found, seen := []*Node{from}, map[*Node]bool{from: true}
	for i := 0; i < len(found); i++ {
		for _, n := range next(found[i]) {
			if !seen[n] {
				found, seen[n] = append(found, n), true
			}
		}
	}
	return found
}

// AppendAbsent adds to a short list the items that it lacks.
func AppendAbsent[T comparable](list []T, more ...T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
