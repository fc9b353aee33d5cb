package jsonscan

import (
	"encoding/binary"
	"math/bits"
)

// A Token is a scanned value, with what the scan has learned of it.
type Token struct {
	// Start is the index of the value, and End the one after it.
	Start, End int
	// Number is the value of a Natural, and has no meaning for other kinds.
	Number int64
	Kind   Kind
}

// A Kind is a class of values that need no second look.
type Kind uint8

// The kinds.
const (
	// Other is any value that is of no other kind.
	Other Kind = iota
	// Plain is a string in ASCII with no escapes, so that the bytes between the quotes are its text.
	Plain
	// Natural is a number that is spelled with up to sixteen digits and nothing else.
	Natural
)

// naturalDigits is the length of the longest Natural. Microseconds since 1970 have that many.
const naturalDigits = 16

// Scan makes t the value at i. Its End is Invalid if there is none.
func (t *Token) Scan(b []byte, i int) { t.scan(b, i, 0) }

func (t *Token) scan(b []byte, i, depth int) {
	t.Start, t.Kind = i, Other
	if i < len(b) && b[i] == '"' {
		var plain bool
		t.End, plain = String(b, i)
		if plain {
			t.Kind = Plain
		}
		return
	}
	t.Number, t.End = natural(b, i)
	if t.End == Invalid {
		t.End = value(b, i, depth)
		return
	}
	t.Kind = Natural
}

// natural reads the Natural at i. Its end is Invalid for anything else.
func natural(b []byte, i int) (n int64, end int) {
	end = i
	if i+8 <= len(b) {
		first, count := digits(binary.LittleEndian.Uint64(b[i:]))
		n, end = int64(first), i+count
	}
	for ; end < len(b) && b[end]-'0' <= 9; end++ {
		n = 10*n + int64(b[end]-'0')
	}
	if count := end - i; count == 0 || count > naturalDigits || (b[i] == '0' && count > 1) {
		return 0, Invalid
	}
	if end < len(b) && (b[end] == '.' || b[end]|0x20 == 'e') {
		return 0, Invalid
	}
	return n, end
}

// digits converts the decimal digits that w begins with, without a branch.
func digits(w uint64) (value uint64, count int) {
	w ^= '0' * ones
	count = bits.TrailingZeros64((w|(w+0x76*ones))&highs) >> 3
	w <<= uint(64 - 8*count)
	w = (w * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
	w = (w * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32, count
}
