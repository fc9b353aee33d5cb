package plan

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// Lookup joins each left row to the right rows as they are at the end of its step. Later
// changes on the right alter nothing, and a retracted left row takes back what it was joined to.
type Lookup struct {
	JoinKeys
	// Condition and Search are as in Join.
	Condition *expr.Expr `json:"condition,omitempty"`
	Search    *Search    `json:"search,omitempty"`
	// Outer keeps a left row with no match, padded with NULLs.
	Outer bool `json:"outer,omitempty"`
	// Retracts says that a view's left input can retract rows, so that what each has met must be stored.
	Retracts bool `json:"retracts,omitempty"`
	// Time, which the Builder sets, is a left column whose frontier frees that.
	Time *int `json:"time,omitempty"`
}

func init() { register[Lookup]() }

// Name implements Operator.
func (*Lookup) Name() string { return "lookup join" }

func (op *Lookup) describe(_ *describer, in []names) NodeText {
	both := in[0].with(in[1]...)
	title := "Lookup " + when(op.Outer, "left ") + "join" + op.describeKeys(in) + clause(" where ", both.format(op.Condition))
	return NodeText{Title: title + op.Search.describe(in), Columns: both}
}

func (*Lookup) types(in []*Node) []sql.Type   { return slices.Concat(in[0].Types, in[1].Types) }
func (op *Lookup) appendOnly(in []*Node) bool { return !op.Retracts || in[0].AppendOnly }
func (*Lookup) keyWidth([]int) int            { return noKey }

func (op *Lookup) times(_ *Builder, in []*Node) []Time {
	if op.Retracts && len(in[0].Times) > 0 {
		op.Time = new(closing(in[0].Times).Column)
	}
	return passed(in[0].Times)
}

func (op *Lookup) closesBy(_ *Node, in []*Node) []TimeSource {
	if op.Time == nil {
		return nil
	}
	return frontierOf(in, 0, *op.Time)
}

// Its time columns are the left input's, which it never pads itself.
func (*Lookup) padded(p *Plan, n *Node, columns []int) bool {
	return p.paddedInInput(n, 0, columns)
}

func (op *Lookup) storage(*Node, []*Node) []Storage {
	all := []Storage{{Input: new(1), What: "right rows"}}
	if op.Retracts {
		all = append(all, Storage{Input: new(0), What: "left rows and what each has met", Bound: when(op.Time != nil, byWatermark)})
	}
	return all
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
