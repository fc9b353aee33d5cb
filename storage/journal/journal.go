// Package journal makes each step's input durable between checkpoints.
//
// It has files of its own because a sync of Pebble's log would wait behind a
// checkpoint's write.
package journal

import (
	"errors"
	"fmt"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirdb/weir/changelog"
)

const (
	segmentName = "%016d.journal"
	// segmentBytes is the size past which a new segment starts. Space is given
	// back a segment at a time.
	segmentBytes = 8 << 20
	// queueBytes is how much may wait for the disk before Append does too.
	queueBytes = 8 << 20
	// minZeros and maxZeros bound how far a segment is filled with zeros ahead of its frames.
	minZeros, maxZeros = 4 << 10, 256 << 10
)

// A Journal appends records and syncs them in the background, as many to a
// sync as arrived during the one before.
type Journal struct {
	fs      vfs.FS
	dir     string
	synced  func(changelog.Epoch, error)
	stopped chan struct{}

	mu       sync.Mutex
	changed  sync.Cond
	frame    []byte // records that wait, after room for a header
	appended changelog.Epoch
	closed   []segment // segments that are no longer written
	closing  bool
	err      error

	// The writing goroutine owns these.
	file   vfs.File
	number uint64
	// size is that of the frames in file, and length is that with the zeros after them.
	size, length int
}

type segment struct {
	path string
	last changelog.Epoch // no record in it is later
}

// Open replays the records in dir that follow the given epoch, which must be
// consecutive, and returns a journal that goes on after them. From then on
// synced is told each epoch that becomes durable, or the error that stopped
// the journal.
func Open(fs vfs.FS, dir string, after changelog.Epoch, apply Replayer, synced func(changelog.Epoch, error)) (*Journal, error) {
	j := &Journal{fs: fs, dir: dir, synced: synced, stopped: make(chan struct{}), frame: make([]byte, frameHeaderSize)}
	j.changed.L = &j.mu
	if err := fs.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := errors.Join(syncDir(fs, fs.PathDir(dir)), syncDir(fs, dir)); err != nil {
		return nil, err
	}
	if err := j.replay(after, apply); err != nil {
		return nil, err
	}
	go j.run()
	return j, nil
}

// Append adds the record that encode appends to its argument. Epochs may be
// left out only if a committed checkpoint covers them.
func (j *Journal) Append(epoch changelog.Epoch, encode func(dst []byte) []byte) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for len(j.frame) > queueBytes && j.err == nil {
		j.changed.Wait()
	}
	if j.err == nil {
		j.frame, j.appended = appendRecord(j.frame, epoch, encode), epoch
		j.changed.Broadcast()
	}
}

// Trim removes the segments that a checkpoint at the given epoch has made needless.
func (j *Journal) Trim(through changelog.Epoch) error {
	j.mu.Lock()
	n := 0
	for n < len(j.closed) && j.closed[n].last <= through {
		n++
	}
	needless := j.closed[:n]
	j.closed = j.closed[n:]
	j.mu.Unlock()
	for _, s := range needless {
		if err := j.fs.Remove(s.path); err != nil {
			return err
		}
	}
	return nil
}

// Close syncs what has been appended and stops the journal.
func (j *Journal) Close() error {
	j.mu.Lock()
	j.closing = true
	j.changed.Broadcast()
	j.mu.Unlock()
	<-j.stopped
	if j.file == nil {
		return j.err
	}
	return errors.Join(j.err, j.file.Close())
}

func (j *Journal) run() {
	defer close(j.stopped)
	spare := make([]byte, frameHeaderSize)
	for {
		frame, epoch := j.take(spare)
		if frame == nil {
			return
		}
		if err := j.write(frame, epoch); err != nil {
			err = fmt.Errorf("write journal: %w", err)
			j.mu.Lock()
			j.err = err
			j.changed.Broadcast()
			j.mu.Unlock()
			j.synced(0, err)
			return
		}
		if spare = frame[:frameHeaderSize]; cap(spare) > 2*queueBytes {
			spare = make([]byte, frameHeaderSize)
		}
	}
}

// take waits for records and swaps their frame for spare. It returns nil at the end.
func (j *Journal) take(spare []byte) (frame []byte, last changelog.Epoch) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for len(j.frame) == frameHeaderSize {
		if j.closing {
			return nil, 0
		}
		j.changed.Wait()
	}
	frame, j.frame = j.frame, spare
	j.changed.Broadcast()
	return frame, j.appended
}

func (j *Journal) write(frame []byte, last changelog.Epoch) error {
	if j.file == nil {
		if err := j.startSegment(); err != nil {
			return err
		}
	}
	sealFrame(frame, j.size)
	if _, err := j.file.WriteAt(frame, int64(j.size)); err != nil {
		return err
	}
	if err := j.makeRoom(len(frame)); err != nil {
		return err
	}
	if err := j.file.SyncData(); err != nil {
		return err
	}
	j.synced(last, nil)
	if j.size += len(frame); j.size < segmentBytes {
		return nil
	}
	full := j.file
	j.file = nil
	j.mu.Lock()
	j.closed = append(j.closed, segment{j.path(), last})
	j.mu.Unlock()
	return full.Close()
}

var zeros [maxZeros]byte

// makeRoom follows a small frame that has lengthened the file with zeros, for
// the next ones to overwrite. A sync is much quicker if the file's length and
// blocks stay as they are, since the file system has nothing of its own to commit.
func (j *Journal) makeRoom(frame int) error {
	end := j.size + frame
	if end <= j.length || frame > maxZeros/8 {
		return nil
	}
	j.length = end + min(max(end, minZeros), maxZeros)
	_, err := j.file.WriteAt(zeros[:j.length-end], int64(end))
	return err
}

func (j *Journal) startSegment() error {
	j.number, j.size, j.length = j.number+1, 0, 0
	file, err := j.fs.Create(j.path(), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	j.file = file
	return syncDir(j.fs, j.dir)
}

func (j *Journal) path() string { return segmentPath(j.fs, j.dir, j.number) }

func syncDir(fs vfs.FS, path string) error {
	dir, err := fs.OpenDir(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
