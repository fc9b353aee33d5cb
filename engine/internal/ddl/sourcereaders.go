package ddl

import (
	"context"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/build"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
)

// replanSourceReaders has the commit build anew each view and sink that reads a source which uses a type.
// The type decides which messages are dead letters, so it does not matter which columns are read.
// One that would lose history goes on as it is, unless the type narrows, since its rows are then still values of the type.
func replanSourceReaders(ctx context.Context, r *Runner, t *catalog.Object, narrows bool) error {
	sources := slices.DeleteFunc(r.Names.Catalog.TypeUsers()[t.ID], func(o *catalog.Object) bool { return o.Kind != catalog.Source })
	for _, reader := range maintainedReaders(r.Names.Catalog, sources) {
		if reader = r.Names.Catalog.Get(reader.ID); reader == nil { // It has been replaced along with an earlier one.
			continue
		}
		lost, err := lostByRebuilding(ctx, r, reader)
		if err != nil {
			return err
		}
		if len(lost) > 0 && !narrows {
			r.Notice(sql.Errorf(sql.Warning, "%s follows the change of type %s only in later messages", edit.Describe(reader), t.Name).
				WithDetail("It is not built again, since %s.", lost[0].Message).WithHint("Earlier messages that the type refused stay dead letters."))
			continue
		}
		binding, err := planner.BindingOf(r.Names, reader)
		if err != nil {
			return err
		}
		if err := replanForType(ctx, r, t, reader, binding); err != nil {
			return err
		}
	}
	return nil
}

// lostByRebuilding tells of what a running view or sink has, and would not have if all of it were filled again.
func lostByRebuilding(ctx context.Context, r *Runner, reader *catalog.Object) ([]*sql.Error, error) {
	if r.Draft.IsNew(reader) || r.Draft.Replaces(reader) {
		return nil, nil
	}
	p, err := plan.Decode(reader.Plan)
	if err != nil {
		return nil, err
	}
	lost, err := build.Forgotten(r.Snapshot, r.Names.Catalog, &build.Item{Old: reader, New: reader, Growth: p})
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(maps.Keys(p.Reads())) {
		gone, err := lostFrom(ctx, r, r.Names.Get(id))
		if err != nil {
			return nil, err
		}
		lost = append(lost, gone...)
	}
	return lost, nil
}

// maintainedReaders returns the materialized views and sinks that read any of some relations, directly or through plain views and functions.
func maintainedReaders(c *catalog.Catalog, pending []*catalog.Object) (readers []*catalog.Object) {
	seen := map[catalog.ID]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		for _, o := range c.Dependants(pending[0].ID) {
			switch {
			case seen[o.ID]:
			case o.Kind.IsExpanded():
				pending = append(pending, o)
			case o.Kind == catalog.MaterializedView, o.Kind == catalog.Sink:
				readers = append(readers, o)
			}
			seen[o.ID] = true
		}
	}
	return readers
}
