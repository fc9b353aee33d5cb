package plan

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// times returns the frontiers of an operator's output, in order of column. It
// also tells the operator which of its inputs' frontiers to follow.
func (b *Builder) times(op Operator, in []*Node) []Time {
	switch op := op.(type) {
	case *Scan:
		return b.scanTimes(op)
	case *Filter, *Expand, *Lookup:
		return passed(in[0].Times)
	case *Project:
		return projectTimes(op, in[0])
	case *Union:
		return unionTimes(in)
	case *Window:
		return windowTimes(op, in[0])
	case *Session:
		return sessionTimes(op, in[0])
	case *Aggregate:
		return b.aggregateTimes(op, in[0])
	case *TopN:
		op.TimeKey = timeKey(in[0].Times, op.Partition)
		return partitionTimes(in[0], op.Partition, OrderTime(in[0], op.OrderBy))
	case *Over:
		op.TimeKey = timeKey(in[0].Times, op.Partition)
		if slices.ContainsFunc(op.Calls, func(c WindowCall) bool { return c.LooksAhead() }) {
			return partitionTimes(in[0], op.Partition, nil)
		}
		return partitionTimes(in[0], op.Partition, OrderTime(in[0], op.OrderBy))
	case *Join:
		return joinTimes(op, in)
	case *AsOf:
		if l, r := in[0].Time(op.LeftTime), in[1].Time(op.RightTime); l != nil && r != nil && !op.Forward {
			return []Time{least(op.LeftTime, l.from(0, 0), r.from(1, 0))}
		}
	case *Hold:
		return passed(closedWith(in[0].Times, op.Columns[0]))
	case *Punctual:
		times := passed(closedWith(in[0].Times, op.Column))
		for i := range times {
			times[i].leaky = false
		}
		return times
	}
	return nil
}

// from returns t, a time of the given input, as one of the output that is shift later.
func (t Time) from(input int, shift int64) Time {
	t.From = []TimeSource{{Input: input, Column: t.Column, Shift: shift}}
	return t
}

// at returns t as the time of another output column.
func (t Time) at(column int) Time {
	t.Column = column
	return t
}

// least returns the time of a column whose frontier is the least of some others.
func least(column int, times ...Time) Time {
	t := times[0].at(column)
	for _, other := range times[1:] {
		t.From = slices.Concat(t.From, other.From)
		t.Lateness, t.leaky = max(t.Lateness, other.Lateness), t.leaky || other.leaky
		if !t.family.equal(other.family) {
			t.family = nil
		}
	}
	return t
}

func (w *Window) equal(other *Window) bool {
	return w != nil && other != nil && w.Kind == other.Kind && w.Size == other.Size && w.Slide == other.Slide && w.Offset == other.Offset &&
		(w.Zone == nil) == (other.Zone == nil)
}

// passed returns the first input's times as the output's.
func passed(times []Time) []Time {
	var out []Time
	for _, t := range times {
		out = append(out, t.from(0, 0))
	}
	return out
}

// closing returns the time by which a row is best said to close: a window's
// end before its start, and that before any other.
func closing(times []Time) Time {
	rank := func(t Time) int64 { return sql.BoolValue(t.end).Word + sql.BoolValue(t.family != nil).Word }
	return slices.MaxFunc(times, func(a, b Time) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Column-b.Column) })
}

// closedWith returns the times that still hold if rows wait for a column to close.
func closedWith(times []Time, column int) []Time {
	by := times[slices.IndexFunc(times, func(t Time) bool { return t.Column == column })]
	return slices.DeleteFunc(slices.Clone(times), func(t Time) bool {
		return t.Column != column && (by.family == nil || t.family != by.family || !by.end)
	})
}

// among returns the times of the given columns.
func among(times []Time, columns []int) []Time {
	return slices.DeleteFunc(slices.Clone(times), func(t Time) bool { return !slices.Contains(columns, t.Column) })
}

// timeKey returns the position in key of the column by which a key closes, if any.
func timeKey(times []Time, key []int) *int {
	if times = among(times, key); len(times) == 0 {
		return nil
	}
	return new(slices.Index(key, closing(times).Column))
}

func (b *Builder) scanTimes(op *Scan) []Time {
	var times []Time
	for i, column := range op.Columns {
		if !slices.Contains(op.TimeColumns, column) {
			continue
		}
		t := Time{Column: i, Lateness: op.Lateness}
		if b.NoLateness && op.Lateness > 0 {
			t.Lateness, t.leaky = 0, true
		}
		times = append(times, t)
	}
	return times
}

func projectTimes(op *Project, in *Node) []Time {
	var times []Time
	for i, e := range op.Exprs {
		grid, inner := truncation(e)
		s, ok := shifted(inner)
		if !ok || in.Time(s.column) == nil {
			continue
		}
		t := in.Time(s.column).from(0, s.least).at(i)
		if grid > 0 {
			t.From[0].Shift += 1 - grid
		}
		if grid > 0 || s.least != s.most {
			t.family, t.end = nil, false
		}
		if grid > 0 && (e.Type.Is(sql.Timestamp) || grid <= minute) {
			t.From[0].Grid = grid
		}
		times = append(times, t)
	}
	return times
}

// truncation returns the most that e, a call of date_trunc, takes off its
// argument, and that argument. For any other e it returns zero and e.
func truncation(e *expr.Expr) (int64, *expr.Expr) {
	if e.Name() != "date_trunc" || len(e.Args) != 2 || e.Args[0].Op != expr.OpConst {
		return 0, e
	}
	unit := map[string]int64{"second": second, "minute": minute, "hour": hour, "day": day}[string(e.Args[0].Value.Bytes)]
	switch {
	case unit == 0:
		return 0, e
	case unit == day && e.Type.Is(sql.Timestamptz):
		unit += zoneSlack
	}
	return unit, e.Args[1]
}

func unionTimes(in []*Node) []Time {
	var times []Time
	for _, first := range in[0].Times {
		var all []Time
		for i, n := range in {
			if t := n.Time(first.Column); t != nil {
				all = append(all, t.from(i, 0))
			}
		}
		if len(all) == len(in) {
			times = append(times, least(first.Column, all...))
		}
	}
	return times
}

// windowTimes: a row at or after the frontier is in no window that ends at or before it.
func windowTimes(op *Window, in *Node) []Time {
	t := in.Time(op.Time)
	if t == nil {
		return passed(in.Times)
	}
	start, end := t.from(0, 1-op.Size).at(len(in.Types)), t.from(0, 1).at(len(in.Types)+1)
	start.family, start.end, end.family, end.end = op, false, op, true
	start.From[0].Grid, start.From[0].Phase = op.Slide, op.Offset
	end.From[0].Grid, end.From[0].Phase = op.Pane(), op.Offset
	if op.Kind == Cumulate {
		start.From[0].Grid = op.Size
	}
	if op.Zone != nil {
		start.From[0], end.From[0] = TimeSource{Column: op.Time, StartOf: op}, TimeSource{Column: op.Time, EndOf: op}
	}
	return append(passed(in.Times), start, end)
}

// Pane returns the longest span of which every window is a whole number.
func (w *Window) Pane() int64 {
	a, b := w.Size, w.Slide
	for b > 0 {
		a, b = b, a%b
	}
	return a
}

// sessionTimes: a row exactly at a session's end still joins it, and no start is ever safe.
func sessionTimes(op *Session, in *Node) []Time {
	t := in.Time(op.Time)
	if t == nil {
		return nil
	}
	end := t.from(0, 0).at(len(in.Types) + 1)
	end.family, end.end = nil, true
	end.From[0].Grace, end.Lateness = op.Grace, end.Lateness+op.Grace
	return []Time{end}
}

func (b *Builder) aggregateTimes(op *Aggregate, in *Node) []Time {
	candidates := passed(in.Times)
	if op.Windows != nil {
		candidates = windowTimes(op.Windows, in)
	} else if op.Sessions != nil {
		candidates = sessionTimes(op.Sessions, in)
	}
	op.TimeKey = timeKey(candidates, op.Group)
	if op.OnClose = b.OnClose && op.TimeKey != nil; op.OnClose {
		candidates = closedWith(candidates, op.Group[*op.TimeKey])
	}
	var times []Time
	for i, column := range op.Group {
		for _, t := range among(candidates, []int{column}) {
			times = append(times, t.at(i))
		}
	}
	return times
}

// partitionTimes: a change reaches its own partition, and if that is in order
// of time, only rows that are no earlier.
func partitionTimes(in *Node, partition []int, order *Time) []Time {
	if order != nil {
		partition = append(slices.Clip(partition), order.Column)
	}
	return passed(among(in.Times, partition))
}
