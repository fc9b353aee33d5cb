package upsert

import (
	"bytes"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// rowEdits holds what one step does to the rows of a table, by key, over the rows that are stored.
type rowEdits struct {
	rows  *storage.Snapshot
	table *catalog.Object
	// touched holds the keys that the step has met, and order lists them.
	touched map[string]*rowEdit
	order   []*rowEdit
	// truncated says that the step retracts every stored row, and so no key has one.
	truncated bool
	scratch   *changelog.Batch
}

// A rowEdit is a key's encoded row before the step and now. Nil is none.
type rowEdit struct{ before, after []byte }

// sameRow compares two encoded rows, either of which may be none. A row of nothing but NULLs is empty, and is not none.
func sameRow(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

func newRowEdits(rows *storage.Snapshot, table *catalog.Object) *rowEdits {
	return &rowEdits{rows: rows, table: table, touched: map[string]*rowEdit{}, scratch: changelog.NewBatch(table.Types(), 1)}
}

// find returns a key's edit, whose after the caller may set.
func (e *rowEdits) find(key []byte) (*rowEdit, error) {
	if edit := e.touched[string(key)]; edit != nil {
		return edit, nil
	}
	e.scratch.Reset()
	if !e.truncated {
		if err := e.rows.Find(e.table.ID, key, e.scratch); err != nil {
			return nil, err
		}
	}
	edit := &rowEdit{}
	if e.scratch.Len() > 0 {
		edit.before = changelog.AppendRow([]byte{}, e.scratch.Columns, 0)
		edit.after = edit.before
	}
	e.touched[string(key)], e.order = edit, append(e.order, edit)
	return edit, nil
}

// encode returns the stored form of a row of the table.
func (e *rowEdits) encode(values ...sql.Value) []byte {
	e.scratch.Reset()
	e.scratch.AppendValues(1, values...)
	return changelog.AppendRow([]byte{}, e.scratch.Columns, 0)
}

func (e *rowEdits) truncate() {
	clear(e.touched)
	e.order, e.truncated = nil, true
}

// addTo adds to r the net changes since the step began or, if it truncated, since then.
func (e *rowEdits) addTo(r *machine.Entry) {
	if len(e.order) == 0 {
		return
	}
	b := e.scratch.Empty(0)
	for _, edit := range e.order {
		if sameRow(edit.before, edit.after) {
			continue
		}
		if edit.before != nil {
			b.AppendEncoded(edit.before, -1)
		}
		if edit.after != nil {
			b.AppendEncoded(edit.after, +1)
		}
		if b.Len() >= changelog.BatchRows {
			r.Add(e.table.ID, b)
			b = b.Empty(changelog.BatchRows)
		}
	}
	r.Add(e.table.ID, b)
}
