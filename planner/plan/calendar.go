package plan

import (
	"math"
	"time"

	"github.com/weirdb/weir/sql/datetime"
)

// A Zone is a time zone that is stored by its name.
type Zone struct{ *time.Location }

// MarshalText implements encoding.TextMarshaler.
func (z *Zone) MarshalText() ([]byte, error) { return []byte(z.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (z *Zone) UnmarshalText(name []byte) (err error) {
	z.Location, err = datetime.LoadZone(string(name))
	return err
}

// A Span is the instants from Start up to, but not including, End.
type Span struct{ Start, End int64 }

// Holds reports whether an instant is in the span.
func (s Span) Holds(time int64) bool { return s.Start <= time && time < s.End }

// A Calendar lays a Window that has a Zone out on that zone's clocks. Each bound is the
// first instant at which the clocks show its time, so a day may have 23 or 25 hours.
// The one exception is a Cumulate's step that is not whole days: that is elapsed time.
type Calendar struct{ *Window }

// Covers reports whether a time is far enough from the infinities to have windows.
func (c Calendar) Covers(time int64) bool {
	margin := 2*(c.Size+c.Slide) + 16*day
	return time > math.MinInt64+margin && time < math.MaxInt64-margin
}

func (c Calendar) instant(local int64) int64 { return datetime.FirstShowing(local, c.Zone.Location) }
func (c Calendar) local(time int64) int64    { return datetime.LatestShown(time, c.Zone.Location) }

// floor returns the last of Offset plus a multiple of grid that is at or before a local time.
func (c Calendar) floor(local, grid int64) int64 {
	return local - (local%grid-c.Offset%grid+2*grid)%grid
}

// span returns the instants of the local times that start at local and last for length.
func (c Calendar) span(local, length int64) Span {
	return Span{c.instant(local), c.instant(local + length)}
}

// PaneOf returns a span around a time in which no window starts or ends.
func (c Calendar) PaneOf(time int64) Span {
	local := c.local(time)
	if c.Kind != Cumulate || c.Slide%day == 0 {
		return c.span(c.floor(local, c.Pane()), c.Pane())
	}
	whole := c.span(c.floor(local, c.Size), c.Size)
	start := time - (time-whole.Start)%c.Slide
	return Span{start, min(start+c.Slide, whole.End)}
}

// AppendWindows appends the windows that hold a time. No two of them have the same end.
func (c Calendar) AppendWindows(windows []Span, time int64) []Span {
	local := c.local(time)
	if c.Kind == Cumulate {
		whole := c.span(c.floor(local, c.Size), c.Size)
		for end := time; end < whole.End; {
			end = c.PaneOf(end).End
			windows = append(windows, Span{whole.Start, end})
		}
		return windows
	}
	start := c.floor(local, c.Slide)
	next := c.span(start+c.Slide, c.Size)
	for ; local-start < c.Size; start -= c.Slide {
		// Where the clocks skip a whole slide, two windows share a bound. The later one stands for both.
		w := c.span(start, c.Size)
		if w.Start != next.Start && (w.End != next.End || next.Start == next.End) {
			windows = append(windows, w)
		}
		next = w
	}
	return windows
}

// FirstOpen returns bounds below which no window that ends after a time starts, or ends.
func (c Calendar) FirstOpen(time int64) Span {
	if !c.Covers(time) {
		return Span{time, time}
	}
	grid := c.Slide
	if c.Kind == Cumulate {
		grid = c.Size
	}
	return Span{c.instant(c.floor(c.local(time)-c.Size, grid) + grid), c.PaneOf(time).End}
}
