package disk

import (
	"bytes"
	"cmp"
)

// A slot is where a long key is, or would be, among the stored ones that have its head.
type slot struct {
	// before and after are the labels on either side, and are empty where there is none. If the key is stored, after is its own.
	before, after label
	stored        bool
	// piece is that in which a stored key's tail ends. The iterator rests on it.
	piece piece
}

// bound returns a stored key that divides the others just as the slot's key does.
func (s slot) bound(head []byte) []byte {
	if s.after == "" {
		return PrefixEnd(nil, head)
	}
	return s.after.start(head)
}

// appendValue appends a stored key's value, given the iterator that has just found it.
func (s slot) appendValue(dst []byte, iter iterator) ([]byte, error) {
	return s.piece.appendFrom(dst, s.piece.tailBytes, iter)
}

// A finder searches for long keys. All the iterators that it is given must show the same state. It changes their bounds.
type finder struct {
	// costly has the outcomes of the probes that took long. Pebble steps one by one over keys that are deleted or
	// newer than the iterator, and the searches for different keys begin with the same probes.
	costly map[probe]label
}

// A probe looks for a key about halfway between two that have the same head.
type probe struct {
	head          string
	before, after label
}

// costlySteps is how many keys a probe must step over to be remembered.
const costlySteps = 32

// find makes a binary search.
func (f *finder) find(iter iterator, key []byte) (slot, error) {
	head := string(headOf(key))
	var s slot
	for {
		iter.SetBounds(s.before.end(headOf(key)), s.bound(headOf(key)))
		met, err := f.probe(iter, probe{head, s.before, s.after})
		if met == "" {
			return s, err
		}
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

// probe moves an iterator, which is bounded to the probe's range, to a key there. It returns that key's label, or none.
func (f *finder) probe(iter iterator, p probe) (label, error) {
	met, known := f.costly[p]
	if known {
		if met != "" && !iter.SeekGE(met.start([]byte(p.head))) {
			return "", failure(iter)
		}
		return met, nil
	}
	pivot, steps := middle(p.before, p.after).start([]byte(p.head)), iter.Stats().InternalStats.PointCount
	// A seek would forget the error of the one before it.
	if iter.SeekGE(pivot) || iter.Error() == nil && iter.SeekLT(pivot) {
		met = labelIn(iter.Key())
	}
	if iter.Error() == nil && iter.Stats().InternalStats.PointCount > steps+costlySteps {
		if f.costly == nil {
			f.costly = map[probe]label{}
		}
		f.costly[p] = met
	}
	return met, iter.Error()
}

// bound translates one end of a range of keys.
func (f *finder) bound(iter iterator, key []byte) ([]byte, error) {
	if !isLong(key) {
		return key, nil
	}
	s, err := f.find(iter, key)
	return s.bound(headOf(key)), err
}

// compareTail compares the tail of the key that an iterator is at with another. It returns the last piece that it had to read.
func compareTail(iter iterator, other []byte) (order int, p piece, err error) {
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
