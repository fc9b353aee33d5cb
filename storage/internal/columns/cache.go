// Package columns keeps stored rows that queries have scanned, decoded into columns.
//
// Stepping through Pebble and decoding rows costs about ten times what a query
// then does with them. The unit here is a stretch: one batch of a relation's
// rows as the last checkpoint has them, with the columns that scans have wanted.
// A stretch stays until a checkpoint changes a row within its bounds, or it is
// the least recently used. So the old rows of a table that grows at one end stay.
//
//	cache.go     the memory that all relations share
//	relation.go  finding, adding and outdating the stretches of one
package columns

import (
	"container/list"
	"sync"

	"github.com/weirdb/weir/sql"
)

// A Cache holds the stretches of all relations. It is safe for concurrent use.
type Cache struct {
	limit int64

	// mu also guards every relation and stretch.
	mu   sync.Mutex
	used int64
	// byUse lists the stretches, the most recently used first.
	byUse list.List
}

// New returns a cache of about the given number of bytes.
func New(limit int64) *Cache { return &Cache{limit: limit} }

// A stretch is all the stored rows of a relation from the position lo up to, but not including, hi. A nil hi is no bound.
type stretch struct {
	relation *relation
	lo, hi   []byte
	// since is the first generation that is known to have these rows.
	since   uint64
	weights []int64
	// columns has a vector for each column that has been decoded. The list is replaced, and never changed.
	columns []*sql.Vector
	bytes   int64
	use     *list.Element
}

// overhead is the memory that a stretch, and each of its vectors, takes beside its values.
const overhead = 256

// grow counts more memory of a stretch, and evicts until all fit.
func (c *Cache) grow(s *stretch, bytes int) {
	s.bytes += int64(bytes)
	c.used += int64(bytes)
	for c.used > c.limit {
		c.remove(c.byUse.Back().Value.(*stretch))
	}
}

func (c *Cache) remove(s *stretch) {
	c.byUse.Remove(s.use)
	c.used -= s.bytes
	s.relation.stretches.Delete(s.lo)
	for i, column := range s.columns {
		if column != nil {
			s.relation.rows[i] -= int64(len(s.weights))
		}
	}
}
