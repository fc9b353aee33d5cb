package delta

import (
	"bytes"
	"fmt"

	"github.com/weirdb/weir/storage/internal/disk"
)

// A uniqueSource reads the Unique space, in which a row is the value of its key.
type uniqueSource struct {
	cursor  *disk.Cursor
	lo, hi  []byte
	started bool
	item    Item
	long    longRow
}

func (s *uniqueSource) Next() (*Item, error) {
	c := s.cursor
	var ok bool
	if s.started {
		ok = c.Next()
	} else {
		ok, s.started = c.Seek(s.lo, s.hi, false), true
	}
	if !ok {
		return nil, c.Err()
	}
	row := c.Value()
	s.item = Item{Key: c.Key(), identity: row, Weight: 1}
	if IsLong(row) {
		s.long.bytes = row
		s.item.identity, s.item.long = nil, &s.long
	}
	return &s.item, nil
}

// UniqueChanges returns the writes that add a source's items to the Unique space.
func UniqueChanges(s Source) disk.Stream { return &uniqueChanges{source: s} }

// uniqueChanges sets each key to the row that it gains, or deletes it if it gains none.
type uniqueChanges struct {
	source  Source
	head    *Item
	started bool
	change  disk.Change
}

func (u *uniqueChanges) Next() (*disk.Change, error) {
	var err error
	if !u.started {
		u.started = true
		u.head, err = u.source.Next()
	}
	if u.head == nil {
		return nil, err
	}
	c := &u.change
	c.Key, c.Value, c.Op = append(c.Key[:0], u.head.Key...), c.Value[:0], disk.Delete
	for u.head != nil && bytes.Equal(u.head.Key, c.Key) {
		if u.head.Weight > 0 {
			if c.Op == disk.Set || u.head.Weight > 1 {
				return nil, fmt.Errorf("a relation with unique keys has two rows under %x", c.Key)
			}
			// A row that is read from the disk arrives in the value, and is copied onto itself.
			row, err := u.head.Row(&c.Value)
			if err != nil {
				return nil, err
			}
			c.Value, c.Op = append(c.Value[:0], row...), disk.Set
		}
		if u.head, err = u.source.Next(); err != nil {
			return nil, err
		}
	}
	return c, nil
}
