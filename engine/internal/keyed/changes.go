package keyed

import (
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/spread"
	"github.com/weirdb/weir/sql"
)

// batchEdits is the number of edits that fill a batch, if each replaces a row.
const batchEdits = changelog.BatchRows / 2

// Changes returns the net changes since the step began or, if it has truncated, since then.
func (e *Edits) Changes(types []sql.Type) []*changelog.Batch { return Changes(e.all, types, e.workers) }

// Changes returns the changes that some edits make, in their order.
func Changes(edits []*Edit, types []sql.Type, workers int) []*changelog.Batch {
	groups := make([][]*changelog.Batch, (len(edits)+batchEdits-1)/batchEdits)
	// Decoding cannot fail.
	_ = spread.Over(len(groups), workerKeys/batchEdits, workers, func(from, to int) error {
		for i := from; i < to; i++ {
			groups[i] = decode(edits[i*batchEdits:min((i+1)*batchEdits, len(edits))], types)
		}
		return nil
	})
	return slices.Concat(groups...)
}

// decode returns the changes of some edits, in one batch unless their rows are wide.
func decode(edits []*Edit, types []sql.Type) (batches []*changelog.Batch) {
	rows, weights := make([][]byte, 0, 2*len(edits)), make([]int64, 0, 2*len(edits))
	size := 0
	for i, edit := range edits {
		if !SameRow(edit.Before, edit.After) {
			if edit.Before != nil {
				rows, weights = append(rows, edit.Before), append(weights, -1)
			}
			if edit.After != nil {
				rows, weights = append(rows, edit.After), append(weights, +1)
			}
			size += len(edit.Before) + len(edit.After)
		}
		if len(rows) > 0 && (size >= changelog.BatchBytes || i == len(edits)-1) {
			batches = append(batches, changelog.DecodeRows(types, rows, slices.Clone(weights)))
			rows, weights, size = rows[:0], weights[:0], 0
		}
	}
	return batches
}
