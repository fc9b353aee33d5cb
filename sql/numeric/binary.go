package numeric

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/big"

	"github.com/weirdb/weir/sql"
)

// The wire form is four 16-bit words (count, weight, sign, scale) and then
// count base-10000 digits, the first of which is worth 10000^weight.
const (
	wireHeader   = 8
	wireNegative = 0x4000
	// wireInfinityScale is the scale word that PostgreSQL sends with an infinity.
	wireInfinityScale = 32
)

var wireClasses = map[uint16]Class{0: Finite, wireNegative: Finite, 0xC000: NaN, 0xD000: PosInf, 0xF000: NegInf}

// AppendBinary appends a in the wire protocol's binary form.
func AppendBinary(dst, a []byte) []byte {
	switch ClassOf(a) {
	case NaN:
		return appendWords(dst, 0, 0, 0xC000, 0)
	case PosInf:
		return appendWords(dst, 0, 0, 0xD000, wireInfinityScale)
	case NegInf:
		return appendWords(dst, 0, 0, 0xF000, wireInfinityScale)
	case Finite:
	}
	var buf [smallText]byte
	digits, scale := appendDigits(buf[:0], a), Scale(a)
	if len(digits) == 0 {
		return appendWords(dst, 0, 0, 0, scale)
	}
	exponent := len(digits) - scale - 1
	padding := groupDigits - 1 - exponent&(groupDigits-1)
	digits = bytes.TrimRight(digits, "0")
	count, sign := (padding+len(digits)+groupDigits-1)/groupDigits, 0
	if Sign(a) < 0 {
		sign = wireNegative
	}
	dst = appendWords(dst, count, exponent>>2, sign, scale)
	for start := -padding; start < len(digits); start += groupDigits {
		group := 0
		for i := start; i < start+groupDigits; i++ {
			group *= 10
			if i >= 0 && i < len(digits) {
				group += int(digits[i] - '0')
			}
		}
		dst = appendWords(dst, group)
	}
	return dst
}

func appendWords(dst []byte, words ...int) []byte {
	for _, w := range words {
		dst = binary.BigEndian.AppendUint16(dst, uint16(w))
	}
	return dst
}

// ParseBinary appends the value that data holds in the wire protocol's form.
func ParseBinary(dst, data []byte) ([]byte, error) {
	word := func(i int) uint16 { return binary.BigEndian.Uint16(data[2*i:]) }
	if len(data) < wireHeader || len(data) != wireHeader+2*int(word(0)) {
		return dst, badBinary("length")
	}
	count, weight, scale := int(word(0)), int(int16(word(1))), int(word(3))
	class, ok := wireClasses[word(2)]
	switch {
	case !ok:
		return dst, badBinary("sign")
	case scale > MaxScale:
		return dst, badBinary("scale")
	case class != Finite:
		return AppendClass(dst, class), nil
	}
	shift := (weight+1-count)*groupDigits + scale
	if small, ok := smallCoefficient(data[wireHeader:], shift); ok {
		if word(2) == wireNegative {
			small = -small
		}
		return AppendScaled(dst, small, scale), nil
	}
	digits := []byte{'0'}
	for i := range count {
		group := word(wireHeader/2 + i)
		if group > 9999 {
			return dst, badBinary("digit")
		}
		digits = fmt.Appendf(digits, "%04d", group)
	}
	coef, _ := new(big.Int).SetString(string(digits), 10)
	if shift >= 0 {
		coef.Mul(coef, pow10Big(shift))
	} else {
		coef.Quo(coef, pow10Big(-shift))
	}
	if word(2) == wireNegative {
		coef.Neg(coef)
	}
	return AppendBig(dst, coef, scale)
}

// smallCoefficient returns the number that some groups of digits spell, times ten to a power. It reports false unless that is easy in a word.
func smallCoefficient(groups []byte, shift int) (coef int64, ok bool) {
	const mostGroups = 4
	if len(groups) > 2*mostGroups || shift < -groupDigits {
		return 0, false
	}
	for ; len(groups) > 0; groups = groups[2:] {
		group := int64(binary.BigEndian.Uint16(groups))
		if group > 9999 {
			return 0, false
		}
		coef = coef*10000 + group
	}
	for ; shift < 0; shift++ {
		coef /= 10
	}
	return shiftSmall(coef, shift)
}

func badBinary(part string) error {
	return sql.Errorf(sql.InvalidBinaryRepresentation, `invalid %s in external "numeric" value`, part)
}
