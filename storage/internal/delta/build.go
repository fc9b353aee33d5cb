package delta

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/keysort"
)

// A Builder makes runs from batches. It reuses its buffers.
type Builder struct {
	keys     changelog.Keys
	unsorted Run
	order    []keysort.Item
}

// Build returns the batches' rows as one run, keyed by the given columns. With keysAlone each row is empty.
func (u *Builder) Build(batches []*changelog.Batch, key []int, keysAlone bool) *Run {
	raw := &u.unsorted
	raw.data, raw.offsets, u.order = raw.data[:0], append(raw.offsets[:0], 0), u.order[:0]
	size := 0
	for _, b := range batches {
		size += b.Size() + itemHeader*b.Len()
	}
	raw.data = slices.Grow(raw.data, size)
	for _, b := range batches {
		u.add(b, key, keysAlone)
	}
	keysort.Sort(u.order, func(i uint64) []byte { return raw.sortKey(int(i)) })
	return u.gather()
}

// add appends a batch's items to the unsorted ones.
func (u *Builder) add(b *changelog.Batch, key []int, keysAlone bool) {
	raw := &u.unsorted
	u.keys.Encode(b, key)
	var rows changelog.RowWriter
	room := rows.Use(b) + u.keys.Size() + itemHeader*b.Len()
	raw.data = slices.Grow(raw.data, room+room/longBytes*nameBytes)
	for i, weight := range b.Weights {
		u.order = append(u.order, keysort.Item{Ref: uint64(raw.Len())})
		raw.begin(weight, u.keys.At(i))
		if !keysAlone {
			raw.data = insertName(rows.Append(raw.data, i), len(raw.data))
		}
		raw.end()
	}
}

// aheadItems is how many items gather reads ahead for.
const aheadItems = 64

// gather copies the items to a run in their order, and sums those that are alike.
func (u *Builder) gather() *Run {
	raw := &u.unsorted
	run, ahead := newRun(raw.Len(), len(raw.data)), u.order
	for rest := u.order; len(rest) > 0; {
		if len(rest) <= len(ahead) {
			n := min(len(rest), aheadItems)
			raw.readAhead(rest[:n])
			ahead = rest[n-1:]
		}
		first := raw.stored(int(rest[0].Ref))
		weight := weightOf(first)
		for rest = rest[1:]; len(rest) > 0 && bytes.Equal(raw.sortKey(int(rest[0].Ref)), first[itemHeader:]); rest = rest[1:] {
			weight += weightOf(raw.stored(int(rest[0].Ref)))
		}
		run.add(first, weight)
	}
	return run.trimmed()
}

// readAhead brings some items into the processor's cache, by reads that overlap. The result only makes the compiler keep them.
//
//go:noinline
func (r *Run) readAhead(items []keysort.Item) (sum byte) {
	for _, item := range items {
		sum += r.data[r.offsets[item.Ref]] + r.data[r.offsets[item.Ref+1]-1]
	}
	return sum
}
