package disk

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// Pebble keeps whole keys in memory: those at the ends of each file, and those of its index while it is read.
// So it gets no long key. One of more than headBytes is stored as:
//
//	head | label -> the tail's length | tail | value
//
// The head is the key's first headBytes, and the tail is the rest. Only this package sees the stored form.
const headBytes = 1 << 10

// isLong applies to a key and to its stored form alike.
func isLong(key []byte) bool { return len(key) > headBytes }

func headOf(key []byte) []byte { return key[:headBytes:headBytes] }

// appendLongValue appends the stored value of a long key.
func appendLongValue(dst, key, value []byte) []byte {
	tail := key[headBytes:]
	dst = binary.AppendUvarint(slices.Grow(dst, binary.MaxVarintLen64+len(tail)+len(value)), uint64(len(tail)))
	return append(append(dst, tail...), value...)
}

// splitLongValue undoes appendLongValue.
func splitLongValue(stored []byte) (tail, value []byte, _ error) {
	length, n := binary.Uvarint(stored)
	if n <= 0 || length > uint64(len(stored)-n) {
		return nil, nil, Damaged("the data folder is damaged: a long key has lost its end")
	}
	end := n + int(length)
	return stored[n:end], stored[end:], nil
}

// A slot is where a long key is, or would be, among the stored ones that have its head.
type slot struct {
	// before and after are the labels on either side, and are empty where there is none. If the key is stored, after is its own.
	before, after label
	stored        bool
	// value is a stored key's. It is valid until the iterator moves.
	value []byte
}

// findSlot makes a binary search for a long key. It changes the iterator's bounds.
func findSlot(iter *pebble.Iterator, key []byte) (s slot, _ error) {
	head := headOf(key)
	for {
		iter.SetBounds(slices.Concat(head, s.before, []byte{0}), s.bound(head))
		pivot := append(head, middle(s.before, s.after)...)
		// A seek would forget the error of the one before it.
		if !iter.SeekGE(pivot) && (iter.Error() != nil || !iter.SeekLT(pivot)) {
			return s, classify(iter.Error())
		}
		stored, err := iter.ValueAndErr()
		if err != nil {
			return s, classify(err)
		}
		tail, value, err := splitLongValue(stored)
		if err != nil {
			return s, err
		}
		met := label(bytes.Clone(iter.Key()[headBytes:]))
		switch order := bytes.Compare(tail, key[headBytes:]); {
		case order < 0:
			s.before = met
		case order > 0:
			s.after = met
		default:
			return slot{after: met, stored: true, value: value}, nil
		}
	}
}

// bound returns a stored key that divides the others just as the slot's key does.
func (s slot) bound(head []byte) []byte {
	if len(s.after) == 0 {
		return PrefixEnd(nil, head)
	}
	return slices.Concat(head, s.after)
}

// storedBound translates one end of a range of keys. It may change the iterator's bounds.
func storedBound(iter *pebble.Iterator, key []byte) ([]byte, error) {
	if !isLong(key) {
		return key, nil
	}
	s, err := findSlot(iter, key)
	return s.bound(headOf(key)), err
}
