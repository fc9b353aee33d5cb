package definition

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// A Statement is one statement of a dump.
type Statement struct {
	// Name is that of the role, schema or object which the statement is about. An object's has its schema.
	Name string
	// SQL has no semicolon.
	SQL string
	// Object is set if the statement is the CREATE of one.
	Object *catalog.Object
}

// kinds lists the kinds of object in the order of a dump, as far as their dependencies allow. An index follows its relation.
var kinds = []catalog.Kind{
	catalog.Secret, catalog.Connection, catalog.Type, catalog.Domain, catalog.Sequence, catalog.Table, catalog.Source, catalog.Function,
	catalog.View, catalog.MaterializedView, catalog.Sink,
}

// A dump collects statements.
type dump struct {
	writer
	mayRead    func(*catalog.Object) bool
	statements []Statement
	// visited has the objects whose turn has come, and made those of them that the dump makes, in order.
	visited map[catalog.ID]bool
	made    []*catalog.Object
	// lastIndexes has those that use functions or types. They come after all other objects, since those may depend on their tables.
	lastIndexes []*catalog.Object
	// mentioned has the objects that others depend on.
	mentioned map[catalog.ID]bool
	// names has the name that each sequence of a column has on a server that has run the dump so far.
	names map[[2]string]bool
	zone  string
}

// Dump returns the statements that make a catalog's roles, schemas and objects on an empty server, with their
// comments, owners and grants. It leaves out the objects for which mayRead is false, and all secrets and passwords.
// The order depends on names and dependencies alone, so a server that has run a dump gives the same one.
func Dump(c *catalog.Catalog, mayRead func(*catalog.Object) bool) ([]Statement, error) {
	d := &dump{
		writer: writer{catalog: c}, mayRead: mayRead, zone: "UTC",
		visited: map[catalog.ID]bool{}, mentioned: map[catalog.ID]bool{}, names: map[[2]string]bool{},
	}
	d.roles()
	d.schemas()
	// The server keeps the positions of sequences in a table of its own.
	objects := sortedByName(slices.DeleteFunc(c.Everything(), func(o *catalog.Object) bool { return catalog.IsSystemSchema(o.Schema) || o.IsTemporary() }))
	for _, o := range objects {
		needed, err := d.dependencies(o)
		if err != nil {
			return nil, err
		}
		for _, other := range needed {
			d.mentioned[other.ID] = true
		}
	}
	for _, kind := range kinds {
		for _, o := range objects {
			if o.Kind != kind || IsPart(c, o) {
				continue
			}
			if err := d.visit(o); err != nil {
				return nil, err
			}
		}
	}
	for _, index := range d.lastIndexes {
		if err := d.define(index); err != nil {
			return nil, err
		}
	}
	d.setZone("UTC")
	for _, o := range d.made {
		d.comments(o)
	}
	d.access()
	d.owningColumns()
	d.defaultPrivileges()
	if err := d.checkPlaceholders(); err != nil {
		return nil, err
	}
	return d.statements, nil
}

func (d *dump) add(name, text string) {
	d.statements = append(d.statements, Statement{Name: name, SQL: text})
}

func fullName(o *catalog.Object) string { return o.Schema + "." + o.Name }

// lastingSchemas returns the names of those that are not temporary, in order.
func (d *dump) lastingSchemas() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.catalog.Schemas)), catalog.IsTempSchema)
}

func (d *dump) schemas() {
	for _, name := range d.lastingSchemas() {
		if initial.Schemas[name] == nil {
			d.add(name, "CREATE SCHEMA "+identifier(name))
			if d.catalog.IsSuperuser(name) {
				// The usual search path begins with the schema that has the user's name.
				d.add("search_path", "SET search_path = public")
			}
		}
		if comment := d.catalog.Schemas[name].Comment; comment != "" {
			d.add(name, "COMMENT ON SCHEMA "+identifier(name)+" IS "+literal(comment))
		}
	}
}

// dependencies returns the objects that an object's statement names, in order of name.
func (d *dump) dependencies(o *catalog.Object) ([]*catalog.Object, error) {
	ids := slices.Concat(o.Uses(), o.Depends, o.Mentions(), o.Calls())
	if o.Kind == catalog.View || o.Kind == catalog.Function && !o.Routine.Waiting {
		binding, err := planner.BindingOf(d.resolver(), o)
		if err != nil {
			return nil, err
		}
		ids = slices.AppendSeq(ids, maps.Values(binding.Names))
	}
	noteRelations := func(e *expr.Expr) bool {
		if named := d.relationIn(e); named != nil {
			ids = append(ids, named.ID)
		}
		return true
	}
	for i, c := range o.Columns {
		if o.Kind == catalog.Table && c.Default != nil && OwnSequence(d.catalog, o, i) == nil {
			expr.Walk(c.Default, noteRelations)
		}
	}
	for _, check := range o.Checks {
		expr.Walk(check.Condition, noteRelations)
	}
	var objects []*catalog.Object
	for _, id := range ids {
		// The index that a plan has chosen is not in the statement.
		if other := d.catalog.Get(id); other != nil && (other.Kind != catalog.Index || o.Kind == catalog.View) {
			objects = append(objects, other)
		}
	}
	return sortedByName(objects), nil
}

// visit makes an object, after all that it depends on.
func (d *dump) visit(o *catalog.Object) error {
	if o.Kind == catalog.Index || IsPart(d.catalog, o) {
		o = d.catalog.Get(o.On)
	}
	if d.visited[o.ID] {
		return nil
	}
	d.visited[o.ID] = true
	needed, err := d.dependencies(o)
	if err != nil {
		return err
	}
	for _, other := range needed {
		if err := d.visit(other); err != nil {
			return err
		}
	}
	if !d.mayRead(o) {
		return nil
	}
	for _, made := range slices.Concat([]*catalog.Object{o}, sortedByName(d.catalog.Indexes(o.ID))) {
		if made.IsComputed() && len(made.Calls())+len(made.TypesUsed()) > 0 {
			d.lastIndexes = append(d.lastIndexes, made)
			continue
		}
		if err := d.define(made); err != nil {
			return err
		}
	}
	return nil
}

// define makes one object, unless its table has.
func (d *dump) define(o *catalog.Object) error {
	d.made = append(d.made, o)
	if IsPart(d.catalog, o) {
		return nil
	}
	text, err := d.create(o)
	if err != nil {
		return err
	}
	d.setZone(cmp.Or(o.TimeZone, d.zone))
	d.statements = append(d.statements, Statement{Name: fullName(o), SQL: text, Object: o})
	if o.Kind != catalog.Table {
		return nil
	}
	for i := range o.Columns {
		if own := OwnSequence(d.catalog, o, i); own != nil {
			d.made = append(d.made, own)
			d.nameSequence(o, own)
		}
	}
	return nil
}

func (d *dump) setZone(zone string) {
	if zone != d.zone {
		d.add("TimeZone", "SET TIME ZONE "+literal(zone))
		d.zone = zone
	}
}

// nameSequence gives the sequence of a column its name, if CREATE TABLE has made up another and the dump uses one of the two.
func (d *dump) nameSequence(t, own *catalog.Object) {
	column := []int{own.Counter.Column}
	given := t.PartName(column, "seq")
	for n := 1; d.isTaken(t.Schema, given); n++ {
		given = t.PartName(column, "seq"+strconv.Itoa(n))
	}
	used := d.mentioned[own.ID] || own.Comment != "" || len(own.Grants) > 0 || d.catalog.Find(t.Schema, given) != nil
	if given != own.Name && used {
		made := &catalog.Object{Schema: t.Schema, Name: given}
		d.add(fullName(own), "ALTER SEQUENCE "+made.SQLName()+" RENAME TO "+identifier(own.Name))
		given = own.Name
	}
	d.names[[2]string{t.Schema, given}] = true
}

// owningColumns ties to their columns the sequences that are written on their own. It follows the owners, which the two must share.
func (d *dump) owningColumns() {
	for _, o := range d.made {
		if o.Kind != catalog.Sequence || o.On == 0 || IsPart(d.catalog, o) {
			continue
		}
		if table := d.catalog.Get(o.On); d.mayRead(table) {
			d.add(fullName(o), "ALTER SEQUENCE "+o.SQLName()+" OWNED BY "+table.SQLName()+"."+identifier(table.Columns[o.Counter.Column].Name))
		}
	}
}

// isTaken reports whether a server that has run the dump so far has a relation of some name.
func (d *dump) isTaken(schema, name string) bool {
	o := d.catalog.Find(schema, name)
	if o == nil || o.Kind == catalog.Sequence && IsPart(d.catalog, o) {
		return d.names[[2]string{schema, name}]
	}
	return slices.Contains(d.made, o)
}

func (d *dump) comments(o *catalog.Object) {
	if o.Comment != "" {
		d.add(fullName(o), "COMMENT ON "+keyword(o)+" "+d.reference(o)+" IS "+literal(o.Comment))
	}
	for _, i := range o.Visible() {
		// An index has the columns of its relation, comments and all.
		if c := o.Columns[i]; c.Comment != "" && o.Kind != catalog.Index {
			d.add(fullName(o), "COMMENT ON COLUMN "+o.SQLName()+"."+identifier(c.Name)+" IS "+literal(c.Comment))
		}
	}
}

// checkPlaceholders refuses a dump in which one variable stands for two secrets, since one of them would be sent where it does not belong.
func (d *dump) checkPlaceholders() error {
	users := map[string]*catalog.Object{}
	for _, o := range d.made {
		for name := range Secrets(d.catalog, o) {
			if other := users[name]; other != nil {
				return sql.Errorf(sql.DuplicateObject, "the variable %s would stand for a secret of both %s %s and %s %s",
					name, other.Kind, other.SQLName(), o.Kind, o.SQLName()).WithHint("Rename one of them.")
			}
			users[name] = o
		}
	}
	return nil
}
