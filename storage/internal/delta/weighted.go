package delta

import (
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/storage/internal/disk"
)

// The Weighted space, and every spill of rows, holds an item as:
//
//	key | identity -> weight | the key's length | the first piece, if the row is long
//
// The further pieces of a long row follow it:
//
//	key | name | number -> piece
//
// A cursor holds the block that it rests on. If that had a whole row in it, then a
// merge of a hundred spills would hold a hundred rows, however long they are.
const minPieceBytes = 64 << 10

// pieceBytes is never less than the key, which each piece repeats.
func pieceBytes(keyLen int) int { return max(minPieceBytes, keyLen) }

// countPieces returns the number of pieces of the row that a name stands for.
func countPieces(name []byte, size int) int { return (namedLength(name) + size - 1) / size }

func pieceOf(row []byte, number, size int) []byte {
	return row[number*size : min((number+1)*size, len(row))]
}

// parseValue decodes the value of an item. No value is a weight of zero.
func parseValue(value []byte) (weight int64, keyLen int, piece []byte) {
	weight, n := binary.Varint(value)
	length, m := binary.Uvarint(value[n:])
	return weight, int(length), value[n+m:]
}

// A weightedSource reads the Weighted space. It reads the pieces of a long row only if it is asked for them.
type weightedSource struct {
	cursor  *disk.Cursor
	lo, hi  []byte
	started bool
	item    Item
	long    longRow
	// key is a copy of a long row's key on disk, and unread counts its pieces that lie ahead of the cursor.
	key    []byte
	unread int
}

func (s *weightedSource) Next() (*Item, error) {
	c := s.cursor
	if !s.advance() {
		return nil, c.Err()
	}
	key := c.Key()
	weight, keyLen, _ := parseValue(c.Value())
	s.item.long = nil
	if isName(key[keyLen:]) {
		s.key = append(s.key[:0], key...)
		key = s.key
		s.long.stored, s.item.long = s, &s.long
		s.unread = countPieces(key[keyLen:], pieceBytes(keyLen)) - 1
	}
	s.item.Key, s.item.identity, s.item.Weight = key[:keyLen], key[keyLen:], weight
	return &s.item, nil
}

// advance moves the cursor to the next item, and reports whether there is one.
func (s *weightedSource) advance() bool {
	switch {
	case !s.started:
		s.started = true
		return s.cursor.Seek(s.lo, s.hi, false)
	case s.unread > 0:
		s.unread = 0
		return s.cursor.Seek(disk.PrefixEnd(nil, s.key), s.hi, false)
	default:
		return s.cursor.Next()
	}
}

// appendPieces appends the present item's long row to dst.
func (s *weightedSource) appendPieces(dst []byte) ([]byte, error) {
	c, length := s.cursor, namedLength(s.item.identity)
	_, _, first := parseValue(c.Value())
	dst = append(slices.Grow(dst, length), first...)
	for ; s.unread > 0 && c.Next(); s.unread-- {
		dst = append(dst, c.Value()...)
	}
	if err := c.Err(); err != nil {
		return nil, err
	}
	if len(dst) != length {
		return nil, disk.Damaged("row %x has %d of its %d bytes", s.key, len(dst), length)
	}
	return dst, nil
}

// WeightedChanges returns the writes that add a source's items to the Weighted
// space, whose present weights it reads from stored. That is nil if there are none.
//
// A merge operator would save the reads, but one that deletes at zero makes
// Pebble 2.1.7's compactions panic.
func WeightedChanges(s Source, stored *disk.Cursor) disk.Stream {
	return &weightedChanges{source: s, stored: stored}
}

type weightedChanges struct {
	source Source
	stored *disk.Cursor
	change disk.Change
	// The pieces from next up to end are still to be set to those of row, or deleted if that is nil.
	next, end int
	pieceSize int
	row       []byte
	piece     disk.Change
	buffer    []byte
}

func (w *weightedChanges) Next() (*disk.Change, error) {
	if w.next < w.end {
		return w.nextPiece(), nil
	}
	item, err := w.source.Next()
	if item == nil {
		return nil, err
	}
	c := &w.change
	c.Key = append(append(c.Key[:0], item.Key...), item.Identity()...)
	var old int64
	if w.stored != nil {
		value, _, err := w.stored.Get(c.Key)
		if err != nil {
			return nil, err
		}
		old, _, _ = parseValue(value)
	}
	weight := old + item.Weight
	c.Op, c.Value = disk.Set, binary.AppendUvarint(binary.AppendVarint(c.Value[:0], weight), uint64(len(item.Key)))
	if weight == 0 {
		c.Op = disk.Delete
	}
	if item.long != nil {
		return c, w.startPieces(item, old != 0)
	}
	return c, nil
}

// startPieces completes the change of a long row, and notes which of its further pieces must change too.
func (w *weightedChanges) startPieces(item *Item, wasStored bool) (err error) {
	w.pieceSize = pieceBytes(len(item.Key))
	w.next, w.end, w.row = 1, countPieces(item.Identity(), w.pieceSize), nil
	if w.change.Op == disk.Delete {
		return nil
	}
	w.row, err = item.Row(&w.buffer)
	if err != nil {
		return err
	}
	w.change.Value = append(w.change.Value, pieceOf(w.row, 0, w.pieceSize)...)
	if wasStored {
		w.end = w.next
	}
	return nil
}

func (w *weightedChanges) nextPiece() *disk.Change {
	p := &w.piece
	p.Key = binary.BigEndian.AppendUint32(append(p.Key[:0], w.change.Key...), uint32(w.next))
	p.Op, p.Value = w.change.Op, nil
	if p.Op == disk.Set {
		p.Value = pieceOf(w.row, w.next, w.pieceSize)
	}
	w.next++
	return p
}
