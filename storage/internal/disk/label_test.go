package disk

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLabelsKeepTheirOrderAndStayShort(t *testing.T) {
	const keys = 5000
	r := rand.New(rand.NewPCG(1, 0))
	for name, c := range map[string]struct {
		// place returns where the next key goes among n.
		place func(n int) int
		words int
	}{
		"ascending":             {func(n int) int { return n }, 1},
		"descending":            {func(int) int { return 0 }, 1},
		"ascending in a gap":    {func(n int) int { return max(n-2, 0) }, 2},
		"descending in a gap":   {func(n int) int { return min(n, 2) }, 2},
		"at both ends in turns": {func(n int) int { return n % 2 * n }, 2},
		"anywhere":              {func(n int) int { return r.IntN(n + 1) }, 3},
	} {
		labels := []label{"", ""} // the two ends
		for n := range keys {
			at := c.place(n)
			lo, hi := labels[at], labels[at+1]
			l := between(lo, hi)
			if lo >= l || hi != "" && l >= hi {
				t.Fatalf("%s: %s is not between %s and %s", name, l, lo, hi)
			}
			if len(l) > c.words*labelDigits {
				t.Fatalf("%s: label %d has %d digits", name, n, len(l))
			}
			labels = slices.Insert(labels, at+1, l)
		}
	}
}
