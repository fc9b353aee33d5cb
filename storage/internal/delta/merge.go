package delta

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
)

// Ranges returns sources whose sum is the runs' items in [lo, hi). A nil hi is no bound.
// The bytes of those items stay valid for as long as the runs do.
func Ranges(runs []*Run, lo, hi []byte) []Source {
	var spans []span
	for _, r := range runs {
		spans = appendSpan(spans, r.between(lo, hi))
	}
	return sourcesOf(spans)
}

func appendSpan(spans []span, s span) []span {
	if s.next == s.end {
		return spans
	}
	return append(spans, s)
}

func sourcesOf(spans []span) []Source {
	switch len(spans) {
	case 0:
		return nil
	case 1:
		return []Source{&runSource{span: spans[0]}}
	default:
		return []Source{newMerger(spans)}
	}
}

// Compact returns the sum of runs.
func Compact(runs []*Run) *Run {
	var spans []span
	items, size := 0, 0
	for _, r := range runs {
		spans = append(spans, span{r, 0, r.Len()})
		items, size = items+r.Len(), size+len(r.data)
	}
	run, m := newRun(items, size), newMerger(spans)
	for stored, weight := m.next(); stored != nil; stored, weight = m.next() {
		run.add(stored, weight)
	}
	return run.trimmed()
}

// A merger sums spans of runs by a tournament. Each inner node of the tree keeps the loser of its match,
// so the next item is found by playing the matches on one path again. Most are decided by two words.
type merger struct {
	heads []head
	// losers has the index of a head for each inner node, and the winner of all at zero. Head i is the leaf len(heads)+i.
	losers []int32
	item   Item
	long   longRow
}

// A head is the least item that is left of a span.
type head struct {
	// high and low are the first 16 bytes that the item sorts by, padded with zeros.
	high, low uint64
	// stored is nil if no item is left.
	stored []byte
	rest   span
}

func newMerger(spans []span) *merger {
	m := &merger{heads: make([]head, len(spans)), losers: make([]int32, len(spans))}
	for i, s := range spans {
		m.heads[i].rest = s
		m.heads[i].advance()
	}
	m.losers[0] = m.playBelow(1)
	return m
}

// playBelow plays all matches beneath a node, and returns their winner.
func (m *merger) playBelow(node int) int32 {
	if node >= len(m.heads) {
		return int32(node - len(m.heads))
	}
	winner, loser := m.playBelow(2*node), m.playBelow(2*node+1)
	if m.heads[loser].before(&m.heads[winner]) != 0 {
		winner, loser = loser, winner
	}
	m.losers[node] = loser
	return winner
}

func (h *head) advance() {
	if h.rest.next == h.rest.end {
		h.high, h.low, h.stored = math.MaxUint64, math.MaxUint64, nil
		return
	}
	h.stored = h.rest.run.stored(h.rest.next)
	h.rest.next++
	start := h.stored[itemHeader:]
	if len(start) < 16 {
		var padded [16]byte
		copy(padded[:], start)
		start = padded[:]
	}
	h.high, h.low = binary.BigEndian.Uint64(start), binary.BigEndian.Uint64(start[8:])
}

// before returns one if h sorts before other, and else zero. A number spares the caller a branch that cannot be predicted.
func (h *head) before(other *head) int32 {
	if (h.high^other.high)|(h.low^other.low) == 0 {
		return h.beforeByBytes(other)
	}
	_, borrow := bits.Sub64(h.low, other.low, 0)
	_, borrow = bits.Sub64(h.high, other.high, borrow)
	return int32(borrow)
}

func (h *head) beforeByBytes(other *head) int32 {
	if h.stored != nil && (other.stored == nil || bytes.Compare(h.stored[itemHeader:], other.stored[itemHeader:]) < 0) {
		return 1
	}
	return 0
}

// pass moves on from the winner, and returns the next one.
func (m *merger) pass() *head {
	heads, losers, winner := m.heads, m.losers, m.losers[0]
	heads[winner].advance()
	for node := (int(winner) + len(heads)) / 2; node > 0; node /= 2 {
		rival := losers[node]
		swap := (winner ^ rival) & -heads[rival].before(&heads[winner])
		winner, losers[node] = winner^swap, rival^swap
	}
	losers[0] = winner
	return &heads[winner]
}

// next returns the next item in its stored form, or nil at the end, and the sum of its weights, which may be zero.
func (m *merger) next() (stored []byte, weight int64) {
	h := &m.heads[m.losers[0]]
	stored, low := h.stored, h.low
	if stored == nil {
		return nil, 0
	}
	weight = weightOf(stored)
	for h = m.pass(); h.low == low && h.stored != nil && bytes.Equal(h.stored[itemHeader:], stored[itemHeader:]); h = m.pass() {
		weight += weightOf(h.stored)
	}
	return stored, weight
}

func (m *merger) Next() (*Item, error) {
	for {
		stored, weight := m.next()
		if stored == nil {
			return nil, nil
		}
		if weight != 0 {
			m.item.parse(stored, weight, &m.long)
			return &m.item, nil
		}
	}
}
