// Package sketch sums up a set of values in bounded room, so that values can also be taken out again.
//
// Each value falls into a bucket, and a sketch is the number of values in each bucket.
// So it depends only on the values that are there now, and not on what came and went.
//
//	histogram.go   the counts
//	distinct.go    buckets by hash, for the number of distinct values
//	percentile.go  buckets by size, for percentiles
package sketch

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sort"
)

// A Histogram lists the buckets whose count is not zero, in ascending order. It is stored as it is:
//
//	bucket: 4 bytes | count: 8 bytes, signed
type Histogram []byte

const entryBytes = 12

// A Change adds to the count of a bucket.
type Change struct {
	Bucket uint32
	Count  int64
}

func (h Histogram) len() int { return len(h) / entryBytes }

// IsEmpty reports whether h counts no value.
func (h Histogram) IsEmpty() bool { return h.len() == 0 }

func (h Histogram) bucket(i int) uint32 { return binary.LittleEndian.Uint32(h[i*entryBytes:]) }

func (h Histogram) count(i int) int64 { return int64(binary.LittleEndian.Uint64(h[i*entryBytes+4:])) }

func (h Histogram) set(i int, c Change) {
	binary.LittleEndian.PutUint32(h[i*entryBytes:], c.Bucket)
	binary.LittleEndian.PutUint64(h[i*entryBytes+4:], uint64(c.Count))
}

// search returns the position of a bucket among the first n entries, or the one that it would have.
func (h Histogram) search(bucket uint32, n int) int {
	return sort.Search(n, func(i int) bool { return h.bucket(i) >= bucket })
}

// AppendChanges appends the changes that add h to another histogram, or take it out if sign is -1.
func (h Histogram) AppendChanges(dst []Change, sign int64) []Change {
	for i := range h.len() {
		dst = append(dst, Change{h.bucket(i), sign * h.count(i)})
	}
	return dst
}

// Apply returns h with some changes, which it overwrites. It uses h's memory and spare capacity.
// Only buckets that come or go make it move entries, and then once for all the changes.
func (h Histogram) Apply(changes []Change) Histogram {
	absent, emptied := changes[:0], false
	for _, c := range changes {
		at := h.search(c.Bucket, h.len())
		if at == h.len() || h.bucket(at) != c.Bucket {
			absent = append(absent, c)
			continue
		}
		c.Count += h.count(at)
		h.set(at, c)
		emptied = emptied || c.Count == 0
	}
	if emptied {
		h = h.withoutZeros()
	}
	return h.insert(consolidate(absent))
}

func (h Histogram) withoutZeros() Histogram {
	kept := 0
	for i := range h.len() {
		if count := h.count(i); count != 0 {
			h.set(kept, Change{h.bucket(i), count})
			kept++
		}
	}
	return h[:kept*entryBytes]
}

// consolidate sorts changes, sums those of each bucket, and leaves out those that cancel.
func consolidate(changes []Change) []Change {
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.Bucket, b.Bucket) })
	sums := changes[:0]
	for _, c := range changes {
		if last := len(sums) - 1; last >= 0 && sums[last].Bucket == c.Bucket {
			sums[last].Count += c.Count
		} else {
			sums = append(sums, c)
		}
	}
	return slices.DeleteFunc(sums, func(c Change) bool { return c.Count == 0 })
}

// insert adds buckets that h lacks, which are in ascending order.
func (h Histogram) insert(added []Change) Histogram {
	unmoved := h.len()
	h = append(h, make([]byte, len(added)*entryBytes)...)
	for before, c := range slices.Backward(added) {
		at := h.search(c.Bucket, unmoved)
		copy(h[(at+before+1)*entryBytes:], h[at*entryBytes:unmoved*entryBytes])
		h.set(at+before, c)
		unmoved = at
	}
	return h
}
