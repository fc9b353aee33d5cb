package changelog

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/weirdb/weir/sql"
)

// A stored batch is its row and column counts, its weights and then each
// column, with numbers in little-endian arrays. It names its own types, and
// marks its own end.
const (
	columnAbsent = iota
	columnScalar
	columnArray
)

// ErrMalformed reports bytes that are not a stored batch.
var ErrMalformed = errors.New("malformed batch")

// AppendBatch appends b's stored form.
func AppendBatch(dst []byte, b *Batch) []byte {
	dst = slices.Grow(dst, b.Size()+24*len(b.Columns))
	dst = binary.AppendUvarint(dst, uint64(b.Len()))
	dst = binary.AppendUvarint(dst, uint64(len(b.Columns)))
	for _, w := range b.Weights {
		dst = binary.AppendVarint(dst, w)
	}
	for _, v := range b.Columns {
		dst = appendVector(dst, v)
	}
	return dst
}

func appendVector(dst []byte, v *sql.Vector) []byte {
	switch {
	case v == nil:
		return append(dst, columnAbsent)
	case v.Type.Array:
		dst = append(dst, columnArray)
	default:
		dst = append(dst, columnScalar)
	}
	dst = binary.AppendUvarint(dst, uint64(v.Type.Kind))
	dst = binary.AppendVarint(dst, int64(v.Type.Mod))
	dst = binary.AppendUvarint(dst, uint64(len(v.Nulls)))
	for _, w := range v.Nulls {
		dst = binary.LittleEndian.AppendUint64(dst, w)
	}
	for _, w := range v.Words {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(w))
	}
	for _, o := range v.Offsets {
		dst = binary.LittleEndian.AppendUint32(dst, o)
	}
	if !v.IsWord() {
		dst = append(dst, v.Data[:v.Offsets[v.Len()]]...)
	}
	return dst
}

// DecodeBatch reads the batch at the start of data, and returns what follows
// it. The batch shares no memory with data.
func DecodeBatch(data []byte) (b *Batch, rest []byte, err error) {
	return DecodeColumns(data, func(int) bool { return true })
}

// DecodeColumns is DecodeBatch for the columns that are wanted. The others are nil.
func DecodeColumns(data []byte, wanted func(column int) bool) (b *Batch, rest []byte, err error) {
	r := &batchReader{data: data}
	rows, columns := r.count(), r.count()
	b = &Batch{Columns: make([]*sql.Vector, columns), Weights: make([]int64, rows)}
	for i := range b.Weights {
		b.Weights[i] = r.varint()
	}
	for i := range b.Columns {
		b.Columns[i] = r.vector(rows, wanted(i))
	}
	if r.failed {
		return nil, nil, ErrMalformed
	}
	return b, r.data, nil
}

// A batchReader consumes a stored batch. After a failure it yields zeros.
type batchReader struct {
	data   []byte
	failed bool
}

func (r *batchReader) take(n int) []byte {
	if n < 0 || n > len(r.data) {
		r.data, r.failed = nil, true
		return nil
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

func (r *batchReader) uvarint() uint64 {
	u, size := binary.Uvarint(r.data)
	if size == 0 {
		size = -1
	}
	r.take(size)
	return u
}

func (r *batchReader) varint() int64 {
	u := r.uvarint()
	return int64(u>>1) ^ -int64(u&1)
}

// count reads a number of items, each of which takes at least a byte.
func (r *batchReader) count() int {
	n := r.uvarint()
	if n > uint64(len(r.data)) {
		r.take(-1)
		return 0
	}
	return int(n)
}

func (r *batchReader) vector(rows int, wanted bool) *sql.Vector {
	shape := r.uvarint()
	if shape == columnAbsent {
		return nil
	}
	v := &sql.Vector{Type: sql.Type{Kind: sql.Kind(r.uvarint()), Mod: int32(r.varint()), Array: shape == columnArray}}
	if !wanted {
		r.skipValues(v.Type, rows)
		return nil
	}
	v.Nulls = readNumbers[uint64](r, r.count(), 8)
	if v.Type.IsWord() {
		v.Words = readNumbers[int64](r, rows, 8)
		return v
	}
	v.Offsets = readNumbers[uint32](r, rows+1, 4)
	if !r.failed {
		v.Data = slices.Clone(r.take(int(v.Offsets[rows])))
	}
	return v
}

func (r *batchReader) skipValues(t sql.Type, rows int) {
	r.take(8 * r.count())
	if t.IsWord() {
		r.take(8 * rows)
		return
	}
	offsets := r.take(4 * (rows + 1))
	if !r.failed {
		r.take(int(binary.LittleEndian.Uint32(offsets[4*rows:])))
	}
}

func readNumbers[T int64 | uint64 | uint32](r *batchReader, n, size int) []T {
	data := r.take(n * size)
	numbers := make([]T, len(data)/size)
	if _, err := binary.Decode(data, binary.LittleEndian, numbers); err != nil {
		r.failed = true
	}
	return numbers
}
