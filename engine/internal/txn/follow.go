package txn

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
)

// Follow brings the logs into line with a statement of their own transaction, which has turned one catalog into another.
func (b *Buffer) Follow(ctx context.Context, before, after *catalog.Catalog) error {
	for _, l := range b.current() {
		was, next := before.Get(l.Table.ID), after.Get(l.Table.ID)
		switch {
		case was == next || !l.Table.SameDefinition(was): // If another transaction has changed the table, the commit says so.
		case next == nil:
			l.dropped = true
		default:
			if _, err := b.Redefine(ctx, was, next); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckTables fails if another transaction has dropped a table that has changes, or has stored it anew under
// another id, where reads would miss them. seen is the committed catalog with the transaction's own definitions.
func (b *Buffer) CheckTables(committed, seen *catalog.Catalog) error {
	for i, l := range b.logs {
		gone := committed.Get(l.Table.ID) == nil && seen.Get(l.Table.ID) == nil
		if gone && l.Len() > 0 && b.isCurrent(i) {
			return ErrChanged(l.Table)
		}
	}
	return nil
}

// Redefine returns the log of a table for its next definition, which may have more columns and wider types.
func (b *Buffer) Redefine(ctx context.Context, was, next *catalog.Object) (*Log, error) {
	if find(b.logs, was.ID) < 0 {
		return b.startLog(next), nil
	}
	old := b.Log(was)
	if err := old.Check(was); err != nil {
		return nil, err
	}
	types := next.Types()
	if slices.Equal(was.Types(), types) {
		old.Table = next
		return old, nil
	}
	// The old log stays as it is, for cursors and savepoints.
	l := b.startLog(next)
	l.Read, l.Unreadable, l.Whole, l.Silent = old.Read, old.Unreadable, old.Whole, old.Silent
	l.removes = old.removes
	return l, old.rows.Each(ctx, func(rows *changelog.Batch) error { return l.rows.Append(change.WithTypes(rows, types)) })
}
