package plan

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql"
)

// Recursive is WITH RECURSIVE. Input 0 is the non-recursive term. Step is the
// recursive term, and scans nothing: its Argument 0 is the working table, and
// its Argument i is input i.
type Recursive struct {
	Step *Plan `json:"step"`
	All  bool  `json:"all,omitempty"`
}

func init() { register[Recursive]() }

// Name implements Operator.
func (*Recursive) Name() string { return "recursive" }

func (op *Recursive) describe(d *describer, in []names) NodeText {
	arguments := slices.Clone(in)
	arguments[0] = numbered(len(in[0]))
	inner := &describer{relations: d.relations, arguments: arguments}
	return NodeText{Title: "Recursive union" + when(op.All, " all"), Columns: arguments[0], Step: inner.describe(op.Step)}
}

func (*Recursive) types(in []*Node) []sql.Type { return in[0].Types }
func (*Recursive) appendOnly([]*Node) bool     { return false }
func (*Recursive) keyWidth([]int) int          { return noKey }

func (*Recursive) times(*Builder, []*Node) []Time       { return nil }
func (*Recursive) closesBy(*Node, []*Node) []TimeSource { return nil }
func (*Recursive) padded(*Plan, *Node, []int) bool      { return false }

func (op *Recursive) storage(*Node, []*Node) []Storage {
	all := []Storage{{What: "each row and its number of derivations", Revisits: "what a deleted row led to"}}
	for id := range op.Step.Nodes {
		for _, s := range op.Step.Storage(NodeID(id)) {
			s.Input = nil // It named an input of the step's node, and not one of the recursion.
			all = append(all, s)
		}
	}
	return all
}

func (*Recursive) recitable(*Node, []*Node) bool           { return false }
func (*Recursive) endless(_ Relations, in []string) string { return cmp.Or(in...) }

// A view's limits on rounds and bytes apply to each step, so a merged step can fail where its parts would not.
// Whatever else an operator of the step depends on, the recursion does too.
func (op *Recursive) repeatability() repeatability {
	all := stepDependent
	for _, n := range op.Step.Nodes {
		inner := n.Op.repeatability()
		all.onTiming = all.onTiming || inner.onTiming
		all.history = cmp.Or(all.history, inner.history)
	}
	return all
}

func (*Recursive) traits(*Node) traits               { return traits{} }
func (*Recursive) renumbered(func(int) int) Operator { return nil }

// Linear reports whether each row of the step follows from one row of the
// working table, whatever the others. Only such a recursion can be maintained.
//
// An operator that sums up the working table may still stand beside the path
// of its rows: it is how a correlated subquery finds its outer values.
func (op *Recursive) Linear() bool {
	linear := make([]bool, len(op.Step.Nodes))
	// reads marks the nodes that have the working table beneath them.
	reads := make([]bool, len(op.Step.Nodes))
	for id, n := range op.Step.Nodes {
		inLinear, inReads := Pick(linear, n.Inputs), Pick(reads, n.Inputs)
		reads[id] = slices.Contains(inReads, true)
		switch o := n.Op.(type) {
		case *Argument:
			linear[id], reads[id] = o.Index == 0, o.Index == 0
		case *Join:
			linear[id] = inLinear[0] && o.Kind != FullJoin || inLinear[1] && o.Kind == InnerJoin
		default:
			linear[id] = n.Rowwise() && reads[id] && slices.Equal(inLinear, inReads)
		}
	}
	return linear[len(linear)-1]
}

// dropRedundantDistinct takes a last DISTINCT out of the step of a UNION, which does its work anyway.
func (op *Recursive) dropRedundantDistinct() {
	n := op.Step.Root()
	for {
		switch o := n.Op.(type) {
		case *Project:
			n = op.Step.Nodes[n.Inputs[0]]
			continue
		case *Aggregate:
			if !op.All && len(o.Calls) == 0 && len(o.Group) > 0 && o.Windows == nil && o.Sessions == nil {
				n.Op = &Project{Exprs: Pick(columnsOf(op.Step.Nodes[n.Inputs[0]]), o.Group)}
			}
		}
		return
	}
}
