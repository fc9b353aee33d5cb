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

// givesWay reports whether the source is to wait for the lanes that it feeds.
func (src *Source) givesWay(now time.Time) bool {
	if !src.behind || !src.feedsBusyLane() {
		src.gaveWayAt = time.Time{}
		return false
	}
	if now.Sub(src.gaveWayAt) > giveWayPeriod {
		src.gaveWayAt = now
	}
	return now.Sub(src.gaveWayAt) < giveWayTime
}

func (src *Source) feedsBusyLane() bool {
	busy := func(n *graph.Node) bool {
		return n.Lane != nil && !slices.ContainsFunc(graph.Upstream(n), (*graph.Node).Paused)
	}
	return len(src.sources.loop.Machine.Graph.Lagging) > 0 && slices.ContainsFunc(graph.Downstream(src.node), busy)
}
