package machine

import (
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/storage"
)

// Together is several actions in one entry, each after those whose nodes it reads.
type Together []Action

func (all Together) prepare(m *Machine) error {
	for _, a := range all {
		if err := a.prepare(m); err != nil {
			return err
		}
	}
	return nil
}

func (all Together) emit(m *Machine) error {
	for _, a := range all {
		if err := a.emit(m); err != nil {
			return err
		}
	}
	return nil
}

// A Handover says how a node that has been built beside others goes on once all of them are in the catalog.
type Handover struct {
	// StandIns gives, for each view that the entry replaces and whose replacement the node has been reading, the id of that.
	StandIns map[catalog.ID]catalog.ID
	// Level says that the node has taken all its input, and so needs no lane. It must be true if there are StandIns.
	Level bool
}

// close ends the lane of a node that is level.
func (h Handover) close(m *Machine, n *graph.Node) {
	if h.Level && n.Lane != nil {
		m.lanes.close(n)
	}
}

// renamed returns a node's raises by the ids that its inputs have from now on.
func (h Handover) renamed(raised map[catalog.ID]change.Frontiers) map[catalog.ID]change.Frontiers {
	renamed := map[catalog.ID]change.Frontiers{}
	for id, frontiers := range raised {
		for view, standIn := range h.StandIns {
			if id == standIn {
				id = view
			}
		}
		renamed[id] = frontiers
	}
	return renamed
}

// Dismiss drops a node of another statement's that is in no catalog, because it could not follow the entry's other changes.
type Dismiss struct {
	silent
	Node *graph.Node
	Why  error
}

func (a *Dismiss) prepare(m *Machine) error { return m.nodes.abandon(a.Node, a.Why) }

// holdDifference keeps a replaced view's difference from its log until the view's step, which may add to it.
func (s *stepper) holdDifference(n *graph.Node, difference change.Change) {
	if s.differences == nil {
		s.differences = map[*graph.Node]change.Change{}
	}
	s.differences[n] = difference
}

// withDifference returns the net change of a view in the present epoch, given that of its step.
func (s *stepper) withDifference(n *graph.Node, c change.Change) (change.Change, error) {
	difference, held := s.differences[n]
	if !held {
		return c, nil
	}
	delete(s.differences, n)
	sum := &change.Collector{Store: s.m.Store, Layout: storage.Layout{Types: n.Object.Types()}, MemoryBytes: s.m.options.OutputBytes}
	s.cleanups = append(s.cleanups, sum.Release)
	for _, part := range []change.Change{difference, c} {
		if err := part.EachBatch(context.Background(), sum.Add); err != nil {
			return c, err
		}
	}
	return sum.Seal()
}

// logDifferences logs those of the views that have made no step.
func (s *stepper) logDifferences() {
	for n, difference := range s.differences {
		n.History.Append(s.m.epoch, difference, true)
	}
	s.differences = nil
}
