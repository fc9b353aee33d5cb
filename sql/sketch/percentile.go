package sketch

import "math"

// The bounds of a percentile's relative error. Halving the error doubles the buckets.
const (
	DefaultError = 0.01
	LeastError   = 0.0001
)

// Precision returns how many bits after its first a number must keep to stay within a relative error.
func Precision(relativeError float64) int { return max(-math.Ilogb(relativeError)-1, 0) }

const (
	signBit      = 1 << 31
	fractionBits = 52
)

// SizeBucket returns the bucket of a number. That is the number rounded to a precision, as the upper half
// of a float's bits, changed so that buckets sort as the numbers do. Stored sketches depend on it.
func SizeBucket(x float64, precision int) uint32 {
	if math.IsNaN(x) {
		return math.MaxUint32
	}
	size, unit := math.Float64bits(math.Abs(x)), uint64(1)<<(fractionBits-precision)
	rounded := (size + unit/2) &^ (unit - 1)
	if math.IsInf(math.Float64frombits(rounded), 0) && !math.IsInf(x, 0) {
		rounded -= unit
	}
	if x < 0 {
		return signBit - uint32(rounded>>32)
	}
	return signBit + uint32(rounded>>32)
}

// size returns the rounded number that a bucket stands for.
func size(bucket uint32) float64 {
	if bucket < signBit {
		return -math.Float64frombits(uint64(signBit-bucket) << 32)
	}
	return math.Float64frombits(uint64(bucket-signBit) << 32)
}

// Percentile returns the first number of a histogram of SizeBucket whose position reaches a fraction
// of them all. Rounding keeps their order, so this is the exact percentile, rounded. h must not be empty.
func (h Histogram) Percentile(fraction float64, descending bool) float64 {
	var total int64
	for i := range h.len() {
		total += h.count(i)
	}
	before := max(int64(math.Ceil(fraction*float64(total)))-1, 0)
	if descending {
		before = total - 1 - before
	}
	at := 0
	for ; at < h.len()-1 && before >= h.count(at); at++ {
		before -= h.count(at)
	}
	return size(h.bucket(at))
}
