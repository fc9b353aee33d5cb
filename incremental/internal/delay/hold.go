package delay

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/rowwise"
	"github.com/weirdb/weir/planner/plan"
)

// Hold adds the stages that keep each row back until the frontier closes it.
// A row that has no time, or an infinite one, never closes. If nothing can retract it, it is emitted at once.
func Hold(site *flow.Site, op *plan.Hold) *flow.Stage {
	var stages []*flow.Stage
	for i, column := range op.Columns {
		stages = append(stages, site.Sharded(func(in *flow.Instance) (flow.Operator, error) {
			c, err := openCalendar(in)
			h := &holder{calendar: c, column: column, nulls: op.Columns[:i], clock: in.Clock(0, column)}
			h.final, h.last = in.AppendOnly(0), i == len(op.Columns)-1
			return h, err
		}, flow.Edge{From: site.From[0]}))
	}
	return rowwise.Union(site, stages...)
}

// A holder holds the rows that have a time in column, and none in the columns nulls.
type holder struct {
	*calendar
	column int
	nulls  []int
	clock  *flow.Clock
	// final says that no row is retracted, and last that no holder follows to take the rows with no time in column.
	final, last bool
}

func (h *holder) takes(b *changelog.Batch, row int) bool {
	for _, column := range h.nulls {
		if !b.Columns[column].IsNull(row) {
			return false
		}
	}
	return !b.Columns[h.column].IsNull(row) || h.last && h.final
}

func (h *holder) Push(_ int, b *changelog.Batch, out *flow.Output) error {
	for row, weight := range b.Weights {
		if !h.takes(b, row) {
			continue
		}
		// A row that closes in this step still waits for Seal, to meet its retraction.
		time, due := b.Columns[h.column].Words[row], h.clock.Before.Close
		if h.final && (time == flow.Never || b.Columns[h.column].IsNull(row)) {
			time, due = 0, flow.Never
		}
		if err := h.add(b, row, weight, time, due, out); err != nil {
			return err
		}
	}
	return nil
}

func (h *holder) Seal(out *flow.Output) error { return h.release(h.clock.After.Close, out) }

// Throttle adds the stage of EMIT EVERY, which emits at each multiple of the interval.
func Throttle(site *flow.Site, op *plan.Throttle) *flow.Stage {
	return site.Sharded(func(in *flow.Instance) (flow.Operator, error) {
		c, err := openCalendar(in)
		return &throttle{calendar: c, interval: op.Interval}, err
	}, flow.Edge{From: site.From[0]})
}

type throttle struct {
	*calendar
	interval int64
}

func (t *throttle) Due() int64 { return t.first }

// Push adds to the changes that are held, if any, even when those are overdue.
func (t *throttle) Push(_ int, b *changelog.Batch, out *flow.Output) error {
	now := out.Step.Now
	tick := min(t.first, flow.Shift(now-flow.Modulo(now, t.interval), t.interval))
	for row, weight := range b.Weights {
		if err := t.add(b, row, weight, tick, tick, out); err != nil {
			return err
		}
	}
	return nil
}

func (t *throttle) Seal(out *flow.Output) error {
	if out.Step.Flush {
		return t.release(flow.Never, out)
	}
	return t.release(out.Step.Now+1, out)
}
