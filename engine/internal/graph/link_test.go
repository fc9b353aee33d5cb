package graph

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/planner/plan"
)

func TestLinkEqualsALinkFromScratch(t *testing.T) {
	for seed := range uint64(30) {
		e := editor{Rand: rand.New(rand.NewPCG(seed, 0)), g: New(), layers: map[catalog.ID]int{}}
		e.g.Put(&Node{Object: systable.LateRows, Unit: new(compute.Unit)})
		for round := range 60 {
			for range 1 + e.IntN(5) {
				e.edit()
			}
			e.removeOrphans()
			listed, before := e.g.All, slices.Clone(e.g.All)
			e.g.Link()
			if !slices.Equal(listed, before) {
				t.Fatalf("seed %d, round %d: a list has changed in place", seed, round)
			}
			if e.IntN(3) == 0 {
				continue // Joins stay unshared across this Link and the next.
			}
			if got, want := describe(e.g), describe(linkedAnew(e.g)); got != want {
				t.Fatalf("seed %d, round %d: got\n%s\nwant\n%s", seed, round, got, want)
			}
		}
	}
}

func TestLinkLeavesOtherNodesAlone(t *testing.T) {
	g := New()
	put := func(id catalog.ID, reads map[catalog.ID][]int) {
		g.Put(&Node{Object: &catalog.Object{ID: id}, Unit: new(compute.Unit), Edges: Edges{Reads: reads}})
	}
	const table, view, reader, added = catalog.FirstID, catalog.FirstID + 1, catalog.FirstID + 2, catalog.FirstID + 3
	const building = added + 1
	put(table, nil)
	put(view, map[catalog.ID][]int{table: nil})
	put(reader, map[catalog.ID][]int{view: nil})
	put(building, map[catalog.ID][]int{table: nil})
	g.Node(building).Build = new(Build)
	g.Link()
	put(added, map[catalog.ID][]int{table: nil})
	g.Touch(g.Node(view))
	if got, want := ids(g.Link()), []catalog.ID{view, reader, added}; !slices.Equal(got, want) {
		t.Errorf("linked %v, want %v", got, want)
	}
}

// An editor changes a graph at random. A node reads only those of lower layers, which have nothing to do with the order of ids.
type editor struct {
	*rand.Rand
	g      *Graph
	layers map[catalog.ID]int
}

// The layers of tables and of arrangements. Views and the like are above them.
const (
	tableLayer = iota
	arrangementLayer
	topLayer = 5
)

func (e editor) edit() {
	id := catalog.FirstID + catalog.ID(e.IntN(40))
	n := e.g.Node(id)
	switch choice := e.IntN(10); {
	case n == nil:
		e.layers[id] = e.IntN(topLayer + 1)
		e.define(id, new(Node))
	case choice < 1:
		e.g.Remove(n)
	case choice < 2:
		e.define(id, new(Node))
	case choice < 5:
		e.define(id, n)
	case choice < 8:
		n.Build = nil
		e.g.Touch(n)
	default:
		n.Object = n.Object.Clone()
		n.Object.TimeZone, n.Policy.DropLate = fmt.Sprint(e.IntN(2)), e.IntN(2) == 0
		e.g.Touch(n)
	}
}

// define puts a node with a new definition and plan.
func (e editor) define(id catalog.ID, n *Node) {
	n.Object, n.Unit, n.Build, n.Clock, n.Lane = &catalog.Object{ID: id, Kind: catalog.Table}, new(compute.Unit), nil, nil, nil
	e.g.Put(n)
	n.Reads, n.Peers, n.timed, n.arranged, n.shapes = map[catalog.ID][]int{}, nil, nil, nil, nil
	if e.IntN(4) == 0 {
		n.Build, n.Lane = new(Build), new(Lane)
		e.g.SetTimer(n)
	}
	switch e.layers[id] {
	case tableLayer:
		if e.IntN(2) == 0 {
			n.Clock = eventtime.NewClock()
		}
		return
	case arrangementLayer:
		n.Object.Kind, n.Object.Name = catalog.Arrangement, fmt.Sprint(e.IntN(4))
	default:
		n.Object.Kind = []catalog.Kind{catalog.MaterializedView, catalog.Sink, catalog.Index}[e.IntN(3)]
		e.addJoins(n)
	}
	for _, input := range slices.Sorted(maps.Keys(e.g.nodes)) {
		if e.layers[input] < e.layers[id] && e.IntN(6) == 0 {
			n.Reads[input], n.timed = nil, append(n.timed, input)
		}
	}
	if len(n.timed) > 1 {
		n.Peers = map[catalog.ID][]catalog.ID{n.timed[0]: n.timed[1:]}
	}
}

func (e editor) addJoins(n *Node) {
	n.Unit.Plan, n.shapes = new(plan.Plan), map[plan.NodeID]string{}
	for id := range plan.NodeID(e.IntN(3)) {
		n.Unit.Plan.Nodes = append(n.Unit.Plan.Nodes, &plan.Node{Op: new(plan.DeltaJoin)})
		n.shapes[id] = fmt.Sprint(e.IntN(6))
	}
	if name := fmt.Sprint(e.IntN(4)); e.readable(name) {
		n.arranged = map[string]*plan.Arrangement{name: nil}
	}
}

func (e editor) readable(name string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(e.g.nodes)), func(n *Node) bool {
		return isArrangement(n) && n.Build == nil && n.Object.Name == name
	})
}

// removeOrphans removes the nodes that read what is gone, or has come back in a layer that is too high.
func (e editor) removeOrphans() {
	for layer := range topLayer + 1 {
		for id, n := range e.g.nodes {
			if e.layers[id] == layer && e.isOrphan(n) {
				e.g.Remove(n)
			}
		}
	}
}

func (e editor) isOrphan(n *Node) bool {
	for input := range n.Reads {
		if e.g.Node(input) == nil || e.layers[input] >= e.layers[n.ID()] {
			return true
		}
	}
	for name := range n.arranged {
		if !e.readable(name) {
			return true
		}
	}
	return false
}

// linkedAnew returns a graph of copies of g's nodes, linked once.
func linkedAnew(g *Graph) *Graph {
	fresh := New()
	for _, n := range g.nodes {
		copied := &Node{Object: n.Object, Policy: n.Policy, Unit: new(compute.Unit), Progress: n.Progress, Build: n.Build}
		fresh.Put(copied)
		copied.Unit = n.Unit
		copied.Edges = Edges{Reads: n.Reads, Peers: n.Peers, timed: n.timed, arranged: n.arranged, shapes: n.shapes}
	}
	fresh.Link()
	return fresh
}

func ids(nodes []*Node) (all []catalog.ID) {
	for _, n := range nodes {
		all = append(all, n.ID())
	}
	return all
}

// describe gives all that Link works out. A node that has left the graph shows as the id zero.
func describe(g *Graph) string {
	present := func(nodes ...*Node) []catalog.ID {
		all := ids(nodes)
		for i, n := range nodes {
			if g.Node(n.ID()) != n {
				all[i] = 0
			}
		}
		return all
	}
	lines := []string{fmt.Sprint("lagging ", present(g.Lagging...))}
	for i, r := range g.roles() {
		lines = append(lines, fmt.Sprint("role ", i, present(*r.list...)))
	}
	for name, n := range g.Arrangements {
		lines = append(lines, fmt.Sprint("arrangement ", name, present(n)))
	}
	for kind, uses := range g.Joins {
		line := fmt.Sprint("join ", kind)
		for _, use := range uses {
			share, shared := g.Shares(use.Node)[use.ID]
			current := shared && share.Join == g.Shares(uses[0].Node)[uses[0].ID].Join && share.Join.Object == uses[0].Node.Object
			line += fmt.Sprint(present(use.Node), use.ID, shared, current)
		}
		lines = append(lines, line)
	}
	for _, n := range g.nodes {
		inputs := slices.Sorted(slices.Values(present(n.Inputs...)))
		lines = append(lines, fmt.Sprint("node ", n.ID(), n.Rank, inputs, present(n.Readers...), present(n.Indexes...),
			present(n.Clocks...), n.Origins, n.Arrangements, len(g.Shares(n))))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
