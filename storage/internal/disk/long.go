package disk

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// Pebble keeps whole keys in memory: those at the ends of each file, and those of its index while it is read.
// So it gets no long key. A key's first headBytes are its head, and any more are its tail.
// One that has a tail is stored in pieces, which no other package sees:
//
//	head | label | 0 | number -> the tail's length | the value's length | a piece of the tail and the value
//
// A seek reads one block of each file that it looks into. The pieces keep that block small.
const (
	// headBytes is large enough that a row which serves as its own key, of up to 4 KiB, seldom counts as long.
	// Pebble's filters cannot speed up the search for a long key.
	headBytes  = 5 << 10
	pieceBytes = 128 << 10
	// numberBytes is the size of what follows the label.
	numberBytes = 5
)

var errBrokenPiece = Damaged("the data folder is damaged: a part of a long key is missing")

// isLong applies to a key and to its stored form alike.
func isLong(key []byte) bool { return len(key) > headBytes }

func headOf(key []byte) []byte { return key[:headBytes:headBytes] }

// labelIn returns the label in the stored key of a piece.
func labelIn(stored []byte) label { return label(stored[headBytes : len(stored)-numberBytes]) }

// start returns a stored key that lies just before a long key's pieces, and end one that lies just after.
func (l label) start(head []byte) []byte { return slices.Concat(head, []byte(l)) }
func (l label) end(head []byte) []byte   { return slices.Concat(head, []byte(l), []byte{1}) }

func countPieces(total int) int { return (total + pieceBytes - 1) / pieceBytes }

// A piece is one stored part of a long key's tail and value.
type piece struct {
	// offset is where data starts in the two together, whose length is total.
	offset, tailBytes, total int
	data                     []byte
}

// readPiece decodes the piece that an iterator is at.
func readPiece(iter iterator) (piece, error) {
	stored, err := iter.ValueAndErr()
	if err != nil {
		return piece{}, err
	}
	tail, n := binary.Uvarint(stored)
	value, m := binary.Uvarint(stored[n:])
	key := iter.Key()
	number := binary.BigEndian.Uint32(key[len(key)-4:])
	return piece{offset: int(number) * pieceBytes, tailBytes: int(tail), total: int(tail + value), data: stored[n+m:]}, nil
}

func (p piece) end() int { return p.offset + len(p.data) }

// next moves the iterator on from p, which is not the last piece.
func (p piece) next(iter iterator) (piece, error) {
	if !iter.Next() {
		return piece{}, failure(iter)
	}
	following, err := readPiece(iter)
	if err == nil && following.offset != p.end() {
		err = errBrokenPiece
	}
	return following, err
}

// appendFrom appends the tail and value from an offset that is within p, or at its end. It leaves the iterator at the last piece.
func (p piece) appendFrom(dst []byte, offset int, iter iterator) (_ []byte, err error) {
	dst = append(slices.Grow(dst, p.total-offset), p.data[offset-p.offset:]...)
	for err == nil && p.end() < p.total {
		p, err = p.next(iter)
		dst = append(dst, p.data...)
	}
	return dst, err
}

// firstPiece moves an iterator from any piece of a long key to the first.
func firstPiece(iter iterator) (piece, error) {
	p, err := readPiece(iter)
	if err != nil || p.offset == 0 {
		return p, err
	}
	if !iter.SeekGE(labelIn(iter.Key()).start(headOf(iter.Key()))) {
		return piece{}, failure(iter)
	}
	p, err = readPiece(iter)
	if err == nil && p.offset != 0 {
		err = errBrokenPiece
	}
	return p, err
}

// failure says why an iterator has not reached a piece that must be there.
func failure(iter iterator) error {
	if err := iter.Error(); err != nil {
		return err
	}
	return errBrokenPiece
}

// pieces yields the stored changes for one long key.
type pieces struct {
	start, tail, value []byte
	// stale is how many pieces the key had. Those that are not written anew are deleted.
	stale  int
	number int
	change Change
}

// reset begins the changes that give a key a value, or that delete it if the tail is empty.
func (p *pieces) reset(start, tail, value []byte, stale int) {
	p.start, p.tail, p.value, p.stale, p.number = start, tail, value, stale, 0
}

// labelUnder returns the label of the present key if that has the given head, and otherwise the empty one.
func (p *pieces) labelUnder(head []byte) label {
	if !bytes.HasPrefix(p.start, head) {
		return ""
	}
	return label(p.start[headBytes:])
}

// next returns a change that is valid until the following call, or nil at the end.
func (p *pieces) next() *Change {
	from, total := p.number*pieceBytes, len(p.tail)+len(p.value)
	if from >= total && p.number >= p.stale {
		return nil
	}
	c := &p.change
	c.Key = binary.BigEndian.AppendUint32(append(append(c.Key[:0], p.start...), 0), uint32(p.number))
	p.number++
	if from >= total {
		c.Op, c.Value = Delete, c.Value[:0]
		return c
	}
	to, split := min(from+pieceBytes, total), len(p.tail)
	c.Op, c.Value = Set, binary.AppendUvarint(binary.AppendUvarint(c.Value[:0], uint64(split)), uint64(len(p.value)))
	c.Value = append(c.Value, p.tail[min(from, split):min(to, split)]...)
	c.Value = append(c.Value, p.value[max(from-split, 0):max(to-split, 0)]...)
	return c
}
