package storage

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/delta"
	"github.com/weirdb/weir/storage/internal/disk"
	"github.com/weirdb/weir/storage/internal/keysort"
	"github.com/weirdb/weir/storage/internal/state"
)

// Find is Get for a key that has all its columns. Where keys are unique it
// merges nothing, and the filters of the runs and of the stored files spare it most reads.
func (s *Snapshot) Find(id changelog.RelationID, key []byte, into *changelog.Batch) error {
	v, err := s.version(id)
	if err != nil {
		return err
	}
	if !v.layout.Unique {
		return s.Get(id, key, into)
	}
	reader := s.newKeyReader(v, 1)
	defer reader.close()
	return reader.read(key, func(row []byte) { into.AppendEncoded(row, 1) })
}

// A Finder looks up the rows of one relation by whole keys, many at a time. It is safe for concurrent use.
type Finder struct {
	snapshot *Snapshot
	version  *version
	// mirror, unless nil, has some of the rows.
	mirror *state.Mirror
}

// Finder returns the finder of a relation that has a key. It is valid for as long as the snapshot is.
func (s *Snapshot) Finder(id changelog.RelationID) (*Finder, error) {
	v, err := s.version(id)
	if err != nil {
		return nil, err
	}
	return &Finder{snapshot: s, version: v}, nil
}

// Finder is that of the latest snapshot. It is valid until a relation next changes, and the store must not be used
// while it searches. If the relation's keys are unique, the cache keeps the rows that are written from now on.
func (s *Store) Finder(id changelog.RelationID) (*Finder, error) {
	f, err := s.Latest().Finder(id)
	if err == nil && f.version.layout.Unique {
		f.mirror = s.relations[id].mirror.open(f.version.rows == 0)
	}
	return f, err
}

// Find gives found the row of each of n keys that has one, in no order. If a key has several, that is the first.
// A row is as changelog.AppendRow wrote it, and valid only during the call.
func (f *Finder) Find(n int, key func(i int) []byte, found func(i int, row []byte)) error {
	var missing []keysort.Item
	miss := func(i int) { missing = append(missing, keysort.Item{Ref: uint64(i)}) }
	switch {
	case f.version.rows == 0:
	case f.mirror != nil:
		f.mirror.Find(n, key, found, miss)
	default:
		for i := range n {
			miss(i)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	// In the order of their keys, neighbours share the work of finding a file and reading a block.
	keysort.Sort(missing, func(i uint64) []byte { return key(int(i)) })
	reader := f.snapshot.newKeyReader(f.version, len(missing))
	defer reader.close()
	for _, item := range missing {
		i := int(item.Ref)
		if err := reader.read(key(i), func(row []byte) { found(i, row) }); err != nil {
			return err
		}
	}
	return nil
}

// fewKeys is the number of lookups below which a cursor of their own would cost more than it saves.
const fewKeys = 16

// A keyReader reads a version's rows by whole keys, through the same cursors.
type keyReader struct {
	version *version
	view    *disk.View
	// stored is nil if the view has no rows, or if its own lookups are used.
	stored *disk.Cursor
	spills []*disk.Cursor
	// end and row are buffers.
	end, row []byte
}

func (s *Snapshot) newKeyReader(v *version, keys int) keyReader {
	r := keyReader{version: v, view: s.view}
	if v.stored && (keys >= fewKeys || !v.layout.Unique) {
		r.stored = s.view.Cursor(v.prefix())
	}
	for _, spill := range v.spills {
		r.spills = append(r.spills, spill.Cursor(s.spills))
	}
	return r
}

func (r *keyReader) close() {
	if r.stored != nil {
		r.stored.Close()
	}
	closeAll(r.spills)
}

// read gives found the first row of a key, if it has one.
func (r *keyReader) read(key []byte, found func(row []byte)) error {
	v := r.version
	changed, err := r.readItems(r.items(key), found)
	switch {
	case changed || err != nil || !v.stored || !v.layout.Unique:
		return err
	case r.stored == nil:
		return r.view.Lookup(v.prefix(), key, found)
	}
	row, ok, err := r.stored.Get(key)
	if ok {
		found(row)
	}
	return err
}

// items returns the sources of a key's items. Those of a unique key leave out the stored row, since any change replaces that.
func (r *keyReader) items(key []byte) []delta.Source {
	sources := delta.Under(r.version.runs, key)
	weighted := r.spills
	if r.stored != nil && !r.version.layout.Unique {
		weighted = append(weighted, r.stored)
	}
	for _, c := range weighted {
		r.end = disk.PrefixEnd(r.end, key)
		sources = append(sources, delta.Stored(c, disk.Weighted, key, r.end))
	}
	return sources
}

// readItems gives found the first row that the sum of some sources has, and reports whether that sum has any item.
func (r *keyReader) readItems(sources []delta.Source, found func(row []byte)) (some bool, _ error) {
	if len(sources) == 0 {
		return false, nil
	}
	items := delta.Sum(sources)
	for {
		item, err := items.Next()
		if item == nil {
			return some, err
		}
		some = true
		if item.Weight > 0 {
			row, err := item.Row(&r.row)
			if err == nil {
				found(row)
			}
			return true, err
		}
	}
}
