package ingest

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/engine/internal/rejects"
	"github.com/weirdb/weir/sql"
)

// Ends remembers where a statement, or a transaction of REPEATABLE READ, first found the end of each source that nothing follows.
// The zero value is ready for use, also by several goroutines.
type Ends struct {
	mu    sync.Mutex
	found map[catalog.ID]connector.Position
}

// Limit returns how far a query reads a source: as far as the views and sinks of a snapshot have, or to its end if it has none.
func (s *Sources) Limit(ctx context.Context, at *publish.Snapshot, obj *catalog.Object, ends *Ends) (connector.Position, error) {
	if at.Followed(obj.ID) && !graph.Redirected(at.Catalog.Get(obj.ID), obj) {
		return at.Position(obj.ID), nil
	}
	ends.mu.Lock()
	defer ends.mu.Unlock()
	if end, found := ends.found[obj.ID]; found {
		return end, nil
	}
	end, err := connector.End(ctx, obj, s.loop.Options.Env())
	if err != nil {
		return connector.Position{}, err
	}
	if ends.found == nil {
		ends.found = map[catalog.ID]connector.Position{}
	}
	ends.found[obj.ID] = end
	return end, nil
}

// Scan reads a source again, from its start to a position. A batch is valid only during its call.
// warn, unless nil, is told of messages that are gone or cannot be decoded.
func (s *Sources) Scan(ctx context.Context, obj *catalog.Object, until connector.Position, columns []bool, warn func(*sql.Error), yield func(*changelog.Batch) error) error {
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
	if len(obj.Connector.FormerInputs) > 0 {
		return FormerInput(obj), nil
	}
	lost, err := connector.Lost(ctx, obj, at.Position(obj.ID), s.loop.Options.Env())
	if err != nil {
		return nil, NameFault(obj, err)
	}
	return lost, nil
}

// FormerInput tells of the messages that a source read before it was given another topic or path, if it was.
func FormerInput(obj *catalog.Object) []*sql.Error {
	if len(obj.Connector.FormerInputs) == 0 {
		return nil
	}
	return []*sql.Error{sql.Errorf(sql.Warning, "%s %q cannot read again the messages of its former topic or path", obj.Kind, obj.Name)}
}
