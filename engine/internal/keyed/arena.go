package keyed

import (
	"github.com/weirdb/weir/changelog"
)

// maxBlockBytes bounds the blocks of an Arena, but for those of one long string.
const maxBlockBytes = 64 << 10

// An Arena holds many short strings in a few blocks. The zero value is ready.
// A string keeps its whole block alive, so one that outlasts the step should be cloned.
type Arena struct {
	block []byte
	row   []byte // scratch
}

// Copy returns a copy of some bytes, which is never nil.
func (a *Arena) Copy(data []byte) []byte {
	if a.block == nil || len(data) > cap(a.block)-len(a.block) {
		a.block = make([]byte, 0, max(len(data), min(2*cap(a.block)+128, maxBlockBytes)))
	}
	start := len(a.block)
	a.block = append(a.block, data...)
	return a.block[start:len(a.block):len(a.block)]
}

// EncodeAll returns the stored form of each row of a batch. None is nil.
func EncodeAll(b *changelog.Batch) [][]byte {
	var w changelog.RowWriter
	rows, data := make([][]byte, b.Len()), make([]byte, 0, w.Use(b))
	for row := range rows {
		start := len(data)
		data = w.Append(data, row)
		rows[row] = data[start:len(data):len(data)]
	}
	return rows
}

// Encode returns the stored form of one row of a batch, which is never nil.
func (a *Arena) Encode(b *changelog.Batch, row int) []byte {
	a.row = changelog.AppendRow(a.row[:0], b.Columns, row)
	return a.Copy(a.row)
}
