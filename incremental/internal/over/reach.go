package over

import (
	"bytes"
	"math"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/expr"
)

// A reach is how far from a row, on one side, the functions see: as far as any of its measures.
type reach struct {
	rows int64
	// groups counts groups of peers, the row's own included.
	groups int64
	// distances holds the offsets of RANGE frames.
	distances []*expr.Expr
}

var everything = reach{rows: math.MaxInt64}

// reaches returns how far the calls see before and after a row, but for what they carry on.
func reaches(op *plan.Over, frames []*frame) (back, ahead reach) {
	if !op.Local() {
		return everything, everything
	}
	for i, c := range op.Calls {
		switch f := frames[i]; {
		case c.Offset != nil && (c.Func == "lag") == (*c.Offset > 0):
			back.rows = max(back.rows, *c.Offset, -*c.Offset)
		case c.Offset != nil:
			ahead.rows = max(ahead.rows, *c.Offset, -*c.Offset)
		case f != nil:
			if f.Mode != plan.Rows {
				back.groups, ahead.groups = max(back.groups, 1), max(ahead.groups, 1)
			}
			for _, b := range f.bounds {
				switch b.Kind {
				case plan.Preceding:
					back.cover(f.Mode, b)
				case plan.Following:
					ahead.cover(f.Mode, b)
				}
			}
		}
	}
	return back, ahead
}

func (r *reach) cover(mode plan.FrameMode, b *bound) {
	switch mode {
	case plan.Rows:
		r.rows = max(r.rows, b.count)
	case plan.Groups:
		r.groups = max(r.groups, flow.Shift(b.count, 1))
	case plan.Range:
		r.distances = append(r.distances, b.distance)
	}
}

// longest returns the most microseconds that the reach's distances span, for a time of type t.
func (r *reach) longest(t sql.Type) int64 {
	var longest int64
	for _, d := range r.distances {
		longest = max(longest, extent(d, t))
	}
	return longest
}

// extent returns the most microseconds that an interval spans, forwards or backwards.
func extent(distance *expr.Expr, t sql.Type) int64 {
	_, most, ok := plan.Extent(datetime.DecodeInterval(distance.Value.Bytes), t)
	if !ok {
		return math.MaxInt64
	}
	return most
}

// A walker says, of entries ever further from an origin, whether each is within a reach.
type walker struct {
	reach
	rulers []*ruler
	column int // the first sort column
	value  *sql.Vector
	// rounds says that distances are floats, which rounding can make unequal from the two ends.
	rounds bool

	passedRows, passedGroups int64
	peers                    []byte
	limits                   []sql.Value // by ruler; NULL where nothing is too far
	// measuring is set while the rulers may yet include an entry, and close while they include the current group.
	measuring, close bool
}

// newWalker returns a walker towards earlier rows, or else later ones.
func newWalker(in *flow.Instance, op *plan.Over, r reach, earlier bool) (*walker, error) {
	w := &walker{reach: r, limits: make([]sql.Value, len(r.distances))}
	for _, distance := range r.distances {
		key := op.OrderBy[0]
		t := in.InputTypes(0)[key.Column]
		if distance.Type.Is(sql.Interval) && !t.Is(sql.Interval) && !t.Is(sql.Time) && !t.Is(sql.Timetz) {
			// Months and days are not the same length from both ends, so take the longest.
			distance = expr.Const(sql.Value{Bytes: datetime.Interval{Micros: extent(distance, t)}.Append(nil)}, distance.Type)
		}
		ruler, err := newRuler(in.Env, t, distance, earlier != key.Desc)
		if err != nil {
			return nil, err
		}
		w.rulers, w.column, w.value, w.rounds = append(w.rulers, ruler), key.Column, sql.NewVector(t, 1), distance.Type.Is(sql.Float8)
	}
	return w, nil
}

// start begins a walk from an entry.
func (w *walker) start(origin *entry) {
	w.passedRows, w.passedGroups, w.peers = 0, 0, append(w.peers[:0], origin.sortKey()...)
	w.measuring, w.close = len(w.rulers) > 0 && w.read(origin), false
	for i := 0; w.measuring && i < len(w.rulers); i++ {
		w.rulers[i].measure(w.value)
		limit := w.rulers[i].limit(0)
		limit.Bytes = append(w.limits[i].Bytes[:0], limit.Bytes...)
		w.limits[i] = limit
	}
}

// read sets value to an entry's first sort column, and reports whether that is not NULL.
func (w *walker) read(e *entry) bool {
	w.value.Reset()
	w.value.Append(changelog.RowValue(e.row, w.column, w.value.Type))
	return !w.value.IsNull(0)
}

// includes takes the next entry, and reports whether it is within reach.
func (w *walker) includes(e *entry) bool {
	w.passedRows++
	if !bytes.Equal(e.sortKey(), w.peers) {
		w.passedGroups, w.peers = w.passedGroups+1, append(w.peers[:0], e.sortKey()...)
		wasMeasuring := w.measuring
		w.measuring = w.measuring && w.read(e) && w.withinLimits()
		w.close = w.measuring || wasMeasuring && w.rounds
	}
	return w.passedRows <= w.rows || w.passedGroups < w.groups || w.close
}

func (w *walker) withinLimits() bool {
	for i, r := range w.rulers {
		if r.place(w.value); w.limits[i].Null || r.beyond(0, w.limits[i]) <= 0 {
			return true
		}
	}
	return false
}
