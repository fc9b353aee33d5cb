package array

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"github.com/weirdb/weir/sql"
)

// MaxLen is the most elements that an array may have.
const MaxLen = 1<<27 - 1

// MaxBytes bounds an array that is read from text.
const MaxBytes = 256 << 20

// A Builder collects the elements of an array. Reset it before each.
type Builder struct {
	word  bool
	count int
	// fixed holds the words or ends, and tail the bitmap or bytes.
	fixed, tail []byte
}

// Reset starts an array of the given element type, and keeps the builder's memory.
func (b *Builder) Reset(elem sql.Type) {
	*b = Builder{word: elem.IsWord(), fixed: b.fixed[:0], tail: b.tail[:0]}
}

// Len returns the number of elements added.
func (b *Builder) Len() int { return b.count }

// Size returns the bytes of the elements as an array of one dimension.
func (b *Builder) Size() int { return 1 + dimSize + len(b.fixed) + len(b.tail) }

// Add adds a copy of v.
func (b *Builder) Add(v sql.Value) {
	switch {
	case b.word:
		if b.count%8 == 0 {
			b.tail = append(b.tail, 0)
		}
		if v.Null {
			b.tail[b.count/8] |= 1 << (b.count % 8)
			v.Word = 0
		}
		b.fixed = binary.LittleEndian.AppendUint64(b.fixed, uint64(v.Word))
	case v.Null:
		b.fixed = binary.LittleEndian.AppendUint32(b.fixed, uint32(len(b.tail))|nullEnd)
	default:
		b.tail = append(b.tail, v.Bytes...)
		b.fixed = binary.LittleEndian.AppendUint32(b.fixed, uint32(len(b.tail)))
	}
	b.count++
}

// AddAll adds every element of a.
func (b *Builder) AddAll(a Array) {
	for _, v := range a.All() {
		b.Add(v)
	}
}

// Append appends the elements as an array of one dimension that starts at one.
func (b *Builder) Append(dst []byte) []byte { return b.AppendShaped(dst, []Dim{{b.count, 1}}) }

// AppendShaped appends the elements as an array of dims, which they must fill.
func (b *Builder) AppendShaped(dst []byte, dims []Dim) []byte {
	if b.count == 0 {
		return append(dst, 0)
	}
	dst = slices.Grow(dst, b.Size()+dimSize*(len(dims)-1))
	return append(append(appendDims(dst, dims...), b.fixed...), b.tail...)
}

func appendDims(dst []byte, dims ...Dim) []byte {
	dst = append(dst, byte(len(dims)))
	for _, d := range dims {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(d.Len))
		dst = binary.LittleEndian.AppendUint32(dst, uint32(d.Lower))
	}
	return dst
}

// SizeOf returns the bytes of an array of one dimension, whose elements are not words and have so many bytes in all.
func SizeOf(count, bytes int) int { return 1 + dimSize + 4*count + bytes }

// AppendCounted appends an array of one dimension, whose count elements are not words.
// Unlike a Builder, it needs no memory besides the result.
func AppendCounted(dst []byte, count int, elements iter.Seq[sql.Value]) []byte {
	if count == 0 {
		return append(dst, 0)
	}
	dst = appendDims(dst, Dim{count, 1})
	at, start := len(dst), len(dst)+4*count
	dst = slices.Grow(dst, 4*count)[:start]
	for v := range elements {
		dst = append(dst, v.Bytes...)
		end := uint32(len(dst) - start)
		if v.Null {
			end |= nullEnd
		}
		binary.LittleEndian.PutUint32(dst[at:], end)
		at += 4
	}
	return dst
}

// Build appends an array of one dimension.
func Build(dst []byte, elem sql.Type, values ...sql.Value) []byte {
	var b Builder
	b.Reset(elem)
	for _, v := range values {
		b.Add(v)
	}
	return b.Append(dst)
}

// CheckDims returns the number of elements in an array of dims, or says why there can be none such.
func CheckDims(dims []Dim) (count int, err error) {
	if len(dims) > MaxRank {
		return 0, sql.Errorf(sql.ProgramLimitExceeded,
			"number of array dimensions (%d) exceeds the maximum allowed (%d)", len(dims), MaxRank)
	}
	count = min(len(dims), 1)
	for _, d := range dims {
		if count *= d.Len; d.Len < 0 || count > MaxLen {
			return 0, sql.Errorf(sql.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", MaxLen)
		}
		if d.Upper() >= math.MaxInt32 {
			return 0, sql.Errorf(sql.ProgramLimitExceeded, "array lower bound is too large: %d", d.Lower)
		}
	}
	return count, nil
}

// Stack appends the array whose rows are the given arrays, as ARRAY[a, b] does.
// They must have the same dimensions; a NULL counts as empty.
func Stack(dst []byte, elem sql.Type, rows ...sql.Value) ([]byte, error) {
	var b Builder
	b.Reset(elem)
	var inner []Dim
	for i, row := range rows {
		a := Of(elem, row.Bytes)
		if i == 0 {
			inner = a.Dims()
		} else if !slices.Equal(inner, a.Dims()) {
			return dst, sql.Errorf(sql.ArraySubscriptError,
				"multidimensional arrays must have array expressions with matching dimensions")
		}
		b.AddAll(a)
	}
	dims := append([]Dim{{len(rows), 1}}, inner...)
	if _, err := CheckDims(dims); err != nil {
		return dst, err
	}
	return b.AppendShaped(dst, dims), nil
}

// Concat appends a || c. Their ranks are equal, or one is a row of the other.
func Concat(dst []byte, a, c Array) ([]byte, error) {
	x, y := a.Dims(), c.Dims()
	dims := x
	switch {
	case c.count == 0:
	case a.count == 0:
		dims = y
	case len(x) == len(y) && slices.Equal(x[1:], y[1:]):
		dims[0].Len += y[0].Len
	case slices.Equal(x[1:], y):
		dims[0].Len++
	case slices.Equal(x, y[1:]):
		dims = y
		dims[0].Len++
	default:
		return dst, sql.Errorf(sql.ArraySubscriptError, "cannot concatenate incompatible arrays")
	}
	if _, err := CheckDims(dims); err != nil {
		return dst, err
	}
	var b Builder
	b.Reset(a.elem)
	b.AddAll(a)
	b.AddAll(c)
	return b.AppendShaped(dst, dims), nil
}
