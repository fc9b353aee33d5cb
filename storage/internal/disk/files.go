package disk

import (
	"errors"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	// descriptorWait is how long a file may wait for a descriptor, and descriptorPause the time between tries.
	descriptorWait  = time.Minute
	descriptorPause = 5 * time.Millisecond
)

// WaitForDescriptors returns fs, in which opening a file waits while the process has no descriptor left.
// The store keeps within its share of them, but a burst of work elsewhere may not, and a write that fails stops the server.
func WaitForDescriptors(fs vfs.FS) vfs.FS { return waitingFS{fs} }

type waitingFS struct{ vfs.FS }

func withDescriptor[T any](open func() (T, error)) (T, error) {
	for waited := time.Duration(0); ; waited += descriptorPause {
		opened, err := open()
		exhausted := errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
		if !exhausted || waited >= descriptorWait {
			return opened, err
		}
		time.Sleep(descriptorPause)
	}
}

func (fs waitingFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return withDescriptor(func() (vfs.File, error) { return fs.FS.Create(name, category) })
}

func (fs waitingFS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	return withDescriptor(func() (vfs.File, error) { return fs.FS.Open(name, options...) })
}

func (fs waitingFS) OpenReadWrite(name string, category vfs.DiskWriteCategory, options ...vfs.OpenOption) (vfs.File, error) {
	return withDescriptor(func() (vfs.File, error) { return fs.FS.OpenReadWrite(name, category, options...) })
}

func (fs waitingFS) OpenDir(name string) (vfs.File, error) {
	return withDescriptor(func() (vfs.File, error) { return fs.FS.OpenDir(name) })
}

func (fs waitingFS) List(dir string) ([]string, error) {
	return withDescriptor(func() ([]string, error) { return fs.FS.List(dir) })
}

// ReuseForWrite renames before it opens, so it cannot be tried again as a whole.
func (fs waitingFS) ReuseForWrite(oldName, newName string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if err := fs.Rename(oldName, newName); err != nil {
		return nil, err
	}
	return fs.OpenReadWrite(newName, category)
}

func (fs waitingFS) Unwrap() vfs.FS { return fs.FS }
