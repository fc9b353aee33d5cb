package build

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/expr"
)

// keepsKeys reports whether a sink is sure to have the keys that it had: both its queries give a row for each of the same relation's.
func keepsKeys(m *member) bool {
	old := m.oldNode().Unit.Plan
	was, is := keyOrigins(old, m.Old.Key), keyOrigins(m.Plan, m.New.Key)
	return was != nil && slices.Equal(was, is) && !m.rollout.Draft.Replaces(m.rollout.Draft.Catalog.Get(was[0].relation))
}

type origin struct {
	relation catalog.ID
	column   int
}

// keyOrigins returns the columns that some of a plan's are copies of, if it only scans and projects.
func keyOrigins(p *plan.Plan, key []int) (origins []origin) {
	columns := slices.Clone(key)
	for n := p.Root(); ; n = p.Nodes[n.Inputs[0]] {
		switch op := n.Op.(type) {
		case *plan.Scan:
			for _, c := range columns {
				origins = append(origins, origin{op.Relation, op.Columns[c]})
			}
			return origins
		case *plan.Project:
			for i, c := range columns {
				if op.Exprs[c].Op != expr.OpColumn {
					return nil
				}
				columns[i] = op.Exprs[c].Index
			}
		default:
			return nil
		}
	}
}
