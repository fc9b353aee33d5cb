package storage

import (
	"fmt"
	"log/slog"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
)

func TestASpoolOfKeysAloneGivesItsRowsBack(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	store, err := Open(Options{Dir: "data", FS: vfs.NewMem(), Logger: slog.New(slog.DiscardHandler)})
	check(err)
	defer func() { check(store.Close()) }()
	layout := Layout{Types: []sql.Type{sql.Text.Type(), sql.Int4.Type()}, Key: []int{0, 1}, Unique: true, KeysAlone: true}
	changes := changelog.NewBatch(layout.Types, 0)
	changes.AppendValues(-1, sql.TextValue("a\x01b"), sql.WordValue(-7))
	changes.AppendValues(1, sql.TextValue(""), sql.WordValue(0))
	changes.AppendValues(1, sql.Null, sql.WordValue(3))

	spool := store.NewSpool(layout)
	defer spool.Release()
	check(spool.Add(changes))
	check(spool.Seal())
	var got []string
	check(spool.Read(func(b *changelog.Batch) error {
		got = append(got, describeChanges(b)...)
		return nil
	}))
	if want := describeChanges(changes); !slices.Equal(got, want) {
		t.Errorf("read %q, want %q", got, want)
	}
}

func describeChanges(b *changelog.Batch) (changes []string) {
	for row, weight := range b.Weights {
		changes = append(changes, fmt.Sprint(weight, b.Row(row)))
	}
	return changes
}
