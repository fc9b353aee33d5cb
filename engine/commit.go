package engine

import (
	"context"

	"github.com/weirdb/weir/engine/internal/txn"
)

// commitWaiting lands a buffer's writes in one epoch, once no other transaction has locked a row that they replace.
func (t *transaction) commitWaiting(ctx context.Context, writes *txn.Buffer) error {
	return t.rowLocks.Persist(ctx, func() error { return t.commitShared(ctx, writes) })
}

// commitShared is commitWaiting that fails with a *rowlock.Blocked in place of waiting. It shares the write locks of the tables.
func (t *transaction) commitShared(ctx context.Context, writes *txn.Buffer) error {
	for _, table := range writes.Tables() {
		release, err := t.engine.locks.Share(ctx, table)
		if err != nil {
			return err
		}
		defer release()
	}
	return t.commitLocked(ctx, writes)
}

// commitLocked is commitShared for a caller that holds the tables' write locks.
func (t *transaction) commitLocked(ctx context.Context, writes *txn.Buffer) error {
	return t.commitUnderRowLocks(ctx, writes, func() error {
		if changes := writes.Writes(); changes != nil {
			return writes.Censor(t.engine.core.Commits.CommitIf(ctx, changes, t.rowLocks.Condition()))
		}
		return nil
	})
}

// commitDraft lands the transaction's definitions and writes, once no other transaction has locked a row that those replace.
func (t *transaction) commitDraft(ctx context.Context) error {
	return t.rowLocks.Persist(ctx, func() error {
		return t.commitUnderRowLocks(ctx, t.writes, func() error { return t.deploy(ctx) })
	})
}

// commitUnderRowLocks calls land, unless the transaction has lost a row lock or another's is in the way of the writes.
func (t *transaction) commitUnderRowLocks(ctx context.Context, writes *txn.Buffer, land func() error) error {
	if err := t.checkRowLocks(); err != nil {
		return err
	}
	if err := t.rowLocks.Commit(ctx, writes, t.pinned != nil, land); err != nil {
		return err
	}
	t.rowLocks.StopRelying()
	return nil
}

// checkRowLocks fails if another transaction has dropped a table in which this one has locked rows, or has stored it anew.
func (t *transaction) checkRowLocks() error {
	if !t.rowLocks.Relies() {
		return nil
	}
	newest, err := t.engine.catalog()
	if err != nil {
		return err
	}
	return t.rowLocks.Check(newest)
}
