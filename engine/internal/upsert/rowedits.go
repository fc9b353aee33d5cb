package upsert

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/keyed"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// rowEdits holds what one step does to the rows of a table, by key, over the rows that are stored.
type rowEdits struct {
	*keyed.Edits
	rows  *storage.Snapshot
	table *catalog.Object
	// truncated says that the step retracts every stored row, and so no key has one.
	truncated bool
	arena     keyed.Arena
	scratch   *changelog.Batch
}

func newRowEdits(store *storage.Store, table *catalog.Object, workers int) (*rowEdits, error) {
	rows := store.Latest()
	stored, err := rows.Finder(table.ID)
	return &rowEdits{Edits: keyed.New(stored, workers), rows: rows, table: table}, err
}

// encode returns the stored form of a row of the table.
func (e *rowEdits) encode(values ...sql.Value) []byte {
	if e.scratch == nil {
		e.scratch = changelog.NewBatch(e.table.Types(), 1)
	}
	e.scratch.Reset()
	e.scratch.AppendValues(1, values...)
	return e.arena.Encode(e.scratch, 0)
}

func (e *rowEdits) truncate() {
	e.Truncate()
	e.truncated = true
}

// addTo adds to r the net changes since the step began or, if it truncated, since then.
func (e *rowEdits) addTo(r *machine.Entry) {
	for _, b := range e.Changes(e.table.Types()) {
		r.Add(e.table.ID, b)
	}
}
