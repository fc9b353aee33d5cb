package core

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A Snapshot is every relation at one epoch. Its methods may be called concurrently.
type Snapshot struct {
	Epoch   changelog.Epoch
	Catalog *catalog.Catalog

	core *Core
	rows *storage.Snapshot
	shown
}

// Snapshot returns the newest published epoch, which the caller must release.
// It holds every commit that has been acknowledged.
func (c *Core) Snapshot() (*Snapshot, error) {
	if s := c.published.snapshot(); s != nil {
		return s, nil
	}
	return nil, c.stopCause()
}

// Retain takes another reference to the snapshot.
func (s *Snapshot) Retain() { s.rows.Retain() }

// Release gives a reference back.
func (s *Snapshot) Release() { s.rows.Release() }

// Count returns the number of rows in a stored relation.
func (s *Snapshot) Count(obj *catalog.Object) int64 { return s.rows.Count(s.home(obj)) }

// home returns the id that a relation's rows are stored under in this epoch.
func (s *Snapshot) home(obj *catalog.Object) catalog.ID {
	return cmp.Or(s.Catalog.Get(obj.ID), obj).StoredAt()
}

// Get appends to into the rows of a stored relation that have the given whole key.
func (s *Snapshot) Get(obj *catalog.Object, key []byte, into *changelog.Batch) error {
	if err := s.Readable(obj); err != nil {
		return err
	}
	return s.rows.Find(s.home(obj), key, into)
}

// A Read says what Scan reads.
type Read struct {
	// Range bounds the keys of a stored relation.
	Range storage.Range
	// Columns says which columns are in use; nil means all. The others may be nil in the batches.
	Columns []bool
	// Warn, unless nil, is told of a source's messages that are gone or cannot be decoded.
	Warn func(*sql.Error)
}

// Scan passes a relation's rows to yield, those of a stored one in key order.
// A batch is valid only during the call. It returns the first error of yield.
func (s *Snapshot) Scan(ctx context.Context, obj *catalog.Object, read Read, yield func(*changelog.Batch) error) error {
	if obj.Kind == catalog.Source {
		return s.scanSource(ctx, obj, read, yield)
	}
	if err := s.Readable(obj); err != nil {
		return err
	}
	_, err := s.rows.Scan(s.home(obj), storage.Scan{Range: read.Range, Columns: read.Columns}, func(b *changelog.Batch) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return yield(b)
	})
	return err
}

// scanSource reads a source again: as far as the views of this epoch have, or
// to its present end if it has never run.
func (s *Snapshot) scanSource(ctx context.Context, obj *catalog.Object, read Read, yield func(*changelog.Batch) error) (err error) {
	progress := s.sources[obj.ID]
	until := progress.position
	if !until.Begun() {
		if until, err = connector.End(ctx, obj, connector.Env{Files: s.core.options.Files}); err != nil {
			return err
		}
	}
	options := s.core.readOptions(read.Columns)
	options.Until, options.Wake = &until, nil
	reader, err := connector.Open(obj, options)
	if err != nil {
		return err
	}
	defer reader.Close()
	now, leftOut := s.core.options.Now().UnixMicro(), new(undecoded)
	// A query that wants no more rows, as at its LIMIT, has left out what it met all the same.
	defer func() {
		warnings := reader.Status().Warnings
		s.core.omissions.addWarnings(obj, warnings)
		for _, warning := range slices.Concat(warnings, leftOut.report(obj, &s.core.omissions)) {
			if read.Warn != nil {
				read.Warn(warning)
			}
		}
	}()
	for {
		chunk, err := reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		leftOut.add(chunk)
		if chunk.Rows.Len() > 0 {
			if err := yield(s.core.complete(obj, chunk.Rows, now)); err != nil {
				return err
			}
		}
		chunk.Release()
	}
}
