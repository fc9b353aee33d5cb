package joinorder

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql/expr"
)

// Estimates come from the query's shape, and from the sizes of relations where
// those are known. A view is mostly made before its inputs have rows.
const (
	tableRows  = 1e4
	sourceRows = 1e6
	// perValue is the number of rows that share a value of a column that is no key.
	perValue = 10
	// passing is the share of rows that a condition other than an equality lets through.
	passing = 0.4
)

func (o *orderer) estimate(n logical.Node) float64 {
	rows, ok := o.rows[n]
	if !ok {
		rows = max(1, o.derive(n))
		if o.keys.Keys(n).CoveredBy(nil) {
			rows = 1
		}
		o.rows[n] = rows
	}
	return rows
}

func (o *orderer) derive(n logical.Node) float64 {
	switch n := n.(type) {
	case *logical.Scan:
		if rows, ok := o.stored[n.Object.ID]; ok {
			return rows
		}
		if n.Object.Kind == catalog.Source {
			return sourceRows
		}
		return tableRows
	case *logical.Values:
		return float64(len(n.Rows))
	case *logical.Ref:
		return o.estimate(n.Shared.Node)
	case *logical.WorkTable, *logical.Recursive:
		return tableRows
	case *logical.Filter:
		rows := o.estimate(n.Input)
		for _, c := range n.Conds {
			rows *= selectivity(c)
		}
		return rows
	case *logical.Join:
		if o.stored != nil && n.Kind == logical.Semi {
			return o.estimate(n.Left) * passing
		}
		return o.estimate(n.Left)
	case *logical.Aggregate, *logical.Limit:
		return o.estimate(*n.Inputs()[0]) / perValue
	case *logical.Unnest:
		return o.estimate(n.Input) * perValue
	case *logical.SetOp:
		rows := 0.0
		for _, b := range n.Branches {
			rows += o.estimate(b.Node)
		}
		return rows
	default:
		return o.estimate(*n.Inputs()[0])
	}
}

func selectivity(c *expr.Expr) float64 {
	const equal = 0.02
	switch {
	case c.Name() == "=":
		return equal
	case c.Func == expr.FuncIn, c.Op == expr.OpOr:
		return min(passing, equal*float64(len(c.Args)))
	case c.Func == expr.FuncIsNotNull:
		return 1
	default:
		return passing
	}
}

func unfiltered(n logical.Node) logical.Node {
	switch n := n.(type) {
	case *logical.Filter, *logical.Map:
		return unfiltered(*n.Inputs()[0])
	case *logical.Join:
		if n.Kind == logical.Semi && n.LeftRows > 0 {
			return unfiltered(n.Left)
		}
		return n
	default:
		return n
	}
}

// assess fills in a step's link and rows.
func (s *search) assess(st *step) {
	st.link, st.rows = unconnected, st.left.rows*st.right.rows
	equated := logical.Set{}
	var touched []*leaf
	for _, c := range st.conds {
		switch {
		case !c.isKey():
			st.link, st.rows = min(st.link, byCondition), st.rows*passing
			continue
		case c.late:
			st.link = min(st.link, byLateKey)
		default:
			st.link = byKey
		}
		touched = append(touched, c.leaves...)
		for _, operand := range c.expr.Args {
			if id, ok := scalar.KeyColumn(operand); ok {
				equated[id] = true
			}
		}
	}
	values := distinctValues
	if s.sized {
		values = sizedValues
	}
	st.rows = max(1, st.rows/values(touched, equated))
}

// distinctValues estimates the number of values that a join's key takes.
func distinctValues(leaves []*leaf, equated logical.Set) float64 {
	values := 1.0
	for _, l := range leaves {
		if l.keys.CoveredBy(equated) {
			values = max(values, l.base)
		} else {
			values = max(values, min(l.base, tableRows)/perValue)
		}
	}
	return values
}
