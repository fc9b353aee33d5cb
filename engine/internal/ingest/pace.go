package ingest

import (
	"time"

	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/machine"
)

// slowStep is how long a step of messages should take at most. Commits and DDL wait for it, and at twice as long its views lag.
const slowStep = 500 * time.Millisecond

// recoverySteps is how many full steps in a row let the size pass again the one at which a view overran.
const recoverySteps = 64

// A Pace sizes the steps that work off a backlog: large for cheap views, and small for costly ones.
type Pace struct {
	// bytes is how much the next step takes from all sources together, and most is its bound.
	bytes, most int
	// ceiling is another bound, which an overrun lowers, and good counts the full steps since it last moved.
	ceiling, good int
	// The last full step.
	lastBytes int
	lastTook  time.Duration
}

// NewPace returns a pace that starts with small steps.
func NewPace(o loop.Options) Pace {
	return Pace{bytes: loop.MinStepBytes, most: o.StepBytes(), ceiling: o.KeyedStepBytes()}
}

// Bound sets the most that a step takes from now on.
func (p *Pace) Bound(most int) { p.most, p.bytes = most, min(p.bytes, most) }

// Note takes the time of a step that took all that it might, and whether some view overran in it.
func (p *Pace) Note(took time.Duration, overran bool) {
	// Where a step costs much the same whatever its size, small ones would only fall behind.
	fixedCost := p.bytes > p.lastBytes && 2*took < 3*p.lastTook || p.bytes < p.lastBytes && 3*took > 2*p.lastTook
	p.lastBytes, p.lastTook = p.bytes, took
	p.good++
	if p.good == recoverySteps {
		p.ceiling, p.good = max(p.ceiling, min(2*p.ceiling, p.most)), 0
	}
	switch {
	case overran:
		p.bytes = (p.bytes + 1) / 2
		p.ceiling, p.good = p.bytes, 0
	case took < slowStep/2 || fixedCost:
		p.bytes = min(2*p.bytes, p.ceiling, p.most)
	case took > slowStep:
		p.bytes = (p.bytes + 1) / 2
	}
}

// Share returns the bytes that a step takes from each of n sources.
func (p *Pace) Share(n int) int { return p.bytes/n + 1 }

// Rows returns about the most rows that a step takes.
func (p *Pace) Rows() int { return p.bytes / machine.Weigh(1, 0) }
