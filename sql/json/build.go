package json

import (
	"slices"

	"github.com/weirdb/weir/sql/meter"
)

// itemWork is what a meter counts for an item of a container, besides its bytes.
const itemWork = 16

// A builder writes a container at the end of dst, an item at a time. An object's keys must come in order.
type builder struct {
	dst   []byte
	kind  Kind
	start int
	// ends holds where each item ends, counted from the first one's start.
	ends  []uint32
	meter *meter.Meter
}

// newBuilder starts a container that will have about as many items and bytes as the given ones together.
func newBuilder(m *meter.Meter, dst []byte, kind Kind, like ...Binary) builder {
	count, size := 2, 0
	for _, b := range like {
		count += b.items().count
		size += len(b)
	}
	m.Expect(len(dst) + size)
	return builder{dst: append(slices.Grow(dst, size), byte(kind)), kind: kind, start: len(dst), ends: make([]uint32, 0, count), meter: m}
}

// add adds an object's member, or an array's element, whose key does not matter.
func (b *builder) add(key []byte, value Binary) {
	b.addKey(key)
	b.dst = append(b.dst, value...)
	b.endItem()
}

func (b *builder) addKey(key []byte) {
	if b.kind == Object {
		b.dst = append(b.dst, key...)
		b.endItem()
	}
}

// addRange adds the members or elements of src from one position up to another.
func (b *builder) addRange(src Binary, from, to int) {
	it := src.items()
	for i := from; i < to; i++ {
		b.add(it.member(b.kind, i))
	}
}

// endItem ends an item whose bytes have been appended to dst.
func (b *builder) endItem() {
	b.meter.Work(itemWork)
	b.ends = append(b.ends, uint32(len(b.dst)-b.start-1))
}

func (b *builder) finish() Binary { return seal(b.dst, b.start, b.ends) }

// seal finishes the container at dst[start:], given the ends of its items.
func seal(dst []byte, start int, ends []uint32) []byte {
	width := 1
	for max(len(dst)-start-1, len(ends))>>(8*width) != 0 {
		width++
	}
	dst[start] |= byte(width << widthShift)
	dst = slices.Grow(dst, width*(len(ends)+1))
	for _, end := range ends {
		dst = appendNumber(dst, int(end), width)
	}
	return appendNumber(dst, len(ends), width)
}

func appendNumber(dst []byte, n, width int) []byte {
	for shift := 8 * (width - 1); shift >= 0; shift -= 8 {
		dst = append(dst, byte(n>>shift))
	}
	return dst
}
