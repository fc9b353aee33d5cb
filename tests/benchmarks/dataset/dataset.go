// Package dataset keeps the inputs that benchmarks generate, so that each is made only once.
package dataset

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Cached is Ensure for a folder under the user's cache folder, whose path it returns.
func Cached(name string, fill func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "weir", name)
	return dir, Ensure(dir, fill)
}

// Ensure makes a folder unless it exists. It has fill write to an empty folder, which it
// then renames, so that neither a later run nor another process sees half of the files.
func Ensure(dir string, fill func(dir string) error) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return err
	}
	unfinished, err := os.MkdirTemp(filepath.Dir(dir), "unfinished")
	if err != nil {
		return err
	}
	defer os.RemoveAll(unfinished)
	if err := fill(unfinished); err != nil {
		return err
	}
	if err := os.Rename(unfinished, dir); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil // Another process has made the same files meanwhile.
}
