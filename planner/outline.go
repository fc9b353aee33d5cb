package planner

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/explain"
	"github.com/weirdb/weir/planner/plan"
)

// An Outline puts into words a plan that has been made already.
type Outline struct {
	Plan *plan.Plan
	// Get finds each relation that the plan scans.
	Get func(catalog.ID) *catalog.Object
	// Maintained says that the plan is a view's or sink's.
	Maintained bool
}

func (o Outline) subject(remarks []string) explain.Subject {
	objects := map[catalog.ID]*catalog.Object{}
	for id := range o.Plan.Reads() {
		objects[id] = o.Get(id)
	}
	return explain.Subject{Plan: o.Plan, Objects: objects, Maintained: o.Maintained, Remarks: remarks}
}

// Titles returns what EXPLAIN calls each node.
func (o Outline) Titles() []string { return o.subject(nil).Titles() }

// Lines returns the lines of EXPLAIN. Remarks is nil, or has a line to put under each node, which may be empty.
func (o Outline) Lines(remarks []string) []string { return o.subject(remarks).Lines() }

// A Tree is an operator with its inputs, as EXPLAIN shows them.
type Tree = explain.Node

// Tree returns the operators that Lines prints.
func (o Outline) Tree(remarks []string) Tree { return o.subject(remarks).Tree() }
