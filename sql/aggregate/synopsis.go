package aggregate

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/sketch"
)

// Histogram is the stable name of the aggregate that approx_percentile reads, which has no name in SQL.
// Its arguments are a number and the precision. All percentiles of one number share it.
const Histogram = "percentile_histogram(float8,int8)"

func init() {
	distinct := declare("approx_count_distinct(any) int8", Accumulated)
	distinct.Synopsis, distinct.accumulator = true, func() Accumulator { return new(distinctSketch) }

	for _, fractions := range []string{"float8", "float8[]"} {
		for _, relativeError := range []string{"", "float8, "} {
			s := declare("approx_percentile("+fractions+", "+relativeError+"float8) "+fractions, Derived)
			s.Synopsis, s.OrderedSet = true, true
		}
	}
	byID[Histogram] = &Signature{
		Prototype: function.Parse(Histogram + " bytea"), Class: Accumulated, Synopsis: true,
		accumulator: func() Accumulator { return new(sizeSketch) },
	}
}

// A histogrammer is the part of an accumulator whose state is a sketch.Histogram.
type histogrammer struct {
	rows    []bucketed
	changes []sketch.Change
}

type bucketed struct {
	group int32
	sketch.Change
}

func (*histogrammer) Size() int { return 0 }

// update counts each row whose first argument is not NULL in its bucket.
func (h *histogrammer) update(states [][]byte, in Input, bucket func(row int) uint32) {
	h.rows = h.rows[:0]
	for k, row := range in.Rows {
		if !in.Args[0].IsNull(int(row)) {
			h.rows = append(h.rows, bucketed{in.Groups[k], sketch.Change{Bucket: bucket(int(row)), Count: in.Weights[row]}})
		}
	}
	slices.SortFunc(h.rows, func(a, b bucketed) int { return cmp.Compare(a.group, b.group) })
	h.changes = h.changes[:0]
	for i, row := range h.rows {
		h.changes = append(h.changes, row.Change)
		if i == len(h.rows)-1 || h.rows[i+1].group != row.group {
			states[row.group] = sketch.Histogram(states[row.group]).Apply(h.changes)
			h.changes = h.changes[:0]
		}
	}
}

func (h *histogrammer) Merge(dst, src []byte, sign int64) []byte {
	if len(dst) == 0 && sign == 1 {
		return append(dst, src...)
	}
	h.changes = sketch.Histogram(src).AppendChanges(h.changes[:0], sign)
	return sketch.Histogram(dst).Apply(h.changes)
}

// A distinctSketch estimates the number of distinct values.
type distinctSketch struct {
	histogrammer
	key []byte
}

func (d *distinctSketch) Update(states [][]byte, in Input) {
	values := in.Args[0]
	d.update(states, in, func(row int) uint32 {
		d.key = codec.AppendKey(d.key[:0], values.Type, values.Value(row))
		return sketch.DistinctBucket(d.key)
	})
}

func (*distinctSketch) Result(out *sql.Vector, state []byte) *sql.Error {
	out.AppendWord(sketch.Histogram(state).Distinct())
	return nil
}

// A sizeSketch counts numbers by their size. Its result is its state.
type sizeSketch struct{ histogrammer }

func (s *sizeSketch) Update(states [][]byte, in Input) {
	values, precisions := in.Args[0].Words, in.Args[1].Words
	s.update(states, in, func(row int) uint32 { return sketch.SizeBucket(sql.WordFloat(values[row]), int(precisions[row])) })
}

func (*sizeSketch) Result(out *sql.Vector, state []byte) *sql.Error {
	return appendResult(out, sql.Value{Bytes: state}, nil)
}
