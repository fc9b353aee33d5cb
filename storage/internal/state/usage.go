package state

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/storage/internal/disk"
)

// A table of largeRows or more on disk is not counted again until recountPause
// times as long as the last count took, so that monitoring cannot keep the disk busy.
const (
	largeRows    = 1 << 18
	recountPause = 50
)

// Usage is the logical size of a table: its rows, and the bytes of its keys and values.
type Usage struct{ Rows, Bytes int64 }

func (u Usage) plus(v Usage) Usage  { return Usage{u.Rows + v.Rows, u.Bytes + v.Bytes} }
func (u Usage) minus(v Usage) Usage { return Usage{u.Rows - v.Rows, u.Bytes - v.Bytes} }
func (u Usage) orZero() Usage       { return Usage{max(u.Rows, 0), max(u.Bytes, 0)} }

// A census tracks a table's size as what the disk holds plus the growth since.
// The disk's share is counted when it is first asked for, so that a restart
// reads nothing, and again after expiry, which removes rows unseen.
type census struct {
	stored Usage
	// counted is set if stored is known for the keys from floor up.
	counted bool
	floor   string
	// frozen is the growth in the checkpoint that is being committed, and settled that in all before it.
	frozen, settled Usage
	// recountAt is the time until which stored is good enough, though it has rows that have expired.
	recountAt time.Time
	// counting, unless nil, is the count under way.
	counting *count
}

// A count reads a table in the background, once for all who ask meanwhile, and goes on if they give up.
type count struct {
	done  chan struct{}
	usage Usage
	err   error
}

var errClosed = errors.New("the store is closed")

func (c *census) freeze(handles []*handle) {
	for _, h := range handles {
		c.frozen = c.frozen.plus(Usage{h.rows.Swap(0), h.bytes.Swap(0)})
	}
}

func (c *census) settle() {
	c.stored, c.settled, c.frozen = c.stored.plus(c.frozen), c.settled.plus(c.frozen), Usage{}
	c.counted = c.counted && c.floor == ""
}

// Usage returns a table's size. It may run beside a step, and may wait until the
// whole table has been read. Rows that were both written and expired since the last
// checkpoint count until the next, and those of a large table until its next count.
func (s *State) Usage(ctx context.Context, id TableID) (Usage, error) {
	usage, c := s.measure(id)
	if c == nil {
		return usage, nil
	}
	select {
	case <-c.done:
		return c.usage, c.err
	case <-ctx.Done():
		return Usage{}, context.Cause(ctx)
	}
}

// measure returns a table's size if that is known, and otherwise the count that will tell it.
func (s *State) measure(id TableID) (Usage, *count) {
	p := s.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	t := s.table(id)
	c, floor := &t.census, t.floor()
	growth := c.frozen
	for _, h := range t.handles {
		growth = growth.plus(Usage{h.rows.Load(), h.bytes.Load()})
	}
	if !t.onDisk() || c.counted && c.floor == string(floor) || time.Now().Before(c.recountAt) || p.closed.Load() {
		return c.stored.plus(growth).orZero(), nil
	}
	if c.counting != nil {
		return Usage{}, c.counting
	}
	c.counting = &count{done: make(chan struct{})}
	view, durable, before, start := s.base.view.Retain(), s.base.durable, c.settled, time.Now()
	p.counts.Go(func() {
		stored, err := t.count(view, floor, &p.closed)
		view.Release()
		p.mu.Lock()
		defer p.mu.Unlock()
		c.counting.usage, c.counting.err = stored.plus(growth).orZero(), err
		close(c.counting.done)
		if c.counting = nil; err != nil {
			return
		}
		// Checkpoints may have settled meanwhile.
		c.stored, c.counted, c.floor = stored.plus(c.settled).minus(before), s.base.durable == durable || len(floor) == 0, string(floor)
		if stored.Rows >= largeRows {
			c.recountAt = time.Now().Add(recountPause * time.Since(start))
		}
	})
	return Usage{}, c.counting
}

// CacheUse returns how many searches of some tables the cache has answered, and
// how many went on to the disk. It may not run during a step.
func (s *State) CacheUse(ids []TableID) (hits, misses int64) {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	for _, id := range ids {
		for _, h := range s.table(id).handles {
			hits, misses = hits+h.lookups-h.misses, misses+h.misses
		}
	}
	return hits, misses
}

func (t *table) count(view *disk.View, floor []byte, closed *atomic.Bool) (Usage, error) {
	var u Usage
	for p := range partCount {
		c := view.Cursor(t.partPrefix(p))
		for ok := c.Seek(floor, nil, false); ok && !closed.Load(); ok = c.Next() {
			rows := 1
			if p == bagHeadPart || p == bagSegmentPart {
				rows = countItems(c.Value())
			}
			u = u.plus(Usage{int64(rows), int64(len(c.Key()) + len(c.Value()))})
		}
		err := c.Err()
		if c.Close(); err != nil {
			return Usage{}, err
		}
	}
	if closed.Load() {
		return Usage{}, errClosed
	}
	return u, nil
}
