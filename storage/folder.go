package storage

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirdb/weir/storage/internal/disk"
)

// FormatVersion is the version of everything in a data folder: the key space,
// the key, row and batch encodings, the journal, the catalog and Pebble's files.
// It also rises with the version of plans or of operators' state, so that one
// look at a folder tells whether it can be opened.
const FormatVersion = 2

// The entries of a data folder, beside the journal's.
const (
	formatFile = "FORMAT"
	lockFile   = "LOCK"
	storeDir   = "store"
	tempDir    = "tmp"
	// restoringFile is there from the start of a restore to its end.
	restoringFile = "RESTORING"
)

const formatLabel = "weir data folder, format "

// lockFolder takes the folder for this process, creating it if need be. One of
// another format is left untouched.
func lockFolder(fsys FS, dir string) (io.Closer, error) {
	if _, err := checkFormat(fsys, dir); err != nil {
		return nil, err
	}
	if err := makeFolder(fsys, dir); err != nil {
		return nil, err
	}
	lock, err := fsys.Lock(fsys.PathJoin(dir, lockFile))
	if errors.Is(err, fs.ErrPermission) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("another process is using it: %w", err)
	}
	return lock, nil
}

// checkFormat returns a data folder's version, or zero if dir is not one yet. It fails on one that cannot be read.
func checkFormat(fsys FS, dir string) (int, error) {
	return checkLabel(fsys, fsys.PathJoin(dir, formatFile), formatLabel)
}

// checkLabel returns the version that follows a label in a file, or zero if there is no file. It fails on an unknown one.
func checkLabel(fsys FS, path, label string) (int, error) {
	f, err := fsys.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	text, err := io.ReadAll(io.LimitReader(f, 100))
	if err = errors.Join(err, f.Close()); err != nil {
		return 0, err
	}
	number, labelled := strings.CutPrefix(strings.TrimSpace(string(text)), label)
	version, err := strconv.Atoi(number)
	switch {
	case !labelled || err != nil || version < 1:
		return 0, fmt.Errorf("file %s is damaged, or is not Weir's", path)
	case version > FormatVersion:
		return 0, fmt.Errorf("it has format %d, from a newer Weir; this one reads up to format %d", version, FormatVersion)
	}
	return version, nil
}

// writeFormat marks dir as a data folder.
func writeFormat(fsys FS, dir string) error {
	return writeAtomically(fsys, dir, formatFile, fmt.Sprintf("%s%d\n", formatLabel, FormatVersion))
}

// unfinished ends the name of a file that is being written.
const unfinished = ".new"

func writeAtomically(fsys FS, dir, name, text string) error {
	f, err := fsys.Create(fsys.PathJoin(dir, name)+unfinished, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	return finishFile(fsys, dir, name, f, text)
}

// A newFile is one that is open for writing.
type newFile interface {
	io.WriteCloser
	Sync() error
}

// finishFile fills and closes an unfinished file, and gives it its name durably.
func finishFile(fsys FS, dir, name string, f newFile, text string) error {
	_, err := io.WriteString(f, text)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	path := fsys.PathJoin(dir, name)
	if err := fsys.Rename(path+unfinished, path); err != nil {
		return err
	}
	return disk.SyncFolder(fsys, dir)
}

// makeFolder creates dir and its missing parents durably.
func makeFolder(fsys FS, dir string) error {
	if _, err := fsys.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := fsys.PathDir(dir)
	if err := makeFolder(fsys, parent); err != nil {
		return err
	}
	if err := fsys.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return disk.SyncFolder(fsys, parent)
}
