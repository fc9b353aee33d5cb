package sketch

import (
	"encoding/binary"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAHistogramEqualsAMapOfCounts(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var h Histogram
	counts := map[uint32]int64{}
	for range 2000 {
		changes := make([]Change, r.IntN(20))
		for i := range changes {
			changes[i] = Change{r.Uint32N(40), r.Int64N(3) - 1}
			counts[changes[i].Bucket] += changes[i].Count
		}
		h = h.Apply(changes)
		var want []Change
		for _, bucket := range slices.Sorted(maps.Keys(counts)) {
			if counts[bucket] != 0 {
				want = append(want, Change{bucket, counts[bucket]})
			}
		}
		if got := h.AppendChanges(nil, 1); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestBucketsNeverChange(t *testing.T) {
	got := []uint32{DistinctBucket(nil), DistinctBucket([]byte("a")), SizeBucket(1, 6), SizeBucket(-129, 6)}
	if want := []uint32{0x199, 0x65b, 0xbff00000, 0x3f9fc000}; !slices.Equal(got, want) {
		t.Errorf("got %#x, want %#x", got, want)
	}
}

func TestTheStandardErrorOfDistinctCounts(t *testing.T) {
	const trials = 100
	for _, n := range []int{10, 1000, 50000} {
		var squares float64
		for trial := range trials {
			changes := make([]Change, n)
			for i := range changes {
				changes[i] = Change{DistinctBucket(binary.BigEndian.AppendUint64(nil, uint64(trial*n+i))), 1}
			}
			miss := float64(Histogram(nil).Apply(changes).Distinct())/float64(n) - 1
			squares += miss * miss
		}
		if got := math.Sqrt(squares / trials); got > 0.016 {
			t.Errorf("of %d values: the standard error is %.4f", n, got)
		}
	}
}

func TestTheSizesOfDistinctCounts(t *testing.T) {
	for n, want := range map[int]float64{10_000: 66_000, 10_000_000: 310_000} {
		var h Histogram
		key, changes := make([]byte, 8), make([]Change, 10_000)
		for first := 0; first < n; first += len(changes) {
			for i := range changes {
				binary.BigEndian.PutUint64(key, uint64(first+i))
				changes[i] = Change{DistinctBucket(key), 1}
			}
			h = h.Apply(changes)
		}
		if math.Abs(float64(len(h))/want-1) > 0.02 {
			t.Errorf("%d values take %d bytes, want about %g", n, len(h), want)
		}
	}
}

func TestNumbersKeepTheirOrderAndStayWithinTheError(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	numbers := []float64{math.Inf(-1), -math.MaxFloat64, -1, 0, math.Copysign(0, -1), 0x1p-1022, 128, math.MaxFloat64, math.Inf(1)}
	for range 20000 {
		numbers = append(numbers, math.Ldexp(r.NormFloat64(), r.IntN(1900)-950))
	}
	slices.Sort(numbers)
	for _, bound := range []float64{LeastError, 0x1p-10, DefaultError, 0.3, 0.99} {
		var last uint32
		for _, x := range numbers {
			bucket := SizeBucket(x, Precision(bound))
			// The largest numbers cannot be rounded up.
			allowed := bound * math.Abs(x) * map[bool]float64{false: 1, true: 2}[math.Abs(x) == math.MaxFloat64]
			if got := size(bucket); bucket < last || got != x && !(math.Abs(got-x) <= allowed) {
				t.Fatalf("%g within %g became %g, in bucket %x after %x", x, bound, got, bucket, last)
			}
			last = bucket
		}
		if nan := SizeBucket(math.NaN(), Precision(bound)); nan <= last || !math.IsNaN(size(nan)) {
			t.Errorf("NaN is in bucket %x", nan)
		}
	}
}
