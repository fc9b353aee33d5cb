package plan

import (
	"cmp"

	"github.com/weirdb/weir/sql"
)

// SetOp is the INTERSECT, or else the EXCEPT, of two inputs of the same types.
type SetOp struct {
	Intersect bool `json:"intersect,omitempty"`
	All       bool `json:"all,omitempty"`
}

func init() { register[SetOp]() }

// Name implements Operator.
func (*SetOp) Name() string { return "set operation" }

func (op *SetOp) describe(_ *describer, in []names) NodeText {
	title := "Except"
	if op.Intersect {
		title = "Intersect"
	}
	return NodeText{Title: title + when(op.All, " all"), Columns: in[0]}
}

func (*SetOp) types(in []*Node) []sql.Type { return in[0].Types }
func (*SetOp) appendOnly([]*Node) bool     { return false }
func (*SetOp) keyWidth([]int) int          { return noKey }

func (*SetOp) times(*Builder, []*Node) []Time       { return nil }
func (*SetOp) closesBy(*Node, []*Node) []TimeSource { return nil }
func (*SetOp) padded(*Plan, *Node, []int) bool      { return false }

func (*SetOp) storage(*Node, []*Node) []Storage {
	return []Storage{{What: "two counts per distinct row"}}
}

func (*SetOp) recitable(n *Node, _ []*Node) bool       { return groupsRecoverable(n.Types) }
func (*SetOp) endless(_ Relations, in []string) string { return cmp.Or(in...) }

func (*SetOp) repeatability() repeatability      { return repeatable }
func (*SetOp) traits(*Node) traits               { return traits{} }
func (*SetOp) renumbered(func(int) int) Operator { return nil }
