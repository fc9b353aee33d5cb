package incremental

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
)

// Later returns the frontier that has come as far as both.
func Later(a, b changelog.Frontier) changelog.Frontier {
	return changelog.Frontier{Close: max(a.Close, b.Close), Seal: max(a.Seal, b.Seal)}
}

// suppose sets each clock's Own to what it would be if the scans' columns had the frontiers that given returns.
func (f *frontiers) suppose(given func(scan *plan.Scan, column int, clock *flow.Clock) changelog.Frontier) {
	for id, n := range f.plan.Nodes {
		for _, t := range n.Times {
			clock := f.clock(plan.NodeID(id), t.Column)
			clock.Own = changelog.FinalFrontier
			if scan, ok := n.Op.(*plan.Scan); ok {
				clock.Own = given(scan, scan.Columns[t.Column], clock)
			}
			for _, s := range t.From {
				from := f.clock(n.Inputs[s.Input], s.Column).Own
				clock.Own.Close = min(clock.Own.Close, follow(from.Close, s))
				clock.Own.Seal = min(clock.Own.Seal, followSeal(from.Seal, s))
			}
		}
	}
}

// FrontiersGiven returns the frontiers that the result would have if the inputs had the given ones. It changes no state.
func (d *Dataflow) FrontiersGiven(input func(changelog.RelationID) map[int]changelog.Frontier) map[int]changelog.Frontier {
	d.frontiers.suppose(func(scan *plan.Scan, column int, _ *flow.Clock) changelog.Frontier {
		return input(scan.Relation)[column]
	})
	root, result := plan.NodeID(len(d.plan.Nodes)-1), map[int]changelog.Frontier{}
	for _, t := range d.plan.Root().Times {
		result[t.Column] = d.frontiers.clock(root, t.Column).Own
	}
	return result
}
