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
	"iter"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/spread"
	"github.com/weirdb/weir/storage"
)

// An Edit is a key's encoded row before the step and now. Nil is none.
type Edit struct{ Before, After []byte }

// SameRow compares two encoded rows, either of which may be none. A row of nothing but NULLs is empty, and is not none.
func SameRow(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// Edits has an Edit for each key that a step has met.
type Edits struct {
	// find is nil if no row is stored.
	find    Find
	workers int
	// keys numbers the keys in the order in which they were met, and all has their edits. The first loaded of those have their stored rows.
	keys   changelog.KeyIndex
	all    []*Edit
	loaded int
	// spare holds edits that are not in use yet.
	spare   []Edit
	numbers []int32 // scratch
}

// workerKeys is the least number of keys that are worth another worker.
const workerKeys = 2 * changelog.BatchRows

// New returns the edits of a relation whose rows a finder has. That is nil if it has none.
func New(stored *storage.Finder, workers int) *Edits {
	if stored == nil {
		return Over(nil, workers)
	}
	return Over(stored.Find, workers)
}

// A Find looks rows up as a storage.Finder does. Several workers may call it at once.
type Find func(n int, key func(i int) []byte, found storage.Found) error

// Over is New for rows that a function finds.
func Over(find Find, workers int) *Edits { return &Edits{find: find, workers: workers} }

// Reserve makes room for n more keys.
func (e *Edits) Reserve(n int) {
	e.keys.Reserve(n)
	e.all = slices.Grow(e.all, n)
}

// Want returns a key's edit, which may be used only after Load.
func (e *Edits) Want(key []byte) *Edit {
	number, _ := e.keys.Add(key)
	e.addEdits()
	return e.all[number]
}

// WantAll is Want for a batch's n keys.
func (e *Edits) WantAll(keys *changelog.Keys, n int) []*Edit {
	e.numbers = slices.Grow(e.numbers[:0], n)[:n]
	e.keys.AddAll(keys, e.numbers)
	e.addEdits()
	edits := make([]*Edit, n)
	for row, number := range e.numbers {
		edits[row] = e.all[number]
	}
	return edits
}

// addEdits gives each new key its edit.
func (e *Edits) addEdits() {
	for len(e.all) < e.keys.Len() {
		if len(e.spare) == 0 {
			e.spare = make([]Edit, min(e.keys.Len(), changelog.BatchRows))
		}
		e.all, e.spare = append(e.all, &e.spare[0]), e.spare[1:]
	}
}

// Load reads the stored rows of all keys that have been wanted.
func (e *Edits) Load() error {
	first, wanted := e.loaded, e.all[e.loaded:]
	e.loaded = len(e.all)
	if len(wanted) == 0 || e.find == nil {
		return nil
	}
	return spread.Over(len(wanted), workerKeys, e.workers, func(from, to int) error {
		var rows Arena
		part := wanted[from:to]
		return e.find(len(part), func(i int) []byte { return e.keys.Key(first + from + i) }, func(i int, row []byte) error {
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

// All yields each key that has been wanted, with its edit.
func (e *Edits) All() iter.Seq2[[]byte, *Edit] {
	return func(yield func([]byte, *Edit) bool) {
		for number, edit := range e.all {
			if !yield(e.keys.Key(number), edit) {
				return
			}
		}
	}
}

// Truncate forgets the edits and the stored rows.
func (e *Edits) Truncate() { *e = Edits{workers: e.workers} }
