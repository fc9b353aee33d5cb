package loop

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A watchdog cancels the work that outlasts its deadline. Nearly all ends in microseconds, so one
// timer serves all, and is left running. Its methods may be called concurrently. The zero value is ready.
type watchdog struct {
	mu      sync.Mutex
	watched []*watched
	timer   *time.Timer
	// wakesAt is zero while the timer is not running.
	wakesAt time.Time
}

type watched struct {
	deadline time.Time
	cancel   context.CancelFunc
}

// watch calls cancel at a deadline, or when end is called.
func (d *watchdog) watch(deadline time.Time, cancel context.CancelFunc) (end func()) {
	w := &watched{deadline, cancel}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.watched = append(d.watched, w)
	d.wakeBy(deadline)
	return func() {
		cancel()
		d.mu.Lock()
		defer d.mu.Unlock()
		d.watched = slices.DeleteFunc(d.watched, func(other *watched) bool { return other == w })
	}
}

func (d *watchdog) wakeBy(deadline time.Time) {
	switch {
	case d.timer == nil:
		d.timer = time.AfterFunc(time.Until(deadline), d.wake)
	case d.wakesAt.IsZero() || deadline.Before(d.wakesAt):
		d.timer.Reset(time.Until(deadline))
	default:
		return
	}
	d.wakesAt = deadline
}

func (d *watchdog) wake() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.wakesAt = time.Time{}
	for _, w := range d.watched {
		if time.Now().Before(w.deadline) {
			d.wakeBy(w.deadline)
		} else {
			w.cancel()
		}
	}
}
