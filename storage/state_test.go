package storage_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/storage"
)

// keys draws two-byte keys from a range that expiry moves up.
type keys struct{ floor, span int }

func keyOf(n int) []byte { return binary.BigEndian.AppendUint16(nil, uint16(n)) }

func (k keys) draw(h *harness) []byte { return keyOf(k.floor + h.IntN(k.span)) }

func (h *harness) owner(key []byte) int { return int(key[1]) % h.workers }

func (h *harness) text() string {
	return strings.Repeat(pick(h.Rand, "a", "b", "\x00", "\xff"), pick(h.Rand, 0, 1, 1, 8, 8, 9, 40, 300, h.IntN(100)))
}

// pointTable is what maps and ordered tables share.
type pointTable interface {
	Get(key []byte) ([]byte, bool, error)
	Put(key, value []byte) error
	Delete(key []byte) error
	Expire(bound []byte)
}

type tableSubject struct {
	keys
	ordered bool
	model   map[string]string
	handles []pointTable
}

func (s *tableSubject) clone() subject {
	return &tableSubject{keys: s.keys, ordered: s.ordered, model: maps.Clone(s.model)}
}

func (s *tableSubject) open(h *harness) {
	s.handles = nil
	for w := range h.workers {
		if state := h.store.State(1); s.ordered {
			s.handles = append(s.handles, state.Ordered(7, w, func(key []byte) bool { return h.owner(key) == w }))
		} else {
			s.handles = append(s.handles, state.Map(7, w))
		}
	}
}

func (s *tableSubject) step(h *harness) {
	deletes := pick(h.Rand, 1, 3, 8)
	for range h.IntN(300) {
		key := s.draw(h)
		switch n := h.IntN(14); {
		case n < deletes:
			s.delete(h, key)
		case n < 10:
			s.put(h, key)
		case n == 10 && s.ordered:
			s.scan(h, h.owner(key), key, s.draw(h), h.IntN(60))
		default:
			s.get(h, key)
		}
	}
	switch h.IntN(40) {
	case 0, 1, 2, 3:
		s.floor += h.IntN(s.span)
		for _, table := range s.handles {
			table.Expire(keyOf(s.floor))
		}
		maps.DeleteFunc(s.model, func(key, _ string) bool { return key < string(keyOf(s.floor)) })
	case 4:
		if h.undoable {
			return
		}
		if h.IntN(2) == 0 {
			h.store.Drop(1)
		} else {
			h.store.State(1).DropTable(7)
		}
		clear(s.model)
		s.open(h)
	}
}

func (s *tableSubject) put(h *harness, key []byte) {
	value := h.text()
	s.model[string(key)] = value
	check(s.handles[h.owner(key)].Put(key, []byte(value)))
}

func (s *tableSubject) delete(h *harness, key []byte) {
	delete(s.model, string(key))
	check(s.handles[h.owner(key)].Delete(key))
}

func (s *tableSubject) get(h *harness, key []byte) {
	got, ok, err := s.handles[h.owner(key)].Get(key)
	if want, wantOK := s.model[string(key)]; err != nil || ok != wantOK || string(got) != want {
		h.Fatalf("Get(%x) = %q, %v, %v; want %q, %v", key, got, ok, err, want, wantOK)
	}
}

// scan compares up to limit keys of a range, and changes some of them on the way.
func (s *tableSubject) scan(h *harness, worker int, lo, hi []byte, limit int) {
	var want []string
	for key := range s.model {
		if h.owner([]byte(key)) == worker && key >= string(lo) && (hi == nil || key < string(hi)) {
			want = append(want, key)
		}
	}
	slices.Sort(want)
	table := s.handles[worker].(*storage.Ordered)
	c := table.Ascend(lo, hi)
	if h.IntN(2) == 0 {
		c = table.Descend(lo, hi)
		slices.Reverse(want)
	}
	writes := h.IntN(4) == 0
	for _, key := range want[:min(limit, len(want))] {
		if !c.Next() || string(c.Key()) != key || string(c.Value()) != s.model[key] {
			h.Fatalf("scan of [%x, %x) missed %x (%v)", lo, hi, key, c.Err())
		}
		if writes {
			pick(h.Rand, s.put, s.delete, s.get)(h, c.Key())
		}
	}
	if limit >= len(want) && c.Next() || c.Err() != nil {
		h.Fatalf("scan of [%x, %x) went on to %x (%v)", lo, hi, c.Key(), c.Err())
	}
}

func (s *tableSubject) verify(h *harness) {
	for n := max(s.floor-s.span, 0); n < s.floor+s.span; n++ {
		s.get(h, keyOf(n))
	}
	for w := 0; w < h.workers && s.ordered; w++ {
		s.scan(h, w, nil, nil, len(s.model))
	}
	want := storage.Usage{Rows: int64(len(s.model))}
	for key, value := range s.model {
		want.Bytes += int64(len(key) + len(value))
	}
	if got := must(h.store.State(1).Usage(context.Background(), 7)); got != want && s.floor == 0 {
		h.Fatalf("usage is %+v, want %+v", got, want)
	}
}

func TestMapEqualsModel(t *testing.T) {
	simulate(t, 20, 12<<10, func(r *rand.Rand) subject {
		return &tableSubject{keys: keys{span: pick(r, 5, 100, 1000)}, model: map[string]string{}}
	})
}

func TestOrderedEqualsModel(t *testing.T) {
	simulate(t, 20, 12<<10, func(r *rand.Rand) subject {
		return &tableSubject{keys: keys{span: pick(r, 5, 200, 1000)}, ordered: true, model: map[string]string{}}
	})
}

type bagSubject struct {
	keys
	appendOnly bool
	model      map[string]map[string]int64
	// appends counts each key's calls of Add.
	appends map[string]int64
	handles []*storage.Bag
}

func (s *bagSubject) clone() subject {
	c := &bagSubject{keys: s.keys, appendOnly: s.appendOnly, model: maps.Clone(s.model), appends: maps.Clone(s.appends)}
	for key, rows := range c.model {
		c.model[key] = maps.Clone(rows)
	}
	return c
}

func (s *bagSubject) open(h *harness) {
	s.handles = nil
	for w := range h.workers {
		s.handles = append(s.handles, h.store.State(1).Bag(7, w, s.appendOnly))
	}
}

func (s *bagSubject) step(h *harness) {
	reads := pick(h.Rand, 0, 20)
	for range h.IntN(300) {
		key := s.draw(h)
		switch n := h.IntN(300); {
		case n < reads:
			s.read(h, key)
		case n == 20:
			check(s.handles[h.owner(key)].Clear(key))
			delete(s.model, string(key))
			delete(s.appends, string(key))
		case n == 21 && !s.appendOnly:
			for _, row := range slices.Sorted(maps.Keys(s.model[string(key)])) {
				s.add(h, key, row, -s.model[string(key)][row])
			}
		case s.appendOnly:
			s.add(h, key, h.text(), 1+h.Int64N(2))
		default:
			s.add(h, key, h.text(), pick[int64](h.Rand, -1, 1))
		}
	}
	if h.IntN(20) == 0 {
		s.floor += h.IntN(s.span)
		for _, bag := range s.handles {
			bag.Expire(keyOf(s.floor))
		}
		maps.DeleteFunc(s.model, func(key string, _ map[string]int64) bool { return key < string(keyOf(s.floor)) })
	}
}

func (s *bagSubject) add(h *harness, key []byte, row string, weight int64) {
	check(s.handles[h.owner(key)].Add(key, []byte(row), weight))
	if s.model[string(key)] == nil {
		s.model[string(key)] = map[string]int64{}
	}
	s.appends[string(key)]++
	rows := s.model[string(key)]
	if rows[row] += weight; rows[row] == 0 {
		delete(rows, row)
	}
}

func (s *bagSubject) read(h *harness, key []byte) {
	got := map[string]int64{}
	c := s.handles[h.owner(key)].Rows(key)
	for c.Next() {
		if _, twice := got[string(c.Row())]; twice && !s.appendOnly {
			h.Fatalf("key %x has row %q twice", key, c.Row())
		}
		got[string(c.Row())] += c.Weight()
	}
	if want := s.model[string(key)]; c.Err() != nil || !maps.Equal(got, want) {
		h.Fatalf("key %x has %d rows, want %d, or their weights differ (%v)", key, len(got), len(want), c.Err())
	}
}

func (s *bagSubject) verify(h *harness) {
	var want int64
	for n := max(s.floor-s.span, 0); n < s.floor+s.span; n++ {
		s.read(h, keyOf(n))
		if s.appendOnly {
			want += s.appends[string(keyOf(n))]
		} else {
			want += int64(len(s.model[string(keyOf(n))]))
		}
	}
	if got := must(h.store.State(1).Usage(context.Background(), 7)).Rows; got != want && s.floor == 0 {
		h.Fatalf("usage is %d rows, want %d", got, want)
	}
}

func TestBagEqualsModel(t *testing.T) {
	simulate(t, 30, 12<<10, func(r *rand.Rand) subject {
		return &bagSubject{
			keys: keys{span: pick(r, 2, 20, 300)}, appendOnly: r.IntN(2) == 0,
			model: map[string]map[string]int64{}, appends: map[string]int64{},
		}
	})
}

func TestWarmTablesDoNotAllocate(t *testing.T) {
	state := storage.Scratch()
	m, o, bag := state.Map(1, 0), state.Ordered(2, 0, nil), state.Bag(3, 0, false)
	value := bytes.Repeat([]byte{1}, 20)
	all := make([][]byte, 500)
	for i := range all {
		all[i] = keyOf(i * 7919)
	}
	work := func() {
		for _, key := range all {
			check(m.Put(key, value))
			check(o.Put(key, value))
			check(bag.Add(key, value, 1))
			_, found, _ := m.Get(key)
			rows, next := bag.Rows(key), o.Ascend(key, nil)
			if !found || !rows.Next() || !next.Next() {
				t.Fatalf("key %x is missing", key)
			}
		}
	}
	work()
	if allocs := testing.AllocsPerRun(10, work); allocs > 0 {
		t.Errorf("%v allocations for %d keys", allocs, len(all))
	}
}
