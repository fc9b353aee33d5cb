package plan

import (
	"slices"

	"github.com/weirdb/weir/sql"
)

// Changes turns each change of a scanned relation into an inserted row: the epoch
// and the weight, both bigints, then the input's columns.
type Changes struct {
	// Ordinal adds a last bigint, which numbers the changes of an epoch from one.
	Ordinal bool `json:"ordinal,omitempty"`
}

func init() { register[Changes]() }

// Name implements Operator.
func (*Changes) Name() string { return "changes" }

func (op *Changes) describe(_ *describer, in []names) NodeText {
	columns := names{"weir_epoch", "weir_diff"}.with(in[0]...)
	if op.Ordinal {
		columns = columns.with("weir_ordinal")
	}
	return NodeText{Title: "Changes", Columns: columns}
}

func (op *Changes) types(in []*Node) []sql.Type {
	types := slices.Concat([]sql.Type{bigint, bigint}, in[0].Types)
	if op.Ordinal {
		types = append(types, bigint)
	}
	return types
}

func (*Changes) appendOnly([]*Node) bool { return true }
func (*Changes) keyWidth([]int) int      { return noKey }

func (*Changes) times(*Builder, []*Node) []Time       { return nil }
func (*Changes) closesBy(*Node, []*Node) []TimeSource { return nil }
func (*Changes) padded(*Plan, *Node, []int) bool      { return false }

func (*Changes) storage(*Node, []*Node) []Storage   { return nil }
func (*Changes) recitable(*Node, []*Node) bool      { return false }
func (*Changes) endless(Relations, []string) string { return "changes()" }

func (*Changes) repeatability() repeatability      { return historyDependent("changes()") }
func (*Changes) traits(*Node) traits               { return traits{passesThrough: true} }
func (*Changes) renumbered(func(int) int) Operator { return nil }
