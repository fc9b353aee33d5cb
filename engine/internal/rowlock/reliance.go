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

// Keep notes that the transaction goes on after a settled run, and relies on its locks.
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
func (h *Holder) Check(committed *catalog.Catalog) error {
	for _, r := range h.reliances {
		if committed.Get(r.table.ID) == nil {
			return txn.ErrChanged(r.table)
		}
	}
	return nil
}

// Landed notes that all which the transaction has done under its locks is committed.
func (h *Holder) Landed() { h.reliances = nil }
