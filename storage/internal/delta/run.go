// Package delta holds weighted rows in immutable sorted runs.
//
// A relation's changes since the last checkpoint are a short list of runs. A
// step adds runs and merges some, but never alters one, so a snapshot is just
// the list; and merging cancels a row's versions, so that a read costs the same
// however many epochs have passed.
//
//	item.go      a row under its key, and the name that stands for a long row
//	run.go       sorted items in memory; build.go makes a run, and filter.go tells which keys it may have
//	merge.go     merging runs
//	sum.go       merging sources of items
//	unique.go    items on disk, where a key has one row
//	weighted.go  items on disk, where it may have many
//	position.go  finding items from the end of a range
//	upgrade.go   bringing those of format 1 up to date
package delta

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sort"
)

// A Run is a sorted list of distinct items, none of weight zero.
type Run struct {
	// data holds for each item: weight (8) | key length (4) | key | row. A long row has its name before it.
	data []byte
	// offsets has the start of each item, and the end of the last.
	offsets []uint32
	filters [len(filteredBytes)]filter
}

const itemHeader = 12

func newRun(items, size int) *Run {
	return &Run{data: make([]byte, 0, size), offsets: make([]uint32, 1, items+1)}
}

// Len returns the number of items.
func (r *Run) Len() int { return len(r.offsets) - 1 }

// Size returns the memory that the run holds, or will once it has a filter.
func (r *Run) Size() int64 { return int64(cap(r.data) + (4+filterBytesPerItem)*cap(r.offsets) + 176) }

// stored returns item i as data has it.
func (r *Run) stored(i int) []byte { return r.data[r.offsets[i]:r.offsets[i+1]] }

func weightOf(stored []byte) int64 { return int64(binary.LittleEndian.Uint64(stored)) }

func keyOf(stored []byte) []byte {
	return stored[itemHeader : itemHeader+binary.LittleEndian.Uint32(stored[8:])]
}

// sortKey returns item i's key and row as one string. Keys are prefix-free, so
// these sort as the items do.
func (r *Run) sortKey(i int) []byte { return r.data[r.offsets[i]+itemHeader : r.offsets[i+1]] }

// parse sets the item to a stored one. If that is long, it uses long to say where its row is.
func (a *Item) parse(stored []byte, weight int64, long *longRow) {
	a.Key, a.Weight = keyOf(stored), weight
	row := stored[itemHeader+len(a.Key):]
	a.identity, a.long = row, nil
	if isName(row) {
		long.bytes = row[nameBytes:]
		a.identity, a.long = row[:nameBytes], long
	}
}

func (r *Run) begin(weight int64, key []byte) {
	r.data = binary.LittleEndian.AppendUint64(r.data, uint64(weight))
	r.data = binary.LittleEndian.AppendUint32(r.data, uint32(len(key)))
	r.data = append(r.data, key...)
}

func (r *Run) end() { r.offsets = append(r.offsets, uint32(len(r.data))) }

// add appends a stored item with another weight, unless that is zero.
func (r *Run) add(stored []byte, weight int64) {
	if weight == 0 {
		return
	}
	start := len(r.data)
	r.data = append(r.data, stored...)
	binary.LittleEndian.PutUint64(r.data[start:], uint64(weight))
	r.end()
}

// trimmed returns the run, or a copy if it uses less than half of its memory.
func (r *Run) trimmed() *Run {
	if len(r.data) >= cap(r.data)/2 {
		return r
	}
	return &Run{data: bytes.Clone(r.data), offsets: slices.Clone(r.offsets)}
}

func (r *Run) search(bound []byte) int {
	return sort.Search(r.Len(), func(i int) bool { return bytes.Compare(r.sortKey(i), bound) >= 0 })
}

// A span is the items of a run from next up to, but not including, end.
type span struct {
	run       *Run
	next, end int
}

// between returns the items whose key and identity together are in [lo, hi). A nil hi is no bound.
func (r *Run) between(lo, hi []byte) span {
	from := r.search(lo)
	switch {
	case from == r.Len() || hi == nil:
		return span{r, from, r.Len()}
	case bytes.Compare(r.sortKey(from), hi) >= 0:
		return span{r, from, from}
	default:
		return span{r, from, r.search(hi)}
	}
}

// startingWith returns the items whose keys start with a prefix.
func (r *Run) startingWith(prefix []byte) span {
	s := span{run: r, next: r.search(prefix)}
	s.end = s.next
	for s.end < r.Len() && bytes.HasPrefix(keyOf(r.stored(s.end)), prefix) {
		s.end++
	}
	return s
}

type runSource struct {
	span
	item Item
	long longRow
}

func (s *runSource) Next() (*Item, error) {
	if s.next == s.end {
		return nil, nil
	}
	stored := s.run.stored(s.next)
	s.item.parse(stored, weightOf(stored), &s.long)
	s.next++
	return &s.item, nil
}

const (
	// fanIn is the least number of runs that are merged at once.
	fanIn = 6
	// maxRunBytes bounds one merge, and so the pause that it makes.
	maxRunBytes = 32 << 20
)

// Crowded returns how many runs at the end of the list should be merged. Runs
// then shrink geometrically along the list, so that it stays short and a row is
// copied a logarithmic number of times.
func Crowded(runs []*Run) int {
	var size int64
	n := 0
	for ; n < len(runs); n++ {
		next := runs[len(runs)-1-n].Size()
		if n > 0 && next > size+size/4 || size+next > maxRunBytes {
			break
		}
		size += next
	}
	if n < fanIn {
		return 0
	}
	return n
}
