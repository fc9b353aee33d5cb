package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage/internal/disk"
)

// A backup is a folder of two files. The label is written last, so a backup
// that has one is whole.
const (
	archiveFile = "data.sst"
	labelFile   = "BACKUP"
	backupLabel = "weir backup, format "
)

// RestoredBlob names the meta blob that Restore adds, so that the engine knows
// that the world outside may be ahead of the folder.
const RestoredBlob = "restored"

// Backup copies the last committed checkpoint into a new or empty folder beneath
// root. Steps and checkpoints go on meanwhile. Any goroutine may call it.
func (s *Store) Backup(ctx context.Context, root *os.Root, dir string) error {
	if err := root.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if entries, err := fs.ReadDir(root.FS(), filepath.ToSlash(filepath.Clean(dir))); err != nil {
		return err
	} else if len(entries) > 0 {
		return sql.Errorf(sql.DuplicateObject, "folder %q is not empty", dir).WithHint("Back up to a new folder.")
	}
	view := s.db.View()
	defer view.Release()
	archive := filepath.Join(dir, archiveFile)
	room := func() error { return s.roomForBackup(filepath.Join(root.Name(), dir)) }
	if err := createFile(root, archive, func(f *os.File) error { return disk.Archive(ctx, view, f, room) }); err != nil {
		return err
	}
	err := createFile(root, filepath.Join(dir, labelFile), func(f *os.File) error {
		_, err := fmt.Fprintf(f, "%s%d\n", backupLabel, FormatVersion)
		return errors.Join(err, f.Sync())
	})
	if err != nil {
		return errors.Join(err, root.Remove(archive))
	}
	return syncUpwards(root, filepath.Clean(dir))
}

// createFile leaves no file behind if fill fails.
func createFile(root *os.Root, path string, fill func(*os.File) error) error {
	f, err := root.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(fill(f), f.Close()); err != nil {
		return errors.Join(err, root.Remove(path))
	}
	return nil
}

// syncUpwards syncs a folder and its parents within root.
func syncUpwards(root *os.Root, dir string) error {
	f, err := root.Open(dir)
	if err != nil {
		return err
	}
	if err := errors.Join(f.Sync(), f.Close()); err != nil || dir == "." {
		return err
	}
	return syncUpwards(root, filepath.Dir(dir))
}

// Restore makes the data folder that options name, which must be new or empty,
// from a backup on the same FS. It verifies every checksum on the way.
func Restore(backup string, options Options) error {
	if err := restore(backup, options.withDefaults()); err != nil {
		return fmt.Errorf("restore %s to %s: %w", backup, options.Dir, err)
	}
	return nil
}

func restore(backup string, o Options) error {
	if version, err := checkLabel(o.FS, o.FS.PathJoin(backup, labelFile), backupLabel); err != nil {
		return err
	} else if version == 0 {
		return fmt.Errorf("there is no file %s: this is not a backup, or it was not finished", labelFile)
	}
	if entries, err := o.FS.List(o.Dir); len(entries) > 0 {
		return errors.New("the data folder is not empty")
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := errors.Join(makeFolder(o.FS, o.Dir), writeAtomically(o.FS, o.Dir, restoringFile, "")); err != nil {
		return err
	}
	err := unarchive(backup, o)
	leftovers := []string{restoringFile}
	if err != nil {
		leftovers = []string{formatFile, storeDir, tempDir, lockFile, restoringFile}
	}
	for _, name := range leftovers {
		err = errors.Join(err, o.FS.RemoveAll(o.FS.PathJoin(o.Dir, name)))
	}
	return errors.Join(err, disk.SyncFolder(o.FS, o.Dir))
}

// unarchive fills a new data folder. It opens no Store, which would take the empty folder to be up to date, whatever the backup's format.
func unarchive(backup string, o Options) error {
	lock, err := lockFolder(o.FS, o.Dir)
	if err != nil {
		return err
	}
	db, err := openDB(o)
	if err != nil {
		return errors.Join(err, lock.Close())
	}
	mark := disk.Changes{{Key: []byte(disk.MetaPrefix + RestoredBlob), Value: []byte{1}}}
	return errors.Join(db.Unarchive(o.FS.PathJoin(backup, archiveFile), mark), db.Close(), lock.Close())
}
