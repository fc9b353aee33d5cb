package outflow

import (
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/engine/internal/publish"
)

// Await returns once every sink has delivered the published epoch. It fails, by name, on one that cannot.
func (s *Sinks) Await(ctx context.Context) error {
	// While the snapshot is held, a sink that lags ends a step at its epoch.
	target, err := s.loop.Publisher.Snapshot()
	if err != nil {
		return err
	}
	defer target.Release()
	if err := s.loop.Until(ctx, func() (bool, error) { return computed(s.loop.Machine.Graph, target.Epoch) }); err != nil {
		return err
	}
	for {
		var behind []*delivery
		err := s.loop.Do(ctx, func() (err error) {
			behind, err = s.behind(target.Epoch)
			return err
		})
		if err != nil || behind == nil {
			return err
		}
		// A delivery that a change of the catalog has replaced returns early, and its successor is asked.
		for _, d := range behind {
			if err := d.await(ctx, target.Epoch); err != nil {
				return err
			}
		}
	}
}

// computed reports whether the log of every sink is complete through an epoch. It fails on one that waits for a paused view.
func computed(g *graph.Graph, epoch changelog.Epoch) (bool, error) {
	all := true
	for _, n := range g.Lagging {
		if n.Object.Kind != catalog.Sink || n.Build != nil || n.Lane.Shown >= epoch {
			continue
		}
		all = false
		if err := publish.PausedUpstream(n, epoch); err != nil {
			return false, ingest.NameFault(n.Object, err)
		}
	}
	return all, nil
}

// behind hurries the deliveries that have yet to reach an epoch, and returns them.
func (s *Sinks) behind(epoch changelog.Epoch) (behind []*delivery, _ error) {
	present := s.loop.Publisher.Hold(s.loop.Machine)
	defer present.Release()
	for _, n := range s.loop.Machine.Graph.Sinks {
		if n.Build != nil {
			continue
		}
		if err := present.Failure(n.Object); err != nil {
			return nil, ingest.NameFault(n.Object, err)
		}
		changed, state := min(n.History.Changed, epoch), &n.Delivery
		switch d := s.of(n).delivery; {
		case !n.Delivers():
		case d == nil && (state.Abandoned || state.Stopped != nil && !n.Object.Paused || state.Delivered < changed):
			return nil, ingest.NameFault(n.Object, stoppage(n))
		case d != nil && !d.reached(changed):
			d.hurry()
			behind = append(behind, d)
		}
	}
	return behind, nil
}
