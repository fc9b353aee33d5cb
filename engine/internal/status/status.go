// Package status describes what the database is doing, for the schema weir and the metrics. It never waits for a step.
//
//	status.go    the description of sources, views and sinks
//	pipeline.go  one summary for each object
//	sharing.go   the arrangements and joins that views share
//	server.go    the work of the whole database, and the input that it has left out
package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/outflow"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/engine/internal/replicate"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner"
)

// A State says in a word what an object is doing.
type State string

// The states.
const (
	Running     State = "running"
	Idle        State = "idle" // a source that nothing reads
	Backfilling State = "backfilling"
	Lagging     State = "lagging"
	Retrying    State = "retrying"
	Paused      State = "paused"
	Failed      State = "failed"
	Starting    State = "starting" // a view whose job is not known to run yet, or a source whose database keeps no log for it yet
)

// Status describes everything that runs, in order of id.
type Status struct {
	// Sources has an entry per partition of each source and each table with a
	// connector or watermark, or one with partition -1 while no partition is known.
	Sources []Source
	Views   []View
	Sinks   []Sink
	// Flows has an entry per view and sink.
	Flows []Flow
	// Objects has an entry per source, table, view and sink.
	Objects      []Object
	Arrangements []Arrangement
}

// A Flow describes a dataflow's operators. Their counters start with the process, and again after an overrun.
type Flow struct {
	Object    *catalog.Object
	Operators []incremental.NodeStats
	// Outline describes the plan that the operators run.
	Outline planner.Outline
}

// StateBytes returns the size of the operators' state. It is Unknown if some cannot be read, or has not been when ctx ends.
func (f Flow) StateBytes(ctx context.Context) (size int64) {
	for _, o := range f.Operators {
		usage, err := o.State(ctx)
		if err != nil {
			return Unknown
		}
		size += usage.Bytes
	}
	return size
}

// A Source describes one partition of a source.
type Source struct {
	Object    *catalog.Object
	Partition int32
	// Position is the next offset, and Lag the offsets known beyond it. For files they count bytes.
	Position, Lag int64
	ingest.PartitionTime
	// LateRows counts the whole source's.
	LateRows int64
	State    State
	Error    string
	// Log is nil unless the object follows the log of a database. It then has no partition.
	Log *Log
}

// A View describes a materialized view, which may still be being built.
type View struct {
	Flow
	State State
	Rows  int64
	// Backfilled counts the rows read so far while the view is being built.
	Backfilled int64
	// JobID is Flink's, for a view that Flink computes.
	JobID string
	Error string
}

// Engine names what computes the view.
func (v View) Engine() string {
	if v.Object.Job != "" {
		return "flink"
	}
	return "local"
}

// A Sink describes one.
type Sink struct {
	Object *catalog.Object
	// Epoch is the last that has been delivered.
	Epoch changelog.Epoch
	// Rows counts changelog rows, a weight of n or -n as n.
	Rows int64
	// Backlog is the bytes that have yet to be delivered.
	Backlog int64
	State   State
	Error   string
}

// A Job describes a Flink job.
type Job struct {
	ID    string
	State State
	Error string
}

// A Reporter makes descriptions. Its methods may be called concurrently.
type Reporter struct {
	loop        *loop.Loop
	sources     *ingest.Sources
	replication *replicate.Sources
	sinks       *outflow.Sinks
	// jobs holds what was last heard of each Flink job.
	jobs atomic.Pointer[map[string]Job]
}

// New returns the reporter of a loop.
func New(l *loop.Loop, sources *ingest.Sources, replication *replicate.Sources, sinks *outflow.Sinks) *Reporter {
	return &Reporter{loop: l, sources: sources, replication: replication, sinks: sinks}
}

// ReportJobs replaces what is known of the jobs, by name.
func (r *Reporter) ReportJobs(jobs map[string]Job) { r.jobs.Store(&jobs) }

// A survey is one look at the graph, under the loop's lock.
type survey struct {
	*Reporter
	snapshot *publish.Snapshot
}

// Status returns the present state of things.
func (r *Reporter) Status() (*Status, error) {
	snapshot, err := r.loop.Publisher.Snapshot()
	if err != nil {
		return nil, err
	}
	defer snapshot.Release()
	s, all := survey{r, snapshot}, new(Status)
	return all, r.loop.Inspect(func() {
		for _, n := range r.loop.Machine.Graph.All {
			obj := n.Object
			if n.Unit.Flow != nil && obj.Name != "" && obj.Kind != catalog.Arrangement {
				all.Flows = append(all.Flows, s.flow(n))
			}
			switch {
			case obj.Job != "":
				all.Views = append(all.Views, s.jobView(n))
			case n.Replicates() || obj.Upstream != nil:
				all.Sources = append(all.Sources, s.replicated(n))
			case n.ReadsConnector() || n.Clock != nil:
				all.Sources = append(all.Sources, s.partitions(n)...)
			case obj.Kind == catalog.MaterializedView && obj.Name != "":
				all.Views = append(all.Views, s.view(n))
			case obj.Kind == catalog.Sink:
				all.Sinks = append(all.Sinks, s.sink(n))
			}
		}
		all.Objects, all.Arrangements = s.objects(all), s.arrangements()
	})
}

func (s survey) flow(n *graph.Node) Flow {
	if !n.Computing {
		n.Stats = n.Unit.Flow.Stats()
	}
	return Flow{n.Object, n.Stats, planner.Outline{Plan: n.Unit.Plan, Get: systable.WithLogs(s.loop.Machine.Catalog()), Maintained: true}}
}

func (s survey) partitions(n *graph.Node) (all []Source) {
	whole := Source{Object: n.Object, Partition: -1, LateRows: n.Rejects.Late}
	var partitions []connector.PartitionStatus
	whole.State, whole.Error, partitions = s.sourceState(n)
	describeTime := func(p connector.PartitionStatus) ingest.PartitionTime {
		if n.Clock == nil {
			return ingest.PartitionTime{Watermark: changelog.NoFrontier.Close}
		}
		return s.sources.Clocks.Describe(n, p)
	}
	// Where the fault is that of some partitions, the others are running.
	partly := whole.State == Retrying && s.loop.Gate.DiskFull == nil &&
		slices.ContainsFunc(partitions, func(p connector.PartitionStatus) bool { return p.Trouble != nil })
	for _, p := range partitions {
		one := whole
		if partly && p.Trouble == nil {
			one.State, one.Error = Running, ""
		} else if partly {
			one.Error = p.Trouble.Error()
		}
		one.Partition, one.Position, one.Lag, one.PartitionTime = p.Partition, p.Offset, p.Lag, describeTime(p)
		all = append(all, one)
	}
	if all != nil {
		return all
	}
	only := connector.PartitionStatus{} // A table's rows are all in partition zero.
	if n.ReadsConnector() {
		only.Partition = -1
	}
	whole.PartitionTime = describeTime(only)
	return []Source{whole}
}

func (r *Reporter) sourceState(n *graph.Node) (state State, fault string, partitions []connector.PartitionStatus) {
	var reading connector.Status
	src, gate := r.sources.Of(n), r.loop.Gate
	if src != nil && src.Reader() != nil {
		reading = src.Reader().Status()
	}
	partitions = reading.Partitions
	if partitions == nil {
		for _, number := range n.Position.Partitions() {
			partitions = append(partitions, connector.PartitionStatus{Partition: number, Offset: n.Position.Offset(number)})
		}
	}
	switch {
	case gate.HeldBy(n) != nil:
		return Paused, gate.HeldBy(n).Message, partitions
	case src == nil:
		return Running, "", nil
	case n.Object.Paused:
		return Paused, "", partitions
	case src.Failed() != nil:
		return Failed, src.Failed().Message, partitions
	case reading.Failed != nil:
		return Failed, ingest.NameFault(n.Object, reading.Failed).Message, partitions
	case src.Reader() == nil:
		return Idle, "", partitions
	case gate.DiskFull != nil:
		return Retrying, gate.DiskFull.Error(), partitions
	case reading.Trouble != nil:
		return Retrying, reading.Trouble.Error(), partitions
	}
	if n.Object.Restored && n.Object.Job == "" {
		fault = "it was restored from a backup, and reports to no consumer group until RESUME takes it over"
	}
	return Running, cmp.Or(reading.Unfinished, fault, src.Reader().Advice()), partitions
}

func (s survey) view(n *graph.Node) View {
	v := View{Flow: s.flow(n), Rows: s.snapshot.Count(n.Object)}
	v.State, v.Error = s.flowState(n)
	if n.Build != nil {
		v.Backfilled = n.Build.Feed.RowsRead()
	}
	return v
}

// jobView gives the state of a view's job, unless something keeps its changelog from being read.
func (s survey) jobView(n *graph.Node) View {
	var job Job
	if jobs := s.jobs.Load(); jobs != nil {
		job = (*jobs)[n.Object.Job]
	}
	v := View{Flow: Flow{Object: n.Object}, Rows: s.snapshot.Count(n.Object), JobID: job.ID}
	v.State, v.Error, _ = s.sourceState(n)
	if v.State == Running || job.State == Failed {
		v.State, v.Error = cmp.Or(job.State, Starting), job.Error
	}
	return v
}

func (s survey) sink(n *graph.Node) Sink {
	k := Sink{Object: n.Object, Epoch: s.snapshot.Complete(n.ID()), Rows: n.Delivery.Emitted}
	k.State, k.Error = s.flowState(n)
	if !n.Delivers() || n.Build != nil {
		return k
	}
	if n.History.Log != nil {
		k.Backlog = n.History.Log.Bytes()
	}
	progress := s.sinks.Progress(n)
	k.Epoch = progress.Delivered
	switch why := progress.Stoppage; {
	case why != nil && why == n.Delivery.Stopped:
		k.State, k.Error = Failed, why.Message+". "+why.Hint
	case why != nil:
		k.State, k.Error = Paused, why.Message
	case progress.Trouble != nil && k.State != Failed:
		k.State, k.Error = Retrying, progress.Trouble.Error()
	}
	return k
}

func (s survey) flowState(n *graph.Node) (state State, fault string) {
	if n.Build != nil {
		return Backfilling, ""
	}
	if err := s.snapshot.Failure(n.Object); err != nil {
		return Failed, err.Error()
	}
	switch {
	case n.Paused():
		return Paused, ""
	case n.Lane == nil:
		return Running, ""
	}
	for _, input := range graph.Upstream(n) {
		if input.Paused() {
			return Lagging, fmt.Sprintf("it waits for materialized view %q, which is paused", input.Object.Name)
		}
	}
	return Lagging, ""
}
