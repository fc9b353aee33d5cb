package rowlock

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/sql/parser"
)

// uniqueColumns returns the columns of a table's unique keys, which are what FOR KEY SHARE keeps as they are.
func uniqueColumns(c *catalog.Catalog, table *catalog.Object) []int {
	columns := slices.Clone(table.Key)
	for _, index := range c.Indexes(table.ID) {
		if index.Unique && !index.IsComputed() {
			columns = append(columns, index.Key...)
		}
	}
	return slices.DeleteFunc(columns, func(position int) bool { return position >= len(table.Columns) }) // c may be newer than table
}

// replacedRows returns the locks that some changes would take in PostgreSQL, for the rows that pass a filter. That
// is FOR NO KEY UPDATE of a row that is put back with the same unique keys, and FOR UPDATE of any other that is removed.
func (h *Holder) replacedRows(ctx context.Context, changes txn.Span, filter func(row) bool) ([]request, error) {
	c, err := h.Catalog()
	if err != nil {
		return nil, err
	}
	type removal struct {
		request int
		unique  string
	}
	var (
		requests []request
		key      []byte
	)
	table, removed := changes.Table, map[string]removal{}
	unique := uniqueColumns(c, table)
	err = changes.EachRow(ctx, func(b *changelog.Batch, i int) {
		key = changelog.AppendKey(key[:0], b, table.Key, i)
		first, known := removed[string(key)]
		switch removes := b.Weights[i] < 0; {
		case known && removes:
			requests[first.request].strength = parser.ForUpdate
		case known && first.unique == string(changelog.AppendKey(nil, b, unique, i)):
			requests[first.request].strength = parser.ForNoKeyUpdate
		case removes && filter(row{table.ID, string(key)}):
			r := row{table.ID, string(key)}
			removed[r.key] = removal{len(requests), string(changelog.AppendKey(nil, b, unique, i))}
			requests = append(requests, request{r, parser.ForUpdate})
		}
	})
	return requests, err
}

// standingOf reports whether the transaction has locked all the rows that some changes replace, and lists those in whose way another stands.
func (h *Holder) standingOf(ctx context.Context, changes txn.Span) (allHeld bool, needed []request, _ error) {
	if !h.Manager.hasLocks(changes.Table.ID) {
		return false, nil, nil
	}
	allHeld = true
	requests, err := h.replacedRows(ctx, changes, func(r row) bool {
		locked := h.Manager.isLocked(r)
		allHeld = allHeld && locked
		return locked
	})
	for _, r := range requests {
		held, blocked := h.standing(r)
		allHeld = allHeld && held
		if blocked {
			needed = append(needed, r)
		}
	}
	return allHeld, needed, err
}

// isLocked reports whether anyone has locked a row.
func (m *Manager) isLocked(r row) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.find(r) != nil
}

// hasLocks reports whether anyone has locked a row of a table.
func (m *Manager) hasLocks(table catalog.ID) bool {
	if m.count.Load() == 0 {
		return false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.tables[table]) > 0
}
