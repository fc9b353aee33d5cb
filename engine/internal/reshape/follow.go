package reshape

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// Follow applies a change of an upstream table to its replica, or else stops that. It returns the fault, if there is one.
func Follow(c *catalog.Catalog, table *catalog.Object, r upstream.Revision) *sql.Error {
	if r.Refusal != nil {
		return Stop(c, table, r.Refusal)
	}
	f := newFitting(c, table, r.Shape, r.Doubt)
	if err := f.run(); err != nil {
		return Stop(c, table, err)
	}
	f.commit()
	return nil
}

// Stop stops a replicated table until it is resynced, and returns its fault.
func Stop(c *catalog.Catalog, table *catalog.Object, cause error) *sql.Error {
	why := sql.Errorf(sql.InternalError, "%v", cause)
	errors.As(cause, &why)
	fault := sql.Errorf(why.Code, "table %q has stopped following %s: %s", table.Name, NameOf(table), why.Message)
	fault.Detail, fault.Hint = why.Detail, why.Hint
	if why.Code == sql.DataException && Advice(table) != "" {
		fault.Hint = "The " + Advice(table) + ". RESYNC starts the table again."
	}
	t := copyOf(table)
	t.Upstream.Fault = fault
	c.Put(t)
	return fault
}

// Resync gives a table whatever columns a shape now calls for, and has it wait for a snapshot. It returns the table.
// That has another id if its rows cannot stay where they are, which is possible only if nothing depends on it.
func Resync(c *catalog.Catalog, table *catalog.Object, shape catalog.Shape, need catalog.CopyNeed) (*catalog.Object, error) {
	f := newFitting(c, table, shape, upstream.AddedValues)
	f.resyncing = true
	f.table.Upstream.Copy, f.table.Upstream.Fault = need, nil
	err := f.run()
	if err == nil {
		f.commit()
		return f.table, nil
	}
	if len(c.Dependants(table.ID))+len(c.Indexes(table.ID)) > 0 {
		return nil, err
	}
	return remake(c, table, *f.new)
}

// remake replaces a table that nothing depends on by an empty one of a shape.
func remake(c *catalog.Catalog, table *catalog.Object, shape catalog.Shape) (*catalog.Object, error) {
	t := copyOf(table)
	t.ID, t.Columns, t.Order = c.NewID(), nil, nil
	t.Upstream.Shape, t.Upstream.Copy, t.Upstream.Fault = shape, catalog.CopyToFill, nil
	for _, i := range table.Visible() {
		listed := table.Columns[i]
		found := shape.Column(listed.Name)
		if t.Upstream.AllColumns || found == nil {
			continue
		}
		if !holds(listed.Type, found.Type) {
			listed.Type = found.Type
		}
		listed.NotNull = false
		t.Columns = append(t.Columns, listed)
	}
	if err := Declare(t, nil); err != nil {
		return nil, err
	}
	c.Remove(table.ID)
	c.Put(t)
	return t, nil
}

// LeaveBehind lets a source go on without a table that waits for a snapshot. The table cannot be read until it has that.
func LeaveBehind(c *catalog.Catalog, table *catalog.Object) {
	t := copyOf(table)
	t.Upstream.Copy = catalog.CopyToFill
	c.Put(t)
}

// Copied ends a table's wait for a snapshot, and shows the columns that have waited with it.
func Copied(c *catalog.Catalog, table *catalog.Object) {
	t := copyOf(table)
	t.Upstream.Copy = catalog.NoCopy
	for i := range t.Columns {
		if column := &t.Columns[i]; column.Awaited {
			column.Hidden, column.Awaited = false, false
		}
	}
	put(c, t)
}

// Advice tells of a column that is narrower than its upstream column. It is empty if there is none.
func Advice(t *catalog.Object) string {
	shape := &t.Upstream.Shape
	i := slices.IndexFunc(t.Columns, func(c catalog.Column) bool { return isFed(c) && !holds(c.Type, shape.Column(c.Name).Type) })
	if i < 0 {
		return ""
	}
	c := t.Columns[i]
	there := shape.Column(c.Name)
	remedy := "RESYNC widens it once no view reads it"
	if Widens(c.Type, there.Type) {
		remedy = fmt.Sprintf("ALTER TABLE %s.%s ALTER COLUMN %s TYPE %s widens it",
			function.QuoteIdentifier(t.Schema), function.QuoteIdentifier(t.Name), function.QuoteIdentifier(c.Name), there.Type)
	}
	return fmt.Sprintf("column %q is %s here and %s upstream, so a value that does not fit stops the table, and %s", c.Name, c.Type, there.Native, remedy)
}

// CheckWidening refuses a new type for column i of a replicated table, unless it is the upstream column's and the stored values are of it already.
func CheckWidening(t *catalog.Object, i int, to sql.Type) error {
	c := t.Columns[i]
	there := t.Upstream.Shape.Column(c.Name)
	switch {
	case to != there.Type:
		return sql.Unsupported("giving a column of a replicated table another type than it has upstream").
			WithDetail("Column %q is %s in %s.", c.Name, there.Native, NameOf(t)).
			WithHint("Alter it upstream first, and run FLUSH.")
	case !Widens(c.Type, to):
		return sql.Unsupported("converting column %q of a replicated table from %s to %s", c.Name, c.Type, to).
			WithHint("Drop the views that read the column, and run RESYNC.")
	}
	return nil
}
