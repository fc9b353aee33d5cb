package storage_test

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

var rowTypes = []sql.Type{sql.Int8.Type(), sql.Text.Type()}

type row struct {
	id   int64
	text string
}

// A multiset holds no row of weight zero.
type multiset map[row]int64

func (m multiset) add(r row, weight int64) {
	if m[r] += weight; m[r] == 0 {
		delete(m, r)
	}
}

func (m multiset) addBatch(b *changelog.Batch) error {
	for i, weight := range b.Weights {
		m.add(row{b.Columns[0].Words[i], string(b.Columns[1].Bytes(i))}, weight)
	}
	return nil
}

func (m multiset) sorted() []row {
	return slices.SortedFunc(maps.Keys(m), func(a, b row) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.text, b.text)) })
}

func (m multiset) between(lo, hi int64) multiset {
	m = maps.Clone(m)
	maps.DeleteFunc(m, func(r row, _ int64) bool { return r.id < lo || r.id >= hi })
	return m
}

func batchOf(r row, weight int64) *changelog.Batch {
	b := changelog.NewBatch(rowTypes, 1)
	b.AppendValues(weight, sql.WordValue(r.id), sql.TextValue(r.text))
	return b
}

func idKey(id int64) []byte { return changelog.AppendWordKey(nil, id) }

type relationSubject struct {
	layout storage.Layout
	span   int64
	// long makes some of the rows long.
	long     bool
	model    multiset
	relation *storage.Relation
	// copied follows a backfill: the rows scanned so far, and the changes behind resume.
	copied multiset
	resume []byte
}

func (s *relationSubject) clone() subject {
	return &relationSubject{layout: s.layout, span: s.span, long: s.long, model: maps.Clone(s.model)}
}

func (s *relationSubject) open(h *harness) {
	s.relation, s.copied, s.resume = must(h.store.Relation(2, s.layout)), multiset{}, nil
}

// changes draws one step's batches, in an order that may retract before it inserts.
func (s *relationSubject) changes(h *harness) []*changelog.Batch {
	batches := make([]*changelog.Batch, 1+h.IntN(10))
	for i := range batches {
		batches[i] = changelog.NewBatch(rowTypes, 0)
	}
	change := func(r row, weight int64) {
		s.model.add(r, weight)
		pick(h.Rand, batches...).AppendRow(batchOf(r, weight), 0, weight)
	}
	present := map[int64]row{}
	for _, r := range s.model.sorted() {
		present[r.id] = r
	}
	for range h.IntN(pick(h.Rand, 3, 100)) {
		r := row{h.Int64N(s.span), h.text()}
		if s.long && h.IntN(8) == 0 {
			r.text = pick(h.Rand, longTexts...)
		}
		if old, ok := present[r.id]; ok && !s.layout.AppendOnly && (s.layout.Unique || h.IntN(2) == 0) {
			change(old, -1)
			delete(present, r.id)
		}
		if h.IntN(3) > 0 {
			change(r, 1)
			present[r.id] = r
		}
	}
	return batches
}

func (s *relationSubject) step(h *harness) {
	if h.IntN(40) == 0 {
		h.store.Drop(2)
		clear(s.model)
		s.open(h)
	}
	before, old := h.store.Snapshot(), maps.Clone(s.model)
	defer before.Release()
	var workers sync.WaitGroup
	changes := s.changes(h)
	for _, b := range changes {
		check(s.copied.addBatch(b.Select(s.layout.Passed(b, s.resume))))
	}
	if h.IntN(4) == 0 {
		s.adopt(h, changes)
	} else {
		for _, b := range changes {
			workers.Go(func() { check(s.relation.Apply(b)) })
		}
	}
	workers.Wait()
	after := h.store.Snapshot()
	defer after.Release()
	s.read(h, before, old)
	s.read(h, after, s.model)
	if len(s.layout.Key) > 0 {
		s.find(h, must(before.Finder(2)), old)
		s.find(h, must(after.Finder(2)), s.model)
	}
	if s.layout.Unique {
		s.rewind(h, must(after.Finder(2)), changes, old)
	}

	s.resume = must(after.Scan(2, storage.Scan{Resume: s.resume, Limit: 1 + h.IntN(200)}, s.copied.addBatch))
	if s.resume == nil {
		h.equal("backfill", s.copied, s.model)
		clear(s.copied)
	}
}

// adopt makes changes by way of a spool, which may be on disk.
func (s *relationSubject) adopt(h *harness, changes []*changelog.Batch) {
	spool := h.store.NewSpool(s.layout)
	defer spool.Release()
	check(spool.AddAll(changes))
	if h.IntN(3) == 0 {
		check(spool.Flush())
	}
	check(s.relation.Adopt(spool))
}

// rewind takes a step's changes back, and hides some keys.
func (s *relationSubject) rewind(h *harness, after *storage.Finder, changes []*changelog.Batch, old multiset) {
	rewind := after.NewRewind()
	defer rewind.Close()
	for _, b := range changes {
		check(rewind.Add(h.Context(), []*changelog.Batch{b}))
	}
	resume := h.Int64N(2 * s.span)
	finder, want := after.Before(rewind).Below(idKey(resume)), old.between(0, resume)
	s.find(h, finder, want)
	// All keys start with the marker of a value.
	found := changelog.NewBatch(rowTypes, 0)
	check(finder.FindStarting(1, func(int) []byte { return idKey(0)[:1] }, func(_ int, _, encoded []byte) error {
		found.AppendEncoded(encoded, 1)
		return nil
	}))
	got := multiset{}
	check(got.addBatch(found))
	h.equal("FindStarting", got, want)
}

// find looks up a few keys or many, some of them twice.
func (s *relationSubject) find(h *harness, finder *storage.Finder, model multiset) {
	ids := make([]int64, pick(h.Rand, 1, 5, 600))
	for i := range ids {
		ids[i] = h.Int64N(s.span + 1)
	}
	found := make([]multiset, len(ids))
	check(finder.Find(len(ids), func(i int) []byte { return idKey(ids[i]) }, func(i int, encoded []byte) error {
		b := changelog.NewBatch(rowTypes, 1)
		b.AppendEncoded(encoded, 1)
		if found[i] != nil {
			h.Fatalf("key %d is found twice", ids[i])
		}
		found[i] = multiset{}
		return found[i].addBatch(b)
	}))
	present := map[int64]bool{}
	for r := range model {
		present[r.id] = true
	}
	for i, id := range ids {
		if present[id] != (found[i] != nil) {
			h.Fatalf("key %d is found: %v, want %v", id, found[i] != nil, present[id])
		}
		for r := range found[i] {
			if r.id != id || model[r] == 0 {
				h.Fatalf("key %d has a row of key %d that is not stored", id, r.id)
			}
		}
	}
}

func (h *harness) equal(what string, got, want multiset) {
	if !maps.Equal(got, want) {
		h.Fatalf("%s gave %d rows, want %d, or they differ", what, len(got), len(want))
	}
}

func (s *relationSubject) read(h *harness, snapshot *storage.Snapshot, model multiset) {
	var count int64
	for _, weight := range model {
		count += weight
	}
	if got := snapshot.Count(2); got != count {
		h.Fatalf("count is %d, want %d", got, count)
	}
	if len(s.layout.Key) == 0 {
		return
	}
	lo, hi := h.Int64N(s.span), h.Int64N(s.span)
	got, found := multiset{}, changelog.NewBatch(rowTypes, 0)
	check(snapshot.Get(2, idKey(lo), found))
	check(got.addBatch(found))
	h.equal("Get", got, model.between(lo, lo+1))
	if len(s.layout.Key) == 1 {
		clear(got)
		found.Reset()
		check(snapshot.Find(2, idKey(lo), found))
		check(got.addBatch(found))
		h.equal("Find", got, model.between(lo, lo+1))
	}

	clear(got)
	must(snapshot.Scan(2, storage.Scan{Range: storage.Range{Lo: idKey(lo), Hi: idKey(hi)}}, func(b *changelog.Batch) error {
		if !slices.IsSorted(b.Columns[0].Words) {
			h.Fatalf("keys are out of order: %v", b.Columns[0].Words)
		}
		return got.addBatch(b)
	}))
	h.equal("range scan", got, model.between(lo, hi))
}

func (s *relationSubject) verify(h *harness) {
	snapshot, got := h.store.Snapshot(), multiset{}
	defer snapshot.Release()
	must(snapshot.Scan(2, storage.Scan{}, got.addBatch))
	h.equal("scan", got, s.model)
}

var layouts = []storage.Layout{
	{Types: rowTypes, Key: []int{0}, Unique: true},
	{Types: rowTypes, Key: []int{0}},
	{Types: rowTypes},
	{Types: rowTypes, AppendOnly: true},
}

func TestRelationEqualsModel(t *testing.T) {
	simulate(t, 40, 4<<10, func(r *rand.Rand) subject {
		return &relationSubject{layout: pick(r, layouts...), span: pick[int64](r, 3, 40, 500), model: multiset{}}
	})
}

// longTexts make rows that are alike but for their last byte, near the lengths at which a row gets a name and a second piece.
var longTexts = func() (texts []string) {
	for _, length := range []int{4090, 4091, 4092, 4093, 65529, 65530, 65531, 140_000} {
		same := strings.Repeat("0123456789", length/10+1)[:length]
		texts = append(texts, same+"a", same+"b")
	}
	return texts
}()

func TestRelationOfLongRowsEqualsModel(t *testing.T) {
	simulate(t, 12, 100<<10, func(r *rand.Rand) subject {
		return &relationSubject{layout: pick(r, layouts[:3]...), span: pick[int64](r, 3, 40), long: true, model: multiset{}}
	})
}

func TestRelationGainsAColumn(t *testing.T) {
	for _, layout := range layouts {
		store := openMemory(t)
		check(must(store.Relation(1, layout)).Apply(batchOf(row{7, "seven"}, 1)))
		check(store.Cut(nil).Commit())
		layout.Types = append(slices.Clone(rowTypes), sql.Int4.Type())
		must(store.Relation(1, layout))
		snapshot := store.Snapshot()
		var got *changelog.Batch
		must(snapshot.Scan(1, storage.Scan{Columns: []bool{true, false, true}}, func(b *changelog.Batch) error {
			got = b
			return nil
		}))
		snapshot.Release()
		if got.Len() != 1 || got.Columns[0].Words[0] != 7 || got.Columns[1] != nil || !got.Columns[2].IsNull(0) {
			t.Errorf("%+v: read %v", layout, got.Row(0))
		}
	}
}

type logSubject struct {
	// model lists the ids appended at each epoch, from epoch one.
	model   [][]int64
	trimmed changelog.Epoch
	log     *storage.Log
}

func (s *logSubject) clone() subject {
	return &logSubject{model: slices.Clone(s.model), trimmed: s.trimmed}
}

func (s *logSubject) open(h *harness) { s.log = h.store.Log(3) }

func (s *logSubject) step(h *harness) {
	var ids []int64
	epoch := changelog.Epoch(len(s.model) + 1)
	for range h.IntN(4) {
		ids = append(ids, h.Int64())
		s.log.Append(epoch, batchOf(row{id: ids[len(ids)-1]}, 1))
	}
	s.model = append(s.model, ids)
	switch n := h.IntN(30); {
	case n < 5:
		s.trimmed += changelog.Epoch(h.Uint64N(uint64(epoch - s.trimmed + 1)))
		s.log.Trim(s.trimmed)
	case n == 5:
		h.store.Drop(3)
		s.trimmed = epoch
		s.open(h)
	}
	s.read(h, changelog.Epoch(h.IntN(int(epoch))), changelog.Epoch(h.IntN(int(epoch)+1)))
}

func (s *logSubject) read(h *harness, after, through changelog.Epoch) int {
	var got, want []int64
	check(s.log.Read(after, through, func(epoch changelog.Epoch, b *changelog.Batch) error {
		got = append(got, int64(epoch), b.Columns[0].Words[0])
		return nil
	}))
	for epoch := max(after, s.trimmed) + 1; epoch <= through; epoch++ {
		for _, id := range s.model[epoch-1] {
			want = append(want, int64(epoch), id)
		}
	}
	if !slices.Equal(got, want) {
		h.Fatalf("Read(%d, %d) = %v, want %v", after, through, got, want)
	}
	return len(got) / 2
}

func (s *logSubject) verify(h *harness) {
	batches := s.read(h, 0, changelog.Epoch(len(s.model)))
	if got, want := s.log.Bytes(), batches*len(changelog.AppendBatch(nil, batchOf(row{}, 1))); got != int64(want) {
		h.Fatalf("the log holds %d bytes, want %d", got, want)
	}
}

func TestLogEqualsModel(t *testing.T) {
	simulate(t, 30, 300, func(*rand.Rand) subject { return new(logSubject) })
}
