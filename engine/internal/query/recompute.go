package query

import (
	"bytes"
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/engine/internal/indexing"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// affected reports whether the transaction has written to o or given it a plan, or done so to anything that o is computed from.
func (s *Scope) affected(o *catalog.Object, seen map[catalog.ID]bool) bool {
	if seen[o.ID] {
		return false
	}
	seen[o.ID] = true
	if !o.Kind.IsExpanded() && o.Kind != catalog.MaterializedView {
		changes, written := s.Writes.At(s.Mark, o.ID)
		return written && !changes.Silent
	}
	return s.unfilled(o) || slices.ContainsFunc(o.Depends, func(id catalog.ID) bool { return s.affected(s.Names.Get(id), seen) })
}

// unfilled reports whether o is a materialized view that the transaction's commit has yet to fill.
func (s *Scope) unfilled(o *catalog.Object) bool {
	return o.Kind == catalog.MaterializedView && (s.Draft.IsNew(o) || s.Draft.Replaces(o))
}

// recompute reads o, a view or an index on it, as it will be if the transaction
// commits: it runs the view's plan as a query.
func (s *Scope) recompute(ctx context.Context, o, view *catalog.Object, r incremental.ScanRequest, yield emitter) error {
	p, err := s.planAsQuery(view)
	if err != nil {
		return err
	}
	if why := s.obstacle(view, p); why != "" {
		return sql.Errorf(sql.FeatureNotSupported, "cannot read %q in a transaction that has written to its inputs", view.Name).
			WithDetail("The view would have to be computed again, but %s.", why).WithHint("Commit first.")
	}
	zone, err := view.Zone()
	if err != nil {
		return err
	}
	options := incremental.Options{Env: function.Env{Zone: zone, Now: s.Env.Now}, SkipErrors: view.Options["on_error"] == "skip"}
	return s.readSorted(ctx, o, r, func(emit emitter) error { return s.run(ctx, incremental.NewQuery(p), options, emit) }, yield)
}

// planAsQuery returns a plan that gives a view's rows in one run. A delta join has only changes for input, so it cannot be in that.
func (s *Scope) planAsQuery(view *catalog.Object) (*plan.Plan, error) {
	stored, err := plan.Decode(view.Plan)
	if err != nil || len(stored.Probed()) == 0 {
		return stored, err
	}
	query, err := parser.ParseQuery(view.Query)
	if err != nil {
		return nil, err
	}
	p := s.ViewPlanner(view.Clone())
	p.Env = new(s.Env)
	if p.Env.Zone, err = view.Zone(); err != nil {
		return nil, err
	}
	if p.Earlier, err = planner.BindingOf(s.Names, view); err != nil {
		return nil, err
	}
	planned, err := p.View(query, planner.NamesOf(view), map[string]string{catalog.OptionShareJoins: "false"})
	if err != nil {
		return nil, err
	}
	planned.LayOut(view.Columns)
	return planned.Plan, nil
}

// readSorted serves a request for a relation or an index on it from all the relation's rows, which produce gives in any order.
func (s *Scope) readSorted(ctx context.Context, o *catalog.Object, r incremental.ScanRequest, produce func(emitter) error, yield emitter) error {
	rows := s.Workspace.NewList(o.Types())
	defer rows.Close()
	mapper := indexing.NewMapper(o)
	err := produce(func(b *changelog.Batch) error {
		entries, err := mapper.Entries(b, indexing.Tolerate)
		if err != nil {
			return err
		}
		return rows.Append(inRange(o, r, entries))
	})
	if err != nil {
		return err
	}
	if !r.Descending {
		return rows.Sorted(ctx, o.Key, yield)
	}
	ascending := s.Workspace.NewList(o.Types())
	defer ascending.Close()
	if err := rows.Sorted(ctx, o.Key, ascending.Append); err != nil {
		return err
	}
	return ascending.EachReversed(ctx, yield)
}

// inRange returns those of b's rows whose keys a scan of o asks for.
func inRange(o *catalog.Object, r incremental.ScanRequest, b *changelog.Batch) *changelog.Batch {
	var found []int32
	var key []byte
	for row := range b.Len() {
		key = changelog.AppendKey(key[:0], b, o.Key, row)
		if bytes.Compare(key, r.Lo) >= 0 && (r.Hi == nil || bytes.Compare(key, r.Hi) < 0) {
			found = append(found, int32(row))
		}
	}
	return b.Select(found)
}

// CheckFilled refuses a statement that reads a view which the transaction's definitions affect, and whose rows only their commit can give.
func (s *Scope) CheckFilled(q *planner.Query) error {
	if s.Draft.Empty() {
		return nil
	}
	// What steps give is in no catalog, and needs no check.
	checked := map[catalog.ID]bool{}
	for _, step := range q.Steps {
		if err := s.checkFilled(step.Query.Plan, checked); err != nil {
			return err
		}
		checked[step.Result.ID] = true
	}
	return s.checkFilled(q.Plan, checked)
}

func (s *Scope) checkFilled(p *plan.Plan, checked map[catalog.ID]bool) error {
	for id := range p.Reads() {
		if checked[id] {
			continue
		}
		view := s.Names.Get(id)
		if view.Kind == catalog.Index {
			view = s.Names.Get(view.On)
		}
		if checked[view.ID] || view.Kind != catalog.MaterializedView || !s.affected(view, map[catalog.ID]bool{}) {
			continue
		}
		checked[view.ID] = true
		inner, err := s.planAsQuery(view)
		if err != nil {
			return err
		}
		if why := s.obstacle(view, inner); why != "" {
			return draft.CommitFirst("cannot read %q before the transaction's definitions are committed", view.Name).
				WithDetail("The view would have to be computed as a query, but %s.", why)
		}
		if err := s.checkFilled(inner, checked); err != nil {
			return err
		}
	}
	return nil
}

// obstacle says why running a view's plan as a query would not give the view's rows, if it would not.
func (s *Scope) obstacle(view *catalog.Object, p *plan.Plan) string {
	switch {
	case view.Options[policy.TTL] != "":
		return "its rows expire"
	case view.KeptRows:
		return "it has rows of an earlier query"
	}
	for _, n := range p.Nodes {
		if n.DependsOnTiming() {
			return "its rows depend on when its inputs changed"
		}
		scan, scans := n.Op.(*plan.Scan)
		if !scans {
			continue
		}
		switch input := s.Names.Get(scan.Relation); {
		case input == nil || input.Kind == catalog.System:
			return "it reads a log of the server's"
		case input.Kind == catalog.Source && !s.Draft.IsNew(view):
			return "the source " + input.Name + " keeps no rows"
		case input.Watermark != nil:
			return "its rows depend on the watermark of " + input.Name
		}
	}
	return ""
}
