package change

import (
	"sync"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage"
)

// A Collector sums the batches that workers give it.
//
// A step's input is bounded but its output is not: one row may join millions.
// Past a limit the batches go to a spool.
type Collector struct {
	Store  *storage.Store
	Layout storage.Layout
	// MemoryBytes is the limit. With zero every batch goes to the spool, which then keeps what it can in memory.
	MemoryBytes int

	mu      sync.Mutex
	batches []*changelog.Batch
	bytes   int
	spool   *storage.Spool
}

// Take adds a batch, which it does not keep. It is an incremental.Emitter.
func (c *Collector) Take(_ int, b *changelog.Batch) error {
	if b.Len() == 0 {
		return nil
	}
	spool, err := c.spoolFor(b.Size(), c.MemoryBytes)
	if err != nil {
		return err
	}
	if spool != nil {
		return spool.Add(b)
	}
	return c.hold(b.Clone())
}

// Add is Take for one goroutine.
func (c *Collector) Add(b *changelog.Batch) error { return c.Take(0, b) }

// Sort adds batches to the spool, whatever their size. Workers may call it at the same time.
func (c *Collector) Sort(batches []*changelog.Batch) error {
	size := 0
	for _, b := range batches {
		size += b.Size()
	}
	spool, err := c.spoolFor(size, 0)
	if err != nil {
		return err
	}
	return spool.AddAll(batches)
}

// spoolFor counts some more bytes, and returns the spool if they have reached a limit.
func (c *Collector) spoolFor(bytes, limit int) (*storage.Spool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bytes += bytes
	if c.spool != nil || c.bytes < limit {
		return c.spool, nil
	}
	c.spool = c.Store.NewSpool(c.Layout)
	held := c.batches
	c.batches = nil
	for i, b := range held {
		held[i] = nil
		if err := c.spool.Add(b); err != nil {
			return nil, err
		}
	}
	return c.spool, nil
}

func (c *Collector) hold(b *changelog.Batch) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.spool != nil { // Another worker has passed the limit meanwhile.
		return c.spool.Add(b)
	}
	c.batches = append(c.batches, b)
	return nil
}

// Bytes returns the size of all that has been taken.
func (c *Collector) Bytes() int { return c.bytes }

// Spooled reports whether the collector has a spool.
func (c *Collector) Spooled() bool { return c.spool != nil }

// Unsummed returns the batches that have been taken, or none if the collector has a spool.
func (c *Collector) Unsummed() []*changelog.Batch { return c.batches }

// Sum returns the sum of what has been taken so far. Its spool, if it has one, is valid until Release.
func (c *Collector) Sum() Change {
	if c.spool != nil {
		return Change{Spool: c.spool}
	}
	c.batches = changelog.Consolidate(c.batches)
	return Change{Rows: c.batches}
}

// Seal is Sum for a change that logs may name. The collector takes no more.
func (c *Collector) Seal() (Change, error) {
	if c.spool == nil {
		return c.Sum(), nil
	}
	return c.Sum(), c.spool.Seal()
}

// Release lets go of the spool.
func (c *Collector) Release() {
	if c.spool != nil {
		c.spool.Release()
		c.spool = nil
	}
}
