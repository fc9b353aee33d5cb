package systable

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// FirstOwner returns the owner of the first row in a range of a table, or zero if it is empty.
func FirstOwner(rows *storage.Snapshot, table *catalog.Object, keys storage.Range) (owner catalog.ID, err error) {
	_, err = rows.Scan(table.ID, storage.Scan{Range: keys, Limit: 1}, func(b *changelog.Batch) error {
		owner = catalog.ID(b.Columns[0].Words[0])
		return nil
	})
	return owner, err
}

// HasRows reports whether a range of a table has any.
func HasRows(rows *storage.Snapshot, table *catalog.Object, keys storage.Range) (bool, error) {
	owner, err := FirstOwner(rows, table, keys)
	return owner != 0, err
}

// Each visits the rows in a range of a table.
func Each(rows *storage.Snapshot, table *catalog.Object, keys storage.Range, visit func(row []sql.Value)) error {
	_, err := rows.Scan(table.ID, storage.Scan{Range: keys}, func(b *changelog.Batch) error {
		for i := range b.Len() {
			visit(b.Row(i))
		}
		return nil
	})
	return err
}

// RetractWhile passes on the retractions of a range's first rows, for as long as they match.
func RetractWhile(rows *storage.Snapshot, table catalog.ID, keys storage.Range, emit func(*changelog.Batch), match func(*changelog.Batch, int) bool) (err error) {
	scan, matching := storage.Scan{Range: keys, Limit: changelog.BatchRows}, true
	for matching {
		scan.Resume, err = rows.Scan(table, scan, func(b *changelog.Batch) error {
			retractions := b.Empty(0)
			for row := 0; row < b.Len() && matching; row++ {
				matching = match(b, row)
				if matching {
					retractions.AppendRow(b, row, -b.Weights[row])
				}
			}
			emit(retractions)
			return nil
		})
		if err != nil || scan.Resume == nil {
			break
		}
	}
	return err
}

// Retract passes on the retraction of every row in a range.
func Retract(rows *storage.Snapshot, table catalog.ID, keys storage.Range, emit func(*changelog.Batch)) error {
	return RetractWhile(rows, table, keys, emit, func(*changelog.Batch, int) bool { return true })
}

// A Writer changes the tables' rows without telling their readers. Only the machine has one.
type Writer struct {
	store     *storage.Store
	relations map[catalog.ID]*storage.Relation
}

// OpenWriter opens the tables.
func OpenWriter(store *storage.Store) (*Writer, error) {
	w := &Writer{store: store, relations: map[catalog.ID]*storage.Relation{}}
	for _, table := range All {
		relation, err := store.Relation(table.ID, Layout(table))
		if err != nil {
			return nil, err
		}
		w.relations[table.ID] = relation
	}
	return w, nil
}

// Layout says how a table's rows are stored.
func Layout(table *catalog.Object) storage.Layout {
	return storage.Layout{Types: table.Types(), Key: table.Key, Unique: table.Unique}
}

// Rows returns the stored rows as they are now. They are valid until the next write.
func (w *Writer) Rows() *storage.Snapshot { return w.store.Latest() }

// Apply adds changes to a table.
func (w *Writer) Apply(table *catalog.Object, batches ...*changelog.Batch) error {
	return w.relations[table.ID].Apply(batches...)
}

// Forget removes a range of a table's rows.
func (w *Writer) Forget(table *catalog.Object, keys storage.Range) error {
	_, err := w.Rows().Scan(table.ID, storage.Scan{Range: keys}, func(b *changelog.Batch) error { return w.Apply(table, change.Negated(b)) })
	return err
}

// ForgetOwner removes every table's rows about an object.
func (w *Writer) ForgetOwner(owner catalog.ID) error {
	for _, table := range All {
		if err := w.Forget(table, OwnedBy(owner)); err != nil {
			return err
		}
	}
	return nil
}

// Move gives a range of a table's rows another owner.
func (w *Writer) Move(table *catalog.Object, keys storage.Range, to catalog.ID) error {
	_, err := w.Rows().Scan(table.ID, storage.Scan{Range: keys}, func(b *changelog.Batch) error {
		moved := change.WithColumn(b, 0, sql.Int8.Type(), slices.Repeat([]int64{int64(to)}, b.Len()))
		return w.Apply(table, change.Negated(b), moved)
	})
	return err
}

// Sweep forgets the rows about objects that do not exist, such as a view whose backfill a crash cut short.
func (w *Writer) Sweep(exists func(catalog.ID) bool) error {
	for _, table := range All {
		for rest := (storage.Range{}); ; {
			owner, err := FirstOwner(w.Rows(), table, rest)
			if err == nil && owner != 0 && !exists(owner) {
				err = w.Forget(table, OwnedBy(owner))
			}
			if err != nil {
				return err
			}
			if owner == 0 {
				break
			}
			rest.Lo = OwnedBy(owner).Hi
		}
	}
	return nil
}
