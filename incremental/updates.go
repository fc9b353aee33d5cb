package incremental

import (
	"math"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
)

// ColumnBit returns the bit that stands for a column in Input.Differences. Columns past the 63rd share one.
func ColumnBit(column int) uint64 { return 1 << min(column, 62) }

// unpaired is the bit that only the difference of a row with no partner has.
const unpaired = math.MaxUint64 &^ math.MaxInt64

// batchesFor returns the input's batches without the updates that leave all of a leaf's columns as they were.
func (in Input) batchesFor(leaf plan.Operator) []*changelog.Batch {
	scan, ok := leaf.(*plan.Scan)
	if !ok || in.Differences == nil {
		return in.Batches
	}
	read := uint64(unpaired)
	for _, c := range scan.Columns {
		read |= ColumnBit(c)
	}
	var batches []*changelog.Batch
	var rows []int32
	for i, differences := range in.Differences {
		rows = rows[:0]
		for row, differing := range differences {
			if differing&read != 0 {
				rows = append(rows, int32(row))
			}
		}
		switch b := in.Batches[i]; {
		case len(rows) == b.Len():
			batches = append(batches, b)
		case len(rows) > 0:
			batches = append(batches, withColumns(b, scan.Columns).Select(rows))
		}
	}
	return slices.Concat(batches, in.Batches[len(in.Differences):])
}

// withColumns returns a batch that shares b's memory, with nil for all but the given columns.
func withColumns(b *changelog.Batch, columns []int) *changelog.Batch {
	narrow := &changelog.Batch{Columns: make([]*sql.Vector, len(b.Columns)), Weights: b.Weights}
	for _, c := range columns {
		narrow.Columns[c] = b.Columns[c]
	}
	return narrow
}

// OnlyColumns returns batches that share the memory of others, with nil for all but the given columns. With nil it keeps all.
func OnlyColumns(batches []*changelog.Batch, columns []int) []*changelog.Batch {
	if columns == nil {
		return batches
	}
	narrow := make([]*changelog.Batch, len(batches))
	for i, b := range batches {
		narrow[i] = withColumns(b, columns)
	}
	return narrow
}
