package loop

import (
	"slices"
	"time"
)

// Waits dates the items of a queue that are numbered as they arrive, oldest first.
type Waits []wait

// A wait says that the items which the wait before it does not cover, up to number last, had begun to arrive by since.
type wait struct {
	last  int64
	since time.Time
}

// maxWaits bounds a queue's dates. Beyond it the closest two are merged, which overstates an age a little.
const maxWaits = 64

// Note takes the number of the last item that is done, and of the last that has arrived.
func (w *Waits) Note(now time.Time, done, arrived int64) {
	// The numbers start again when a topic is made anew.
	open := slices.DeleteFunc(*w, func(x wait) bool { return x.last <= done || x.last > arrived })
	if arrived > done && (len(open) == 0 || open[len(open)-1].last < arrived) {
		open = append(open, wait{arrived, now})
	}
	if len(open) > maxWaits {
		closest, span := 0, func(i int) time.Duration { return open[i+2].since.Sub(open[i].since) }
		for i := range len(open) - 2 {
			if span(i) < span(closest) {
				closest = i
			}
		}
		open[closest].last = open[closest+1].last
		open = slices.Delete(open, closest+1, closest+2)
	}
	*w = open
}

// Longest returns the age of the oldest item that is not done.
func (w Waits) Longest(now time.Time) time.Duration {
	if len(w) == 0 {
		return 0
	}
	return now.Sub(w[0].since)
}
