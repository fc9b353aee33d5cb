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
		if op, ok := n.Op.(*Aggregate); ok && op.TimeKey != nil {
			own.Output = addDeadline(own.Output, Deadline{Column: *op.TimeKey})
		}
		own.Inputs = make([][]Deadline, len(n.Inputs))
		for _, by := range closesBy(n, p.InputsOf(n)) {
			own.Inputs[by.Input] = addDeadline(own.Inputs[by.Input], Deadline{}.through(by))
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

// closesBy lists the input columns by whose frontiers a node closes or frees its state.
func closesBy(n *Node, in []*Node) (columns []TimeSource) {
	add := func(input, column int) {
		if in[input].Time(column) != nil {
			columns = append(columns, TimeSource{Input: input, Column: column})
		}
	}
	addSession := func(op *Session) {
		if in[0].Time(op.Time) != nil {
			columns = append(columns, TimeSource{Column: op.Time, Grace: op.Grace})
		}
	}
	switch op := n.Op.(type) {
	case *Aggregate:
		// One with a TimeKey also closes by that column of its output.
		if op.Sessions != nil {
			addSession(op.Sessions)
		}
		if op.Windows != nil && op.OnClose && op.Group[*op.TimeKey] == len(in[0].Types) {
			add(0, op.Windows.Time) // Its panes close before a window's start does.
		}
	case *Session:
		addSession(op)
	case *TopN:
		if op.TimeKey != nil {
			add(0, op.Partition[*op.TimeKey])
		}
	case *Over:
		if op.TimeKey != nil {
			add(0, op.Partition[*op.TimeKey])
		} else if order := OrderTime(in[0], op.OrderBy); order != nil && op.Local() {
			add(0, order.Column)
		}
	case *Join:
		if op.TimeKey != nil {
			add(0, op.LeftKey[*op.TimeKey])
			add(1, op.RightKey[*op.TimeKey])
		}
		for side, expiry := range op.Expiry {
			if expiry != nil {
				add(1-side, expiry.Against)
			}
		}
	case *AsOf:
		if len(n.Times) > 0 {
			add(0, op.LeftTime)
			add(1, op.RightTime)
		}
	case *Hold:
		for _, column := range op.Columns {
			add(0, column)
		}
	case *Punctual:
		add(0, op.Column)
	}
	return columns
}

// Rowwise reports whether a node gives all that comes of a row at once, and remembers nothing of it.
func (n *Node) Rowwise() bool {
	switch n.Op.(type) {
	case *Filter, *Project, *Union, *Expand, *Window:
		return true
	}
	return false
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
		followed := closesBy(n, p.InputsOf(n))
		for _, t := range n.Times {
			followed = append(followed, t.From...)
		}
		for _, from := range followed {
			met = distinct(met, beneath[n.Inputs[from.Input]])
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
