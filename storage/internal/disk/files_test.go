package disk

import (
	"errors"
	"log/slog"
	"os"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

func TestCommitsOutlastAShortageOfDescriptors(t *testing.T) {
	var opens atomic.Int64
	short := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		opening := op.Kind == errorfs.OpCreate || op.Kind == errorfs.OpOpen || op.Kind == errorfs.OpOpenDir || op.Kind == errorfs.OpList
		if opening && opens.Add(1)%3 != 0 {
			return &os.PathError{Op: "open", Path: op.Path, Err: syscall.EMFILE}
		}
		return nil
	}))
	db, err := Open(Options{FS: WaitForDescriptors(short), Dir: "db", TempDir: "tmp", MemoryBytes: 1 << 20, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	w := new(Write)
	w.Add([]byte("p"), Changes{{Key: []byte("k"), Value: []byte("v")}})
	commitErr := db.Commit(w)
	view := db.View()
	value, readErr := view.Get([]byte("pk"))
	view.Release()
	if err := errors.Join(commitErr, readErr, db.Close()); err != nil || string(value) != "v" {
		t.Errorf("read %q: %v", value, err)
	}
}
