package state

import (
	"bytes"
	"encoding/binary"

	"github.com/weirdb/weir/storage/internal/delta"
	"github.com/weirdb/weir/storage/internal/disk"
)

const (
	// segmentBytes is the size at which an append-only head becomes a segment.
	// It bounds what a checkpoint writes again for a key that gains one row.
	segmentBytes = 4000
	// inlineBytes is the size up to which other bags stay in their head.
	inlineBytes = 1000
	// blindBytes is how much is appended between two appends that read.
	blindBytes = 64 << 10
)

// A Bag is one worker's handle on a table from keys to rows with weights. No
// key may be a prefix of another.
//
// A key's head, in a map, holds its rows while they are few: most bags cost one
// lookup and one key on disk. A larger bag's head starts with a count:
//
//   - Append-only: of the full heads that were moved to key|number in a second
//     map. The newest rows follow the count.
//   - Otherwise: of the rows, which are all at key|row in an ordered table, so
//     that a change costs the same however many there are. A long row has its
//     name there (see delta.Identity), and follows its weight in the value. So
//     no row may start as a name does, and none that changelog encodes can.
type Bag struct {
	heads    *Map
	segments *Map     // if append-only
	large    *Ordered // otherwise
	// appended is the bytes added since an append last read its key's head.
	appended int

	key, value, end []byte // buffers
}

func newBag(t *table, appendOnly bool) *Bag {
	b := &Bag{heads: newMap(t, bagHeadPart)}
	if appendOnly {
		b.segments = newMap(t, bagSegmentPart)
	} else {
		b.large = newOrdered(t, bagRowPart, nil)
	}
	return b
}

// appendItem packs a row into a head or segment. An item of weight zero is a head's count.
func appendItem(dst, row []byte, weight int64) []byte {
	return append(binary.AppendUvarint(binary.AppendVarint(dst, weight), uint64(len(row))), row...)
}

func nextItem(items []byte) (row []byte, weight int64, rest []byte) {
	weight, n := binary.Varint(items)
	length, m := binary.Uvarint(items[n:])
	end := n + m + int(length)
	return items[n+m : end : end], weight, items[end:]
}

func countItems(items []byte) (n int) {
	for _, items = splitHead(items); len(items) > 0; n++ {
		_, _, items = nextItem(items)
	}
	return n
}

func splitHead(head []byte) (count uint64, items []byte) {
	if len(head) == 0 || head[0] != 0 {
		return 0, head
	}
	number, _, items := nextItem(head)
	return binary.BigEndian.Uint64(number), items
}

// setCount leaves only a count in key's head, or removes the head at zero.
func (b *Bag) setCount(key []byte, count uint64) error {
	if count == 0 {
		return b.heads.Delete(key)
	}
	var number [8]byte
	binary.BigEndian.PutUint64(number[:], count)
	b.value = appendItem(b.value[:0], number[:], 0)
	return b.heads.Put(key, b.value)
}

// Add adds weight to the weight of row under key; a row is gone at zero. An
// append-only bag keeps each call's row apart and does not read the disk.
func (b *Bag) Add(key, row []byte, weight int64) error {
	if weight == 0 || b.heads.expired(key) {
		return nil
	}
	if b.segments != nil {
		return b.append(key, row, weight)
	}
	head, _, err := b.heads.Get(key)
	if err != nil {
		return err
	}
	count, items := splitHead(head)
	if count > 0 {
		return b.addLarge(key, row, weight, count)
	}
	return b.addInline(key, row, weight, items)
}

func (b *Bag) append(key, row []byte, weight int64) error {
	b.value = appendItem(b.value[:0], row, weight)
	// Blind appends alone would let a head that is never read grow without bound.
	// A rare read finds a key in proportion to the bytes that it gains.
	blind := true
	if b.appended += len(b.value); b.appended > blindBytes {
		b.appended, blind = int(hashKey(b.value)%(blindBytes/2)), false
	}
	b.heads.grow(1, 0)
	length, err := b.heads.extend(key, b.value, blind)
	if err != nil || length < segmentBytes {
		return err
	}
	head, _, err := b.heads.Get(key)
	if err != nil {
		return err
	}
	count, items := splitHead(head)
	if err := b.segments.create(b.segmentKey(key, count), items); err != nil {
		return err
	}
	return b.setCount(key, count+1)
}

func (b *Bag) segmentKey(key []byte, number uint64) []byte {
	b.key = binary.BigEndian.AppendUint64(append(b.key[:0], key...), number)
	return b.key
}

func (b *Bag) addInline(key, row []byte, weight int64, items []byte) error {
	before, after, growth := items, []byte(nil), 1
	for rest := items; len(rest) > 0; {
		other, otherWeight, next := nextItem(rest)
		if bytes.Equal(other, row) {
			before, after, growth = items[:len(items)-len(rest)], next, 0
			weight += otherWeight
			break
		}
		rest = next
	}
	b.value = append(append(b.value[:0], before...), after...)
	if weight == 0 {
		growth = -1
	} else {
		b.value = appendItem(b.value, row, weight)
	}
	b.heads.grow(growth, 0)
	switch {
	case len(b.value) == 0:
		return b.heads.Delete(key)
	case len(b.value) <= inlineBytes || len(before)+len(after) == 0:
		return b.heads.Put(key, b.value)
	default:
		return b.enlarge(key, b.value)
	}
}

// enlarge moves a bag's items out of its head.
func (b *Bag) enlarge(key, items []byte) error {
	count := 0
	for ; len(items) > 0; count++ {
		var row []byte
		var weight int64
		row, weight, items = nextItem(items)
		if err := b.putLarge(b.rowKey(key, row), row, weight); err != nil {
			return err
		}
	}
	b.heads.grow(-count, 0)
	return b.setCount(key, uint64(count))
}

func (b *Bag) rowKey(key, row []byte) []byte {
	b.key = append(append(b.key[:0], key...), delta.Identity(row)...)
	return b.key
}

func (b *Bag) putLarge(rowKey, row []byte, weight int64) error {
	var buffer [binary.MaxVarintLen64]byte
	return b.large.Put(rowKey, largeValue(buffer[:0], row, weight))
}

// largeValue appends the value that a row has in the ordered table.
func largeValue(dst, row []byte, weight int64) []byte {
	dst = binary.AppendVarint(dst, weight)
	if delta.IsLong(row) {
		return append(dst, row...)
	}
	return dst
}

func (b *Bag) addLarge(key, row []byte, weight int64, count uint64) error {
	rowKey := b.rowKey(key, row)
	value, found, err := b.large.Get(rowKey)
	if err != nil {
		return err
	}
	old, _ := binary.Varint(value)
	if old+weight == 0 {
		if err := b.large.Delete(rowKey); err != nil {
			return err
		}
		return b.setCount(key, count-1)
	}
	if err := b.putLarge(rowKey, row, old+weight); err != nil || found {
		return err
	}
	return b.setCount(key, count+1)
}

// Pop removes a few kilobytes of key's rows from an append-only bag, and gives
// them to visit, which may not use the bag. It reports whether more may be left.
func (b *Bag) Pop(key []byte, visit func(row []byte, weight int64)) (more bool, err error) {
	head, _, err := b.heads.Get(key)
	if err != nil {
		return false, err
	}
	count, items := splitHead(head)
	fromSegment := len(items) == 0 && count > 0
	if fromSegment {
		c := BagCursor{bag: b, key: key, count: count}
		if !c.nextSegment() {
			return false, c.err
		}
		count, items = c.count, c.items
	}
	for len(items) > 0 {
		var row []byte
		var weight int64
		row, weight, items = nextItem(items)
		visit(row, weight)
		b.heads.grow(-1, 0)
	}
	if fromSegment {
		if err := b.segments.Delete(b.segmentKey(key, count)); err != nil {
			return false, err
		}
	}
	return count > 0, b.setCount(key, count)
}

// Clear removes all of key's rows.
func (b *Bag) Clear(key []byte) error {
	head, _, err := b.heads.Get(key)
	if err != nil {
		return err
	}
	count, items := splitHead(head)
	b.heads.grow(-countItems(items), 0)
	if b.segments != nil {
		err = b.clearSegments(key, count)
	} else if count > 0 {
		err = b.clearLarge(key)
	}
	if err != nil {
		return err
	}
	return b.heads.Delete(key)
}

func (b *Bag) clearSegments(key []byte, count uint64) error {
	for number := range count {
		segment, _, err := b.segments.Get(b.segmentKey(key, number))
		if err != nil {
			return err
		}
		b.heads.grow(-countItems(segment), 0)
		if err := b.segments.Delete(b.key); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bag) clearLarge(key []byte) error {
	c := b.scanLarge(key)
	for c.Next() {
		if err := b.large.Delete(c.Key()); err != nil {
			return err
		}
	}
	return c.Err()
}

func (b *Bag) scanLarge(key []byte) Cursor {
	b.end = disk.PrefixEnd(b.end, key)
	return b.large.Ascend(key, b.end)
}

// Expire removes every key below bound, for good: later writes below it are
// ignored. No key may be a proper prefix of bound. All workers' handles must be
// given the same bound in the same step.
func (b *Bag) Expire(bound []byte) {
	b.heads.Expire(bound)
	if b.segments != nil {
		b.segments.Expire(bound)
	} else {
		b.large.Expire(bound)
	}
}

// Stored visits the rows of a bag that has not changed since the last checkpoint.
func (b *Bag) Stored(visit func(key, row []byte, weight int64) error) error {
	return b.heads.Stored(func(key, head []byte) error {
		c := b.cursor(key, head, nil)
		for c.Next() {
			if err := visit(key, c.Row(), c.Weight()); err != nil {
				return err
			}
		}
		return c.Err()
	})
}

// A BagCursor yields the rows of one key, in no promised order, holding only a
// few kilobytes of them at a time. It needs no closing.
type BagCursor struct {
	bag    *Bag
	key    []byte
	items  []byte
	count  uint64 // the segments left, or not zero while rows are in large
	large  Cursor
	row    []byte
	weight int64
	err    error
}

// Rows returns a cursor over key's rows. It is valid until the next call on
// the bag, and key must not change meanwhile.
func (b *Bag) Rows(key []byte) BagCursor {
	head, _, err := b.heads.Get(key)
	return b.cursor(key, head, err)
}

func (b *Bag) cursor(key, head []byte, err error) BagCursor {
	count, items := splitHead(head)
	c := BagCursor{bag: b, key: key, items: items, count: count, err: err}
	if count > 0 && b.large != nil {
		c.large = b.scanLarge(key)
	}
	return c
}

// Next moves to the next row and reports whether there is one. Check Err when there is not.
func (c *BagCursor) Next() bool {
	if len(c.items) == 0 {
		if c.count == 0 {
			return false
		}
		if c.bag.large != nil {
			return c.nextLarge()
		}
		if !c.nextSegment() {
			return false
		}
	}
	c.row, c.weight, c.items = nextItem(c.items)
	return true
}

func (c *BagCursor) nextSegment() bool {
	c.count--
	var ok bool
	if c.items, ok, c.err = c.bag.segments.Get(c.bag.segmentKey(c.key, c.count)); !ok && c.err == nil {
		c.err = disk.Damaged("segment %d of key %x in state table %x is missing", c.count, c.key, c.bag.heads.table.prefix)
	}
	return ok
}

func (c *BagCursor) nextLarge() bool {
	if !c.large.Next() {
		c.err = c.large.Err()
		return false
	}
	value := c.large.Value()
	weight, size := binary.Varint(value)
	c.row, c.weight = c.large.Key()[len(c.key):], weight
	if len(value) > size {
		c.row = value[size:]
	}
	return true
}

// Row returns the current row, which is valid until the next call of Next.
func (c *BagCursor) Row() []byte { return c.row }

// Weight returns the current row's weight, which is not zero.
func (c *BagCursor) Weight() int64 { return c.weight }

// Err returns the fault that ended the scan, if one did.
func (c *BagCursor) Err() error { return c.err }
