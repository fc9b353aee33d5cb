package changelog

import (
	"encoding/binary"
	"math/bits"

	"github.com/weirdb/weir/sql"
)

// A RowWriter writes the rows of one batch as AppendRow does. It is quicker
// for many rows, since its caller makes room for all of them at once. The zero value is ready.
type RowWriter struct {
	columns []*sql.Vector
	// plain says that no column is nil or has a NULL.
	plain bool
}

// Use starts on a batch. It returns the room that all of its rows need together.
func (w *RowWriter) Use(b *Batch) (room int) {
	const wordBytes = 1 + 8
	w.columns, w.plain = b.Columns, true
	for _, v := range b.Columns {
		w.plain = w.plain && v != nil && !v.HasNulls()
		room += wordBytes * b.Len()
		if v != nil && !v.IsWord() {
			room += int(v.Offsets[b.Len()] - v.Offsets[0])
		}
	}
	return room + shortField
}

// Append appends a row. The capacity of dst must have the room that is left of what Use asked for.
func (w *RowWriter) Append(dst []byte, row int) []byte {
	if !w.plain {
		return AppendRow(dst, w.columns, row)
	}
	at, dst := len(dst), dst[:cap(dst)]
	for _, v := range w.columns {
		if v.IsWord() {
			word := v.Words[row]
			u := uint64(word<<1) ^ uint64(word>>63)
			size := (bits.Len64(u) + 7) >> 3
			field := (*[9]byte)(dst[at:])
			field[0] = byte(size + 1)
			binary.LittleEndian.PutUint64(field[1:], u)
			at += 1 + size
			continue
		}
		start, end := int(v.Offsets[row]), int(v.Offsets[row+1])
		if end-start <= shortField && start+shortField <= len(v.Data) {
			field := (*[1 + shortField]byte)(dst[at:])
			field[0] = byte(end - start + 1)
			*(*[shortField]byte)(field[1:]) = [shortField]byte(v.Data[start:])
			at += 1 + end - start
			continue
		}
		at += binary.PutUvarint(dst[at:], uint64(end-start)+1)
		at += copy(dst[at:], v.Data[start:end])
	}
	return dst[:at]
}
