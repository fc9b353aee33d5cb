// Package codec converts values of every type to and from their text, binary
// and key forms, and orders them.
//
// Text and binary forms are PostgreSQL's. A value given here is never NULL. The
// reg* types read and print as numbers, since their names need a catalog.
// A domain is read as its base type: its constraints are for the caller to check.
package codec

import (
	"bytes"
	"unicode/utf8"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/numeric"
)

// Fit applies t's modifier to v, a value of the same type without it. An
// explicit cast cuts a long string where an assignment fails. The result may
// share memory with v.
func Fit(t sql.Type, v sql.Value, explicit bool) (sql.Value, error) {
	switch {
	case t.Mod == 0:
		return v, nil
	case t.IsWord():
		return sql.WordValue(datetime.Fit(v.Word, t)), nil
	}
	fitted, err := AppendFitted(nil, t, v.Bytes, explicit)
	return sql.Value{Bytes: fitted}, err
}

// AppendFitted is Fit for a type held as bytes. It appends the result to dst.
func AppendFitted(dst []byte, t sql.Type, value []byte, explicit bool) ([]byte, error) {
	if t.Array {
		return appendFittedArray(dst, array.Of(t.Elem(), value), explicit)
	}
	switch t.Kind {
	case sql.Numeric:
		return numeric.Fit(dst, value, t)
	case sql.Interval:
		iv, err := datetime.DecodeInterval(value).Fit(t)
		return iv.Append(dst), err
	case sql.Timetz:
		return datetime.DecodeTimetz(value).Fit(t).Append(dst), nil
	case sql.Bit, sql.Varbit:
		return appendFittedBits(dst, t, value, explicit)
	default:
		return appendFittedString(dst, t, value, explicit)
	}
}

// maxNameBytes is the longest identifier.
const maxNameBytes = 63

func appendFittedString(dst []byte, t sql.Type, s []byte, explicit bool) ([]byte, error) {
	if t.Kind == sql.Name && len(s) > maxNameBytes {
		end := maxNameBytes
		for !utf8.RuneStart(s[end]) {
			end--
		}
		s = s[:end]
	}
	limit, ok := t.Length()
	if !ok || (t.Kind == sql.Varchar && len(s) <= limit) {
		return append(dst, s...), nil
	}
	end, count := 0, 0
	for ; end < len(s) && count < limit; count++ {
		_, size := utf8.DecodeRune(s[end:])
		end += size
	}
	if !explicit && len(trimPadding(s[end:])) > 0 {
		return dst, sql.Errorf(sql.StringDataRightTruncation, "value too long for type %s", t)
	}
	dst = append(dst, s[:end]...)
	for ; t.Kind == sql.Character && count < limit; count++ {
		dst = append(dst, ' ')
	}
	return dst, nil
}

// trimPadding drops the trailing spaces that mean nothing in a char(n).
func trimPadding(s []byte) []byte { return bytes.TrimRight(s, " ") }

const spaces = " \t\n\r\v\f"

func trimSpace(s []byte) []byte { return bytes.Trim(s, spaces) }

// CheckText fails unless s is UTF-8 with no zero byte, as every string must be.
func CheckText(s []byte) error {
	if utf8.Valid(s) && bytes.IndexByte(s, 0) < 0 {
		return nil
	}
	for {
		r, size := utf8.DecodeRune(s)
		if r == 0 || (r == utf8.RuneError && size == 1) {
			return sql.Errorf(sql.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x%02x`, s[0])
		}
		s = s[size:]
	}
}

func syntaxError(k sql.Kind, text []byte) error {
	return sql.Errorf(sql.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, k, string(text))
}
