package storage

import (
	"cmp"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage/internal/disk"
)

// gaugeAge is how long a reading of the free space is used while it is ample.
const gaugeAge = 100 * time.Millisecond

// A spaceGauge remembers the last reading of the free disk space.
type spaceGauge struct {
	mu      sync.Mutex
	ampleAt time.Time
}

// DiskBytes estimates the disk space of an owner's rows, state and log. It leaves
// out small recent checkpoints. Any goroutine may call it.
func (s *Store) DiskBytes(id changelog.RelationID) (int64, error) {
	return s.db.Size(disk.PrefixSpan(disk.OwnerPrefix(uint32(id))))
}

// fits fails with 53000 if the disk could not take the changes since the last
// cut, which a checkpoint writes once more, and as much again. A step that went
// on would fill the disk, and so would its replay. Any goroutine may call it.
//
// own is the caller's part of those changes. Half of the margin goes by that alone,
// so that a view which runs away is refused well before any other that writes.
func (s *Store) fits(own int64) error {
	usage, err := s.options.FS.GetDiskUsage(s.options.Dir)
	changed := s.DirtyBytes() + s.pool.LentBytes() + s.spools.unsealed.Load()
	if needed := changed + (changed+own)/2 + s.committing.Load(); err == nil && needed > int64(usage.AvailBytes) {
		return sql.Errorf(sql.InsufficientResources, "the changes of one step do not fit on the disk that holds %s", s.options.Dir)
	}
	return nil
}

// Room fails with 53100 while the disk has less free space than the reserve,
// counting the changes that are still to be written. New input should then
// wait, which leaves the reserve to the journal, checkpoints and compactions.
// Any goroutine may call it, as often as it likes.
func (s *Store) Room() error {
	g := &s.space
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.ampleAt) < gaugeAge {
		return nil
	}
	usage, err := s.options.FS.GetDiskUsage(s.options.Dir)
	if err != nil {
		// Some file systems cannot tell. A write will find out.
		g.ampleAt = time.Now()
		return nil
	}
	reserve := s.reserve(usage)
	free := int64(usage.AvailBytes) - s.DirtyBytes() - s.committing.Load()
	if free < reserve {
		return sql.Errorf(sql.DiskFull, "the disk that holds %s is nearly full", s.options.Dir).
			WithDetail("%d MiB are free, and %d MiB are kept in reserve.", max(free, 0)>>20, reserve>>20).
			WithHint("Free some space, or drop a table or view. Work resumes by itself.")
	}
	if free > reserve+1<<30 {
		g.ampleAt = time.Now()
	}
	return nil
}

func (s *Store) reserve(usage vfs.DiskUsage) int64 {
	return cmp.Or(s.options.ReserveBytes, min(int64(usage.TotalBytes/10), 1<<30))
}

// roomForBackup keeps the reserve on a backup's disk, which may be the data folder's.
func (s *Store) roomForBackup(dir string) error {
	if usage, err := vfs.Default.GetDiskUsage(dir); err == nil && int64(usage.AvailBytes) < s.reserve(usage) {
		return sql.Errorf(sql.DiskFull, "the disk that holds the backup is nearly full").WithDetail("%d MiB are kept in reserve.", s.reserve(usage)>>20)
	}
	return nil
}
