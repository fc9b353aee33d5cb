// Package keyed has the small parts of operators that work by key: fields of stored values, and numbers for integer keys.
package keyed

import "encoding/binary"

// AppendField appends some bytes after their length.
func AppendField(dst, field []byte) []byte {
	return append(binary.AppendVarint(dst, int64(len(field))), field...)
}

// CutField splits what AppendField wrote from the rest of data.
func CutField(data []byte) (field, rest []byte) {
	size, rest := CutVarint(data)
	return rest[:size:size], rest[size:]
}

// CutVarint splits a signed varint from the rest of data.
func CutVarint(data []byte) (value int64, rest []byte) {
	value, n := binary.Varint(data)
	return value, data[n:]
}
