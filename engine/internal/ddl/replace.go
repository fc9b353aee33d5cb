package ddl

import (
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/build"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// planReplacement plans CREATE OR REPLACE MATERIALIZED VIEW over a view that exists.
// It also says why no state is kept, if the queries are not the reason.
func planReplacement(r *Runner, s *parser.CreateView) (_ build.Replacement, obstacle string, _ error) {
	old, err := r.editor(r.Snapshot.Catalog).Owned(parser.MaterializedView, s.Name, false)
	if err != nil {
		return build.Replacement{}, "", err
	}
	v := &catalog.Object{Kind: old.Kind, Schema: old.Schema, Name: old.Name, Access: old.Access, Definition: s.Text()}
	err = option.Set(v, s.Options)
	if err == nil {
		err = planAfter(r, old, v, s)
	}
	if err == nil {
		err = checkColumnsKept(old, v)
	}
	if err == nil && r.Snapshot.Catalog.DependsOn(v, old.ID) {
		err = sql.Errorf(sql.InvalidObjectDefinition, "the new definition of %q reads the view itself", old.Name)
	}
	replacement := newReplacement(r.Snapshot.Catalog, old, v)
	obstacle = option.KeepState + " is false"
	if err == nil && v.Options[option.KeepState] != "false" {
		replacement.Graft, obstacle, err = build.Graft(r.Snapshot, old, v)
	}
	return replacement, obstacle, err
}

// planAfter plans a view's next definition with its joins as they are in the old one, so that the operators above can be kept.
func planAfter(r *Runner, old, next *catalog.Object, s *parser.CreateView) error {
	options := next.Options
	if old.Plan == nil || options[option.KeepState] == "false" {
		return planFlowWithNotices(r, next, s.Query, s.Columns)
	}
	// Other sizes might give the joins another order.
	next.PlannedRows = map[catalog.ID]int64{}
	maps.Copy(next.PlannedRows, old.PlannedRows)
	p, err := plan.Decode(old.Plan)
	if err != nil {
		return err
	}
	// A view from before joins were shared goes on without, unless it is asked to share them.
	if old.Options[catalog.OptionShareJoins] == "" && planner.KeepsJoinedRows(p, r.Snapshot.Catalog.Get) {
		next.Options = map[string]string{catalog.OptionShareJoins: "false"}
		maps.Copy(next.Options, options)
		defer func() { next.Options = options }()
	}
	return planFlowWithNotices(r, next, s.Query, s.Columns)
}

func newReplacement(planned *catalog.Catalog, old, next *catalog.Object) build.Replacement {
	return build.Replacement{Old: old, New: next, Planned: planned, PartialHistory: next.Options[option.History] == "available"}
}

// checkColumnsKept refuses a definition that does not start with the old one's columns, as PostgreSQL does for a plain view.
func checkColumnsKept(old, next *catalog.Object) error {
	if len(next.Columns) < len(old.Columns) {
		return sql.Errorf(sql.InvalidTableDefinition, "cannot drop columns from materialized view %q", old.Name)
	}
	for i, was := range old.Columns {
		switch is := next.Columns[i]; {
		case is.Name != was.Name:
			return sql.Errorf(sql.InvalidTableDefinition, "cannot change name of view column %q to %q", was.Name, is.Name).
				WithHint("New columns go after the old ones.")
		case is.Type != was.Type:
			return sql.Errorf(sql.InvalidTableDefinition, "cannot change data type of view column %q from %s to %s", was.Name, was.Type, is.Type)
		}
	}
	return nil
}

func replaceMaterializedView(ctx context.Context, r *Runner, s *parser.CreateView) error {
	replacement, _, err := planReplacement(r, s)
	if err != nil {
		return err
	}
	return replace(ctx, r, replacement)
}

// rebuildView runs a view's plan again from the start of its inputs.
func rebuildView(ctx context.Context, r *Runner, view *catalog.Object) error {
	again := view.Clone()
	again.ID, again.Home, again.Places = 0, 0, nil
	err := replace(ctx, r, newReplacement(r.Snapshot.Catalog, view, again))
	if refusal, ok := errors.AsType[*sql.Error](err); ok && strings.Contains(refusal.Hint, option.History) {
		return refusal.WithHint("The view is unchanged. To rebuild it from what is left, first run ALTER MATERIALIZED VIEW %s SET (history = 'available').", view.Name)
	}
	return err
}

func replace(ctx context.Context, r *Runner, replacement build.Replacement) error {
	warnings, err := r.Core.Builds.Replace(ctx, replacement)
	r.warn(warnings)
	return err
}
