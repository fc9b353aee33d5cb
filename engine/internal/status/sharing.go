package status

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/planner/plan"
)

// An Arrangement describes one that delta joins share.
type Arrangement struct {
	Object, Table *catalog.Object
	// Key names its columns, and any condition on its rows.
	Key   string
	Rows  int64
	Users []*catalog.Object
}

func (s survey) arrangements() (all []Arrangement) {
	g := s.loop.Machine.Graph
	for _, name := range slices.Sorted(maps.Keys(g.Arrangements)) {
		n := g.Arrangements[name]
		a := Arrangement{Object: n.Object, Table: g.Node(n.Object.On).Object, Rows: s.snapshot.Count(n.Object)}
		var columns []string
		for _, c := range a.Table.Columns {
			columns = append(columns, c.Name)
		}
		a.Key = plan.ArrangementNamed(name).Describe(columns)
		for _, reader := range n.Readers {
			a.Users = append(a.Users, reader.Object)
		}
		all = append(all, a)
	}
	return all
}

// Sharers lists the other views and sinks that have some part in a delta join.
type Sharers struct {
	// Join has those for which the join is computed only once, and Arrangements the rest of those that read one of its arrangements.
	Join, Arrangements []*catalog.Object
}

// Sharers returns those of each node of a plan, which is or would be that of a view with the given id and time zone.
func (r *Reporter) Sharers(p *plan.Plan, view catalog.ID, timeZone string) (all []Sharers, _ error) {
	all = make([]Sharers, len(p.Nodes))
	if len(p.Probed()) == 0 {
		return all, nil
	}
	return all, r.loop.Inspect(func() {
		for id, op := range p.DeltaJoins() {
			all[id] = sharersOf(r.loop.Machine.Graph, op, view, timeZone)
		}
	})
}

func sharersOf(g *graph.Graph, op *plan.DeltaJoin, view catalog.ID, timeZone string) (s Sharers) {
	seen := map[catalog.ID]bool{view: true}
	add := func(list []*catalog.Object, n *graph.Node) []*catalog.Object {
		if seen[n.ID()] || n.Build != nil {
			return list
		}
		seen[n.ID()] = true
		return append(list, n.Object)
	}
	for _, use := range g.Joins[graph.JoinKind{Shape: op.Shape(), TimeZone: timeZone}] {
		s.Join = add(s.Join, use.Node)
	}
	for _, probe := range slices.Concat(op.Paths...) {
		if probe.Arrangement == nil || g.Arrangements[probe.Arrangement.Name()] == nil {
			continue
		}
		for _, reader := range g.Arrangements[probe.Arrangement.Name()].Readers {
			s.Arrangements = add(s.Arrangements, reader)
		}
	}
	return s
}

// shownSharers is how many names a remark lists.
const shownSharers = 3

// Remark puts the sharers into words, and is empty if there are none. It names only those that visible is true of.
func (s Sharers) Remark(visible func(*catalog.Object) bool) string {
	var parts []string
	if len(s.Join) > 0 {
		parts = append(parts, "computed once with "+listSharers(s.Join, visible))
	}
	if len(s.Arrangements) > 0 {
		parts = append(parts, "shares arrangements with "+listSharers(s.Arrangements, visible))
	}
	return strings.Join(parts, "; ")
}

func listSharers(objects []*catalog.Object, visible func(*catalog.Object) bool) string {
	var names []string
	for _, o := range objects {
		if len(names) < shownSharers && visible(o) {
			names = append(names, o.Name)
		}
	}
	switch others := len(objects) - len(names); {
	case others == 1:
		names = append(names, "1 other")
	case others > 1:
		names = append(names, strconv.Itoa(others)+" others")
	}
	return strings.Join(names, ", ")
}
