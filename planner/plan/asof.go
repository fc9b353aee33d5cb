package plan

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql"
)

// AsOf joins each left row to the one right row of its key that is nearest in
// time: the latest at or before it, unless Forward or Strict say otherwise.
type AsOf struct {
	JoinKeys
	LeftTime  int `json:"leftTime"`
	RightTime int `json:"rightTime"`
	// Forward looks for the earliest right row at or after the left row.
	Forward bool `json:"forward,omitempty"`
	// Strict refuses an equal time.
	Strict bool `json:"strict,omitempty"`
	// Outer keeps a left row with no match, padded with NULLs.
	Outer bool `json:"outer,omitempty"`
}

func init() { register[AsOf]() }

// Name implements Operator.
func (*AsOf) Name() string { return "asof join" }

func (op *AsOf) describe(_ *describer, in []names) NodeText {
	comparison := ">"
	if op.Forward {
		comparison = "<"
	}
	nearest := in[0][op.LeftTime] + " " + comparison + when(!op.Strict, "=") + " " + in[1][op.RightTime]
	title := "Asof " + when(op.Outer, "left ") + "join" + op.describeKeys(in) + " nearest " + nearest
	return NodeText{Title: title, Columns: in[0].with(in[1]...)}
}

func (*AsOf) types(in []*Node) []sql.Type { return slices.Concat(in[0].Types, in[1].Types) }
func (*AsOf) appendOnly([]*Node) bool     { return false }
func (*AsOf) keyWidth([]int) int          { return noKey }

func (op *AsOf) times(_ *Builder, in []*Node) []Time {
	left, right := in[0].Time(op.LeftTime), in[1].Time(op.RightTime)
	if left == nil || right == nil || op.Forward {
		return nil
	}
	return []Time{least(op.LeftTime, left.from(0, 0), right.from(1, 0))}
}

func (op *AsOf) closesBy(n *Node, in []*Node) []TimeSource {
	if len(n.Times) == 0 {
		return nil
	}
	return slices.Concat(frontierOf(in, 0, op.LeftTime), frontierOf(in, 1, op.RightTime))
}

// Its one time column is the left input's, which it never pads itself.
func (*AsOf) padded(p *Plan, n *Node, columns []int) bool { return p.paddedInInput(n, 0, columns) }

func (*AsOf) storage(n *Node, _ []*Node) []Storage {
	timed := len(n.Times) > 0
	return []Storage{
		{Input: new(0), What: "left rows", Bound: when(timed, byWatermark)},
		{Input: new(1), What: "right rows", Bound: when(timed, "the watermark, but for the latest of each key")},
	}
}

func (*AsOf) recitable(*Node, []*Node) bool           { return false }
func (*AsOf) endless(_ Relations, in []string) string { return cmp.Or(in...) }

func (*AsOf) repeatability() repeatability      { return repeatable }
func (*AsOf) traits(*Node) traits               { return traits{} }
func (*AsOf) renumbered(func(int) int) Operator { return nil }
