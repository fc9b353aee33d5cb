// Package csv is ENCODE CSV. It splits comma-separated values in place.
//
// Package encoding/csv cannot tell an empty string from a NULL, nor find where a
// record ends without parsing it, which parallel decoding needs.
package csv

import (
	"bytes"
	"errors"
	"strings"
)

// Delimiters lists the delimiters that a header is tried with when none is given.
const Delimiters = ",;\t|"

// Cut returns the index of the newline that ends the first record of data, or -1.
// A quote opens a field only at the record's start or after one of delimiters.
func Cut(data []byte, delimiters string) int {
	end, _ := cut(data, delimiters)
	return end
}

// Open reports whether a record with no newline after it ends inside quotes.
func Open(record []byte, delimiters string) bool {
	_, open := cut(record, delimiters)
	return open
}

func cut(data []byte, delimiters string) (end int, open bool) {
	for at, newline := 0, -1; ; {
		if newline < at {
			if newline = bytes.IndexByte(data[at:], '\n'); newline < 0 {
				newline = len(data)
			} else {
				newline += at
			}
		}
		quote := bytes.IndexByte(data[at:newline], '"')
		switch {
		case quote < 0 && newline == len(data):
			return -1, false
		case quote < 0:
			return newline, false
		}
		if at += quote + 1; opens(data[:at-1], delimiters) {
			if at = closing(data, at); at < 0 {
				return -1, true
			}
		}
	}
}

func opens(before []byte, delimiters string) bool {
	before = bytes.TrimRight(before, " ")
	return len(before) == 0 || strings.IndexByte(delimiters, before[len(before)-1]) >= 0
}

// closing returns the index after the quote that ends a field whose text starts at i, or -1.
func closing(data []byte, i int) int {
	for {
		quote := bytes.IndexByte(data[i:], '"')
		if quote < 0 {
			return -1
		}
		if i += quote + 1; i == len(data) || data[i] != '"' {
			return i
		}
		i++
	}
}

// A Field is one value of a record.
type Field struct {
	Text   []byte
	Quoted bool
}

// A Splitter splits records, and reuses its memory.
type Splitter struct {
	fields   []Field
	unquoted []byte
}

var (
	errUnclosed = errors.New("a quoted field is not closed")
	errAfter    = errors.New("a quoted field has text after its closing quote")
)

// Split returns a record's fields, which are valid until the next call.
func (s *Splitter) Split(record []byte, delimiter byte) ([]Field, error) {
	s.fields, s.unquoted = s.fields[:0], s.unquoted[:0]
	for more := true; more; {
		var f Field
		if rest := trimSpaces(record, delimiter); len(rest) > 0 && rest[0] == '"' {
			end := closing(rest, 1)
			if end < 0 {
				return nil, errUnclosed
			}
			f, record = Field{s.unquote(rest[1 : end-1]), true}, trimSpaces(rest[end:], delimiter)
			if more = len(record) > 0; more {
				if record[0] != delimiter {
					return nil, errAfter
				}
				record = record[1:]
			}
		} else if end := bytes.IndexByte(record, delimiter); end >= 0 {
			f.Text, record = record[:end], record[end+1:]
		} else {
			f.Text, more = record, false
		}
		s.fields = append(s.fields, f)
	}
	return s.fields, nil
}

func trimSpaces(b []byte, delimiter byte) []byte {
	for len(b) > 0 && b[0] == ' ' && delimiter != ' ' {
		b = b[1:]
	}
	return b
}

func (s *Splitter) unquote(text []byte) []byte {
	quote := bytes.IndexByte(text, '"')
	if quote < 0 {
		return text
	}
	start := len(s.unquoted)
	for ; quote >= 0; quote = bytes.IndexByte(text, '"') {
		s.unquoted, text = append(s.unquoted, text[:quote+1]...), text[quote+2:]
	}
	s.unquoted = append(s.unquoted, text...)
	return s.unquoted[start:]
}

// AppendField appends a value that is not NULL, in quotes if it needs them.
func AppendField(dst, text []byte, delimiter byte) []byte {
	if len(text) > 0 && !bytes.ContainsAny(text, "\"\r\n"+Delimiters) && bytes.IndexByte(text, delimiter) < 0 && len(bytes.TrimSpace(text)) == len(text) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for _, c := range text {
		if dst = append(dst, c); c == '"' {
			dst = append(dst, '"')
		}
	}
	return append(dst, '"')
}
