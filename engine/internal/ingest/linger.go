package ingest

import (
	"time"

	"github.com/weirdb/weir/engine/internal/machine"
)

// If the loop is quicker than the decoders, its steps stay small, and take a processor from the decoders for
// work that a large step would do once. So while all input is backlog, it lingers as long as they are busy.
const (
	// LingerPause is how long the decoders may add nothing before they count as idle.
	LingerPause = 10 * time.Millisecond
	// longestLinger bounds the wait for a source that trickles.
	longestLinger = slowStep / 2
)

// A linger is the wait for the next step's messages. The zero value is no wait.
type linger struct {
	began, grewAt time.Time
	// queued is the weight of all messages when it last grew.
	queued int
}

func (l *linger) underWay() bool { return !l.began.IsZero() }

// goesOn reports whether this step is to take no messages.
func (l *linger) goesOn(s *Sources, now time.Time) bool {
	queued, enough := weighQueues(s)
	if queued > l.queued {
		l.queued, l.grewAt = queued, now
	}
	if l.began.IsZero() {
		l.began = now
	}
	if enough || !s.loop.Calm() || now.Sub(l.grewAt) >= LingerPause || now.Sub(l.began) >= longestLinger {
		*l = linger{}
	}
	return l.underWay()
}

// weighQueues returns the weight of the messages that have been decoded, and whether some source wants a step now.
func weighQueues(s *Sources) (total int, enough bool) {
	if !s.CatchingUp() {
		return 0, true
	}
	nodes := s.loop.Machine.Graph.Sources
	for _, n := range nodes {
		if src := s.Of(n); src.reader != nil {
			weight := machine.Weigh(src.reader.Queued())
			if weight >= s.pace.Share(len(nodes)) || weight > 0 && !src.behind {
				return 0, true
			}
			total += weight
		}
	}
	return total, false
}
