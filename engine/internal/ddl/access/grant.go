package access

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// privileges lists what can be granted on each kind of object.
var privileges = map[parser.Kind][]catalog.Privilege{
	parser.Table:    {catalog.Select, catalog.Insert, catalog.Update, catalog.Delete, catalog.Truncate},
	parser.Sequence: {catalog.Usage, catalog.Select, catalog.Update},
	parser.Schema:   {catalog.Usage, catalog.Create},
	parser.Database: {catalog.Create},
	parser.Function: {catalog.Execute},
}

// moot lists PostgreSQL's privileges to do what everyone or no one can do here. Granting one changes nothing.
var moot = map[parser.Kind][]string{
	parser.Table:    {"references", "trigger", "maintain"},
	parser.Database: {"connect", "temporary", "temp"},
}

// A privilegeChange applies one GRANT or REVOKE to each of the objects that it names.
type privilegeChange struct {
	editor    *edit.Editor
	statement *parser.Grant
}

// Grant runs GRANT and REVOKE of privileges.
func Grant(e *edit.Editor, s *parser.Grant) error {
	if s.GrantOption {
		return sql.Unsupported("GRANT OPTION")
	}
	c := privilegeChange{editor: e, statement: s}
	for _, name := range s.Objects {
		var err error
		switch {
		case s.AllInSchema:
			err = c.onAllInSchema(name.Name)
		case s.Kind == parser.Database:
			err = c.onDatabase(name.Name)
		case s.Kind == parser.Function:
			var f *catalog.Object
			if f, err = e.Function(name); err == nil {
				err = c.onObject(f)
			}
		case s.Kind == parser.Schema:
			var schema *catalog.Schema
			if schema, err = e.OwnedSchema(name.Name, false); err == nil {
				e.Catalog.Schemas[schema.Name], err = schema, c.apply(&schema.Access, s.Kind)
			}
		default:
			var o *catalog.Object
			if o, err = e.Existing(name); err == nil {
				err = c.onObject(o)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c privilegeChange) onDatabase(name string) error {
	if name != catalog.Database && name != c.editor.Env.Session.Database() {
		return sql.Errorf(sql.InvalidCatalogName, "database %q does not exist", name)
	}
	if c.statement.Revoke && slices.Contains(c.statement.Privileges, "connect") {
		return sql.Unsupported("REVOKE CONNECT").WithHint("Use ALTER ROLE ... NOLOGIN.")
	}
	if err := c.editor.CheckSuperuser("grant privileges on the database"); err != nil {
		return err
	}
	return c.apply(&c.editor.Catalog.Database, c.statement.Kind)
}

func (c privilegeChange) onAllInSchema(schema string) error {
	if _, err := c.editor.Schema(schema); err != nil {
		return err
	}
	for _, o := range c.editor.InSchema(schema) {
		if isAmongAll(o, c.statement.Kind) {
			if err := c.onObject(o); err != nil {
				return err
			}
		}
	}
	return nil
}

// isAmongAll reports whether ALL TABLES, ALL SEQUENCES or ALL FUNCTIONS covers an object.
func isAmongAll(o *catalog.Object, kind parser.Kind) bool {
	if kind == parser.Table {
		return o.Kind != catalog.Index && o.Kind != catalog.Sequence && !o.Kind.HasOwnNames()
	}
	return o.Kind == catalog.Kind(kind)
}

func (c privilegeChange) onObject(o *catalog.Object) error {
	kind := c.statement.Kind
	switch {
	case o.Kind == catalog.Sequence:
		kind = parser.Sequence
	case o.Kind == catalog.Index || kind == parser.Sequence:
		return edit.CheckKind(o, kind)
	}
	if err := c.editor.CheckOwner(o); err != nil {
		return err
	}
	o = o.Clone()
	c.editor.Catalog.Put(o)
	return c.apply(&o.Access, kind)
}

// apply adds the privileges to the grants of one object, or takes them away.
func (c privilegeChange) apply(a *catalog.Access, kind parser.Kind) error {
	grants, err := c.grants(kind)
	for _, g := range grants {
		a.Grants = setMember(a.Grants, g, !c.statement.Revoke)
	}
	return err
}

// grants pairs each of the statement's roles with each of its privileges on a kind of object.
func (c privilegeChange) grants(kind parser.Kind) (grants []catalog.Grant, _ error) {
	for _, name := range c.statement.Privileges {
		if !slices.Contains(privileges[kind], catalog.Privilege(name)) && !slices.Contains(moot[kind], name) {
			return nil, sql.Errorf(sql.InvalidGrantOperation, "invalid privilege type %s for %s", strings.ToUpper(name), kind)
		}
	}
	for _, grantee := range c.statement.Roles {
		if grantee != catalog.Everyone {
			role, err := c.editor.ExistingRole(grantee)
			if err != nil {
				return nil, err
			}
			grantee = role.Name
		}
		for _, p := range privileges[kind] {
			if len(c.statement.Privileges) == 0 || slices.Contains(c.statement.Privileges, string(p)) {
				grants = append(grants, catalog.Grant{Role: grantee, Privilege: p})
			}
		}
	}
	return grants, nil
}
