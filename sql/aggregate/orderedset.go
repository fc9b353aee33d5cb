package aggregate

import (
	"math"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/function"
)

func init() {
	for _, s := range []*Signature{
		collect("percentile_cont(float8, float8) float8", percentiles(continuous)),
		collect("percentile_cont(float8[], float8) float8[]", percentiles(continuous)),
		collect("percentile_cont(float8, interval) interval", percentiles(continuous)),
		collect("percentile_cont(float8[], interval) interval[]", percentiles(continuous)),
		collect("percentile_disc(float8, anyelement) anyelement", percentiles(discrete)),
		collect("percentile_disc(float8[], anyelement) anyarray", percentiles(discrete)),
		collect("mode(anyelement) anyelement", mode),
	} {
		s.OrderedSet = true
	}
}

// A ranking is the sorted values of a group, without its NULLs.
type ranking struct {
	values *sql.Vector
	counts []int64
	total  int64
}

func (g group) ranking() ranking {
	r := ranking{values: g.args[len(g.args)-1], counts: g.counts}
	for i, n := range g.counts {
		if !r.values.IsNull(i) {
			r.total += n
		}
	}
	return r
}

// at returns the value of a rank, counted from zero.
func (r ranking) at(rank float64) sql.Value {
	left := int64(rank)
	for i, n := range r.counts {
		if r.values.IsNull(i) {
			continue
		}
		if left -= n; left < 0 {
			return r.values.Value(i)
		}
	}
	return sql.Null
}

type percentile func(r ranking, fraction float64) (sql.Value, error)

func (p percentile) of(r ranking, fraction sql.Value) (sql.Value, error) {
	switch f := sql.WordFloat(fraction.Word); {
	case !(f >= 0 && f <= 1):
		return sql.Null, sql.Errorf(sql.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", f)
	case fraction.Null || r.total == 0:
		return sql.Null, nil
	default:
		return p(r, f)
	}
}

// percentiles computes one percentile, or an array of them.
func percentiles(p percentile) func(group) (sql.Value, error) {
	return func(g group) (sql.Value, error) {
		r, direct := g.ranking(), g.args[0].Value(0)
		if !g.args[0].Type.Array {
			return p.of(r, direct)
		}
		if direct.Null || r.total == 0 {
			return sql.Null, nil
		}
		var b array.Builder
		b.Reset(r.values.Type)
		fractions := array.Of(sql.Float8.Type(), direct.Bytes)
		for _, fraction := range fractions.All() {
			g.meter.Work(len(r.counts))
			v, err := p.of(r, fraction)
			if err != nil {
				return v, err
			}
			b.Add(v)
			if b.Size() > function.MaxValueBytes {
				return sql.Null, function.ErrTooLarge
			}
		}
		return sql.Value{Bytes: b.AppendShaped(g.buffer, fractions.Dims())}, nil
	}
}

func discrete(r ranking, fraction float64) (sql.Value, error) {
	return r.at(max(math.Ceil(fraction*float64(r.total))-1, 0)), nil
}

func continuous(r ranking, fraction float64) (sql.Value, error) {
	rank, part := math.Modf(fraction * float64(r.total-1))
	low := r.at(rank)
	if part == 0 {
		return low, nil
	}
	high := r.at(rank + 1)
	if r.values.IsWord() {
		from, to := sql.WordFloat(low.Word), sql.WordFloat(high.Word)
		return sql.FloatValue(from + float64(part*(to-from))), nil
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
