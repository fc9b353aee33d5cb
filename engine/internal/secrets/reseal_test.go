package secrets

import (
	"errors"
	"log/slog"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/engine/internal/wal"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/journal"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// prepare opens and closes a folder with a key, and returns its keyring.
func prepare(t *testing.T, fs vfs.FS, key string) (ring *catalog.Keyring) {
	quiet := slog.New(slog.DiscardHandler)
	store, err := storage.Open(storage.Options{Dir: "/data", FS: fs, Logger: quiet, Prepare: func(f *storage.Folder) (err error) {
		ring, err = Prepare(f, key, quiet)
		return err
	}})
	check(t, err)
	check(t, store.Close())
	return ring
}

// The key file may be taken away as soon as a start with another key has opened the folder, before any checkpoint.
func TestAChangeOfKeyReachesTheJournal(t *testing.T) {
	const dir = "/data/" + wal.JournalDir
	fs, ignoreSync := vfs.NewMem(), func(changelog.Epoch, error) {}
	old := prepare(t, fs, "")
	const kept, dropped = catalog.FirstID, catalog.FirstID + 1
	before := catalog.New()
	before.Put(&catalog.Object{ID: dropped, Kind: catalog.Secret, Name: "dropped"})
	c := before.Clone()
	c.Remove(dropped)
	c.Put(&catalog.Object{ID: kept, Kind: catalog.Secret, Secret: "hush"})
	j, err := journal.Open(fs, dir, 0, nil, ignoreSync)
	check(t, err)
	for _, e := range []*machine.Entry{{Epoch: 1, Now: 7, Catalog: c}, {Epoch: 2, Now: 8}} {
		j.Append(e.Epoch, func(dst []byte) []byte { return e.AppendTo(dst, before, old) })
	}
	check(t, j.Close())

	prepare(t, fs, "another key")
	check(t, fs.Remove("/data/"+storage.KeyFile))
	ring := prepare(t, fs, "another key")
	var entries []*machine.Entry
	j, err = journal.Open(fs, dir, 0, func(epoch changelog.Epoch, payload []byte) error {
		e, err := machine.DecodeEntry(nil, ring, epoch, payload)
		entries = append(entries, e)
		return err
	}, ignoreSync)
	check(t, err)
	check(t, j.Close())
	if len(entries) != 2 || entries[0].Now != 7 || entries[1].Now != 8 {
		t.Fatalf("the journal has %+v", entries)
	}
	if after := before.Patched(entries[0].Patch); after.Get(kept).Secret != "hush" || after.Get(dropped) != nil {
		t.Errorf("the journal makes the objects %+v", after.Objects)
	}
}
