package codec

import (
	"bytes"
	"math"
	"regexp"
	"strconv"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/datetime"
)

// An arrayLiteral reads the text form of an array.
type arrayLiteral struct {
	elem       sql.Type
	clock      datetime.Clock
	text, rest []byte

	elements array.Builder
	// dims grows as braces open. A length is unknown until its brace first closes.
	dims []array.Dim
	// ranked is set once the number of dimensions is known.
	ranked      bool
	item, value []byte
}

const unknownLength = -1

func parseArray(dst []byte, elem sql.Type, text []byte, clock datetime.Clock) ([]byte, error) {
	l := arrayLiteral{elem: elem, clock: clock, text: text, rest: text}
	l.elements.Reset(elem)
	if err := l.readBounds(); err != nil {
		return dst, err
	}
	if l.ranked && !l.take('=') {
		return dst, l.malformed(`Missing "=" after array dimensions.`)
	}
	if !l.take('{') {
		return dst, l.malformed(`Array value must start with "{" or dimension information.`)
	}
	if err := l.readLevel(0); err != nil {
		return dst, err
	}
	if len(trimSpace(l.rest)) > 0 {
		return dst, l.malformed("Junk after closing right brace.")
	}
	return l.elements.AppendShaped(dst, l.dims), nil
}

func (l *arrayLiteral) malformed(detail string) error {
	return sql.Errorf(sql.InvalidTextRepresentation, `malformed array literal: "%s"`, l.text).WithDetail("%s", detail)
}

// take skips white space, and then c if that is next.
func (l *arrayLiteral) take(c byte) (found bool) {
	l.rest, found = bytes.CutPrefix(bytes.TrimLeft(l.rest, spaces), []byte{c})
	return found
}

var boundsPattern = regexp.MustCompile(`^(?:([+-]?\d+):)?([+-]?\d+)\]`)

func (l *arrayLiteral) readBounds() error {
	for l.take('[') {
		match := boundsPattern.FindSubmatch(l.rest)
		if match == nil {
			return l.malformed(`"[" must introduce explicitly-specified array dimensions.`)
		}
		if match[1] == nil {
			match[1] = []byte("1")
		}
		// A number that is out of range comes back as an extreme.
		lower, _ := strconv.Atoi(string(match[1]))
		upper, _ := strconv.Atoi(string(match[2]))
		if min(lower, upper) < math.MinInt32 || max(lower, upper) > math.MaxInt32 {
			return sql.Errorf(sql.ProgramLimitExceeded, "array bound is out of integer range")
		}
		if upper < lower {
			return sql.Errorf(sql.ArraySubscriptError, "upper bound cannot be less than lower bound")
		}
		l.rest, l.ranked = l.rest[len(match[0]):], true
		l.dims = append(l.dims, array.Dim{Len: upper - lower + 1, Lower: lower})
		if _, err := array.CheckDims(l.dims); err != nil {
			return err
		}
	}
	return nil
}

// readLevel reads what follows an opening brace, through its closing one.
func (l *arrayLiteral) readLevel(depth int) error {
	const ragged = "Multidimensional arrays must have sub-arrays with matching dimensions."
	switch {
	case depth == array.MaxRank:
		return sql.Errorf(sql.ProgramLimitExceeded, "number of array dimensions exceeds the maximum allowed (%d)", depth)
	case depth == len(l.dims) && l.ranked:
		return l.malformed(ragged)
	case depth == len(l.dims):
		l.dims = append(l.dims, array.Dim{Len: unknownLength, Lower: 1})
	}
	count := 0
	for ; !l.take('}'); count++ {
		var err error
		switch {
		case count > 0 && !l.take(','):
			err = l.malformed(`Expected "," or "}".`)
		case l.take('{'):
			err = l.readLevel(depth + 1)
		case depth != len(l.dims)-1:
			err = l.malformed(ragged)
		default:
			l.ranked, err = true, l.readElement()
		}
		if err != nil {
			return err
		}
		if l.elements.Size() > array.MaxBytes {
			return sql.Errorf(sql.ProgramLimitExceeded, "an array may have at most %d MiB", array.MaxBytes>>20)
		}
	}
	if d := &l.dims[depth]; d.Len == unknownLength {
		d.Len = count
	} else if d.Len != count {
		return l.malformed(ragged)
	}
	return nil
}

func (l *arrayLiteral) readElement() error {
	quoted, escaped := l.take('"'), false
	// kept is the length of the item without its trailing white space.
	kept := 0
	for l.item = l.item[:0]; !l.atElementEnd(quoted); l.rest = l.rest[1:] {
		if len(l.rest) < 2 {
			return l.malformed("Unexpected end of input.")
		}
		c := l.rest[0]
		if c == '\\' {
			l.rest, escaped = l.rest[1:], true
		} else if !quoted && (c == '"' || c == '{') {
			return l.malformed("Incorrectly quoted array element.")
		}
		if l.item = append(l.item, l.rest[0]); quoted || len(trimSpace([]byte{c})) > 0 {
			kept = len(l.item)
		}
	}
	switch item := l.item[:kept]; {
	case quoted:
		l.rest = l.rest[1:]
	case kept == 0:
		return l.malformed("Expected an element.")
	case !escaped && isNullWord(item):
		l.elements.Add(sql.Null)
		return nil
	}
	v, err := parseValue(l.value, l.elem, l.item[:kept], l.clock)
	l.elements.Add(v)
	l.value = v.Bytes
	return err
}

func (l *arrayLiteral) atElementEnd(quoted bool) bool {
	if len(l.rest) == 0 {
		return false
	}
	if quoted {
		return l.rest[0] == '"'
	}
	return l.rest[0] == ',' || l.rest[0] == '}'
}
