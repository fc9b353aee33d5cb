package storage_test

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/simdisk"
)

func heapBytes() int64 {
	runtime.GC()
	runtime.GC() // empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func noise(r *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(r.Uint32())
	}
	return b
}

func TestOneHugeStepStaysWithinItsMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("left out of -short: under the race detector, Pebble may put its cache on the heap that this measures")
	}
	const limit, rows = 1 << 20, 20_000
	value := make([]byte, 1000)
	store := must(storage.Open(storage.Options{Dir: t.TempDir(), CacheBytes: limit, SpillBytes: limit, ScratchBytes: limit, Logger: quiet()}))
	defer store.Close()
	state, scratch := store.State(1), store.Scratch()
	defer scratch.Close()
	sorted, appended := must(store.Relation(2, layouts[0])), must(store.Relation(3, layouts[3]))
	before := heapBytes()
	for id := range int64(rows) {
		key, b := idKey(id*7919%rows), batchOf(row{id, string(value)}, 1)
		check(errors.Join(
			state.Map(1, 0).Put(key, value), state.Bag(2, 0, true).Add(nil, value, 1),
			scratch.Ordered(1, 0, nil).Put(key, value), sorted.Apply(b), appended.Apply(b)))
		store.Log(4).Append(1, b)
	}
	if grown := heapBytes() - before; grown > 12*limit {
		t.Errorf("the heap grew by %d MiB for six times 20 MB", grown>>20)
	}
	check(store.Cut(nil).Commit())
	snapshot := store.Snapshot()
	defer snapshot.Release()

	var found int
	count := func(b *changelog.Batch) error {
		found += b.Len()
		return nil
	}
	must(snapshot.Scan(2, storage.Scan{}, count))
	must(snapshot.Scan(3, storage.Scan{}, count))
	check(store.Log(4).Read(0, 1, func(_ changelog.Epoch, b *changelog.Batch) error { return count(b) }))
	for c := state.Bag(2, 0, true).Rows(nil); c.Next(); {
		found++
	}
	for c := scratch.Ordered(1, 0, nil).Ascend(nil, nil); c.Next(); {
		found++
	}
	if found += int(must(state.Usage(t.Context(), 1)).Rows); found != 6*rows {
		t.Errorf("found %d rows, want %d", found, 6*rows)
	}
}

func TestACursorAtRestKeepsNoOtherPageAlive(t *testing.T) {
	if testing.Short() {
		t.Skip("left out of -short: under the race detector, Pebble may put its cache on the heap that this measures")
	}
	const limit, rows, valueBytes = 256 << 20, 1000, 30_000
	store := must(storage.Open(storage.Options{Dir: t.TempDir(), CacheBytes: limit, SpillBytes: limit, Logger: quiet()}))
	defer store.Close()
	table := store.State(1).Ordered(1, 0, nil)
	before := heapBytes()
	for id := range int64(rows + 1) {
		check(table.Put(idKey(id), make([]byte, valueBytes)))
	}
	resting := table.Ascend(idKey(10), nil)
	resting.Next()
	for id := range int64(rows) {
		check(table.Delete(idKey(id)))
	}
	if kept := heapBytes() - before; kept > rows*valueBytes/4 {
		t.Errorf("%d MiB of deleted rows are still in memory", kept>>20)
	}
	if !resting.Next() || !bytes.Equal(resting.Key(), idKey(rows)) {
		t.Error("the cursor has lost its place")
	}
}

func folderBytes(dir string) (size int64) {
	check(filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if info, statErr := entry.Info(); err == nil && statErr == nil && strings.HasSuffix(entry.Name(), ".sst") {
			size += info.Size()
		}
		return nil
	}))
	return size
}

// fill writes about 4 MB of state for owner 1, and commits it.
func fill(store *storage.Store) {
	r := rand.New(rand.NewPCG(1, 1))
	for id := range int64(4000) {
		check(store.State(1).Map(1, 0).Put(idKey(id), noise(r, 1000)))
	}
	check(store.Cut(nil).Commit())
}

func TestDroppedAndExpiredStateGiveTheirSpaceBack(t *testing.T) {
	for name, remove := range map[string]func(*storage.Store){
		"drop":   func(s *storage.Store) { s.Drop(1) },
		"expire": func(s *storage.Store) { s.State(1).Map(1, 0).Expire(idKey(3990)) },
	} {
		dir := t.TempDir()
		store := must(storage.Open(storage.Options{Dir: dir, Logger: quiet()}))
		fill(store)
		if size := must(store.DiskBytes(1)); size < 4e6 || size > 5e6 {
			t.Errorf("4 MB of state are said to take %d bytes", size)
		}
		reader := store.Snapshot()
		remove(store)
		check(store.Cut(nil).Commit())
		store.Snapshot().Release()
		if size := folderBytes(dir); size < 4e6 {
			t.Fatalf("%s: only %d bytes are left while a snapshot needs them", name, size)
		}
		reader.Release()
		for deadline := time.Now().Add(time.Minute); folderBytes(dir) > 1e5; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s: %d bytes are still in use", name, folderBytes(dir))
			}
		}
		check(store.Close())
	}
}

func TestExpiredStateLeavesMemoryAtOnce(t *testing.T) {
	const keys = 4000
	for _, checkpointed := range []bool{false, true} {
		store := must(storage.Open(storage.Options{Dir: t.TempDir(), Logger: quiet(), CacheBytes: 1 << 30}))
		m := store.State(1).Map(1, 0)
		for id := range int64(keys) {
			check(m.Put(idKey(id), make([]byte, 1000)))
		}
		if checkpointed {
			check(store.Cut(nil).Commit())
		}
		store.Snapshot().Release()
		before := store.StateBytes()
		m.Expire(idKey(keys - 10))
		store.Snapshot().Release()
		if after := store.StateBytes(); before < 4e6 || after > before/3 {
			t.Errorf("checkpointed %v: state went from %d bytes to %d", checkpointed, before, after)
		}
		check(store.Close())
	}
}

func TestTheCacheMakesRoomWhileRowsAreWide(t *testing.T) {
	const cache = 16 << 20
	store := must(storage.Open(storage.Options{Dir: "data", FS: simdisk.New(0), CacheBytes: cache, Logger: quiet()}))
	defer store.Close()
	fill := func(table storage.TableID, keys int64, valueBytes int) int64 {
		m := store.State(1).Map(table, 0)
		for id := range keys {
			check(m.Put(idKey(id), make([]byte, valueBytes)))
		}
		checkpoint(store)
		return store.StateBytes()
	}
	if held := fill(1, 6, 2<<20); held > cache/4 {
		t.Errorf("%d bytes of wide rows are cached", held)
	}
	if held := fill(2, 1200, 10<<10); held < cache/2 {
		t.Errorf("only %d bytes of narrower rows are cached afterwards", held)
	}
}

func TestRoomKeepsAReserve(t *testing.T) {
	disk := simdisk.New(0)
	store := must(storage.Open(storage.Options{Dir: "data", FS: disk, ReserveBytes: 1 << 20, ScratchBytes: 1 << 10, Logger: quiet()}))
	defer store.Close()
	scratch := store.Scratch()
	defer scratch.Close()
	disk.SetFree(1<<20 - 1)
	check(scratch.Map(1, 0).Put([]byte{1}, make([]byte, 2000)))
	for _, err := range []error{store.Room(), scratch.Map(1, 0).Put([]byte{2}, nil)} {
		if e, ok := errors.AsType[*sql.Error](err); !ok || e.Code != sql.DiskFull {
			t.Errorf("got %v, want 53100", err)
		}
	}
	disk.SetFree(2 << 20)
	check(store.Room())
}

func flipByte(path string) {
	data := must(os.ReadFile(path))
	data[len(data)/2] ^= 1
	check(os.WriteFile(path, data, 0o600))
}

func TestDamageIsReportedByFile(t *testing.T) {
	options := storage.Options{Dir: t.TempDir(), Logger: quiet()}
	store := must(storage.Open(options))
	fill(store)
	check(store.Close())
	path := must(filepath.Glob(filepath.Join(options.Dir, "store", "*.sst")))[0]
	flipByte(path)

	store = must(storage.Open(options))
	defer store.Close()
	r, failures := rand.New(rand.NewPCG(1, 1)), 0
	for id := range int64(4000) {
		value, _, err := store.State(1).Map(1, 0).Get(idKey(id))
		if want := noise(r, 1000); err == nil && string(value) != string(want) {
			t.Fatalf("key %d has a wrong value", id)
		}
		if damage, ok := errors.AsType[*storage.DamageError](err); ok {
			wantError(t, damage, filepath.Base(path))
			failures++
		}
	}
	if failures == 0 || failures > 20 {
		t.Errorf("%d reads met the damage, want those of one block", failures)
	}
}

func TestBackupLeavesTheReserve(t *testing.T) {
	files := t.TempDir()
	root, store := must(os.OpenRoot(files)), must(storage.Open(storage.Options{Dir: t.TempDir(), ReserveBytes: 1 << 60, Logger: quiet()}))
	defer root.Close()
	defer store.Close()
	fill(store)
	wantError(t, store.Backup(t.Context(), root, "b"), "nearly full")
	if left := must(os.ReadDir(filepath.Join(files, "b"))); len(left) > 0 {
		t.Errorf("the failed backup has left %v", left)
	}
}

// stopAtOpen ends the goroutine that opens a backup's data, as a kill would end the process.
type stopAtOpen struct{ vfs.FS }

func (f stopAtOpen) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	if filepath.Base(name) == "data.sst" {
		runtime.Goexit()
	}
	return f.FS.Open(name, options...)
}

func TestAnUnfinishedRestoreIsNotServed(t *testing.T) {
	files, options := t.TempDir(), storage.Options{Dir: t.TempDir(), FS: stopAtOpen{vfs.Default}, Logger: quiet()}
	root := must(os.OpenRoot(files))
	defer root.Close()
	check(openMemory(t).Backup(t.Context(), root, "b"))
	var restoring sync.WaitGroup
	restoring.Go(func() { check(storage.Restore(filepath.Join(files, "b"), options)) })
	restoring.Wait()
	_, err := storage.Open(options)
	wantError(t, err, "has not finished")
}

func TestBackupAndRestore(t *testing.T) {
	files := t.TempDir()
	root, store := must(os.OpenRoot(files)), openMemory(t)
	defer root.Close()
	fill(store)
	check(store.State(1).Map(1, 0).Put(idKey(-1), nil)) // not committed
	check(store.Backup(t.Context(), root, "nightly/1"))
	wantError(t, store.Backup(t.Context(), root, "nightly/1"), "not empty")
	wantError(t, store.Backup(t.Context(), root, "../outside"), "escapes")

	backup, options := filepath.Join(files, "nightly", "1"), storage.Options{Dir: t.TempDir(), Logger: quiet()}
	check(storage.Restore(backup, options))
	wantError(t, storage.Restore(backup, options), "not empty")
	restored := must(storage.Open(options))
	defer restored.Close()
	if got := must(restored.State(1).Usage(t.Context(), 1)).Rows; got != 4000 || must(restored.Meta(storage.RestoredBlob)) == nil {
		t.Errorf("the restored folder has %d rows, or no mark", got)
	}

	options.Dir = t.TempDir()
	wantError(t, storage.Restore(files, options), "not a backup")
	flipByte(filepath.Join(backup, "data.sst"))
	wantError(t, storage.Restore(backup, options), "data.sst is damaged")
	if left := must(os.ReadDir(options.Dir)); len(left) > 0 {
		t.Errorf("a failed restore left %v", left)
	}
}
