package plan

import "github.com/weirdb/weir/sql"

// Kept is a leaf of a replacement that is being filled, and is in no stored plan.
// It stands for a node of the old view: the rows that it has given, then its changes.
type Kept struct {
	Node  NodeID     `json:"node"`
	Types []sql.Type `json:"types"`
	// FromRows says that the node is the old root, and that its rows are read from the view.
	FromRows bool `json:"fromRows,omitempty"`
	// FromJoin, unless nil, says that they are read from a join of which the node is an input.
	FromJoin *JoinSide `json:"fromJoin,omitempty"`
}

// A JoinSide is the left (0) or right (1) input of a join.
type JoinSide struct {
	Join NodeID `json:"join"`
	Side int    `json:"side"`
}

func init() { register[Kept]() }

// Name implements Operator.
func (*Kept) Name() string { return "kept" }

func (op *Kept) describe(*describer, []names) NodeText {
	return NodeText{Title: "Kept from the old view", Columns: numbered(len(op.Types))}
}

func (op *Kept) types([]*Node) []sql.Type { return op.Types }
func (*Kept) appendOnly([]*Node) bool     { return false }
func (*Kept) keyWidth([]int) int          { return noKey }

func (*Kept) times(*Builder, []*Node) []Time       { return nil }
func (*Kept) closesBy(*Node, []*Node) []TimeSource { return nil }
func (*Kept) padded(*Plan, *Node, []int) bool      { return false }

func (*Kept) storage(*Node, []*Node) []Storage   { return nil }
func (*Kept) recitable(*Node, []*Node) bool      { return false }
func (*Kept) endless(Relations, []string) string { return "" }

func (*Kept) repeatability() repeatability      { return repeatable }
func (*Kept) traits(*Node) traits               { return traits{} }
func (*Kept) renumbered(func(int) int) Operator { return nil }
