package outflow

import (
	"cmp"
	"maps"
	"math"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/build"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/sql"
)

// Sinks delivers the logs of all sinks, and trims every log behind its readers.
// The methods that take a context may be called concurrently, and the others are the loop's.
type Sinks struct {
	loop    *loop.Loop
	builder *build.Builder
	sources *ingest.Sources
	all     map[*graph.Node]*sink
	// logging holds the nodes that may keep a log of their changes.
	logging map[*graph.Node]struct{}
}

// A sink is the output end of a sink's dataflow. Its backlog is its node's log.
type sink struct {
	node     *graph.Node
	delivery *delivery // nil unless the sink delivers
	// last is closed when the latest delivery has stopped.
	last <-chan struct{}
	// session names this run of the server to the other end.
	session string
	// resyncs counts the snapshots that are being made to take the backlog's place.
	resyncs int
}

// NewSinks returns the sinks of a loop. None delivers until Tune.
func NewSinks(l *loop.Loop, builder *build.Builder, sources *ingest.Sources) *Sinks {
	return &Sinks{loop: l, builder: builder, sources: sources, all: map[*graph.Node]*sink{}, logging: map[*graph.Node]struct{}{}}
}

func (s *Sinks) of(n *graph.Node) *sink {
	if s.all[n] == nil {
		s.all[n] = &sink{node: n}
	}
	return s.all[n]
}

// Recover is for the end of recovery. It notes how much the folder has of each sink's last session, and reports whether there is a sink.
// No later epoch may be durable before that note is, or it would count as that session's.
func (s *Sinks) Recover() (found bool, _ error) {
	m := s.loop.Machine
	for _, n := range m.Graph.Delivering {
		found = true
		if n.Delivery.Sessions != nil {
			n.Delivery.EndSession(m.Epoch(), s.loop.Log.Checkpointed())
		} else if err := upgrade(n, m.Epoch()); err != nil {
			return false, err
		}
	}
	return found, nil
}

// upgrade takes up a sink of format 1.
func upgrade(n *graph.Node, epoch changelog.Epoch) error {
	d := &n.Delivery
	var undelivered int64
	if n.History.Log != nil {
		err := scanLog(n.History.Log, d.Delivered, epoch)(func(b *changelog.Batch) error {
			undelivered += change.CountChanges(b)
			return nil
		})
		if err != nil {
			return err
		}
	}
	d.Upgrade(cmp.Or(d.Restored, epoch), d.Overtaken || d.Emitted > undelivered)
	d.Restored, d.Overtaken = 0, false
	return nil
}

// StopChanged comes before a catalog is adopted. It stops the deliveries of the sinks that this changes or drops, before their logs can be emptied.
func (s *Sinks) StopChanged(next *catalog.Catalog) {
	for n, k := range s.all {
		if next.Get(n.ID()) != n.Object {
			k.stop()
		}
	}
}

// Tune starts and stops deliveries to suit the graph.
func (s *Sinks) Tune() error {
	g := s.loop.Machine.Graph
	maps.DeleteFunc(s.all, func(n *graph.Node, _ *sink) bool { return g.Node(n.ID()) != n })
	maps.DeleteFunc(s.logging, func(n *graph.Node, _ struct{}) bool { return g.Node(n.ID()) != n || n.History.Log == nil })
	for _, n := range g.Logging {
		if n.History.Log != nil {
			s.logging[n] = struct{}{}
		}
	}
	started := false
	for _, n := range g.Delivering {
		k := s.of(n)
		wanted := n.KeepsBacklog() && n.Build == nil && !n.Object.Paused && !n.Object.Restored && n.Delivery.Stopped == nil
		if !wanted {
			k.stop()
		} else if k.delivery == nil {
			k.delivery, started = s.startDelivery(k), true
		}
	}
	if !started {
		return nil
	}
	return s.loop.Act(machine.SaveDeliveries{}, nil)
}

func (k *sink) stop() {
	if d := k.delivery; d != nil {
		d.stop()
		k.delivery, k.node.Delivery.SinkState = nil, d.sinkState()
	}
}

// Close stops every delivery.
func (s *Sinks) Close() {
	for _, k := range s.all {
		k.stop()
	}
}

// Trim forgets the changes that nothing needs any more.
func (s *Sinks) Trim() {
	if len(s.logging) == 0 {
		return
	}
	now := s.loop.Options.Now()
	for n := range s.logging {
		limit := changelog.Epoch(math.MaxUint64)
		if n.KeepsBacklog() {
			if d := s.of(n).delivery; d != nil {
				n.Delivery.SinkState = d.sinkState()
			}
			limit = n.Delivery.Delivered
		}
		n.History.Trim(now, n.Policy.RetainHistory, limit)
		if n.KeepsBacklog() {
			s.watchBacklog(n)
		}
	}
}

// watchBacklog pauses a sink's inputs while its backlog is full.
func (s *Sinks) watchBacklog(n *graph.Node) {
	full := n.Build == nil && s.of(n).resyncs == 0 && n.History.Log.Bytes() >= n.Policy.MaxBacklog
	if full == s.loop.Gate.Full(n, false) {
		return
	}
	var why *sql.Error
	if full {
		why = sql.Errorf(sql.InsufficientResources, "the backlog of sink %q is full, so its inputs are paused", n.Object.Name).
			WithHint("Put right what stops the sink (see weir.sinks), raise its max_backlog, or drop the backlog with ALTER SINK %s RESYNC.", n.Object.Name)
	}
	s.loop.Gate.SetFull(n, false, why)
	s.loop.Wake()
}

// stoppage returns why a sink that should deliver does not.
func stoppage(n *graph.Node) *sql.Error {
	stopped := func(why string) *sql.Error { return sql.Errorf(sql.ObjectNotInPrerequisiteState, "%s", why) }
	switch name := n.Object.Name; {
	case n.Delivery.Abandoned:
		return stopped("its backlog was dropped for a RESYNC that has not finished").WithHint("Run ALTER SINK %s RESYNC.", name)
	case n.Object.Restored:
		return stopped("it was restored from a backup, and is paused until RESUME takes it over").
			WithHint("Run ALTER SINK %s RESUME, or ALTER SYSTEM RESUME.", name)
	case n.Delivery.Stopped != nil:
		return n.Delivery.Stopped
	default:
		return stopped("it is paused").WithHint("Run ALTER SINK %s RESUME.", name)
	}
}

// Progress says how a sink that is in the catalog, and delivers, fares.
type Progress struct {
	Delivered changelog.Epoch
	// Stoppage, unless nil, says why the sink does not try to deliver, and Trouble why its last attempt failed.
	Stoppage *sql.Error
	Trouble  error
}

// Progress describes a sink.
func (s *Sinks) Progress(n *graph.Node) Progress {
	d := s.of(n).delivery
	if d == nil {
		return Progress{Delivered: n.Delivery.Delivered, Stoppage: stoppage(n)}
	}
	_, fault := d.trouble()
	return Progress{Delivered: d.delivered(), Trouble: fault}
}
