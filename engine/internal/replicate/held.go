package replicate

import (
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// held keeps a table's parts, in order, while its snapshot is copied. All but the last few are in a temporary file.
type held struct {
	file *storage.TempFile
	// extents has the batches in the file, and tail the parts after those. Each row of a batch is one part.
	extents []heldExtent
	tail    *changelog.Batch
	// count is that of all the parts, and landed that of those which are before the source's position.
	count, landed int
}

type heldExtent struct {
	storage.Extent
	// parts says how many of the batch's rows still count.
	parts int
}

// The columns of such a batch.
const (
	heldAfter = iota
	heldTruncates
	heldCells
	heldRows
)

var heldTypes = []sql.Type{sql.Bytea.Type(), sql.Bool.Type(), sql.Bytea.Type(), sql.Bytea.Type()}

// heldTailBytes is small, since every table of a schema may be copied at once.
const heldTailBytes = 64 << 10

func newHeld(store *storage.Store) *held {
	return &held{file: store.NewTempFile(), tail: changelog.NewBatch(heldTypes, 0)}
}

func (h *held) add(part *upstream.Part) error {
	cells, err := binary.Append(nil, binary.LittleEndian, part.Unchanged)
	if err != nil {
		return err
	}
	rows := changelog.AppendBatch(nil, part.Rows)
	h.tail.AppendValues(1, sql.TextValue(string(part.After)), sql.BoolValue(part.Truncates), sql.Value{Bytes: cells}, sql.Value{Bytes: rows})
	h.count++
	if h.tail.Size() < heldTailBytes {
		return nil
	}
	extent, err := h.file.Append(h.tail)
	if err != nil {
		return err
	}
	h.extents, h.tail = append(h.extents, heldExtent{extent, h.tail.Len()}), changelog.NewBatch(heldTypes, 0)
	return nil
}

// forgetUnlanded drops the parts that the next stream will give again.
func (h *held) forgetUnlanded() {
	extra := h.count - h.landed
	fromTail := min(extra, h.tail.Len())
	h.tail.Truncate(h.tail.Len() - fromTail)
	extra -= fromTail
	for i := range slices.Backward(h.extents) {
		dropped := min(extra, h.extents[i].parts)
		h.extents[i].parts -= dropped
		extra -= dropped
	}
	h.count = h.landed
}

// each visits the parts whose After is wanted.
func (h *held) each(wanted func(upstream.Position) bool, visit func(*upstream.Part) error) error {
	for _, extent := range h.extents {
		b, err := h.file.Read(extent.Extent)
		if err != nil {
			return err
		}
		if err := eachHeld(b, extent.parts, wanted, visit); err != nil {
			return err
		}
	}
	return eachHeld(h.tail, h.tail.Len(), wanted, visit)
}

func eachHeld(b *changelog.Batch, parts int, wanted func(upstream.Position) bool, visit func(*upstream.Part) error) (err error) {
	for row := range parts {
		part := &upstream.Part{After: upstream.Position(b.Columns[heldAfter].Bytes(row)), Truncates: b.Columns[heldTruncates].Words[row] != 0}
		if !wanted(part.After) {
			continue
		}
		cells := b.Columns[heldCells].Bytes(row)
		part.Unchanged = make([]upstream.Cell, len(cells)/binary.Size(upstream.Cell{}))
		if _, err := binary.Decode(cells, binary.LittleEndian, part.Unchanged); err != nil {
			return err
		}
		if part.Rows, _, err = changelog.DecodeBatch(b.Columns[heldRows].Bytes(row)); err != nil {
			return err
		}
		if err := visit(part); err != nil {
			return err
		}
	}
	return nil
}
