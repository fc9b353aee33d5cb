package rowlock

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/txn"
)

// A lock names its row by the table's id. A table that is stored anew has another id, and so no locks.
// Whoever stores it anew does not wait for the holders, whose commits may be waiting for the table. They fail instead.

// A reliance says that a statement which has ended has locked rows of a table.
type reliance struct {
	table *catalog.Object
	// taken is what Taken returned at the end of the first such statement.
	taken int
}

// Keep notes that the transaction relies on the locks of a settled run until it has committed.
func (s *Statement) Keep() {
	h := s.Holder
	for id := range s.relied {
		// No other transaction can change a table that has yet to be committed.
		table := s.Scope.Snapshot.Catalog.Get(id)
		known := slices.ContainsFunc(h.reliances, func(r reliance) bool { return r.table.ID == id })
		if table != nil && !known {
			h.reliances = append(h.reliances, reliance{table, h.Taken()})
		}
	}
}

// Relies reports whether Check has anything to look at.
func (h *Holder) Relies() bool { return len(h.reliances) > 0 }

// Check fails if a committed catalog lacks a table on whose row locks the transaction relies.
func (h *Holder) Check(committed *catalog.Catalog) error { return check(h.reliances, committed) }

// Condition returns a Check of the present locks that any goroutine may call, or nil if there is nothing to check.
func (h *Holder) Condition() func(committed *catalog.Catalog) error {
	if !h.Relies() {
		return nil
	}
	reliances := slices.Clone(h.reliances)
	return func(committed *catalog.Catalog) error { return check(reliances, committed) }
}

func check(reliances []reliance, committed *catalog.Catalog) error {
	for _, r := range reliances {
		if committed.Get(r.table.ID) == nil {
			return txn.ErrChanged(r.table)
		}
	}
	return nil
}

// StopRelying notes that all which the transaction has done under its locks is committed, or has been given up.
func (h *Holder) StopRelying() { h.reliances = nil }
