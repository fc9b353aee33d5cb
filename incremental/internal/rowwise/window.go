package rowwise

import (
	"math"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
)

// Window adds a stage that gives each row once per window, followed by the window's bounds.
func Window(site *flow.Site, op *plan.Window, from *flow.Stage) *flow.Stage {
	return site.Local(func(in *flow.Instance) (flow.Operator, error) {
		return &windower{Window: op, limit: in.BatchRows, calendar: newCalendarCut(op, false)}, nil
	}, from)
}

// Panes adds a stage that follows each row with the first and the last
// microsecond of its pane. Any time in a pane is in the same windows.
func Panes(site *flow.Site, op *plan.Window, from *flow.Stage) *flow.Stage {
	panes := &plan.Window{Kind: plan.Tumble, Time: op.Time, Size: op.Pane(), Slide: op.Pane(), Offset: op.Offset}
	return site.Local(func(in *flow.Instance) (flow.Operator, error) {
		return &windower{Window: panes, limit: in.BatchRows, trim: 1, calendar: newCalendarCut(op, true)}, nil
	}, from)
}

type windower struct {
	*plan.Window
	flow.Stateless
	limit int
	trim  int64 // is taken off each end
	// calendar, unless nil, gives the windows in a time zone.
	calendar *calendarCut

	rows       []int32
	bytes      int // of those rows, if windows overlap
	start, end *sql.Vector
	copied     *changelog.Batch
	result     changelog.Batch
}

// floor returns the last of Offset plus a multiple of grid that is at or before time.
func (w *windower) floor(time, grid int64) int64 {
	return time - flow.Modulo(flow.Modulo(time, grid)-flow.Modulo(w.Offset, grid), grid)
}

func (w *windower) Push(_ int, b *changelog.Batch, out *flow.Output) error {
	times := b.Columns[w.Time]
	if w.start == nil {
		w.start, w.end, w.copied = sql.NewVector(times.Type.Kind.Type(), 0), sql.NewVector(times.Type.Kind.Type(), 0), b.Empty(0)
	}
	margin := max(w.Size, w.Slide)
	for row, time := range times.Words {
		if times.IsNull(row) || time <= math.MinInt64+margin || time >= math.MaxInt64-margin {
			continue
		}
		if err := w.cut(b, row, time, out); err != nil {
			return err
		}
	}
	return w.flush(b, out)
}

// cut adds a row's windows.
func (w *windower) cut(b *changelog.Batch, row int, time int64, out *flow.Output) error {
	if w.calendar != nil {
		return w.cutByCalendar(b, row, time, out)
	}
	if w.Kind != plan.Cumulate {
		for start := w.floor(time, w.Slide); time-start < w.Size; start -= w.Slide {
			if err := w.add(b, row, start, start+w.Size, out); err != nil || w.Size <= w.Slide {
				return err
			}
		}
		return nil
	}
	start := w.floor(time, w.Size)
	for length := (time - start) / w.Slide * w.Slide; length < w.Size; {
		length += min(w.Slide, w.Size-length)
		if err := w.add(b, row, start, start+length, out); err != nil {
			return err
		}
	}
	return nil
}

func (w *windower) add(b *changelog.Batch, row int, start, end int64, out *flow.Output) error {
	if len(w.rows) >= max(w.limit, b.Len()) || w.bytes >= changelog.BatchBytes {
		if err := w.flush(b, out); err != nil {
			return err
		}
	}
	if w.Size > w.Slide {
		w.bytes += b.BytesIn(row, row+1)
	}
	w.rows = append(w.rows, int32(row))
	w.start.AppendWord(start)
	w.end.AppendWord(end - w.trim)
	return nil
}

func (w *windower) flush(b *changelog.Batch, out *flow.Output) error {
	// With one window each for all of them, the rows need no copying.
	if w.Size > w.Slide || len(w.rows) < b.Len() {
		w.copied.Reset()
		w.copied.AppendRows(b, w.rows)
		b = w.copied
	}
	w.result.Columns, w.result.Weights = append(append(w.result.Columns[:0], b.Columns...), w.start, w.end), b.Weights
	err := out.Emit(&w.result)
	w.rows, w.bytes = w.rows[:0], 0
	w.start.Reset()
	w.end.Reset()
	return err
}
