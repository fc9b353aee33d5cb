package txn

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/quota"
)

// MaxMemoryBytes is the usual value of Workspace.SpillBytes.
const MaxMemoryBytes = 8 << 20

const (
	// commitCopies is how many times a commit from memory holds its rows: in the log, as batches and for the journal.
	commitCopies = 3
	// checkBytes is roughly what it costs such a commit to check one row's key.
	checkBytes = 160
)

// A Workspace is where one session keeps its lists of rows. It holds them in
// memory while they are small, and otherwise spills the largest to disk.
type Workspace struct {
	Store *storage.Store
	// Claim is the session's part of the memory that all sessions share.
	Claim *quota.Claim
	// SpillBytes is the most that the rows in memory may take, however much the claim could spare.
	SpillBytes int64

	lists []*RowList
	// inMemory is the sum over the lists.
	inMemory footprint
}

// A footprint measures rows that are in memory.
type footprint struct{ rows, bytes int }

func (f *footprint) add(rows, bytes int) {
	f.rows += rows
	f.bytes += bytes
}

// peak estimates the memory that the rows need at most, which is during their commit.
func (f *footprint) peak() int64 { return int64(commitCopies*f.bytes + checkBytes*f.rows) }

// NewList returns an empty list of rows, which the caller must close.
func (w *Workspace) NewList(types []sql.Type) *RowList {
	l := &RowList{workspace: w, types: types}
	w.lists = append(w.lists, l)
	return l
}

// forget takes a closed list out of the workspace.
func (w *Workspace) forget(l *RowList) {
	w.lists = slices.DeleteFunc(w.lists, func(other *RowList) bool { return other == l })
}

// relieve spills lists until the rest may stay in memory.
func (w *Workspace) relieve() error {
	for int64(w.inMemory.bytes) > w.SpillBytes || !w.claim() {
		largest := slices.MaxFunc(w.lists, func(a, b *RowList) int { return cmp.Compare(a.inMemory.peak(), b.inMemory.peak()) })
		if err := largest.spill(); err != nil {
			return err
		}
	}
	return nil
}

// claim grows the claim to cover the rows in memory, and reports whether it could.
func (w *Workspace) claim() bool {
	missing := w.inMemory.peak() - w.Claim.Held()
	return missing <= 0 || w.Claim.Spare(missing)
}

// shrinkClaim gives back what the rows in memory no longer need. A claim can
// only be released whole. If another session takes the memory in between, the
// next call of relieve spills.
func (w *Workspace) shrinkClaim() {
	w.Claim.Release()
	w.claim()
}
