// Package jsonscan finds the ends of JSON values in a byte slice.
//
// Its functions take the index at which a value starts and return the index
// after it, or Invalid. They keep no state, so a caller that knows what comes
// next, as a column decoder does, pays for nothing else.
package jsonscan

import (
	"encoding/binary"
	"math/bits"
)

// Invalid is the index returned for what is not JSON.
const Invalid = -1

// maxDepth bounds the nesting of arrays and objects.
const maxDepth = 1000

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// Space returns the index after any white space at i.
func Space(b []byte, i int) int {
	for i < len(b) && b[i] <= ' ' && (b[i] == ' ' || b[i] == '\n' || b[i] == '\r' || b[i] == '\t') {
		i++
	}
	return i
}

// String scans the string whose opening quote is at i. It is plain if it is
// ASCII with no escapes, so that the bytes between the quotes are its text.
func String(b []byte, i int) (end int, plain bool) {
	i = plainEnd(b, i+1)
	if i < len(b) && b[i] == '"' {
		return i + 1, true
	}
	return stringTail(b, i), false
}

// stringTail scans the rest of a string that is not plain.
func stringTail(b []byte, i int) (end int) {
	for ; i < len(b); i++ {
		switch c := b[i]; {
		case c == '"':
			return i + 1
		case c == '\\':
			n := escapeLength(b[i:])
			if n == 0 {
				return Invalid
			}
			i += n - 1
		case c < ' ':
			return Invalid
		}
	}
	return Invalid
}

// Natural reads a whole number of one to fifteen digits with no sign. It
// returns Invalid for anything else, and near the end of b, where Value applies.
func Natural(b []byte, i int) (n int64, end int) {
	if i+16 > len(b) {
		return 0, Invalid
	}
	value, count := digits(binary.LittleEndian.Uint64(b[i:]))
	if count == 8 {
		low, more := digits(binary.LittleEndian.Uint64(b[i+8:]))
		value, count = value*powers[more]+low, 8+more
	}
	if count == 0 || count == 16 || (b[i] == '0' && count > 1) {
		return 0, Invalid
	}
	if c := b[i+count]; c == '.' || c|0x20 == 'e' {
		return 0, Invalid
	}
	return int64(value), i + count
}

var powers = [...]uint64{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// digits converts the decimal digits that w begins with, without a branch.
func digits(w uint64) (value uint64, count int) {
	w ^= '0' * ones
	count = bits.TrailingZeros64((w|(w+0x76*ones))&highs) >> 3
	w <<= uint(64 - 8*count)
	w = (w * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
	w = (w * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32, count
}

// Value scans the value at i.
func Value(b []byte, i int) int { return value(b, i, 0) }

func value(b []byte, i, depth int) int {
	if i >= len(b) {
		return Invalid
	}
	switch b[i] {
	case '"':
		end, _ := String(b, i)
		return end
	case '{', '[':
		return container(b, i, depth+1)
	case 't':
		return literal(b, i, "true")
	case 'f':
		return literal(b, i, "false")
	case 'n':
		return literal(b, i, "null")
	default:
		return number(b, i)
	}
}

func literal(b []byte, i int, word string) int {
	if len(b)-i < len(word) || string(b[i:i+len(word)]) != word {
		return Invalid
	}
	return i + len(word)
}

func number(b []byte, i int) int {
	if b[i] == '-' {
		i++
	}
	end := digitRun(b, i)
	if end == Invalid || (b[i] == '0' && end > i+1) {
		return Invalid
	}
	if end < len(b) && b[end] == '.' {
		if end = digitRun(b, end+1); end == Invalid {
			return Invalid
		}
	}
	if end < len(b) && b[end]|0x20 == 'e' {
		end++
		if end < len(b) && (b[end] == '+' || b[end] == '-') {
			end++
		}
		return digitRun(b, end)
	}
	return end
}

func digitRun(b []byte, i int) int {
	start := i
	for i < len(b) && b[i]-'0' <= 9 {
		i++
	}
	if i == start {
		return Invalid
	}
	return i
}

func container(b []byte, i, depth int) int {
	if depth > maxDepth {
		return Invalid
	}
	w := Walk(b, i)
	for w.Next() {
		w.Pass(value(b, w.At, depth))
	}
	return w.At
}
