package rowlock

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/sql/parser"
)

// uniqueColumns returns the columns of a table's unique keys, which are what FOR KEY SHARE keeps as they are. Its own key comes first.
func uniqueColumns(c *catalog.Catalog, table *catalog.Object) []int {
	columns := slices.Clone(table.Key)
	for _, index := range c.Indexes(table.ID) {
		if index.Unique && !index.IsComputed() {
			columns = append(columns, index.Key...)
		}
	}
	return slices.DeleteFunc(columns, func(position int) bool { return position >= len(table.Columns) }) // c may be newer than table
}

// replacedRows gathers the locks that a table's changes would take in PostgreSQL, for the rows that pass a filter. That
// is FOR NO KEY UPDATE of a row that is put back with the same unique keys, and FOR UPDATE of any other that is removed.
type replacedRows struct {
	table catalog.ID
	// key and unique say where the changes have the table's key, and its uniqueColumns.
	key, unique []int
	filter      func(row) bool

	requests []request
	removed  map[string]removal
	encoded  []byte
}

// A removal is the place of a row among the requests, and the unique keys that it had.
type removal struct {
	request int
	unique  string
}

func newReplacedRows(table catalog.ID, key, unique []int, filter func(row) bool) *replacedRows {
	return &replacedRows{table: table, key: key, unique: unique, filter: filter, removed: map[string]removal{}}
}

func anyRow(row) bool { return true }

// add takes the next change.
func (r *replacedRows) add(b *changelog.Batch, i int) {
	r.encoded = changelog.AppendKey(r.encoded[:0], b, r.key, i)
	first, known := r.removed[string(r.encoded)]
	switch removes := b.Weights[i] < 0; {
	case known && removes:
		r.requests[first.request].strength = parser.ForUpdate
	case known && first.unique == string(changelog.AppendKey(nil, b, r.unique, i)):
		r.requests[first.request].strength = parser.ForNoKeyUpdate
	case removes && r.filter(row{r.table, string(r.encoded)}):
		replaced := row{r.table, string(r.encoded)}
		r.removed[replaced.key] = removal{len(r.requests), string(changelog.AppendKey(nil, b, r.unique, i))}
		r.requests = append(r.requests, request{replaced, parser.ForUpdate})
	}
}

// locksFor returns the locks of the rows that some changes replace, and that pass a filter.
func (h *Holder) locksFor(ctx context.Context, changes txn.Span, filter func(row) bool) ([]request, error) {
	c, err := h.Catalog()
	if err != nil {
		return nil, err
	}
	table := changes.Table
	found := newReplacedRows(table.ID, table.Key, uniqueColumns(c, table), filter)
	err = changes.EachRow(ctx, found.add)
	return found.requests, err
}

// standingOf reports whether the transaction has locked all the rows that some changes replace, and lists those in whose way another stands.
func (h *Holder) standingOf(ctx context.Context, changes txn.Span) (allHeld bool, needed []request, _ error) {
	if !h.Manager.hasLocks(changes.Table.ID) {
		return false, nil, nil
	}
	allHeld = true
	requests, err := h.locksFor(ctx, changes, func(r row) bool {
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
