package plan

import (
	"slices"

	"github.com/weirdb/weir/sql"
)

// Over adds one column per window function to each row.
type Over struct {
	Partition []int        `json:"partition,omitempty"`
	OrderBy   []SortKey    `json:"orderBy,omitempty"`
	Calls     []WindowCall `json:"calls"`
	// TimeKey, which the Builder sets, is as in Timing.
	TimeKey *int `json:"timeKey,omitempty"`
	// Closing, which the Builder sets, adds a last column: the time that must close for the row's results to be final.
	Closing bool `json:"closing,omitempty"`
	// Horizon, unless nil, says that the reader cannot tell a row which is more than these microseconds
	// back in the order from no row. The one call is then a lag, and such rows are freed.
	Horizon *int64 `json:"horizon,omitempty"`
}

func init() { register[Over]() }

// Name implements Operator.
func (*Over) Name() string { return "over" }

func (op *Over) describe(_ *describer, in []names) NodeText {
	var calls []string
	for _, c := range op.Calls {
		calls = append(calls, callText(c.Func, clause("", in[0].pick(c.Args)...))+in[0].filter(c.Filter)+c.Frame.describe(in[0]))
	}
	title := "Window" + clause(" ", calls...) + in[0].partition(op.Partition) + in[0].order(op.OrderBy)
	if op.Closing {
		calls = append(calls, "the last time it sees")
	}
	return NodeText{Title: title, Columns: in[0].with(shortened(calls)...)}
}

func (op *Over) types(in []*Node) []sql.Type {
	types := slices.Clone(in[0].Types)
	for _, call := range op.Calls {
		types = append(types, call.Type)
	}
	if op.Closing {
		types = append(types, types[op.OrderBy[0].Column])
	}
	return types
}

func (*Over) appendOnly([]*Node) bool { return false }
func (*Over) keyWidth([]int) int      { return noKey }

func (op *Over) times(b *Builder, in []*Node) []Time {
	op.TimeKey = timeKey(in[0].Times, op.Partition)
	order := OrderTime(in[0], op.OrderBy)
	switch {
	case !slices.ContainsFunc(op.Calls, func(c WindowCall) bool { return c.LooksAhead() }):
		return partitionTimes(in[0], op.Partition, order)
	case b.OnClose && order != nil && op.TimeKey == nil && op.Local():
		return op.lookaheadTimes(in[0], order)
	default:
		return partitionTimes(in[0], op.Partition, nil)
	}
}

func (op *Over) closesBy(_ *Node, in []*Node) []TimeSource {
	if op.TimeKey != nil {
		return frontierOf(in, 0, op.Partition[*op.TimeKey])
	}
	order := OrderTime(in[0], op.OrderBy)
	if order == nil || !op.Local() {
		return nil
	}
	return frontierOf(in, 0, order.Column)
}

func (*Over) padded(p *Plan, n *Node, columns []int) bool { return p.paddedInInput(n, 0, columns) }

func (op *Over) storage(_ *Node, in []*Node) []Storage {
	s := Storage{What: "each row and its results, sorted", Bound: when(op.TimeKey != nil, byWatermark)}
	switch {
	case !op.Local():
		s.Revisits = "the partition"
	case slices.ContainsFunc(op.Calls, func(c WindowCall) bool { return c.Running() }):
		s.Revisits = "the partition's later rows"
	default:
		s.Revisits = "the frames that hold it"
	}
	if s.Bound == "" && op.Local() && OrderTime(in[0], op.OrderBy) != nil {
		s.Bound = byWatermark + when(op.Horizon == nil, ", but for what the next row of each partition needs")
	}
	return []Storage{s}
}

func (op *Over) recitable(_ *Node, in []*Node) bool {
	return op.TimeKey == nil && OrderTime(in[0], op.OrderBy) == nil
}

func (*Over) endless(_ Relations, in []string) string { return in[0] }

func (*Over) repeatability() repeatability      { return repeatable }
func (*Over) traits(*Node) traits               { return traits{} }
func (*Over) renumbered(func(int) int) Operator { return nil }

// Local reports whether every call is. If not, a change revisits its whole partition.
func (op *Over) Local() bool {
	return !slices.ContainsFunc(op.Calls, func(c WindowCall) bool { return !c.Local() })
}
