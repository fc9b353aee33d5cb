package deploy

import (
	"context"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/engine/internal/names"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A desired is what the files ask for.
type desired struct {
	// catalog is the server's, with the files' objects in place of those that it has in their schemas.
	catalog *catalog.Catalog
	// scope has the schemas that the files create, or put an object in.
	scope map[string]bool
	// objects lists what the files' statements make, each after what it needs. The parts of tables are not in it.
	objects []catalog.ID
	// declarations gives the statement that makes each of those.
	declarations map[catalog.ID]*declaration
	// roles and schemas give the statements that make those.
	roles, schemas map[string]*declaration
	// ownedObjects has those whose owner the files name. Any other keeps the one that it has.
	ownedObjects map[catalog.ID]bool
}

// A reading works out what is desired, by rehearsing the files' statements.
type reading struct {
	desired
	runner *ddl.Runner
	live   *catalog.Catalog
	// makers gives the declaration of each object whose name is in its statement.
	makers map[key]*declaration
}

// readDesired returns the catalog that the files' statements make.
func readDesired(ctx context.Context, r *ddl.Runner, all []*declaration) (*desired, error) {
	rd := &reading{runner: r, live: r.Names.Catalog, makers: map[key]*declaration{}, desired: desired{
		catalog: r.Names.Catalog.Clone(), scope: map[string]bool{}, declarations: map[catalog.ID]*declaration{},
		roles: map[string]*declaration{}, schemas: map[string]*declaration{}, ownedObjects: map[catalog.ID]bool{},
	}}
	phases := splitIntoPhases(all)
	err := each(ctx, phases.roles, rd.declareRole)
	if err == nil {
		err = each(ctx, phases.memberships, rd.run)
	}
	if err == nil {
		err = each(ctx, phases.schemas, rd.declareSchema)
	}
	if err == nil {
		err = rd.clearScope(phases.objects)
	}
	if err == nil {
		err = rd.declareObjects(ctx, phases)
	}
	if err == nil {
		err = each(ctx, phases.access, rd.declareAccess)
	}
	return &rd.desired, err
}

// each calls f with declarations in turn, and says where the first that fails is.
func each(ctx context.Context, declarations []*declaration, f func(context.Context, *declaration) error) error {
	for _, d := range declarations {
		if err := f(ctx, d); err != nil {
			return d.locate(err)
		}
	}
	return nil
}

// phases holds the declarations in the groups in which they are rehearsed.
type phases struct {
	roles, memberships, schemas, objects, access []*declaration
	// defaults holds every ALTER DEFAULT PRIVILEGES, and coveringDefaults those that apply to the files' own objects.
	defaults, coveringDefaults []*declaration
}

func splitIntoPhases(all []*declaration) (p phases) {
	lastObject := map[*parser.File]int{}
	for _, d := range all {
		switch s := d.Statement.(type) {
		case *parser.DefineRole:
			p.roles = append(p.roles, d)
			if len(s.MemberOf) > 0 {
				// IN ROLE may name a role that is further on in the files.
				joins := &declaration{Placed: d.Placed, file: d.file, settings: d.settings}
				joins.Statement = &parser.GrantRole{Granted: s.MemberOf, Members: []string{s.Name}}
				p.memberships, s.MemberOf = append(p.memberships, joins), nil
			}
		case *parser.GrantRole:
			p.memberships = append(p.memberships, d)
		case *parser.CreateSchema:
			p.schemas = append(p.schemas, d)
		case *parser.AlterDefaultPrivileges:
			p.defaults = append(p.defaults, d)
		case *parser.Grant, *parser.Comment, *parser.Alter:
			p.access = append(p.access, d)
		default:
			p.objects, lastObject[d.file] = append(p.objects, d), d.Offset
		}
	}
	for _, d := range p.defaults {
		// One that ends a file of objects, as in a dump, is for later objects only.
		if last, hasObjects := lastObject[d.file]; !hasObjects || d.Offset < last {
			p.coveringDefaults = append(p.coveringDefaults, d)
		}
	}
	return p
}

// run rehearses a declaration as it is written.
func (rd *reading) run(ctx context.Context, d *declaration) error {
	return rd.rehearse(ctx, step{statement: d.Statement, from: d})
}

// rehearse changes the catalog by one statement, or leaves it as it was if that fails.
func (rd *reading) rehearse(ctx context.Context, s step) error {
	if s.from != nil && len(s.from.unset) > 0 {
		return s.from.unset[0].Missing()
	}
	rehearsal := rd.runner.Rehearse(rd.catalog)
	if err := s.run(ctx, rehearsal); err != nil {
		return err
	}
	rd.catalog = rehearsal.Names.Catalog
	return nil
}

// edit changes the catalog in a way that no statement does.
func (rd *reading) edit(f func(*catalog.Catalog)) {
	rd.catalog = rd.catalog.Clone()
	f(rd.catalog)
}

// names returns what finds the names in a declaration.
func (rd *reading) names(d *declaration) names.Resolver {
	resolver := rd.runner.Names.In(rd.catalog)
	resolver.Path = d.settings.Path
	return resolver
}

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
	if catalog.IsSystemSchema(name) {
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
	case *parser.ImportSchema:
		name = parser.Name{Schema: s.Into.Name, Name: s.Into.Name, Pos: s.Into.Pos}
	}
	if d.schema, err = rd.names(d).Home(name); err != nil {
		return err
	}
	rd.scope[d.schema] = true
	if !isNamed {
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
	if o.Connector != nil || o.Kind.HasOwnNames() {
		return resolver.CheckSuperuser("deploy to the schema " + o.Schema + ", which has connectors or secrets")
	}
	if !rd.live.Owns(resolver.Role, o.Access) {
		return sql.Errorf(sql.InsufficientPrivilege, "must be owner of %s %s", o.Kind, o.SQLName()).
			WithDetail("The files define all that is in the schema %s.", o.Schema)
	}
	return nil
}

// declareObjects makes the files' objects. Only the files' own default privileges apply to them, so that they are the same on every server.
func (rd *reading) declareObjects(ctx context.Context, p phases) error {
	before := rd.catalog
	rd.edit(func(c *catalog.Catalog) { copyDefaults(c, catalog.New()) })
	if err := each(ctx, p.coveringDefaults, rd.run); err != nil {
		return err
	}
	declare := func(d *declaration) error { return rd.declareObject(ctx, d) }
	if err := runInAnyOrder(sortByMention(p.objects), rd.isPremature, declare); err != nil {
		return err
	}
	rd.edit(func(c *catalog.Catalog) { copyDefaults(c, before) })
	return each(ctx, p.defaults, rd.run)
}

// isPremature reports whether a word of a declaration names a relation, and will name
// another once the files have made one of that name earlier in the search path.
func (rd *reading) isPremature(d *declaration) bool {
	path := rd.names(d).Schemas()
	if len(path) < 2 {
		return false
	}
	for _, word := range mentions(d) {
		found := slices.IndexFunc(path, func(schema string) bool { return rd.catalog.Find(schema, word) != nil })
		for _, schema := range path[:max(found, 0)] {
			if maker := rd.makers[key{"", schema, word}]; maker != nil && maker != d {
				return true
			}
		}
	}
	return false
}

// copyDefaults gives each role and schema the default privileges that it has in another catalog.
func copyDefaults(to, from *catalog.Catalog) {
	for name, role := range maps.Clone(to.Roles) {
		role = new(*role)
		role.Defaults = roleDefaults(from, name)
		to.Roles[name] = role
	}
	for name, schema := range maps.Clone(to.Schemas) {
		schema = new(*schema)
		schema.Defaults = schemaDefaults(from, name)
		to.Schemas[name] = schema
	}
}

func (rd *reading) declareObject(ctx context.Context, d *declaration) error {
	if err := rd.rehearse(ctx, step{statement: creation(d.Statement, false), from: d}); err != nil {
		return err
	}
	for _, rename := range d.renames {
		if err := rd.renameSequence(ctx, d, rename); err != nil {
			return err
		}
	}
	for _, o := range rd.madeBy(d) {
		if !rd.scope[o.Schema] {
			return sql.Unsupported("an index on a relation that the files do not define")
		}
		rd.objects, rd.declarations[o.ID] = append(rd.objects, o.ID), d
		if order := orderOnServer(version{keyOf(o).in(rd.live), rd.live}, version{o, rd.catalog}, d.Statement); order != nil {
			o = o.Clone()
			o.Order = order
			rd.edit(func(c *catalog.Catalog) { c.Put(o) })
		}
	}
	return nil
}

func (rd *reading) renameSequence(ctx context.Context, table, rename *declaration) error {
	sequence, err := rd.names(rename).Existing(rename.Statement.(*parser.Alter).Name)
	if err != nil || sequence.On != table.key().in(rd.catalog).ID {
		return sql.Unsupported("an ALTER SEQUENCE after this table that is not about one of its columns")
	}
	return rd.run(ctx, rename)
}

// madeBy returns the objects that a declaration has just made.
func (rd *reading) madeBy(d *declaration) []*catalog.Object {
	switch s := d.Statement.(type) {
	case *parser.CreateIndex:
		on, _ := rd.names(d).Relation(s.On) // The statement has found it.
		indexes := rd.catalog.Indexes(on.ID)
		return indexes[len(indexes)-1:]
	case *parser.ImportSchema:
		return slices.DeleteFunc(rd.catalog.All(), func(o *catalog.Object) bool {
			return o.Schema != d.schema || o.Upstream == nil || rd.declarations[o.ID] != nil
		})
	default:
		return []*catalog.Object{d.key().in(rd.catalog)}
	}
}

// declareAccess rehearses a GRANT, a REVOKE, a COMMENT or a change of owner.
func (rd *reading) declareAccess(ctx context.Context, d *declaration) error {
	if err := rd.run(ctx, d); err != nil {
		return err
	}
	s, setsOwner := d.Statement.(*parser.Alter)
	if !setsOwner || s.Kind == parser.Schema {
		return nil
	}
	var owned *catalog.Object
	if kind := catalog.Kind(s.Kind); kind.HasOwnNames() {
		owned, _ = rd.names(d).OfKind(kind, s.Name) // The statement has looked for it, with no error.
	} else {
		owned, _ = rd.names(d).Relation(s.Name)
	}
	if owned != nil {
		rd.ownedObjects[owned.ID] = true
	}
	return nil
}
