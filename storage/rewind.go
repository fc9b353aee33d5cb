package storage

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/delta"
	"github.com/weirdb/weir/storage/internal/disk"
)

// A Rewind holds a relation's latest changes by key, so that a finder can give the rows from before them.
// The relation's keys are unique. Like a spool, it moves to the disk if it is large.
//
// The changes may leave out columns, if all leave out the same ones. Only the others can then be trusted in a row that is found.
type Rewind struct {
	changes *Spool
	// view, unless nil, shows those that are on disk.
	view *disk.View
}

// NewRewind returns an empty rewind of the finder's relation, for the caller to close.
func (f *Finder) NewRewind() *Rewind {
	changes := f.version.relation.store.NewSpool(f.version.layout)
	changes.fleeting = true
	return &Rewind{changes: changes}
}

// Add adds changes, in any order. Their opposites take them out again. It ends the use of each finder that has the rewind.
func (r *Rewind) Add(ctx context.Context, batches []*changelog.Batch) error {
	r.closeView()
	if err := r.changes.AddAll(batches); err != nil {
		return err
	}
	return cmp.Or(context.Cause(ctx), r.changes.compact(ctx))
}

// Bytes returns about the size of all that has been added, whether or not it has cancelled.
func (r *Rewind) Bytes() int64 { return r.changes.Bytes }

func (r *Rewind) closeView() {
	if r.view != nil {
		r.view.Release()
		r.view = nil
	}
}

// Close frees the rewind.
func (r *Rewind) Close() {
	r.closeView()
	r.changes.Release()
}

// Before returns a finder of the rows as they were before some changes, which are the last that f has.
func (f Finder) Before(r *Rewind) *Finder {
	if r.view == nil && r.changes.Spilled() {
		r.view = r.changes.store.db.View()
	}
	if r.changes.Changes > 0 {
		f.later = append(slices.Clip(f.later), r)
	}
	return &f
}

// A rewindReader reads the sum of some rewinds.
type rewindReader struct {
	each []keyReader
	// key and row are buffers.
	key, row []byte
}

func readRewinds(rewinds []*Rewind) (r rewindReader) {
	for _, w := range rewinds {
		changes := &version{layout: w.changes.Layout, runs: w.changes.runs, spills: w.changes.parts}
		r.each = append(r.each, (&Snapshot{spills: w.view}).newKeyReader(changes, fewKeys))
	}
	return r
}

func (r *rewindReader) close() {
	for i := range r.each {
		r.each[i].close()
	}
}

// under returns the sources of one whole key's changes.
func (r *rewindReader) under(key []byte) (sources []delta.Source) {
	for i := range r.each {
		sources = append(sources, r.each[i].items(key)...)
	}
	return sources
}

// merge gives the former rows of the changed keys that start with a prefix, each after the present rows below it.
func (r *rewindReader) merge(prefix []byte, present *rowStream, give func(key, row []byte) error) error {
	var sources []delta.Source
	for i := range r.each {
		sources = append(sources, r.each[i].startingWith(prefix))
	}
	return r.eachFormer(sources, func(key, row []byte, existed bool) error {
		if err := present.giveBelow(key, give); err != nil || !existed {
			return err
		}
		return give(key, row)
	})
}

// eachFormer visits each key that the sum of some changes has, with the row that they retract, if one existed.
func (r *rewindReader) eachFormer(sources []delta.Source, visit func(key, row []byte, existed bool) error) error {
	if len(sources) == 0 {
		return nil
	}
	changes := delta.Sum(sources)
	item, err := changes.Next()
	for item != nil {
		r.key = append(r.key[:0], item.Key...)
		existed := false
		for ; item != nil && bytes.Equal(item.Key, r.key); item, err = changes.Next() {
			if item.Weight > 0 {
				continue
			}
			// A row that is read from the disk arrives in the buffer, and is copied onto itself.
			row, err := item.Row(&r.row)
			if err != nil {
				return err
			}
			r.row, existed = append(r.row[:0], row...), true
		}
		if err != nil {
			return err
		}
		if err := visit(r.key, r.row, existed); err != nil {
			return err
		}
	}
	return err
}
