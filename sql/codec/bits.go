package codec

import (
	"encoding/binary"
	"unicode/utf8"

	"github.com/weirdb/weir/sql"
)

// A bit string is held as its text: one digit for each bit.

// parseBits reads binary digits, perhaps after a b, or hexadecimal ones after an x. It applies t's modifier.
func parseBits(dst []byte, t sql.Type, text []byte) ([]byte, error) {
	start, width, base := len(dst), 1, "binary"
	switch {
	case len(text) > 0 && text[0]|0x20 == 'x':
		text, width, base = text[1:], 4, "hexadecimal"
	case len(text) > 0 && text[0]|0x20 == 'b':
		text = text[1:]
	}
	if err := checkBitCount(t, width*len(text)); err != nil {
		return dst, err
	}
	for i, c := range text {
		digit := hexDigit(c)
		if digit < 0 || digit >= 1<<width {
			r, _ := utf8.DecodeRune(text[i:])
			return dst[:start], sql.Errorf(sql.InvalidTextRepresentation, `"%c" is not a valid %s digit`, r, base)
		}
		dst = AppendLowBits(dst, int64(digit), width)
	}
	return dst, nil
}

// AppendLowBits appends the last count bits of n as a bit string. The sign fills those that n lacks.
func AppendLowBits(dst []byte, n int64, count int) []byte {
	for i := count - 1; i >= 0; i-- {
		dst = append(dst, '0'+byte(n>>i&1))
	}
	return dst
}

// checkBitCount fails unless a value of so many bits may be assigned to type t.
func checkBitCount(t sql.Type, count int) error {
	switch limit := int(t.Typmod()); {
	case limit < 0:
		return nil
	case t.Kind == sql.Bit && count != limit:
		return sql.Errorf(sql.StringDataLengthMismatch, "bit string length %d does not match type %s", count, t)
	case count > limit:
		return sql.Errorf(sql.StringDataRightTruncation, "bit string too long for type %s", t)
	}
	return nil
}

// appendFittedBits cuts a bit string, or fills it with zeros, if the cast is explicit.
func appendFittedBits(dst []byte, t sql.Type, bits []byte, explicit bool) ([]byte, error) {
	limit := int(t.Typmod())
	if !explicit || limit < 0 {
		return append(dst, bits...), checkBitCount(t, len(bits))
	}
	dst = append(dst, bits[:min(len(bits), limit)]...)
	if t.Kind == sql.Bit {
		dst = AppendLowBits(dst, 0, limit-len(bits))
	}
	return dst, nil
}

// appendBitsBinary appends the number of bits, and then the bits, eight to a byte.
func appendBitsBinary(dst, bits []byte) []byte {
	dst = appendInt32s(dst, len(bits))
	for i, digit := range bits {
		if i%8 == 0 {
			dst = append(dst, 0)
		}
		dst[len(dst)-1] |= digit & 1 << (7 - i%8)
	}
	return dst
}

func parseBitsBinary(t sql.Type, data []byte) ([]byte, error) {
	if len(data) < 4 {
		return nil, badBinary(t)
	}
	count, packed := int(binary.BigEndian.Uint32(data)), data[4:]
	if (count+7)/8 != len(packed) {
		return nil, badBinary(t)
	}
	bits := make([]byte, 0, 8*len(packed))
	for _, b := range packed {
		bits = AppendLowBits(bits, int64(b), 8)
	}
	return bits[:count], nil
}
