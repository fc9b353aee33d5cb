package disk

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// checkerOf returns a function that ends the test at any error.
func checkerOf(t *testing.T) func(...error) {
	return func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEraseOldReachesAFileThatOnlyAVirtualTableKeeps(t *testing.T) {
	check := checkerOf(t)
	fs := vfs.NewMem()
	options := Options{FS: fs, Dir: "store", TempDir: "tmp", MemoryBytes: 1 << 20, Logger: slog.New(slog.DiscardHandler)}
	d, err := Open(options)
	check(err)
	const old = "an earlier value"
	for _, pair := range [][2]string{{"m", old}, {"o1", "dropped"}, {"o2", "kept"}} {
		check(pebbleOf(d).Set([]byte(pair[0]), []byte(pair[1]), nil))
	}
	check(pebbleOf(d).Flush())
	check(pebbleOf(d).Excise(context.Background(), pebble.KeyRange{Start: []byte("o1"), End: []byte("o2")}))
	check(d.Close())

	d, err = Open(options)
	check(err)
	check(pebbleOf(d).Set([]byte("m"), []byte("new"), nil), d.EraseOld([]byte("m")))
	kept, closer, err := pebbleOf(d).Get([]byte("o2"))
	check(err)
	if string(kept) != "kept" {
		t.Errorf("another key now has %q", kept)
	}
	check(closer.Close(), d.Close())
	checkErased(t, fs, old)
}

// Each key is in a table of its own, and one's earlier value shares that with its later one.
func TestEraseOldReachesEveryKeyWithThePrefix(t *testing.T) {
	check := checkerOf(t)
	fs := vfs.NewMem()
	options := Options{FS: fs, Dir: "store", TempDir: "tmp", MemoryBytes: 1 << 20, Logger: slog.New(slog.DiscardHandler)}
	d, err := Open(options)
	check(err)
	const old = "an earlier value"
	compact := func(key string) error {
		return pebbleOf(d).Compact(context.Background(), []byte(key), []byte(key+"z"), false)
	}
	for _, key := range []string{"m/deleted", "m/replaced"} {
		check(pebbleOf(d).Set([]byte(key), []byte(old), nil), compact(key))
	}
	check(pebbleOf(d).Set([]byte("m/shared"), []byte(old), nil))
	snapshot := pebbleOf(d).NewSnapshot()
	check(pebbleOf(d).Set([]byte("m/shared"), []byte("new"), nil), compact("m/shared"), snapshot.Close())
	check(pebbleOf(d).Delete([]byte("m/deleted"), nil), pebbleOf(d).Flush(), d.Close())

	d, err = Open(options)
	check(err)
	check(pebbleOf(d).Set([]byte("m/replaced"), []byte("new"), nil), d.EraseOld([]byte("m")), d.Close())
	checkErased(t, fs, old)
}

func checkErased(t *testing.T, fs vfs.FS, value string) {
	t.Helper()
	names, err := fs.List("store")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		f, err := fs.Open(fs.PathJoin("store", name))
		if err != nil {
			t.Fatal(err)
		}
		data, err := io.ReadAll(f)
		if err := errors.Join(err, f.Close()); err != nil {
			t.Fatal(err)
		}
		if bytes.Contains(data, []byte(value)) {
			t.Errorf("%s still has the value", name)
		}
	}
}
