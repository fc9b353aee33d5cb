package keyed

import (
	"math/bits"
	"slices"
)

// Words is a changelog.KeyIndex of integers that are all known at once. It is then only read, by any number of goroutines.
type Words struct {
	// If the keys lie close together, dense holds at each key's distance from least one more than its number.
	dense []int32
	least int64
	// Otherwise slots is a hash table, which a key's hash leads into after a shift.
	slots []wordSlot
	shift uint
	count int32
}

type wordSlot struct {
	key int64
	// number is one more than the key's, and zero in an empty slot.
	number int32
}

// WordBytes is the most memory that Words takes for each key, beyond a few pages.
const WordBytes = 64

// NewWords numbers the distinct keys, and writes each key's number to numbers.
func NewWords(keys []int64, numbers []int32) *Words {
	if len(keys) > 0 {
		least := slices.Min(keys)
		if span := uint64(slices.Max(keys) - least); span < uint64(len(keys))*WordBytes/4+1<<12 {
			w := &Words{dense: make([]int32, span+1), least: least}
			for i, key := range keys {
				numbers[i] = w.number(&w.dense[key-least])
			}
			return w
		}
	}
	// Few keys get a table that is nearly empty, in which a miss seldom looks at a second slot.
	width := bits.Len(uint(max(2*len(keys), min(8*len(keys), 1<<14))))
	w := &Words{slots: make([]wordSlot, 1<<width), shift: uint(64 - width)}
	for i, key := range keys {
		slot := w.slot(key)
		slot.key, numbers[i] = key, w.number(&slot.number)
	}
	return w
}

// number returns the number in a cell, which gets the next if it is empty.
func (w *Words) number(cell *int32) int32 {
	if *cell == 0 {
		w.count++
		*cell = w.count
	}
	return *cell - 1
}

// slot returns the slot that holds a key, or the empty one that would.
func (w *Words) slot(key int64) *wordSlot {
	high, low := bits.Mul64(uint64(key), 0x9e3779b97f4a7c15)
	for at := (high ^ low) * 0xd6e8feb86659fd93 >> w.shift; ; at = (at + 1) & uint64(len(w.slots)-1) {
		if slot := &w.slots[at]; slot.number == 0 || slot.key == key {
			return slot
		}
	}
}

// Len returns the number of distinct keys.
func (w *Words) Len() int { return int(w.count) }

// Find writes each key's number to numbers, or -1 if it has none.
func (w *Words) Find(keys []int64, numbers []int32) {
	if w.dense == nil {
		for i, key := range keys {
			numbers[i] = w.slot(key).number - 1
		}
		return
	}
	for i, key := range keys {
		numbers[i] = -1
		if at := uint64(key - w.least); at < uint64(len(w.dense)) {
			numbers[i] = w.dense[at] - 1
		}
	}
}
