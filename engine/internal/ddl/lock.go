package ddl

import (
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/dml"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// lock keeps all other input from a table until the transaction ends, and moves the scope on to rows that will stay as they are.
func (r *Runner) lock(ctx context.Context, table *catalog.Object) error {
	if r.Draft.IsNew(table) {
		return nil
	}
	if r.LockTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.LockTimeout, sql.Errorf(sql.LockNotAvailable, "canceling statement due to lock timeout"))
		defer cancel()
	}
	changed, err := r.Core.Commits.Lock(ctx, r.Holder, table.ID)
	switch {
	case err != nil:
		return err
	case !r.Pinned:
		return r.Refresh()
	case changed > r.Snapshot.Epoch:
		return commit.ErrConflict.WithDetail("The table %q has changed since the transaction's snapshot.", table.Name)
	default:
		return nil
	}
}

// ShutOutWriters locks the tables of a TRUNCATE that restarts their sequences, and counts as a change of their definitions.
// So no other transaction commits a value that it has drawn before the restart.
func (r *Runner) ShutOutWriters(ctx context.Context, names []parser.Name) error {
	for _, name := range names {
		table, err := r.Names.Existing(name)
		if err != nil {
			return err
		}
		if err := dml.Writable(r.Scope, table, catalog.Truncate); err != nil {
			return err
		}
		if err := r.lock(ctx, table); err != nil {
			return err
		}
		err = r.edit(ctx, func(e *edit.Editor) error {
			locked := e.Catalog.Get(table.ID)
			if locked == nil {
				return changedMeanwhile(table)
			}
			e.Catalog.Put(locked.Clone())
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
