package catalog

import (
	"cmp"
	"slices"
)

// IsField reports whether a column of a relation with a connector is filled from a field of its messages.
func (c Column) IsField() bool {
	return c.Computed == nil && c.Include == "" && !c.ProcessingTime && !c.RowID && !c.Hidden
}

// FieldName returns the name by which messages, files and schemas know a column.
func (c Column) FieldName() string { return cmp.Or(c.Field, c.Name) }

// SetField has a column read from the field with the given name.
func (c *Column) SetField(name string) {
	c.Field = name
	if name == c.Name {
		c.Field = ""
	}
}

// ByFields returns a relation as its messages know it, with each column named after its field.
// A column that is computed or included may then have the same name as another.
func (o *Object) ByFields() *Object {
	if !slices.ContainsFunc(o.Columns, func(c Column) bool { return c.Field != "" }) {
		return o
	}
	named := *o
	named.Columns = slices.Clone(o.Columns)
	for i, c := range o.Columns {
		named.Columns[i].Name, named.Columns[i].Field = c.FieldName(), ""
	}
	return &named
}
