package storage_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/simdisk"
)

// A cachedTable is a relation that is long enough for the cache of columns.
type cachedTable struct {
	store    *storage.Store
	relation *storage.Relation
	texts    map[int64]string
}

const cachedRows = 12_000

func openCachedTable(t *testing.T, layout storage.Layout, columnBytes int64) *cachedTable {
	store := must(storage.Open(storage.Options{Dir: "/data", FS: simdisk.New(0), Logger: quiet(), ColumnBytes: columnBytes, IngestBytes: 1}))
	t.Cleanup(func() { check(store.Close()) })
	c := &cachedTable{store: store, relation: must(store.Relation(2, layout)), texts: map[int64]string{}}
	c.write(0, cachedRows, "first")
	c.checkpoint()
	return c
}

// write gives the rows with some ids a text, or deletes them if it is empty.
func (c *cachedTable) write(from, to int64, text string) {
	b := changelog.NewBatch(rowTypes, 0)
	for id := from; id < to; id++ {
		if old := c.texts[id]; old != "" {
			b.AppendValues(-1, sql.WordValue(id), sql.TextValue(old))
		}
		if text != "" {
			b.AppendValues(1, sql.WordValue(id), sql.TextValue(text))
		}
		c.texts[id] = text
	}
	check(c.relation.Apply(b))
}

func (c *cachedTable) checkpoint() {
	c.store.Snapshot().Release()
	check(c.store.Cut(nil).Commit())
}

// warm scans the ids alone, and reports whether the cache had most of them already.
func (c *cachedTable) warm() bool {
	snapshot, scan := c.store.Snapshot(), storage.Scan{Cache: true, Columns: []bool{true, false}, Limit: 500}
	defer snapshot.Release()
	cached := snapshot.Cached(2, scan.Columns)
	for more := true; more; more = scan.Resume != nil {
		scan.Resume = must(snapshot.Scan(2, scan, func(*changelog.Batch) error { return nil }))
	}
	return cached
}

func TestCachedScansEqualOthers(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 0))
		c := openCachedTable(t, layouts[seed%3], pick[int64](r, 330<<10, 1<<30))
		snapshots := []*storage.Snapshot{c.store.Snapshot(), c.store.Snapshot()}
		for step := range 30 {
			from := r.Int64N(cachedRows + 500)
			c.write(from, from+pick[int64](r, 1, 1, 50, 1500), pick(r, "", "second", "third"))
			if r.IntN(3) == 0 {
				c.checkpoint()
			}
			if r.IntN(2) == 0 {
				c.warm()
			}
			// Older snapshots share the cache with the newest.
			replaced := r.IntN(len(snapshots))
			snapshots[replaced].Release()
			snapshots[replaced] = c.store.Snapshot()
			for _, snapshot := range snapshots {
				scan := storage.Scan{Cache: true, Limit: pick(r, 100, 3000)}
				if len(layouts[seed%3].Key) > 0 && r.IntN(3) == 0 {
					scan.Range = storage.Range{Lo: idKey(r.Int64N(cachedRows / 2)), Hi: idKey(r.Int64N(cachedRows))}
				}
				got := listParts(snapshot, scan, pick[int64](r, 50<<10, 1<<30), new(int))
				if !slices.Equal(got, listRows(snapshot, storage.Scan{Range: scan.Range})) {
					t.Fatalf("seed %d, step %d: the rows differ", seed, step)
				}
			}
		}
		for _, snapshot := range snapshots {
			snapshot.Release()
		}
	}
}

func TestACheckpointOutdatesOnlyWhatItChanges(t *testing.T) {
	c := openCachedTable(t, layouts[0], 1<<30)
	if c.warm() || !c.warm() {
		t.Fatal("the first scan does not fill the cache")
	}
	c.write(cachedRows-10, cachedRows+100, "appended")
	c.checkpoint()
	if !c.warm() {
		t.Error("rows at the end have emptied the cache")
	}
	c.write(0, cachedRows, "changed")
	c.checkpoint()
	if c.warm() {
		t.Error("the cache has kept rows that have changed")
	}
}

func TestColumnsThatCannotFitAreNotCached(t *testing.T) {
	c := openCachedTable(t, layouts[0], 8*cachedRows)
	c.warm()
	if c.warm() {
		t.Error("the cache has more than its limit")
	}
}
