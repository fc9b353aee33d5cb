package json

import (
	"bytes"
	"cmp"
	"iter"
)

// A Binary is a jsonb value. Its first byte holds its Kind. A string's UTF-8,
// a number's numeric value or a boolean's 0 or 1 follows. A container is
//
//	kind and width | items | the end of each item | the number of items
//
// where the numbers have the least width, from 1 to 4 bytes, that holds them
// all. An object's items are each key and then its value; keys are sorted by
// length and then by bytes. Equal documents have equal bytes, but for the
// scales of numbers.
type Binary []byte

const widthShift = 4

// Kind returns the value's kind.
func (b Binary) Kind() Kind { return Kind(b[0] & (1<<widthShift - 1)) }

// Scalar returns a string's characters, a number's numeric value or a boolean's byte.
func (b Binary) Scalar() []byte { return b[1:] }

// items reads the items of a container.
type items struct {
	data, ends   []byte
	width, count int
}

func (b Binary) items() items {
	if b.Kind().IsScalar() {
		return items{}
	}
	it := items{width: int(b[0] >> widthShift), ends: b}
	it.count = it.number(len(b) - it.width)
	start := len(b) - it.width*(it.count+1)
	it.data, it.ends = b[1:start], b[start:]
	return it
}

func (it *items) number(at int) (n int) {
	for _, c := range it.ends[at : at+it.width] {
		n = n<<8 | int(c)
	}
	return n
}

func (it *items) at(i int) []byte {
	start, end := 0, it.number(i*it.width)
	if i > 0 {
		start = it.number((i - 1) * it.width)
	}
	return it.data[start:end:end]
}

// Len implements Document.
func (b Binary) Len() int {
	if b.Kind() == Object {
		return b.items().count / 2
	}
	return b.items().count
}

func compareKeys(a, b []byte) int {
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}
	return bytes.Compare(a, b)
}

// Field implements Document.
func (b Binary) Field(key []byte) Binary {
	if b.Kind() != Object {
		return nil
	}
	it := b.items()
	for low, high := 0, it.count/2; low < high; {
		middle := (low + high) / 2
		switch order := compareKeys(it.at(2*middle), key); {
		case order == 0:
			return it.at(2*middle + 1)
		case order < 0:
			low = middle + 1
		default:
			high = middle
		}
	}
	return nil
}

// Index implements Document.
func (b Binary) Index(i int) Binary {
	it := b.items()
	if i < 0 {
		i += it.count
	}
	if b.Kind() != Array || i < 0 || i >= it.count {
		return nil
	}
	return it.at(i)
}

// All implements Document.
func (b Binary) All() iter.Seq2[[]byte, Binary] {
	return func(yield func([]byte, Binary) bool) {
		it := b.items()
		for i := 0; i < it.count; i++ {
			var key []byte
			if b.Kind() == Object {
				key = it.at(i)
				i++
			}
			if !yield(key, it.at(i)) {
				return
			}
		}
	}
}

// Unquoted implements Document.
func (b Binary) Unquoted(buf []byte) ([]byte, error) {
	if b.Kind() == String {
		return b.Scalar(), nil
	}
	return b.AppendText(buf), nil
}

// member returns an object's key and value at a position, or nil and an array's element.
func (it *items) member(k Kind, i int) (key []byte, value Binary) {
	if k == Object {
		return it.at(2 * i), it.at(2*i + 1)
	}
	return nil, it.at(i)
}
