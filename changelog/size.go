package changelog

import (
	"iter"
	"slices"
	"sort"
)

// BatchBytes is the size at which a batch of wide rows is full. A batch may pass it by its last row.
const BatchBytes = 1 << 20

// Full reports whether a batch that grows row by row has the given number of rows, or else BatchBytes.
func (b *Batch) Full(rows int) bool { return b.Len() >= rows || b.BytesIn(0, b.Len()) >= BatchBytes }

// BytesIn returns the bytes of the values that vary in length, in the rows from up to, but not including, to.
func (b *Batch) BytesIn(from, to int) int {
	size := 0
	for _, c := range b.Columns {
		if c != nil && !c.IsWord() {
			size += int(c.Offsets[to] - c.Offsets[from])
		}
	}
	return size
}

// Parts yields the batch in parts that have at most the given number of rows and,
// but for their last row, less than BatchBytes. They share b's memory, so they are read-only.
func (b *Batch) Parts(rows int) iter.Seq[*Batch] {
	return func(yield func(*Batch) bool) {
		for from := 0; from < b.Len(); {
			most := min(rows, b.Len()-from)
			n := 1 + sort.Search(most-1, func(i int) bool { return b.BytesIn(from, from+i+1) >= BatchBytes })
			if !yield(b.Slice(from, from+n)) {
				return
			}
			from += n
		}
	}
}

// Slice returns the rows from up to, but not including, to. It shares b's memory, so it is read-only.
func (b *Batch) Slice(from, to int) *Batch {
	if to-from == b.Len() {
		return b
	}
	part := &Batch{Columns: slices.Clone(b.Columns), Weights: b.Weights[from:to:to]}
	for i, c := range b.Columns {
		if c != nil {
			part.Columns[i] = c.Slice(from, to)
		}
	}
	return part
}
