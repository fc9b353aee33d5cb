// Package joinorder chooses the order of inner joins.
//
// It gathers each region of adjacent inner joins, then greedily joins the two
// trees whose result is estimated to be smallest. Trees that no condition
// connects are joined last. The time is quadratic in the size of a region.
package joinorder

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/property"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// Query reorders the joins of q, which has no dependent join. An ad-hoc join
// stores only its right input, so unless q is maintained the smaller goes there. sizes may be nil.
func Query(q *logical.Query, maintained bool, sizes Sizes) {
	o := &orderer{maintained: maintained, stored: storedRows(q, maintained, sizes), rows: map[logical.Node]float64{}}
	for _, root := range slices.Backward(logical.Roots(&q.Root)) {
		o.visit(root)
	}
}

type orderer struct {
	maintained bool
	// stored has the sizes of relations. It is nil if estimates rest on the query's shape alone.
	stored map[catalog.ID]float64
	keys   property.Deriver
	rows   map[logical.Node]float64
}

// A region is a product of leaves, filtered by conds in order, with defs added.
type region struct {
	leaves []logical.Node
	conds  []*expr.Expr
	defs   []logical.Def
}

func (o *orderer) visit(place *logical.Node) {
	if isInnerJoin(*place) {
		o.visitRegion(place)
		return
	}
	if o.sinksSemiJoin(*place) {
		j := (*place).(*logical.Join)
		o.visit(&j.Right)
		if r := o.visitRegion(&j.Left); r != nil && o.sinkSemiJoin(j, r) {
			*place = o.joinRegion(r)
		}
		o.noteSizes(j)
		return
	}
	for _, in := range (*place).Inputs() {
		o.visit(in)
	}
	if j, ok := (*place).(*logical.Join); ok && j.Kind != logical.Full {
		j.Right = sift(j.Right, j.On)
		o.noteSizes(j)
	}
}

// visitRegion orders the region whose top is at place, and returns it. It returns nil if the joins must stay as they are.
func (o *orderer) visitRegion(place *logical.Node) *region {
	r := new(region)
	r.gather(*place)
	conds, ok := logical.InlineAll(r.conds, r.defs)
	if !ok {
		j := (*place).(*logical.Join)
		o.visit(&j.Left)
		o.visit(&j.Right)
		return nil
	}
	for i := range r.leaves {
		o.visit(&r.leaves[i])
		r.leaves[i] = sift(r.leaves[i], conds)
	}
	r.conds = conds
	*place = o.joinRegion(r)
	return r
}

func (o *orderer) joinRegion(r *region) logical.Node {
	return logical.Extend(o.order(r.leaves, r.conds), r.defs...)
}

// sift thins out a join's input by the conditions on it alone that can fail.
// These have to wait for the join, but a row for which they are false need not.
func sift(n logical.Node, conds []*expr.Expr) logical.Node {
	var own []*expr.Expr
	var provided logical.Set
	for _, c := range conds {
		if !scalar.CanFail(c) || expr.Contains(c, isUnsteady) {
			continue
		}
		if provided == nil {
			provided = logical.Provides(n)
		}
		if logical.Reads(c).Within(provided) {
			own = append(own, c)
		}
	}
	if len(own) == 0 {
		return n
	}
	return &logical.Filter{Input: n, Conds: own, Lenient: true}
}

func isUnsteady(e *expr.Expr) bool {
	s := e.Signature()
	return s != nil && s.Volatility > function.Zoned
}

func isInnerJoin(n logical.Node) bool {
	j, ok := n.(*logical.Join)
	return ok && j.Kind == logical.Inner && j.Time == logical.Current
}

func (r *region) gather(n logical.Node) {
	if !belongs(n) {
		r.leaves = append(r.leaves, n)
		return
	}
	for _, in := range n.Inputs() {
		r.gather(*in)
	}
	if m, ok := n.(*logical.Map); ok {
		r.defs = append(r.defs, m.Defs...)
	} else {
		r.conds = append(r.conds, logical.Exprs(n)...)
	}
}

// belongs reports whether n is part of the region above it. A Map is lifted out
// of the way of joins, and also if it can fail, so that it sees only rows that join.
func belongs(n logical.Node) bool {
	if slices.ContainsFunc(logical.Exprs(n), scalar.IsVolatile) && !isInnerJoin(n) {
		return false
	}
	switch n := n.(type) {
	case *logical.Map:
		return property.NodeCanFail(n) || belongs(n.Input)
	case *logical.Filter:
		return belongs(n.Input)
	default:
		return isInnerJoin(n)
	}
}
