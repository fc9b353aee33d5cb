package plan

import (
	"cmp"

	"github.com/weirdb/weir/sql"
)

// Union adds up any number of inputs of the same types, as UNION ALL does.
type Union struct{}

func init() { register[Union]() }

// Name implements Operator.
func (*Union) Name() string { return "union" }

func (*Union) describe(_ *describer, in []names) NodeText {
	return NodeText{Title: "Union all", Columns: in[0]}
}

func (*Union) types(in []*Node) []sql.Type { return in[0].Types }
func (*Union) appendOnly(in []*Node) bool  { return allAppendOnly(in) }
func (*Union) keyWidth([]int) int          { return noKey }

// A column has a frontier only if it has one in every input.
func (*Union) times(_ *Builder, in []*Node) []Time {
	var times []Time
	for _, first := range in[0].Times {
		var all []Time
		for i, input := range in {
			if t := input.Time(first.Column); t != nil {
				all = append(all, t.from(i, 0))
			}
		}
		if len(all) == len(in) {
			times = append(times, least(first.Column, all...))
		}
	}
	return times
}

func (*Union) closesBy(*Node, []*Node) []TimeSource { return nil }

func (*Union) padded(p *Plan, n *Node, columns []int) bool {
	for input := range n.Inputs {
		if p.paddedInInput(n, input, columns) {
			return true
		}
	}
	return false
}

func (*Union) storage(*Node, []*Node) []Storage        { return nil }
func (*Union) recitable(*Node, []*Node) bool           { return false }
func (*Union) endless(_ Relations, in []string) string { return cmp.Or(in...) }

func (*Union) repeatability() repeatability      { return repeatable }
func (*Union) traits(*Node) traits               { return traits{rowwise: true, reusable: true} }
func (*Union) renumbered(func(int) int) Operator { return nil }
