// Package rowlock holds the locks that FOR UPDATE and its kin take on rows.
//
// A write takes no lock itself. Its commit looks at the locks of the rows that it replaces, if there are any,
// and is listed until it is visible. So a commit that starts after a row is locked sees the lock, and
// a statement that has locked a row can wait for the commits that started before. The statement then
// knows that the row will stay as the newest epoch has it. If it has read another version, it runs again.
//
// Nothing here is known to the loop, so sources and views never wait for a row.
//
// Read it in this order:
//
//	manager.go    who holds and who awaits each lock
//	holder.go     a transaction's locks, and its waits
//	written.go    the locks that writes conflict with
//	pending.go    the locks that uncommitted writes are given
//	commit.go     what a commit does about them
//	statement.go  what a statement does
//	reliance.go   what becomes of a holder whose table is dropped or stored anew
package rowlock

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql/parser"
)

// A Manager has the row locks of all sessions. The zero value is ready.
type Manager struct {
	// count is the number of rows that are locked, and listed that of the writes in pending. They change under mu, and may be read without.
	count, listed atomic.Int64

	mu sync.Mutex
	// tables has, by encoded key, the lock of each row that someone holds.
	tables map[catalog.ID]map[string]*lock
	// pending has, in order, the uncommitted writes to each table that have not been given their locks.
	pending map[catalog.ID][]*pendingWrite
	// commits holds those that have looked at the locks, and are not yet visible.
	commits map[*commit]bool
}

// A row is a key of a table.
type row struct {
	table catalog.ID
	key   string
}

// A request asks for a row's lock.
type request struct {
	row
	strength parser.LockStrength
}

// compareRequests orders requests by table and key, and those for one row by falling strength.
func compareRequests(a, b request) int {
	return cmp.Or(cmp.Compare(a.table, b.table), cmp.Compare(a.key, b.key), cmp.Compare(b.strength, a.strength))
}

type lock struct {
	row
	grants []grant
	// queue lists the waiters in order of arrival.
	queue []*waiter
}

type grant struct {
	holder   *Holder
	strength parser.LockStrength
	// write is nil for a lock that the transaction has asked for.
	write *pendingWrite
}

// A waiter is a grant that has yet to be made. Making it closes granted.
type waiter struct {
	grant
	lock    *lock
	granted chan struct{}
}

// conflicts reports whether two transactions cannot lock one row with these strengths.
func conflicts(a, b parser.LockStrength) bool {
	weaker, stronger := min(a, b), max(a, b)
	return stronger == parser.ForUpdate || stronger == parser.ForNoKeyUpdate && weaker != parser.ForKeyShare
}

// The functions below are for a caller that holds mu.

// find returns the lock of a row, or nil if nobody holds it.
func (m *Manager) find(r row) *lock { return m.tables[r.table][r.key] }

// create adds the lock of a row, which the caller must grant.
func (m *Manager) create(r row) *lock {
	if m.tables == nil {
		m.tables = map[catalog.ID]map[string]*lock{}
	}
	if m.tables[r.table] == nil {
		m.tables[r.table] = map[string]*lock{}
	}
	l := &lock{row: r}
	m.tables[r.table][r.key] = l
	m.count.Add(1)
	return l
}

// heldBy returns the strength with which a transaction has taken l, or zero. l may be nil.
func (l *lock) heldBy(h *Holder) parser.LockStrength {
	if l == nil {
		return 0
	}
	for _, g := range l.grants {
		if g.holder == h && g.write == nil {
			return g.strength
		}
	}
	return 0
}

// blocks reports whether another transaction's grant stands in the way of one. l may be nil.
func (l *lock) blocks(wanted grant) bool {
	return l != nil && slices.ContainsFunc(l.grants, func(g grant) bool { return l.isInWay(g, wanted) })
}

// isInWay reports whether one of l's grants keeps another from being made.
// Two transactions that have both replaced the row do not wait for each other: the first to commit wins.
func (l *lock) isInWay(g, wanted grant) bool {
	if g.holder == wanted.holder || !conflicts(g.strength, wanted.strength) {
		return false
	}
	return g.write == nil || l.writtenBy(wanted.holder) == 0
}

// set replaces a transaction's grant. A strength of zero removes it.
func (l *lock) set(g grant) {
	l.grants = slices.DeleteFunc(l.grants, func(old grant) bool { return old.holder == g.holder && old.write == g.write })
	if g.strength != 0 {
		l.grants = append(l.grants, g)
	}
}

// weaken lowers or removes a grant, and passes the lock to the waiters that this makes way for.
func (m *Manager) weaken(l *lock, g grant) {
	l.set(g)
	var remaining []*waiter
	for _, w := range l.queue {
		if l.blocks(w.grant) {
			remaining = append(remaining, w)
			continue
		}
		l.set(w.grant)
		w.holder.waiting = nil
		close(w.granted)
	}
	l.queue = remaining
	if len(l.grants) > 0 {
		return
	}
	delete(m.tables[l.table], l.key)
	m.count.Add(-1)
	if len(m.tables[l.table]) == 0 {
		delete(m.tables, l.table)
	}
}

// waitsFor reports whether a waiter waits for a transaction, directly or through others. seen holds those that have been followed.
func (w *waiter) waitsFor(h *Holder, seen map[*Holder]bool) bool {
	for _, g := range w.lock.grants {
		if !w.lock.isInWay(g, w.grant) || seen[g.holder] {
			continue
		}
		seen[g.holder] = true
		if next := g.holder.waiting; g.holder == h || next != nil && next.waitsFor(h, seen) {
			return true
		}
	}
	return false
}
