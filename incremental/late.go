package incremental

import (
	"slices"
	"sync"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
)

// Behind holds rows that came behind a watermark, with the frontiers that each is judged by.
// Those are the frontiers of the row's own partition, so its fate does not depend on how steps are cut.
type Behind struct {
	Rows *changelog.Batch
	// Frontiers has, for each time column, an entry per row.
	Frontiers map[int][]changelog.Frontier
}

// Select returns a copy of the given rows.
func (b Behind) Select(rows []int32) Behind {
	picked := Behind{Rows: b.Rows.Select(rows), Frontiers: map[int][]changelog.Frontier{}}
	for column, all := range b.Frontiers {
		for _, row := range rows {
			picked.Frontiers[column] = append(picked.Frontiers[column], all[row])
		}
	}
	return picked
}

// LeftOut holds rows of an input that came too late for some operator, with the frontiers that they were judged by.
type LeftOut struct {
	Relation changelog.RelationID
	Behind
}

// A timedInput is a relation with a watermark, and the leaves of the plan that read a time column of it.
type timedInput struct {
	relation changelog.RelationID
	stages   []*flow.Stage
	columns  []timedColumn
	// judged says that some operator may leave its rows out, and passes that some reach the result by rowwise operators alone.
	judged, passes bool
}

// A timedColumn is a relation's time column as one leaf reads it.
type timedColumn struct {
	column int
	clock  *flow.Clock
	// strict says that the view allows no lateness, though the relation does.
	strict bool
}

// findTimedInputs lists the relations whose rows from behind a watermark need more than an ordinary push.
func (d *Dataflow) findTimedInputs() {
	passes := make([]bool, len(d.plan.Nodes))
	passes[len(passes)-1] = d.plan.Root().AppendOnly && len(d.plan.Root().Times) > 0
	for id, n := range slices.Backward(d.plan.Nodes) {
		for _, in := range n.Inputs {
			passes[in] = passes[in] || passes[id] && n.Rowwise()
		}
		scan, ok := n.Op.(*plan.Scan)
		if !ok || len(n.Times) == 0 {
			continue
		}
		in := d.timedInput(scan.Relation)
		if in == nil {
			in = &timedInput{relation: scan.Relation}
			d.timed = append(d.timed, in)
		}
		in.stages = append(in.stages, d.stages[id])
		in.judged = in.judged || len(d.gates.deadlines[id].Output) > 0
		in.passes = in.passes || passes[id]
		for _, t := range n.Times {
			in.columns = append(in.columns, timedColumn{scan.Columns[t.Column], d.frontiers.clock(plan.NodeID(id), t.Column), t.Lateness < scan.Lateness})
		}
	}
	d.timed = slices.DeleteFunc(d.timed, func(in *timedInput) bool { return !in.judged && !in.passes })
}

func (d *Dataflow) timedInput(relation changelog.RelationID) *timedInput {
	for _, in := range d.timed {
		if in.relation == relation {
			return in
		}
	}
	return nil
}

// MayLeaveOut reports whether the plan has an operator for which a relation's rows can come too late.
func (d *Dataflow) MayLeaveOut(relation changelog.RelationID) bool {
	in := d.timedInput(relation)
	return in != nil && in.judged
}

// UsesFrontiersOfRows reports whether it matters which of a relation's rows are given as Behind.
func (d *Dataflow) UsesFrontiersOfRows(relation changelog.RelationID) bool {
	return d.timedInput(relation) != nil
}

// frontier returns what a row is judged by: its own frontier, but no less than the one by which state has been closed.
func (c timedColumn) frontier(b Behind, row int) changelog.Frontier {
	f := c.clock.Before
	if own := b.Frontiers[c.column]; own != nil {
		f = Later(f, own[row])
	}
	if c.strict {
		f.Seal = f.Close
	}
	return f
}

// late reports whether any time of a row is sealed.
func (in *timedInput) late(b Behind, row int) bool {
	return slices.ContainsFunc(in.columns, func(c timedColumn) bool {
		times := b.Rows.Columns[c.column]
		return !times.IsNull(row) && times.Words[row] < c.frontier(b, row).Seal
	})
}

// mayBeLate is a quick test of a batch that has no frontiers of its own. It is never false of one with a late row.
func (in *timedInput) mayBeLate(b *changelog.Batch) bool {
	return b.Len() > 0 && slices.ContainsFunc(in.columns, func(c timedColumn) bool {
		return slices.Min(b.Columns[c.column].Words) < c.clock.Before.Seal
	})
}

// apartRows are rows of an input that must be pushed one at a time.
type apartRows struct {
	input *timedInput
	Behind
}

// route appends the feeds of those of a leaf's rows that can be pushed in bulk, and sets the others apart.
// The leaves of one timed input share their rows, so the first of them stands for all.
func (d *Dataflow) route(feeds []flow.Feed, l leaf, b Behind) []flow.Feed {
	at := slices.IndexFunc(d.timed, func(in *timedInput) bool { return slices.Contains(in.stages, l.stage) })
	if at < 0 {
		return append(feeds, flow.Feed{To: l.stage, Batch: b.Rows})
	}
	in, bulk := d.timed[at], b.Rows
	switch {
	case l.stage != in.stages[0]:
		return feeds
	case b.Frontiers != nil && in.passes && d.behind.wanted:
		d.apart = append(d.apart, apartRows{in, b})
		return feeds
	case in.judged && (b.Frontiers != nil || in.mayBeLate(b.Rows)):
		var timely, late []int32
		for row := range b.Rows.Len() {
			if in.late(b, row) {
				late = append(late, int32(row))
			} else {
				timely = append(timely, int32(row))
			}
		}
		if late != nil {
			bulk, d.apart = b.Rows.Select(timely), append(d.apart, apartRows{in, b.Select(late)})
		}
	}
	for _, stage := range in.stages {
		feeds = append(feeds, flow.Feed{To: stage, Batch: bulk})
	}
	return feeds
}

// pushApart pushes the rows that have been set apart.
func (d *Dataflow) pushApart() error {
	for _, rows := range d.apart {
		if err := d.pushSingly(rows.input, rows.Behind); err != nil {
			return err
		}
	}
	d.apart = nil
	return nil
}

// pushSingly pushes each row with the clocks set to its own frontiers, and notes those that are left out.
func (d *Dataflow) pushSingly(in *timedInput, b Behind) error {
	one := b.Rows.Empty(1)
	own, previous := make([]changelog.Frontier, len(in.columns)), make([]changelog.Frontier, len(in.columns))
	var leftOut []int32
	judgedBy := map[int][]changelog.Frontier{}
	for row, weight := range b.Rows.Weights {
		for i, c := range in.columns {
			own[i] = c.frontier(b, row)
		}
		if row == 0 || !slices.Equal(own, previous) {
			d.frontiers.suppose(func(_ *plan.Scan, _ int, clock *flow.Clock) changelog.Frontier { return in.frontierOf(clock, own) })
			copy(previous, own)
		}
		one.Reset()
		one.AppendRow(b.Rows, row, weight)
		stopped, err := d.circuit.PushBehind(in.stages, one)
		if err != nil {
			return err
		}
		if !stopped {
			continue
		}
		for i, c := range in.columns {
			// Several leaves may read one column, which still gets one entry.
			judgedBy[c.column] = append(judgedBy[c.column][:len(leftOut)], own[i])
		}
		leftOut = append(leftOut, int32(row))
	}
	if leftOut != nil {
		d.leftOut = append(d.leftOut, LeftOut{in.relation, Behind{b.Rows.Select(leftOut), judgedBy}})
	}
	return nil
}

// frontierOf returns the one of own, which has an entry for each of the input's columns, that belongs to a leaf's clock.
// Other inputs count as complete, since how far they have come depends on timing.
func (in *timedInput) frontierOf(clock *flow.Clock, own []changelog.Frontier) changelog.Frontier {
	for i, c := range in.columns {
		if c.clock == clock {
			return own[i]
		}
	}
	return changelog.FinalFrontier
}

// maxBehindBytes bounds a step's Result.Behind. Further rows are emitted as ordinary ones.
const maxBehindBytes = 16 << 20

// behindResult gathers the rows of an append-only result that are behind its watermark.
type behindResult struct {
	wanted bool
	mu     sync.Mutex
	Behind
}

// takeBehind keeps the result's rows that are behind its watermark, and returns the others.
func (d *Dataflow) takeBehind(b *changelog.Batch) *changelog.Batch {
	root, result := d.plan.Root(), &d.behind
	clockOf := func(t plan.Time) *flow.Clock { return d.frontiers.clock(plan.NodeID(len(d.plan.Nodes)-1), t.Column) }
	frontierOf := func(t plan.Time) changelog.Frontier {
		if d.circuit.Behind() {
			return clockOf(t).Own
		}
		return clockOf(t).Before
	}
	if !slices.ContainsFunc(root.Times, func(t plan.Time) bool { return slices.Min(b.Columns[t.Column].Words) < frontierOf(t).Close }) {
		return b
	}
	result.mu.Lock()
	defer result.mu.Unlock()
	if result.Rows == nil {
		result.Behind = Behind{Rows: b.Empty(0), Frontiers: map[int][]changelog.Frontier{}}
	}
	if result.Rows.Size() > maxBehindBytes {
		return b
	}
	var others []int32
	for row, weight := range b.Weights {
		closed := func(t plan.Time) bool {
			times := b.Columns[t.Column]
			return !times.IsNull(row) && times.Words[row] < frontierOf(t).Close
		}
		if !slices.ContainsFunc(root.Times, closed) {
			others = append(others, int32(row))
			continue
		}
		result.Rows.AppendRow(b, row, weight)
		for _, t := range root.Times {
			result.Frontiers[t.Column] = append(result.Frontiers[t.Column], frontierOf(t))
		}
	}
	return b.Select(others)
}
