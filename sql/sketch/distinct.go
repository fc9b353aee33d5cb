package sketch

import (
	"math"
	"math/bits"
	"sort"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
)

// The buckets are those of Flajolet and Martin's probabilistic counting. A hash picks a register,
// and within it a level, each half as likely as the one before.
const (
	registerBits = 11
	registers    = 1 << registerBits
	levels       = 32
)

// DistinctBucket returns the bucket of a value, given as its key. Stored sketches depend on it.
func DistinctBucket(key []byte) uint32 {
	hash := xxhash.Sum64(key)
	level := min(bits.TrailingZeros64(hash>>registerBits), levels-1)
	return uint32(level)<<registerBits | uint32(hash%registers)
}

// estimates remembers what Distinct has worked out for each number of buckets, or has zero.
var estimates [registers*levels + 1]atomic.Int64

// Distinct estimates how many distinct values a histogram of DistinctBucket holds: the number that is
// expected to fill as many buckets as it has. That is Lang's ICON estimator (arXiv:1708.06839).
// Its relative standard error is at most ln 2 / √registers, which is 1.53%.
func (h Histogram) Distinct() int64 {
	filled := h.len()
	estimate := estimates[filled].Load()
	if estimate == 0 {
		estimate = int64(sort.Search(1<<50, func(n int) bool { return expectedBuckets(float64(n)+0.5) >= float64(filled) }))
		estimates[filled].Store(estimate)
	}
	return estimate
}

// expectedBuckets returns how many buckets n distinct values fill, on average.
func expectedBuckets(n float64) (filled float64) {
	for level := range levels {
		// The last level also takes what the later ones would have.
		chance := math.Ldexp(1, -registerBits-min(level+1, levels-1))
		filled -= registers * math.Expm1(n*math.Log1p(-chance))
	}
	return filled
}
