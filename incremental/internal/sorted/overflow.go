package sorted

import (
	"bytes"
	"encoding/binary"

	"github.com/weirdb/weir/incremental/internal/keyed"
	"github.com/weirdb/weir/storage"
)

// bytesPerBatchRow sizes the changes that are held in memory: at most 16 MiB with the usual batch.
const bytesPerBatchRow = 16 << 10

// An overflow holds the changes of a step that are too many for memory.
//
// State: shard, partition, sort key, a serial number if stable, row -> count and
// the lengths of the parts. It is empty between steps.
type overflow struct {
	table      *storage.Ordered
	used       bool
	serial     uint64
	key, value []byte
}

// Settle moves the changes to a table if they have grown too many for memory.
func (c *Changes) Settle() error {
	if c.Size() < c.limit() && c.instance.Roomy(2*c.Size()) {
		return nil
	}
	return c.spill()
}

func (c *Changes) limit() int { return min(bytesPerBatchRow*c.instance.BatchRows, c.instance.Share()) }

func (c *Changes) shardPrefix(dst []byte) []byte {
	return binary.BigEndian.AppendUint16(dst, uint16(c.instance.Shard))
}

func (c *Changes) spill() error {
	o := &c.overflow
	if o.used = true; o.table == nil {
		o.table = c.instance.Ordered(c.table)
	}
	return c.takeHeld(false, func(partition []byte, changes []Entry) error {
		for _, e := range changes {
			if err := c.instance.Poll(); err != nil {
				return err
			}
			if o.key = append(c.shardPrefix(o.key[:0]), e.SortKey()...); c.Stable {
				o.serial++
				o.key = binary.BigEndian.AppendUint64(o.key, o.serial)
			}
			o.key = append(o.key, e.Row()...)
			if err := o.add(e, len(partition)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (o *overflow) add(e Entry, partitionSize int) error {
	old, found, err := o.table.Get(o.key)
	if err != nil {
		return err
	}
	if found {
		count, _ := keyed.CutVarint(old)
		if e.Count += count; e.Count == 0 {
			return o.table.Delete(o.key)
		}
	}
	o.value = o.value[:0]
	for _, n := range [...]int64{e.Count, int64(partitionSize), int64(e.Split), int64(len(e.Row()))} {
		o.value = binary.AppendVarint(o.value, n)
	}
	return o.table.Put(o.key, o.value)
}

// read returns the entry that a cursor is on, and its partition's key.
func (o *overflow) read(c *storage.Cursor, prefixSize int) (Entry, []byte) {
	count, rest := keyed.CutVarint(c.Value())
	partitionSize, rest := keyed.CutVarint(rest)
	split, rest := keyed.CutVarint(rest)
	rowSize, _ := keyed.CutVarint(rest)
	key := c.Key()[prefixSize:]
	o.key = append(append(o.key[:0], key[:split]...), key[len(key)-int(rowSize):]...)
	return Entry{Key: o.key, Split: int(split), Count: count}, o.key[:partitionSize]
}

// takeSpilled visits the table's changes a chunk at a time, and removes them.
func (c *Changes) takeSpilled(visit func(partition []byte, changes []Entry) error) error {
	o, prefix := &c.overflow, c.shardPrefix(nil)
	o.used = false
	var chunk List
	var partition []byte
	size := 0
	cursor := o.table.Ascend(prefix, storage.PrefixEnd(nil, prefix))
	for cursor.Next() {
		if err := c.instance.Poll(); err != nil {
			return err
		}
		e, own := o.read(&cursor, len(prefix))
		isFull := !c.Whole && (size >= c.limit() || !c.instance.Roomy(2*size))
		if size > 0 && (isFull || !bytes.Equal(own, partition)) {
			if err := visit(partition, chunk.Entries); err != nil {
				return err
			}
			chunk.Reset()
			size = 0
		}
		chunk.Add(e)
		partition, size = append(partition[:0], own...), size+len(e.Key)+itemBytes
		if c.Whole {
			if err := c.instance.Afford(size); err != nil {
				return err
			}
		}
		if err := o.table.Delete(cursor.Key()); err != nil {
			return err
		}
	}
	if err := cursor.Err(); err != nil || size == 0 {
		return err
	}
	return visit(partition, chunk.Entries)
}
