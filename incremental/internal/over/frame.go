package over

import (
	"sort"

	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/expr"
)

// A span is the entries from start up to, but not including, end.
type span struct{ start, end int }

// within returns the part of s that is in other, whose end is never before its start.
func (s span) within(other span) span {
	start := min(max(s.start, other.start), other.end)
	return span{start, max(start, min(s.end, other.end))}
}

// A frame finds the entries of a segment that a function sees.
type frame struct {
	plan.Frame
	segment *segment
	bounds  [2]*bound
	// For a RANGE frame with offsets: the sort column, and where it is not NULL.
	column *sql.Vector
	valued span
}

// A bound is one end of a frame, with its offset evaluated.
type bound struct {
	Kind plan.BoundKind
	// count is the offset in rows or groups; distance and ruler are a RANGE frame's.
	count    int64
	distance *expr.Expr
	ruler    *ruler
}

func (b builder) frame(spec plan.Frame) (*frame, error) {
	f := &frame{Frame: spec, segment: b.segment}
	for i, end := range [2]plan.FrameBound{spec.Start, spec.End} {
		f.bounds[i] = &bound{Kind: end.Kind}
		if end.Kind != plan.Preceding && end.Kind != plan.Following {
			continue
		}
		offset, err := b.offset(end.Offset, spec.Mode, [2]string{"starting", "ending"}[i])
		if err != nil {
			return nil, err
		}
		if f.bounds[i].count = offset.Word; spec.Mode != plan.Range {
			continue
		}
		key := b.op.OrderBy[0]
		f.column, f.bounds[i].distance = b.column(key.Column), expr.Const(offset, end.Offset.Type)
		if f.bounds[i].ruler, err = newRuler(b.Env, f.column.Type, f.bounds[i].distance, (end.Kind == plan.Preceding) != key.Desc); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (b builder) offset(e *expr.Expr, mode plan.FrameMode, which string) (sql.Value, error) {
	offset, err := expr.Evaluate(e, b.Env)
	if err != nil {
		return offset, err
	}
	if offset.Null {
		return offset, sql.Errorf(sql.NullValueNotAllowed, "frame %s offset must not be null", which)
	}
	if mode == plan.Range && b.ordersByTimeOfDay() {
		offset = withoutDays(offset)
	}
	zero, err := codec.ParseText(e.Type, []byte("0"), nil)
	switch nan := notANumber(e.Type); {
	case err != nil || codec.Compare(e.Type, offset, zero) >= 0 && (nan.Null || codec.Compare(e.Type, offset, nan) != 0):
		return offset, err
	case mode == plan.Range:
		return offset, sql.Errorf(sql.InvalidPrecedingOrFollowingSize, "invalid preceding or following size in window function")
	default:
		return offset, sql.Errorf(sql.InvalidPrecedingOrFollowingSize, "frame %s offset must not be negative", which)
	}
}

func (b builder) ordersByTimeOfDay() bool {
	t := b.column(b.op.OrderBy[0].Column).Type
	return t.Is(sql.Time) || t.Is(sql.Timetz)
}

// withoutDays drops the months and days of an interval, which do not move a time of day.
func withoutDays(v sql.Value) sql.Value {
	interval := datetime.DecodeInterval(v.Bytes)
	if interval.Infinite() != 0 {
		return v
	}
	return sql.Value{Bytes: datetime.Interval{Micros: interval.Micros}.Append(nil)}
}

func (f *frame) prepare() {
	if f.column == nil {
		return
	}
	f.valued = span{0, f.column.Len()}
	if f.column.IsNull(0) {
		f.valued.start = f.segment.peers(0).end
	} else if last := f.valued.end - 1; f.column.IsNull(last) {
		f.valued.end = f.segment.peers(last).start
	}
	for _, b := range f.bounds {
		if b.ruler != nil {
			b.ruler.measure(f.column)
		}
	}
}

// of returns an entry's frame, before any exclusion.
func (f *frame) of(i int) span {
	return span{f.edge(f.bounds[0], i, 0), f.edge(f.bounds[1], i, 1)}.within(span{0, len(f.segment.entries)})
}

// edge returns the position of a bound. past is one for an end, which is after its row, and zero for a start.
func (f *frame) edge(b *bound, i, past int) int {
	s := f.segment
	steps := int(min(b.count, int64(len(s.entries))))
	if b.Kind == plan.Preceding {
		steps = -steps
	}
	switch {
	case b.Kind == plan.UnboundedPreceding:
		return 0
	case b.Kind == plan.UnboundedFollowing:
		return len(s.entries)
	case f.Mode == plan.Rows:
		return i + steps + past
	case b.ruler == nil:
		return s.starts[min(max(s.group[i]+steps+past, 0), len(s.starts)-1)]
	case f.column.IsNull(i):
		return s.starts[s.group[i]+past]
	default:
		return f.search(b, i, past)
	}
}

// search returns the position of a RANGE bound, for an entry whose value is not NULL.
func (f *frame) search(b *bound, i, past int) int {
	limit, undefined, later := b.ruler.limit(i), b.ruler.undefined(i), 1
	if b.Kind == plan.Preceding {
		later = -1
	}
	return f.valued.start + sort.Search(f.valued.end-f.valued.start, func(k int) bool {
		switch j := f.valued.start + k; {
		case undefined && b.ruler.isNaN(b.ruler.values.Value(j)):
			return later == b.ruler.direction // NaN is last if the order ascends
		case undefined: // as in PostgreSQL, every value is then in range
			return past == 0
		case limit.Null:
			return later < 0
		default:
			return later*b.ruler.beyond(j, limit) >= past
		}
	})
}

// pieces returns, in order, the parts of an entry's frame that its exclusion leaves.
func (f *frame) pieces(i int) [3]span {
	all := f.of(i)
	if f.Exclude == "" {
		return [3]span{all}
	}
	var self span
	gap := f.segment.peers(i)
	switch f.Exclude {
	case plan.ExcludeCurrentRow:
		gap = span{i, i + 1}
	case plan.ExcludeTies:
		self = span{i, i + 1}
	}
	return [3]span{span{all.start, gap.start}.within(all), self.within(all), span{gap.end, all.end}.within(all)}
}
