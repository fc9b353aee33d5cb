package catalog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// The kinds of user-defined type, which share one space of names. The object has the type itself in Type.
//
// An object that uses a type holds a copy of its definition. So it does not list the type in Depends:
// TypesUsed finds the copies, and Revised replaces them.
const (
	Type   Kind = "type" // a composite type or an enum
	Domain Kind = "domain"
)

// IsType reports whether the kind is Type or Domain.
func (k Kind) IsType() bool { return k == Type || k == Domain }

// HasRowType reports whether the name of an object of the kind also stands for the type of its rows.
func (k Kind) HasRowType() bool {
	return k == Table || k == Source || k == View || k == MaterializedView
}

// Types returns the types and domains that users have made, in order of id.
func (c *Catalog) Types() []*Object {
	return c.where(func(o *Object) bool { return o.Kind.IsType() })
}

// FindType returns the type, or the relation with a row type, that has a name in the first of some schemas to have one. It may be nil.
func (c *Catalog) FindType(schemas []string, name string) *Object {
	for _, schema := range schemas {
		if o := c.FindOfKind(Type, schema, name); o != nil {
			return o
		}
		if o := c.Find(schema, name); o != nil && o.Kind.HasRowType() {
			return o
		}
	}
	return nil
}

// AsType returns the type that the object's name stands for, and reports whether there is one. The object may be nil.
// The type of a relation's rows has the relation's id for its OID.
func (o *Object) AsType() (sql.Type, bool) {
	switch {
	case o == nil:
		return sql.Type{}, false
	case !o.Kind.HasRowType():
		return o.Type, o.Kind.IsType()
	}
	d := sql.Definition{Form: sql.CompositeForm, OID: uint32(o.ID), Schema: o.Schema, Name: o.Name}
	for _, i := range o.Visible() {
		d.Fields = append(d.Fields, sql.Field{Name: o.Columns[i].Name, Type: o.Columns[i].Type})
	}
	return sql.Define(d), true
}

// TypeByOID finds a built-in or user-defined type, or an array of one. get finds objects.
func TypeByOID(get func(ID) *Object, oid uint32) (sql.Type, bool) {
	if t, builtIn := sql.TypeByOID(oid); builtIn || oid >= 2*sql.ArrayOIDOffset {
		return t, builtIn
	}
	t, found := get(ID(oid % sql.ArrayOIDOffset)).AsType()
	if oid < sql.ArrayOIDOffset {
		return t, found
	}
	return t.ArrayOf(), found && !t.Array
}

// PresentType returns the version that a type has now, or t itself if it is built in or has been dropped.
func PresentType(get func(ID) *Object, t sql.Type) sql.Type {
	if t.NamedOID() == 0 {
		return t
	}
	if present, found := TypeByOID(get, t.OID()); found {
		return present
	}
	return t
}

// TypesUsed returns the ids of the types, and of the relations with row types, that the object holds copies of, in order.
func (o *Object) TypesUsed() []ID {
	oids := sql.NamedOIDs(sql.NamedOIDs(nil, o.Plan), o.Binding)
	note := func(t sql.Type) {
		if t.Definition() != nil {
			oids = sql.NamedOIDs(append(oids, t.NamedOID()), []byte(t.Defined.Encoded()))
		}
	}
	noteAll := func(e *expr.Expr) bool {
		note(e.Type)
		return true
	}
	switch {
	case o.Kind == Arrangement, o.Kind == Sequence, o.Kind == Index && len(o.IndexExprs()) == 0:
		return nil
	case o.Kind.HasRowType() || o.Kind == Sink:
		// Relations are many, so they are not encoded to be searched.
		for _, c := range o.Columns {
			if !c.Hidden {
				note(c.Type)
				expr.Walk(c.Default, noteAll)
				expr.Walk(c.Computed, noteAll)
			}
		}
		for _, check := range o.Checks {
			expr.Walk(check.Condition, noteAll)
		}
	default:
		rest := *o
		rest.Columns = nil // An index has those of its relation.
		oids = sql.NamedOIDs(oids, rest.encodeWithoutPlan())
	}
	var ids []ID
	for _, oid := range oids {
		if oid != 0 && ID(oid) != o.ID {
			ids = append(ids, ID(oid))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (o *Object) encodeWithoutPlan() []byte {
	rest := *o
	rest.Plan, rest.Binding = nil, nil
	encoded, err := json.Marshal(&rest)
	if err != nil {
		panic(fmt.Sprintf("catalog: encode %s %s: %v", o.Kind, o.Name, err))
	}
	return encoded
}

// TypeUsers lists, for the id of each type, the objects whose TypesUsed has it, in order of id. It looks at every object.
func (c *Catalog) TypeUsers() map[ID][]*Object {
	users := map[ID][]*Object{}
	for _, o := range c.Objects {
		for _, id := range o.TypesUsed() {
			users[id] = append(users[id], o)
		}
	}
	for _, list := range users {
		slices.SortFunc(list, byID)
	}
	return users
}

// Revised returns a copy of the object with a revision made in every type that it holds.
func (o *Object) Revised(r sql.Revision) (*Object, error) {
	encoded := o.encodeWithoutPlan()
	revised := o.Clone()
	if next := r.Apply(encoded); !bytes.Equal(next, encoded) {
		revised = new(Object)
		if err := json.Unmarshal(next, revised); err != nil {
			return nil, fmt.Errorf("revise the types of %s %s: %w", o.Kind, o.Name, err)
		}
	}
	revised.Plan, revised.Binding = r.Apply(o.Plan), r.Apply(o.Binding)
	return revised, nil
}

// DomainValue is the name by which a domain's checks read the value.
const DomainValue = "value"

// AsTable returns the table of one column that a domain's checks are bound against.
func (o *Object) AsTable() *Object {
	table := *o
	table.Columns = []Column{{Name: DomainValue, Type: o.Type.Underlying()}}
	return &table
}

// ImpliedValue returns what fills the column when a write leaves it out: its default, that of its domain, or NULL.
func (c Column) ImpliedValue() *expr.Expr {
	switch {
	case c.Default != nil && !c.Hidden:
		return c.Default
	case !c.Type.IsDomain() || c.Hidden || c.Computed != nil:
		return expr.Null(c.Type)
	}
	value := expr.DomainDefault(c.Type)
	if value == nil {
		return expr.Checked(expr.Null(c.Type))
	}
	value, _ = expr.Cast(value, c.Type, function.Assignment) // It is of the type beneath the domain.
	return value
}
