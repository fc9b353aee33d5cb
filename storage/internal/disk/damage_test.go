package disk

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// viewOfDamagedValue returns a view in which the key "b" of prefix "p" has a value that cannot be read.
// Pebble keeps the older values of a key in blocks of their own, and reads those only when asked for the value.
func viewOfDamagedValue(t *testing.T) *View {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	db, err := Open(Options{
		FS: vfs.Default, Dir: filepath.Join(dir, "db"), TempDir: filepath.Join(dir, "tmp"),
		MemoryBytes: 1 << 20, IngestBytes: 1 << 20, Logger: slog.New(slog.DiscardHandler),
	})
	check(err)
	write := func(changes ...Change) {
		w := new(Write)
		w.Add([]byte("p"), changes)
		check(db.Commit(w))
	}
	old := []byte("the value that the view shows")
	write(Change{Key: []byte("a"), Value: []byte{0}}, Change{Key: []byte("b"), Value: old}, Change{Key: []byte("c"), Value: []byte{0}})
	view := db.View()
	t.Cleanup(func() {
		view.Release()
		check(db.Close())
	})
	write(Change{Key: []byte("b"), Value: []byte("newer")})
	check(pebbleOf(db).Flush())

	tables, err := filepath.Glob(filepath.Join(dir, "db", "*.sst"))
	check(err)
	data, err := os.ReadFile(tables[0])
	check(err)
	file, err := os.OpenFile(tables[0], os.O_WRONLY, 0)
	check(err)
	_, err = file.WriteAt([]byte("X"), int64(bytes.Index(data, old)))
	check(errors.Join(err, file.Close()))
	return view
}

func TestAFailedReadOfALongKeySparesTheNext(t *testing.T) {
	var failing atomic.Bool
	fs := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileReadAt && failing.Load() {
			return syscall.EIO
		}
		return nil
	}))
	m, changes := newLongModel(t, 0, fs, ""), siblings(1)
	m.write(changes)
	view := m.db.View()
	defer view.Release()
	c := view.Cursor(longPrefix)
	defer c.Close()
	for _, fails := range []bool{true, false} {
		failing.Store(fails)
		if _, ok, err := c.Get(changes[0].Key); ok == fails || (err != nil) != fails {
			t.Errorf("with failing reads %t, the key is found %t, with the error %v", fails, ok, err)
		}
	}
}

func TestADamagedValueIsReportedAndNeverRead(t *testing.T) {
	view, prefix, key := viewOfDamagedValue(t), []byte("p"), []byte("b")
	// A scan that stops at the key would not look at Err, so the cursor must not stop there.
	scanTo := func(lo, hi []byte, reverse bool) func() error {
		return func() error {
			c := view.Cursor(prefix)
			defer c.Close()
			for ok := c.Seek(lo, hi, reverse); ok; ok = c.Next() {
				if bytes.Equal(c.Key(), key) {
					return nil
				}
			}
			return c.Err()
		}
	}
	for name, read := range map[string]func() error{
		"Get": func() error {
			_, err := view.Get([]byte("pb"))
			return err
		},
		"Lookup": func() error {
			return view.Lookup(prefix, key, func(value []byte) { t.Errorf("Lookup found %q", value) })
		},
		"Stream": func() error {
			c := view.Cursor(prefix)
			defer c.Close()
			_, err := c.Stream(key).Next()
			return err
		},
		"Seek":           scanTo(key, nil, false),
		"Next":           scanTo(nil, nil, false),
		"Seek backwards": scanTo(nil, []byte("c"), true),
		"Next backwards": scanTo(nil, nil, true),
	} {
		err := read()
		if _, damaged := errors.AsType[*DamageError](err); !damaged {
			t.Errorf("%s gave %v, want a report of damage", name, err)
		}
	}
}
