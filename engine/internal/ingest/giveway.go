package ingest

import (
	"slices"
	"time"

	"github.com/weirdb/weir/engine/internal/graph"
)

// A source that works off a backlog gives a lane no moment in which to catch up. The lane would last as long as
// the backlog, and all that passes through it is logged, checkpointed and read back. So such a source waits a little for
// the lanes that it feeds. It has lost its freshness already, and a lane that needs longer costs it a tenth of its time.
const (
	giveWayTime   = time.Second
	giveWayPeriod = 10 * giveWayTime
)

// A courtesy is the time that all sources together have given way for. The zero value has given none.
type courtesy struct {
	// given counts from periodBegan.
	periodBegan time.Time
	given       time.Duration
	// givingSince is zero unless the sources gave way in the last turn.
	givingSince time.Time
}

// grants reports whether sources that want to may give way from now until the next call.
func (c *courtesy) grants(now time.Time, wanted bool) bool {
	if !c.givingSince.IsZero() {
		c.given, c.givingSince = c.given+now.Sub(c.givingSince), time.Time{}
	}
	if wanted && now.Sub(c.periodBegan) >= giveWayPeriod {
		c.periodBegan, c.given = now, 0
	}
	if !wanted || c.given >= giveWayTime {
		return false
	}
	c.givingSince = now
	return true
}

// givingWay lists the sources that wait for their lanes in this turn. None does while clients or fresh messages might wait with it.
func (c *courtesy) givingWay(s *Sources, now time.Time) (waiting []*graph.Node) {
	if g := s.loop.Machine.Graph; len(g.Lagging) > 0 && s.loop.Calm() {
		for _, n := range g.Sources {
			if s.Of(n).behind && slices.ContainsFunc(graph.Downstream(n), isCatchingUp) {
				waiting = append(waiting, n)
			}
		}
	}
	if !c.grants(now, waiting != nil) {
		return nil
	}
	return waiting
}

func isCatchingUp(n *graph.Node) bool {
	return n.Lane != nil && !slices.ContainsFunc(graph.Upstream(n), (*graph.Node).Paused)
}
