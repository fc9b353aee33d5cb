package json

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/meter"
	"github.com/weirdb/weir/sql/numeric"
)

// MaxDepth is how deeply a jsonb value's arrays and objects may nest.
const MaxDepth = 1000

var errDepth = sql.Errorf(sql.StatementTooComplex, "jsonb is nested more than %d levels deep", MaxDepth)

// MaxBytes bounds a jsonb value that is parsed, and the text of one that a function prints.
const MaxBytes = 256 << 20

var errTooLarge = sql.Errorf(sql.ProgramLimitExceeded, "a jsonb value may have at most %d MiB", MaxBytes>>20)

// A parser turns a Text into a Binary.
type parser struct {
	text []byte
	at   int
	// origin is where the value starts in the buffer.
	origin int
	meter  *meter.Meter
	// unlimited is the meter of a caller that has none.
	unlimited meter.Meter
	// ends is a stack: where each item of each open container ends, counted from its first item's start.
	ends []uint32
	// An object is moved to these to be written back in order.
	unsorted     []byte
	unsortedEnds []uint32
	order        []uint32
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// pooledBytes is the longest text after which a parser's memory is kept for use again.
const pooledBytes = 1 << 20

// Parse appends the jsonb value that text, which must be UTF-8, spells.
func Parse(dst, text []byte) (Binary, error) { return ParseMetered(nil, dst, text) }

// ParseMetered is Parse under a meter, which may be nil.
func ParseMetered(m *meter.Meter, dst, text []byte) (Binary, error) {
	if err := Check(text); err != nil {
		return dst, err
	}
	p := parsers.Get().(*parser)
	p.text, p.at, p.ends = text, skipGap(text, 0), p.ends[:0]
	p.origin, p.meter = len(dst), cmp.Or(m, &p.unlimited)
	result, err := p.value(dst, 0)
	if len(text) <= pooledBytes && cap(p.unsorted) <= pooledBytes {
		p.text, p.meter = nil, nil
		parsers.Put(p)
	}
	return result, err
}

// token returns the scalar at the parser's position, and moves past it.
func (p *parser) token() []byte {
	start, end := p.at, skipValue(p.text, p.at)
	p.at = skipGap(p.text, end)
	return p.text[start:end]
}

func (p *parser) characters(dst []byte) ([]byte, error) {
	s := p.token()
	return appendUnescaped(dst, s[1:len(s)-1])
}

func (p *parser) value(dst []byte, depth int) ([]byte, error) {
	kind := Text(p.text[p.at:]).Kind()
	dst = append(dst, byte(kind))
	switch kind {
	case String:
		return p.characters(dst)
	case Number:
		return numeric.Parse(dst, p.token())
	case Bool:
		return append(dst, byte(sql.BoolValue(p.token()[0] == 't').Word)), nil
	case Null:
		p.token()
		return dst, nil
	default:
		return p.container(dst, kind, depth+1)
	}
}

func (p *parser) container(dst []byte, kind Kind, depth int) (_ []byte, err error) {
	if depth > MaxDepth {
		return dst, errDepth
	}
	start, base := len(dst)-1, len(p.ends)
	p.at = skipGap(p.text, p.at+1)
	for !isClosing(p.text[p.at]) {
		if kind == Object && (len(p.ends)-base)%2 == 0 {
			dst, err = p.characters(dst)
		} else {
			dst, err = p.value(dst, depth)
		}
		if err != nil {
			return dst, err
		}
		p.ends = append(p.ends, uint32(len(dst)-start-1))
		size := len(dst) - p.origin + 4*len(p.ends)
		if size > MaxBytes {
			return dst, errTooLarge
		}
		p.meter.Expect(size)
		p.meter.Work(itemWork)
	}
	p.at = skipGap(p.text, p.at+1)
	p.meter.Work(len(dst) - start)
	ends := p.ends[base:]
	p.ends = p.ends[:base]
	if kind == Object {
		dst, ends = p.sortMembers(dst, start+1, ends)
	}
	return seal(dst, start, ends), nil
}

// sortMembers puts the members at dst[first:] in the order of their keys, and returns
// the new ends of their items. Of equal keys, the last stays.
func (p *parser) sortMembers(dst []byte, first int, ends []uint32) ([]byte, []uint32) {
	p.unsorted = append(p.unsorted[:0], dst[first:]...)
	p.unsortedEnds = append(append(p.unsortedEnds[:0], 0), ends...)
	item := func(i uint32) []byte { return p.unsorted[p.unsortedEnds[i]:p.unsortedEnds[i+1]] }
	p.order = p.order[:0]
	for key := 0; key < len(ends); key += 2 {
		p.order = append(p.order, uint32(key))
	}
	slices.SortFunc(p.order, func(a, b uint32) int {
		p.meter.Work(itemWork)
		return cmp.Or(compareKeys(item(a), item(b)), cmp.Compare(a, b))
	})
	dst, ends = dst[:first], ends[:0]
	for i, key := range p.order {
		if i+1 < len(p.order) && bytes.Equal(item(key), item(p.order[i+1])) {
			continue
		}
		dst = append(dst, item(key)...)
		ends = append(ends, uint32(len(dst)-first))
		dst = append(dst, item(key+1)...)
		ends = append(ends, uint32(len(dst)-first))
	}
	return dst, ends
}
