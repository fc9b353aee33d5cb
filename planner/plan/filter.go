package plan

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// Filter keeps the rows for which Condition is true.
type Filter struct {
	Condition *expr.Expr `json:"condition"`
	// Lenient also keeps the rows for which Condition fails, and reports nothing.
	// It thins out a join's input by a condition that the join evaluates again.
	Lenient bool `json:"lenient,omitempty"`
}

func init() { register[Filter]() }

// Name implements Operator.
func (*Filter) Name() string { return "filter" }

func (op *Filter) describe(_ *describer, in []names) NodeText {
	return NodeText{Title: "Filter " + in[0].format(op.Condition) + when(op.Lenient, ", or it fails"), Columns: in[0]}
}

func (*Filter) types(in []*Node) []sql.Type { return in[0].Types }
func (*Filter) appendOnly(in []*Node) bool  { return in[0].AppendOnly }
func (*Filter) keyWidth(in []int) int       { return in[0] }

func (*Filter) times(_ *Builder, in []*Node) []Time  { return passed(in[0].Times) }
func (*Filter) closesBy(*Node, []*Node) []TimeSource { return nil }

func (*Filter) padded(p *Plan, n *Node, columns []int) bool {
	return p.paddedInInput(n, 0, columns)
}

func (*Filter) storage(*Node, []*Node) []Storage        { return nil }
func (*Filter) recitable(*Node, []*Node) bool           { return false }
func (*Filter) endless(_ Relations, in []string) string { return in[0] }

func (*Filter) repeatability() repeatability { return repeatable }

func (*Filter) traits(*Node) traits {
	return traits{rowwise: true, passesThrough: true, reusable: true}
}

func (op *Filter) renumbered(to func(int) int) Operator {
	return &Filter{Condition: Renumber(op.Condition, to), Lenient: op.Lenient}
}
