package jsonscan

import (
	"encoding/binary"
	"math/bits"
)

// plainEndByWords returns the index of the first quote, backslash, control or non-ASCII byte
// from i on, or len(b) if there is none. It is plainEnd without vector instructions.
func plainEndByWords(b []byte, i int) int {
	for ; i+8 <= len(b); i += 8 {
		// A high bit marks such a byte. A borrow can mark a byte wrongly only after one that is marked rightly.
		w := binary.LittleEndian.Uint64(b[i : i+8 : i+8])
		if marks := (w | (w - ' '*ones) | (w ^ '"'*ones - ones) | (w ^ '\\'*ones - ones)) & highs; marks != 0 {
			return i + bits.TrailingZeros64(marks)>>3
		}
	}
	for i < len(b) && b[i] >= ' ' && b[i] < 0x80 && b[i] != '"' && b[i] != '\\' {
		i++
	}
	return i
}
