package loop

import (
	"time"

	"github.com/weirdb/weir/changelog"
)

// A Meter is the loop's account of its work since the process started.
type Meter struct {
	Steps, Checkpoints int64
	// Stepping and Checkpointing are the time that those took, and Congested the time for which all sources were held back.
	Stepping, Checkpointing, Congested time.Duration

	// congestedAt is the last turn's time if that was congested, and otherwise zero.
	congestedAt time.Time
	// epochs dates the steps that have yet to be published.
	epochs Waits
}

// NoteCongestion is told in each turn whether all sources are held back.
func (m *Meter) NoteCongestion(congested bool) {
	if !m.congestedAt.IsZero() {
		m.Congested += time.Since(m.congestedAt)
	}
	m.congestedAt = time.Time{}
	if congested {
		m.congestedAt = time.Now()
	}
}

func (m *Meter) noteStep(start time.Time, published, made changelog.Epoch) {
	m.Steps++
	m.Stepping += time.Since(start)
	m.epochs.Note(start, int64(published), int64(made))
}

// Unpublished returns the age of the oldest step that readers cannot see yet.
func (m *Meter) Unpublished(published, made changelog.Epoch) time.Duration {
	m.epochs.Note(time.Now(), int64(published), int64(made))
	return m.epochs.Longest(time.Now())
}
