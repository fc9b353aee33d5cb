// Package keyed numbers the keys that an operator meets within one step.
package keyed

import (
	"bytes"

	"github.com/weirdb/weir/changelog"
)

// An Index gives each distinct key the next number from zero. It holds no
// pointers, and keeps its memory from step to step. The zero value is ready.
type Index struct {
	// A slot holds a key's hash in its high half and one more than its number in the low.
	slots []uint64
	data  []byte
	ends  []int
}

// Len returns the number of keys.
func (x *Index) Len() int { return len(x.ends) }

// Size returns the bytes that the keys occupy.
func (x *Index) Size() int { return len(x.data) + 24*len(x.ends) }

// Key returns the key with the given number.
func (x *Index) Key(number int) []byte {
	start := 0
	if number > 0 {
		start = x.ends[number-1]
	}
	return x.data[start:x.ends[number]:x.ends[number]]
}

// Add returns a key's number, and whether the key is new.
func (x *Index) Add(key []byte) (number int, added bool) {
	if 2*len(x.ends) >= len(x.slots) {
		x.grow()
	}
	hash, mask := changelog.Hash(key)>>32, uint64(len(x.slots)-1)
	for at := hash & mask; ; at = (at + 1) & mask {
		slot := x.slots[at]
		if slot == 0 {
			x.data = append(x.data, key...)
			x.ends = append(x.ends, len(x.data))
			x.slots[at] = hash<<32 | uint64(len(x.ends))
			return len(x.ends) - 1, true
		}
		if number := int(uint32(slot)) - 1; slot>>32 == hash && bytes.Equal(x.Key(number), key) {
			return number, false
		}
	}
}

// Find returns a key's number, or -1 if it has none. It changes nothing.
func (x *Index) Find(key []byte) int {
	if len(x.ends) == 0 {
		return -1
	}
	hash, mask := changelog.Hash(key)>>32, uint64(len(x.slots)-1)
	for at := hash & mask; x.slots[at] != 0; at = (at + 1) & mask {
		if number := int(uint32(x.slots[at])) - 1; x.slots[at]>>32 == hash && bytes.Equal(x.Key(number), key) {
			return number
		}
	}
	return -1
}

func (x *Index) grow() {
	old := x.slots
	x.slots = make([]uint64, max(8, 4*len(old)))
	mask := uint64(len(x.slots) - 1)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		at := slot >> 32 & mask
		for x.slots[at] != 0 {
			at = (at + 1) & mask
		}
		x.slots[at] = slot
	}
}

// Reset forgets every key, in time that follows their number.
func (x *Index) Reset() {
	if len(x.slots) > 64 && len(x.slots) > 128*len(x.ends) {
		x.slots = nil
	}
	clear(x.slots)
	x.data, x.ends = x.data[:0], x.ends[:0]
}
