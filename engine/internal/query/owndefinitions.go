package query

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/publish"
)

// committed returns a relation as the snapshot stores it, and whether the transaction has given it other columns since.
// It returns nil for one that the transaction has made.
func (s *Scope) committed(o *catalog.Object) (stored *catalog.Object, reshaped bool) {
	if s.Draft.Empty() {
		return o, false
	}
	stored = s.Snapshot.Catalog.Get(o.ID)
	return stored, stored != nil && stored != o && !slices.Equal(stored.Types(), o.Types())
}

// scanStored reads the snapshot's rows of a relation, with the columns that the transaction has given it.
func (s *Scope) scanStored(ctx context.Context, o *catalog.Object, read publish.Read, yield emitter) error {
	stored, reshaped := s.committed(o)
	switch {
	case stored == nil:
		return nil
	case !reshaped:
		return s.Snapshot.Scan(ctx, stored, read, yield)
	}
	read.Columns, read.InParts = read.Columns[:len(stored.Columns)], nil
	types := o.Types()
	return s.Snapshot.Scan(ctx, stored, read, func(b *changelog.Batch) error { return yield(change.WithTypes(b, types)) })
}

// GetStored appends to into the snapshot's rows of a relation that have a whole key, with the columns that the transaction has given it.
func (s *Scope) GetStored(ctx context.Context, o *catalog.Object, key []byte, into *changelog.Batch) error {
	stored, reshaped := s.committed(o)
	switch {
	case stored == nil:
		return nil
	case !reshaped:
		return s.Snapshot.Get(ctx, stored, key, into)
	}
	found := changelog.NewBatch(stored.Types(), 1)
	if err := s.Snapshot.Get(ctx, stored, key, found); err != nil {
		return err
	}
	into.AppendRange(change.WithTypes(found, o.Types()), 0, found.Len())
	return nil
}

// beforeAndAfter returns a table or index with only the constraints that hold both before the transaction and after it.
// A view that the transaction makes is filled from the committed rows, and gets the transaction's own as a change.
func (s *Scope) beforeAndAfter(o *catalog.Object) *catalog.Object {
	if o == nil || s.Draft.Empty() || o.Kind != catalog.Table && o.Kind != catalog.Index {
		return o
	}
	table := s.Draft.Base.Get(o.ID)
	if o.Kind == catalog.Index {
		table = s.Draft.Base.Get(o.On)
	}
	if table == nil || table.Kind != catalog.Table || s.Draft.Base.Get(o.ID) == o {
		return o
	}
	weaker := o.Clone()
	weaker.Unique = o.Unique && !s.Draft.IsNew(o)
	for i, c := range o.RelationColumns() {
		weaker.RelationColumns()[i].NotNull = c.NotNull && i < len(table.Columns) && table.Columns[i].NotNull
	}
	return weaker
}
