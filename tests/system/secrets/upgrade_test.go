package secrets_test

import (
	"archive/zip"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/storage/simdisk"
	"github.com/weirdb/weir/tests/rig/server"
)

// unpackFormat1 returns a folder with what a server of format 1 left when it was killed: "data", and "files/backup".
//
// The view total sums the table t, which got 1 before the backup and 2 after it. Nothing reads the sources, which are:
//
//	dropped     had cat's password, and is only in old tables of Pebble's
//	stored      has ann's password, and is in the checkpoint
//	registered  has a password in its registry's URL, which an ALTER has also left in its definition
//	latest      has bob's password, and is only in Pebble's log
func unpackFormat1(t *testing.T) string {
	archive, err := zip.OpenReader("testdata/format-1.zip")
	must(t, err)
	dir := t.TempDir()
	must(t, errors.Join(os.CopyFS(dir, archive), archive.Close()))
	return dir
}

// wantPasswordWorks has a source log in to the site's broker.
func (s *site) wantPasswordWorks(source string) {
	s.t.Helper()
	s.Exec("ALTER SOURCE " + source + " SET (properties.bootstrap.server = '" + s.broker + "')")
}

func TestAFolderOfFormat1IsLeftWithNoPassword(t *testing.T) {
	dir := unpackFormat1(t)
	data := filepath.Join(dir, "data")
	before := secretsIn(t, data)
	for _, want := range []string{".sst hush-cat-W9m", ".sst " + annPassword, ".log hush-url-K2p", ".log " + bobPassword} {
		if !slices.Contains(before, want) {
			t.Fatalf("the fixture has %q, and not %q", before, want)
		}
	}
	s := start(t, engine.Options{Dir: data})
	s.want("TABLE total", "3")
	// The folder is clean as soon as it has opened, and not only after a stop.
	opened := t.TempDir()
	must(t, os.CopyFS(opened, os.DirFS(data)))
	s.wantPasswordWorks("stored")
	s.wantPasswordWorks("latest")
	s.Exec("BACKUP TO 'after'")
	must(t, s.Stop())
	wantNoSecretIn(t, opened, data, s.Options.Files)
}

func TestABackupOfFormat1IsLeftWithNoPassword(t *testing.T) {
	dir := unpackFormat1(t)
	data := filepath.Join(dir, "restored")
	must(t, engine.Restore(filepath.Join(dir, "files", "backup"), data, nil))
	if len(secretsIn(t, data)) == 0 {
		t.Fatal("the backup has no password")
	}
	s := start(t, engine.Options{Dir: data})
	s.want("TABLE total", "1")
	s.wantPasswordWorks("stored")
	must(t, s.Stop())
	wantNoSecretIn(t, data)
}

func TestAnUpgradeSurvivesALossOfPower(t *testing.T) {
	dir, s := unpackFormat1(t), start(t, engine.Options{})
	for writes := 1; ; writes += 5 {
		disk := simdisk.New(uint64(writes))
		_, err := vfs.Clone(vfs.Default, disk, filepath.Join(dir, "data"), "/data", vfs.CloneSync)
		must(t, err)
		root, err := disk.OpenDir("/")
		must(t, err)
		must(t, errors.Join(root.Sync(), root.Close()))
		disk.LosePowerAt(writes)
		first := server.Start(t, engine.Options{Dir: "/data", FS: disk})
		cutShort, survivor := disk.LostPower(), disk.Crash()
		must(t, first.Stop())

		s.Options.Dir, s.Options.FS = "/data", survivor
		s.Restart()
		s.want("TABLE total", "3")
		s.wantPasswordWorks("stored")
		s.wantPasswordWorks("latest")
		must(t, s.Stop())
		after := filepath.Join(t.TempDir(), "data")
		_, err = vfs.Clone(survivor, vfs.Default, "/data", after)
		must(t, err)
		wantNoSecretIn(t, after)
		if !cutShort {
			return
		}
	}
}
