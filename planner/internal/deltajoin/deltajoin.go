// Package deltajoin turns the joins of tables in a view's plan into delta joins, which keep no state.
//
//	deltajoin.go  which parts of a plan are replaced
//	region.go     what such a part computes
//	classes.go    the columns that it makes equal
//	path.go       the way that each table's changes take through it
package deltajoin

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/expr"
)

// Rewrite returns a view's plan with a delta join in place of each largest part that one can compute, or p if there is none.
// get finds the relations that the plan scans.
func Rewrite(p *plan.Plan, get func(catalog.ID) *catalog.Object) *plan.Plan {
	// A lookup needs all of its right side before its first row, which the backfill of a delta join does not see to.
	if len(p.LookupRelations()) > 0 {
		return p
	}
	r := rewriter{old: p, get: get, next: &plan.Plan{Version: p.Version}, moved: map[plan.NodeID]plan.NodeID{}}
	r.findRoots(plan.NodeID(len(p.Nodes) - 1))
	if len(r.roots) == 0 {
		return p
	}
	for id := range p.Nodes {
		r.move(plan.NodeID(id))
	}
	return r.next
}

type rewriter struct {
	old, next *plan.Plan
	get       func(catalog.ID) *catalog.Object
	// roots holds the old nodes that are replaced, and moved those that are still needed, with their new positions.
	roots map[plan.NodeID]*replacement
	moved map[plan.NodeID]plan.NodeID
}

// A replacement is a delta join and what it takes to make an old node's rows of its own.
type replacement struct {
	join *plan.DeltaJoin
	// columns gives the position of each of the node's columns in the join's output.
	columns []int
	// condition, unless nil, is that of an old join, and may fail. It reads the node's columns.
	condition *expr.Expr
}

// findRoots notes that a node is needed, and looks for replacements at and beneath it.
func (r *rewriter) findRoots(id plan.NodeID) {
	if _, seen := r.moved[id]; seen {
		return
	}
	r.moved[id] = 0
	if found := r.replacementOf(r.old.Nodes[id]); found != nil {
		if r.roots == nil {
			r.roots = map[plan.NodeID]*replacement{}
		}
		r.roots[id] = found
		return
	}
	for _, input := range r.old.Nodes[id].Inputs {
		r.findRoots(input)
	}
}

func (r *rewriter) replacementOf(n *plan.Node) *replacement {
	var risky *expr.Expr
	if join, ok := n.Op.(*plan.Join); ok && join.Kind == plan.InnerJoin && join.Condition != nil && expr.CanFail(join.Condition) {
		// Above the delta join, the condition meets the same pairs as it did in the join.
		bare := *join
		risky, bare.Condition = join.Condition, nil
		n = &plan.Node{Op: &bare, Inputs: n.Inputs}
	}
	g := &region{plan: r.old, get: r.get}
	output, ok := g.gather(n)
	if !ok || len(g.tables) < 2 {
		return nil
	}
	join, columns := g.join(output)
	join.Paths = paths(join)
	if !worthwhile(join, risky != nil) {
		return nil
	}
	return &replacement{join: join, columns: columns, condition: risky}
}

// worthwhile reports whether probing the tables reads about as much as a join with state would.
//
// It does if the join has at most one row for each row of one table, which is so for all joins by foreign keys. Any
// other stays within its result only if there are two tables and no conditions, since state would hold only what passes those.
func worthwhile(join *plan.DeltaJoin, hasOtherCondition bool) bool {
	findsMany := func(p plan.Probe) bool { return !join.FindsOne(p) }
	if slices.ContainsFunc(join.Paths, func(path []plan.Probe) bool { return !slices.ContainsFunc(path[1:], findsMany) }) {
		return true
	}
	return len(join.Tables) == 2 && len(join.Conditions) == 0 && !hasOtherCondition
}

// move adds an old node to the new plan, or its replacement, if it is needed.
func (r *rewriter) move(id plan.NodeID) {
	if _, needed := r.moved[id]; !needed {
		return
	}
	old, found := r.old.Nodes[id], r.roots[id]
	if found == nil {
		n := *old
		n.Inputs = nil
		for _, input := range old.Inputs {
			n.Inputs = append(n.Inputs, r.moved[input])
		}
		r.moved[id] = r.add(&n)
		return
	}
	node := &plan.Node{Op: found.join, AppendOnly: old.AppendOnly, Layout: old.Layout}
	for _, c := range plan.Pick(found.join.Columns, found.join.Output) {
		node.Types = append(node.Types, c.Type)
	}
	top := r.add(node)
	over := func(op plan.Operator) {
		top = r.add(&plan.Node{Op: op, Inputs: []plan.NodeID{top}, Types: old.Types, AppendOnly: old.AppendOnly, Layout: old.Layout})
	}
	project, plain := &plan.Project{}, slices.Equal(node.Types, old.Types)
	for i, column := range found.columns {
		project.Exprs, plain = append(project.Exprs, expr.Column(column, old.Types[i])), plain && column == i
	}
	if !plain {
		over(project)
	}
	if found.condition != nil {
		over(&plan.Filter{Condition: found.condition})
	}
	r.moved[id] = top
}

func (r *rewriter) add(n *plan.Node) plan.NodeID {
	r.next.Nodes = append(r.next.Nodes, n)
	return plan.NodeID(len(r.next.Nodes) - 1)
}
