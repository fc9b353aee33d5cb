package graph

import (
	"maps"
	"math/rand/v2"
	"testing"
)

func TestTimersEqualAPlainMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	nodes, model := make([]Node, 30), map[*Node]int64{}
	var h Timers
	for range 2000 {
		n, at, now := &nodes[random.IntN(len(nodes))], random.Int64N(50), random.Int64N(50)
		if random.IntN(3) == 0 {
			at = Never
		}
		h.set(n, at)
		model[n] = at
		got, want, next := map[*Node]bool{}, map[*Node]bool{}, int64(Never)
		for n, at := range model {
			if next = min(next, at); at <= now {
				want[n] = true
			}
		}
		if h.Through(now, func(n *Node) { got[n] = true }); !maps.Equal(got, want) || h.Next() != next {
			t.Fatalf("%d are due and the next is at %d, want %d and %d", len(got), h.Next(), len(want), next)
		}
	}
}
