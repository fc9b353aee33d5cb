package ddl

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// declareField says which field of t's messages fills a column that is about to be added to t.
func declareField(t *catalog.Object, column *catalog.Column, c parser.Column) error {
	computed := c.Computed != nil || c.ProcessingTime
	switch {
	case c.Field != "" && t.Connector == nil:
		return sql.Errorf(sql.InvalidTableDefinition, "FIELD needs a connector, whose messages have fields").At(c.Pos)
	case c.Field != "" && computed:
		return sql.Errorf(sql.InvalidTableDefinition, "column %q is computed, and so cannot have a FIELD", c.Name).At(c.Pos)
	case t.Connector == nil || computed:
		return nil
	}
	column.SetField(c.Field)
	for _, other := range t.Columns {
		// A computed column that is yet to be bound has only its text.
		unbound := other.DefaultText != "" && other.Default == nil
		if other.IsField() && !unbound && other.FieldName() == column.FieldName() && other.Name != column.Name {
			return sql.Errorf(sql.DuplicateColumn, "columns %q and %q would both read the field %q", other.Name, column.Name, column.FieldName()).At(c.Pos).
				WithHint("Give one of them another FIELD, or compute it from the other.")
		}
	}
	return nil
}

// renameKeepingField renames column i of t. If t has a connector, the column is still filled from the same field.
func renameKeepingField(t *catalog.Object, i int, name string) error {
	if t.Connector != nil && t.Kind != catalog.Source && t.Kind != catalog.Table {
		return sql.Unsupported("renaming a column of %s, whose messages name their fields,", edit.Describe(t))
	}
	column := &t.Columns[i]
	field := column.FieldName()
	column.Name = name
	if t.Connector != nil && column.IsField() {
		column.SetField(field)
	}
	return nil
}
