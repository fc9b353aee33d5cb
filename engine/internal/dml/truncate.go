package dml

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/engine/internal/rowlock"
	"github.com/weirdb/weir/sql/parser"
)

// Truncate deletes every row of the named tables, and returns the tables. With
// alone set it commits at once, without copying the rows to the transaction's buffer.
func Truncate(ctx context.Context, scope *query.Scope, locks *rowlock.Holder, names []parser.Name, alone bool) (tables []*catalog.Object, err error) {
	for _, name := range names {
		table, err := scope.Names.Existing(name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(tables, table) {
			continue
		}
		if err := Writable(scope, table, catalog.Truncate); err != nil {
			return nil, err
		}
		tables = append(tables, table)
	}
	if alone {
		return tables, locks.Truncate(tables, func() error { return scope.Core.Commits.Truncate(ctx, tables) })
	}
	for _, table := range tables {
		w, err := NewWriter(ctx, scope, table, false)
		if err != nil {
			return nil, err
		}
		if err := scope.Scan(ctx, table, w.Delete); err != nil {
			return nil, err
		}
	}
	return tables, nil
}
