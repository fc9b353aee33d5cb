package join

import (
	"bytes"
	"math/bits"
)

// To measure a span of any type, its ends are read as binary fractions: the key
// 0x80 is one half. The spans of class c are shorter than 2^-c, and at least half as long.

// pointClass is that of a span which does not end above its start.
const pointClass = 8 * placeBytes

// classOf returns the class of the span between two keys of at most placeBytes.
func classOf(low, high []byte) int {
	if bytes.Compare(low, high) >= 0 {
		return pointClass
	}
	class, borrow := pointClass, 0
	for i := max(len(low), len(high)) - 1; i >= 0; i-- {
		difference := byteAt(high, i) - byteAt(low, i) - borrow
		borrow = 0
		if difference < 0 {
			borrow = 1
		}
		if byte(difference) != 0 {
			class = 8*i + bits.LeadingZeros8(byte(difference))
		}
	}
	return class
}

func byteAt(key []byte, i int) int {
	if i < len(key) {
		return int(key[i])
	}
	return 0
}

// appendEarliestStart appends a key that no span of the class starts below, if it ends at or above end.
func appendEarliestStart(dst, end []byte, class int) []byte {
	start := len(dst)
	switch class {
	case 0:
		return dst
	case pointClass:
		dst = append(dst, end...)
	default:
		// 2^-class is one bit of the last byte that is kept. To drop the later bytes rounds down.
		last, bit := (class-1)/8, byte(0x80)>>((class-1)%8)
		for i := range last + 1 {
			dst = append(dst, byte(byteAt(end, i)))
		}
		if !subtract(dst[start:], bit) {
			return dst[:start]
		}
	}
	// Zeros at the end add nothing to a fraction, but would put it after a shorter key.
	return dst[:start+len(bytes.TrimRight(dst[start:], "\x00"))]
}

// subtract takes an amount from a big-endian number, and reports whether the number was large enough.
func subtract(number []byte, amount byte) bool {
	for i := len(number) - 1; i >= 0; i-- {
		enough := number[i] >= amount
		number[i] -= amount
		if enough {
			return true
		}
		amount = 1
	}
	return false
}
