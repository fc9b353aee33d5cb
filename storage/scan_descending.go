package storage

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/delta"
	"github.com/weirdb/weir/storage/internal/disk"
)

// readBackwards makes a descending scan. It steps back from the end to find where
// a stretch of rows begins, reads those forwards as any scan does, and turns them round.
func (r *reading) readBackwards() (resume []byte, err error) {
	cursors := r.snapshot.cursors(r.version)
	defer closeAll(cursors)
	hi, stretchRows := r.Hi, changelog.BatchRows
	if r.Resume != nil {
		hi = r.Resume
	}
	if r.Limit > 0 {
		stretchRows = min(stretchRows, r.Limit)
	}
	for {
		start, err := r.fromEnd(cursors, r.Lo, hi, stretchRows)
		if err != nil {
			return nil, err
		}
		if start == nil {
			return nil, r.addReversed(r.items(cursors, r.Lo, hi))
		}
		if err := r.addReversed(r.items(cursors, start, hi)); err != nil {
			return nil, err
		}
		if r.reachedLimit() {
			return start, nil
		}
		hi = start
	}
}

// addReversed yields the rows of a source, last to first.
func (r *reading) addReversed(items delta.Source) error {
	var stretch []*changelog.Batch
	forwards := reading{version: r.version, Scan: Scan{Columns: r.Columns}, yield: func(b *changelog.Batch) error {
		stretch = append(stretch, b)
		return nil
	}}
	if _, err := forwards.addItems(items); err != nil {
		return err
	}
	if err := forwards.flush(); err != nil {
		return err
	}
	r.given += forwards.given
	r.givenBytes += forwards.givenBytes
	for _, b := range slices.Backward(stretch) {
		if err := r.yield(b.Reversed()); err != nil {
			return err
		}
	}
	return nil
}

// fromEnd returns a position in [lo, hi) after which no run, spill or table has much more than
// the given number of rows, or than a batch's bytes. It returns nil if that is true of lo.
func (v *version) fromEnd(cursors []*disk.Cursor, lo, hi []byte, rows int) ([]byte, error) {
	var last []byte
	consider := func(item *delta.Item) {
		if item == nil {
			return
		}
		if position := v.position(item); bytes.Compare(position, last) > 0 {
			last = position
		}
	}
	for _, run := range v.runs {
		consider(run.FromEnd(lo, hi, rows, changelog.BatchBytes))
	}
	for i, c := range cursors {
		space := disk.Weighted
		if i == len(v.spills) {
			space = v.layout.space()
		}
		item, err := delta.StoredFromEnd(c, space, lo, hi, rows, changelog.BatchBytes)
		if err != nil {
			return nil, err
		}
		consider(item)
	}
	return last, nil
}
