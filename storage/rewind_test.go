package storage

import (
	"log/slog"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
)

func TestALargeRewindHasFewPartsToSearch(t *testing.T) {
	const lots, lotRows = 40, 2000
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	store, err := Open(Options{Dir: "data", FS: vfs.NewMem(), SpillBytes: 1, Logger: slog.New(slog.DiscardHandler)})
	check(err)
	defer func() { check(store.Close()) }()
	types := []sql.Type{sql.Int8.Type()}
	_, err = store.Relation(1, Layout{Types: types, Key: []int{0}, Unique: true})
	check(err)
	empty, err := store.Latest().Finder(1)
	check(err)

	rewind := empty.NewRewind()
	defer rewind.Close()
	for lot := range int64(lots) {
		deleted := changelog.NewBatch(types, lotRows)
		for row := range int64(lotRows) {
			deleted.AppendValues(-1, sql.WordValue(row*lots+lot))
		}
		check(rewind.Add(t.Context(), []*changelog.Batch{deleted}))
	}
	found := 0
	check(empty.Before(rewind).Find(lots*lotRows/7, func(i int) []byte { return changelog.AppendWordKey(nil, int64(7*i)) }, func(int, []byte) error {
		found++
		return nil
	}))
	if parts := len(rewind.changes.parts); parts == 0 || parts > 6 || found != lots*lotRows/7 {
		t.Errorf("found %d rows in %d parts", found, parts)
	}
}
