// Package lanes runs the nodes that lag, each on a goroutine of its own, and lets them rejoin the others.
//
// The machine keeps their backlogs and decides where their steps end. This package decides when they run.
//
//	scheduler.go  starting and landing runs, and rejoining
//	priority.go   leaving a processor for all that does not lag
//	overflow.go   what becomes of a node whose backlog is full
package lanes

import (
	"maps"
	"slices"
	"time"

	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/machine"
)

const (
	// runTime is how long a run goes on before it hands in what it has done.
	runTime = 500 * time.Millisecond
	// quickRun is the time under which a node is thought to have nearly caught up. The loop then waits for its next run,
	// for up to twice as long. If that ends in time, no epoch has come between, and the node rejoins.
	quickRun = 25 * time.Millisecond
)

// A Scheduler belongs to the engine's loop.
type Scheduler struct {
	loop     *loop.Loop
	overflow overflow
	slots    *slots
	running  []*running
	// quick holds the nodes whose last run was.
	quick map[*graph.Node]bool
}

// A running is a run on its goroutine.
type running struct {
	*machine.Run
	// done is closed when the run has been computed, which took so long.
	done chan struct{}
	took time.Duration
}

// New returns the scheduler of a loop's lanes.
func New(l *loop.Loop) *Scheduler {
	return &Scheduler{
		loop: l, slots: newSlots(max(l.Options.Workers-1, 1)), quick: map[*graph.Node]bool{},
		overflow: overflow{loop: l, checked: map[*graph.Node]bool{}},
	}
}

// Land applies the runs that have been computed, and lets the nodes rejoin that have caught up.
func (s *Scheduler) Land() error {
	m, landed := s.loop.Machine, false
	for _, r := range slices.Clone(s.running) {
		if !r.finished() {
			continue
		}
		for e := range r.Entries(m) {
			if err := s.loop.Submit(e); err != nil {
				return err
			}
		}
		s.running = slices.DeleteFunc(s.running, func(other *running) bool { return other == r })
		s.quick[r.Node], landed = r.took < quickRun, true
	}
	if landed {
		s.loop.Offer()
		maps.DeleteFunc(s.quick, func(n *graph.Node, _ bool) bool { return n.Lane == nil || m.Graph.Node(n.ID()) != n })
	}
	return s.rejoin()
}

func (r *running) finished() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// rejoin ends the lanes that have caught up. Clients then wait for a checkpoint, so it does not while that would be long.
func (s *Scheduler) rejoin() error {
	m := s.loop.Machine
	if len(m.Graph.Lagging) == 0 {
		return nil
	}
	var ready []*graph.Node
	seen, burdened := false, s.loop.Burdened()
	for _, n := range m.Graph.Lagging {
		if m.CanRejoin(n, ready) && (n.Build != nil || !burdened) {
			ready, seen = append(ready, n), seen || n.Build == nil
			s.overflow.forget(n)
		}
	}
	if ready == nil {
		return nil
	}
	s.loop.Wake() // A source may have been waiting for them.
	if !seen {
		return s.loop.ActUnseen(&machine.Rejoin{Nodes: ready})
	}
	s.loop.Options.Logger.Info("nodes have caught up", "first", ready[0].Object.Name, "count", len(ready))
	return s.loop.Act(&machine.Rejoin{Nodes: ready}, nil)
}

// Start begins a run of each node that can make one. Congestion holds back the nodes that are being filled.
func (s *Scheduler) Start(congested bool) error {
	m := s.loop.Machine
	if len(m.Graph.Lagging) == 0 {
		return nil
	}
	if err := s.overflow.check(); err != nil {
		return err
	}
	s.slots.urgent.Store(!s.loop.Calm())
	var nearlyThere []*running
	held := s.loop.Publisher.Awaited()
	for _, n := range m.Graph.Lagging {
		feeding := n.Feeding()
		if feeding && congested {
			continue
		}
		r := s.start(n, held)
		if r != nil && s.quick[n] && !feeding && !slices.ContainsFunc(n.Inputs, lags) && !s.loop.Burdened() {
			nearlyThere = append(nearlyThere, r)
		}
	}
	if nearlyThere == nil {
		return nil
	}
	defer s.loop.Wake() // Those who wait for these nodes are attended to in the next turn.
	s.await(nearlyThere, 2*quickRun)
	return s.Land()
}

func lags(n *graph.Node) bool { return n.Lane != nil }

// start returns nil if the node can make no step now.
func (s *Scheduler) start(n *graph.Node, held []graph.Stop) *running {
	l := s.loop
	run := l.Machine.StartRun(n, l.Options.Now().UnixMicro(), held)
	if run == nil {
		return nil
	}
	r := &running{Run: run, done: make(chan struct{})}
	s.running = append(s.running, r)
	workers := max(s.slots.count/len(s.running), 1)
	if n.Feeding() && l.Calm() && len(s.running) == 1 {
		workers = l.Options.Workers
	}
	go func() {
		turn, start := s.slots.take(), time.Now()
		r.Compute(workers, turn.yield, func() bool { return time.Since(start) > runTime })
		turn.end()
		r.took = time.Since(start)
		close(r.done)
		l.Wake()
	}()
	return r
}

// await keeps the loop waiting until some runs have been computed, or for a time.
func (s *Scheduler) await(runs []*running, patience time.Duration) {
	timer := time.NewTimer(patience)
	defer timer.Stop()
	s.loop.Waiting(func() {
		for _, r := range runs {
			select {
			case <-r.done:
			case <-timer.C:
				return
			case <-s.loop.Stopping().Done():
				return
			}
		}
	})
}

// CatchUp has a node that is not computing make its next run while the loop waits, for at most a time.
// It reports whether that has ended. If not, the run goes on as any other.
func (s *Scheduler) CatchUp(n *graph.Node, patience time.Duration) (bool, error) {
	r := s.start(n, s.loop.Publisher.Awaited())
	if r == nil {
		return true, nil
	}
	s.await([]*running{r}, patience)
	if !r.finished() {
		return false, nil
	}
	return true, s.Land()
}

// Cancel gives up every run.
func (s *Scheduler) Cancel() {
	for _, r := range s.running {
		r.Cancel()
	}
}

// Close follows Cancel, and the last checkpoint. It waits for the runs to end.
func (s *Scheduler) Close() {
	for _, r := range s.running {
		<-r.done
		r.Release()
	}
	s.running = nil
}
