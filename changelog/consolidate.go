package changelog

import (
	"bytes"
	"math/bits"
	"slices"
	"sort"
)

// Consolidate returns the net effect of the given batches: retractions first,
// then insertions, and no row both retracted and inserted. Batches that only
// insert are returned as they are, so a row may then appear more than once.
// The input is not changed.
func Consolidate(batches []*Batch) []*Batch {
	if !slices.ContainsFunc(batches, (*Batch).Retracts) {
		return batches
	}
	net := netWeights(batches)
	var (
		out  []*Batch
		rows []int32
	)
	for _, sign := range []int64{-1, +1} {
		var current *Batch
		for i, b := range batches {
			rows = rows[:0]
			for row, weight := range net[i] {
				if weight*sign > 0 {
					rows = append(rows, int32(row))
				}
			}
			for rest := rows; len(rest) > 0; {
				part := b.firstPart(rest)
				if current == nil || current.Len()+len(part) > BatchRows || current.Full(BatchRows) {
					current = b.Empty(len(part))
					out = append(out, current)
				}
				current.AppendRows(&Batch{Columns: b.Columns, Weights: net[i]}, part)
				rest = rest[len(part):]
			}
		}
	}
	return out
}

// firstPart returns as many of the given rows, which ascend, as make a full batch.
func (b *Batch) firstPart(rows []int32) []int32 {
	rows = rows[:min(len(rows), BatchRows)]
	beyond := func(i int) bool { return b.BytesIn(int(rows[0]), int(rows[i])+1) >= BatchBytes }
	return rows[:1+sort.Search(len(rows)-1, beyond)]
}

// Retracts reports whether any row has a negative weight.
func (b *Batch) Retracts() bool {
	return slices.ContainsFunc(b.Weights, func(w int64) bool { return w < 0 })
}

// netWeights gives each row's total to its first appearance, and zero to the others.
func netWeights(batches []*Batch) [][]int64 {
	type entry struct {
		hash       uint64
		batch, row int32 // batch is one more than its index, so that zero is a free slot
	}
	rows := 0
	for _, b := range batches {
		rows += b.Len()
	}
	slots := make([]entry, 1<<bits.Len(uint(rows+rows/2)))
	mask := uint64(len(slots) - 1)
	net := make([][]int64, len(batches))
	var encoded, other []byte
	for i, b := range batches {
		net[i] = make([]int64, b.Len())
		for row, weight := range b.Weights {
			encoded = AppendRow(encoded[:0], b.Columns, row)
			hash := Hash(encoded)
			at := hash & mask
			for ; slots[at].batch != 0; at = (at + 1) & mask {
				if s := slots[at]; s.hash == hash {
					if other = AppendRow(other[:0], batches[s.batch-1].Columns, int(s.row)); bytes.Equal(encoded, other) {
						break
					}
				}
			}
			if slots[at].batch == 0 {
				slots[at] = entry{hash, int32(i + 1), int32(row)}
			}
			net[slots[at].batch-1][slots[at].row] += weight
		}
	}
	return net
}
