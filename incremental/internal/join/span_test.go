package join

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

// A span that reaches a key is never before the place where the scan of its class starts.
func TestEarliestStartMissesNoSpan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	key := func() []byte {
		k := make([]byte, 1+random.IntN(3))
		for i := range k {
			k[i] = []byte{0, 1, 2, 0x7f, 0x80, 0xfe, 0xff, byte(random.Uint32())}[random.IntN(8)]
		}
		return k
	}
	for range 100_000 {
		low, ends := key(), [][]byte{key(), key()}
		slices.SortFunc(ends, bytes.Compare)
		reached, high := ends[0], ends[1]
		if start := appendEarliestStart(nil, reached, classOf(low, high)); bytes.Compare(low, start) < 0 {
			t.Fatalf("the span from %x to %x reaches %x, but the scan starts at %x", low, high, reached, start)
		}
	}
}

func TestEarliestStartIsLessThanTwiceTheLengthBack(t *testing.T) {
	class := classOf([]byte{0, 250}, []byte{1, 4})
	if start := appendEarliestStart(nil, []byte{2, 3}, class); !bytes.Equal(start, []byte{1, 243}) {
		t.Fatalf("the scan for spans of length 10 that reach 515 starts at %v, want 499", start)
	}
}
