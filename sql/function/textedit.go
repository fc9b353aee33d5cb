package function

import (
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/weirdb/weir/sql"
)

func init() {
	for name, side := range map[string]sides{"lpad": leading, "rpad": trailing} {
		register("Strings",
			def(name+"(text, int4) text", call2(func(c *Call, s []byte, n int64) ([]byte, error) { return side.pad(c, s, n, space) })),
			def(name+"(text, int4, text) text", call3(side.pad)))
	}
	register("Strings",
		def("repeat(text, int4) text", call2(repeat)),
		def("reverse(text) text", append1(reverse)).safe(),
		def("translate(text, text, text) text", call3(translate)).safe(),
		def("overlay(text, text, int4) text", values(overlay)),
		def("overlay(text, text, int4, int4) text", values(overlay)),
		def("ascii(text) int4", pure1(firstCode)),
		def("chr(int4) text", append1(fromCode)),
	)
	for name, base := range map[string]int{"to_bin": 2, "to_oct": 8, "to_hex": 16} {
		for _, w := range widths[1:] {
			register("Strings", def(name+"("+w.name+") text", append1(func(dst []byte, n int64) ([]byte, error) {
				return strconv.AppendUint(dst, uint64(n)&(1<<w.bits-1), base), nil
			})).safe())
		}
	}
}

func (side sides) pad(c *Call, s []byte, length int64, fill []byte) ([]byte, error) {
	s = s[:skip(s, length)]
	if len(fill) == 0 {
		return s, nil
	}
	return side.appendPadded(c, c.Buffer(), s, length-characters(s), fill)
}

// appendPadded appends s, with some more characters from fill on one side.
func (side sides) appendPadded(c *Call, dst, s []byte, missing int64, fill []byte) ([]byte, error) {
	if missing > 0 && !c.fits(len(dst)+int(missing/characters(fill))*len(fill)) {
		return nil, ErrTooLarge
	}
	if side == trailing {
		dst = append(dst, s...)
	}
	for each := characters(fill); missing > 0; missing -= each {
		c.Meter.Work(rowWork)
		dst = append(dst, fill[:skip(fill, missing)]...)
	}
	if side == leading {
		dst = append(dst, s...)
	}
	return dst, nil
}

func repeat(c *Call, s []byte, times int64) ([]byte, error) {
	size := int(max(times, 0)) * len(s)
	if size >= MaxValueBytes {
		return nil, ErrTooLarge
	}
	dst, err := c.reserve(size)
	if err != nil || size == 0 {
		return nil, err
	}
	for dst = append(dst, s...); len(dst) < size; {
		dst = append(dst, dst[:min(len(dst), size-len(dst))]...)
	}
	return dst[:size], nil
}

func reverse(dst, s []byte) ([]byte, error) {
	for len(s) > 0 {
		_, size := utf8.DecodeLastRune(s)
		dst, s = append(dst, s[len(s)-size:]...), s[:len(s)-size]
	}
	return dst, nil
}

// firstCharacter returns the first character of s, and is empty if s is.
func firstCharacter(s []byte) []byte {
	_, size := utf8.DecodeRune(s)
	return s[:size]
}

func translate(c *Call, s, from, to []byte) ([]byte, error) {
	dst := c.Buffer()
	for len(s) > 0 {
		c.Meter.Work(rowWork + len(from)/searchSpeed)
		char := firstCharacter(s)
		s = s[len(char):]
		if at := index(from, char); at >= 0 {
			char = firstCharacter(to[skip(to, characters(from[:at])):])
		}
		dst = append(dst, char...)
	}
	return dst, nil
}

func overlay(c *Call, args []sql.Value) ([]byte, error) {
	s, part, from, length := args[0].Bytes, args[1].Bytes, args[2].Word, characters(args[1].Bytes)
	if len(args) > 3 {
		length = args[3].Word
	}
	if from <= 0 {
		return nil, errSubstringLength
	}
	end, err := width4.check(from + length)
	return append(append(append(c.Buffer(), s[:skip(s, from-1)]...), part...), s[skip(s, end-1):]...), err
}

func firstCode(s []byte) int64 {
	if len(s) == 0 {
		return 0
	}
	r, _ := utf8.DecodeRune(s)
	return int64(r)
}

func fromCode(dst []byte, code int64) ([]byte, error) {
	switch {
	case code < 0:
		return nil, sql.Errorf(sql.InvalidParameterValue, "character number must be positive")
	case code == 0:
		return nil, sql.Errorf(sql.ProgramLimitExceeded, "null character not permitted")
	case code > utf8.MaxRune:
		return nil, sql.Errorf(sql.ProgramLimitExceeded, "requested character too large for encoding: %d", code)
	case utf16.IsSurrogate(rune(code)):
		return nil, sql.Errorf(sql.ProgramLimitExceeded, "requested character not valid for encoding: %d", code)
	default:
		return utf8.AppendRune(dst, rune(code)), nil
	}
}
