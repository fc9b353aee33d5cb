package incremental

import (
	"slices"

	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
)

// gates says where a view's plan must stop late rows.
type gates struct {
	deadlines []plan.Deadlines
	// exposed marks the nodes that a row from behind a watermark reaches by rowwise operators alone.
	exposed []bool
}

func findGates(p *plan.Plan) *gates {
	g := &gates{deadlines: p.Deadlines(), exposed: make([]bool, len(p.Nodes))}
	for id, n := range p.Nodes {
		timedLeaf := len(n.Inputs) == 0 && len(n.Times) > 0
		g.exposed[id] = timedLeaf || n.Rowwise() && slices.ContainsFunc(n.Inputs, func(in plan.NodeID) bool { return g.exposed[in] })
	}
	return g
}

// addGates puts a gate before each exposed input of a node that is not rowwise.
func (p *program) addGates(site *flow.Site) {
	if p.gates == nil || site.Node.Rowwise() {
		return
	}
	deadlines := p.gates.deadlines[site.Number]
	for input, id := range site.Node.Inputs {
		if !p.gates.exposed[id] {
			continue
		}
		if op, ok := site.Node.Op.(*plan.Aggregate); ok && op.Windows != nil {
			// Some of a row's windows may be open and others not, and only the aggregate knows them.
			site.From[input], site.FromBehind = site.Split(site.From[input])
			site.OutputChecks = checks(site, flow.Own, deadlines.Output)
		} else {
			site.From[input] = site.Gate(site.From[input], checks(site, input, deadlines.Inputs[input]))
		}
	}
}

// checks turns the deadlines of a node's input, or of its output, into a gate's checks.
func checks(site *flow.Site, input int, deadlines []plan.Deadline) (all []flow.Check) {
	for _, d := range deadlines {
		clock := site.Clocks(input, d.Column)
		all = append(all, flow.Check{Column: d.Column, Open: func(time int64) bool {
			seal := clock.Own.Seal
			for _, step := range d.Path {
				time, seal = follow(time, step), followSeal(seal, step)
			}
			return time >= seal
		}})
	}
	return all
}
