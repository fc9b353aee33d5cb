package replicate

import (
	"context"
	"errors"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// errNoSuchRow says that a table has come apart from its upstream table, by a change that the log did not tell of.
var errNoSuchRow = errors.New("the log changes a row that the table does not have")

// tableChanges is what the next epoch does to one table.
type tableChanges struct {
	loop  *loop.Loop
	table *catalog.Object
	types []sql.Type
	// pieceRows lasts from epoch to epoch.
	pieceRows int

	touched bool
	// keepsOrder says that a view reads each change of the table, and not only their sum.
	keepsOrder bool
	// queued has the parts that are not resolved.
	queued []*upstream.Part
	// copy, unless nil, is a snapshot that lands in the epoch.
	copy *tableCopy

	// The resolved changes are in batches or, once they have been too many for memory, in spool.
	// truncations gives the number of batches that come before each truncation.
	batches     []*changelog.Batch
	truncations []int
	spool       *storage.Spool
	// written has the rows that the changes in spool leave.
	written *written
}

func newTableChanges(l *loop.Loop, table *catalog.Object) *tableChanges {
	return &tableChanges{loop: l, table: table, types: table.Types(), pieceRows: fewestPieceRows}
}

// resolve works off the queued parts. It takes the memory that it keeps from room, and spills once that is used up.
// So there must be no room if further parts will follow.
func (t *tableChanges) resolve(ctx context.Context, rows *storage.Snapshot, room *int) error {
	r := &resolver{tableChanges: t, rows: rows}
	if err := r.begin(); err != nil {
		return err
	}
	limit := max(*room, t.loop.Options.StepBytes())
	for i, part := range t.queued {
		t.queued[i] = nil
		if err := r.resolvePart(ctx, part, limit); err != nil {
			return err
		}
	}
	t.queued = t.queued[:0]
	if r.size() > *room {
		return r.spill()
	}
	*room -= r.size()
	return r.emit()
}

// replaceByCopy makes the changes the difference between the stored rows and the copy, with the changes that were held for it.
func (t *tableChanges) replaceByCopy(ctx context.Context, rows *storage.Snapshot) (err error) {
	c := t.copy
	t.clear()
	t.touched = true
	// The held changes apply to the snapshot, as they would to an empty table that had been given its rows.
	t.spool, t.truncations = c.takeSpool(), []int{0}
	if t.table.Unique {
		if t.written, err = writtenBySnapshot(ctx, t.loop.Store, t.table, t.spool, c.lacking); err != nil {
			return err
		}
	}
	size := 0
	err = c.lacking(func(part *upstream.Part) error {
		t.queued, size = append(t.queued, part), size+part.Rows.Size()+len(t.types)*heldColumnBytes
		if size < t.loop.Options.StepBytes() {
			return nil
		}
		size = 0
		return t.resolve(ctx, rows, new(int))
	})
	if err != nil {
		return err
	}
	if err := t.resolve(ctx, rows, new(int)); err != nil {
		return err
	}
	if t.spool == nil {
		t.spool = t.loop.Store.NewSpool(compute.LayoutOf(t.table))
	}
	t.truncations = nil
	_, err = rows.Scan(t.table.ID, storage.Scan{}, func(b *changelog.Batch) error {
		return errors.Join(ctx.Err(), t.spool.Add(change.Negated(b)))
	})
	return err
}

// checkNotNull refuses a NULL in a column that was declared NOT NULL, on the strength of which plans are simplified.
func checkNotNull(table *catalog.Object, b *changelog.Batch) *sql.Error {
	for i, column := range b.Columns {
		if !table.Columns[i].NotNull || !column.HasNulls() {
			continue
		}
		for row := range b.Len() {
			if column.IsNull(row) {
				return sql.Errorf(sql.NotNullViolation, "column %q is NULL in an upstream row, and was declared NOT NULL", table.Columns[i].Name)
			}
		}
	}
	return nil
}

// heldColumnBytes is about the size of a part's column, without its values.
const heldColumnBytes = 160

// seal makes the resolved changes ready to land.
func (t *tableChanges) seal(rows *storage.Snapshot) error {
	if !t.table.Unique {
		if err := t.checkRetractions(rows); err != nil {
			return err
		}
	}
	if t.spool == nil {
		return nil
	}
	return t.spool.Seal()
}

func (t *tableChanges) addTo(e *machine.Entry) {
	in := e.Input(t.table.ID)
	in.Rows, in.Truncate, in.TruncateAfter = t.batches, t.truncations != nil, t.truncations
	if t.spool != nil && t.spool.Changes > 0 {
		in.Spool = t.spool
	}
}

// discard drops the resolved changes.
func (t *tableChanges) discard() {
	if t.spool != nil {
		t.spool.Release()
	}
	if t.written != nil {
		t.written.close()
	}
	t.batches, t.truncations, t.spool, t.written = nil, nil, nil, nil
}

// clear drops all changes.
func (t *tableChanges) clear() {
	t.discard()
	clear(t.queued)
	t.touched, t.queued, t.copy = false, t.queued[:0], nil
}
