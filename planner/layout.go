package planner

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/expr"
)

// LayOut stores a view's columns where an earlier version of the view has them, so that the plans which read that stay right.
// A column that is gone stays, hidden and NULL, unless a new one of its type takes its place. Other new ones come last.
// It returns the positions of the columns in the order in which they are shown, or nil if that is the order of storage.
func (v *View) LayOut(earlier []catalog.Column) (order []int) {
	order, columns := placeColumns(v.Columns, earlier)
	if len(columns) == len(order) && slices.IsSorted(order) {
		v.Columns = columns
		return nil
	}
	root := v.Plan.Root()
	project := &plan.Project{}
	for i, c := range columns {
		e := expr.Null(c.Type)
		if shown := slices.Index(order, i); shown >= 0 {
			e = expr.Column(shown, root.Types[shown])
		}
		project.Exprs = append(project.Exprs, e)
	}
	node := &plan.Node{
		Op: project, Inputs: []plan.NodeID{plan.NodeID(len(v.Plan.Nodes) - 1)},
		Types: expr.Types(project.Exprs), AppendOnly: root.AppendOnly, Layout: plan.StateVersion,
	}
	for _, t := range root.Times {
		node.Times = append(node.Times, plan.Time{Column: order[t.Column], Lateness: t.Lateness, From: []plan.TimeSource{{Column: t.Column}}})
	}
	v.Plan.Nodes = append(v.Plan.Nodes, node)
	v.Columns, v.Key = columns, plan.Pick(order, v.Key)
	if v.Watermark != nil {
		v.Watermark.Columns = plan.Pick(order, v.Watermark.Columns)
	}
	if slices.IsSorted(order) {
		return nil
	}
	return order
}

// placeColumns returns the position of each new column among those that result.
func placeColumns(shown, earlier []catalog.Column) (positions []int, columns []catalog.Column) {
	for _, c := range earlier {
		columns = append(columns, catalog.Column{Name: c.Name, Type: c.Type, Hidden: true})
	}
	positions = slices.Repeat([]int{-1}, len(shown))
	sameName := func(a, b catalog.Column) bool { return a.Name == b.Name }
	anyName := func(_, _ catalog.Column) bool { return true }
	for _, matches := range []func(a, b catalog.Column) bool{sameName, anyName} {
		for i, c := range shown {
			for j := 0; positions[i] < 0 && j < len(earlier); j++ {
				if columns[j].Hidden && !earlier[j].Hidden && earlier[j].Type.SameAs(c.Type) && matches(earlier[j], c) {
					positions[i], columns[j] = j, c
				}
			}
		}
	}
	for i, c := range shown {
		if positions[i] < 0 {
			positions[i], columns = len(columns), append(columns, c)
		}
	}
	return positions, columns
}
