package ddl

import (
	"context"
	"fmt"
	"slices"

	"github.com/weirdb/weir/engine/internal/build"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/parser"
)

// Replaces reports whether a statement replaces a materialized view that has been committed.
func (r *Runner) Replaces(s *parser.CreateView) bool {
	old, _ := r.Names.Relation(s.Name)
	return old != nil && s.Materialized && s.Replace && !r.Draft.IsNew(old)
}

// ExplainReplacement returns the plan that a view would have after a statement that Replaces it,
// with what would be kept, rebuilt and read again, whether that is possible, and which dependants would be carried along.
func (r *Runner) ExplainReplacement(ctx context.Context, s *parser.CreateView) ([]string, error) {
	view, err := r.editor(r.Names.Catalog).Owned(parser.MaterializedView, s.Name, false)
	if err != nil {
		return nil, err
	}
	rehearsal := r.Rehearse(r.Names.Catalog)
	if err := createMaterializedView(ctx, rehearsal, s); err != nil {
		return nil, err
	}
	items, err := build.Survey(r.Snapshot, rehearsal.Draft, nil)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(items, func(it *build.Item) bool { return it.New.ID == view.ID })
	if i < 0 {
		return nil, changedMeanwhile(view)
	}
	lines, err := explainItem(ctx, rehearsal, items[i])
	for _, it := range items[i+1:] {
		if it.Old != nil && rehearsal.Names.Catalog.DependsOn(it.New, view.ID) {
			lines = append(lines, fmt.Sprintf("Plans %s %s again", it.New.Kind, it.New.Name))
		}
	}
	return lines, err
}

func explainItem(ctx context.Context, r *Runner, it *build.Item) ([]string, error) {
	remarks := make([]string, len(it.Plan.Nodes))
	for id := range it.Plan.Nodes {
		if it.Plan.Stateful(plan.NodeID(id)) {
			remarks[id] = either(isKept(it, id), "state is kept", "state is rebuilt")
		}
	}
	kept, rebuilt := countStateful(it)
	lines := append(planner.Outline{Plan: it.Plan, Get: r.Names.Get, Maintained: true}.Lines(remarks),
		fmt.Sprintf("Operators with state: %d kept, %d rebuilt", kept, rebuilt))
	if it.Obstacle != "" {
		lines = append(lines, "Nothing is kept, since "+it.Obstacle)
	}
	if it.Manner == build.FromNowOn {
		lines = append(lines, "Keeps the old view's rows")
	}
	if g := it.Graft; g != nil && slices.ContainsFunc(g.Leaves(), func(k *plan.Kept) bool { return k.FromRows }) {
		lines = append(lines, "Reads the old view's rows")
	}
	if g := it.Graft; g != nil && slices.ContainsFunc(g.Leaves(), func(k *plan.Kept) bool { return k.FromJoin != nil }) {
		lines = append(lines, "Reads the rows that an old join has stored")
	}
	label := either(it.NeedsWholeHistory(), "Impossible: ", "Incomplete: ")
	for _, id := range it.Rereads() {
		input := r.Names.Get(id)
		lines = append(lines, fmt.Sprintf("Reads all of %s %s", input.Kind, input.Name))
		lost, err := lostFrom(ctx, r, input)
		if err != nil {
			return nil, err
		}
		for _, l := range lost {
			lines = append(lines, label+l.Message)
		}
	}
	if len(it.Rereads()) == 0 {
		lines = append(lines, "Reads no input again")
	}
	forgotten, err := build.Forgotten(r.Snapshot, r.Names.Catalog, it)
	for _, l := range forgotten {
		lines = append(lines, label+l.Message)
	}
	return lines, err
}
