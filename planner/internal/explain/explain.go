// Package explain prints physical plans.
package explain

import (
	"fmt"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/expr"
)

// A Subject is a plan and what it takes to describe it.
type Subject struct {
	Plan *plan.Plan
	// Objects holds the relations and indexes that the plan scans.
	Objects    map[catalog.ID]*catalog.Object
	Maintained bool
	// Remarks, unless nil, has a further note for each node, or an empty one.
	Remarks []string
}

// A Node is an operator as EXPLAIN shows it. One with several readers is labelled, and has its inputs only where it first appears.
type Node struct {
	Title  string   `json:"Node Type"`
	Notes  []string `json:"Notes,omitempty"`
	Inputs []Node   `json:"Plans,omitempty"`
}

// Lines returns the tree with one operator to a line, and its inputs below it.
func (n Node) Lines() []string { return n.appendLines(nil, "", "") }

// appendLines starts the first line with first, and the others with indent.
func (n Node) appendLines(lines []string, first, indent string) []string {
	lines = append(lines, first+n.Title)
	for _, note := range n.Notes {
		lines = append(lines, indent+"  "+note)
	}
	for _, in := range n.Inputs {
		lines = in.appendLines(lines, indent+"-> ", indent+"   ")
	}
	return lines
}

// Tree returns the plan's operators.
func (s Subject) Tree() Node {
	return newTree(s.Plan.Describe(s.relations()), s.notes).node(root(s.Plan))
}

// Lines returns the plan as text.
func (s Subject) Lines() []string {
	lines := s.Tree().Lines()
	if s.Maintained {
		lines = append(lines, result(s.Plan.Describe(s.relations())))
	}
	return lines
}

// Titles returns the line of each node.
func (s Subject) Titles() []string {
	var titles []string
	for _, n := range s.Plan.Describe(s.relations()).Nodes {
		titles = append(titles, n.Title)
	}
	return titles
}

// relations returns what the plan's operators need to know of the scanned objects.
func (s Subject) relations() plan.Relations {
	relations := plan.Relations{}
	for id, object := range s.Objects {
		relation := plan.Relation{
			Name:    object.Name,
			Key:     object.Key,
			IsIndex: object.Kind == catalog.Index,
			Endless: object.Kind == catalog.Source || object.AppendOnly && object.Options["ttl"] == "",
		}
		for _, column := range object.Columns {
			relation.Columns = append(relation.Columns, column.Name)
		}
		for i, e := range object.KeyExprs {
			relation.Columns[i] = expr.Format(e.Value, func(column int) string { return object.RelationColumns()[column].Name })
		}
		relations[id] = relation
	}
	return relations
}

func root(p *plan.Plan) plan.NodeID { return plan.NodeID(len(p.Nodes) - 1) }

// A tree describes the nodes of one plan.
type tree struct {
	*plan.Description
	// notes returns the lines that go under a node's title.
	notes   func(plan.NodeID) []string
	readers []int
	// labels numbers the nodes that have been described and have several readers.
	labels map[plan.NodeID]int
}

func newTree(description *plan.Description, notes func(plan.NodeID) []string) *tree {
	t := &tree{Description: description, notes: notes, readers: make([]int, len(description.Nodes)), labels: map[plan.NodeID]int{}}
	for _, n := range description.Plan.Nodes {
		for _, in := range n.Inputs {
			t.readers[in]++
		}
	}
	return t
}

// node describes a node and its inputs.
func (t *tree) node(id plan.NodeID) Node {
	inputs, text := t.Plan.Nodes[id].Inputs, t.Nodes[id]
	if label, described := t.labels[id]; described {
		return Node{Title: fmt.Sprintf("Same as [%d]", label)}
	}
	n := Node{Title: text.Title, Notes: slices.Concat(t.notes(id), text.Notes)}
	if t.readers[id] > 1 && len(inputs) > 0 {
		t.labels[id] = len(t.labels) + 1
		n.Title = fmt.Sprintf("[%d] %s", t.labels[id], n.Title)
	}
	for _, in := range inputs {
		n.Inputs = append(n.Inputs, t.node(in))
	}
	if text.Step != nil {
		// The node's own notes cover its step's state.
		noNotes := func(plan.NodeID) []string { return nil }
		step := newTree(text.Step, noNotes).node(root(text.Step.Plan))
		step.Title = "Step: " + step.Title
		n.Inputs = append(n.Inputs, step)
	}
	return n
}
