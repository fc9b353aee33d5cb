package edit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// Owned finds an object of the given kind that the role may change. It returns nil if there is none and that is allowed.
func (e *Editor) Owned(kind parser.Kind, name parser.Name, ifExists bool) (*catalog.Object, error) {
	if kind == parser.Function {
		return e.ownedFunction(name, ifExists)
	}
	o, err := e.find(catalog.Kind(kind), name)
	noun := cmp.Or(kind, "relation")
	switch {
	case err != nil:
		return nil, err
	case o == nil && catalog.Kind(kind).IsType() && e.isImpliedType(name):
		return nil, sql.Errorf(sql.WrongObjectType, "%q is not a %s that was made by CREATE %s", name.Name, kind, strings.ToUpper(string(kind)))
	case o == nil && ifExists:
		e.Notice(sql.SuccessfulCompletion, "%s %q does not exist, skipping", noun, name.Name)
		return nil, nil
	case o == nil && name.Schema != "" && e.Catalog.Schemas[e.Actual(name.Schema)] == nil:
		_, err = e.Schema(name.Schema)
		return nil, err
	case o == nil && (kind == parser.Index || catalog.Kind(kind).HasOwnNames()):
		return nil, sql.Errorf(sql.UndefinedObject, "%s %q does not exist", kind, name.Name)
	case o == nil:
		return nil, sql.Errorf(sql.UndefinedTable, "%s %q does not exist", noun, name.Name)
	}
	if err := e.CheckOwner(o); err != nil {
		return nil, err
	}
	return o, CheckKind(o, kind)
}

// isImpliedType reports whether a name is that of a built-in type, or of the type of a relation's rows.
func (e *Editor) isImpliedType(name parser.Name) bool {
	_, notBuiltIn := sql.LookupType(name.Name)
	relation, _ := e.Type(name) // Any error says that there is none.
	return relation != nil || notBuiltIn == nil && (name.Schema == "" || name.Schema == catalog.PostgresSchema)
}

func (e *Editor) ownedFunction(name parser.Name, ifExists bool) (*catalog.Object, error) {
	f, err := e.Function(name)
	if err == nil {
		return f, e.CheckOwner(f)
	}
	failure := function.AsError(err)
	if ifExists && slices.Contains([]sql.Code{sql.UndefinedFunction, sql.UndefinedObject, sql.InvalidSchemaName}, failure.Code) {
		e.Notice(sql.SuccessfulCompletion, "%s, skipping", failure.Message)
		return nil, nil
	}
	return nil, err
}

// find looks a name up among the secrets, the connections or the relations, as kind says.
func (e *Editor) find(kind catalog.Kind, name parser.Name) (*catalog.Object, error) {
	if kind.HasOwnNames() {
		return e.OfKind(kind, name)
	}
	return e.Relation(name)
}

// CheckKind refuses an object of another kind than a statement says, if it says one.
// A table with a connector also counts as a source, and a domain as a type.
func CheckKind(o *catalog.Object, kind parser.Kind) error {
	if kind == "" || string(kind) == string(o.Kind) || kind == parser.Type && o.Kind.IsType() ||
		kind == parser.Source && o.Kind == catalog.Table && o.Connector != nil {
		return nil
	}
	return sql.Errorf(sql.WrongObjectType, "%q is not %s", o.Name, WithArticle(string(kind))).
		WithHint("It is %s.", WithArticle(string(o.Kind)))
}

// OwnedSchema returns a copy of a schema that the role may change. It returns nil if there is none and that is allowed.
func (e *Editor) OwnedSchema(name string, ifExists bool) (*catalog.Schema, error) {
	schema, err := e.Schema(name)
	switch {
	case err != nil && ifExists:
		e.Notice(sql.SuccessfulCompletion, "schema %q does not exist, skipping", name)
		return nil, nil
	case err != nil:
		return nil, err
	case catalog.IsSystemSchema(name):
		return nil, sql.Errorf(sql.InsufficientPrivilege, "permission denied: %q is a system schema", name)
	case !e.Catalog.Owns(e.Role, schema.Access):
		return nil, sql.Errorf(sql.InsufficientPrivilege, "must be owner of schema %s", name)
	}
	return new(*schema), nil
}

// InSchema returns the objects of a schema.
func (e *Editor) InSchema(name string) []*catalog.Object {
	return slices.DeleteFunc(e.Catalog.Everything(), func(o *catalog.Object) bool { return o.Schema != name })
}

// ExistingRole finds a role that must be there.
func (e *Editor) ExistingRole(name string) (*catalog.Role, error) {
	switch name {
	case parser.CurrentRole:
		name = e.Role
	case parser.SessionRole:
		name, _ = e.Env.Session.Setting("session_authorization")
	}
	if role := e.Catalog.Roles[name]; role != nil {
		return role, nil
	}
	return nil, sql.Errorf(sql.UndefinedObject, "role %q does not exist", name)
}

// NewOwner returns the name of a role that the current one may give an object to.
func (e *Editor) NewOwner(name string) (string, error) {
	role, err := e.ExistingRole(name)
	if err != nil {
		return "", err
	}
	if !e.Catalog.Owns(e.Role, catalog.Access{Owner: role.Name}) {
		return "", sql.Errorf(sql.InsufficientPrivilege, "must be able to SET ROLE %q", role.Name)
	}
	return role.Name, nil
}

// Parts returns the indexes and sequences that belong to a relation.
func (e *Editor) Parts(id catalog.ID) []*catalog.Object { return e.Catalog.Parts(id) }

// Describe names an object for a message, as in "table orders".
func Describe(o *catalog.Object) string { return string(o.Kind) + " " + o.UniqueName() }

// WithArticle puts "a" or "an" before the name of a kind of object.
func WithArticle(kind string) string {
	if kind == string(catalog.Index) {
		return "an " + kind
	}
	return "a " + kind
}
