package plan

import (
	"math"

	"github.com/weirdb/weir/sql"
)

// Session outputs each row followed by its session's window_start and window_end.
type Session struct {
	Time      int   `json:"time"`
	Gap       int64 `json:"gap"` // microseconds
	Partition []int `json:"partition,omitempty"`
	// Grace, which the Builder sets, is how much longer than the allowed lateness a session can be corrected.
	// A row whose own session is still open may be a gap behind the watermark, and join one that has closed.
	Grace int64 `json:"grace,omitempty"`
}

func init() { register[Session]() }

// Name implements Operator.
func (*Session) Name() string { return "session" }

func (op *Session) describe(_ *describer, in []names) NodeText {
	title := "Session on " + in[0][op.Time] + " gap " + duration(op.Gap) + in[0].partition(op.Partition)
	return NodeText{Title: title, Columns: in[0].with("window_start", "window_end")}
}

func (op *Session) types(in []*Node) []sql.Type { return withBounds(in[0], op.Time) }
func (*Session) appendOnly([]*Node) bool        { return false }
func (*Session) keyWidth([]int) int             { return noKey }

func (op *Session) times(b *Builder, in []*Node) []Time {
	// Where no closed window may be corrected, no row may come that could touch one.
	t := in[0].Time(op.Time)
	if t != nil && !b.NoLateness && (!b.OnClose || t.Lateness > 0) {
		op.Grace = min(op.Gap, longestShift)
	}
	return op.endTime(in[0])
}

func (op *Session) closesBy(_ *Node, in []*Node) []TimeSource {
	if in[0].Time(op.Time) == nil {
		return nil
	}
	return []TimeSource{{Column: op.Time, Grace: op.Grace}}
}

func (*Session) padded(*Plan, *Node, []int) bool { return false }

func (*Session) storage(n *Node, _ []*Node) []Storage {
	return []Storage{{What: "each row", Bound: when(len(n.Times) > 0, byWatermark), Revisits: "the session"}}
}

func (*Session) recitable(*Node, []*Node) bool           { return false }
func (*Session) endless(_ Relations, in []string) string { return in[0] }

func (*Session) repeatability() repeatability      { return repeatable }
func (*Session) traits(*Node) traits               { return traits{cutsWindows: true} }
func (*Session) renumbered(func(int) int) Operator { return nil }

// endTime returns the frontier of window_end, if the input's time has one. A row exactly at a
// session's end still joins it. There is none for window_start, since a session may last for ever.
func (op *Session) endTime(in *Node) []Time {
	t := in.Time(op.Time)
	if t == nil {
		return nil
	}
	end := t.from(0, 0).at(len(in.Types) + 1)
	end.family, end.end = nil, true
	end.From[0].Grace = op.Grace
	end.Lateness += op.Grace
	return []Time{end}
}

// Holds reports whether a row with the given time is in any session.
func (op *Session) Holds(time int64) bool { return time > math.MinInt64 && time < math.MaxInt64-op.Gap }
