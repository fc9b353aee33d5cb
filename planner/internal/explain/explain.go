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

// Lines returns the plan as a tree, one operator to a line, with its inputs
// below it. A node with several readers is labelled, and printed once.
func (s Subject) Lines() []string {
	description := s.Plan.Describe(s.relations())
	var lines []string
	newTree(description, s.notes).print(&lines, root(s.Plan), "", "")
	if s.Maintained {
		lines = append(lines, result(description))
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

// A tree prints the nodes of one plan.
type tree struct {
	*plan.Description
	// notes returns the lines that go under a node's title.
	notes   func(plan.NodeID) []string
	readers []int
	// labels numbers the nodes that have been printed and have several readers.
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

// print appends the lines of a node and its inputs. The first starts with first, and the others with indent.
func (t *tree) print(lines *[]string, id plan.NodeID, first, indent string) {
	n, text := t.Plan.Nodes[id], t.Nodes[id]
	if label, printed := t.labels[id]; printed {
		*lines = append(*lines, fmt.Sprintf("%sSame as [%d]", first, label))
		return
	}
	if t.readers[id] > 1 && len(n.Inputs) > 0 {
		t.labels[id] = len(t.labels) + 1
		text.Title = fmt.Sprintf("[%d] %s", t.labels[id], text.Title)
	}
	*lines = append(*lines, first+text.Title)
	for _, note := range slices.Concat(t.notes(id), text.Notes) {
		*lines = append(*lines, indent+"  "+note)
	}
	for _, in := range n.Inputs {
		t.print(lines, in, indent+"-> ", indent+"   ")
	}
	if text.Step != nil {
		// The node's own notes cover its step's state.
		noNotes := func(plan.NodeID) []string { return nil }
		newTree(text.Step, noNotes).print(lines, root(text.Step.Plan), indent+"-> Step: ", indent+"   ")
	}
}
