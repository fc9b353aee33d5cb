package replicate

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/keyed"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// The rows of a piece are looked up together. The log does not say how wide the stored rows are, so a piece is sized by the last.
const (
	fewestPieceRows = 16
	mostPieceRows   = 4 * changelog.BatchRows
)

// editBytes is about what an edit takes beside its rows: its key, and its place in the index of those.
const editBytes = 96

// A resolver applies parts to the rows that a table has after the changes which were resolved before.
type resolver struct {
	*tableChanges
	rows  *storage.Snapshot
	edits *keyed.Edits
	// sequence has each change, if the table keepsOrder.
	sequence []*keyed.Edit
	keys     changelog.Keys
	// removed is the row that the last change has removed, if it has.
	removed []byte
	// given and found count the bytes of the rows that the parts and the lookups have brought since the last spill.
	given int
	found atomic.Int64
}

func (r *resolver) size() int { return r.given + int(r.found.Load()) }

// begin starts on a fresh set of edits.
func (r *resolver) begin() error {
	var find keyed.Find
	if r.truncations == nil {
		stored, err := r.rows.Finder(r.table.ID)
		if err != nil {
			return err
		}
		find = stored.Find
	}
	workers := r.loop.Options.Workers
	if r.written != nil {
		find, workers = r.written.over(find), 1
	}
	r.edits, r.sequence = keyed.Over(r.counting(find), workers), nil
	return nil
}

// counting returns a find that counts the bytes which it has found.
func (r *resolver) counting(find keyed.Find) keyed.Find {
	if find == nil {
		return nil
	}
	return func(n int, key func(int) []byte, found storage.Found) error {
		bytes := 0
		err := find(n, key, func(i int, row []byte) error {
			bytes += len(row)
			return found(i, row)
		})
		r.found.Add(int64(bytes))
		return err
	}
}

func (r *resolver) resolvePart(ctx context.Context, part *upstream.Part, limit int) error {
	if part.Truncates {
		if err := r.truncate(); err != nil {
			return err
		}
	}
	cells := part.Unchanged
	for from := 0; from < part.Rows.Len(); {
		piece := slice(part.Rows, from, min(from+r.pieceRows, part.Rows.Len()))
		before := r.size()
		r.given += 2*piece.Size() + editBytes*piece.Len()
		var err error
		if r.table.Unique {
			cells, err = r.applyPiece(piece, from, cells)
		} else {
			r.batches = append(r.batches, piece)
		}
		if err == nil && r.size() > limit {
			err = r.spill()
		} else {
			r.pieceRows = min(max(limit/4/((r.size()-before)/piece.Len()+1), fewestPieceRows), 4*r.pieceRows, mostPieceRows)
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		from += piece.Len()
	}
	return nil
}

// slice returns some rows of a batch, which share its memory.
func slice(b *changelog.Batch, from, to int) *changelog.Batch {
	if to-from == b.Len() {
		return b
	}
	part := &changelog.Batch{Columns: make([]*sql.Vector, len(b.Columns)), Weights: b.Weights[from:to]}
	for i, column := range b.Columns {
		part.Columns[i] = column.Slice(from, to)
	}
	return part
}

// applyPiece applies the rows of a part from a row on, given the part's cells from there. It returns the cells that are left.
func (r *resolver) applyPiece(piece *changelog.Batch, first int, cells []upstream.Cell) ([]upstream.Cell, error) {
	r.keys.Encode(piece, r.table.Key)
	edits, encoded := r.edits.WantAll(&r.keys, piece.Len()), keyed.EncodeAll(piece)
	if err := r.edits.Load(); err != nil {
		return nil, err
	}
	for i, edit := range edits {
		own := 0
		for own < len(cells) && int(cells[own].Row) == first+i {
			own++
		}
		row, removed := encoded[i], r.removed
		r.removed = nil
		switch {
		case piece.Weights[i] < 0:
			row, r.removed = nil, edit.After
		case own > 0 && edit.After != nil:
			row = r.complete(piece, i, cells[:own], edit.After)
		case own > 0 && removed != nil:
			row = r.complete(piece, i, cells[:own], removed)
		case own > 0:
			return nil, errNoSuchRow
		}
		if r.keepsOrder {
			r.sequence = append(r.sequence, &keyed.Edit{Before: edit.After, After: row})
		}
		edit.After, cells = row, cells[own:]
	}
	return cells, nil
}

// complete returns the stored form of a row, with the values of some cells taken from a former row.
func (r *resolver) complete(piece *changelog.Batch, row int, cells []upstream.Cell, former []byte) []byte {
	values := piece.Row(row)
	for _, cell := range cells {
		values[cell.Column] = changelog.RowValue(former, int(cell.Column), r.types[cell.Column])
	}
	whole := changelog.NewBatch(r.types, 1)
	whole.AppendValues(1, values...)
	encoded := keyed.EncodeAll(whole)[0]
	r.given += len(encoded)
	return encoded
}

func (r *resolver) truncate() error {
	if r.keepsOrder && r.spool == nil {
		r.batches = append(r.batches, keyed.Changes(r.sequence, r.types, 1)...)
	} else {
		r.discard()
	}
	r.truncations = append(r.truncations, len(r.batches))
	return r.begin()
}

// emit moves the edits to the resolved changes.
func (r *resolver) emit() error {
	if r.keepsOrder {
		r.batches = append(r.batches, keyed.Changes(r.sequence, r.types, r.loop.Options.Workers)...)
	} else {
		r.batches = append(r.batches, r.edits.Changes(r.types)...)
	}
	for _, b := range r.batches {
		if why := checkNotNull(r.table, b); why != nil {
			return why
		}
	}
	if r.spool == nil {
		return nil
	}
	batches := r.batches
	if last := len(r.truncations) - 1; last >= 0 {
		batches, r.truncations = batches[r.truncations[last]:], []int{0}
	}
	r.batches = nil
	return r.spool.AddAll(batches)
}

// spill moves all changes to the disk, and remembers the rows that they leave.
func (r *resolver) spill() error {
	if r.spool == nil {
		r.spool = r.loop.Store.NewSpool(compute.LayoutOf(r.table))
	}
	if r.written == nil {
		r.written = newWritten(r.loop.Store)
	}
	for key, edit := range r.edits.All() {
		if err := r.written.put(key, edit.After); err != nil {
			return err
		}
	}
	r.given = 0
	r.found.Store(0)
	return errors.Join(r.emit(), r.begin())
}
