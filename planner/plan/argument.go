package plan

import (
	"fmt"

	"github.com/weirdb/weir/sql"
)

// Argument is a leaf of a Recursive's Step.
type Argument struct {
	Index int        `json:"index"`
	Types []sql.Type `json:"types"`
}

func init() { register[Argument]() }

// Name implements Operator.
func (*Argument) Name() string { return "argument" }

func (op *Argument) describe(d *describer, _ []names) NodeText {
	title := "Working table"
	if op.Index > 0 {
		title = fmt.Sprintf("Input %d of the recursion", op.Index+1)
	}
	return NodeText{Title: title, Columns: d.arguments[op.Index]}
}

func (op *Argument) types([]*Node) []sql.Type { return op.Types }
func (*Argument) appendOnly([]*Node) bool     { return false }
func (*Argument) keyWidth([]int) int          { return noKey }

func (*Argument) times(*Builder, []*Node) []Time       { return nil }
func (*Argument) closesBy(*Node, []*Node) []TimeSource { return nil }
func (*Argument) padded(*Plan, *Node, []int) bool      { return false }

func (*Argument) storage(*Node, []*Node) []Storage   { return nil }
func (*Argument) recitable(*Node, []*Node) bool      { return false }
func (*Argument) endless(Relations, []string) string { return "" }

func (*Argument) repeatability() repeatability      { return repeatable }
func (*Argument) traits(*Node) traits               { return traits{} }
func (*Argument) renumbered(func(int) int) Operator { return nil }
