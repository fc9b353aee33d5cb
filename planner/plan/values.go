package plan

import (
	"fmt"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// Values yields fixed rows, whose expressions read no column. It has no input.
type Values struct {
	Types []sql.Type     `json:"types"`
	Rows  [][]*expr.Expr `json:"rows"`
}

func init() { register[Values]() }

// Name implements Operator.
func (*Values) Name() string { return "values" }

func (op *Values) describe(*describer, []names) NodeText {
	title := fmt.Sprintf("Values, %d row%s", len(op.Rows), when(len(op.Rows) != 1, "s"))
	return NodeText{Title: title, Columns: numbered(len(op.Types))}
}

func (op *Values) types([]*Node) []sql.Type { return op.Types }
func (*Values) appendOnly([]*Node) bool     { return true }
func (*Values) keyWidth([]int) int          { return noKey }

func (*Values) times(*Builder, []*Node) []Time       { return nil }
func (*Values) closesBy(*Node, []*Node) []TimeSource { return nil }
func (*Values) padded(*Plan, *Node, []int) bool      { return false }

func (*Values) storage(*Node, []*Node) []Storage   { return nil }
func (*Values) recitable(*Node, []*Node) bool      { return false }
func (*Values) endless(Relations, []string) string { return "" }

func (*Values) repeatability() repeatability      { return repeatable }
func (*Values) traits(*Node) traits               { return traits{reusable: true} }
func (*Values) renumbered(func(int) int) Operator { return nil }
