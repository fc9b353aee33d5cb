package storage_test

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/simdisk"
)

func TestSpoolGivesNetChangesRetractionsFirst(t *testing.T) {
	store := must(storage.Open(storage.Options{Dir: "data", FS: simdisk.New(0), SpillBytes: 8 << 10, Logger: quiet()}))
	defer store.Close()
	r, spool, want := rand.New(rand.NewPCG(1, 1)), store.NewSpool(storage.Layout{Types: rowTypes}), multiset{}
	wait := spool.FlushAside()
	for i := range 2000 {
		b := batchOf(row{id: r.Int64N(500)}, pick[int64](r, -1, 1))
		check(want.addBatch(b))
		check(spool.Add(b))
		if i%700 == 20 {
			check(wait())
			wait = spool.FlushAside()
		}
	}
	check(wait())
	for range 2 {
		got := multiset{}
		var weights []int64
		check(spool.Read(func(b *changelog.Batch) error {
			weights = append(weights, b.Weights...)
			return got.addBatch(b)
		}))
		bySign := func(a, b int64) int { return cmp.Compare(a>>63, b>>63) }
		if !maps.Equal(got, want) || len(weights) != len(want) || !slices.IsSortedFunc(weights, bySign) {
			t.Fatalf("read %d changes of %d rows, with weights %v", len(weights), len(want), weights)
		}
	}
	spool.Release()
}

func openTight(fs *simdisk.Disk) *storage.Store {
	return must(storage.Open(storage.Options{Dir: "data", FS: fs, SpillBytes: 8 << 10, Logger: quiet()}))
}

func checkpoint(store *storage.Store) {
	check(store.Cut(nil).Commit())
	store.Snapshot().Release()
}

// filledSpool returns a spool of more rows than stay in memory, and those rows.
func filledSpool(store *storage.Store, layout storage.Layout) (*storage.Spool, multiset) {
	spool, rows := store.NewSpool(layout), multiset{}
	for id := range int64(3000) {
		b := batchOf(row{id * 7 % 3000, "text"}, 1)
		check(rows.addBatch(b))
		check(spool.Add(b))
	}
	return spool, rows
}

func TestRelationAdoptsASpool(t *testing.T) {
	layouts := []storage.Layout{{Types: rowTypes}, {Types: rowTypes, AppendOnly: true}, {Types: rowTypes, Key: []int{0}, Unique: true}}
	for _, layout := range layouts {
		fs := simdisk.New(0)
		store := openTight(fs)
		expect := func(when string, want multiset) {
			snapshot, got := store.Snapshot(), multiset{}
			defer snapshot.Release()
			must(snapshot.Scan(2, storage.Scan{}, got.addBatch))
			if !maps.Equal(got, want) || snapshot.Count(2) != int64(len(want)) {
				t.Fatalf("%+v, %s: read %d rows and counted %d, want %d", layout, when, len(got), snapshot.Count(2), len(want))
			}
		}
		relation, earlier := must(store.Relation(2, layout)), batchOf(row{-1, "earlier"}, 1)
		check(relation.Apply(earlier))
		spool, want := filledSpool(store, layout)
		check(want.addBatch(earlier))
		check(relation.Adopt(spool))
		spool.Release()
		expect("at once", want)
		checkpoint(store)
		expect("after a checkpoint", want)
		survivor := fs.Crash()
		check(store.Close())
		store = openTight(survivor)
		must(store.Relation(2, layout))
		expect("after a crash", want)
		check(store.Close())
	}
}

func TestSealedSpoolLastsWhileALogNamesIt(t *testing.T) {
	fs := simdisk.New(0)
	store := openTight(fs)
	crash := func() {
		fs = fs.Crash()
		check(store.Close())
		store = openTight(fs)
	}
	spool, want := filledSpool(store, storage.Layout{Types: rowTypes})
	check(spool.Seal())
	id := spool.ID()

	crash() // Only the journal would name it now.
	spool = must(store.OpenSpool(id))
	store.Log(3).AppendSpool(5, spool)
	size := store.Log(3).Bytes()
	spool.Release()
	store.SweepSpools()
	checkpoint(store)

	crash()
	store.SweepSpools()
	checkpoint(store)
	got := multiset{}
	check(store.Log(3).Read(0, 5, func(_ changelog.Epoch, b *changelog.Batch) error { return got.addBatch(b) }))
	if !maps.Equal(got, want) || store.Log(3).Bytes() != size || size < 3000 {
		t.Fatalf("the log has %d rows of %d, in %d bytes of %d", len(got), len(want), store.Log(3).Bytes(), size)
	}

	store.Log(3).Trim(5)
	checkpoint(store)
	crash()
	if _, err := store.OpenSpool(id); err == nil {
		t.Error("the spool has outlived the log's entry")
	}
	check(store.Close())
}
