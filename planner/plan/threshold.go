package plan

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
)

// A Threshold says that an inner join only compares one side's rows with a
// value that the other side computes, and that none of the other's columns is read.
// When that value moves, only the rows between the old and the new one change.
type Threshold struct {
	// Side is the input whose rows are compared: 0 or 1.
	Side int `json:"side"`
	// A row matches if Value is above Limit, or else Below it. Both read the join's columns.
	Value     *expr.Expr `json:"value"`
	Limit     *expr.Expr `json:"limit"`
	Below     bool       `json:"below,omitempty"`
	Inclusive bool       `json:"inclusive,omitempty"`
}

// findThresholds marks the joins that compare rows with a limit.
func (p *Plan) findThresholds() {
	readers := make([]int, len(p.Nodes))
	for _, n := range p.Nodes {
		for _, in := range n.Inputs {
			readers[in]++
		}
	}
	for _, n := range p.Nodes {
		project, ok := n.Op.(*Project)
		if !ok || readers[n.Inputs[0]] > 1 {
			continue
		}
		below := p.Nodes[n.Inputs[0]]
		if join, ok := below.Op.(*Join); ok && join.Kind == InnerJoin && !join.Timed() && join.Condition != nil && join.Sieve == nil {
			join.Threshold = p.threshold(join, below, project.Exprs)
		}
	}
}

func (p *Plan) threshold(join *Join, n *Node, read []*expr.Expr) *Threshold {
	comparison, ok := join.Condition.Comparison()
	if !ok || comparison == "=" || comparison == "<>" {
		return nil
	}
	in := p.InputsOf(n)
	within := func(side int, exprs ...*expr.Expr) bool {
		return !slices.ContainsFunc(expr.Columns(exprs...), func(c int) bool { return (c >= len(in[0].Types)) != (side == 1) })
	}
	keys, widths := len(join.LeftKey), p.keyWidths()
	// isSummary reports whether a side is likely to have one changing row for each value of the join's key.
	isSummary := func(side int) bool { return widths[n.Inputs[side]] <= keys }
	for side := range in {
		// With no key, sorting one side beats pairing all rows whatever the other is.
		if !isSummary(1-side) && (keys > 0 || isSummary(side)) {
			continue
		}
		for i, value := range join.Condition.Args {
			limit := join.Condition.Args[1-i]
			if within(side, read...) && within(side, value) && within(1-side, limit) {
				return &Threshold{Side: side, Value: value, Limit: limit, Below: (comparison[0] == '<') == (i == 0), Inclusive: len(comparison) == 2}
			}
		}
	}
	return nil
}

// keyWidths estimates, for each node, how many columns it takes to identify one of its rows.
func (p *Plan) keyWidths() []int {
	widths := make([]int, len(p.Nodes))
	for id, n := range p.Nodes {
		widths[id] = n.Op.keyWidth(Pick(widths, n.Inputs))
	}
	return widths
}
