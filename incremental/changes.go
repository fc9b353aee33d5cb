package incremental

import (
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/delay"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/rowwise"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
)

// A Segment is a part of a relation's history in one step.
type Segment struct {
	Changes Slices
	// Ordered says that the changes happened one after another, as they are
	// yielded. Otherwise they happened at once, and no row is both retracted and inserted.
	Ordered bool
}

// A historyLeaf is a stage that is fed a relation's changes for changes(). Each
// has the scan's columns and then its position in the step.
type historyLeaf struct {
	scan  *plan.Scan
	stage *flow.Stage
}

// changes adds the stages of changes(). The order of a scan's rows is lost among
// the workers, so the node is fed beside its scan.
func (p *program) changes(site *flow.Site, op *plan.Changes) *flow.Stage {
	scan, isScan := site.Inputs[0].Op.(*plan.Scan)
	if !isScan {
		return delay.Changes(site, op, site.From[0], nil)
	}
	// The scan still counts its rows, and a stage must have a reader.
	site.Local(func(*flow.Instance) (flow.Operator, error) {
		return &result{emit: func(int, *changelog.Batch) error { return nil }}, nil
	}, site.From[0])
	stage := rowwise.Union(site)
	p.histories = append(p.histories, historyLeaf{scan, stage})
	return delay.Changes(site, op, stage, []changelog.Order{{Column: len(scan.Columns)}})
}

// ReadsHistory reports whether the plan has changes() of a relation, and so has a use for Input.History.
func (d *Dataflow) ReadsHistory(id changelog.RelationID) bool {
	return slices.ContainsFunc(d.histories, func(l historyLeaf) bool { return l.scan.Relation == id })
}

// withHistories returns what feeds the history leaves, and then whatever rest feeds.
func (d *Dataflow) withHistories(step Step, rest flow.More) flow.More {
	if len(d.histories) == 0 {
		return rest
	}
	return func(feed func([]flow.Feed) error) error {
		for _, l := range d.histories {
			if err := l.feed(step.Inputs[l.scan.Relation], feed); err != nil {
				return err
			}
		}
		if rest == nil {
			return nil
		}
		return rest(feed)
	}
}

func (l historyLeaf) feed(in Input, feed func([]flow.Feed) error) error {
	positions := positioner{leaf: l, feed: feed}
	if in.History == nil {
		return in.each(func(batches []*changelog.Batch) error {
			return positions.feedAt(batches, func(int64) int64 { return 0 })
		})
	}
	for _, segment := range in.History {
		if err := positions.feedSegment(segment); err != nil {
			return err
		}
	}
	return nil
}

// each yields the input's Batches and Behind, and then its More.
func (in Input) each(yield func([]*changelog.Batch) error) error {
	batches := slices.Clip(in.Batches)
	for _, b := range in.Behind {
		batches = append(batches, b.Rows)
	}
	if err := yield(batches); err != nil || in.More == nil {
		return err
	}
	return in.More(yield)
}

// A positioner feeds one step's changes to a history leaf.
type positioner struct {
	leaf historyLeaf
	feed func([]flow.Feed) error
	// last is the greatest position that is taken.
	last int64
}

// feedSegment gives each change of an ordered segment a position of its own. In any
// other segment, the retractions share one position and the insertions the next.
func (p *positioner) feedSegment(segment Segment) error {
	position := func(int64) int64 {
		p.last++
		return p.last
	}
	if !segment.Ordered {
		p.last += 2
		position = func(weight int64) int64 {
			if weight < 0 {
				return p.last - 1
			}
			return p.last
		}
	}
	return segment.Changes(func(batches []*changelog.Batch) error { return p.feedAt(batches, position) })
}

func (p *positioner) feedAt(batches []*changelog.Batch, position func(weight int64) int64) error {
	var feeds []flow.Feed
	for _, b := range batches {
		if b.Len() == 0 {
			continue
		}
		positions := &sql.Vector{Type: sql.Int8.Type(), Words: make([]int64, b.Len())}
		for row, weight := range b.Weights {
			positions.Words[row] = position(weight)
		}
		columns := append(plan.Pick(b.Columns, p.leaf.scan.Columns), positions)
		feeds = append(feeds, flow.Feed{To: p.leaf.stage, Batch: &changelog.Batch{Columns: columns, Weights: b.Weights}})
	}
	return p.feed(feeds)
}
