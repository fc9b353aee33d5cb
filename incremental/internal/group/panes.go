package group

import (
	"slices"

	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/rowwise"
	"github.com/weirdb/weir/planner/plan"
)

// overPanes adds the stages of an aggregate over overlapping windows. Rows are
// summed by pane, and only those sums go to each of the pane's windows. When
// windows wait to close, a pane's sums do too, and so go only once.
func (s *spec) overPanes(site *flow.Site, op *plan.Aggregate) *flow.Stage {
	width := len(site.InputTypes(0))
	others := slices.DeleteFunc(slices.Clone(op.Group), func(column int) bool { return column >= width })
	panes := &spec{
		groupTypes: append(plan.Pick(site.InputTypes(0), others), site.InputTypes(0)[op.Windows.Time]),
		feeds:      []feed{{from: rowwise.Panes(site, op.Windows, site.From[0]), group: append(slices.Clone(others), width+1), counted: true}},
		calls:      s.calls, appendOnly: s.appendOnly,
	}
	var sums *flow.Stage
	if op.OnClose && site.Node.AppendOnly && op.Group[*op.TimeKey] >= width {
		panes.Timing, panes.relay = plan.Timing{TimeKey: new(len(others)), OnClose: true}, true
		panes.clock = func(in *flow.Instance) *flow.Clock { return in.Clock(0, op.Windows.Time) }
		sums = panes.build(site)
	} else {
		sums = panes.sum(site)
	}
	// The sums' columns are the others, the pane's time and the totals. The bounds follow.
	windows, totals := *op.Windows, len(others)+1
	windows.Time = len(others)
	var columns []int
	for _, column := range op.Group {
		if column >= width {
			columns = append(columns, totals+1+column-width)
		} else {
			columns = append(columns, slices.Index(others, column))
		}
	}
	byWindow := func(sums *flow.Stage) *flow.Stage {
		return rowwise.Pick(site, append(slices.Clip(columns), totals), rowwise.Window(site, &windows, sums))
	}
	if site.FromBehind == nil {
		return s.finish(site, byWindow(sums))
	}
	// A row from behind the watermark may have missed its pane. It goes straight to those of its windows that are open.
	lateSums := site.Local(func(in *flow.Instance) (flow.Operator, error) {
		p := newPartial(panes, in)
		p.prompt = true
		return p, nil
	}, rowwise.Panes(site, op.Windows, site.FromBehind))
	return s.finish(site, rowwise.Union(site, byWindow(sums), site.Gate(byWindow(lateSums), site.OutputChecks)))
}

// overSessions adds the stage of an aggregate over sessions.
func (s *spec) overSessions(site *flow.Site, op *plan.Aggregate) *flow.Stage {
	s.groupTypes = plan.Pick(site.InputTypes(0), op.Sessions.Partition)
	return site.Sharded(func(in *flow.Instance) (flow.Operator, error) {
		if !in.AppendOnly(0) {
			return newSessionEditor(s, op, in), nil
		}
		return newSessionSums(s, op, in), nil
	}, flow.Edge{From: site.From[0], Key: op.Sessions.Partition})
}
