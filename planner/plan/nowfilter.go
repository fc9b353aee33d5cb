package plan

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// NowFilter keeps each row while the step's time is within the row's bounds.
// The bounds are timestamptz expressions; nil leaves that end open, and a NULL
// keeps the row out.
type NowFilter struct {
	From  *Bound `json:"from,omitempty"`
	Until *Bound `json:"until,omitempty"`
	// Comparison, unless nil, stands in for the bounds.
	Comparison *NowComparison `json:"comparison,omitempty"`
}

// A NowComparison is a condition whose truth no two bounds describe. Where the
// clocks change, now() - INTERVAL '1 day' passes through the same hour twice.
type NowComparison struct {
	// Time is now() after casts, date_trunc and additions. Value has the same type, and does not read now().
	Time  *expr.Expr `json:"time"`
	Op    string     `json:"op"`
	Value *expr.Expr `json:"value"`
	// Lasting says that once the comparison holds for a row, it always will.
	Lasting bool `json:"lasting,omitempty"`
}

func init() { register[NowFilter]() }

// Name implements Operator.
func (*NowFilter) Name() string { return "now filter" }

func (op *NowFilter) describe(_ *describer, in []names) NodeText {
	condition := in[0].between("now()", op.From, op.Until)
	if c := op.Comparison; c != nil {
		condition = in[0].format(c.Time) + " " + c.Op + " " + in[0].format(c.Value)
	}
	return NodeText{Title: "Filter in time " + condition, Columns: in[0]}
}

func (*NowFilter) types(in []*Node) []sql.Type { return in[0].Types }

func (op *NowFilter) appendOnly(in []*Node) bool {
	return in[0].AppendOnly && op.Until == nil && (op.Comparison == nil || op.Comparison.Lasting)
}

func (*NowFilter) keyWidth([]int) int { return noKey }

func (*NowFilter) times(*Builder, []*Node) []Time       { return nil }
func (*NowFilter) closesBy(*Node, []*Node) []TimeSource { return nil }
func (*NowFilter) padded(*Plan, *Node, []int) bool      { return false }

func (*NowFilter) storage(*Node, []*Node) []Storage {
	return []Storage{{What: "the rows that are yet to enter or leave", Bound: byClock}}
}

func (*NowFilter) recitable(*Node, []*Node) bool              { return false }
func (op *NowFilter) endless(_ Relations, in []string) string { return when(!op.Expires(), in[0]) }

// Its rows follow from its input and the present time, whenever the input came.
func (*NowFilter) repeatability() repeatability { return repeatable }

func (*NowFilter) traits(*Node) traits               { return traits{} }
func (*NowFilter) renumbered(func(int) int) Operator { return nil }

// Expires reports whether every row leaves for good in the end.
func (op *NowFilter) Expires() bool {
	return op.Until != nil || op.Comparison != nil && op.Comparison.Op[0] != '>'
}
