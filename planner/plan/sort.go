package plan

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// A SortKey orders rows by one column.
type SortKey struct {
	Column     int  `json:"column"`
	Desc       bool `json:"desc,omitempty"`
	NullsFirst bool `json:"nullsFirst,omitempty"`
}

// Sort is ORDER BY, OFFSET and LIMIT in an ad-hoc query; each may be absent.
// Filter, Project, Expand and Sort keep the order of their input.
type Sort struct {
	OrderBy []SortKey `json:"orderBy,omitempty"`
	// Offset and Limit are bigints that read no column. NULL means none.
	Offset   *expr.Expr `json:"offset,omitempty"`
	Limit    *expr.Expr `json:"limit,omitempty"`
	WithTies bool       `json:"withTies,omitempty"`
}

func init() { register[Sort]() }

// Name implements Operator.
func (*Sort) Name() string { return "sort" }

func (op *Sort) describe(_ *describer, in []names) NodeText {
	title := "Slice"
	if len(op.OrderBy) > 0 {
		title = "Sort" + in[0].order(op.OrderBy)
	}
	title += clause(" offset ", in[0].format(op.Offset)) + clause(" limit ", in[0].format(op.Limit))
	return NodeText{Title: title + when(op.WithTies, " with ties"), Columns: in[0]}
}

func (*Sort) types(in []*Node) []sql.Type { return in[0].Types }
func (*Sort) appendOnly(in []*Node) bool  { return in[0].AppendOnly }
func (*Sort) keyWidth([]int) int          { return noKey }

func (*Sort) times(*Builder, []*Node) []Time       { return nil }
func (*Sort) closesBy(*Node, []*Node) []TimeSource { return nil }
func (*Sort) padded(*Plan, *Node, []int) bool      { return false }

// No view sorts, and what an ad-hoc query holds does not outlast its one step.
func (*Sort) storage(*Node, []*Node) []Storage { return nil }

func (*Sort) recitable(*Node, []*Node) bool           { return false }
func (*Sort) endless(_ Relations, in []string) string { return in[0] }

func (*Sort) repeatability() repeatability      { return repeatable }
func (op *Sort) traits(*Node) traits            { return traits{reusable: len(op.OrderBy) == 0} }
func (*Sort) renumbered(func(int) int) Operator { return nil }
