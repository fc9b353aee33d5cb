package storage

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/delta"
	"github.com/weirdb/weir/storage/internal/disk"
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

// startingWith returns the items whose keys start with some columns. The reader must have been made for at least fewKeys, and then serves nothing else.
func (r *keyReader) startingWith(prefix []byte) delta.Source {
	r.end = disk.PrefixEnd(r.end, prefix)
	sources := delta.StartingWith(r.version.runs, prefix)
	for _, c := range r.spills {
		sources = append(sources, delta.Stored(c, disk.Weighted, prefix, r.end))
	}
	if r.stored != nil {
		sources = append(sources, delta.Stored(r.stored, r.version.layout.space(), prefix, r.end))
	}
	return delta.Sum(sources)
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
