package plan

import (
	"slices"
	"time"
)

// A Builder puts a plan together, inputs first, and derives each node's
// properties. A node that is the input of several others is computed once.
// The zero Builder is ready to use; set its options before the first Add.
type Builder struct {
	// OnClose asks for EMIT ON WINDOW CLOSE.
	OnClose bool
	// NoLateness keeps a row that comes late from correcting what has closed.
	NoLateness bool
	// Zone is the time zone in which the plan will run. Nil is UTC.
	Zone *time.Location

	plan Plan
}

// Add appends an operator, of which it takes ownership, and returns the node
// that gives its rows. It may add other nodes around it.
func (b *Builder) Add(op Operator, inputs ...NodeID) NodeID {
	n := &Node{Op: op, Inputs: slices.Clone(inputs)}
	if !n.Rowwise() {
		for i, id := range n.Inputs {
			n.Inputs[i] = b.dropLate(id)
		}
	}
	// These two can take over the work of another node.
	switch op := op.(type) {
	case *Aggregate:
		n.Inputs[0] = b.fuse(op, n.Inputs[0])
	case *Recursive:
		op.dropRedundantDistinct()
	}
	id := b.addNode(n)
	if b.OnClose && !n.settled {
		id = b.hold(id)
	}
	if over, ok := op.(*Over); ok && over.Closing {
		id = b.withoutClosing(id)
	}
	return id
}

// add appends an operator as it is, with no other nodes around it.
func (b *Builder) add(op Operator, inputs ...NodeID) NodeID {
	return b.addNode(&Node{Op: op, Inputs: inputs})
}

// addNode derives the properties of a node that has only its operator and inputs, and appends it.
func (b *Builder) addNode(n *Node) NodeID {
	in := b.plan.InputsOf(n)
	n.Layout = StateVersion
	n.Times = n.Op.times(b, in)
	n.Types = n.Op.types(in)
	n.AppendOnly = n.Op.appendOnly(in)
	n.settled = n.Op.appendOnly(withoutLateRows(in))
	b.plan.Nodes = append(b.plan.Nodes, n)
	return NodeID(len(b.plan.Nodes) - 1)
}

// withoutLateRows returns the nodes as they would be if no row came late.
func withoutLateRows(nodes []*Node) []*Node {
	copies := make([]*Node, len(nodes))
	for i, n := range nodes {
		copies[i] = &Node{Types: n.Types, AppendOnly: n.settled}
	}
	return copies
}

// hold returns a node that gives id's rows once they close, or id if they never do.
func (b *Builder) hold(id NodeID) NodeID {
	n := b.Node(id)
	if len(n.Times) == 0 {
		return id
	}
	holdBy := func(columns ...int) NodeID { return b.add(&Hold{Columns: b.plan.withFallbacks(n, columns...)}, id) }
	join, ok := n.Op.(*Join)
	if !ok || join.Kind == InnerJoin {
		return holdBy(closing(n.Times).Column)
	}
	// A padded row has only the times of its own side.
	width := len(b.Node(n.Inputs[0]).Types)
	left := slices.DeleteFunc(slices.Clone(n.Times), func(t Time) bool { return t.Column >= width })
	switch right := n.Times[len(left):]; {
	case len(left) == 0 || join.Kind == FullJoin && len(right) == 0:
		return id
	case join.Kind == FullJoin:
		return holdBy(closing(left).Column, closing(right).Column)
	default:
		return holdBy(closing(left).Column)
	}
}

// dropLate returns a node that has id's rows, less any that are below its frontiers.
func (b *Builder) dropLate(id NodeID) NodeID {
	times := b.Node(id).Times
	if !slices.ContainsFunc(times, func(t Time) bool { return t.leaky }) {
		return id
	}
	return b.add(&Punctual{Column: closing(times).Column}, id)
}

// Node returns a node that has been added.
func (b *Builder) Node(id NodeID) *Node { return b.plan.Nodes[id] }

// Finish returns the plan whose result is root's, without the nodes that root
// does not need. It refuses an OnClose plan whose rows never close.
func (b *Builder) Finish(root NodeID) (*Plan, error) {
	root = b.dropLate(root)
	p := b.reachable(root)
	p.findThresholds()
	p.findSearches()
	if !b.OnClose {
		return p, nil
	}
	if p.Root().settled && !p.waiting().waited {
		p = b.reachable(b.hold(root))
	}
	if err := p.checkCloses(); err != nil {
		return nil, err
	}
	return p, nil
}

// reachable returns the plan of root and the nodes beneath it.
func (b *Builder) reachable(root NodeID) *Plan {
	nodes := b.plan.Nodes[:root+1]
	needed := make([]bool, len(nodes))
	needed[root] = true
	for id := root; id >= 0; id-- {
		for _, in := range nodes[id].Inputs {
			needed[in] = needed[in] || needed[id]
		}
	}
	p := &Plan{Version: Version}
	moved := make([]NodeID, len(nodes))
	for id, n := range nodes {
		if !needed[id] {
			continue
		}
		kept := *n
		kept.Inputs = make([]NodeID, len(n.Inputs))
		for i, in := range n.Inputs {
			kept.Inputs[i] = moved[in]
		}
		moved[id] = NodeID(len(p.Nodes))
		p.Nodes = append(p.Nodes, &kept)
	}
	return p
}
