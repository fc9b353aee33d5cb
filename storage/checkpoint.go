package storage

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/disk"
)

// A Checkpoint is all changes up to one step boundary, on their way to disk.
type Checkpoint struct {
	db      *disk.DB
	write   *disk.Write
	dropped []changelog.RelationID
	// relations lists those that have changes in it.
	relations []*Relation
	// view is set by a successful commit.
	view atomic.Pointer[disk.View]
}

// Cut sets aside the changes since the last cut, with the given meta blobs; a
// nil blob is deleted and one that is not named stays. It does no I/O. Steps
// may go on at once, but the next Cut must wait for this one's Commit to succeed.
func (s *Store) Cut(meta map[string][]byte) *Checkpoint {
	if s.settle(); s.last != nil {
		return &Checkpoint{}
	}
	s.publish()
	w := new(disk.Write)
	s.last = &Checkpoint{db: s.db, write: w, dropped: s.dropped}
	s.dropped = nil
	for _, id := range s.last.dropped {
		w.Deletes = append(w.Deletes, disk.PrefixSpan(disk.OwnerPrefix(uint32(id))))
	}
	addMeta(w, s.freezeSpools(w, meta))
	s.committingSpilled.Store(s.spilled.Load())
	s.mirrors.Lock()
	s.pool.Freeze(w)
	s.mirrors.Unlock()
	for r := range s.uncut {
		r.freeze(w)
		s.last.relations = append(s.last.relations, r)
	}
	s.uncut = map[*Relation]struct{}{}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.logs {
		l.freeze(w)
	}
	s.committing.Store(w.Bytes)
	return s.last
}

// addMeta has a write store some blobs, and delete those that are nil.
func addMeta(w *disk.Write, meta map[string][]byte) {
	var blobs disk.Changes
	for _, name := range slices.Sorted(maps.Keys(meta)) {
		blob := disk.Change{Key: []byte(name), Value: meta[name]}
		if blob.Value == nil {
			blob.Op = disk.Delete
		}
		blobs = append(blobs, blob)
	}
	w.Add([]byte(disk.MetaPrefix), blobs)
}

// Commit writes the checkpoint atomically and syncs it. Any goroutine may call
// it, once. After a failure the disk holds this checkpoint or the one before,
// and the store takes no other until it is opened again.
//
// The memory of the changes is unpinned by the next Snapshot or Cut.
func (c *Checkpoint) Commit() error {
	w := c.write
	if w == nil {
		return errors.New("commit checkpoint: the one before it has not been committed")
	}
	c.write = nil
	if err := c.db.Commit(w); err != nil {
		return fmt.Errorf("commit checkpoint: %w", err)
	}
	c.view.Store(c.db.View())
	return nil
}

// settle moves all readers to the last checkpoint, if that has been committed.
// Until then they pair the older view with the frozen changes, so that no
// change is seen twice.
func (s *Store) settle() {
	if s.last == nil {
		return
	}
	view := s.last.view.Load()
	if view == nil {
		return
	}
	frozen := s.last.relations
	s.last = nil
	s.committing.Store(0)
	s.committingSpilled.Store(0)
	s.Outdate()
	s.mirrors.Lock()
	s.pool.Settle(view)
	s.mirrors.Unlock()
	for _, r := range frozen {
		if s.relations[r.current.id] == r {
			r.settle()
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.view.Release()
	s.view = view
	for id, l := range s.logs {
		l.settle()
		if l.placeholder && !s.dropping(id) {
			delete(s.logs, id)
		}
	}
}
