package plan

import "github.com/weirdb/weir/sql"

// Punctual drops the changes of rows that an earlier step has closed. The
// Builder adds it where lateness is not allowed.
type Punctual struct {
	Column int `json:"column"`
}

func init() { register[Punctual]() }

// Name implements Operator.
func (*Punctual) Name() string { return "punctual" }

func (op *Punctual) describe(_ *describer, in []names) NodeText {
	return NodeText{Title: "Drop late rows by " + in[0][op.Column], Columns: in[0]}
}

func (*Punctual) types(in []*Node) []sql.Type { return in[0].Types }
func (*Punctual) appendOnly(in []*Node) bool  { return in[0].AppendOnly }
func (*Punctual) keyWidth([]int) int          { return noKey }

func (op *Punctual) times(_ *Builder, in []*Node) []Time {
	times := passed(closedWith(in[0].Times, op.Column))
	for i := range times {
		times[i].leaky = false
	}
	return times
}

func (op *Punctual) closesBy(_ *Node, in []*Node) []TimeSource {
	return frontierOf(in, 0, op.Column)
}

func (*Punctual) padded(p *Plan, n *Node, columns []int) bool {
	return p.paddedInInput(n, 0, columns)
}

func (*Punctual) storage(*Node, []*Node) []Storage        { return nil }
func (*Punctual) recitable(*Node, []*Node) bool           { return false }
func (*Punctual) endless(_ Relations, in []string) string { return in[0] }

// A correction is dropped only if it comes in a later step than the one that closes its row.
func (*Punctual) repeatability() repeatability { return stepDependent }

func (*Punctual) traits(*Node) traits { return traits{} }

func (op *Punctual) renumbered(to func(int) int) Operator {
	return &Punctual{Column: to(op.Column)}
}
