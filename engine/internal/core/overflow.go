package core

import (
	"sync"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A collector takes a dataflow's output from its workers.
//
// A step's input is bounded but its output is not: one row may join millions.
// Past a limit the output goes to a spool, and from there on in slices.
type collector struct {
	*sequencer
	types      []sql.Type
	appendOnly bool
	direct     *node // if set, keeps each batch at once
	// guard, unless nil, may refuse more output. It is called each time that a spool's worth has come.
	guard func() error

	mu      sync.Mutex
	batches []*changelog.Batch
	// bytes counts all that has been taken.
	bytes int
	spool *storage.Spool
}

func (c *collector) take(_ int, b *changelog.Batch) error {
	limit := int(c.options.DirtyBytes/2) + 1
	c.mu.Lock()
	before := c.bytes / limit
	c.bytes += b.Size()
	spool, passed := c.spool, c.bytes/limit > before
	c.mu.Unlock()
	if passed && c.guard != nil {
		if err := c.guard(); err != nil {
			return err
		}
	}
	switch {
	case c.direct != nil:
		return c.direct.keep(b)
	case spool != nil:
		return spool.Add(b)
	default:
		return c.hold(b.Clone(), passed)
	}
}

func (c *collector) hold(b *changelog.Batch, full bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.batches = append(c.batches, b); !full && c.spool == nil {
		return nil
	}
	if c.spool == nil {
		c.spool = c.store.NewSpool(c.types, c.appendOnly)
		c.spools = append(c.spools, c.spool)
	}
	for _, held := range c.batches {
		if err := c.spool.Add(held); err != nil {
			return err
		}
	}
	c.batches = nil
	return nil
}

// net returns the sum of what has been taken. It is valid until closeSpools.
func (c *collector) net() change {
	if c.spool != nil {
		return change{more: c.slicesOf(c.spool)}
	}
	return changeOf(changelog.Consolidate(c.batches))
}

func (s *sequencer) closeSpools() {
	for _, spool := range s.spools {
		spool.Close()
	}
	s.spools = nil
}

// slicesOf reads a spool a step's worth at a time.
func (s *sequencer) slicesOf(spool *storage.Spool) incremental.Slices {
	return func(yield func([]*changelog.Batch) error) error {
		var slice []*changelog.Batch
		size := 0
		err := spool.Read(func(b *changelog.Batch) error {
			if slice, size = append(slice, b), size+b.Size(); size < s.options.stepBytes() {
				return nil
			}
			full := slice
			slice, size = nil, 0
			return yield(full)
		})
		if err != nil || slice == nil {
			return err
		}
		return yield(slice)
	}
}

// overflowFor returns the spooled part of an input's change as a reader is given it.
func (c change) overflowFor(reader, input *node) incremental.Slices {
	return func(yield func([]*changelog.Batch) error) error {
		return c.more(func(batches []*changelog.Batch) error {
			if reader.backfill != nil {
				batches = reader.backfill.admit(input, batches)
			}
			return yield(batches)
		})
	}
}

// shedBuffers follows a step in which a dataflow's buffers have grown. Once all
// dataflows together keep too much, the others give theirs up.
func (s *sequencer) shedBuffers(grown *node) {
	var total int64
	for _, n := range s.nodes {
		if n.flow != nil {
			total += n.flow.Buffered()
		}
	}
	if total <= 2*s.options.DirtyBytes {
		return
	}
	for _, n := range s.nodes {
		if n.flow != nil && n != grown {
			n.flow.Shed()
		}
	}
}
