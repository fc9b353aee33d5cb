package catalog

import "sync/atomic"

// IDs hands out the ids of one database's objects, to all who change its catalog at once. It may be used concurrently.
type IDs struct{ next atomic.Uint64 }

// Take returns an id that nothing has had.
func (ids *IDs) Take() ID { return ID(ids.next.Add(1) - 1) }

// Next returns the lowest id that has not been taken.
func (ids *IDs) Next() ID { return ID(ids.next.Load()) }

// SkipTo notes that all ids below the given one have been taken.
func (ids *IDs) SkipTo(id ID) {
	for next := ids.Next(); next < id; next = ids.Next() {
		ids.next.CompareAndSwap(uint64(next), uint64(id))
	}
}

// CloneWith is Clone for a version that may be committed. Its new objects take their ids from ids.
func (c *Catalog) CloneWith(ids *IDs) *Catalog {
	next := c.Clone()
	next.ids, next.NextID = ids, ids.Next()
	return next
}

// NewID takes an id for a new object.
func (c *Catalog) NewID() ID {
	id := c.NextID
	if c.ids != nil {
		id = c.ids.Take()
	}
	c.NextID = id + 1
	return id
}
