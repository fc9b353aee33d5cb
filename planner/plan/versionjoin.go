package plan

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql"
)

// VersionJoin joins each left row to the version of a keyed table's row that was
// valid at its time. The right input is the table's Changes, and the keys are the table's.
//
// An inserted row is valid from its time until that of the key's next version. A deletion
// has no time of its own. It takes effect after the left rows of its key that have come so far.
type VersionJoin struct {
	JoinKeys
	LeftTime  int `json:"leftTime"`
	RightTime int `json:"rightTime"`
	// Ordinal and Diff are the right input's columns that number and sign the changes of a step.
	Ordinal int `json:"ordinal"`
	Diff    int `json:"diff"`
	// Outer keeps a left row with no match, padded with NULLs.
	Outer bool `json:"outer,omitempty"`
}

func init() { register[VersionJoin]() }

// Name implements Operator.
func (*VersionJoin) Name() string { return "version join" }

func (op *VersionJoin) describe(_ *describer, in []names) NodeText {
	title := "Version " + when(op.Outer, "left ") + "join" + op.describeKeys(in)
	title += " as of " + in[0][op.LeftTime] + " by " + in[1][op.RightTime]
	return NodeText{Title: title, Columns: in[0].with(in[1]...)}
}

func (*VersionJoin) types(in []*Node) []sql.Type { return slices.Concat(in[0].Types, in[1].Types) }
func (*VersionJoin) appendOnly([]*Node) bool     { return false }
func (*VersionJoin) keyWidth([]int) int          { return noKey }

// A table that changes has no watermark, so an update may yet add or correct the version of any left row.
func (*VersionJoin) times(*Builder, []*Node) []Time       { return nil }
func (*VersionJoin) closesBy(*Node, []*Node) []TimeSource { return nil }
func (*VersionJoin) padded(*Plan, *Node, []int) bool      { return false }

func (*VersionJoin) storage(*Node, []*Node) []Storage {
	return []Storage{{Input: new(0), What: "left rows"}, {Input: new(1), What: "each version of the right rows"}}
}

func (*VersionJoin) recitable(*Node, []*Node) bool           { return false }
func (*VersionJoin) endless(_ Relations, in []string) string { return cmp.Or(in...) }

func (*VersionJoin) repeatability() repeatability {
	return historyDependent("a join to a table's earlier versions")
}

func (*VersionJoin) traits(*Node) traits               { return traits{} }
func (*VersionJoin) renumbered(func(int) int) Operator { return nil }
