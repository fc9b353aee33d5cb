// Package fraction works out how many digits a query's numeric results can have after the point.
//
// The sum of a numeric(10,2) is a plain numeric in PostgreSQL, yet it never has more than two.
// A sink needs to know that if its format gives each decimal column one scale.
package fraction

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
)

// Annotate returns a plan's result columns with their fractions. It looks into the materialized views that the plan reads.
func Annotate(columns []catalog.Column, p *plan.Plan, get func(catalog.ID) *catalog.Object) []catalog.Column {
	a := &analysis{get: get, relations: map[catalog.ID][]catalog.Fraction{}}
	columns = slices.Clone(columns)
	for i, f := range a.ofPlan(p)[:len(columns)] {
		if lacksScale(columns[i].Type) {
			columns[i].Fraction = f
		}
	}
	return columns
}

type analysis struct {
	get       func(catalog.ID) *catalog.Object
	relations map[catalog.ID][]catalog.Fraction
}

func (a *analysis) ofPlan(p *plan.Plan) []catalog.Fraction {
	nodes := make([][]catalog.Fraction, len(p.Nodes))
	for id, n := range p.Nodes {
		derived := a.ofNode(n, plan.Pick(nodes, n.Inputs))
		for i, t := range n.Types {
			if lacksScale(t) && i < len(derived) {
				nodes[id] = append(nodes[id], derived[i])
			} else {
				nodes[id] = append(nodes[id], ofType(t))
			}
		}
	}
	return nodes[len(nodes)-1]
}

// ofNode returns the fractions of a node's first columns. Only those of numerics with no scale need be right.
func (a *analysis) ofNode(n *plan.Node, inputs [][]catalog.Fraction) (out []catalog.Fraction) {
	in := slices.Concat(inputs...)
	switch op := n.Op.(type) {
	case *plan.Scan:
		return pick(a.ofRelation(op.Relation), op.Columns)
	case *plan.DeltaJoin:
		for _, c := range plan.Pick(op.Columns, op.Output) {
			out = append(out, pick(a.ofRelation(op.Tables[c.Table].Relation), []int{c.Column})...)
		}
	case *plan.Project:
		return ofExprs(op.Exprs, in)
	case *plan.Values:
		for _, row := range op.Rows {
			inputs = append(inputs, ofExprs(row, nil))
		}
		return ofUnion(inputs)
	case *plan.Union, *plan.SetOp:
		return ofUnion(inputs)
	case *plan.Aggregate:
		out = pick(in, op.Group)
		for _, call := range op.Calls {
			out = append(out, ofAggregate(call.Func, pick(in, call.Args)))
		}
	case *plan.Over:
		out = in
		for _, call := range op.Calls {
			out = append(out, ofWindowCall(call.Func, pick(in, call.Args)))
		}
	case *plan.Match:
		out = in
		for _, term := range op.Terms {
			out = append(out, ofTerm(term, in))
		}
	case *plan.Expand:
		out = in
		for _, call := range op.Calls {
			args := slices.DeleteFunc(slices.Clone(call.Args), func(e *expr.Expr) bool { return e.Type.Kind != sql.Numeric })
			if len(args) > 0 {
				out = append(out, slices.Repeat([]catalog.Fraction{widest(ofExprs(args, in)...)}, len(call.Types))...)
			} else {
				out = append(out, slices.Repeat([]catalog.Fraction{stored}, len(call.Types))...)
			}
		}
	case *plan.Changes:
		return append([]catalog.Fraction{whole, whole}, in...)
	case *plan.Recursive:
		return nil // Each round may add digits.
	default:
		return in // The other operators give their inputs' columns first.
	}
	return out
}

func (a *analysis) ofRelation(id catalog.ID) []catalog.Fraction {
	if known, ok := a.relations[id]; ok {
		return known
	}
	obj := a.get(id)
	var fractions []catalog.Fraction
	if obj.Kind == catalog.Index {
		fractions = a.ofRelation(obj.On)
	} else if p, err := plan.Decode(obj.Plan); err == nil {
		fractions = a.ofPlan(p)
	} else {
		fractions = ofColumns(obj)
	}
	a.relations[id] = fractions
	return fractions
}

// ofColumns is for a relation that has no plan.
func ofColumns(obj *catalog.Object) (fractions []catalog.Fraction) {
	for _, c := range obj.Columns {
		fractions = append(fractions, ofType(c.Type))
	}
	for i, c := range obj.Columns {
		if c.Computed != nil && lacksScale(c.Type) {
			fractions[i] = ofExpr(c.Computed, fractions)
		}
	}
	return fractions
}

// pick returns the fractions of some columns. Those beyond in are ones that an operator adds, such as a window's bounds.
func pick(in []catalog.Fraction, columns []int) (out []catalog.Fraction) {
	for _, column := range columns {
		if column < len(in) {
			out = append(out, in[column])
		} else {
			out = append(out, stored)
		}
	}
	return out
}

func ofUnion(inputs [][]catalog.Fraction) (out []catalog.Fraction) {
	for _, input := range inputs {
		if out == nil {
			out = slices.Clone(input)
		}
		for i := range out {
			out[i] = widest(out[i], input[i])
		}
	}
	return out
}

func ofAggregate(id string, args []catalog.Fraction) catalog.Fraction {
	signature := aggregate.Lookup(id)
	switch signature.Name {
	case "avg", "variance", "var_pop", "var_samp", "stddev", "stddev_pop", "stddev_samp":
		return rounded
	}
	if signature.OrderedSet {
		return args[len(args)-1]
	}
	return widest(args...)
}

// ofWindowCall is ofAggregate for a function that may also be one that gives a rank, or one of its arguments.
func ofWindowCall(id string, args []catalog.Fraction) catalog.Fraction {
	if aggregate.Lookup(id) == nil {
		return widest(args...)
	}
	return ofAggregate(id, args)
}

func ofTerm(term plan.MatchTerm, in []catalog.Fraction) catalog.Fraction {
	switch {
	case !lacksScale(term.Type):
		return ofType(term.Type)
	case term.Call != nil:
		// The call reads the name of a row's variable after its columns.
		return ofAggregate(term.Call.Func, ofExprs(term.Call.Inputs, append(slices.Clip(in), stored)))
	default:
		return in[term.Column]
	}
}
