package over

import (
	"bytes"
	"sort"

	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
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
	// For a RANGE frame with offsets: the sort column, its direction, and where it is not NULL.
	column *sql.Vector
	desc   bool
	valued span
}

// A bound is one end of a frame, with its offset evaluated.
type bound struct {
	Kind plan.BoundKind
	// offsets is nil unless each partition has its own offset, which all its rows hold.
	offsets *sql.Vector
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
		if spec.Mode == plan.Range {
			f.column, f.desc = b.column(b.op.OrderBy[0].Column), b.op.OrderBy[0].Desc
		}
		if end.Column != nil {
			f.bounds[i].offsets = b.column(*end.Column)
			continue
		}
		offset, err := f.evaluate(end.Offset, [2]string{"frame starting offset", "frame ending offset"}[i])
		if err == nil {
			err = f.setOffset(f.bounds[i], offset, end.Offset.Type)
		}
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}

// evaluate computes and checks an offset that reads no column. what names it in an error.
func (f *frame) evaluate(e *expr.Expr, what string) (sql.Value, error) {
	offset, err := expr.Evaluate(e, f.segment.instance.Env)
	if err != nil {
		return offset, err
	}
	if f.Mode == plan.Range && function.IsTimeOfDay(f.column.Type) {
		offset = function.WithoutDays(offset)
	}
	err = function.CheckFrameOffset(e.Type, offset, what)
	if err != nil && f.Mode == plan.Range && !offset.Null {
		err = sql.Errorf(sql.InvalidPrecedingOrFollowingSize, "invalid preceding or following size in window function")
	}
	return offset, err
}

func (f *frame) setOffset(b *bound, offset sql.Value, t sql.Type) (err error) {
	b.count = offset.Word
	if f.Mode != plan.Range {
		return nil
	}
	if b.distance != nil && b.distance.Value.Word == offset.Word && bytes.Equal(b.distance.Value.Bytes, offset.Bytes) {
		return nil
	}
	offset.Bytes = bytes.Clone(offset.Bytes)
	b.distance = expr.Const(offset, t)
	b.ruler, err = newRuler(f.segment.instance.Env, f.column.Type, b.distance, (b.Kind == plan.Preceding) != f.desc)
	return err
}

func (f *frame) prepare() {
	for _, b := range f.bounds {
		if b.offsets == nil {
			continue
		}
		if err := f.setOffset(b, b.offsets.Value(0), b.offsets.Type); err != nil {
			f.segment.work.Stop(err)
		}
	}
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
