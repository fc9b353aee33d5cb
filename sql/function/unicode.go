package function

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"

	"github.com/weirdb/weir/sql"
)

func init() {
	register("Strings",
		def("normalize(text, text=NFC) text", call2(normalize)),
		def("is_normalized(text, text=NFC) bool", call2(func(c *Call, s, form []byte) (bool, error) {
			normal, err := normalize(c, s, form)
			return bytes.Equal(normal, s), err
		})),
		def("unistr(text) text", append1(unescapeUnicode)),
		def("unicode_assigned(text) bool", pure1(isAssigned)),
		def("unicode_version() text", call0(func(*Call) ([]byte, error) { return []byte("15.1"), nil })).safe(),
	)
}

// assigned holds the characters of Unicode 15.1, which package rangetable lacks: those of 15.0, and the ones that were added.
var assigned = []*unicode.RangeTable{rangetable.Assigned("15.0.0"), {
	R16: []unicode.Range16{{Lo: 0x2ffc, Hi: 0x2fff, Stride: 1}, {Lo: 0x31ef, Hi: 0x31ef, Stride: 1}},
	R32: []unicode.Range32{{Lo: 0x2ebf0, Hi: 0x2ee5d, Stride: 1}},
}}

func isAssigned(s []byte) bool {
	return !bytes.ContainsFunc(s, func(r rune) bool { return !unicode.In(r, assigned...) })
}

var normalForms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

func normalize(c *Call, s, name []byte) ([]byte, error) {
	// Package norm breaks a longer run of combining marks with this character.
	const joiner, longestRun = "\u034f", 30
	form, ok := normalForms[strings.ToUpper(string(name))]
	if !ok {
		return nil, sql.Errorf(sql.InvalidParameterValue, "invalid normalization form: %s", name)
	}
	normal := form.Append(c.Buffer(), s...)
	if bytes.Count(normal, []byte(joiner)) != bytes.Count(s, []byte(joiner)) {
		return nil, sql.Errorf(sql.ProgramLimitExceeded, "cannot normalize a character that has more than %d combining marks", longestRun)
	}
	return normal, nil
}

var errSurrogate = sql.Errorf(sql.SyntaxError, "invalid Unicode surrogate pair")

// unescapeUnicode replaces \\ and the escapes that give a character by its number.
func unescapeUnicode(dst, s []byte) (_ []byte, err error) {
	for len(s) > 0 {
		var r rune
		switch {
		case s[0] != '\\':
			dst, s = append(dst, s[0]), s[1:]
			continue
		case bytes.HasPrefix(s, []byte(`\\`)):
			dst, s = append(dst, '\\'), s[2:]
			continue
		}
		if r, s, err = cutUnicodeEscape(s); err != nil {
			return nil, err
		}
		if utf16.IsSurrogate(r) {
			if r, s, err = completeSurrogate(r, s); err != nil {
				return nil, err
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, nil
}

// completeSurrogate reads the escape that must follow the first half of a pair.
func completeSurrogate(first rune, s []byte) (r rune, rest []byte, err error) {
	if len(s) == 0 || s[0] != '\\' {
		return 0, nil, errSurrogate
	}
	second, rest, err := cutUnicodeEscape(s)
	if r = utf16.DecodeRune(first, second); err == nil && r == unicode.ReplacementChar {
		err = errSurrogate
	}
	return r, rest, err
}

// cutUnicodeEscape reads \XXXX, \uXXXX, \+XXXXXX or \UXXXXXXXX.
func cutUnicodeEscape(s []byte) (r rune, rest []byte, _ error) {
	start, size := 1, 4
	if len(s) > 1 {
		if i := strings.IndexByte("u+U", s[1]); i >= 0 {
			start, size = 2, 4+2*i
		}
	}
	end := min(start+size, len(s))
	code, err := strconv.ParseUint(string(s[start:end]), 16, 32)
	switch {
	case err != nil || end-start < size:
		return 0, nil, sql.Errorf(sql.SyntaxError, "invalid Unicode escape").
			WithHint(`Unicode escapes must be \XXXX, \+XXXXXX, \uXXXX, or \UXXXXXXXX.`)
	case code == 0 || code > unicode.MaxRune:
		return 0, nil, sql.Errorf(sql.InvalidParameterValue, "invalid Unicode code point: %04X", code)
	}
	return rune(code), s[end:], nil
}
