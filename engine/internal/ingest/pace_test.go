package ingest

import (
	"testing"
	"time"

	"github.com/weirdb/weir/engine/internal/loop"
)

func TestPaceFollowsTheCostOfSteps(t *testing.T) {
	const most = 16 << 20
	for _, c := range []struct {
		name            string
		fixed, perKiB   time.Duration
		lowest, highest int
	}{
		{"cheap views", 0, time.Microsecond, most, most},
		{"costly views", 0, 10 * time.Millisecond, 25 << 10, 50 << 10},
		{"views that cost the same for any input", 3 * time.Second, time.Microsecond, most / 2, most},
	} {
		for _, start := range []int{loop.MinStepBytes, most} {
			p := Pace{bytes: start, most: most, ceiling: most}
			for step := range 30 {
				p.Note(c.fixed+c.perKiB*time.Duration(p.bytes>>10), false)
				if step >= 20 && (p.bytes < c.lowest || p.bytes > c.highest) {
					t.Errorf("%s, from %d bytes: step %d takes %d", c.name, start, step, p.bytes)
				}
			}
		}
	}
}

func TestPaceKeepsWithinItsPresentBound(t *testing.T) {
	options := loop.Options{DirtyBytes: 1 << 30}
	p := NewPace(options)
	for _, most := range []int{options.StepBytes(), options.KeyedStepBytes(), options.StepBytes()} {
		p.Bound(most)
		for range 2 * recoverySteps {
			if p.bytes > most {
				t.Fatalf("a step takes %d bytes of at most %d", p.bytes, most)
			}
			p.Note(time.Millisecond, false)
		}
		if p.bytes != most {
			t.Errorf("cheap steps take %d bytes, want %d", p.bytes, most)
		}
	}
}
