package storage

import (
	"context"
	"fmt"

	"github.com/weirdb/weir/storage/internal/delta"
	"github.com/weirdb/weir/storage/internal/disk"
)

// compact keeps the runs and parts of a fleeting spool few, since a lookup searches each of them.
// Both shrink geometrically along their lists, so a change is copied a logarithmic number of times.
func (s *Spool) compact(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var saved int64
	s.runs, saved = compactCrowd(s.runs, 0)
	s.memory -= saved
	s.store.spools.memory.Add(-saved)

	keep, size := len(s.parts), int64(0)
	for keep > 0 && (size == 0 || s.parts[keep-1].Bytes <= 2*size) {
		keep--
		size += s.parts[keep].Bytes
	}
	if len(s.parts)-keep < 2 {
		return nil
	}
	merged, err := mergeSpills(ctx, s.store.db, s.parts[keep:], size)
	if err != nil {
		return fmt.Errorf("merge spooled rows: %w", err)
	}
	discardAll(s.parts[keep:])
	s.parts = append(s.parts[:keep], merged)
	return nil
}

// mergeSpills returns a spill with the sum of others, which have the given size together.
func mergeSpills(ctx context.Context, db *disk.DB, spills []*disk.Spill, size int64) (*disk.Spill, error) {
	view := db.View()
	defer view.Release()
	var sources []delta.Source
	for _, spill := range spills {
		c := spill.Cursor(view)
		defer c.Close()
		sources = append(sources, cancellable{ctx, delta.Stored(c, disk.Weighted, nil, nil)})
	}
	merged := db.NewSpill()
	if err := merged.Add(delta.WeightedChanges(delta.Sum(sources), nil), size); err != nil {
		merged.Discard()
		return nil, err
	}
	return merged, nil
}

// A cancellable source fails once its context has ended.
type cancellable struct {
	ctx    context.Context
	source delta.Source
}

func (c cancellable) Next() (*delta.Item, error) {
	if c.ctx.Err() != nil {
		return nil, context.Cause(c.ctx)
	}
	return c.source.Next()
}

func discardAll(spills []*disk.Spill) {
	for _, spill := range spills {
		spill.Discard()
	}
}
