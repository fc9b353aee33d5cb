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

func TestEraseOldReachesAFileThatOnlyAVirtualTableKeeps(t *testing.T) {
	check := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	fs := vfs.NewMem()
	options := Options{FS: fs, Dir: "store", TempDir: "tmp", MemoryBytes: 1 << 20, Logger: slog.New(slog.DiscardHandler)}
	d, err := Open(options)
	check(err)
	const old = "an earlier value"
	for _, pair := range [][2]string{{"m", old}, {"o1", "dropped"}, {"o2", "kept"}} {
		check(d.pebble.Set([]byte(pair[0]), []byte(pair[1]), nil))
	}
	check(d.pebble.Flush())
	check(d.pebble.Excise(context.Background(), pebble.KeyRange{Start: []byte("o1"), End: []byte("o2")}))
	check(d.Close())

	d, err = Open(options)
	check(err)
	check(d.pebble.Set([]byte("m"), []byte("new"), nil), d.EraseOld([]byte("m")))
	kept, closer, err := d.pebble.Get([]byte("o2"))
	check(err)
	if string(kept) != "kept" {
		t.Errorf("another key now has %q", kept)
	}
	check(closer.Close(), d.Close())
	names, err := fs.List("store")
	check(err)
	for _, name := range names {
		f, err := fs.Open(fs.PathJoin("store", name))
		check(err)
		data, err := io.ReadAll(f)
		check(err, f.Close())
		if bytes.Contains(data, []byte(old)) {
			t.Errorf("%s still has the value", name)
		}
	}
}
