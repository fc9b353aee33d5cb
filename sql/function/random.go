package function

import (
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/numeric"
)

func init() {
	register("Random values",
		def("setseed(float8) void", call1(setSeed)).volatile(),
		def("random() float8", call0(func(c *Call) (float64, error) { return c.random().fraction(), nil })).volatile().safe(),
		def("random(min int4, max int4) int4", call2(randomBetween)).volatile(),
		def("random(min int8, max int8) int8", call2(randomBetween)).volatile(),
		def("random(min numeric, max numeric) numeric", call2(randomNumeric)).volatile(),
		def("random_normal(mean float8=0, stddev float8=1) float8", call2(randomNormal)).volatile().safe(),
		def("array_shuffle(anyarray) anyarray", values(sampleArray)).volatile(),
		def("array_sample(anyarray, int4) anyarray", values(sampleArray)).volatile(),
	)
}

// A Random is a session's source of random numbers. Once setseed has been called it is xoroshiro128**,
// and gives the numbers that PostgreSQL does. Until then, and if it is nil, they cannot be foreseen.
type Random struct{ state [2]uint64 }

// A RandomSession is a Session that has a source of its own.
type RandomSession interface{ Random() *Random }

func (c *Call) random() *Random {
	if s, ok := c.Env.Session.(RandomSession); ok {
		return s.Random()
	}
	return nil
}

func setSeed(c *Call, seed float64) ([]byte, error) {
	r := c.random()
	switch {
	case !(seed >= -1 && seed <= 1):
		return nil, sql.Errorf(sql.InvalidParameterValue, "setseed parameter %g is out of allowed range [-1,1]", seed)
	case r == nil:
		return nil, errNoSession
	}
	// This is SplitMix64.
	counter := uint64(int64((1<<52 - 1) * seed))
	for i := range r.state {
		counter += 0x9E3779B97F4A7C15
		z := (counter ^ counter>>30) * 0xBF58476D1CE4E5B9
		z = (z ^ z>>27) * 0x94D049BB133111EB
		r.state[i] = z ^ z>>31
	}
	return nil, nil
}

func (r *Random) next() uint64 {
	if r == nil || r.state == [2]uint64{} {
		return rand.Uint64()
	}
	first, mixed := r.state[0], r.state[0]^r.state[1]
	r.state = [2]uint64{bits.RotateLeft64(first, 24) ^ mixed ^ mixed<<16, bits.RotateLeft64(mixed, 37)}
	return bits.RotateLeft64(first*5, 7) * 9
}

// fraction returns a number from zero up to, but not including, one.
func (r *Random) fraction() float64 { return float64(r.next()>>12) / (1 << 52) }

// upTo returns a number from zero to limit.
func (r *Random) upTo(limit uint64) uint64 {
	for limit > 0 {
		if n := r.next() >> bits.LeadingZeros64(limit); n <= limit {
			return n
		}
	}
	return 0
}

var errBoundsOrder = sql.Errorf(sql.InvalidParameterValue, "lower bound must be less than or equal to upper bound")

func randomBetween(c *Call, low, high int64) (int64, error) {
	if low > high {
		return 0, errBoundsOrder
	}
	return low + int64(c.random().upTo(uint64(high-low))), nil
}

// randomNumeric gives as many places as the bound that has more.
func randomNumeric(c *Call, low, high []byte) ([]byte, error) {
	if numeric.ClassOf(low) != numeric.Finite || numeric.ClassOf(high) != numeric.Finite {
		return nil, sql.Errorf(sql.InvalidParameterValue, "the bounds of random must be finite numbers")
	}
	difference, err := numeric.Sub(nil, high, low)
	if err != nil {
		return nil, err
	}
	if numeric.Sign(difference) < 0 {
		return nil, errBoundsOrder
	}
	limit := new(big.Int)
	scale := numeric.Big(limit, difference)
	offset, err := numeric.AppendBig(nil, c.random().bigUpTo(limit), scale)
	if err != nil {
		return nil, err
	}
	return numeric.Add(c.Buffer(), low, offset)
}

func (r *Random) bigUpTo(limit *big.Int) *big.Int {
	digits := make([]byte, (limit.BitLen()+7)/8)
	for n := new(big.Int); ; {
		for i := range digits {
			digits[i] = byte(r.next() >> 56)
		}
		if n.Rsh(n.SetBytes(digits), uint(8*len(digits)-limit.BitLen())).Cmp(limit) <= 0 {
			return n
		}
	}
}

// randomNormal is the Box-Muller transform.
func randomNormal(c *Call, mean, deviation float64) (float64, error) {
	r := c.random()
	radius := math.Sqrt(-2 * math.Log(1-r.fraction()))
	return mean + deviation*(radius*math.Sin(2*math.Pi*(1-r.fraction()))), nil
}

// sampleArray picks some items of an array's first dimension, or with no count all of them, in a random order.
func sampleArray(c *Call, args []sql.Value) ([]byte, error) {
	a := c.arrayArg(0, args[0].Bytes)
	dims := a.Dims()
	if len(dims) == 0 {
		dims = []array.Dim{{}}
	}
	items := make([]int, dims[0].Len)
	for i := range items {
		items[i] = i
	}
	if len(args) > 1 {
		if args[1].Word < 0 || args[1].Word > int64(len(items)) {
			return nil, sql.Errorf(sql.InvalidParameterValue, "sample size must be between 0 and %d", len(items))
		}
		dims[0] = array.Dim{Len: int(args[1].Word), Lower: 1}
	}
	b, r := c.newArray(), c.random()
	for i := range dims[0].Len {
		j := i + int(r.upTo(uint64(len(items)-1-i)))
		items[i], items[j] = items[j], items[i]
		size := a.Len() / len(items)
		for k := range size {
			b.Add(a.At(items[i]*size + k))
		}
	}
	return c.arrayResult(b, dims...)
}
