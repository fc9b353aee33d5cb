package function

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/sketch"
)

// These read approx_percentile from a histogram, given one fraction or an array of them, and whether the order descends.
const (
	HistogramPercentile  = "percentile from(bytea,float8,bool)"
	HistogramPercentiles = "percentile from(bytea,float8[],bool)"
)

func init() {
	register("",
		def(HistogramPercentile+" float8", try3(histogramPercentile)),
		def(HistogramPercentiles+" float8[]", call3(histogramPercentiles)),
	)
}

// CheckFraction fails unless a number can be asked for as a percentile.
func CheckFraction(f float64) error {
	if f >= 0 && f <= 1 {
		return nil
	}
	return sql.Errorf(sql.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", f)
}

func histogramPercentile(histogram []byte, fraction sql.Value, descending bool) (sql.Value, error) {
	f := sql.WordFloat(fraction.Word)
	if err := CheckFraction(f); err != nil || fraction.Null || sketch.Histogram(histogram).IsEmpty() {
		return sql.Null, err
	}
	return sql.FloatValue(sketch.Histogram(histogram).Percentile(f, descending)), nil
}

func histogramPercentiles(c *Call, histogram, list []byte, descending bool) ([]byte, error) {
	if sketch.Histogram(histogram).IsEmpty() {
		return nil, errNull
	}
	var b array.Builder
	b.Reset(sql.Float8.Type())
	fractions := array.Of(sql.Float8.Type(), list)
	for _, fraction := range fractions.All() {
		c.Meter.Work(len(histogram))
		v, err := histogramPercentile(histogram, fraction, descending)
		if err != nil {
			return nil, err
		}
		b.Add(v)
	}
	return c.arrayResult(&b, fractions.Dims()...)
}
