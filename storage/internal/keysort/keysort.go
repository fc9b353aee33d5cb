// Package keysort sorts references to byte strings.
//
// A comparison sort would follow two references, and miss the processor's
// cache twice, for every comparison. This one copies seven bytes of each key
// into a word, sorts the words by radix, and goes deeper only where they tie.
package keysort

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// An Item stands for one key.
type Item struct {
	// Ref is the caller's name for the key.
	Ref  uint64
	word uint64
}

const (
	wordBytes = 7
	// insertionLimit is the length up to which insertion beats a radix pass.
	insertionLimit = 24
	// maxSharedBytes bounds the search for a prefix that all keys have.
	maxSharedBytes = 64
)

// Sort orders items by their keys, as bytes.Compare would.
func Sort(items []Item, key func(ref uint64) []byte) {
	if len(items) > 1 {
		s := sorter{key: key}
		s.sortFrom(items, s.sharedBytes(items))
	}
}

// sharedBytes returns the length of the prefix that all keys have. That of integer keys would fill most of the first word.
func (s *sorter) sharedBytes(items []Item) int {
	shared := s.key(items[0].Ref)
	for i := 1; i < len(items) && len(shared) > 0; i++ {
		key := s.key(items[i].Ref)
		for !bytes.HasPrefix(key, shared) {
			shared = shared[:min(len(shared)-1, maxSharedBytes)]
		}
	}
	return len(shared)
}

type sorter struct {
	key   func(ref uint64) []byte
	spare []Item
}

// word returns the first seven bytes of key, padded, and then how many there were.
func word(key []byte) uint64 {
	if len(key) > wordBytes {
		return binary.BigEndian.Uint64(key)&^0xff | wordBytes
	}
	var padded [8]byte
	padded[wordBytes] = byte(copy(padded[:], key))
	return binary.BigEndian.Uint64(padded[:])
}

// sortFrom sorts items whose keys agree up to depth.
func (s *sorter) sortFrom(items []Item, depth int) {
	for ; len(items) > 1; depth += wordBytes {
		if len(items) == 2 { // The two versions of a row that is updated may be alike for many words.
			if bytes.Compare(s.key(items[0].Ref)[depth:], s.key(items[1].Ref)[depth:]) > 0 {
				items[0], items[1] = items[1], items[0]
			}
			return
		}
		for i := range items {
			items[i].word = word(s.key(items[i].Ref)[depth:])
		}
		s.sortWords(items)
		// The largest tie is left to the loop, which bounds the recursion.
		var largest []Item
		for len(items) > 0 {
			n := 1
			for n < len(items) && items[n].word == items[0].word {
				n++
			}
			if tie := items[:n]; n > 1 && byte(tie[0].word) == wordBytes {
				if n > len(largest) {
					tie, largest = largest, tie
				}
				s.sortFrom(tie, depth+wordBytes)
			}
			items = items[n:]
		}
		items = largest
	}
}

func (s *sorter) sortWords(items []Item) {
	if len(items) <= insertionLimit {
		insertionSort(items)
		return
	}
	var differing uint64
	sorted := true
	for i := 1; i < len(items); i++ {
		differing |= items[i].word ^ items[0].word
		sorted = sorted && items[i-1].word <= items[i].word
	}
	if sorted {
		return
	}
	shift := max(bits.Len64(differing)-8, 0)
	var ends [256]int
	for _, item := range items {
		ends[byte(item.word>>shift)]++
	}
	start := 0
	for i, n := range ends {
		ends[i], start = start, start+n
	}
	s.spare = append(s.spare[:0], items...)
	for _, item := range s.spare {
		digit := byte(item.word >> shift)
		items[ends[digit]] = item
		ends[digit]++
	}
	start = 0
	for _, end := range ends {
		if end-start > 1 {
			s.sortWords(items[start:end])
		}
		start = end
	}
}

func insertionSort(items []Item) {
	for i := 1; i < len(items); i++ {
		item, j := items[i], i
		for ; j > 0 && items[j-1].word > item.word; j-- {
			items[j] = items[j-1]
		}
		items[j] = item
	}
}
