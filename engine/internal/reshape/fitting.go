package reshape

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

// A fitting matches the columns of a replicated table with a new shape, by name.
//
// Columns never move, since plans know them by position. One that is dropped stays, hidden. One that must
// be stored otherwise is hidden too, and a new one takes its name and its place in the table's Order.
type fitting struct {
	catalog *catalog.Catalog
	// table is a copy, which has the new shape.
	table    *catalog.Object
	old, new *catalog.Shape
	doubt    upstream.Doubt
	// resyncing says that a user has asked for the table as it is now, whatever has become of its types.
	resyncing bool
	// hidden lists the columns that the fitting has hidden.
	hidden []int
}

func newFitting(c *catalog.Catalog, table *catalog.Object, shape catalog.Shape, doubt upstream.Doubt) *fitting {
	t := copyOf(table)
	t.Upstream.Shape = keepingText(shape, &table.Upstream.Shape)
	return &fitting{catalog: c, table: t, old: &table.Upstream.Shape, new: &t.Upstream.Shape, doubt: doubt}
}

// keepingText returns a shape in which a column that has arrived as text goes on doing so until
// its upstream type changes, even if Weir has gained that type since.
func keepingText(shape catalog.Shape, old *catalog.Shape) catalog.Shape {
	shape.Columns = slices.Clone(shape.Columns)
	for i, now := range shape.Columns {
		if was := old.Column(now.Name); was != nil && was.Native == now.Native && was.Type == sql.Text.Type() {
			shape.Columns[i].Type = was.Type
		}
	}
	return shape
}

// run changes the copy of the table, and nothing else.
func (f *fitting) run() error {
	t := f.table
	if !sameNames(keyNames(t), f.new.Key) {
		return sql.Errorf(sql.FeatureNotSupported, "the key has changed: the upstream table now %s", describeKey(f.new.Key)).
			WithHint("The key of a table that has views or indexes cannot change, so drop those first.")
	}
	for i := range t.Columns {
		if !isFed(t.Columns[i]) {
			continue
		}
		if err := f.fit(i); err != nil {
			return err
		}
	}
	after := -1
	for _, c := range f.new.Columns {
		if fedColumn(t, c.Name) < 0 && t.Upstream.AllColumns {
			f.add(c.Name, c.Type, after)
		}
		after = fedColumn(t, c.Name)
	}
	if len(t.Columns) > MaxColumns {
		return sql.Errorf(sql.TooManyColumns, "tables can have at most %d columns, counting those that were dropped", MaxColumns)
	}
	return nil
}

// fit matches the column at a position.
func (f *fitting) fit(i int) error {
	column := f.table.Columns[i]
	was, now := f.old.Column(column.Name), f.new.Column(column.Name)
	switch {
	case now == nil:
		return f.drop(i)
	case f.resyncing:
		return f.retype(i, now)
	case was.Number != now.Number:
		return f.renew(i, now)
	case was.Type == now.Type:
		return nil
	case !IsWider(now.Type, was.Type):
		return sql.Errorf(sql.DatatypeMismatch, "the type of column %q has changed from %s to %s", column.Name, was.Native, now.Native)
	default:
		return f.retype(i, now)
	}
}

func (f *fitting) drop(i int) error {
	reader, err := f.reader(i)
	if err != nil {
		return err
	}
	if reader != nil || f.isKey(i) {
		return f.refuse(i, reader, "is gone upstream")
	}
	f.hide(i)
	return nil
}

// renew follows a column that has been dropped and added again.
func (f *fitting) renew(i int, now *catalog.ShapeColumn) error {
	if err := f.drop(i); err != nil {
		return err
	}
	f.doubt = upstream.AllValues
	if !f.table.Upstream.AllColumns {
		f.add(now.Name, now.Type, i)
	}
	return nil
}

// retype gives a column the type of its upstream column, as far as the plans that read it allow.
func (f *fitting) retype(i int, now *catalog.ShapeColumn) error {
	column := &f.table.Columns[i]
	if column.Type == now.Type || !f.table.Upstream.AllColumns && holds(column.Type, now.Type) {
		return nil
	}
	reader, err := f.reader(i)
	switch {
	case err != nil:
		return err
	case Widens(column.Type, now.Type) && (reader == nil || Widens(now.Type, f.table.MaintainedType(i))):
		column.Type = now.Type
	case reader == nil && !f.isKey(i):
		f.hide(i)
		f.doubt = max(f.doubt, upstream.AddedValues)
		f.add(now.Name, now.Type, i)
	case reader == nil && f.resyncing, !neverRounds(column.Type, now.Type):
		return f.refuse(i, reader, "is now of type "+now.Native)
	}
	return nil
}

func (f *fitting) isKey(i int) bool { return f.table.Unique && slices.Contains(f.table.Key, i) }

// reader returns a view or sink that reads a column, or nil.
func (f *fitting) reader(i int) (*catalog.Object, error) {
	readers, err := Readers(f.catalog, f.table.ID, i)
	if len(readers) == 0 {
		return nil, err
	}
	return readers[0], err
}

// refuse says that what has happened to a column cannot be followed, since it has a reader or else is in the key.
func (f *fitting) refuse(i int, reader *catalog.Object, happened string) error {
	name := f.table.Columns[i].Name
	if reader == nil {
		return sql.Errorf(sql.FeatureNotSupported, "column %q, which is in the key, %s", name, happened).
			WithHint("The key of a table that has views or indexes cannot change, so drop those first.")
	}
	return sql.Errorf(sql.DependentObjectsStillExist, "column %q %s, and %s %q reads it", name, happened, reader.Kind, reader.Name).
		WithHint("Drop %q, or replace it by a query that does not read the column.", reader.Name)
}

func (f *fitting) hide(i int) {
	column := &f.table.Columns[i]
	*column = catalog.Column{Name: column.Name, Type: column.Type, Hidden: true}
	f.hidden = append(f.hidden, i)
}

// add adds a column that is shown after the one at a position, or first if that is -1.
// Unless it is known to be NULL in the stored rows, it waits for a snapshot.
func (f *fitting) add(name string, of sql.Type, after int) {
	t, awaited := f.table, f.doubt != upstream.NoValues
	order := slices.Clone(t.Order)
	for i := len(order); i < len(t.Columns); i++ {
		order = append(order, i)
	}
	t.Order = slices.Insert(order, slices.Index(order, after)+1, len(t.Columns))
	t.Columns = append(t.Columns, catalog.Column{Name: name, Type: of, Hidden: awaited, Awaited: awaited})
}

// commit puts the table in the catalog, with the need for a snapshot that its changes bring.
func (f *fitting) commit() {
	t, u := f.table, f.table.Upstream
	awaits := slices.ContainsFunc(t.Columns, func(c catalog.Column) bool { return c.Awaited })
	// A table with no key finds a row by all of its values, so those that it stores must be just what the log gives.
	mismatched := !t.Unique && (awaits || len(f.hidden) > 0)
	switch {
	case u.Copy == catalog.CopyToFill:
	case f.doubt == upstream.AllValues || mismatched:
		u.Copy = catalog.CopyToCatchUp
	case awaits && u.Copy == catalog.NoCopy:
		u.Copy = catalog.CopyToRefresh
	}
	// As in PostgreSQL, an index goes with any of its columns.
	for _, index := range f.catalog.Indexes(t.ID) {
		if slices.ContainsFunc(index.IndexedColumns(), func(i int) bool { return slices.Contains(f.hidden, i) }) {
			f.catalog.Remove(index.ID)
		}
	}
	put(f.catalog, t)
}
