// Package delta holds weighted rows in immutable sorted runs.
//
// A relation's changes since the last checkpoint are a short list of runs. A
// step adds runs and merges some, but never alters one, so a snapshot is just
// the list; and merging cancels a row's versions, so that a read costs the same
// however many epochs have passed.
//
//	item.go      a row under its key, and the name that stands for a long row
//	run.go       sorted items in memory
//	sum.go       merging sources of items
//	unique.go    items on disk, where a key has one row
//	weighted.go  items on disk, where it may have many
//	upgrade.go   bringing those of format 1 up to date
package delta

import (
	"bytes"
	"encoding/binary"
	"sort"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/keysort"
)

// A Run is a sorted list of distinct items, none of weight zero.
type Run struct {
	// data holds for each item: weight (8) | key length (4) | key | row. A long row has its name before it.
	data []byte
	// offsets has the start of each item, and the end of the last.
	offsets []uint32
}

const itemHeader = 12

func newRun(items, size int) *Run {
	return &Run{data: make([]byte, 0, size), offsets: make([]uint32, 1, items+1)}
}

// Len returns the number of items.
func (r *Run) Len() int { return len(r.offsets) - 1 }

// Size returns the memory that the run holds.
func (r *Run) Size() int64 { return int64(cap(r.data) + 4*cap(r.offsets) + 64) }

// sortKey returns item i's key and row as one string. Keys are prefix-free, so
// these sort as the items do.
func (r *Run) sortKey(i int) []byte { return r.data[r.offsets[i]+itemHeader : r.offsets[i+1]] }

// item sets into to item i. If that is long, it uses long to say where its row is.
func (r *Run) item(i int, into *Item, long *longRow) {
	data := r.data[r.offsets[i]:r.offsets[i+1]]
	keyEnd := itemHeader + binary.LittleEndian.Uint32(data[8:])
	row := data[keyEnd:]
	into.Weight = int64(binary.LittleEndian.Uint64(data))
	into.Key, into.identity, into.long = data[itemHeader:keyEnd], row, nil
	if isName(row) {
		long.bytes = row[nameBytes:]
		into.identity, into.long = row[:nameBytes], long
	}
}

func (r *Run) begin(weight int64, key []byte) {
	r.data = binary.LittleEndian.AppendUint64(r.data, uint64(weight))
	r.data = binary.LittleEndian.AppendUint32(r.data, uint32(len(key)))
	r.data = append(r.data, key...)
}

func (r *Run) end() { r.offsets = append(r.offsets, uint32(len(r.data))) }

// add appends an item whose row is in memory.
func (r *Run) add(item *Item) {
	r.begin(item.Weight, item.Key)
	r.data = append(r.data, item.Identity()...)
	if item.long != nil {
		r.data = append(r.data, item.long.bytes...)
	}
	r.end()
}

func (r *Run) search(bound []byte) int {
	return sort.Search(r.Len(), func(i int) bool { return bytes.Compare(r.sortKey(i), bound) >= 0 })
}

// Range returns the items whose key and identity together are in [lo, hi), or nil
// if there are none. A nil hi is no bound.
func (r *Run) Range(lo, hi []byte) Source {
	from := r.search(lo)
	if from == r.Len() || hi != nil && bytes.Compare(r.sortKey(from), hi) >= 0 {
		return nil
	}
	to := r.Len()
	if hi != nil {
		to = r.search(hi)
	}
	return &runSource{run: r, next: from, end: to}
}

type runSource struct {
	run       *Run
	next, end int
	item      Item
	long      longRow
}

func (s *runSource) Next() (*Item, error) {
	if s.next == s.end {
		return nil, nil
	}
	s.run.item(s.next, &s.item, &s.long)
	s.next++
	return &s.item, nil
}

// A Builder makes runs from batches. It reuses its buffers.
type Builder struct {
	keys     changelog.Keys
	unsorted Run
	order    []keysort.Item
	long     longRow
}

// Build returns b's rows as a run, keyed by the given columns.
func (u *Builder) Build(b *changelog.Batch, key []int) *Run {
	u.keys.Encode(b, key)
	raw := &u.unsorted
	raw.data, raw.offsets, u.order = raw.data[:0], append(raw.offsets[:0], 0), u.order[:0]
	for i, weight := range b.Weights {
		raw.begin(weight, u.keys.At(i))
		raw.data = insertName(changelog.AppendRow(raw.data, b.Columns, i), len(raw.data))
		raw.end()
		u.order = append(u.order, keysort.Item{Ref: uint64(i)})
	}
	keysort.Sort(u.order, func(i uint64) []byte { return raw.sortKey(int(i)) })

	run := newRun(raw.Len(), len(raw.data))
	var item Item
	for rest := u.order; len(rest) > 0; {
		first := int(rest[0].Ref)
		raw.item(first, &item, &u.long)
		for rest = rest[1:]; len(rest) > 0 && bytes.Equal(raw.sortKey(int(rest[0].Ref)), raw.sortKey(first)); rest = rest[1:] {
			item.Weight += b.Weights[rest[0].Ref]
		}
		if item.Weight != 0 {
			run.add(&item)
		}
	}
	return run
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

// Compact returns the sum of runs.
func Compact(runs []*Run) *Run {
	items, size := 0, 0
	for _, r := range runs {
		items, size = items+r.Len(), size+len(r.data)
	}
	run := newRun(items, size)
	sum := Sum(Ranges(runs, nil, nil))
	// Runs in memory cannot fail.
	for item, _ := sum.Next(); item != nil; item, _ = sum.Next() {
		run.add(item)
	}
	if len(run.data) < size/2 {
		return &Run{data: bytes.Clone(run.data), offsets: append([]uint32(nil), run.offsets...)}
	}
	return run
}

// Ranges returns the Range of every run that has one.
func Ranges(runs []*Run, lo, hi []byte) []Source {
	var sources []Source
	for _, r := range runs {
		if s := r.Range(lo, hi); s != nil {
			sources = append(sources, s)
		}
	}
	return sources
}
