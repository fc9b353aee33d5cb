// Package scaled converts decimals as Avro, Parquet and Kafka Connect hold them:
// a big-endian, two's-complement integer, with a scale that is given beside it.
package scaled

import (
	"bytes"
	"errors"
	"math/big"
	"strconv"

	"github.com/weirdb/weir/sql/numeric"
)

// Bounds that are beyond PostgreSQL's numeric.
const (
	maxBytes = 64 << 10
	maxScale = 1 << 17
)

// AppendText appends integer × 10^-scale as a decimal number.
func AppendText(dst, integer []byte, scale int) ([]byte, error) {
	if len(integer) == 0 || len(integer) > maxBytes || scale > maxScale || scale < -maxScale {
		return dst, errors.New("the decimal is empty or out of range")
	}
	var room [24]byte
	digits, negative := bytes.CutPrefix(appendInteger(room[:0], integer), []byte("-"))
	if negative {
		dst = append(dst, '-')
	}
	if scale <= 0 {
		if dst = append(dst, digits...); scale < 0 {
			dst = strconv.AppendInt(append(dst, 'e'), int64(-scale), 10)
		}
		return dst, nil
	}
	whole := max(0, len(digits)-scale)
	if dst = append(dst, digits[:whole]...); whole == 0 {
		dst = append(dst, '0')
	}
	dst = append(dst, '.')
	for range scale - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits[whole:]...), nil
}

func appendInteger(dst, integer []byte) []byte {
	if len(integer) > 8 {
		n := new(big.Int).SetBytes(integer)
		if integer[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(integer))))
		}
		return n.Append(dst, 10)
	}
	return strconv.AppendInt(dst, toInt64(integer), 10)
}

// toInt64 takes one to eight bytes.
func toInt64(integer []byte) int64 {
	n := int64(int8(integer[0]))
	for _, b := range integer[1:] {
		n = n<<8 | int64(b)
	}
	return n
}

// Small returns the integer of a decimal that has few digits and a scale that is not negative, as most have.
func Small(integer []byte, scale int) (n int64, ok bool) {
	const smallBytes, smallScale = 7, 18
	if len(integer) == 0 || len(integer) > smallBytes || scale < 0 || scale > smallScale {
		return 0, false
	}
	return toInt64(integer), true
}

// AppendInteger appends the integer of a numeric value at the given scale.
func AppendInteger(dst, value []byte, scale int) (_ []byte, err error) {
	if numeric.ClassOf(value) != numeric.Finite {
		return dst, errors.New("a decimal cannot hold NaN or an infinity")
	}
	if numeric.Scale(value) != scale {
		if value, err = numeric.Round(nil, value, scale); err != nil {
			return dst, err
		}
	}
	if n, _, small := numeric.Scaled(value); small {
		shift := 56
		for shift > 0 && n>>(shift-1) == n>>63 {
			shift -= 8
		}
		for ; shift >= 0; shift -= 8 {
			dst = append(dst, byte(n>>shift))
		}
		return dst, nil
	}
	var n big.Int
	numeric.Big(&n, value)
	size := n.BitLen()/8 + 1
	if n.Sign() < 0 {
		n.Add(&n, new(big.Int).Lsh(big.NewInt(1), uint(8*size)))
	}
	return append(dst, n.FillBytes(make([]byte, size))...), nil
}
