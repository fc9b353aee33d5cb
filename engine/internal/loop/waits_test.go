package loop

import (
	"testing"
	"time"
)

func TestWaitsDateTheOldestItem(t *testing.T) {
	// An item arrives each second and is done after a steady delay.
	for _, delay := range []int64{0, 1, 10, 1000} {
		var w Waits
		for second := range int64(5000) {
			now := time.Unix(second, 0)
			w.Note(now, max(0, second-delay), second)
			want := time.Duration(max(0, min(second, delay)-1)) * time.Second
			if got := w.Longest(now); got < want || got > want+want/20 || len(w) > maxWaits {
				t.Fatalf("delay %d, second %d: the oldest is dated %v, not %v, by %d dates", delay, second, got, want, len(w))
			}
		}
	}
}
