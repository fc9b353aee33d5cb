package codec

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
)

// appendNested appends an array's elements inside one pair of brackets for
// each dimension. comma parts the outermost ones.
func appendNested(dst []byte, a array.Array, brackets, comma string, element func([]byte, sql.Value) []byte) []byte {
	// at counts through the subscripts, as an odometer does.
	var at [array.MaxRank]int
	dst = append(dst, brackets[0])
	depth := 1
	for _, v := range a.All() {
		for ; depth < a.Rank(); depth++ {
			dst = append(dst, brackets[0])
		}
		dst = element(dst, v)
		for at[depth-1]++; depth > 1 && at[depth-1] == a.Dim(depth-1).Len; at[depth-1]++ {
			dst, at[depth-1] = append(dst, brackets[1]), 0
			depth--
		}
		if depth > 1 {
			dst = append(dst, ',')
		} else if at[0] < a.Dim(0).Len {
			dst = append(dst, comma...)
		}
	}
	return append(dst, brackets[1])
}

// AppendDims appends an array's bounds, as in [1:2][0:4].
func AppendDims(dst []byte, a array.Array) []byte {
	for _, d := range a.Dims() {
		dst = fmt.Appendf(dst, "[%d:%d]", d.Lower, d.Upper())
	}
	return dst
}

func appendArrayText(dst []byte, a array.Array, zone *time.Location, end int) []byte {
	for i := range a.Rank() {
		if a.Dim(i).Lower != 1 {
			dst = append(AppendDims(dst, a), '=')
			break
		}
	}
	return appendNested(dst, a, "{}", ",", func(dst []byte, v sql.Value) []byte {
		if v.Null {
			return append(dst, "NULL"...)
		}
		start := len(dst)
		dst = appendTextUpTo(dst, a.Elem(), v, zone, end)
		if text := dst[start:]; len(text) > 0 && !bytes.ContainsAny(text, `{},"\`+spaces) && !isNullWord(text) {
			return dst
		}
		return quoteTail(dst, start, end, '\\')
	})
}

func isNullWord(s []byte) bool { return bytes.EqualFold(s, []byte("NULL")) }

// quoteTail puts dst[start:] in double quotes. Inside, a backslash is doubled
// and a double quote follows the given escape. If that would pass end, dst is only padded to pass it.
func quoteTail(dst []byte, start, end int, escape byte) []byte {
	size := len(dst)
	added := len(`""`) + bytes.Count(dst[start:], []byte{'"'}) + bytes.Count(dst[start:], []byte{'\\'})
	if size+added > end {
		return append(dst, make([]byte, max(0, end+1-size))...)
	}
	dst = append(dst, make([]byte, added)...)
	// The text moves up in place, from its last byte to its first.
	to := len(dst) - 1
	dst[to] = '"'
	for _, c := range slices.Backward(dst[start:size]) {
		to--
		dst[to] = c
		switch c {
		case '"':
			to--
			dst[to] = escape
		case '\\':
			to--
			dst[to] = c
		}
	}
	dst[start] = '"'
	return dst
}

func appendInt32s(dst []byte, numbers ...int) []byte {
	for _, n := range numbers {
		dst = binary.BigEndian.AppendUint32(dst, uint32(n))
	}
	return dst
}

// appendSized appends the length of v's binary form, -1 for NULL, and then that form.
func appendSized(dst []byte, t sql.Type, v sql.Value) []byte {
	if dst = appendInt32s(dst, -1); v.Null {
		return dst
	}
	start := len(dst)
	dst = AppendBinary(dst, t, v)
	binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

func appendArrayBinary(dst []byte, a array.Array) []byte {
	dst = appendInt32s(dst, a.Rank(), int(sql.BoolValue(a.HasNulls()).Word), int(a.Elem().OID()))
	for i := range a.Rank() {
		dst = appendInt32s(dst, a.Dim(i).Len, a.Dim(i).Lower)
	}
	for _, v := range a.All() {
		dst = appendSized(dst, a.Elem(), v)
	}
	return dst
}

func parseArrayBinary(t sql.Type, data []byte) ([]byte, error) {
	short := false
	next := func() (n int) {
		if short = short || len(data) < 4; !short {
			n, data = int(int32(binary.BigEndian.Uint32(data))), data[4:]
		}
		return n
	}
	rank, flags, oid := next(), next(), uint32(next())
	if short || rank < 0 || rank > array.MaxRank || flags&^1 != 0 {
		return nil, badBinary(t)
	}
	if !mayStandFor(oid, t.Elem()) {
		return nil, sql.Errorf(sql.DatatypeMismatch, "binary data has array element type %d instead of expected %d (%s)",
			oid, t.Elem().OID(), t.Elem())
	}
	dims := make([]array.Dim, rank)
	for i := range dims {
		dims[i] = array.Dim{Len: next(), Lower: next()}
	}
	count, err := array.CheckDims(dims)
	var b array.Builder
	for b.Reset(t.Elem()); err == nil && b.Len() < count; {
		v := sql.Null
		if size := next(); short || size < -1 || size > len(data) {
			return nil, badBinary(t)
		} else if size >= 0 {
			v, err = ParseBinary(t.Elem(), data[:size])
			data = data[size:]
		}
		b.Add(v)
	}
	if err == nil && (short || len(data) > 0) {
		err = badBinary(t)
	}
	return b.AppendShaped(nil, dims), err
}

func appendFittedArray(dst []byte, a array.Array, explicit bool) (_ []byte, err error) {
	var b array.Builder
	b.Reset(a.Elem())
	for _, v := range a.All() {
		if !v.Null {
			if v, err = Fit(a.Elem(), v, explicit); err != nil {
				return dst, err
			}
		}
		b.Add(v)
	}
	return b.AppendShaped(dst, a.Dims()), nil
}

// In the key of an array or record, one of these comes before each item and after the last.
const (
	keyEnd = iota
	keyValue
	keyNull
)

func appendItemKey(dst []byte, t sql.Type, v sql.Value) []byte {
	if v.Null {
		return append(dst, keyNull)
	}
	return AppendKey(append(dst, keyValue), t, v)
}

// compareItems orders elements or fields, with NULL last and equal to itself.
func compareItems(t sql.Type, a, b sql.Value) int {
	if a.Null || b.Null {
		return int(sql.BoolValue(a.Null).Word - sql.BoolValue(b.Null).Word)
	}
	return Compare(t, a, b)
}

// shape lists what orders arrays of equal elements: the rank, the lengths and the lower bounds.
func shape(a array.Array) (numbers [1 + 2*array.MaxRank]int) {
	numbers[0] = a.Rank()
	for i := range a.Rank() {
		numbers[1+i], numbers[1+a.Rank()+i] = a.Dim(i).Len, a.Dim(i).Lower
	}
	return numbers
}

func appendArrayKey(dst []byte, a array.Array) []byte {
	for _, v := range a.All() {
		dst = appendItemKey(dst, a.Elem(), v)
	}
	dst = append(dst, keyEnd)
	numbers := shape(a)
	for _, n := range numbers[:1+2*a.Rank()] {
		dst = AppendIntKey(dst, int64(n))
	}
	return dst
}

func compareArrays(a, b array.Array) int {
	for i := range min(a.Len(), b.Len()) {
		if order := compareItems(a.Elem(), a.At(i), b.At(i)); order != 0 {
			return order
		}
	}
	x, y := shape(a), shape(b)
	return cmp.Or(cmp.Compare(a.Len(), b.Len()), slices.Compare(x[:], y[:]))
}
