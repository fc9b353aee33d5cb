package core

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
)

// Unknown stands for a figure that does not apply to an object, or cannot be told.
const Unknown = -1

// ObjectStatus sums up a source, table, view or sink.
type ObjectStatus struct {
	// FlowStatus has no operators unless the object runs a dataflow.
	FlowStatus
	State State
	Error string
	// Inputs lists the relations that the object reads.
	Inputs []catalog.ID
	// Rows counts the stored rows, or is Unknown.
	Rows int64
	// RowsIn and RowsOut count changes since the process started.
	RowsIn, RowsOut int64
	// Lag is the sum over the partitions of the object's connector, or Unknown.
	Lag int64
	// Watermark is math.MinInt64 for none.
	Watermark int64
	// Freshness is how long the oldest input that readers cannot see in the object has waited, or Unknown.
	Freshness                          time.Duration
	DeadLetters, LateRows, FailingRows int64
	// Backfilled and BackfillTotal count the rows read and to be read while the object is being built, or are Unknown.
	Backfilled, BackfillTotal int64
	// Backlog is a sink's, or Unknown.
	Backlog int64
}

// objectStatuses gathers what the rest of a status says of each object.
func (s *sequencer) objectStatuses(status *Status, snapshot *Snapshot) []ObjectStatus {
	var objects []ObjectStatus
	place, waited, unpublished := map[catalog.ID]int{}, map[*node]time.Duration{}, s.unpublished()
	for _, n := range s.sorted() {
		if n.obj.ID < catalog.FirstID || n.obj.Name == "" || n.obj.Kind == catalog.Index {
			continue
		}
		o := s.objectStatus(n, snapshot)
		if wait := s.longestWait(n, waited); wait != Unknown {
			o.Freshness = wait + unpublished
		}
		place[n.obj.ID], objects = len(objects), append(objects, o)
	}
	at := func(obj *catalog.Object) *ObjectStatus {
		if i, ok := place[obj.ID]; ok {
			return &objects[i]
		}
		return new(ObjectStatus)
	}
	for _, p := range status.Sources {
		o := at(p.Object)
		if o.State != Retrying {
			o.State, o.Error = p.State, p.Error
		}
		if p.Partition >= 0 {
			o.Lag = max(o.Lag, 0) + p.Lag
		}
	}
	for _, v := range status.Views {
		at(v.Object).State, at(v.Object).Error = v.State, v.Error
	}
	for _, k := range status.Sinks {
		o := at(k.Object)
		o.State, o.Error, o.Backlog = k.State, k.Error, k.Backlog
	}
	for _, f := range status.Flows {
		o := at(f.Object)
		o.FlowStatus, o.RowsIn, o.RowsOut = f, 0, f.Operators[len(f.Operators)-1].RowsOut
		for id, n := range f.Outline.Plan.Nodes {
			if len(n.Inputs) == 0 {
				o.RowsIn += f.Operators[id].RowsIn
			}
		}
	}
	return objects
}

func (s *sequencer) objectStatus(n *node, snapshot *Snapshot) ObjectStatus {
	o := ObjectStatus{
		FlowStatus: FlowStatus{Object: n.obj}, State: Running, Inputs: s.inputsOf(n), RowsIn: n.taken, RowsOut: n.taken,
		DeadLetters: n.Undecoded, FailingRows: n.Errors, Watermark: changelog.NoFrontier.Close,
		Rows: Unknown, Lag: Unknown, Freshness: Unknown, Backfilled: Unknown, BackfillTotal: Unknown, Backlog: Unknown,
	}
	if n.rows != nil {
		o.Rows = snapshot.Count(n.obj)
	}
	if n.Clock != nil {
		o.LateRows = n.Clock.Late
	}
	// Of several time columns, such as a window's start and end, the latest is nearest to the input's.
	for column, f := range n.Frontiers {
		if f.Close != changelog.NoFrontier.Close {
			o.Watermark = max(o.Watermark, instantsIn(n.obj, column)(f.Close))
		}
	}
	if n.backfill != nil {
		o.Backfilled, o.BackfillTotal = n.backfill.rowsRead, s.inputRows(n, snapshot)
	}
	return o
}

// inputsOf lists the relations that a node's rows are computed from, in this server or elsewhere.
func (s *sequencer) inputsOf(n *node) []catalog.ID {
	inputs := slices.Collect(maps.Keys(n.reads))
	if n.flow == nil && n.obj.Kind == catalog.MaterializedView {
		inputs = slices.Clone(n.obj.Depends)
	}
	inputs = slices.DeleteFunc(inputs, func(id catalog.ID) bool { return id < catalog.FirstID })
	for i, id := range inputs {
		if input := s.nodes[id]; input != nil {
			inputs[i] = cmp.Or(input.obj.On, id)
		}
	}
	slices.Sort(inputs)
	return slices.Compact(inputs)
}

// inputRows estimates the rows that a backfill of n reads. A topic's offsets stand for its rows.
func (s *sequencer) inputRows(n *node, snapshot *Snapshot) (rows int64) {
	for id := range n.reads {
		switch input := s.nodes[id]; {
		case input.rows != nil:
			rows += snapshot.Count(input.obj)
		case input.obj.Connector == nil || connector.TraitsOf(input.obj).CountsBytes:
			return Unknown
		default:
			rows += connector.OffsetsRead(input.obj, input.Position)
		}
	}
	return max(rows, n.backfill.rowsRead)
}

// longestWait returns the age of the oldest message that has been seen upstream of n and not taken.
// It is Unknown if any source there is not being read, or is out of reach.
func (s *sequencer) longestWait(n *node, known map[*node]time.Duration) (wait time.Duration) {
	if wait, ok := known[n]; ok {
		return wait
	}
	defer func() { known[n] = wait }()
	if n.backfill != nil || n.Broken != nil || n.flow == nil && n.obj.Kind == catalog.MaterializedView {
		return Unknown
	}
	if src := n.source; src != nil {
		if src.reader == nil || src.failed != nil {
			return Unknown
		}
		status := src.reader.Status()
		if src.noteWaits(status); status.Trouble != nil {
			return Unknown
		}
		wait = src.waits.longest(time.Now())
	}
	for id := range n.reads {
		input := s.longestWait(s.nodes[id], known)
		if input == Unknown {
			return Unknown
		}
		wait = max(wait, input)
	}
	return wait
}
