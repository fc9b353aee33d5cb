package aggregate

import (
	"math"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/meter"
)

func init() {
	declarePercentile("percentile_cont(float8, float8) float8", continuousFloat)
	declarePercentile("percentile_cont(float8[], float8) float8[]", continuousFloat)
	declarePercentile("percentile_cont(float8, interval) interval", continuousInterval)
	declarePercentile("percentile_cont(float8[], interval) interval[]", continuousInterval)
	declarePercentile("percentile_disc(float8, anyelement) anyelement", discrete)
	declarePercentile("percentile_disc(float8[], anyelement) anyarray", discrete)
	collect("mode(anyelement) anyelement", mode).OrderedSet = true
}

func declarePercentile(prototype string, p percentile) {
	s := collect(prototype, func(g group) (sql.Value, error) {
		fractions := g.args[0]
		return p.ofEach(g.meter, g.buffer, fractions.Type.Array, fractions.Value(0), g.args[1].Type, g.ranking())
	})
	s.OrderedSet, s.percentile = true, p
}

// A Ranking is the sorted values of a group, without its NULLs.
type Ranking interface {
	// Total returns the number of values.
	Total() int64
	// At returns the value of a rank, which is from zero up to Total. It stays valid during later calls.
	At(rank int64) (sql.Value, error)
}

// IsPercentile reports whether a Collected function needs only the values of a few ranks.
func (s *Signature) IsPercentile() bool { return s.percentile != nil }

// Percentile is the Collector of such a function, for an operator that can find those values
// without reading the group. fractions is the direct argument, and t the type of the values.
func (s *Signature) Percentile(m *meter.Meter, out *sql.Vector, fractions sql.Value, t sql.Type, r Ranking) *sql.Error {
	v, err := s.percentile.ofEach(m, nil, s.Params[0].Type.Array, fractions, t, r)
	return appendResult(out, v, err)
}

// A listed is the Ranking of a group that is in memory.
type listed struct {
	values *sql.Vector
	counts []int64
	total  int64
	meter  *meter.Meter
}

func (g group) ranking() *listed {
	r := &listed{values: g.args[1], counts: g.counts, meter: g.meter}
	for i, n := range g.counts {
		if !r.values.IsNull(i) {
			r.total += n
		}
	}
	return r
}

func (r *listed) Total() int64 { return r.total }

func (r *listed) At(rank int64) (sql.Value, error) {
	r.meter.Work(len(r.counts))
	for i, n := range r.counts {
		if r.values.IsNull(i) {
			continue
		}
		rank -= n
		if rank < 0 {
			return r.values.Value(i), nil
		}
	}
	return sql.Null, nil
}

type percentile func(r Ranking, fraction float64) (sql.Value, error)

func (p percentile) of(r Ranking, fraction sql.Value) (sql.Value, error) {
	f := sql.WordFloat(fraction.Word)
	if err := function.CheckFraction(f); err != nil || fraction.Null || r.Total() == 0 {
		return sql.Null, err
	}
	return p(r, f)
}

// ofEach computes one percentile of values of type t, or an array of them in buffer's memory.
func (p percentile) ofEach(m *meter.Meter, buffer []byte, isArray bool, direct sql.Value, t sql.Type, r Ranking) (sql.Value, error) {
	if !isArray {
		return p.of(r, direct)
	}
	if direct.Null || r.Total() == 0 {
		return sql.Null, nil
	}
	var b array.Builder
	b.Reset(t)
	fractions := array.Of(sql.Float8.Type(), direct.Bytes)
	for _, fraction := range fractions.All() {
		m.Work(rowWork)
		v, err := p.of(r, fraction)
		if err != nil {
			return v, err
		}
		b.Add(v)
		if b.Size() > function.MaxValueBytes {
			return sql.Null, function.ErrTooLarge
		}
	}
	return sql.Value{Bytes: b.AppendShaped(buffer, fractions.Dims())}, nil
}

func discrete(r Ranking, fraction float64) (sql.Value, error) {
	return r.At(int64(max(math.Ceil(fraction*float64(r.Total()))-1, 0)))
}

// around returns the two values that a continuous percentile is between, and how far it is from the first. At zero there is no second.
func around(r Ranking, fraction float64) (low, high sql.Value, part float64, err error) {
	rank, part := math.Modf(fraction * float64(r.Total()-1))
	low, err = r.At(int64(rank))
	if err == nil && part != 0 {
		high, err = r.At(int64(rank) + 1)
	}
	return low, high, part, err
}

func continuousFloat(r Ranking, fraction float64) (sql.Value, error) {
	low, high, part, err := around(r, fraction)
	if err != nil || part == 0 {
		return low, err
	}
	from, to := sql.WordFloat(low.Word), sql.WordFloat(high.Word)
	return sql.FloatValue(from + float64(part*(to-from))), nil
}

func continuousInterval(r Ranking, fraction float64) (sql.Value, error) {
	low, high, part, err := around(r, fraction)
	if err != nil || part == 0 {
		return low, err
	}
	iv, err := betweenIntervals(datetime.DecodeInterval(low.Bytes), datetime.DecodeInterval(high.Bytes), part)
	return sql.Value{Bytes: iv.Append(nil)}, err
}

func betweenIntervals(from, to datetime.Interval, part float64) (iv datetime.Interval, err error) {
	if iv, err = from.Neg(); err != nil {
		return iv, err
	}
	if iv, err = to.Add(iv); err != nil {
		return iv, err
	}
	if iv, err = iv.Mul(part); err != nil {
		return iv, err
	}
	return iv.Add(from)
}

// mode returns the most frequent value, the first of them in a tie.
func mode(g group) (sql.Value, error) {
	values, best, current := g.args[0], sql.Null, sql.Null
	var most, run int64
	for i, n := range g.counts {
		v := values.Value(i)
		if v.Null {
			continue
		}
		if current.Null || codec.Compare(values.Type, current, v) != 0 {
			current, run = v, 0
		}
		if run += n; run > most {
			best, most = current, run
		}
	}
	return best, nil
}
