package disk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	// fileBytes is the size at which an ingested file ends. Under ascending keys
	// only a table's first file overlaps older data, so the others are never rewritten.
	fileBytes = 8 << 20
	// sharedFileBytes is the size from which a file ends with its section.
	sharedFileBytes = 256 << 10
	// wideBytes is the size of a value that does not join a file of small ones. Such a file may span many
	// sections, and so stay in L0. There every scan and compaction holds a block of each file at once.
	wideBytes = 256 << 10
)

// A Section is the changes under one prefix.
type Section struct {
	Prefix []byte
	// Open returns the changes, without the prefix. It is called once, by
	// Commit, so that sorting happens in the background.
	Open func() Stream
	// Apart has the changes begin a file, if they are ingested. With earlier changes or deleted ranges
	// in it, that file would span the keys between, and a compaction would write all of those again.
	Apart bool
	// Compressed gives the changes compressed files of their own.
	Compressed bool
}

// A Write is a set of changes that is committed atomically.
type Write struct {
	// Deletes take effect before Sections.
	Deletes []Span
	// Sections have prefixes of which none starts with another.
	Sections []Section
	// Bytes estimates the size of the changes.
	Bytes int64
	// Cleanups close what the sections read. Commit calls them, the last first.
	Cleanups []func()
	// verbatim says that the keys are in their stored form.
	verbatim bool
}

// Close frees a write that will not be committed.
func (w *Write) Close() {
	for _, cleanup := range slices.Backward(w.Cleanups) {
		cleanup()
	}
	w.Cleanups = nil
}

// Spilled returns a cursor over a spill that lasts until the end of the commit,
// even if the spill is discarded before.
func (w *Write) Spilled(s *Spill) *Cursor {
	view := s.db.View()
	c := s.Cursor(view)
	w.Cleanups = append(w.Cleanups, view.Release, c.Close)
	return c
}

// Add adds a section of changes that are already sorted.
func (w *Write) Add(prefix []byte, changes Changes) {
	for _, c := range changes {
		w.Bytes += int64(len(c.Key) + len(c.Value))
	}
	w.Sections = append(w.Sections, Section{Prefix: prefix, Open: func() Stream { return &changes }})
}

// Commit applies w atomically and durably.
func (d *DB) Commit(w *Write) error {
	defer w.Close()
	slices.SortFunc(w.Sections, func(a, b Section) int { return bytes.Compare(a.Prefix, b.Prefix) })
	commit := d.ingest
	if w.Bytes < d.options.IngestBytes {
		commit = d.commitBatch
	}
	labels := &labeller{db: d}
	defer labels.close()
	if err := labels.setDeletes(w.Deletes); err != nil {
		return classify(err)
	}
	if err := commit(w, labels); err != nil {
		return classify(err)
	}
	d.janitor.reclaim(labels.deletes...)
	return nil
}

func (d *DB) ingest(w *Write, labels *labeller) error {
	in := ingestion{db: d, deletes: slices.Clone(labels.deletes)}
	err := w.each(labels, in.add)
	if err == nil {
		err = in.finish()
	}
	if err != nil {
		in.abandon()
	}
	return err
}

// each calls apply with every change, in order, in its stored form and under its full key. starts is nil unless it is its section's first.
func (w *Write) each(labels *labeller, apply func(key []byte, c *Change, starts *Section) error) error {
	var key []byte
	var starts *Section
	give := func(key []byte, c *Change) error {
		err := apply(key, c, starts)
		starts = nil
		return err
	}
	for _, s := range w.Sections {
		stream := s.Open()
		key, starts = append(key[:0], s.Prefix...), &s
		for {
			c, err := stream.Next()
			if err != nil {
				return err
			}
			if c == nil {
				break
			}
			key = append(key[:len(s.Prefix)], c.Key...)
			if isLong(key) && !w.verbatim {
				err = labels.store(key, c, give)
			} else {
				err = give(key, c)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *DB) commitBatch(w *Write, labels *labeller) error {
	batch := pebbleOf(d).NewBatch()
	defer batch.Close()
	for _, s := range labels.deletes {
		if err := batch.DeleteRange(s.Lo, s.Hi, nil); err != nil {
			return err
		}
	}
	err := w.each(labels, func(key []byte, c *Change, _ *Section) error {
		switch c.Op {
		case Delete:
			return batch.Delete(key, nil)
		case Append:
			return batch.Merge(key, c.Value, nil)
		default:
			return batch.Set(key, c.Value, nil)
		}
	})
	if err != nil {
		return err
	}
	return batch.Commit(pebble.Sync)
}

// An ingestion writes sorted changes into files that do not overlap.
type ingestion struct {
	db      *DB
	deletes []Span // those not yet written
	paths   []string
	file    *sstable.Writer
	bytes   int // of file
	// compressed is that of the present section.
	compressed bool
}

func (in *ingestion) add(key []byte, c *Change, starts *Section) error {
	firstWide := len(c.Value) >= wideBytes && in.bytes < wideBytes
	parts := starts != nil && (in.bytes >= sharedFileBytes || starts.Apart || starts.Compressed != in.compressed)
	if parts && len(in.deletes) > 0 && bytes.Compare(in.deletes[0].Lo, key) < 0 {
		if err := in.needFile(); err != nil {
			return err
		}
	}
	if in.file != nil && (in.bytes >= fileBytes || parts || firstWide) {
		if err := in.endFile(key); err != nil {
			return err
		}
	}
	if starts != nil {
		in.compressed = starts.Compressed
	}
	if err := in.needFile(); err != nil {
		return err
	}
	in.bytes += len(key) + len(c.Value)
	switch c.Op {
	case Delete:
		return in.file.Delete(key)
	case Append:
		return in.file.Merge(key, c.Value)
	default:
		return in.file.Set(key, c.Value)
	}
}

func (in *ingestion) needFile() error {
	if in.file != nil {
		return nil
	}
	fs := in.db.options.FS
	path := fs.PathJoin(in.db.options.TempDir, fmt.Sprintf("%06d.sst", in.db.serial.Add(1)))
	f, err := fs.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	in.paths = append(in.paths, path)
	options := in.db.handle.(*handle).tables
	if in.compressed {
		options.Compression = sstable.SnappyCompression
	}
	in.file = sstable.NewWriter(objstorageprovider.NewFileWritable(f), options)
	return nil
}

// endFile adds the range deletes below next, or all if that is nil, and syncs the file.
func (in *ingestion) endFile(next []byte) error {
	for len(in.deletes) > 0 && (next == nil || bytes.Compare(in.deletes[0].Lo, next) < 0) {
		span := in.deletes[0]
		if next != nil && bytes.Compare(span.Hi, next) > 0 {
			span.Hi = slices.Clone(next)
			in.deletes[0].Lo = span.Hi
		} else {
			in.deletes = in.deletes[1:]
		}
		if err := in.file.DeleteRange(span.Lo, span.Hi); err != nil {
			return err
		}
	}
	file := in.file
	in.file, in.bytes = nil, 0
	return file.Close()
}

func (in *ingestion) finish() error {
	if err := in.needFile(); err != nil {
		return err
	}
	if err := in.endFile(nil); err != nil {
		return err
	}
	return pebbleOf(in.db).Ingest(context.Background(), in.paths)
}

// abandon gives back the space of a failed ingestion.
func (in *ingestion) abandon() {
	var err error
	if in.file != nil {
		err = in.file.Close()
	}
	for _, path := range in.paths {
		err = errors.Join(err, in.db.options.FS.Remove(path))
	}
	if err != nil {
		in.db.options.Logger.Debug("files of a failed commit stay until the next start", "error", err)
	}
}
