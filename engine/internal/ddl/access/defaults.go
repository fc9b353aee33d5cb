package access

import (
	"fmt"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

var grantTargets = map[parser.Kind]catalog.GrantTarget{
	parser.Table: catalog.OnTables, parser.Sequence: catalog.OnSequences, parser.Schema: catalog.OnSchemas,
}

// AlterDefaultPrivileges runs ALTER DEFAULT PRIVILEGES. It changes no object that exists.
func AlterDefaultPrivileges(e *edit.Editor, s *parser.AlterDefaultPrivileges) error {
	if s.Action.GrantOption {
		return sql.Unsupported("GRANT OPTION")
	}
	if s.Action.Kind == parser.Function {
		return sql.Unsupported("ALTER DEFAULT PRIVILEGES on functions").WithHint("Use GRANT or REVOKE ON ALL FUNCTIONS IN SCHEMA.")
	}
	if s.Action.Kind == parser.Schema && len(s.Schemas) > 0 {
		return sql.Errorf(sql.InvalidGrantOperation, "cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS")
	}
	grants, err := privilegeChange{editor: e, statement: s.Action}.grants(s.Action.Kind)
	if err != nil {
		return err
	}
	change := defaultsChange{editor: e, on: grantTargets[s.Action.Kind], grants: grants, revoke: s.Action.Revoke}
	creators := s.Creators
	if len(creators) == 0 {
		creators = []string{e.Role}
	}
	for _, name := range creators {
		creator, err := e.ExistingRole(name)
		if err != nil {
			return err
		}
		if !e.Catalog.Owns(e.Role, catalog.Access{Owner: creator.Name}) {
			return sql.Errorf(sql.InsufficientPrivilege, "permission denied to change default privileges")
		}
		if len(s.Schemas) == 0 {
			err = change.everywhere(creator)
		} else {
			err = change.inSchemas(creator, s.Schemas)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A defaultsChange adds some grants to the defaults of roles, or takes them away.
type defaultsChange struct {
	editor *edit.Editor
	on     catalog.GrantTarget
	grants []catalog.Grant
	revoke bool
}

func (c defaultsChange) everywhere(creator *catalog.Role) error {
	creator = new(*creator)
	for _, g := range c.grants {
		switch {
		case g.Role != creator.Name:
			creator.Defaults = c.apply(creator.Defaults, creator, g)
		case c.revoke:
			return sql.Unsupported("revoking an owner's own privileges").WithHint("An owner has every privilege.")
		}
	}
	c.editor.Catalog.Roles[creator.Name] = creator
	return nil
}

func (c defaultsChange) inSchemas(creator *catalog.Role, names []string) error {
	for _, name := range names {
		schema, err := c.editor.Schema(name)
		if err != nil {
			return err
		}
		if catalog.IsSystemSchema(name) || catalog.IsTempSchema(schema.Name) {
			return sql.Errorf(sql.InsufficientPrivilege, "permission denied: %q is a system schema", name)
		}
		schema = new(*schema)
		for _, g := range c.grants {
			schema.Defaults = c.apply(schema.Defaults, creator, g)
		}
		c.editor.Catalog.Schemas[name] = schema
	}
	return nil
}

func (c defaultsChange) apply(defaults []catalog.DefaultGrant, creator *catalog.Role, g catalog.Grant) []catalog.DefaultGrant {
	return setMember(defaults, catalog.DefaultGrant{Creator: creator.Name, On: c.on, Grant: g}, !c.revoke)
}

// defaultsNaming describes the default privileges that a role gives or gets.
func defaultsNaming(c *catalog.Catalog, role string) (uses []string) {
	note := func(defaults []catalog.DefaultGrant, place string) {
		for _, d := range defaults {
			use := fmt.Sprintf("default privileges on new %s belonging to role %s%s", d.On, d.Creator, place)
			switch role {
			case d.Creator:
				uses = setMember(uses, "owner of "+use, true)
			case d.Role:
				uses = setMember(uses, "privileges for "+use, true)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Roles)) {
		note(c.Roles[name].Defaults, "")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Schemas)) {
		note(c.Schemas[name].Defaults, " in schema "+name)
	}
	return uses
}
