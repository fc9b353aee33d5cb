package machine

import (
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/backlog"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/storage"
)

// aheads lets the delta joins of a lagging node see their inputs as of the node's own steps. A run has it while it lasts.
type aheads map[catalog.ID]*ahead

type ahead struct {
	backlog.Ahead
	// applied is the epoch that the run's rows have the input at.
	applied changelog.Epoch
}

// lendAheads returns those of a node's lane for its next run.
func (l *lanes) lendAheads(n *graph.Node) aheads {
	all := l.aheads[n.Lane]
	delete(l.aheads, n.Lane)
	for _, input := range n.Inputs {
		if n.Unit.Probed[input.ID()] == nil && input.Object.Kind != catalog.Arrangement {
			continue
		}
		if all == nil {
			all = aheads{}
		}
		if all[input.ID()] == nil {
			all[input.ID()] = new(ahead)
		}
		all[input.ID()].applied = input.AppliedThrough(l.m.epoch)
	}
	return all
}

// keepAheads takes back those of a run whose steps have all been landed.
func (l *lanes) keepAheads(lane *graph.Lane, all aheads) {
	if all != nil {
		l.aheads[lane] = all
	}
}

// dropAheads frees those that no run will need soon, or at all.
func (l *lanes) dropAheads() {
	if len(l.aheads) == 0 {
		return
	}
	kept := map[*graph.Lane]aheads{}
	for _, n := range l.m.Graph.Lagging {
		if all := l.aheads[n.Lane]; all != nil && !n.Paused() && n.Broken == nil {
			kept[n.Lane] = all
			delete(l.aheads, n.Lane)
		}
	}
	for _, all := range l.aheads {
		all.close()
	}
	l.aheads = kept
}

// cover gives a step what each input has stored after it.
func (all aheads) cover(ctx context.Context, s *compute.Step, unit *compute.Unit, backlogs map[catalog.ID]*storage.Log) error {
	s.Ahead = map[catalog.ID]*storage.Rewind{}
	for id, a := range all {
		if backlogs[id] == nil {
			continue
		}
		stored, err := s.Rows.Finder(id)
		if err != nil {
			return err
		}
		s.Ahead[id], err = a.Cover(ctx, backlog.Span{Log: backlogs[id], After: s.Epoch, Through: a.applied, Columns: unit.Probed[id]}, stored)
		if err != nil {
			return err
		}
	}
	return nil
}

func (all aheads) close() {
	for _, a := range all {
		a.Close()
	}
}

// arrangementsLevel reports whether each arrangement that a node reads is as far as its table.
func arrangementsLevel(m *Machine, n *graph.Node) bool {
	for _, id := range n.Arrangements {
		arrangement := m.Graph.Node(id)
		if arrangement.AppliedThrough(m.epoch) != m.Graph.Node(arrangement.Object.On).AppliedThrough(m.epoch) {
			return false
		}
	}
	return true
}
