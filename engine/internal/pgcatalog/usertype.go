package pgcatalog

import (
	"cmp"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// typeClassOID is that of pg_type. A composite type's row in pg_class, and a relation's row in pg_type, have the object's own OID.
const typeClassOID = 1247

func userTypeRelations() []system.Relation {
	return []system.Relation{declare(3501, "pg_enum", "oid, enumtypid oid; enumsortorder float4; enumlabel name", enumLabels)}
}

// A domainConstraint is a row of pg_constraint that belongs to a domain.
type domainConstraint struct {
	oid    catalog.ID
	name   string
	domain *catalog.Object
	// check is nil for NOT NULL.
	check *sql.DomainCheck
}

func (m *model) addType(o *catalog.Object) {
	m.types = append(m.types, o)
	if o.Kind == catalog.Type && o.Type.IsComposite() {
		class := &catalog.Object{ID: o.ID, Kind: o.Kind, Schema: o.Schema, Name: o.Name, Access: o.Access}
		for _, f := range o.Type.Fields() {
			class.Columns = append(class.Columns, catalog.Column{Name: f.Name, Type: f.Type})
		}
		m.addClass(class)
	}
	d := o.Type.Domain()
	if d == nil {
		return
	}
	add := func(name string, check *sql.DomainCheck) {
		m.domainConstraints = append(m.domainConstraints, domainConstraint{m.oids.oid("constraint", o.ID, name), name, o, check})
	}
	if d.NotNull != "" {
		add(d.NotNull, nil)
	}
	for i, check := range d.Checks {
		add(check.Name, &d.Checks[i])
	}
}

// typeObjects returns the types that users have made, and their relations that have row types.
func (s scan) typeObjects() []*catalog.Object {
	objects := slices.Clone(s.types)
	for _, c := range s.classes {
		if c.Kind.HasRowType() && c.ID >= catalog.FirstID {
			objects = append(objects, c.Object)
		}
	}
	return objects
}

// userTypes adds to pg_type the user-defined types and their arrays.
func userTypes(s scan) {
	for _, o := range s.typeObjects() {
		t, _ := o.AsType()
		common := row{"typnamespace": s.schemaOID(o.Schema), "typowner": s.roleOID(o.Owner)}
		r := merged(typeRow(t), common)
		switch d := t.Domain(); {
		case d != nil:
			maps.Copy(r, row{"typtype": "d", "typbasetype": d.Base.OID(), "typtypmod": modifierOf(d.Base), "typnotnull": d.NotNull != "", "typelem": 0})
			if d.Base.Array {
				r["typndims"] = 1
			}
			r["typdefault"] = s.domainDefault(o)
			r["typdefaultbin"] = r["typdefault"]
		case t.IsEnum():
			r["typtype"], r["typbyval"] = "e", true
		default:
			r["typtype"], r["typrelid"] = "c", o.ID
		}
		s.add(r)
		if !t.Array {
			s.add(merged(typeRow(t.ArrayOf()), common))
		}
	}
}

// domainDefault returns the text of a domain's default, or NULL.
func (s scan) domainDefault(o *catalog.Object) any {
	value := catalog.Column{Default: expr.DomainDefault(o.Type), DefaultText: o.Type.Domain().DefaultText}
	return orNull(columnExpression(s, &class{Object: o.AsTable()}, attribute{Column: value}))
}

func enumLabels(s scan) {
	for _, o := range s.types {
		for _, label := range o.Type.Definition().Labels {
			s.add(row{"oid": s.oids.oid("label", o.ID, label.Rank), "enumtypid": o.ID, "enumsortorder": float64(label.Order), "enumlabel": label.Name})
		}
	}
}

// modifierOf returns the modifier that the catalogs show beside a type's OID. That of a STRUCT lets format_type spell it.
func modifierOf(t sql.Type) int {
	switch {
	case t.Definition() == nil:
		return int(t.Typmod())
	case t.NamedOID() != 0:
		return -1
	}
	h := fnv.New32a()
	h.Write([]byte(t.String()))
	return int(h.Sum32()>>1 | 1)
}

// StructName implements function.Catalog.
func (d *Describer) StructName(modifier int32) (name string) {
	for _, o := range d.Names.Catalog.Objects {
		for _, t := range append(o.Types(), o.Type) {
			t.Holds(func(part sql.Type) bool {
				if part.Elem().IsStruct() && modifierOf(part) == int(modifier) {
					name = part.Spelt(d.typeName)
				}
				return name != ""
			})
		}
	}
	return name
}

// typeName is the sql.Naming of the session: it leaves out the schema if the search path finds the type.
func (d *Describer) typeName(schema, name string) string {
	found := d.Names.Catalog.FindType(d.Names.SchemasWithTemp(), name)
	if _, notBuiltIn := sql.LookupType(name); found != nil && found.Schema == schema && notBuiltIn != nil {
		return sql.BareName(schema, name)
	}
	return sql.QualifiedName(schema, name)
}

// IsTypeVisible implements function.Catalog.
func (d *Describer) IsTypeVisible(oid uint32) bool {
	t, _ := catalog.TypeByOID(d.Names.Get, oid)
	return t.Spelt(d.typeName) == t.Spelt(sql.BareName)
}

// BaseType implements function.Catalog.
func (d *Describer) BaseType(oid uint32) uint32 {
	t, found := catalog.TypeByOID(d.Names.Get, oid)
	if !found {
		return 0
	}
	return t.Unwrapped().OID()
}

func (d *Describer) findType(name parser.Name) (uint32, error) {
	o, err := d.Names.Type(name)
	if err != nil {
		return 0, err
	}
	if o != nil {
		return uint32(o.ID), nil
	}
	element := name
	element.Name = strings.TrimPrefix(name.Name, "_")
	if o, _ := d.Names.Type(element); o != nil {
		return uint32(o.ID) + sql.ArrayOIDOffset, nil
	}
	return 0, sql.Errorf(sql.UndefinedObject, "type %q does not exist", name)
}

// withTypeNames returns an expression's text with each user-defined type in it named as the session must name it.
// The text is what expr.Format has made of bound.
func withTypeNames(c function.Catalog, text string, bound *expr.Expr) string {
	names := map[parser.Name]parser.Name{}
	for _, oid := range sql.NamedOIDs(nil, expr.Encode(bound)) {
		t, found := catalog.TypeByOID(c.(*Describer).Names.Get, oid)
		if !found {
			continue
		}
		d := t.Definition()
		name := parser.Name{Schema: d.Schema, Name: d.Name, Pos: -1}
		wanted := name
		if c.IsTypeVisible(oid) {
			wanted.Schema = ""
		}
		names[name] = wanted
		if d.Schema == catalog.PublicSchema {
			name.Schema = ""
			names[name] = wanted
		}
	}
	renamed, err := parser.RenameTypesInExpr(text, func(name parser.Name) parser.Name { return cmp.Or(names[name], name) })
	if err != nil {
		return text
	}
	return renamed
}

func (c domainConstraint) condition(describer function.Catalog) string {
	return parser.WithUpperValue(standalone(describer, c.domain.AsTable(), c.check.Text, expr.Decode(c.check.Condition)))
}

// domainConstraintDefinition is ConstraintDefinition for a constraint of a domain.
func (d *Describer) domainConstraintDefinition(oid uint32, pretty bool) string {
	all := d.model().domainConstraints
	i := slices.IndexFunc(all, func(c domainConstraint) bool { return uint32(c.oid) == oid })
	switch {
	case i < 0:
		return ""
	case all[i].check == nil:
		return "NOT NULL"
	}
	return checkDefinition(all[i].condition(d), pretty, all[i].check.NotValid)
}

func domainConstraints(s scan) {
	for _, c := range s.domainConstraints {
		r := row{"oid": c.oid, "conname": c.name, "connamespace": s.schemaOID(c.domain.Schema), "contype": "n", "contypid": c.domain.ID}
		if c.check != nil {
			r["contype"], r["conbin"], r["convalidated"] = "c", c.condition(s.Env.Catalog), !c.check.NotValid
		}
		s.add(r)
	}
}

// typeDependencies ties types to their schemas, and types, relations and functions to the types that they use.
func typeDependencies(s scan) {
	add := func(class int, id catalog.ID, o *catalog.Object) {
		for _, used := range s.Context.Catalog.Get(o.ID).TypesUsed() {
			r := row{"classid": class, "objid": id, "refclassid": typeClassOID, "refobjid": used, "deptype": "n"}
			if other := s.Context.Catalog.Get(used); other != nil && !other.Kind.IsType() {
				r["refclassid"] = classOID
			}
			s.add(r)
		}
	}
	for _, f := range s.Context.Catalog.Functions() {
		add(procedureOID, f.ID, f)
	}
	for _, o := range s.typeObjects() {
		if !o.Kind.IsType() {
			add(classOID, o.ID, o)
			continue
		}
		add(typeClassOID, o.ID, o)
		for _, sequence := range o.Depends {
			s.add(row{"classid": typeClassOID, "objid": o.ID, "refobjid": sequence, "deptype": "n"})
		}
		s.add(row{"classid": typeClassOID, "objid": o.ID, "refclassid": namespaceOID, "refobjid": s.schemaOID(o.Schema), "deptype": "n"})
	}
}

// holdsStruct reports whether a type is, or has within it, a STRUCT, which PostgreSQL lacks.
func holdsStruct(t sql.Type) bool { return t.Holds(sql.Type.IsStruct) }

// withoutStructs returns a type that PostgreSQL can make, and that reads the same text. It has text for each STRUCT that is not inside a named type.
func withoutStructs(t sql.Type) sql.Type {
	if t.NamedOID() != 0 || t.Definition() == nil {
		return t
	}
	return sql.Type{Kind: sql.Text, Array: t.Array}
}

// portableTypes returns the user-defined types as PostgreSQL can make them.
func portableTypes(c *catalog.Catalog) []*catalog.Object {
	types := c.Types()
	for i, o := range types {
		d := o.Type.Definition().Clone()
		for j, f := range d.Fields {
			d.Fields[j].Type = withoutStructs(f.Type)
		}
		if d.Domain != nil && holdsStruct(d.Domain.Base) {
			d.Domain.Base, d.Domain.Checks, d.Domain.Default = withoutStructs(d.Domain.Base), nil, nil
		}
		types[i] = o.Clone()
		types[i].Type = sql.Define(d)
	}
	return types
}

// dropStructs makes text of a relation's STRUCT columns, and takes away the expressions that need such a type.
func dropStructs(o *catalog.Object) {
	needsStruct := func(e *expr.Expr) bool {
		return expr.Contains(e, func(x *expr.Expr) bool { return holdsStruct(x.Type) })
	}
	for i, c := range o.Columns {
		column := &o.Columns[i]
		column.Type = withoutStructs(c.Type)
		if needsStruct(c.Default) || needsStruct(c.Computed) {
			column.Default, column.Computed, column.DefaultText = nil, nil, ""
		}
	}
	o.Checks = slices.DeleteFunc(o.Checks, func(c catalog.Check) bool { return needsStruct(c.Condition) })
}
