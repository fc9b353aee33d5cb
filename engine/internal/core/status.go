package core

import (
	"cmp"
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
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
	Retrying    State = "retrying"
	Paused      State = "paused"
	Failed      State = "failed"
)

// Status describes everything that runs, in order of id.
type Status struct {
	// Sources has an entry per partition of each source and each table with a
	// connector or watermark, or one with partition -1 while no partition is known.
	Sources []SourceStatus
	Views   []ViewStatus
	Sinks   []SinkStatus
	// Flows has an entry per view and sink.
	Flows []FlowStatus
	// Objects has an entry per source, table, view and sink.
	Objects []ObjectStatus
}

// FlowStatus describes a dataflow's operators. Their counters start with the process.
type FlowStatus struct {
	Object    *catalog.Object
	Operators []incremental.NodeStats
	// Outline describes the plan that the operators run.
	Outline planner.Outline
}

// StateBytes returns the size of the operators' state. It is Unknown if some cannot be read, or has not been when ctx ends.
func (f FlowStatus) StateBytes(ctx context.Context) (size int64) {
	for _, o := range f.Operators {
		usage, err := o.State(ctx)
		if err != nil {
			return Unknown
		}
		size += usage.Bytes
	}
	return size
}

// SourceStatus describes one partition of a source.
type SourceStatus struct {
	Object    *catalog.Object
	Partition int32
	// Position is the next offset, and Lag the offsets known beyond it. For files they count bytes.
	Position, Lag int64
	// Watermark is the partition's, or math.MinInt64 for none.
	Watermark int64
	// Holding says that this partition keeps the source's watermark from moving, and Quiet that it has been idle too long to.
	Holding, Quiet bool
	// WaitsFor says what a partition that is Holding waits for.
	WaitsFor string
	// LateRows counts the whole source's.
	LateRows int64
	State    State
	Error    string
}

// ViewStatus describes a materialized view, which may still be being built.
type ViewStatus struct {
	FlowStatus
	State State
	Rows  int64
	// Backfilled counts the rows read so far while the view is being built.
	Backfilled int64
	// JobID is Flink's, for a view that Flink computes.
	JobID string
	Error string
}

// SinkStatus describes a sink.
type SinkStatus struct {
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

// Status returns the state of things after the last step.
func (c *Core) Status(ctx context.Context) (*Status, error) {
	snapshot, err := c.Snapshot()
	if err != nil {
		return nil, err
	}
	defer snapshot.Release()
	status := new(Status)
	return status, c.do(ctx, func(s *sequencer) error {
		for _, n := range s.sorted() {
			if n.flow != nil && n.obj.Name != "" {
				status.Flows = append(status.Flows, s.flowStatus(n))
			}
			switch {
			case n.obj.Job != "":
				status.Views = append(status.Views, s.jobViewStatus(n, snapshot))
			case n.source != nil || n.Clock != nil:
				status.Sources = append(status.Sources, s.sourceStatus(n)...)
			case n.obj.Kind == catalog.MaterializedView && n.obj.Name != "":
				status.Views = append(status.Views, s.viewStatus(n, snapshot))
			case n.obj.Kind == catalog.Sink:
				status.Sinks = append(status.Sinks, sinkStatus(n, snapshot))
			}
		}
		status.Objects = s.objectStatuses(status, snapshot)
		return nil
	})
}

func (s *sequencer) flowStatus(n *node) FlowStatus {
	if n.flow == nil {
		return FlowStatus{Object: n.obj}
	}
	return FlowStatus{n.obj, n.flow.Stats(), planner.Outline{Plan: n.plan, Get: withLogs(s.catalog), Maintained: true}}
}

func (s *sequencer) sourceStatus(n *node) (statuses []SourceStatus) {
	whole := SourceStatus{Object: n.obj, Partition: -1, Watermark: changelog.NoFrontier.Close}
	var partitions []connector.PartitionStatus
	whole.State, whole.Error, partitions = s.sourceState(n)
	instant := instants(n.obj)
	if n.Clock != nil {
		whole.Watermark, whole.LateRows = instant(n.Clock.Watermark), n.Clock.Late
	}
	// Where the fault is that of some partitions, the others are running.
	partly := whole.State == Retrying && s.diskFull == nil &&
		slices.ContainsFunc(partitions, func(p connector.PartitionStatus) bool { return p.Trouble != nil })
	for _, p := range partitions {
		one := whole
		if partly && p.Trouble == nil {
			one.State, one.Error = Running, ""
		} else if partly {
			one.Error = p.Trouble.Error()
		}
		one.Partition, one.Position, one.Lag = p.Partition, p.Offset, p.Lag
		if n.Clock != nil {
			s.describeClock(n, p, &one)
		}
		statuses = append(statuses, one)
	}
	if statuses == nil {
		if n.source == nil {
			s.describeClock(n, connector.PartitionStatus{}, &whole)
		}
		return []SourceStatus{whole}
	}
	return statuses
}

func (s *sequencer) sourceState(n *node) (state State, fault string, partitions []connector.PartitionStatus) {
	var status connector.Status
	if n.source != nil && n.source.reader != nil {
		status = n.source.reader.Status()
	}
	if partitions = status.Partitions; partitions == nil {
		for _, number := range n.Position.Partitions() {
			partitions = append(partitions, connector.PartitionStatus{Partition: number, Offset: n.Position.Offset(number)})
		}
	}
	switch {
	case n.heldBy != nil:
		return Paused, n.heldBy.Message, partitions
	case n.source == nil:
		return Running, "", nil
	case n.obj.Paused:
		return Paused, "", partitions
	case n.source.failed != nil:
		return Failed, n.source.failed.Message, partitions
	case status.Failed != nil:
		return Failed, sourceError(n.obj, status.Failed).Message, partitions
	case n.source.reader == nil:
		return Idle, "", partitions
	case s.diskFull != nil:
		return Retrying, s.diskFull.Error(), partitions
	case status.Trouble != nil:
		return Retrying, status.Trouble.Error(), partitions
	}
	if n.obj.Restored && n.obj.Job == "" {
		fault = "it was restored from a backup, and reports to no consumer group until RESUME takes it over"
	}
	return Running, cmp.Or(status.Unfinished, fault, n.source.reader.Advice()), partitions
}

func (s *sequencer) viewStatus(n *node, snapshot *Snapshot) ViewStatus {
	v := ViewStatus{FlowStatus: s.flowStatus(n), Rows: snapshot.Count(n.obj)}
	v.State, v.Error = flowState(n, snapshot)
	if n.backfill != nil {
		v.Backfilled = n.backfill.rowsRead
	}
	return v
}

func sinkStatus(n *node, snapshot *Snapshot) SinkStatus {
	k := SinkStatus{Object: n.obj, Epoch: snapshot.Epoch, Rows: n.Emitted}
	if k.State, k.Error = flowState(n, snapshot); !delivers(n.obj) || n.backfill != nil {
		return k
	}
	if k.Epoch = n.Delivered; n.history.log != nil {
		k.Backlog = n.history.log.Bytes()
	}
	if n.sink.courier == nil {
		k.State, k.Error = n.stoppedStatus()
		return k
	}
	k.Epoch = n.sink.courier.delivered()
	if _, fault := n.sink.courier.trouble(); fault != nil && k.State == Running {
		k.State, k.Error = Retrying, fault.Error()
	}
	return k
}

func flowState(n *node, snapshot *Snapshot) (state State, fault string) {
	if n.backfill != nil {
		return Backfilling, ""
	}
	if err := snapshot.Readable(n.obj); err != nil {
		return Failed, err.Error()
	}
	return Running, ""
}
