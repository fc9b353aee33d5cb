package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
)

// notes returns what is to be said of a node, beside its title.
func (s Subject) notes(id plan.NodeID) []string {
	var notes []string
	if s.Remarks != nil && s.Remarks[id] != "" {
		notes = append(notes, s.Remarks[id])
	}
	if !s.Maintained {
		return notes
	}
	for _, stored := range s.Plan.Storage(id) {
		bound := "unbounded"
		if stored.Bound != "" {
			bound = "bounded by " + stored.Bound
		}
		notes = append(notes, "stores "+stored.What+": "+bound)
		if stored.Revisits != "" {
			notes = append(notes, "a change revisits "+stored.Revisits)
		}
	}
	return notes
}

// result describes the rows of a maintained plan.
func result(d *plan.Description) string {
	line := "Result: changing"
	if d.Plan.Root().AppendOnly {
		line = "Result: append-only"
	}
	var times []string
	for _, t := range d.Plan.Root().Times {
		times = append(times, d.Nodes[root(d.Plan)].Columns[t.Column])
	}
	if len(times) > 0 {
		line += ", with a watermark on " + strings.Join(times, ", ")
	}
	return line
}

// Unbounded returns a notice if a maintained plan has state that grows with an endless input.
func (s Subject) Unbounded() *sql.Error {
	endless := s.Plan.Endless(s.relations())
	var state, inputs []string
	for id, n := range s.Plan.Nodes {
		for _, stored := range s.Plan.Storage(plan.NodeID(id)) {
			input := feeding(stored, plan.Pick(endless, n.Inputs))
			if input != "" && stored.Bound == "" {
				state = append(state, "The "+n.Op.Name()+" stores "+stored.What+".")
				inputs = append(inputs, input)
			}
		}
	}
	if len(state) == 0 {
		return nil
	}
	slices.Sort(state)
	slices.Sort(inputs)
	return sql.Errorf(sql.SuccessfulCompletion, "this query's state can grow for as long as rows arrive in %s", strings.Join(slices.Compact(inputs), ", ")).
		WithDetail("%s", strings.Join(slices.Compact(state), " ")).
		WithHint("To bound it, group or join by a window over a watermark, or filter by now(). EXPLAIN marks each piece of state.")
}

// feeding names an endless input that fills a piece of state, given one for each of its node's inputs.
func feeding(stored plan.Storage, endless []string) string {
	if stored.Input != nil {
		return endless[*stored.Input]
	}
	return cmp.Or(endless...)
}
