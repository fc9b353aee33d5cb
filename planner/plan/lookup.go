package plan

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// Lookup joins each row of an append-only left input to the right rows as they
// are at the end of its step. Later changes on the right alter nothing.
type Lookup struct {
	JoinKeys
	// Condition and Search are as in Join.
	Condition *expr.Expr `json:"condition,omitempty"`
	Search    *Search    `json:"search,omitempty"`
	// Outer keeps a left row with no match, padded with NULLs.
	Outer bool `json:"outer,omitempty"`
}

func init() { register[Lookup]() }

// Name implements Operator.
func (*Lookup) Name() string { return "lookup join" }

func (op *Lookup) describe(_ *describer, in []names) NodeText {
	both := in[0].with(in[1]...)
	title := "Lookup " + when(op.Outer, "left ") + "join" + op.describeKeys(in) + clause(" where ", both.format(op.Condition))
	return NodeText{Title: title + op.Search.describe(in), Columns: both}
}

func (*Lookup) types(in []*Node) []sql.Type { return slices.Concat(in[0].Types, in[1].Types) }
func (*Lookup) appendOnly([]*Node) bool     { return true }
func (*Lookup) keyWidth([]int) int          { return noKey }

func (*Lookup) times(_ *Builder, in []*Node) []Time  { return passed(in[0].Times) }
func (*Lookup) closesBy(*Node, []*Node) []TimeSource { return nil }

// Its time columns are the left input's, which it never pads itself.
func (*Lookup) padded(p *Plan, n *Node, columns []int) bool {
	return p.paddedInInput(n, 0, columns)
}

func (*Lookup) storage(*Node, []*Node) []Storage {
	return []Storage{{Input: new(1), What: "right rows"}}
}

func (*Lookup) recitable(*Node, []*Node) bool           { return false }
func (*Lookup) endless(_ Relations, in []string) string { return cmp.Or(in...) }

func (*Lookup) repeatability() repeatability {
	return historyDependent("a join as of processing time")
}

func (*Lookup) traits(*Node) traits               { return traits{} }
func (*Lookup) renumbered(func(int) int) Operator { return nil }

// LookupRelations returns the relations that the right side of a Lookup reads.
// A backfill must finish them first, or early rows would find nothing.
func (p *Plan) LookupRelations() []changelog.RelationID {
	var relations []changelog.RelationID
	for id, beneath := range slices.Backward(p.LookedUp()) {
		if scan, ok := p.Nodes[id].Op.(*Scan); ok && beneath && !slices.Contains(relations, scan.Relation) {
			relations = append(relations, scan.Relation)
		}
	}
	return relations
}

// LookedUp says of each node whether the right side of a Lookup reads it.
func (p *Plan) LookedUp() []bool {
	beneath := make([]bool, len(p.Nodes))
	for id, n := range slices.Backward(p.Nodes) {
		_, isLookup := n.Op.(*Lookup)
		for i, in := range n.Inputs {
			beneath[in] = beneath[in] || beneath[id] || isLookup && i == 1
		}
	}
	return beneath
}
