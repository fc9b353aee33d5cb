package loop

import (
	"context"
	"maps"
	"time"

	"github.com/weirdb/weir/catalog"
)

const (
	// CalmPeriod is how long nothing urgent must arrive for the server to count as calm.
	CalmPeriod = time.Second
	// hugeInput is the size of a spooled change that no step waits for the readers of.
	hugeInput = 8 << 20
	// probation is how long a node that has overrun is given less time while clients are waiting.
	probation = time.Minute
)

// A limit is the machine.Limit of live steps. It goes by the clock.
//
// A step waits for its nodes for stepTime in all. Those that come after an overrun still get a short time each,
// so that a quick view does not lag for standing behind a slow one. At a third over, the rest lag without a try.
type limit struct {
	// stopping ends every step, so that a shutdown waits for none.
	stopping context.Context
	stepTime time.Duration
	// began is when the present step did. Without it, each node has stepTime.
	began, urgentAt time.Time
	overranAt       map[catalog.ID]time.Time
	watchdog        watchdog
}

func (l *limit) beginStep() { l.began = time.Now() }

func (l *limit) calm() bool { return time.Since(l.urgentAt) >= CalmPeriod }

func (l *limit) noteOverrun(node catalog.ID) {
	maps.DeleteFunc(l.overranAt, func(_ catalog.ID, at time.Time) bool { return time.Since(at) > probation })
	l.overranAt[node] = time.Now()
}

func (l *limit) Begin(node catalog.ID, spooled int64) (context.Context, func()) {
	ctx, cancel := context.WithCancel(l.stopping)
	allowance := l.allowance(node)
	if spooled >= hugeInput || allowance <= 0 {
		cancel()
		return ctx, cancel
	}
	return ctx, l.watchdog.watch(time.Now().Add(allowance), cancel)
}

func (l *limit) allowance(node catalog.ID) time.Duration {
	left := l.stepTime
	if !l.began.IsZero() {
		left -= time.Since(l.began)
	}
	if left < -l.stepTime/3 {
		return 0
	}
	if at, overran := l.overranAt[node]; overran && time.Since(at) < probation && !l.calm() {
		left = min(left, l.stepTime/10)
	}
	return max(left, l.stepTime/20)
}
