package graph

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/planner/plan"
)

// A JoinUse is a delta join in the plan of a node.
type JoinUse struct {
	Node *Node
	ID   plan.NodeID
}

// A JoinKind is the same for the delta joins that can be computed together.
type JoinKind struct{ Shape, TimeZone string }

// listArrangements notes which are whole, and so can be read.
func (g *Graph) listArrangements() {
	g.Arrangements = map[string]*Node{}
	for _, n := range g.arrangements {
		if n.Build == nil || n.Build.Readable {
			g.Arrangements[n.Object.Name] = n
		}
	}
}

// placeArrangements adds the arrangements that a node reads to its inputs.
func (g *Graph) placeArrangements(n *Node) {
	for name := range n.arranged {
		input := g.Arrangements[name]
		g.place(input)
		if n.Arrangements == nil {
			n.Arrangements = map[string]catalog.ID{}
		}
		n.Arrangements[name] = input.ID()
		n.Inputs, n.Rank = append(n.Inputs, input), max(n.Rank, input.Rank+1)
	}
}

func isArrangement(n *Node) bool { return n.Object.Kind == catalog.Arrangement }

// listJoins adds a node's delta joins to those of their kinds, which it notes for sortJoins.
func (g *Graph) listJoins(n *Node, kinds map[JoinKind]bool) {
	for id, shape := range n.shapes {
		kind := JoinKind{shape, n.Object.TimeZone}
		g.Joins[kind] = append(g.Joins[kind], JoinUse{n, id})
		n.joinKinds, kinds[kind] = AppendAbsent(n.joinKinds, kind), true
	}
}

// sortJoins follows a change of the delta joins of a kind. They are shared anew when one is next needed, since more changes may come first.
func (g *Graph) sortJoins(kind JoinKind) {
	if len(g.Joins[kind]) == 0 {
		delete(g.Joins, kind)
		delete(g.unshared, kind)
		return
	}
	g.Joins[kind] = slices.SortedFunc(slices.Values(g.Joins[kind]), func(a, b JoinUse) int {
		return cmp.Or(cmp.Compare(a.Node.ID(), b.Node.ID()), cmp.Compare(a.ID, b.ID))
	})
	g.unshared[kind] = true
}

// Shares returns those of a node's delta joins that other nodes have too. It may change the graph, so only the machine calls it.
func (g *Graph) Shares(n *Node) map[plan.NodeID]compute.Share {
	for _, kind := range n.joinKinds {
		if g.unshared[kind] {
			g.share(g.Joins[kind])
			delete(g.unshared, kind)
		}
	}
	return n.shares
}

// share gives the delta joins of a kind one shared join, if there are several.
func (g *Graph) share(uses []JoinUse) {
	if len(uses) == 1 {
		delete(uses[0].Node.shares, uses[0].ID)
		return
	}
	var joins []*plan.DeltaJoin
	for _, use := range uses {
		joins = append(joins, use.Node.Unit.Plan.Nodes[use.ID].Op.(*plan.DeltaJoin))
	}
	whole, sharings := plan.Share(joins)
	shared := &compute.SharedJoin{Plan: whole, Object: uses[0].Node.Object, Kept: &g.sharedBytes}
	for i, use := range uses {
		if use.Node.shares == nil {
			use.Node.shares = map[plan.NodeID]compute.Share{}
		}
		use.Node.shares[use.ID] = compute.Share{Join: shared, Sharing: sharings[i]}
	}
}

// shapesOf returns the shape of each of a plan's delta joins.
func shapesOf(p *plan.Plan) map[plan.NodeID]string {
	shapes := map[plan.NodeID]string{}
	for id, op := range p.DeltaJoins() {
		shapes[id] = op.Shape()
	}
	return shapes
}
