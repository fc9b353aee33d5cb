package deploy

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

func duplicate(what string, first *declaration) error {
	return sql.Errorf(sql.DuplicateObject, "%s is defined twice, also at %s", what, first.place())
}

// declareRole makes a role. One that exists keeps nothing but its password, and that only if the statement gives none.
func (rd *reading) declareRole(ctx context.Context, d *declaration) error {
	s := d.Statement.(*parser.DefineRole)
	if first := rd.roles[s.Name]; first != nil {
		return duplicate("role "+s.Name, first)
	}
	rd.roles[s.Name] = d
	old := rd.live.Roles[s.Name]
	if old == nil {
		return rd.run(ctx, d)
	}
	s.Options = slices.DeleteFunc(s.Options, func(o parser.Option) bool { return o.Name == "password" && d.takeUnset(o.Value) })
	rd.edit(func(c *catalog.Catalog) {
		c.Roles[s.Name] = new(*old)
		c.Roles[s.Name].MemberOf = nil
	})
	return rd.rehearse(ctx, step{statement: redefineRole(s), from: d})
}

// redefineRole returns the ALTER ROLE that makes a role as a CREATE ROLE would.
func redefineRole(create *parser.DefineRole) *parser.DefineRole {
	defaults := []parser.Option{{Name: "superuser", Value: "false", Pos: -1}, {Name: "canlogin", Value: "false", Pos: -1}}
	return &parser.DefineRole{Name: create.Name, Alter: true, Options: append(defaults, create.Options...)}
}

// declareSchema makes a schema. One that exists and is the role's keeps nothing but its owner.
func (rd *reading) declareSchema(ctx context.Context, d *declaration) error {
	s := d.Statement.(*parser.CreateSchema)
	name := s.Name.Name
	if catalog.IsSystemSchema(name) || catalog.IsTempSchema(name) {
		return sql.Errorf(sql.InsufficientPrivilege, "permission denied: %q is a system schema", name)
	}
	first, old := rd.schemas[name], rd.catalog.Schemas[name]
	switch {
	case first != nil && !s.IfNotExists && !first.Statement.(*parser.CreateSchema).IfNotExists:
		return duplicate("schema "+name, first)
	case old == nil:
		rd.schemas[name], rd.scope[name] = d, true
		return rd.run(ctx, d)
	case first == nil && rd.catalog.Owns(rd.runner.Names.Role, old.Access):
		rd.schemas[name] = d
		rd.edit(func(c *catalog.Catalog) {
			c.Schemas[name] = &catalog.Schema{ID: old.ID, Name: name, Access: catalog.Access{Owner: old.Owner}}
			if initial := catalog.New().Schemas[name]; initial != nil {
				c.Schemas[name].Grants = initial.Grants
			}
		})
	}
	rd.scope[name] = true
	if s.Owner == "" {
		return nil
	}
	return rd.rehearse(ctx, step{statement: alterSchemaOwner(name, s.Owner), from: d})
}

// clearScope finds the schemas of the files' objects, and takes out of the catalog what the server has in them.
func (rd *reading) clearScope(objects []*declaration) error {
	for _, d := range objects {
		if err := rd.place(d); err != nil {
			return d.locate(err)
		}
	}
	var inside, outside []*catalog.Object
	for _, o := range rd.live.Everything() {
		if rd.scope[o.Schema] {
			inside = append(inside, o)
		} else {
			outside = append(outside, o)
		}
	}
	for _, o := range inside {
		if err := rd.checkMayManage(o); err != nil {
			return err
		}
	}
	needed := idSet(withNeeds(rd.live, outside))
	rd.edit(func(c *catalog.Catalog) {
		for _, o := range inside {
			c.Remove(o.ID)
			if needed[o.ID] {
				c.Put(nameless(o))
			}
		}
	})
	return nil
}

// nameless returns a copy of an object that no statement can name. It stands under the views
// of other schemas, so that the files can read those.
func nameless(o *catalog.Object) *catalog.Object {
	replicates := connector.TraitsOf(o).Replicates
	o = o.Clone()
	o.Schema = "\x00" + o.Schema
	if replicates {
		// Or else it would hold the slot that the files' source asks for.
		o.Connector = nil
	}
	return o
}

// place finds the schema that a declaration makes its objects in, and the secrets that it leaves as they are.
func (rd *reading) place(d *declaration) (err error) {
	name, isNamed := createdName(d.Statement)
	switch s := d.Statement.(type) {
	case *parser.CreateIndex:
		return nil // It is in the schema of its relation.
	case *parser.CreateTable:
		if len(s.Likes) > 0 {
			return sql.Unsupported("LIKE among files of definitions").WithHint("List the columns.")
		}
	case *parser.ImportSchema:
		name = parser.Name{Schema: s.Into.Name, Name: s.Into.Name, Pos: s.Into.Pos}
	}
	if d.schema, err = rd.names(d).Home(name); err != nil {
		return err
	}
	rd.scope[d.schema] = true
	// A function is also known by the types of its inputs, which the files may have yet to make.
	if _, isFunction := d.Statement.(*parser.CreateFunction); !isNamed || isFunction {
		return nil
	}
	if first := rd.makers[d.key()]; first != nil {
		return duplicate(d.schema+"."+name.Name, first)
	}
	rd.makers[d.key()] = d
	d.keepSecrets(d.key().in(rd.live))
	return nil
}

// checkMayManage refuses a role that could not change an object. Even a plan would tell it whether it had guessed a secret.
func (rd *reading) checkMayManage(o *catalog.Object) error {
	resolver := rd.runner.Names
	if o.Connector != nil || o.Kind.HoldsCredentials() {
		return resolver.CheckSuperuser("deploy to the schema " + o.Schema + ", which has connectors or secrets")
	}
	if !rd.live.Owns(resolver.Role, o.Access) {
		return sql.Errorf(sql.InsufficientPrivilege, "must be owner of %s %s", o.Kind, o.SQLName()).
			WithDetail("The files define all that is in the schema %s.", o.Schema)
	}
	return nil
}
