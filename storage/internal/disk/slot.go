package disk

import (
	"bytes"
	"cmp"

	"github.com/cockroachdb/pebble/v2"
)

// A slot is where a long key is, or would be, among the stored ones that have its head.
type slot struct {
	// before and after are the labels on either side, and are empty where there is none. If the key is stored, after is its own.
	before, after label
	stored        bool
	// piece is that in which a stored key's tail ends. The iterator rests on it.
	piece piece
}

// findSlot makes a binary search for a long key. It changes the iterator's bounds.
func findSlot(iter *pebble.Iterator, key []byte) (slot, error) {
	head := headOf(key)
	var s slot
	for {
		iter.SetBounds(s.before.end(head), s.bound(head))
		pivot := middle(s.before, s.after).start(head)
		// A seek would forget the error of the one before it.
		if !iter.SeekGE(pivot) && (iter.Error() != nil || !iter.SeekLT(pivot)) {
			return s, iter.Error()
		}
		met := labelIn(iter.Key())
		order, last, err := compareTail(iter, key[headBytes:])
		switch {
		case err != nil:
			return slot{}, err
		case order < 0:
			s.before = met
		case order > 0:
			s.after = met
		default:
			return slot{after: met, stored: true, piece: last}, nil
		}
	}
}

// compareTail compares the tail of the key that an iterator is at with another. It returns the last piece that it had to read.
func compareTail(iter *pebble.Iterator, other []byte) (order int, p piece, err error) {
	for p, err = firstPiece(iter); err == nil; p, err = p.next(iter) {
		shared := min(p.tailBytes, len(other))
		end := min(p.end(), shared)
		order = bytes.Compare(p.data[:end-p.offset], other[p.offset:end])
		if order != 0 || end == shared {
			return cmp.Or(order, cmp.Compare(p.tailBytes, len(other))), p, nil
		}
	}
	return 0, p, err
}

// bound returns a stored key that divides the others just as the slot's key does.
func (s slot) bound(head []byte) []byte {
	if s.after == "" {
		return PrefixEnd(nil, head)
	}
	return s.after.start(head)
}

// appendValue appends a stored key's value, given the iterator that has just found it.
func (s slot) appendValue(dst []byte, iter *pebble.Iterator) ([]byte, error) {
	return s.piece.appendFrom(dst, s.piece.tailBytes, iter)
}

// storedBound translates one end of a range of keys. It may change the iterator's bounds.
func storedBound(iter *pebble.Iterator, key []byte) ([]byte, error) {
	if !isLong(key) {
		return key, nil
	}
	s, err := findSlot(iter, key)
	return s.bound(headOf(key)), err
}
