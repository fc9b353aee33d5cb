// Package history keeps a relation's recent changes, for as long as a subscriber, its sink's connector or retain_history needs them.
//
// history.go has the log, and cursor.go a reader's place in it.
package history

import (
	"time"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/storage"
)

// A Span is what a checkpoint keeps of a History.
type Span struct {
	// Changed is the last epoch that changed the relation's rows.
	Changed changelog.Epoch `json:"changed,omitempty"`
	// Since is the epoch after which the log has every change.
	Since changelog.Epoch `json:"since,omitempty"`
	// Milestones dates some of the epochs in the log, for retain_history.
	Milestones []milestone `json:"milestones,omitempty"`
}

// A milestone says that an epoch, and all before it, had been made by a certain time.
type milestone struct {
	Epoch changelog.Epoch `json:"epoch"`
	At    int64           `json:"at"`
}

// milestonesPerPeriod is how finely retain_history is trimmed.
const milestonesPerPeriod = 32

// A History is one relation's log, with its readers. It belongs to the engine's loop.
type History struct {
	Span
	// Log is nil while nothing needs one.
	Log     *storage.Log
	cursors []*Cursor
}

// Tune starts or stops the log. wanted says that something other than a cursor needs it.
func (h *History) Tune(wanted bool, open func() *storage.Log) {
	needed := wanted || len(h.cursors) > 0
	if needed && h.Log == nil {
		h.Log = open()
	}
	if !needed && h.Log != nil {
		h.Since, h.Milestones = max(h.Since, h.Changed), nil
		h.Log.Trim(h.Since)
		h.Log = nil
	}
}

// Append notes an epoch's change. Unless net is set, its rows may cancel each other.
func (h *History) Append(epoch changelog.Epoch, c change.Change, net bool) {
	batches := c.InMemory()
	if len(batches) == 0 && c.Spool == nil {
		return
	}
	h.Changed = max(h.Changed, epoch)
	if h.Log == nil {
		h.Since = max(h.Since, h.Changed)
		return
	}
	if c.Spool != nil {
		h.Log.AppendSpool(epoch, c.Spool)
	}
	if !net {
		batches = changelog.Consolidate(batches)
	}
	for _, b := range batches {
		h.Log.Append(epoch, b)
	}
}

// Trim forgets the changes that are older than period, that every cursor has passed, and whose epoch is at most limit.
// It reports whether there were any. The period is in microseconds.
func (h *History) Trim(now time.Time, period int64, limit changelog.Epoch) bool {
	if h.Log == nil || h.Since >= h.Changed {
		return false
	}
	floor := h.retentionFloor(now.UnixMicro(), period)
	h.cutSlow(floor)
	for _, c := range h.cursors {
		floor = min(floor, c.Position())
	}
	floor = min(floor, limit)
	if floor <= h.Since {
		return false
	}
	h.Since = floor
	h.Log.Trim(floor)
	return true
}

// retentionFloor returns the last epoch that retain_history does not keep.
func (h *History) retentionFloor(now, period int64) changelog.Epoch {
	if period == 0 {
		return h.Changed
	}
	last := len(h.Milestones) - 1
	if last < 0 || h.Milestones[last].Epoch < h.Changed && now-h.Milestones[last].At >= period/milestonesPerPeriod {
		h.Milestones = append(h.Milestones, milestone{h.Changed, now})
	}
	for len(h.Milestones) > 1 && h.Milestones[1].At < now-period {
		h.Milestones = h.Milestones[1:]
	}
	if h.Milestones[0].At < now-period {
		return h.Milestones[0].Epoch
	}
	return h.Since
}
