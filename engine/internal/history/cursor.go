package history

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A subscriber is cut off once the changes kept for it alone pass
// stalledBacklog and it has read none for stallTime, or they pass maxSubscriberBacklog.
const (
	stalledBacklog       = 64 << 20
	stallTime            = 5 * time.Second
	maxSubscriberBacklog = 1 << 30
)

// A Cursor is a reader's place in a log. The reader moves it, and the loop trims behind it.
type Cursor struct {
	log *storage.Log
	// done is the last epoch that the reader is done with, and batches counts those that it has taken.
	done, batches atomic.Uint64
	waiting       atomic.Bool
	// cut is closed, after why is set, if the reader may not go on.
	cut chan struct{}
	why error

	// The loop owns these, which say when the reader was last seen to move.
	seenDone, seenBatches uint64
	seenAt                time.Time
}

// Follow returns a cursor after an epoch, and starts the log if need be.
func (h *History) Follow(after changelog.Epoch, open func() *storage.Log) *Cursor {
	h.Tune(true, open)
	c := &Cursor{log: h.Log, cut: make(chan struct{}), seenDone: uint64(after), seenAt: time.Now()}
	c.done.Store(uint64(after))
	h.cursors = append(h.cursors, c)
	return c
}

// Unfollow ends a cursor.
func (h *History) Unfollow(c *Cursor) {
	h.cutWhere(context.Canceled, func(other *Cursor) bool { return other == c })
}

// CutOff ends every cursor.
func (h *History) CutOff(why error) { h.cutWhere(why, func(*Cursor) bool { return true }) }

func (h *History) cutWhere(why error, match func(*Cursor) bool) {
	h.cursors = slices.DeleteFunc(h.cursors, func(c *Cursor) bool {
		if !match(c) {
			return false
		}
		c.why = why
		close(c.cut)
		return true
	})
}

var errSlowSubscriber = sql.Errorf(sql.InsufficientResources, "the subscription has fallen too far behind").
	WithHint("Read faster. With retain_history set on the relation, SUBSCRIBE with AFTER goes on from the last complete epoch.")

// cutSlow cuts off the subscribers for whom too much is kept below floor.
func (h *History) cutSlow(floor changelog.Epoch) {
	size := h.Log.Bytes()
	if size <= stalledBacklog {
		return
	}
	slowest := uint64(floor)
	for _, c := range h.cursors {
		done, batches := c.done.Load(), c.batches.Load()
		if done != c.seenDone || batches != c.seenBatches || c.waiting.Load() {
			c.seenDone, c.seenBatches, c.seenAt = done, batches, time.Now()
		}
		slowest = min(slowest, done)
	}
	h.cutWhere(errSlowSubscriber, func(c *Cursor) bool {
		return c.seenDone < uint64(floor) && c.seenDone == slowest && (size > maxSubscriberBacklog || time.Since(c.seenAt) > stallTime)
	})
}

// Position returns the last epoch that the reader is done with.
func (c *Cursor) Position() changelog.Epoch { return changelog.Epoch(c.done.Load()) }

// Cut returns a channel that is closed if the cursor is cut off.
func (c *Cursor) Cut() <-chan struct{} { return c.cut }

// Waiting says whether the reader is waiting for more to read, and so is not the slow one.
func (c *Cursor) Waiting(waiting bool) { c.waiting.Store(waiting) }

// Err returns why the cursor was cut off, if it was.
func (c *Cursor) Err() error {
	select {
	case <-c.cut:
		return c.why
	default:
		return nil
	}
}

// Read passes on the changes from the cursor's place through an epoch, and moves it there.
func (c *Cursor) Read(through changelog.Epoch, yield func(changelog.Epoch, *changelog.Batch) error) error {
	// A cursor is cut before the log is trimmed past it, so one that is whole has met no gap.
	err := c.log.Read(c.Position(), through, func(epoch changelog.Epoch, b *changelog.Batch) error {
		if err := c.Err(); err != nil {
			return err
		}
		c.done.Store(uint64(epoch - 1))
		c.batches.Add(1)
		return yield(epoch, b)
	})
	if err = cmp.Or(err, c.Err()); err == nil {
		c.done.Store(uint64(through))
	}
	return err
}
