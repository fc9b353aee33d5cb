package ddl

import (
	"cmp"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// setCommitAction gives a new table its ON COMMIT clause, which may be empty.
func setCommitAction(t *catalog.Object, action parser.CommitAction) error {
	if action != "" && !t.IsTemporary() {
		return sql.Errorf(sql.InvalidTableDefinition, "ON COMMIT can only be used on temporary tables")
	}
	if action != parser.PreserveRows {
		t.OnCommit = catalog.CommitAction(action)
	}
	return nil
}

// checkLifetimes refuses an edit that has made an object depend on a temporary one which it could outlast, or has changed how long one lasts.
func checkLifetimes(e *edit.Editor, before *catalog.Catalog) error {
	for _, id := range e.Catalog.Changed(before) {
		o := e.Catalog.Get(id)
		if o == nil {
			continue
		}
		if was := before.Get(id); was != nil && was.Schema != o.Schema && (was.IsTemporary() || o.IsTemporary()) {
			return sql.Errorf(sql.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
		}
		needed, err := temporaryNeed(e, o)
		if err != nil {
			return err
		}
		if needed != nil {
			return sql.Errorf(sql.FeatureNotSupported, "%s cannot depend on the temporary %s", edit.Describe(o), edit.Describe(needed)).
				WithDetail("That lasts only as long as its session.")
		}
	}
	return nil
}

// temporaryNeed returns a temporary object of another schema that the definition of o names, or nil.
func temporaryNeed(e *edit.Editor, o *catalog.Object) (*catalog.Object, error) {
	ids := slices.Concat(o.Depends, o.TypesUsed(), o.Calls())
	for _, stored := range o.Expressions() {
		ids = append(ids, catalog.NamedBy(stored)...)
	}
	if o.Kind == catalog.View || o.Kind == catalog.Function && !o.Routine.Waiting {
		binding, err := planner.BindingOf(e.Resolver, o)
		if err != nil {
			return nil, err
		}
		ids = slices.AppendSeq(ids, maps.Values(binding.Names))
	}
	slices.Sort(ids)
	for _, id := range ids {
		if needed := e.Catalog.Get(id); needed != nil && needed.IsTemporary() && needed.Schema != o.Schema {
			return needed, nil
		}
	}
	return nil, nil
}

// viewName returns the name under which a plain view is made. One that reads anything temporary is temporary too.
func viewName(e *edit.Editor, name parser.Name, planned *catalog.Object) (parser.Name, error) {
	needed, err := temporaryNeed(e, planned)
	switch {
	case needed == nil || e.Actual(name.Schema) == needed.Schema:
		return name, err
	case e.IsOthersTemp(needed.Schema):
		return name, e.Check(needed, catalog.Select)
	case name.Schema != "":
		return name, parser.ErrLastingSchema.At(name.Pos)
	}
	e.Notice(sql.SuccessfulCompletion, "view %q will be a temporary view", name.Name)
	name.Schema = catalog.TempAlias
	return name, nil
}

// removeQuietly drops some objects and all that depends on them, with no notice.
func removeQuietly(e *edit.Editor, objects []*catalog.Object) error {
	err := remove(e, "", objects, nil, true)
	e.Notices = nil
	return err
}

// RemoveSchemas takes the temporary schemas of sessions that have ended out of a catalog, with all that they hold.
// Only an arrangement can depend on that from outside.
func RemoveSchemas(next *catalog.Catalog, schemas []string) {
	var doomed []catalog.ID
	for id, o := range next.Objects {
		if slices.Contains(schemas, cmp.Or(next.Get(o.On), o).Schema) {
			doomed = append(doomed, id)
		}
	}
	for _, id := range doomed {
		next.Remove(id)
	}
	for _, schema := range schemas {
		delete(next.Schemas, schema)
	}
}
