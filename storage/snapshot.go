package storage

import (
	"bytes"
	"fmt"

	"github.com/RaduBerinde/btreemap"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/delta"
	"github.com/weirdb/weir/storage/internal/disk"
)

// A Snapshot is all relations at one step boundary. It never changes, is safe
// for concurrent use, and is reference-counted.
type Snapshot struct {
	view *disk.View
	// spills shows the relations' spills. It is view if they have none.
	spills   *disk.View
	versions *btreemap.BTreeMap[changelog.RelationID, *version]
}

// Snapshot returns the relations as they are now, with one reference. It costs
// in proportion to those that have changed.
//
// It is also the store's moment to unpin what a checkpoint has committed and to
// evict, so call it after every step, and after a commit when there is no step.
func (s *Store) Snapshot() *Snapshot {
	s.settle()
	s.publish()
	s.mirrors.Lock()
	s.pool.Trim()
	s.mirrors.Unlock()
	snapshot := &Snapshot{view: s.view.Retain(), versions: s.versions.Clone()}
	if s.relationSpills.Load() > 0 {
		snapshot.spills = s.db.View()
	} else {
		snapshot.spills = s.view.Retain()
	}
	return snapshot
}

// Latest returns the relations as they are now, without a reference. It takes a new snapshot only if they
// have changed, or after Outdate. The result is valid until the next call that does.
func (s *Store) Latest() *Snapshot {
	if s.latest != nil && len(s.changed) > 0 {
		s.Outdate()
	}
	if s.latest == nil {
		s.latest = s.Snapshot()
	}
	return s.latest
}

// Outdate makes the next call of Latest take a snapshot, and so unpin and evict.
func (s *Store) Outdate() {
	if s.latest != nil {
		s.latest.Release()
		s.latest = nil
	}
}

func (s *Store) publish() {
	if len(s.changed) > 0 {
		s.Outdate()
	}
	for _, r := range s.changed {
		if s.relations[r.current.id] == r {
			r.publish()
			s.uncut[r] = struct{}{}
		}
	}
	clear(s.changed)
	s.changed = s.changed[:0]
}

// Retain adds a reference.
func (s *Snapshot) Retain() {
	s.view.Retain()
	s.spills.Retain()
}

// Disk returns a snapshot that shares s's references to the disk, and has no relations. Through it
// they can be released without keeping the rows in memory alive.
func (s *Snapshot) Disk() Snapshot { return Snapshot{view: s.view, spills: s.spills} }

// Release drops a reference. The last one frees the disk space that only the snapshot held.
func (s *Snapshot) Release() {
	s.view.Release()
	s.spills.Release()
}

func (s *Snapshot) version(id changelog.RelationID) (*version, error) {
	_, v, ok := s.versions.Get(id)
	if !ok {
		return nil, fmt.Errorf("relation %d is not in the snapshot", id)
	}
	return v, nil
}

// Count returns the sum of a relation's weights, or zero if there is no such relation.
func (s *Snapshot) Count(id changelog.RelationID) int64 {
	if _, v, ok := s.versions.Get(id); ok {
		return v.rows
	}
	return 0
}

// Get appends to a batch the rows whose key starts with the given encoded
// columns. The batch's nil columns are skipped.
func (s *Snapshot) Get(id changelog.RelationID, key []byte, into *changelog.Batch) error {
	v, err := s.version(id)
	if err != nil {
		return err
	}
	if v.layout.space() == disk.Segments {
		_, err := s.Scan(id, Scan{}, func(b *changelog.Batch) error {
			into.AppendRange(b, 0, b.Len())
			return nil
		})
		return err
	}
	hi := disk.PrefixEnd(nil, key)
	if v.layout.Unique && v.stored && len(v.spills) == 0 && getChanged(v, key, into) {
		return nil
	}
	items, cursors := s.items(v, key, hi)
	defer closeAll(cursors)
	var buffer []byte
	for {
		item, err := items.Next()
		if item == nil {
			return err
		}
		if item.Weight < 0 {
			return v.neverInserted(item)
		}
		row, err := item.Row(&buffer)
		if err != nil {
			return err
		}
		into.AppendEncoded(row, item.Weight)
	}
}

// getChanged answers from memory for a whole unique key that has changed since the checkpoint.
func getChanged(v *version, key []byte, into *changelog.Batch) (answered bool) {
	changes := delta.Sum(delta.Under(v.runs, key))
	for item, _ := changes.Next(); item != nil && bytes.Equal(item.Key, key); item, _ = changes.Next() {
		answered = true
		if item.Weight > 0 {
			row, _ := item.Row(nil) // Runs in memory need no buffer, and cannot fail.
			into.AppendEncoded(row, item.Weight)
		}
	}
	return answered
}

// items returns a version's rows in [lo, hi), and the cursors to close afterwards.
func (s *Snapshot) items(v *version, lo, hi []byte) (delta.Source, []*disk.Cursor) {
	cursors := s.cursors(v)
	return v.items(cursors, lo, hi), cursors
}

// cursors returns a cursor for each of a version's spills, and then one for its stored rows if it has any.
func (s *Snapshot) cursors(v *version) []*disk.Cursor {
	var cursors []*disk.Cursor
	for _, spill := range v.spills {
		cursors = append(cursors, spill.Cursor(s.spills))
	}
	if v.stored {
		cursors = append(cursors, s.view.Cursor(v.prefix()))
	}
	return cursors
}

// items returns the rows in [lo, hi). It moves the version's cursors, so it ends any earlier use of them.
func (v *version) items(cursors []*disk.Cursor, lo, hi []byte) delta.Source {
	changes := delta.Ranges(v.runs, lo, hi)
	for _, c := range cursors[:len(v.spills)] {
		changes = append(changes, delta.Stored(c, disk.Weighted, lo, hi))
	}
	if !v.stored {
		return delta.Sum(changes)
	}
	stored := delta.Stored(cursors[len(v.spills)], v.layout.space(), lo, hi)
	if len(changes) == 0 {
		return stored
	}
	// Most rows are stored, so those pass through one comparison only.
	return delta.Sum([]delta.Source{stored, delta.Sum(changes)})
}

func closeAll(cursors []*disk.Cursor) {
	for _, c := range cursors {
		c.Close()
	}
}

func (v *version) neverInserted(item *delta.Item) error {
	return fmt.Errorf("relation %d: row %x was retracted but never inserted", v.id, item.Identity())
}
