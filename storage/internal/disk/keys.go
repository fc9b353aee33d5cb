package disk

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// The first byte of a key says whose it is:
//
//	m | name                a meta blob
//	o | owner | space | …   an owner's data, contiguous so that one range delete drops it
//	s | spool | part | …    a change that is too large for memory
//	t | serial | …          a spill
const (
	MetaPrefix   = "m"
	OwnersPrefix = "o"
	SpoolsPrefix = "s"
	spillPrefix  = "t"
)

// A Space is one kind of an owner's data.
type Space byte

// The spaces, with what follows them in a key and what the value holds.
const (
	Segments Space = 'a' // serial -> a batch of an append-only relation
	Count    Space = 'c' // nothing -> a relation's number of rows and next serial
	Log      Space = 'l' // epoch, serial -> a batch
	State    Space = 's' // table, part, key -> value
	Unique   Space = 'u' // key -> row
	Weighted Space = 'w' // key, row -> weight and the key's length; see package delta for long rows
)

// OwnerPrefix returns the prefix of all of an owner's keys.
func OwnerPrefix(owner uint32) []byte {
	return slices.Clip(binary.BigEndian.AppendUint32([]byte(OwnersPrefix), owner))
}

// Prefix returns the prefix of an owner's keys in s.
func (s Space) Prefix(owner uint32) []byte { return slices.Clip(append(OwnerPrefix(owner), byte(s))) }

// PrefixEnd returns the least key above all that start with prefix, built in
// buffer's memory, or nil if there is none.
func PrefixEnd(buffer, prefix []byte) []byte {
	for i, b := range slices.Backward(prefix) {
		if b != 0xff {
			return append(append(buffer[:0], prefix[:i]...), b+1)
		}
	}
	return nil
}

// A Span is the keys from Lo up to, but not including, Hi.
type Span struct{ Lo, Hi []byte }

// PrefixSpan returns the keys that start with prefix.
func PrefixSpan(prefix []byte) Span { return Span{prefix, PrefixEnd(nil, prefix)} }

// union returns the same keys as sorted, disjoint spans.
func union(spans []Span) []Span {
	var out []Span
	for _, s := range slices.SortedFunc(slices.Values(spans), func(a, b Span) int { return bytes.Compare(a.Lo, b.Lo) }) {
		last := len(out) - 1
		switch {
		case bytes.Compare(s.Lo, s.Hi) >= 0:
		case last < 0 || bytes.Compare(out[last].Hi, s.Lo) < 0:
			out = append(out, s)
		case bytes.Compare(out[last].Hi, s.Hi) < 0:
			out[last].Hi = s.Hi
		}
	}
	return out
}
