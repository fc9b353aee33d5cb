package workload

import (
	"math"
	"math/bits"
)

// rng is SplitMix64, spelled out so that no library release can change the data.
type rng uint64

func (r *rng) next() uint64 {
	*r += 0x9e3779b97f4a7c15
	z := uint64(*r)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// below returns a number in [0, n).
func (r *rng) below(n int) int {
	hi, _ := bits.Mul64(r.next(), uint64(n))
	return int(hi)
}

func (r *rng) pick(from []string) string { return from[r.below(len(from))] }

// price is log-uniform between 100 and 100,000,000.
func (r *rng) price() int {
	u := float64(r.next()>>11) / (1 << 53)
	return int(math.Round(math.Pow(10, 2+float64(6*u))))
}

// recent returns one of the newest span of count ids, or one of the next few.
func (r *rng) recent(count, span int) int {
	span = min(span, count)
	return firstID + count - span + r.below(span+lookAhead)
}

// letters returns between lo and hi lower-case letters.
func (r *rng) letters(lo, hi int) string {
	b := make([]byte, lo+r.below(hi-lo+1))
	for i := range b {
		b[i] = byte('a' + r.below(26))
	}
	return string(b)
}

// words is letters with about one inner character in 13 turned into a space.
func (r *rng) words(lo, hi int) string {
	b := []byte(r.letters(lo, hi))
	for i := 1; i < len(b)-1; i++ {
		if r.below(13) == 0 {
			b[i] = ' '
		}
	}
	return string(b)
}

// padding returns n letters, give or take a fifth.
func (r *rng) padding(n int) string { return r.letters(n-n/5, n+n/5) }

func (r *rng) url() string {
	return "https://www.example.com/" + r.letters(3, 4) + "/" + r.letters(3, 4) + "/" + r.letters(3, 4) + "/item.htm?query=1"
}

// hot returns the id that leads the current group of hotSpan ids.
func hot(count int) int { return firstID + (count-1)/hotSpan*hotSpan }
