package ddl

import (
	"context"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/build"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// replaceMaterializedView runs CREATE OR REPLACE MATERIALIZED VIEW over a view that exists.
func replaceMaterializedView(f flow, old *catalog.Object, s *parser.CreateView) error {
	next := successorOf(old, s.Text())
	if err := option.Set(next, s.Options); err != nil {
		return err
	}
	if err := f.planReplacement(old, next); err != nil {
		return err
	}
	if err := putReplacement(f.editor, old, next); err != nil {
		return err
	}
	return f.noteOrder(next)
}

// successorOf returns an object with only what no new definition changes of another.
func successorOf(old *catalog.Object, definition string) *catalog.Object {
	return &catalog.Object{ID: old.ID, Kind: old.Kind, Schema: old.Schema, Name: old.Name, Access: old.Access, Comment: old.Comment, Definition: definition}
}

// planReplacement plans the next definition of a view or sink, so that as much as may be of the old one and of its dependants is kept.
func (f flow) planReplacement(old, next *catalog.Object) error {
	committed := f.editor.Committed(old)
	next.KeptRows = committed != nil && next.Kind == catalog.MaterializedView && next.Options[policy.History] == policy.HistoryKeep
	if next.KeptRows || old.Kind == catalog.MaterializedView && f.isFollowed(old) {
		f.layout = old.Columns
	}
	if column := policy.Of(old).TTLColumn; f.earlier != nil && column >= 0 {
		next.Options[policy.TTLColumn] = old.Columns[column].Name
	}
	if err := f.planWithSameJoins(old, next); err != nil {
		return err
	}
	if f.editor.Catalog.DependsOn(next, old.ID) {
		return sql.Errorf(sql.InvalidObjectDefinition, "the new definition of %q reads the view itself", old.Name)
	}
	keepAnnotations(old, next)
	if next.KeptRows {
		next.Unique = false // The new query may give a key that the old one has given.
		return checkRowsCanStay(committed, next)
	}
	return nil
}

// isFollowed reports whether a view has dependants or indexes, or had before the transaction.
func (f flow) isFollowed(view *catalog.Object) bool {
	follows := func(c *catalog.Catalog) bool {
		return c != nil && len(c.Dependants(view.ID))+len(c.Indexes(view.ID)) > 0
	}
	return follows(f.editor.Catalog) || follows(f.editor.Draft.Base)
}

// planWithSameJoins plans a view's next definition with its joins as they are in the old one, so that the operators above can be kept.
func (f flow) planWithSameJoins(old, next *catalog.Object) error {
	options := next.Options
	next.PlannedRows = nil
	if options[policy.KeepState] == "false" {
		return f.plan(next)
	}
	// Other sizes might give the joins another order.
	next.PlannedRows = map[catalog.ID]int64{}
	maps.Copy(next.PlannedRows, old.PlannedRows)
	p, err := plan.Decode(old.Plan)
	if err != nil {
		return err
	}
	// A view from before joins were shared goes on without, unless it is asked to share them.
	if old.Options[catalog.OptionShareJoins] == "" && options[catalog.OptionShareJoins] == "" && planner.KeepsJoinedRows(p, f.runner.Names.Catalog.Get) {
		next.Options = map[string]string{catalog.OptionShareJoins: "false"}
		maps.Copy(next.Options, options)
		defer delete(next.Options, catalog.OptionShareJoins)
	}
	return f.plan(next)
}

// keepAnnotations gives the columns that stay their comments, and in a sink the scale that its files have.
func keepAnnotations(old, next *catalog.Object) {
	for _, i := range next.Visible() {
		column := &next.Columns[i]
		if was := old.Column(column.Name); was >= 0 {
			column.Comment = old.Columns[was].Comment
			if old.Columns[was].Type.SameAs(column.Type) && old.Columns[was].Fraction.Scale >= column.Fraction.Scale {
				column.Fraction = old.Columns[was].Fraction
			}
		}
	}
}

// checkRowsCanStay refuses history = 'keep' unless the old view's rows are rows of the new one, and neither takes any back.
func checkRowsCanStay(old, next *catalog.Object) error {
	refuse := func(why string) error {
		return sql.Errorf(sql.InvalidObjectDefinition, "cannot replace %q with history = 'keep': %s", old.Name, why)
	}
	was, is := policy.Of(old), policy.Of(next)
	switch {
	case !old.AppendOnly || !next.AppendOnly:
		return refuse("both queries must be append-only, since later input could not correct the rows that stay")
	case was.TTL != is.TTL || was.TTLRetract != is.TTLRetract || was.TTLColumn != is.TTLColumn:
		return refuse("its ttl would change")
	}
	for _, i := range old.Visible() {
		if next.Column(old.Columns[i].Name) != i {
			return refuse("the column " + old.Columns[i].Name + " would be dropped, renamed or given another type")
		}
	}
	return nil
}

// putReplacement puts the next definition of a view or sink in the draft, for the commit to build.
func putReplacement(e *edit.Editor, old, next *catalog.Object) error {
	next.Home, next.Places = 0, nil
	next.Paused = old.Paused && old.Kind == catalog.Sink
	if e.Committed(old) != nil {
		next.Home = e.Catalog.NewID()
	}
	for _, index := range e.Catalog.Indexes(old.ID) {
		if err := followColumns(e, index, old, next); err != nil {
			return err
		}
	}
	e.Put(next)
	return nil
}

// followColumns makes an index anew if its view now stores a column of its key elsewhere.
func followColumns(e *edit.Editor, index, old, next *catalog.Object) error {
	if index.IsComputed() {
		return followView(e, index, old, next)
	}
	key := make([]int, len(index.Key))
	for i, column := range index.Key {
		key[i] = next.Column(old.Columns[column].Name)
		if key[i] < 0 && !e.Deferring {
			return errNeeded(old, index, "It has the column "+old.Columns[column].Name+" in its key.")
		}
	}
	if slices.Equal(key, index.Key) {
		return nil
	}
	e.Catalog.Remove(index.ID)
	if !slices.Contains(key, -1) {
		index = index.Clone()
		index.ID, index.Key = e.Catalog.NewID(), key
		e.Catalog.Put(index)
	}
	return nil
}

// rebuildView has the commit run a view's plan again from the start of its inputs.
func rebuildView(ctx context.Context, r *Runner, view *catalog.Object) error {
	return r.edit(ctx, func(e *edit.Editor) error {
		if e.Committed(view) != nil {
			e.Catalog.Put(build.Rebuilt(view, e.Catalog.NewID()))
			e.Draft.Afresh = draft.Appended(e.Draft.Afresh, view.ID)
		}
		return nil
	})
}
