package pgcatalog

import (
	"slices"
	"strings"
	"sync"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/engine/internal/names"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/storage"
)

// A Describer is a function.Catalog for one role and one version of the catalog.
type Describer struct {
	Names names.Resolver
	Store *storage.Store

	once  sync.Once
	built *model
}

func (d *Describer) model() *model {
	d.once.Do(func() { d.built = newModel(append(d.Names.Catalog.All(), d.Names.Catalog.Types()...), d.Names.System) })
	return d.built
}

// object returns the relation with an OID, or nil.
func (d *Describer) object(oid uint32) *catalog.Object {
	if oid < firstDependentOID {
		o := d.Names.Get(catalog.ID(oid))
		if o != nil && o.Kind == catalog.Arrangement {
			return nil
		}
		return o
	}
	if c := d.model().classByOID[catalog.ID(oid)]; c != nil {
		return c.Object
	}
	return nil
}

func (d *Describer) schema(oid uint32) *catalog.Schema {
	for _, s := range d.Names.Catalog.Schemas {
		if uint32(s.ID) == oid {
			return s
		}
	}
	return nil
}

// Find implements function.Catalog.
func (d *Describer) Find(kind sql.Kind, parts []string) (uint32, error) {
	name := parser.Name{Name: parts[len(parts)-1], Pos: -1}
	switch {
	case len(parts) > 3 || len(parts) > 1 && (kind == sql.RegRole || kind == sql.RegNamespace):
		return 0, sql.Errorf(sql.InvalidName, "invalid name syntax")
	case len(parts) > 1:
		name.Schema = parts[len(parts)-2]
	}
	if len(parts) == 3 {
		name.Database = parts[0]
	}
	if err := d.Names.CheckDatabase(name); err != nil {
		return 0, err
	}
	switch kind {
	case sql.RegRole:
		if r := d.Names.Catalog.Roles[name.Name]; r != nil {
			return uint32(r.ID), nil
		}
		return 0, sql.Errorf(sql.UndefinedObject, "role %q does not exist", name.Name)
	case sql.RegNamespace:
		s, err := d.Names.Schema(name.Name)
		if err != nil {
			return 0, err
		}
		return uint32(s.ID), nil
	case sql.RegType:
		return d.findType(name)
	case sql.RegProc:
		return d.findByName(name)
	default:
		return d.findRelation(name)
	}
}

func (d *Describer) findRelation(name parser.Name) (uint32, error) {
	o, err := d.Names.Existing(name)
	if err == nil {
		return uint32(o.ID), nil
	}
	if t, _ := d.Names.Type(name); t != nil && t.Kind == catalog.Type && t.Type.IsComposite() {
		return uint32(t.ID), nil
	}
	for index := range d.model().each(catalog.Index) {
		if index.Name == name.Name && (index.Schema == d.Names.Actual(name.Schema) || name.Schema == "" && d.IsVisible(uint32(index.ID))) {
			return uint32(index.ID), nil
		}
	}
	return 0, err
}

func qualified(o *catalog.Object) string {
	return function.QuoteIdentifier(o.Schema) + "." + function.QuoteIdentifier(o.Name)
}

// Name implements function.Catalog.
func (d *Describer) Name(kind sql.Kind, oid uint32) string {
	switch kind {
	case sql.RegRole:
		if name := d.RoleName(oid); name != "" {
			return function.QuoteIdentifier(name)
		}
	case sql.RegNamespace:
		if s := d.schema(oid); s != nil {
			return function.QuoteIdentifier(s.Name)
		}
	case sql.RegProc, sql.RegProcedure:
		return d.functionName(kind, oid)
	case sql.RegType:
		if t, found := catalog.TypeByOID(d.Names.Get, oid); found {
			return t.Spelt(d.typeName)
		}
	case sql.RegClass:
		if o := d.object(oid); d.IsVisible(oid) {
			return function.QuoteIdentifier(o.Name)
		} else if o != nil {
			return qualified(o)
		}
	}
	return ""
}

// RoleName implements function.Catalog.
func (d *Describer) RoleName(oid uint32) string {
	for _, r := range d.Names.Catalog.Roles {
		if uint32(r.ID) == oid {
			return r.Name
		}
	}
	return ""
}

// IsVisible implements function.Catalog.
func (d *Describer) IsVisible(relation uint32) bool {
	o := d.object(relation)
	if o == nil {
		return false
	}
	if o.Kind.IsType() {
		return d.IsTypeVisible(relation)
	}
	if found, _ := d.Names.Relation(parser.Name{Name: o.Name}); found != nil {
		return found.ID == o.ID
	}
	return slices.Contains(d.Names.SchemasWithTemp(), o.Schema) // a primary key's index is not in the catalog
}

// IndexDefinition implements function.Catalog.
func (d *Describer) IndexDefinition(oid uint32, column int, pretty bool) string {
	switch index := d.model().classByOID[catalog.ID(oid)]; {
	case index == nil || index.table == nil || column < 0 || column > len(index.Key):
		return ""
	case column > 0:
		return index.keyNames(d, pretty)[column-1]
	case pretty:
		return index.indexDefinition(d, d.Name(sql.RegClass, uint32(index.On)), true)
	default:
		return index.indexDefinition(d, qualified(index.table), false)
	}
}

// ConstraintDefinition implements function.Catalog.
func (d *Describer) ConstraintDefinition(oid uint32, pretty bool) string {
	switch c := d.model().constraintByOID[catalog.ID(oid)]; {
	case c == nil:
		return d.domainConstraintDefinition(oid, pretty)
	case c.check == nil:
		return constraintTypes[c.kind()] + c.index.nullsClause() + " (" + strings.Join(c.index.keyNames(d, pretty), ", ") + ")"
	default:
		return checkDefinition(c.condition(d), pretty, c.check.NotValid)
	}
}

func checkDefinition(condition string, pretty, notValid bool) string {
	text := "(" + condition + ")"
	if !pretty {
		text = "(" + text + ")"
	}
	if notValid {
		text += " NOT VALID"
	}
	return "CHECK " + text
}

var constraintTypes = map[string]string{"p": "PRIMARY KEY", "u": "UNIQUE", "c": "CHECK"}

// viewDefinition returns a view's query for a session whose search path has the given schemas.
func viewDefinition(c *catalog.Catalog, o *catalog.Object, path []string) string {
	query, err := definition.QueryIn(c, o, path)
	if err != nil {
		query = definition.AsFirstWritten(o.Query, err)
	}
	return " " + query + ";"
}

func (s scan) viewDefinition(o *catalog.Object) string {
	path := s.Env.Session.SearchPath()
	if temp := s.Env.Session.TempSchema(); temp != "" && !slices.Contains(path, temp) {
		path = slices.Insert(path, 0, temp)
	}
	return viewDefinition(s.Context.Catalog, o, path)
}

// ViewDefinition implements function.Catalog.
func (d *Describer) ViewDefinition(view uint32) string {
	if o := d.object(view); o != nil && o.Query != "" {
		return viewDefinition(d.Names.Catalog, o, d.Names.SchemasWithTemp())
	}
	return ""
}

// Prototype implements function.Catalog.
func (*Describer) Prototype(oid uint32) *function.Prototype {
	return procedures().byOID[catalog.ID(oid)].Prototype
}

// Comment implements function.Catalog.
func (d *Describer) Comment(oid uint32, column int) string {
	switch o, s := d.object(oid), d.schema(oid); {
	case column == 0 && s != nil:
		return s.Comment
	case o == nil || column < 0 || column > len(o.Columns):
		return ""
	case column == 0:
		return o.Comment
	default:
		return o.Columns[column-1].Comment
	}
}

// SerialSequence implements function.Catalog.
func (d *Describer) SerialSequence(oid uint32, column string) (string, error) {
	table := d.object(oid)
	if table == nil {
		return "", nil
	}
	position := table.Column(column)
	if position < 0 {
		return "", sql.Errorf(sql.UndefinedColumn, "column %q of relation %q does not exist", column, table.Name)
	}
	for sequence := range d.model().each(catalog.Sequence) {
		if sequence.On == table.ID && sequence.Counter.Column == position {
			return qualified(sequence.Object), nil
		}
	}
	return "", nil
}

// Allows implements function.Catalog.
func (d *Describer) Allows(role string, kind sql.Kind, oid uint32, privilege string) bool {
	c := d.Names.Catalog
	switch kind {
	case sql.RegRole:
		return c.IsSuperuser(role) || c.IsMember(role, d.RoleName(oid))
	case sql.RegProcedure:
		f := d.defined(oid)
		return f == nil || c.Allows(role, f.Access, catalog.Execute)
	case sql.RegNamespace:
		s := d.schema(oid)
		return s.Name == d.Names.Temp || c.Allows(role, s.Access, catalog.Privilege(privilege))
	default:
		o := d.object(oid)
		return o != nil && c.Allows(role, o.Access, catalog.Privilege(privilege))
	}
}

// Size implements function.Catalog. A primary key's index is its table, and so counts for nothing.
func (d *Describer) Size(relation uint32, rows, indexes bool) (total int64, err error) {
	if rows {
		total, err = d.Store.DiskBytes(catalog.ID(relation))
	}
	for _, index := range d.Names.Indexes(catalog.ID(relation)) {
		if indexes && err == nil {
			var size int64
			size, err = d.Store.DiskBytes(index.ID)
			total += size
		}
	}
	return total, err
}

// Database implements function.Catalog.
func (*Describer) Database() (name string, oid uint32) {
	return catalog.Database, uint32(catalog.DatabaseID)
}

// DatabaseSize implements function.Catalog.
func (d *Describer) DatabaseSize() (total int64, _ error) {
	for _, o := range d.Names.Catalog.Objects {
		size, err := d.Store.DiskBytes(o.ID)
		if err != nil {
			return 0, err
		}
		total += size
	}
	return total, nil
}

// MayCreateSchemas implements function.Catalog.
func (d *Describer) MayCreateSchemas(role string) bool {
	return d.Names.Catalog.Allows(role, d.Names.Catalog.Database, catalog.Create)
}
