package json

import (
	"strconv"

	"github.com/weirdb/weir/sql/meter"
	"github.com/weirdb/weir/sql/numeric"
)

// compact is the depth that stands for printing on one line.
const compact = -1

// AppendText appends jsonb's text form.
func (b Binary) AppendText(dst []byte) []byte { return b.print(nil, dst, compact) }

// AppendMetered is AppendText under a meter. It leaves the text unfinished once dst has passed MaxBytes.
func (b Binary) AppendMetered(m *meter.Meter, dst []byte) []byte { return b.print(m, dst, compact) }

// AppendPretty is AppendMetered for the indented form that jsonb_pretty gives.
func (b Binary) AppendPretty(m *meter.Meter, dst []byte) []byte { return b.print(m, dst, 0) }

func (b Binary) print(m *meter.Meter, dst []byte, depth int) []byte {
	switch b.Kind() {
	case Null:
		return append(dst, "null"...)
	case String:
		return AppendQuoted(dst, b.Scalar())
	case Number:
		return numeric.AppendText(dst, b.Scalar())
	case Bool:
		return strconv.AppendBool(dst, b.Scalar()[0] != 0)
	case Array:
		return append(b.printMembers(m, append(dst, '['), depth), ']')
	default:
		return append(b.printMembers(m, append(dst, '{'), depth), '}')
	}
}

func (b Binary) printMembers(m *meter.Meter, dst []byte, depth int) []byte {
	inner, comma := depth+1, ","
	if depth == compact {
		inner, comma = compact, ", "
	}
	separator := ""
	for key, value := range b.All() {
		start := len(dst)
		dst, separator = newLine(append(dst, separator...), inner), comma
		if b.Kind() == Object {
			dst = append(AppendQuoted(dst, key), ": "...)
		}
		dst = value.print(m, dst, inner)
		if m == nil {
			continue
		}
		if len(dst) > MaxBytes {
			return dst
		}
		m.Expect(len(dst))
		m.Work(len(dst) - start)
	}
	return newLine(dst, depth)
}

func newLine(dst []byte, depth int) []byte {
	if depth != compact {
		dst = append(dst, '\n')
	}
	for range depth {
		dst = append(dst, "    "...)
	}
	return dst
}
