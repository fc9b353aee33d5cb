package storage

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/weirdb/weir/storage/internal/delta"
	"github.com/weirdb/weir/storage/internal/disk"
)

// relieve spills the changes since the last cut if too much is dirty. The
// other workers wait meanwhile, or they would fill the memory that it frees.
func (r *Relation) relieve() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case !r.tab.mustSpill():
		return nil
	case r.current.layout.space() == disk.Segments:
		return r.spillSegments()
	default:
		return r.spillRuns()
	}
}

func (r *Relation) newSpill() *disk.Spill {
	r.store.relationSpills.Add(1)
	return r.store.db.NewSpill()
}

func (r *Relation) discard(spills ...*disk.Spill) {
	for _, s := range spills {
		if s != nil {
			r.store.relationSpills.Add(-1)
			s.Discard()
		}
	}
}

func (r *Relation) spillSegments() error {
	if r.spill == nil {
		r.spill = r.newSpill()
	}
	r.current.segments = slices.Clone(r.current.segments)
	freed, err := spillChunks(r.spill, r.current.segments[len(r.frozen.segments):])
	r.tab.add(-freed, freed)
	return err
}

func (r *Relation) spillRuns() error {
	v := &r.current
	runs := slices.Concat(v.runs[len(r.frozen.runs):], r.fresh)
	if len(runs) == 0 {
		return nil // other workers are merging them all
	}
	spill, size := r.newSpill(), sizeOf(runs)
	if err := spill.Add(delta.WeightedChanges(delta.Sum(delta.Ranges(runs, nil, nil)), nil), size); err != nil {
		r.discard(spill)
		return fmt.Errorf("spill rows: %w", err)
	}
	r.bypassed = r.bypassed || len(r.fresh) > 0
	v.runs, v.spills, r.fresh = r.frozen.runs, append(slices.Clip(v.spills), spill), nil
	r.tab.add(-size, size)
	return nil
}

func (r *Relation) freeze(w *disk.Write) {
	size := r.tab.clear()
	if size == 0 {
		return
	}
	v := r.current
	r.frozen, r.pending = v, true
	r.spill, r.frozenSpill = nil, r.spill
	r.adopted, r.frozenAdopted = nil, r.adopted
	w.Bytes += size
	count := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(v.rows)), v.serial)
	w.Add(disk.Count.Prefix(uint32(v.id)), disk.Changes{{Value: count}})
	if v.layout.space() == disk.Segments {
		addChunks(w, v.prefix(), v.segments)
		return
	}
	sources := delta.Ranges(v.runs, nil, nil)
	for _, spill := range v.spills {
		sources = append(sources, delta.Stored(w.Spilled(spill), disk.Weighted, nil, nil))
	}
	var changes disk.Stream
	switch {
	case v.layout.Unique:
		changes = delta.UniqueChanges(delta.Sum(sources))
	case v.stored:
		stored := r.store.view.Cursor(v.prefix())
		w.Cleanups = append(w.Cleanups, stored.Close)
		changes = delta.WeightedChanges(delta.Sum(sources), stored)
	default:
		changes = delta.WeightedChanges(delta.Sum(sources), nil)
	}
	w.Sections = append(w.Sections, disk.Section{
		Prefix: v.prefix(), Open: func() disk.Stream { return changes },
		// Half of the bytes of a key with no row are what Pebble adds to it, which is nearly the same for all.
		Compressed: v.layout.KeysAlone && size >= ownFileBytes,
	})
}

// ownFileBytes is the size from which a relation's or log's part of a checkpoint is worth a file of its own.
const ownFileBytes = 1 << 20

func (r *Relation) settle() {
	if !r.pending {
		return
	}
	v := &r.current
	v.stored, v.cached = r.frozen.rows != 0, r.frozen.nextGeneration(v.cached)
	v.runs = slices.Clone(v.runs[len(r.frozen.runs):])
	v.spills = v.spills[len(r.frozen.spills):]
	v.segments = slices.Clone(v.segments[len(r.frozen.segments):])
	r.discard(r.frozen.spills...)
	r.discard(r.frozenSpill)
	r.releaseSpools(r.frozenAdopted)
	r.frozenAdopted = nil
	r.frozen, r.frozenSpill, r.pending = version{}, nil, false
	r.publish()
}

// release frees a relation that has been dropped.
func (r *Relation) release() {
	r.mirror.close()
	r.tab.clear()
	r.current.cached.Forget()
	r.discard(r.current.spills...)
	r.discard(r.spill, r.frozenSpill)
	r.releaseSpools(slices.Concat(r.adopted, r.frozenAdopted))
}

// Adopt is Apply for the changes in a spool of the relation's layout. It reads and copies none of them.
// The spool takes no more, and the caller keeps its reference.
func (r *Relation) Adopt(s *Spool) error {
	if err := r.current.layout.admits(s.Layout); err != nil {
		return fmt.Errorf("write relation %d: %w", r.current.id, err)
	}
	r.mu.Lock()
	v := &r.current
	r.grow(s.Rows, s.memory)
	r.fresh = append(r.fresh, s.runs...)
	for _, c := range s.chunks {
		c.key = binary.BigEndian.AppendUint64(nil, v.serial)
		v.segments, v.serial = append(v.segments, c), v.serial+1
	}
	if len(s.parts) > 0 {
		r.bypassed = true
		s.Retain()
		r.adopted = append(r.adopted, s)
		r.store.relationSpills.Add(1)
		r.tab.add(0, s.Bytes-s.memory)
	}
	if v.layout.space() != disk.Segments {
		v.spills = append(slices.Clip(v.spills), s.parts...)
		r.store.relationSpills.Add(int64(len(s.parts)))
	}
	r.mu.Unlock()
	return r.relieve()
}

func (r *Relation) releaseSpools(spools []*Spool) {
	for _, s := range spools {
		r.store.relationSpills.Add(-1)
		s.Release()
	}
}
