package graft

import (
	"reflect"
	"slices"

	"github.com/weirdb/weir/planner/plan"
)

// TakesLaterRows reports whether a kept operator would now be given late rows that were kept from it,
// for the sake of an operator above it that is gone. Its state lacks those that have come so far.
func (g *Graft) TakesLaterRows(old *plan.Plan) bool {
	before, after := old.Deadlines(), g.Plan.Deadlines()
	for id, origin := range g.Origins {
		if !origin.Kept || len(g.Plan.Nodes[id].Inputs) > 0 {
			continue
		}
		for _, was := range before[origin.Node].Output {
			asStrict := func(is plan.Deadline) bool {
				return is.Column == was.Column && (len(is.Path) == 0 || reflect.DeepEqual(is.Path, was.Path))
			}
			if !slices.ContainsFunc(after[id].Output, asStrict) {
				return true
			}
		}
	}
	return false
}
