package marks

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/storage"
)

// A Reader gives the rows that a backfill scans the frontiers that they first came with. It serves one scan.
type Reader struct {
	input *catalog.Object
	// replaces, unless zero, is the view whose raises apply too.
	replaces catalog.ID
	// met counts the copies of each marked row that have been read. It is nil if a row cannot come twice.
	met map[string]int64

	rows *storage.Snapshot
	// ranges lists the sets of marks that apply and are not empty.
	ranges []storage.Range
}

// NewReader returns a reader for the scan of an input by a node that replaces the given view, or none.
func NewReader(input *catalog.Object, replaces catalog.ID) *Reader {
	r := &Reader{input: input, replaces: replaces}
	if !input.Unique {
		r.met = map[string]int64{}
	}
	return r
}

// Use readies the reader for a part of the scan, and reports whether any mark could matter to that.
func (r *Reader) Use(rows *storage.Snapshot) (bool, error) {
	r.rows, r.ranges = rows, nil
	for _, keys := range []storage.Range{systable.OwnedFor(r.input.ID, OwnRows), systable.OwnedFor(r.replaces, r.input.ID)} {
		marked, err := systable.HasRows(rows, systable.RowMarks, keys)
		if err != nil {
			return false, err
		}
		if marked {
			r.ranges = append(r.ranges, keys)
		}
	}
	return r.ranges != nil, nil
}

// Separate divides scanned rows, which have every column, into those that came in time and those that came behind.
func (r *Reader) Separate(rows *changelog.Batch) (change.Change, error) {
	punctual, behind := rows.Empty(rows.Len()), incremental.Behind{Rows: rows.Empty(0), Frontiers: map[int][]changelog.Frontier{}}
	found := make([]*changelog.Batch, len(r.ranges))
	for i := range found {
		found[i] = changelog.NewBatch(systable.RowMarks.Types(), 1)
	}
	for row, copies := range rows.Weights {
		digest := rowDigest(r.input, rows, row)
		for i, keys := range r.ranges {
			found[i].Reset()
			if err := find(r.rows, keys, digest, found[i]); err != nil {
				return change.Change{}, err
			}
		}
		for ; copies > 0; copies-- {
			at := r.frontiersOfCopy(found, r.met[digest])
			if at == nil {
				punctual.AppendRow(rows, row, copies)
				break
			}
			if r.met != nil {
				r.met[digest]++
			}
			behind.Rows.AppendRow(rows, row, 1)
			for column, f := range at {
				behind.Frontiers[column] = append(behind.Frontiers[column], f)
			}
		}
	}
	return change.Change{Rows: []*changelog.Batch{punctual}}.WithBehind(behind), nil
}

// frontiersOfCopy returns the frontiers of one of a row's copies, or nil if it has fewer marks.
// Copies are alike, so it does not matter which gets which mark. The latest marks go first.
func (r *Reader) frontiersOfCopy(sets []*changelog.Batch, number int64) (at change.Frontiers) {
	for _, found := range sets {
		skip := number
		for row, weight := range slices.Backward(found.Weights) {
			skip -= weight
			if skip >= 0 {
				continue
			}
			if at == nil {
				at = change.Frontiers{}
				for _, column := range r.input.Watermark.Columns {
					at[column] = changelog.NoFrontier
				}
			}
			raiseTo(at, found.Columns[frontiersColumn].Bytes(row))
			break
		}
	}
	return at
}
