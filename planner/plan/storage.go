package plan

import (
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// Storage describes one piece of a view's state.
type Storage struct {
	// Input is the input whose rows fill it. Nil means that any of them may.
	Input *int
	// What says what is kept.
	What string
	// Bound says what keeps it from growing with the input. It is empty if nothing does.
	Bound string
	// Revisits, if not empty, says what a change must read again beyond its own results.
	Revisits string
}

// These are the usual values of Storage.Bound.
const (
	byWatermark = "the watermark"
	byClock     = "the clock"
)

// Storage lists the state that a node of a view keeps.
func (p *Plan) Storage(id NodeID) []Storage {
	n := p.Nodes[id]
	return n.Op.storage(n, p.InputsOf(n))
}

// Stateful reports whether a node of a view keeps any state from step to step.
func (p *Plan) Stateful(id NodeID) bool { return len(p.Storage(id)) > 0 }

// Recitable reports whether a node's state holds all the rows that it has given.
// That of a node which a watermark frees does not.
func (p *Plan) Recitable(id NodeID) bool {
	n := p.Nodes[id]
	return n.Op.recitable(n, p.InputsOf(n))
}

// groupsRecoverable reports whether a group's columns of the given types can be read back
// from its state. They are stored only as its key, unless equal values can differ.
func groupsRecoverable(types []sql.Type) bool {
	return !Exact(types...) || !slices.ContainsFunc(types, func(t sql.Type) bool { return !codec.KeyDecodes(t) })
}

// Endless names, for each node, an input with which its rows grow for ever. The name is empty if there is none.
func (p *Plan) Endless(relations Relations) []string {
	endless := make([]string, len(p.Nodes))
	for id, n := range p.Nodes {
		endless[id] = n.Op.endless(relations, Pick(endless, n.Inputs))
	}
	return endless
}
