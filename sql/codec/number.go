package codec

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/weirdb/weir/sql"
)

var boolSpellings = [...]struct {
	word     string
	shortest int
	value    int64
}{
	{"true", 1, 1}, {"false", 1, 0}, {"yes", 1, 1}, {"no", 1, 0}, {"on", 2, 1}, {"off", 2, 0}, {"1", 1, 1}, {"0", 1, 0},
}

func parseBool(text []byte) (int64, error) {
	s := trimSpace(text)
	for _, b := range boolSpellings {
		if len(s) >= b.shortest && len(s) <= len(b.word) && strings.EqualFold(string(s), b.word[:len(s)]) {
			return b.value, nil
		}
	}
	return 0, syntaxError(sql.Bool, text)
}

// ParseInt is the input function of Int2, Int4 and Int8.
func ParseInt(k sql.Kind, text []byte) (int64, error) {
	n, ok := parsePlainInt(text)
	var err error
	if !ok {
		n, err = parseAnyInt(trimSpace(text))
	}
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return 0, syntaxError(k, text)
	case err != nil, k == sql.Int4 && n != int64(int32(n)), k == sql.Int2 && n != int64(int16(n)):
		return 0, rangeError(k, text)
	}
	return n, nil
}

func rangeError(k sql.Kind, text []byte) error {
	return sql.Errorf(sql.NumericValueOutOfRange, `value "%s" is out of range for type %s`, string(text), k)
}

// parsePlainInt reads a minus and as many digits as cannot overflow.
func parsePlainInt(s []byte) (n int64, ok bool) {
	sign := int64(1)
	if len(s) > 0 && s[0] == '-' {
		sign, s = -1, s[1:]
	}
	for _, c := range s {
		if c-'0' > 9 {
			return 0, false
		}
		n = n*10 + int64(c-'0')
	}
	return sign * n, len(s) > 0 && len(s) <= 18
}

// parseAnyInt also reads 0x, 0o and 0b numbers and underscores between digits.
// These are Go's spellings, except that a leading zero does not mean octal.
func parseAnyInt(s []byte) (int64, error) {
	digits := bytes.TrimLeft(s, "+-")
	sign := string(s[:len(s)-len(digits)])
	if len(digits) < 2 || digits[0] != '0' || strings.IndexByte("xob", digits[1]|0x20) < 0 {
		for len(digits) > 1 && digits[0] == '0' {
			if digits = digits[1:]; len(digits) > 1 && digits[0] == '_' {
				digits = digits[1:]
			}
			if digits[0]-'0' > 9 {
				return 0, strconv.ErrSyntax
			}
		}
	}
	return strconv.ParseInt(sign+string(digits), 0, 64)
}

// parseOID takes a negative number as its two's complement.
func parseOID(text []byte) (int64, error) {
	n, err := strconv.ParseInt(string(trimSpace(text)), 0, 64)
	switch {
	case errors.Is(err, strconv.ErrSyntax), bytes.ContainsRune(text, '_'):
		return 0, syntaxError(sql.OID, text)
	case err != nil, n < math.MinInt32, n > math.MaxUint32:
		return 0, rangeError(sql.OID, text)
	}
	return int64(uint32(n)), nil
}

func floatWidth(k sql.Kind) int {
	if k == sql.Float4 {
		return 32
	}
	return 64
}

// ParseFloat is the input function of Float4 and Float8.
func ParseFloat(k sql.Kind, text []byte) (float64, error) {
	s := trimSpace(text)
	f, err := strconv.ParseFloat(string(s), floatWidth(k))
	if errors.Is(err, strconv.ErrSyntax) && bytes.ContainsAny(s, "xX") { // Only Go asks for the exponent of a hexadecimal number.
		f, err = strconv.ParseFloat(string(s)+"p0", floatWidth(k))
	}
	switch {
	case len(s) == 4 && (s[0] == '-' || s[0] == '+') && bytes.EqualFold(s[1:], []byte("nan")):
		return math.NaN(), nil
	case err != nil && errors.Is(err, strconv.ErrSyntax), bytes.IndexByte(s, '_') >= 0:
		return 0, syntaxError(k, text)
	case err != nil, f == 0 && !spellsZero(s):
		return 0, sql.Errorf(sql.NumericValueOutOfRange, `"%s" is out of range for type %s`, string(s), k)
	}
	return f, nil
}

func spellsZero(s []byte) bool {
	rest := bytes.TrimLeft(s, "+-0.xX")
	return len(rest) == 0 || rest[0]|0x20 == 'e' || rest[0]|0x20 == 'p'
}

// AppendFloat appends the fewest digits that read back as f, a Float4 or Float8.
func AppendFloat(dst []byte, k sql.Kind, f float64) []byte {
	plainBelow := 1e15
	if k == sql.Float4 {
		plainBelow = 1e6
	}
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size >= plainBelow:
		return appendLargeFloat(dst, k, f)
	case size == 0 || size >= 1e-4 || (k == sql.Float4 && float32(size) == 1e-4):
		return strconv.AppendFloat(dst, f, 'f', -1, floatWidth(k))
	}
	return strconv.AppendFloat(dst, f, 'e', -1, floatWidth(k))
}
