// Package sorted keeps weighted rows in order, for the operators that rank them.
package sorted

import (
	"encoding/binary"

	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/storage"
)

// Rows is a multiset of rows, each under a sort key. Rows of one sort key are
// in the order of their bytes, so that ties fall the same way in every run.
//
// State: sort key, row -> count, length of the row; no entry at zero.
type Rows struct {
	*storage.Ordered
	key, value []byte
}

// New returns the multiset that a table holds.
func New(table *storage.Ordered) *Rows { return &Rows{Ordered: table} }

// Add changes a row's count. Sort keys must be prefix-free.
func (r *Rows) Add(sortKey, row []byte, weight int64) error {
	r.key = append(append(r.key[:0], sortKey...), row...)
	value, found, err := r.Get(r.key)
	if err != nil {
		return err
	}
	if found {
		weight += Read(r.key, value).Count
	}
	return r.Set(Entry{Key: r.key, Split: len(sortKey), Count: weight})
}

// Set stores an entry, or removes it if its count is zero.
func (r *Rows) Set(e Entry) error {
	if e.Count == 0 {
		return r.Delete(e.Key)
	}
	r.value = binary.AppendUvarint(binary.AppendVarint(r.value[:0], e.Count), uint64(len(e.Row())))
	return r.Put(e.Key, r.value)
}

// An Entry is a row with its place and count.
type Entry struct {
	// Key is the sort key, which ends at Split, and then the row.
	Key   []byte
	Split int
	Count int64
}

// Read returns the entry of a key and value in the table. It shares key's memory.
func Read(key, value []byte) Entry {
	count, n := binary.Varint(value)
	size, _ := binary.Uvarint(value[n:])
	return Entry{Key: key, Split: len(key) - int(size), Count: count}
}

// At returns the entry that a cursor is on.
func At(c *storage.Cursor) Entry { return Read(c.Key(), c.Value()) }

// Bytes returns the entry's whole key.
func (e Entry) Bytes() []byte { return e.Key }

// SortKey returns the entry's sort key.
func (e Entry) SortKey() []byte { return e.Key[:e.Split] }

// Row returns the entry's encoded row.
func (e Entry) Row() []byte { return e.Key[e.Split:] }

// DeleteRest deletes the keys that a cursor on the table has yet to give.
func DeleteRest(in *flow.Instance, table *storage.Ordered, c *storage.Cursor) error {
	for c.Next() {
		if err := in.Poll(); err != nil {
			return err
		}
		if err := table.Delete(c.Key()); err != nil {
			return err
		}
	}
	return c.Err()
}
