package plan

import "github.com/weirdb/weir/sql"

// Throttle holds changes back and emits their sum once per interval: EMIT EVERY.
type Throttle struct {
	Interval int64 `json:"interval"` // microseconds
}

func init() { register[Throttle]() }

// Name implements Operator.
func (*Throttle) Name() string { return "throttle" }

func (op *Throttle) describe(_ *describer, in []names) NodeText {
	return NodeText{Title: "Emit every " + duration(op.Interval), Columns: in[0]}
}

func (*Throttle) types(in []*Node) []sql.Type { return in[0].Types }
func (*Throttle) appendOnly(in []*Node) bool  { return in[0].AppendOnly }
func (*Throttle) keyWidth([]int) int          { return noKey }

func (*Throttle) times(*Builder, []*Node) []Time       { return nil }
func (*Throttle) closesBy(*Node, []*Node) []TimeSource { return nil }
func (*Throttle) padded(*Plan, *Node, []int) bool      { return false }

func (*Throttle) storage(*Node, []*Node) []Storage {
	return []Storage{{What: "the changes of one interval", Bound: byClock}}
}

func (*Throttle) recitable(*Node, []*Node) bool           { return false }
func (*Throttle) endless(_ Relations, in []string) string { return in[0] }

func (*Throttle) repeatability() repeatability      { return delayed }
func (*Throttle) traits(*Node) traits               { return traits{} }
func (*Throttle) renumbered(func(int) int) Operator { return nil }
