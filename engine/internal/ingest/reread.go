package ingest

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/engine/internal/rejects"
	"github.com/weirdb/weir/sql"
)

// Scan reads a source again: as far as the views of a snapshot have, or to its present end if it has never run.
// A batch is valid only during its call. warn, unless nil, is told of messages that are gone or cannot be decoded.
func (s *Sources) Scan(ctx context.Context, at *publish.Snapshot, obj *catalog.Object, columns []bool, warn func(*sql.Error), yield func(*changelog.Batch) error) (err error) {
	until := at.Position(obj.ID)
	if !until.Begun() {
		if until, err = connector.End(ctx, obj, s.loop.Options.Env()); err != nil {
			return err
		}
	}
	options := s.ReadOptions(columns)
	options.Until, options.Wake = &until, nil
	reader, err := connector.Open(obj, options)
	if err != nil {
		return err
	}
	defer reader.Close()
	now, leftOut, omissions := s.loop.Options.Now().UnixMicro(), new(rejects.Undecoded), &s.loop.Machine.Omissions
	// A query that wants no more rows, as at its LIMIT, has left out what it met all the same.
	defer func() {
		warnings := reader.Status().Warnings
		omissions.AddWarnings(obj, warnings)
		for _, warning := range slices.Concat(warnings, leftOut.Report(obj, omissions)) {
			if warn != nil {
				warn(warning)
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
		leftOut.Add(chunk)
		if chunk.Rows.Len() > 0 {
			if err := yield(s.Complete(obj, chunk.Rows, now)); err != nil {
				return err
			}
		}
		chunk.Release()
	}
}

// Lost tells of the messages that a snapshot's views have had from a connector, or would start with, and that are gone from its other end.
func (s *Sources) Lost(ctx context.Context, at *publish.Snapshot, obj *catalog.Object) ([]*sql.Error, error) {
	lost, err := connector.Lost(ctx, obj, at.Position(obj.ID), s.loop.Options.Env())
	if err != nil {
		return nil, NameFault(obj, err)
	}
	return lost, nil
}
