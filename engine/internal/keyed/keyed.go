// Package keyed holds what one step does to the rows of a relation, by unique key, over the rows that are stored.
//
// Upserts and commit checks take their keys one after another, since each may depend on those before.
// The costly parts around that, which are reading the stored rows and making batches of the changes, run on all workers.
//
//	keyed.go    the edits, and the reading of stored rows
//	changes.go  the net changes as batches
//	arena.go    the memory of keys and rows
package keyed

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/spread"
	"github.com/weirdb/weir/storage"
)

// An Edit is a key's encoded row before the step and now. Nil is none.
type Edit struct {
	key           []byte
	Before, After []byte
}

// SameRow compares two encoded rows, either of which may be none. A row of nothing but NULLs is empty, and is not none.
func SameRow(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// Edits has an Edit for each key that a step has met.
type Edits struct {
	// stored is nil if no row is.
	stored  *storage.Finder
	workers int
	// all lists the edits in the order in which they were met. The first loaded of them have their stored rows.
	all    []*Edit
	loaded int
	// slots is a hash table with linear probing. A slot has the high half of a key's hash, and one more than its edit's index.
	slots []uint64
	// spare holds edits that are not in use yet.
	spare []Edit
	keys  Arena
}

// workerKeys is the least number of keys that are worth another worker.
const workerKeys = 2 * changelog.BatchRows

// The seed decides only where a key sits in memory, never an order that is seen.
var seed = maphash.MakeSeed()

// New returns the edits of a relation whose rows a finder has. That is nil if it has none.
func New(stored *storage.Finder, workers int) *Edits { return &Edits{stored: stored, workers: workers} }

// Reserve makes room for n more keys.
func (e *Edits) Reserve(n int) {
	size := max(len(e.slots), 4)
	for size < 2*(len(e.all)+n) {
		size *= 2
	}
	if size == len(e.slots) {
		return
	}
	old, mask := e.slots, uint64(size-1)
	e.slots = make([]uint64, size)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		at := slot >> 32 & mask
		for e.slots[at] != 0 {
			at = (at + 1) & mask
		}
		e.slots[at] = slot
	}
	e.all = slices.Grow(e.all, size/2-len(e.all))
}

// Want returns a key's edit, which may be used only after Load.
func (e *Edits) Want(key []byte) *Edit {
	if 2*len(e.all) >= len(e.slots) {
		e.Reserve(1)
	}
	hash, mask := maphash.Bytes(seed, key)>>32, uint64(len(e.slots)-1)
	at := hash & mask
	for ; e.slots[at] != 0; at = (at + 1) & mask {
		if slot := e.slots[at]; slot>>32 == hash && bytes.Equal(e.all[uint32(slot)-1].key, key) {
			return e.all[uint32(slot)-1]
		}
	}
	if len(e.spare) == 0 {
		e.spare = make([]Edit, min(len(e.all)+1, changelog.BatchRows))
	}
	edit := &e.spare[0]
	edit.key, e.spare = e.keys.Copy(key), e.spare[1:]
	e.all = append(e.all, edit)
	e.slots[at] = hash<<32 | uint64(len(e.all))
	return edit
}

// Load reads the stored rows of all keys that have been wanted.
func (e *Edits) Load() error {
	wanted := e.all[e.loaded:]
	e.loaded = len(e.all)
	if len(wanted) == 0 || e.stored == nil {
		return nil
	}
	return spread.Over(len(wanted), workerKeys, e.workers, func(from, to int) error {
		var rows Arena
		part := wanted[from:to]
		return e.stored.Find(len(part), func(i int) []byte { return part[i].key }, func(i int, row []byte) error {
			part[i].Before = rows.Copy(row)
			part[i].After = part[i].Before
			return nil
		})
	})
}

// Find returns a key's edit, whose After the caller may set.
func (e *Edits) Find(key []byte) (*Edit, error) {
	edit := e.Want(key)
	return edit, e.Load()
}

// Truncate forgets the edits and the stored rows.
func (e *Edits) Truncate() { *e = Edits{workers: e.workers} }
