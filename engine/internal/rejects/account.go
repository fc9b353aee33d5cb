// Package rejects keeps the logs of input that was left out: dead letters and late rows.
//
//	account.go    what each owner has in the logs, and their bounds
//	laterows.go   the rows of weir.late_rows
//	omissions.go  counts of all that this process has left out
package rejects

import (
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/storage"
)

// Each source's or view's part of a log is bounded by size and age.
const (
	MaxLogBytes = 16 << 20
	maxLogAge   = 7 * 24 * time.Hour
	// logRowBytes is what a row counts for beside its text.
	logRowBytes = 64
)

// An Account is what a checkpoint keeps of an object's part in the logs.
type Account struct {
	// Logged gives the bytes that the object's rows take in each log.
	Logged map[catalog.ID]int64 `json:"logged,omitempty"`
	// Undecoded counts the messages that have become dead letters.
	Undecoded int64 `json:"undecoded,omitempty"`
	// LeftOut counts the rows that a view has had in the log of late rows.
	LeftOut int64 `json:"leftOut,omitempty"`
	// Late counts the rows of a source or table that views have left out, once for each view.
	Late int64 `json:"late,omitempty"`
}

// Charge counts one change of a log against the account.
func (a *Account) Charge(log catalog.ID, b *changelog.Batch, row int) {
	if a.Logged == nil {
		a.Logged = map[catalog.ID]int64{}
	}
	weight := b.Weights[row]
	a.Logged[log] += weight * rowSize(b, row)
	if log == systable.DeadLetters.ID && weight > 0 {
		a.Undecoded += weight
	}
}

func rowSize(b *changelog.Batch, row int) int64 {
	size := logRowBytes
	for _, v := range b.Columns {
		if !v.IsWord() {
			size += len(v.Bytes(row))
		}
	}
	return int64(size)
}

// Trim passes on the retractions of an owner's rows that are past a log's bounds. A large excess takes several calls.
func (a *Account) Trim(rows *storage.Snapshot, log, owner catalog.ID, now int64, emit func(*changelog.Batch)) error {
	excess, oldest := min(a.Logged[log]-MaxLogBytes, 2*MaxLogBytes), now-maxLogAge.Microseconds()
	return systable.RetractWhile(rows, log, systable.OwnedBy(owner), emit, func(b *changelog.Batch, row int) bool {
		over := excess > 0
		excess -= rowSize(b, row)
		return over || b.Columns[systable.LogTimeColumn].Words[row] < oldest
	})
}
