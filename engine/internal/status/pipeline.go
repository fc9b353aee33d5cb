package status

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/engine/internal/graph"
)

// Unknown stands for a figure that does not apply to an object, or cannot be told.
const Unknown = -1

// An Object sums up a source, table, view or sink.
type Object struct {
	// Flow has no operators unless the object runs a dataflow.
	Flow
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
	// Backlog is the bytes that a sink has yet to deliver, and that an object which lags has yet to take. Otherwise it is Unknown.
	Backlog int64
}

// objects gathers what the rest of a status says of each object.
func (s survey) objects(all *Status) []Object {
	var objects []Object
	place, waited, unpublished := map[catalog.ID]int{}, map[*graph.Node]time.Duration{}, s.unpublished()
	for _, n := range s.loop.Machine.Graph.All {
		if n.ID() < catalog.FirstID || n.Object.Name == "" || n.Object.On != 0 || n.Object.IsTemporary() {
			continue
		}
		o := s.object(n)
		if wait := s.longestWait(n, waited); wait != Unknown {
			o.Freshness = wait + unpublished
		}
		place[n.ID()], objects = len(objects), append(objects, o)
	}
	at := func(obj *catalog.Object) *Object {
		if i, ok := place[obj.ID]; ok {
			return &objects[i]
		}
		return new(Object)
	}
	for _, p := range all.Sources {
		o := at(p.Object)
		if o.State != Retrying && o.State != Lagging {
			o.State, o.Error = p.State, p.Error
		}
		if p.Partition >= 0 {
			o.Lag = max(o.Lag, 0) + p.Lag
		}
	}
	for _, v := range all.Views {
		at(v.Object).State, at(v.Object).Error = v.State, v.Error
	}
	for _, k := range all.Sinks {
		o := at(k.Object)
		o.State, o.Error, o.Backlog = k.State, k.Error, max(o.Backlog, 0)+k.Backlog
	}
	for _, f := range all.Flows {
		o := at(f.Object)
		o.Flow, o.RowsIn, o.RowsOut = f, 0, f.Operators[len(f.Operators)-1].RowsOut
		for id, n := range f.Outline.Plan.Nodes {
			if len(n.Inputs) == 0 {
				o.RowsIn += f.Operators[id].RowsIn
			}
		}
	}
	return objects
}

func (s survey) object(n *graph.Node) Object {
	o := Object{
		Flow: Flow{Object: n.Object}, State: Running, Inputs: s.inputsOf(n), RowsIn: n.Taken, RowsOut: n.Taken,
		DeadLetters: n.Rejects.Undecoded, LateRows: n.Rejects.Late, FailingRows: n.Errors, Watermark: changelog.NoFrontier.Close,
		Rows: Unknown, Lag: Unknown, Freshness: Unknown, Backfilled: Unknown, BackfillTotal: Unknown, Backlog: Unknown,
	}
	if n.Rows != nil {
		o.Rows = s.snapshot.Count(n.Object)
	}
	// Of several time columns, such as a window's start and end, the latest is nearest to the input's.
	for column, f := range n.Frontiers {
		if f.Close != changelog.NoFrontier.Close {
			o.Watermark = max(o.Watermark, eventtime.InstantsIn(n.Object, column)(f.Close))
		}
	}
	if n.Build != nil {
		o.Backfilled, o.BackfillTotal = n.Build.Feed.RowsRead(), s.inputRows(n)
	} else if n.Lane != nil {
		o.State, o.Backlog = Lagging, n.BacklogBytes(s.loop.Store)
	}
	return o
}

// inputsOf lists the relations that a node's rows are computed from, in this server or elsewhere.
func (s survey) inputsOf(n *graph.Node) []catalog.ID {
	inputs := slices.Collect(maps.Keys(n.Reads))
	if n.Object.Job != "" || n.Object.Upstream != nil {
		inputs = slices.Clone(n.Object.Depends)
	}
	inputs = slices.DeleteFunc(inputs, func(id catalog.ID) bool { return id < catalog.FirstID })
	for i, id := range inputs {
		if input := s.loop.Machine.Graph.Node(id); input != nil {
			inputs[i] = cmp.Or(input.Object.On, id)
		}
	}
	slices.Sort(inputs)
	return slices.Compact(inputs)
}

// inputRows estimates the rows that a backfill of n reads. A topic's offsets stand for its rows.
func (s survey) inputRows(n *graph.Node) (rows int64) {
	for _, input := range n.Inputs {
		switch {
		case input.Object.Kind == catalog.Arrangement:
		case input.Rows != nil:
			rows += s.snapshot.Count(input.Object)
		case input.Object.Connector == nil || connector.TraitsOf(input.Object).CountsBytes:
			return Unknown
		default:
			rows += connector.OffsetsRead(input.Object, input.Position)
		}
	}
	return max(rows, n.Build.Feed.RowsRead())
}

// longestWait returns the age of the oldest message or change that has been seen upstream of n and not taken.
// It is Unknown if any source there is not being read, or is out of reach.
func (s survey) longestWait(n *graph.Node, known map[*graph.Node]time.Duration) (wait time.Duration) {
	if wait, ok := known[n]; ok {
		return wait
	}
	defer func() { known[n] = wait }()
	if n.Build != nil || n.Broken != nil || n.Object.Job != "" || n.Replicates() || n.Object.Upstream != nil {
		return Unknown
	}
	if src := s.sources.Of(n); src != nil {
		var reading bool
		if wait, reading = src.LongestWait(); !reading {
			return Unknown
		}
	}
	if lane := n.Lane; lane != nil && lane.Recorded > lane.Applied {
		wait = max(wait, s.loop.Options.Now().Sub(time.UnixMicro(lane.WaitingSince)))
	}
	for _, input := range n.Inputs {
		upstream := s.longestWait(input, known)
		if upstream == Unknown {
			return Unknown
		}
		wait = max(wait, upstream)
	}
	return wait
}
