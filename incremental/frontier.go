package incremental

import (
	"encoding/binary"
	"fmt"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/storage"
)

// frontiers keeps a clock for each time column of each node.
//
// Law:   a scan's frontier is its relation's; any other follows from its
// inputs' as the plan says. So all are known before a step's rows move.
// State: in the place of each leaf, column -> frontier.
type frontiers struct {
	plan   *plan.Plan
	clocks map[timeColumn]*flow.Clock
	stored map[plan.NodeID]*storage.Map
	output map[int]changelog.Frontier
}

type timeColumn struct {
	node   plan.NodeID
	column int
}

func (c timeColumn) key() []byte {
	return binary.BigEndian.AppendUint32(nil, uint32(c.column))
}

func openFrontiers(p *plan.Plan, place func(plan.NodeID) Place) (*frontiers, error) {
	f := &frontiers{plan: p, clocks: map[timeColumn]*flow.Clock{}, stored: map[plan.NodeID]*storage.Map{}, output: map[int]changelog.Frontier{}}
	for id, n := range p.Nodes {
		for _, t := range n.Times {
			at := timeColumn{plan.NodeID(id), t.Column}
			f.clocks[at] = &flow.Clock{After: changelog.NoFrontier}
			if len(t.From) > 0 {
				continue
			}
			own := place(at.node)
			f.stored[at.node] = own.State.Map(own.table(frontierTable), 0)
			value, ok, err := f.stored[at.node].Get(at.key())
			if err != nil {
				return nil, fmt.Errorf("read frontier: %w", err)
			}
			if ok {
				f.clocks[at].After = changelog.Frontier{
					Close: changelog.DecodeWordKey(value),
					Seal:  changelog.DecodeWordKey(value[changelog.WordKeySize:]),
				}
			}
		}
	}
	return f, f.advance(new(Step))
}

func (f *frontiers) clock(node plan.NodeID, column int) *flow.Clock {
	return f.clocks[timeColumn{node, column}]
}

// advance sets every clock for a step with the given inputs.
func (f *frontiers) advance(step *Step) error {
	if len(f.clocks) == 0 {
		return nil
	}
	for id, n := range f.plan.Nodes {
		for _, t := range n.Times {
			at := timeColumn{plan.NodeID(id), t.Column}
			clock := f.clocks[at]
			clock.Before = clock.After
			if len(t.From) > 0 {
				clock.After = f.least(n, t.From)
			} else if next, ok := step.frontier(n.Op, t); ok {
				if err := f.raise(at, next); err != nil {
					return err
				}
			}
			if n == f.plan.Root() {
				f.output[t.Column] = clock.After
			}
		}
	}
	return nil
}

// frontier returns that of a leaf's column, if the step gives one.
func (s *Step) frontier(leaf plan.Operator, t plan.Time) (changelog.Frontier, bool) {
	scan, isScan := leaf.(*plan.Scan)
	if isScan {
		t.Column = scan.Columns[t.Column]
	}
	next, ok := s.input(leaf).Frontiers[t.Column]
	if isScan && t.Lateness < scan.Lateness {
		next.Seal = next.Close
	}
	return next, ok
}

func (f *frontiers) raise(at timeColumn, to changelog.Frontier) error {
	clock := f.clocks[at]
	clock.After = changelog.Frontier{Close: max(clock.After.Close, to.Close), Seal: max(clock.After.Seal, to.Seal)}
	if !clock.Moved() {
		return nil
	}
	return f.stored[at.node].Put(at.key(), changelog.AppendWordKey(changelog.AppendWordKey(nil, clock.After.Close), clock.After.Seal))
}

func (f *frontiers) least(n *plan.Node, sources []plan.TimeSource) changelog.Frontier {
	least := changelog.FinalFrontier
	for _, s := range sources {
		from := f.clock(n.Inputs[s.Input], s.Column).After
		least.Close = min(least.Close, follow(from.Close, s))
		least.Seal = min(least.Seal, followSeal(from.Seal, s))
	}
	return least
}

// followSeal is follow for a frontier's Seal.
func followSeal(seal int64, s plan.TimeSource) int64 { return follow(flow.Shift(seal, -s.Grace), s) }

// follow moves an input's frontier as a source says.
func follow(time int64, s plan.TimeSource) int64 {
	if s.Through != nil {
		return s.Through.Least(time)
	}
	if s.StartOf != nil {
		return plan.Calendar{Window: s.StartOf}.FirstOpen(time).Start
	}
	if s.EndOf != nil {
		return plan.Calendar{Window: s.EndOf}.FirstOpen(time).End
	}
	if time = flow.Shift(time, s.Shift); s.Grid > 0 {
		return flow.Shift(time, flow.Modulo(flow.Modulo(s.Phase, s.Grid)-flow.Modulo(time, s.Grid), s.Grid))
	}
	return time
}
