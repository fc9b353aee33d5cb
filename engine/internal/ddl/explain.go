package ddl

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/weirdb/weir/engine/internal/build"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// Replaces reports whether a statement replaces a materialized view that exists.
func (r *Runner) Replaces(s *parser.CreateView) bool {
	old, _ := r.Names.Relation(s.Name)
	return old != nil && s.Materialized && s.Replace
}

// ExplainReplacement returns the plan that a view would have after a statement that
// Replaces it, with what would be kept, rebuilt and read again, and whether that is possible.
func (r *Runner) ExplainReplacement(ctx context.Context, s *parser.CreateView) ([]string, error) {
	replacement, obstacle, err := planReplacement(r, s)
	if err != nil {
		return nil, err
	}
	whole, err := plan.Decode(replacement.New.Plan)
	if err != nil {
		return nil, err
	}
	g, growth := replacement.Graft, whole
	if g != nil {
		whole, growth = g.Plan, g.Growth
	}
	remarks, counts := make([]string, len(whole.Nodes)), map[string]int{}
	for id := range whole.Nodes {
		if whole.Stateful(plan.NodeID(id)) {
			remarks[id] = either(g != nil && g.Origins[id].Kept, "state is kept", "state is rebuilt")
			counts[remarks[id]]++
		}
	}
	lines := append(planner.Outline{Plan: whole, Get: r.Names.Get, Maintained: true}.Lines(remarks),
		fmt.Sprintf("Operators with state: %d kept, %d rebuilt", counts["state is kept"], counts["state is rebuilt"]))
	if obstacle != "" {
		lines = append(lines, "Nothing is kept, since "+obstacle)
	}
	if g != nil && slices.ContainsFunc(g.Leaves(), func(k *plan.Kept) bool { return k.FromRows }) {
		lines = append(lines, "Reads the old view's rows")
	}
	if g != nil && slices.ContainsFunc(g.Leaves(), func(k *plan.Kept) bool { return k.FromJoin != nil }) {
		lines = append(lines, "Reads the rows that an old join has stored")
	}
	reads, err := explainReads(ctx, r.Scope, replacement, growth)
	return append(lines, reads...), err
}

// explainReads says which inputs the operators that must be filled read again, and what is gone from them.
func explainReads(ctx context.Context, scope *query.Scope, replacement build.Replacement, growth *plan.Plan) (lines []string, _ error) {
	tell := func(lost []*sql.Error, err error) error {
		for _, l := range lost {
			lines = append(lines, either(replacement.PartialHistory, "Incomplete: ", "Impossible: ")+l.Message)
		}
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(growth.Reads())) {
		input := scope.Names.Get(id)
		lines = append(lines, fmt.Sprintf("Reads all of %s %s", input.Kind, input.Name))
		if err := tell(scope.Core.Builds.Lost(ctx, scope.Snapshot, input)); err != nil {
			return nil, err
		}
	}
	if lines == nil {
		lines = []string{"Reads no input again"}
	}
	if err := tell(build.Forgotten(scope.Snapshot, replacement)); err != nil {
		return nil, err
	}
	return lines, nil
}
