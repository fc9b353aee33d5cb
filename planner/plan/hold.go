package plan

import "github.com/weirdb/weir/sql"

// Hold keeps each row's changes back until the frontier has closed the row. The
// Builder adds it for EMIT ON WINDOW CLOSE.
type Hold struct {
	// Columns lists time columns. A row's time is the first that is not NULL.
	Columns []int `json:"columns"`
}

func init() { register[Hold]() }

// Name implements Operator.
func (*Hold) Name() string { return "hold" }

func (op *Hold) describe(_ *describer, in []names) NodeText {
	return NodeText{Title: "Hold until the watermark passes" + clause(" ", in[0].pick(op.Columns)...), Columns: in[0]}
}

func (*Hold) types(in []*Node) []sql.Type { return in[0].Types }
func (*Hold) appendOnly(in []*Node) bool  { return punctual(in[0]) }
func (*Hold) keyWidth([]int) int          { return noKey }

func (op *Hold) times(_ *Builder, in []*Node) []Time {
	return passed(closedWith(in[0].Times, op.Columns[0]))
}

func (op *Hold) closesBy(_ *Node, in []*Node) []TimeSource {
	var columns []TimeSource
	for _, column := range op.Columns {
		columns = append(columns, frontierOf(in, 0, column)...)
	}
	return columns
}

func (*Hold) padded(p *Plan, n *Node, columns []int) bool { return p.paddedInInput(n, 0, columns) }

func (*Hold) storage(*Node, []*Node) []Storage {
	return []Storage{{What: "the rows that have not closed", Bound: byWatermark}}
}

func (*Hold) recitable(*Node, []*Node) bool           { return false }
func (*Hold) endless(_ Relations, in []string) string { return in[0] }

func (*Hold) repeatability() repeatability { return repeatable }
func (*Hold) traits(*Node) traits          { return traits{waitsForClose: true} }

func (op *Hold) renumbered(to func(int) int) Operator {
	return &Hold{Columns: renumberColumns(op.Columns, to)}
}
