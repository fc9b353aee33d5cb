// Package graft finds the operators of a running view that a new query can keep.
//
// Plans are compared by what they compute, without names or positions. An old
// operator serves for a new one if the new one's rows are its own, filtered and
// projected. It is kept, with all beneath it, if the rows that it has given so
// far can be had again: from its state, from that of a join above it, or from
// the view's stored rows.
//
// Read it in this order:
//
//	graft.go   choosing what to keep, and the plans that follow
//	form.go    a node as a filter and projection of an old one
//	match.go   when one operator serves for another
//	stored.go  a node's rows, from where they are stored above it
package graft

import (
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/expr"
)

// A Graft is a new query's plan, grown on operators of the old one.
type Graft struct {
	// Growth holds the operators that must be filled. Each of its plan.Kept leaves stands for an old node.
	Growth *plan.Plan
	// Plan is the whole: Growth, with the kept nodes in place of those leaves.
	Plan *plan.Plan
	// Origins says where each node of Plan comes from.
	Origins []Origin
}

// An Origin is a node of the old plan, if Kept, and otherwise of the growth.
type Origin struct {
	Kept bool
	Node plan.NodeID
}

// Options says what is known of the old view.
type Options struct {
	// HasRows says that the view stores just what its plan has given.
	HasRows bool
	// Forgets reports whether a relation's history may be gone, as a source's may.
	// Only above one is an operator kept that does more than the new query needs.
	Forgets func(changelog.RelationID) bool
}

// New returns the graft of a new plan on an old one, or nil if nothing can be kept.
// Both must run in the same time zone, and treat late rows alike.
func New(old, next *plan.Plan, options Options) *Graft {
	m := &matcher{Options: options, old: old, new: next, lookedUp: next.LookedUp(), grown: map[plan.NodeID]plan.NodeID{}, leaves: map[plan.NodeID]plan.NodeID{}}
	m.describeOld()
	for _, n := range next.Nodes {
		m.newForms = append(m.newForms, m.formOf(n))
	}
	m.growth.Version = plan.Version
	if m.grow(plan.NodeID(len(next.Nodes) - 1)); len(m.leaves) == 0 {
		return nil
	}
	return m.assemble()
}

// Leaves returns the growth's leaves that stand for old nodes.
func (g *Graft) Leaves() (leaves []*plan.Kept) {
	for _, n := range g.Growth.Nodes {
		if leaf, ok := n.Op.(*plan.Kept); ok {
			leaves = append(leaves, leaf)
		}
	}
	return leaves
}

type matcher struct {
	Options
	old, new *plan.Plan
	// A new node's form is nil if no old node serves for it.
	oldForms, newForms []*form
	// stateful and aboveSource say, by old node, what is at or beneath it. What cannot be repeated counts as a source.
	stateful, aboveSource []bool
	// lookedUp marks the new nodes that must be whole before a lookup's first row, and so are not kept.
	lookedUp []bool

	growth plan.Plan
	// grown and leaves find the growth's node for a new node and for an old one.
	grown, leaves map[plan.NodeID]plan.NodeID
}

// calculation returns what a plain filter or projection computes.
func calculation(n *plan.Node) (conditions, columns []*expr.Expr, ok bool) {
	switch op := n.Op.(type) {
	case *plan.Project:
		return nil, op.Exprs, true
	case *plan.Filter:
		return expr.Conjuncts(op.Condition), nodeForm(0, n).columns, !op.Lenient
	}
	return nil, nil, false
}

func (m *matcher) describeOld() {
	for id, n := range m.old.Nodes {
		var f *form
		scan, isScan := n.Op.(*plan.Scan)
		if conditions, columns, ok := calculation(n); ok {
			f = m.oldForms[n.Inputs[0]].then(conditions, columns)
		} else if isScan {
			f = scanForm(scan)
		}
		if f == nil {
			f = nodeForm(plan.NodeID(id), n)
		}
		m.oldForms = append(m.oldForms, f)
		m.stateful = append(m.stateful, m.old.Stateful(plan.NodeID(id)) || slices.Contains(plan.Pick(m.stateful, n.Inputs), true))
		forgets := isScan && m.Forgets(scan.Relation) || n.Unrepeatable() != ""
		m.aboveSource = append(m.aboveSource, forgets || slices.Contains(plan.Pick(m.aboveSource, n.Inputs), true))
	}
}

func (m *matcher) formOf(n *plan.Node) *form {
	if slices.Contains(plan.Pick(m.newForms, n.Inputs), nil) {
		return nil
	}
	if conditions, columns, ok := calculation(n); ok {
		return m.newForms[n.Inputs[0]].then(conditions, columns)
	}
	if scan, ok := n.Op.(*plan.Scan); ok {
		return scanForm(scan)
	}
	for id, candidate := range m.old.Nodes {
		p := m.pair(candidate, n)
		if p == nil || m.oldForms[id].base != (base{node: plan.NodeID(id)}) || p.hasSurplus() && !m.aboveSource[id] {
			continue
		}
		if conditions, columns, ok := p.derive(); ok {
			whole := nodeForm(plan.NodeID(id), candidate)
			return whole.then(conditions, plan.Pick(whole.columns, columns))
		}
	}
	return nil
}

// grow returns the growth's node for a node of the new plan.
func (m *matcher) grow(id plan.NodeID) plan.NodeID {
	if grown, ok := m.grown[id]; ok {
		return grown
	}
	grown, ok := m.keep(id)
	if !ok {
		n := *m.new.Nodes[id]
		n.Inputs = mapped(span(0, len(n.Inputs)), func(side int) plan.NodeID { return m.growInput(m.new.Nodes[id], side) })
		grown = m.add(&n)
	}
	m.grown[id] = grown
	return grown
}

func (m *matcher) add(n *plan.Node) plan.NodeID {
	m.growth.Nodes = append(m.growth.Nodes, n)
	return plan.NodeID(len(m.growth.Nodes) - 1)
}

// growInput returns the growth's node for an input of a node of the new plan.
func (m *matcher) growInput(n *plan.Node, side int) plan.NodeID {
	in := n.Inputs[side]
	if _, ok := n.Op.(*plan.Changes); ok {
		return m.add(new(*m.new.Nodes[in])) // only a scan knows the order of its relation's changes
	}
	if join, ok := n.Op.(*plan.Join); ok && m.keepable(in) && !m.recitable(in) {
		if grown, ok := m.fromJoin(in, join.Drops(side)); ok {
			return grown
		}
	}
	return m.grow(in)
}

func (m *matcher) keepable(id plan.NodeID) bool { return m.newForms[id] != nil && !m.lookedUp[id] }

func (m *matcher) recitable(id plan.NodeID) bool {
	base := m.newForms[id].base
	return base.relation == 0 && m.old.Recitable(base.node)
}

// keep tries to make a new node's rows of an old one's.
func (m *matcher) keep(id plan.NodeID) (plan.NodeID, bool) {
	n, f := m.new.Nodes[id], m.newForms[id]
	if !m.keepable(id) {
		return 0, false
	}
	if m.recitable(id) {
		if _, _, calculates := calculation(n); calculates {
			return 0, false // it is made as planned, over the node beneath it
		}
		return m.adapt(&plan.Kept{Node: f.base.node}, f.conditions, f.columns, n)
	}
	if grown, ok := m.fromRows(id); ok {
		return grown, true
	}
	return m.fromJoin(id, nil)
}

// adapt adds the filter and the projection that make an old node just like a new one, frontiers included.
func (m *matcher) adapt(leaf *plan.Kept, conditions, columns []*expr.Expr, like *plan.Node) (plan.NodeID, bool) {
	old := m.old.Nodes[leaf.Node]
	op := &plan.Project{}
	for i, e := range columns {
		op.Exprs = append(op.Exprs, relabel(e, like.Types[i]))
	}
	project := &plan.Node{Op: op, Types: like.Types, AppendOnly: like.AppendOnly, Layout: plan.StateVersion}
	for _, t := range like.Times {
		e := columns[t.Column]
		if e.Op != expr.OpColumn || old.Time(e.Index) == nil || old.Time(e.Index).Lateness != t.Lateness {
			return 0, false
		}
		project.Times = append(project.Times, plan.Time{Column: t.Column, Lateness: t.Lateness, From: []plan.TimeSource{{Column: e.Index}}})
	}
	if old.AppendOnly != like.AppendOnly || !slices.Equal(expr.Types(op.Exprs), like.Types) {
		return 0, false
	}
	id := m.leaf(leaf)
	if len(conditions) > 0 {
		id = m.add(passing(&plan.Filter{Condition: expr.And(conditions...)}, old, id))
	}
	if len(like.Times) == len(old.Times) && slices.EqualFunc(op.Exprs, nodeForm(0, old).columns, expr.Equal) {
		return id, true
	}
	project.Inputs = []plan.NodeID{id}
	return m.add(project), true
}

func (m *matcher) leaf(op *plan.Kept) plan.NodeID {
	if _, ok := m.leaves[op.Node]; !ok {
		op.Types = m.old.Nodes[op.Node].Types
		m.leaves[op.Node] = m.add(passing(op, m.old.Nodes[op.Node]))
	}
	return m.leaves[op.Node]
}

// passing returns a node that has the columns and frontiers of another, from its input if it has one.
func passing(op plan.Operator, like *plan.Node, inputs ...plan.NodeID) *plan.Node {
	n := &plan.Node{Op: op, Inputs: inputs, Types: like.Types, AppendOnly: like.AppendOnly, Layout: plan.StateVersion}
	for _, t := range like.Times {
		own := plan.Time{Column: t.Column, Lateness: t.Lateness}
		if len(inputs) > 0 {
			own.From = []plan.TimeSource{{Column: t.Column}}
		}
		n.Times = append(n.Times, own)
	}
	return n
}

// assemble puts the growth on the old nodes that it needs.
func (m *matcher) assemble() *Graft {
	g := &Graft{Growth: &m.growth, Plan: &plan.Plan{Version: plan.Version}}
	placed := map[Origin]plan.NodeID{}
	var place func(Origin) plan.NodeID
	place = func(o Origin) plan.NodeID {
		if id, ok := placed[o]; ok {
			return id
		}
		from := g.Growth
		if o.Kept {
			from = m.old
		}
		n := *from.Nodes[o.Node]
		if leaf, ok := n.Op.(*plan.Kept); ok {
			return place(Origin{Kept: true, Node: leaf.Node})
		}
		n.Inputs = mapped(n.Inputs, func(in plan.NodeID) plan.NodeID { return place(Origin{o.Kept, in}) })
		placed[o] = plan.NodeID(len(g.Plan.Nodes))
		g.Plan.Nodes, g.Origins = append(g.Plan.Nodes, &n), append(g.Origins, o)
		return placed[o]
	}
	place(Origin{Node: plan.NodeID(len(g.Growth.Nodes) - 1)})
	return g
}
