package graph

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/systable"
)

// lateRowsRank puts the log of late rows after every view, since any may write to it.
const lateRowsRank = math.MaxInt32 / 2

// Link brings the edges and the lists up to date. It works them out again for the nodes that have been put,
// touched or removed since the last time, and for all that read any of these.
// So it costs in proportion to them, and not to the graph. It returns those that are in the graph, in order of id.
//
// No list is changed in place, so a loop over one may go on across a Link.
func (g *Graph) Link() []*Node {
	stale := g.findStale()
	arrangementsChange := slices.ContainsFunc(stale, isArrangement)
	kinds := map[JoinKind]bool{}
	g.unlink(stale, kinds)
	stale = slices.DeleteFunc(stale, func(n *Node) bool { return g.nodes[n.ID()] != n })
	for _, n := range stale {
		n.Edges = Edges{Reads: n.Reads, Peers: n.Peers, timed: n.timed, arranged: n.arranged, shapes: n.shapes, listedAs: n.ID()}
	}
	g.list(stale, kinds)
	if arrangementsChange {
		g.listArrangements()
	}
	readers := additions{}
	for _, n := range stale {
		g.place(n)
		for _, input := range n.Inputs {
			readers.note(&input.Readers, n)
			if n.Object.Kind == catalog.Index && n.Build == nil {
				readers.note(&input.Indexes, n)
			}
		}
	}
	readers.apply()
	for kind := range kinds {
		g.sortJoins(kind)
	}
	g.ListLagging()
	return stale
}

// findStale returns, in order of id, the nodes whose edges may be out of date. Some may have left the graph.
func (g *Graph) findStale() []*Node {
	stale := map[*Node]bool{}
	queue := g.touched
	g.touched = nil
	for ; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		if n == nil || stale[n] {
			continue
		}
		stale[n] = true
		queue = append(queue, n.Readers...)
		if isArrangement(n) {
			queue = append(queue, g.Arrangements[n.Object.Name]) // n may take its place.
		}
	}
	return slices.SortedFunc(maps.Keys(stale), func(a, b *Node) int { return cmp.Compare(a.ID(), b.ID()) })
}

// A role is a list of the graph, and says which nodes belong in it.
type role struct {
	list *[]*Node
	has  func(*Node) bool
}

func (g *Graph) roles() []role {
	return []role{
		{&g.All, func(*Node) bool { return true }},
		{&g.Sources, (*Node).ReadsConnector},
		{&g.Replicating, func(n *Node) bool { return n.Replicates() || n.Object.Upstream != nil }},
		{&g.Clocked, func(n *Node) bool { return n.Clock != nil }},
		{&g.Meeting, func(n *Node) bool { return len(n.Peers) > 0 }},
		{&g.Sinks, func(n *Node) bool { return n.Object.Kind == catalog.Sink }},
		{&g.Delivering, (*Node).Delivers},
		{&g.Logging, func(n *Node) bool { return n.Delivers() || n.Policy.RetainHistory > 0 }},
		{&g.Building, func(n *Node) bool { return n.Build != nil }},
		{&g.arrangements, isArrangement},
	}
}

// list adds some nodes to the lists of their roles and their joins, and notes the kinds of those.
func (g *Graph) list(nodes []*Node, kinds map[JoinKind]bool) {
	added := additions{}
	for _, r := range g.roles() {
		for _, n := range nodes {
			if r.has(n) {
				added.note(r.list, n)
			}
		}
	}
	added.apply()
	for _, n := range nodes {
		g.listJoins(n, kinds)
	}
}

// unlink takes some nodes out of every list that has them, and notes the kinds of their joins. It copies each such list once.
func (g *Graph) unlink(nodes []*Node, kinds map[JoinKind]bool) {
	leaving, affected := map[*Node]bool{}, map[*[]*Node]bool{}
	leave := func(list *[]*Node, n *Node) {
		if _, found := find(*list, n); found {
			affected[list] = true
		}
	}
	roles := g.roles()
	for _, n := range nodes {
		leaving[n] = true
		for _, r := range roles {
			leave(r.list, n)
		}
		for _, input := range n.Inputs {
			leave(&input.Readers, n)
			leave(&input.Indexes, n)
		}
		for _, kind := range n.joinKinds {
			kinds[kind] = true
		}
	}
	for list := range affected {
		*list = slices.DeleteFunc(slices.Clone(*list), func(n *Node) bool { return leaving[n] })
	}
	for kind := range kinds {
		g.Joins[kind] = slices.DeleteFunc(slices.Clone(g.Joins[kind]), func(use JoinUse) bool { return leaving[use.Node] })
	}
}

// find returns where a node belongs in a list that is in order of id, and whether it is there.
func find(list []*Node, n *Node) (at int, found bool) {
	at, found = slices.BinarySearchFunc(list, n.listedAs, func(other *Node, id catalog.ID) int { return cmp.Compare(other.listedAs, id) })
	return at, found && list[at] == n
}

// additions holds the nodes that some lists are to gain, in order of id, so that no list is copied more than once.
type additions map[*[]*Node][]*Node

func (a additions) note(list *[]*Node, n *Node) {
	if noted := a[list]; len(noted) == 0 || noted[len(noted)-1] != n {
		a[list] = append(noted, n)
	}
}

func (a additions) apply() {
	for list, nodes := range a {
		*list = merged(*list, nodes)
	}
}

// merged returns a list with some nodes that it lacks. Both are in order of id.
func merged(list, nodes []*Node) []*Node {
	if at, _ := find(list, nodes[0]); at == len(list) {
		return append(list, nodes...)
	}
	all := make([]*Node, 0, len(list)+len(nodes))
	for _, n := range nodes {
		at, _ := find(list, n)
		all = append(append(all, list[:at]...), n)
		list = list[at:]
	}
	return append(all, list...)
}

// place works out what follows from a node's inputs, after doing so for those.
func (g *Graph) place(n *Node) {
	if n.Rank != 0 {
		return
	}
	n.Rank = 1
	if n.ID() == systable.LateRows.ID {
		n.Rank = lateRowsRank
		return
	}
	for id := range n.Reads {
		input := g.nodes[id]
		g.place(input)
		n.Inputs, n.Rank = append(n.Inputs, input), max(n.Rank, input.Rank+1)
	}
	g.placeArrangements(n)
	if n.Clock != nil {
		n.Clocks = []*Node{n}
	}
	for _, id := range n.timed {
		input := g.nodes[id]
		n.Clocks = AppendAbsent(n.Clocks, input.Clocks...)
		if len(input.Clocks) == 0 {
			continue
		}
		if n.Origins == nil {
			n.Origins = map[catalog.ID]compute.Origin{}
		}
		n.Origins[id] = originOf(input)
	}
}

// originOf says what the late rows of an input count against: the source or table that their time came from.
func originOf(input *Node) compute.Origin {
	origin := compute.Origin{Clock: input.Clocks[0].ID(), Source: input.ID()}
	origin.Drop = !slices.ContainsFunc(input.Clocks, func(c *Node) bool { return !c.Policy.DropLate })
	if len(input.Clocks) == 1 {
		origin.Source = origin.Clock
	}
	return origin
}
