package storage

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// KeyFile is the entry of a data folder that holds the key to its secrets. No backup has it.
const KeyFile = "SECRET_KEY"

// ReadKeyFile returns the text of the key file, which is empty if there is none.
func (f *Folder) ReadKeyFile() (string, error) {
	file, err := f.FS().Open(f.Path(KeyFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	text, err := io.ReadAll(file)
	return string(text), errors.Join(err, file.Close())
}

// WriteKeyFile makes the key file durably, for the process's own user alone.
func (f *Folder) WriteKeyFile(text string) error {
	if !f.options.systemFS {
		return writeAtomically(f.FS(), f.options.Dir, KeyFile, text)
	}
	file, err := os.OpenFile(f.Path(KeyFile)+unfinished, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return finishFile(f.FS(), f.options.Dir, KeyFile, file, text)
}
