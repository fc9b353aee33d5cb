package storage_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage"
)

// A scanSubject is a relation that is also read in parts, backwards and by prefixes.
type scanSubject struct {
	*relationSubject
	splits *int
}

func (s scanSubject) clone() subject {
	return scanSubject{s.relationSubject.clone().(*relationSubject), s.splits}
}

// listRows returns the rows of a scan in their order, through as many slices as its limit makes.
func listRows(snapshot *storage.Snapshot, scan storage.Scan) (rows []row) {
	for {
		scan.Resume = must(snapshot.Scan(2, scan, func(b *changelog.Batch) error {
			for i, weight := range b.Weights {
				rows = append(rows, slices.Repeat([]row{{b.Columns[0].Words[i], string(b.Columns[1].Bytes(i))}}, int(weight))...)
			}
			return nil
		}))
		if scan.Resume == nil {
			return rows
		}
	}
}

// listParts is listRows for a scan that is split for as long as it can be.
func listParts(snapshot *storage.Snapshot, scan storage.Scan, maxBytes int64, splits *int) []row {
	middle := must(snapshot.Split(2, scan, maxBytes))
	if middle == nil {
		return listRows(snapshot, scan)
	}
	*splits++
	upper := scan
	scan.Until, upper.Resume = middle, middle
	return append(listParts(snapshot, scan, maxBytes, splits), listParts(snapshot, upper, maxBytes, splits)...)
}

func (h *harness) sameRows(what string, got, want []row) {
	if !slices.Equal(got, want) {
		h.Fatalf("%s gave %d rows, want %d, or they differ", what, len(got), len(want))
	}
}

func (s scanSubject) step(h *harness) {
	s.relationSubject.step(h)
	snapshot := h.store.Snapshot()
	defer snapshot.Release()
	scan, keyed := storage.Scan{Limit: pick(h.Rand, 0, 3, 30, 100)}, len(s.layout.Key) > 0
	if keyed && h.IntN(2) == 0 {
		scan.Range = storage.Range{Lo: idKey(h.Int64N(s.span)), Hi: idKey(h.Int64N(s.span))}
	}
	want := listRows(snapshot, storage.Scan{Range: scan.Range})
	h.sameRows("a scan in parts", listParts(snapshot, scan, pick[int64](h.Rand, 500, 4000), s.splits), want)
	if !keyed {
		return
	}

	backwards := scan
	backwards.Descending = true
	got := listRows(snapshot, backwards)
	slices.Reverse(got)
	h.sameRows("a descending scan", got, want)

	sought := map[int64]bool{}
	seeking := storage.Scan{Limit: scan.Limit, Prefixes: [][]byte{}}
	for id := range s.span {
		if h.IntN(3) == 0 {
			sought[id], seeking.Prefixes = true, append(seeking.Prefixes, idKey(id))
		}
	}
	want = slices.DeleteFunc(listRows(snapshot, storage.Scan{}), func(r row) bool { return !sought[r.id] })
	h.sameRows("a scan of prefixes", listRows(snapshot, seeking), want)
}

func TestEveryWayToScanGivesTheSameRows(t *testing.T) {
	splits := 0
	simulate(t, 8, 8<<10, func(r *rand.Rand) subject {
		s := &relationSubject{layout: pick(r, layouts...), span: pick[int64](r, 3, 40, 500), model: multiset{}}
		s.long = !s.layout.AppendOnly && s.span < 500 && r.IntN(3) == 0
		return scanSubject{s, &splits}
	})
	if splits == 0 {
		t.Error("no scan was split")
	}
}
