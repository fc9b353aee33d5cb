package deploy

import (
	"context"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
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
	case *parser.CreateFunction:
		overloads := rd.catalog.Overloads([]string{d.schema}, s.Name.Name).All()
		return overloads[len(overloads)-1:]
	case *parser.ImportSchema:
		return slices.DeleteFunc(rd.catalog.All(), func(o *catalog.Object) bool {
			return o.Schema != d.schema || o.Upstream == nil || rd.declarations[o.ID] != nil
		})
	default:
		return []*catalog.Object{d.key().in(rd.catalog)}
	}
}

// declareAccess rehearses a GRANT, a REVOKE, a COMMENT, a change of owner or an OWNED BY.
func (rd *reading) declareAccess(ctx context.Context, d *declaration) error {
	if err := rd.run(ctx, d); err != nil {
		return err
	}
	s, isAlter := d.Statement.(*parser.Alter)
	if !isAlter || !setsOwner(s) || s.Kind == parser.Schema {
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
