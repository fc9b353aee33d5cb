package storage_test

import (
	"errors"
	"testing"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/simdisk"
)

func TestCheckpointsLeaveLentTablesAlone(t *testing.T) {
	for _, keep := range []bool{false, true} {
		fs := simdisk.New(0)
		store := openTight(fs)
		fill := func(owner changelog.RelationID, value string) {
			for n := range 2000 {
				check(store.State(owner).Map(7, 0).Put(keyOf(n), []byte(value)))
			}
		}
		expect := func(store *storage.Store, owner changelog.RelationID, want string) {
			t.Helper()
			for n := range 2000 {
				if got, _, err := store.State(owner).Map(7, 0).Get(keyOf(n)); string(got) != want {
					t.Fatalf("key %d of owner %d is %q, want %q (%v)", n, owner, got, want, err)
				}
			}
		}
		fill(1, "before")
		checkpoint(store)

		store.State(1).Lend()
		fill(1, "lent")
		if dirty := store.DirtyBytes(); dirty != 0 {
			t.Errorf("%d bytes of lent tables count as dirty", dirty)
		}
		fill(2, "other")
		checkpoint(store)
		expect(store, 1, "lent")
		recovered := openTight(fs.Crash())
		expect(recovered, 1, "before")
		expect(recovered, 2, "other")
		check(recovered.Close())

		store.State(1).TakeBack(keep)
		checkpoint(store)
		expect(store, 1, map[bool]string{false: "before", true: "lent"}[keep])
		check(store.Close())
	}
}

func TestUndoableStepIsBounded(t *testing.T) {
	store := openTight(simdisk.New(0))
	defer store.Close()
	state, value := store.State(1), make([]byte, 1000)
	state.Begin()
	var err error
	for n := 0; n < 60_000 && err == nil; n++ {
		err = state.Map(7, 0).Put(keyOf(n), value)
	}
	if !errors.Is(err, storage.ErrTooLarge) {
		t.Fatalf("60 MB of changes gave %v", err)
	}
	check(state.Rollback())
	if _, found, err := state.Map(7, 0).Get(keyOf(0)); found || err != nil {
		t.Errorf("a key has outlived the rollback (%v)", err)
	}
}
