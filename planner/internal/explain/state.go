package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
)

// notes returns what is to be said of a node, beside its title.
func (d *description) notes(id plan.NodeID) []string {
	var notes []string
	if d.Remarks != nil && d.Remarks[id] != "" {
		notes = append(notes, d.Remarks[id])
	}
	if !d.Maintained {
		return notes
	}
	for _, s := range d.Plan.Storage(id) {
		notes = append(notes, "stores "+s.What+": "+flag(s.Bound == "", "unbounded")+clause("bounded by ", s.Bound))
		if s.Revisits != "" {
			notes = append(notes, "a change revisits "+s.Revisits)
		}
	}
	return notes
}

// result describes the rows of a maintained plan.
func (d *description) result() string {
	root := d.Plan.Root()
	var times []string
	for _, t := range root.Times {
		times = append(times, d.nodes[len(d.nodes)-1].columns[t.Column])
	}
	return "Result: " + flag(root.AppendOnly, "append-only") + flag(!root.AppendOnly, "changing") + clause(", with a watermark on ", times...)
}

// Unbounded returns a notice if a maintained plan has state that grows with an endless input.
func (s Subject) Unbounded() *sql.Error {
	endless := make([]string, len(s.Plan.Nodes)) // by node, the name of such an input
	var state, inputs []string
	for id, n := range s.Plan.Nodes {
		from := plan.Pick(endless, positions(n.Inputs))
		endless[id] = s.endlessInput(n, from)
		for i, stored := range s.Plan.Storage(plan.NodeID(id)) {
			if input := feeding(n, from, i); input != "" && stored.Bound == "" {
				state, inputs = append(state, "The "+n.Op.Name()+" stores "+stored.What+"."), append(inputs, input)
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

func positions(ids []plan.NodeID) []int {
	ints := make([]int, len(ids))
	for i, id := range ids {
		ints[i] = int(id)
	}
	return ints
}

// endlessInput names a relation with which n's rows grow for ever, given those of n's inputs.
func (s Subject) endlessInput(n *plan.Node, from []string) string {
	switch op := n.Op.(type) {
	case *plan.Scan:
		object := s.Objects[op.Relation]
		return flag(object.Kind == catalog.Source || object.AppendOnly && object.Options["ttl"] == "", object.Name)
	case *plan.Changes:
		return "changes()"
	case *plan.NowFilter:
		return flag(!op.Expires(), from[0])
	case *plan.Aggregate:
		return flag(len(op.Group) > 0, from[0])
	case *plan.TopN:
		return flag(len(op.Partition) > 0 || op.Limit == plan.NoLimit, from[0])
	default:
		return cmp.Or(from...)
	}
}

// feeding returns which of from fills the i-th piece of n's state.
func feeding(n *plan.Node, from []string, i int) string {
	switch n.Op.(type) {
	case *plan.Join, *plan.AsOf:
		return from[i]
	case *plan.Lookup:
		return from[1]
	default:
		return cmp.Or(from...)
	}
}
