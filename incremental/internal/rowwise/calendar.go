package rowwise

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
)

// A calendarCut holds the windows of the pane that the last row was in. Working
// them out in a time zone is slow, and the next row is mostly in the same pane.
type calendarCut struct {
	plan.Calendar
	// panesOnly puts each row in its pane, in place of its windows.
	panesOnly bool
	pane      plan.Span
	windows   []plan.Span
}

// newCalendarCut returns nil for windows that follow no time zone.
func newCalendarCut(op *plan.Window, panesOnly bool) *calendarCut {
	if op.Zone == nil {
		return nil
	}
	return &calendarCut{Calendar: plan.Calendar{Window: op}, panesOnly: panesOnly}
}

func (c *calendarCut) windowsOf(time int64) []plan.Span {
	switch {
	case c.pane.Holds(time):
	case !c.Covers(time):
		return nil
	case c.panesOnly:
		c.pane = c.PaneOf(time)
		c.windows = append(c.windows[:0], c.pane)
	default:
		c.pane = c.PaneOf(time)
		c.windows = c.AppendWindows(c.windows[:0], time)
	}
	return c.windows
}

// cutByCalendar adds the windows of a row, in a time zone.
func (w *windower) cutByCalendar(b *changelog.Batch, row int, time int64, out *flow.Output) error {
	for _, window := range w.calendar.windowsOf(time) {
		if err := w.add(b, row, window.Start, window.End, out); err != nil {
			return err
		}
	}
	return nil
}
