package plan

import (
	"slices"

	"github.com/weirdb/weir/changelog"
)

// A late row is one whose time is below a frontier's Seal. Most operators take it
// like any other. One that closes or frees state by the frontier cannot, and nor can
// the row be let into an operator whose output would then reach such a one too late.

// A Deadline says by when a row must have come, as judged by one time column.
//
// Path leads from that column to the one by which an operator closes its state. The
// row is in time if its value, moved along Path as a frontier would be, is not below the
// frontier moved likewise. So a row may be behind the watermark while its window is open.
type Deadline struct {
	Column int
	Path   []TimeSource
}

// maxDeadlines bounds the deadlines of one column. More are replaced by the strictest possible one.
const maxDeadlines = 16

// Deadlines holds the deadlines of a node.
type Deadlines struct {
	// Output is for the node's own rows, and Inputs for those of each input.
	Output []Deadline
	Inputs [][]Deadline
}

// Deadlines returns the deadlines of each node.
func (p *Plan) Deadlines() []Deadlines {
	all := make([]Deadlines, len(p.Nodes))
	for id, n := range slices.Backward(p.Nodes) {
		own := &all[id]
		own.Inputs = make([][]Deadline, len(n.Inputs))
		for _, by := range n.Op.closesBy(n, p.InputsOf(n)) {
			if by.Input == ownOutput {
				own.Output = addDeadline(own.Output, Deadline{}.through(by))
			} else {
				own.Inputs[by.Input] = addDeadline(own.Inputs[by.Input], Deadline{}.through(by))
			}
		}
		for _, d := range own.Output {
			for _, from := range n.Time(d.Column).From {
				own.Inputs[from.Input] = addDeadline(own.Inputs[from.Input], d.through(from))
			}
		}
		for i, in := range n.Inputs {
			for _, d := range own.Inputs[i] {
				all[in].Output = addDeadline(all[in].Output, d)
			}
		}
	}
	return all
}

// through returns d, a deadline of an output column, as one of the input column that it follows from.
func (d Deadline) through(from TimeSource) Deadline {
	column := from.Column
	from.Input, from.Column = 0, 0
	if from == (TimeSource{}) {
		return Deadline{column, d.Path}
	}
	return Deadline{column, append([]TimeSource{from}, d.Path...)}
}

// addDeadline adds d to a list, unless the list implies it. One with no Path implies all others of its column.
func addDeadline(list []Deadline, d Deadline) []Deadline {
	others := 0
	for _, old := range list {
		if old.Column != d.Column {
			continue
		}
		if len(old.Path) == 0 || slices.Equal(old.Path, d.Path) {
			return list
		}
		others++
	}
	if len(d.Path) > 0 && others < maxDeadlines {
		return append(list, d)
	}
	list = slices.DeleteFunc(list, func(old Deadline) bool { return old.Column == d.Column })
	return append(list, Deadline{Column: d.Column})
}

// ownOutput stands for an input's number where an operator closes its state by a column of its own output.
const ownOutput = -1

// frontierOf lists an input's column if it has a frontier, and nothing otherwise.
func frontierOf(in []*Node, input, column int) []TimeSource {
	if in[input].Time(column) == nil {
		return nil
	}
	return []TimeSource{{Input: input, Column: column}}
}

// Peers gives, for each relation whose frontier meets others' in a union or a join, those others.
// While it is idle it would hold their windows open, or their rows in state.
func (p *Plan) Peers() map[changelog.RelationID][]changelog.RelationID {
	peers := map[changelog.RelationID][]changelog.RelationID{}
	// beneath lists the relations that each node's frontiers follow from.
	beneath := make([][]changelog.RelationID, len(p.Nodes))
	for id, n := range p.Nodes {
		var met []changelog.RelationID
		if scan, ok := n.Op.(*Scan); ok {
			met = append(met, scan.Relation)
		}
		followed := n.Op.closesBy(n, p.InputsOf(n))
		for _, t := range n.Times {
			followed = append(followed, t.From...)
		}
		for _, from := range followed {
			if from.Input != ownOutput {
				met = distinct(met, beneath[n.Inputs[from.Input]])
			}
		}
		for _, relation := range met {
			if len(met) > 1 {
				peers[relation] = slices.DeleteFunc(distinct(peers[relation], met), func(r changelog.RelationID) bool { return r == relation })
			}
		}
		if len(n.Times) > 0 {
			beneath[id] = met
		}
	}
	return peers
}

func distinct(a, b []changelog.RelationID) []changelog.RelationID {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// TimedRelations lists the relations whose frontiers the plan follows.
func (p *Plan) TimedRelations() (relations []changelog.RelationID) {
	for _, n := range p.Nodes {
		if scan, ok := n.Op.(*Scan); ok && len(n.Times) > 0 {
			relations = distinct(relations, []changelog.RelationID{scan.Relation})
		}
	}
	return relations
}
