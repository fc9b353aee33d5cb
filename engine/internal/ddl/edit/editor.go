// Package edit holds the Editor, through which every statement of package ddl reads and changes the catalog.
//
// Read it in this order:
//
//	editor.go  the Editor, its notices, and the adding and replacing of objects
//	lookup.go  finding objects, schemas, roles and dependants, and checking that the role may change them
package edit

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/engine/internal/names"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// An Editor changes one version of the catalog, as one role.
type Editor struct {
	names.Resolver
	Env *function.Env
	// Describe is as in query.Scope. Env knows only the catalog from before the statement.
	Describe func(names.Resolver) function.Catalog
	// Draft is the transaction's, as it was before the statement but for what the statement adds to its lists.
	Draft draft.Draft
	// Before is the catalog as it was before the statement. In a rehearsal it has only what is committed.
	Before *catalog.Catalog
	// Deferring says that a later statement may mend a view which this one breaks.
	Deferring bool
	// Successors gives the object that has taken another's place for its dependants.
	Successors map[catalog.ID]catalog.ID
	// Notices are kept here until the caller knows whether the change counts.
	Notices []*sql.Error
}

// Planner returns a planner that finds names in the editor's catalog.
func (e *Editor) Planner() planner.Planner { return planner.Planner{Catalog: e.Resolver, Env: e.Env} }

// Notice adds a notice for the client.
func (e *Editor) Notice(code sql.Code, format string, args ...any) {
	e.Notices = append(e.Notices, sql.Errorf(code, format, args...))
}

// NewObject returns an object with its name, owner and default privileges but no id. It returns nil if the name is taken and that is allowed.
func (e *Editor) NewObject(kind catalog.Kind, name parser.Name, ifNotExists bool) (*catalog.Object, error) {
	schema, err := e.SchemaFor(kind, name)
	if err != nil {
		return nil, err
	}
	if taken := e.NameTaken(kind, schema, name.Name); taken != nil {
		if !ifNotExists {
			return nil, taken
		}
		e.Notice(taken.Code, "%s, skipping", taken.Message)
		return nil, nil
	}
	return &catalog.Object{Kind: kind, Schema: schema, Name: name.Name, Access: e.Catalog.NewAccess(e.Role, schema, kind.GrantTarget())}, nil
}

// SchemaFor is Home for an object that is about to be made. It makes the session's temporary schema if that is needed.
func (e *Editor) SchemaFor(kind catalog.Kind, name parser.Name) (string, error) {
	schema, err := e.Home(name)
	switch {
	case err != nil || schema != e.Temp:
		return schema, err
	case kind == catalog.MaterializedView || kind == catalog.Source || kind == catalog.Sink || kind.HoldsCredentials():
		return "", sql.Unsupported("a temporary %s", kind)
	case e.Catalog.Schemas[schema] == nil:
		e.Catalog.Schemas[schema] = &catalog.Schema{ID: e.Catalog.NewID(), Name: schema, Access: catalog.Access{Owner: catalog.Superuser}}
	}
	return schema, nil
}

// CheckNameFree refuses a name that a relation in the schema already has.
func (e *Editor) CheckNameFree(schema, name string) error {
	if taken := e.NameTaken(catalog.Table, schema, name); taken != nil {
		return taken
	}
	return nil
}

// NameTaken says why an object of a kind cannot have a name in a schema. It is nil if it can.
func (e *Editor) NameTaken(kind catalog.Kind, schema, name string) *sql.Error {
	other := e.Catalog.FindType([]string{schema}, name)
	switch {
	case other != nil && (kind.IsType() || kind.HasRowType() && other.Kind.IsType() && other.Type.Definition().Form != sql.CompositeForm):
		return sql.Errorf(sql.DuplicateObject, "type %q already exists", name)
	case other != nil && !kind.HasOwnNames() && other.Kind == catalog.Type && other.Type.IsComposite():
		return sql.Errorf(sql.DuplicateTable, "relation %q already exists", name)
	case kind.HasOwnNames() && e.Catalog.FindOfKind(kind, schema, name) != nil:
		return sql.Errorf(sql.DuplicateObject, "%s %q already exists", kind, name)
	case !kind.HasOwnNames() && e.Catalog.Find(schema, name) != nil:
		return sql.Errorf(sql.DuplicateTable, "relation %q already exists", name)
	default:
		return nil
	}
}

// Put replaces an object, and brings its indexes and sequences into line with it.
func (e *Editor) Put(o *catalog.Object) {
	e.Catalog.Put(o)
	for _, part := range e.Parts(o.ID) {
		part = part.Clone()
		part.Schema, part.Owner = o.Schema, o.Owner
		if part.Kind == catalog.Index {
			part.Columns = part.ColumnsOver(o.Columns)
		}
		e.Catalog.Put(part)
	}
}

// Succeed has the dependants of one object read another from now on.
func (e *Editor) Succeed(old, next catalog.ID) {
	if e.Successors == nil {
		e.Successors = map[catalog.ID]catalog.ID{}
	}
	e.Successors[old] = next
}

// Committed returns an object as it was before the transaction, or nil if that has made it.
func (e *Editor) Committed(o *catalog.Object) *catalog.Object {
	if e.Draft.Empty() {
		return o
	}
	return e.Draft.Base.Get(o.ID)
}
