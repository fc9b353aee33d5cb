package rowlock

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/sql/parser"
)

// A write in a transaction block must keep FOR UPDATE from its rows, but few tables are ever locked in. So the write only
// lists a copy of its keys with the manager. The first transaction to ask for a lock in that table turns them into grants.
//
// The write is listed before it looks at the locks, and a request looks at the list under the mutex that guards its grant. So one sees the other.

// maxPendingBytes bounds the keys that a transaction may have listed, as maxLockedChanges does their number.
const maxPendingBytes = 1 << 20

// A pendingWrite stands for the rows of one table that a statement has replaced, in a transaction that has yet to commit.
type pendingWrite struct {
	holder *Holder
	table  *catalog.Object
	// changes has only the columns of uniqueColumns.
	changes *changelog.Batch

	// granted says that it has left the manager's list, and locks has its grants since. The manager's mutex guards both.
	granted bool
	locks   []*lock
}

// A pendingTotal sums up a transaction's pending writes.
type pendingTotal struct{ writes, changes, bytes int }

func (t *pendingTotal) add(w *pendingWrite, sign int) {
	t.writes += sign
	t.changes += sign * w.changes.Len()
	t.bytes += sign * w.changes.Size()
}

// listWrite makes some changes a pending write, unless the transaction has too many of those. c has the indexes of their table.
func (h *Holder) listWrite(ctx context.Context, c *catalog.Catalog, changes txn.Span) error {
	if h.pending.changes+changes.Len() > maxLockedChanges {
		return nil
	}
	keys, err := changes.Columns(ctx, uniqueColumns(c, changes.Table), maxPendingBytes-h.pending.bytes)
	if keys == nil || !keys.Retracts() {
		return err
	}
	w := &pendingWrite{holder: h, table: changes.Table, changes: keys}
	h.taken = append(h.taken, taking{write: w})
	h.pending.add(w, +1)

	m := h.Manager
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.pending == nil {
		m.pending = map[catalog.ID][]*pendingWrite{}
	}
	m.pending[w.table.ID] = append(m.pending[w.table.ID], w)
	m.listed.Add(1)
	return nil
}

// requests returns the locks that the write stands for.
func (w *pendingWrite) requests() []request {
	positions := make([]int, len(w.changes.Columns))
	for i := range positions {
		positions[i] = i
	}
	found := newReplacedRows(w.table.ID, positions[:len(w.table.Key)], positions, anyRow)
	for i := range w.changes.Len() {
		found.add(w.changes, i)
	}
	return found.requests
}

// The functions below are for a caller that holds the manager's mutex.

// grantPending gives the pending writes of a table their locks. Two that have replaced one row both get it.
func (m *Manager) grantPending(table catalog.ID) {
	writes := m.pending[table]
	for _, w := range writes {
		w.granted = true
		for _, r := range w.requests() {
			l := m.find(r.row)
			if l == nil {
				l = m.create(r.row)
			}
			// The grant of an earlier write lasts at least as long.
			if l.writtenBy(w.holder) < r.strength {
				l.set(grant{holder: w.holder, strength: r.strength, write: w})
				w.locks = append(w.locks, l)
			}
		}
	}
	delete(m.pending, table)
	m.listed.Add(-int64(len(writes)))
}

// withdraw ends a pending write.
func (m *Manager) withdraw(w *pendingWrite) {
	for _, l := range w.locks {
		m.weaken(l, grant{holder: w.holder, write: w})
	}
	if w.granted {
		return
	}
	// A transaction withdraws its latest write first, so the search is short from the end.
	listed := m.pending[w.table.ID]
	i := len(listed) - 1
	for listed[i] != w {
		i--
	}
	m.pending[w.table.ID] = slices.Delete(listed, i, i+1)
	if len(listed) == 1 {
		delete(m.pending, w.table.ID)
	}
	m.listed.Add(-1)
}

// writtenBy returns the strength with which a transaction's pending writes hold l, or zero.
func (l *lock) writtenBy(h *Holder) (strength parser.LockStrength) {
	for _, g := range l.grants {
		if g.holder == h && g.write != nil {
			strength = max(strength, g.strength)
		}
	}
	return strength
}
