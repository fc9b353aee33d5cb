package storage_test

import (
	"strings"
	"testing"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/simdisk"
)

// keyedRelation opens a relation with unique keys whose rows the cache keeps.
func keyedRelation(t *testing.T, cacheBytes int64) (*storage.Store, *storage.Relation) {
	store := must(storage.Open(storage.Options{Dir: "/data", FS: simdisk.New(1), Logger: quiet(), CacheBytes: cacheBytes}))
	t.Cleanup(func() { check(store.Close()) })
	relation := must(store.Relation(1, layouts[0]))
	check(must(store.Latest().Finder(1)).Find(0, nil, nil))
	return store, relation
}

func rowsOf(from, to, weight int64, text string) *changelog.Batch {
	b := changelog.NewBatch(rowTypes, 0)
	for id := from; id < to; id++ {
		b.AppendRow(batchOf(row{id, text}, weight), 0, weight)
	}
	return b
}

func TestCachedRowsStayWithinTheCache(t *testing.T) {
	const limit, rows = 1 << 20, 60_000
	store, relation := keyedRelation(t, limit)
	check(relation.Apply(rowsOf(0, rows, 1, strings.Repeat("x", 100))))
	found := 0
	check(must(store.Latest().Finder(1)).Find(rows, func(i int) []byte { return idKey(int64(i)) }, func(int, []byte) error {
		found++
		return nil
	}))
	store.Snapshot().Release()
	if held := store.StateBytes(); found != rows || held > limit || held < limit/2 {
		t.Errorf("found %d of %d rows, with %d bytes in a cache of %d", found, rows, held, limit)
	}
}

func TestDeletedRowsLeaveTheCache(t *testing.T) {
	const window = 1000
	store, relation := keyedRelation(t, 1<<30)
	text := strings.Repeat("x", 100)
	check(relation.Apply(rowsOf(0, window, 1, text)))
	for from := int64(0); from < 100*window; from += window {
		check(relation.Apply(rowsOf(from, from+window, -1, text), rowsOf(from+window, from+2*window, 1, text)))
		store.Latest()
	}
	if held := store.StateBytes(); held > 10*window*int64(len(text)) {
		t.Errorf("%d rows take %d bytes of the cache", window, held)
	}
}
