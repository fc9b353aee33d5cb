package dml

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/engine/internal/txn"
)

// followDefinitions readies the log of a table for a write that follows definitions of its own transaction, or refuses the write.
func followDefinitions(ctx context.Context, scope *query.Scope, log *txn.Log) error {
	table, d := log.Table, scope.Draft
	if log.Silent {
		return draft.CommitFirst("cannot write to the append-only table %q in the transaction that fills a new column of it", table.Name)
	}
	if d.IsNew(table) {
		if reader := d.WouldMiss(table); reader != nil {
			return draft.CommitFirst("cannot write to %q in the transaction that has %s %q go over to it", table.Name, reader.Kind, reader.Name).
				WithDetail("That would take the rows for old ones, and leave them out.")
		}
		// All rows of a new table come before the views that are filled from it.
		for _, id := range d.Ordered {
			if reader := d.Catalog.Get(id); reader != nil && d.Catalog.DependsOn(reader, table.ID) {
				return draft.CommitFirst("cannot write to the new table %q after %s %q has been made from it", table.Name, reader.Kind, reader.Name)
			}
		}
		return nil
	}
	unbuilt := func(index *catalog.Object) bool { return index.Unique && d.IsNew(index) }
	if log.Whole || !slices.ContainsFunc(d.Catalog.Indexes(table.ID), unbuilt) {
		return nil
	}
	// An index that has yet to be built cannot find the stored row of a key. So all rows are written back, and the log finds them.
	log.Whole = true
	return scope.Scan(ctx, table, func(b *changelog.Batch) error {
		if err := log.Append(b, 0, b.Len(), -1); err != nil {
			return err
		}
		return log.Append(b, 0, b.Len(), 1)
	})
}
