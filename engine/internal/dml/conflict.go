package dml

import (
	"context"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// writtenBytes is how many bytes of written rows an upsert gathers for RETURNING.
// They may be far wider than the proposed ones, since DO UPDATE keeps stored values.
const writtenBytes = 1 << 20

var errAffectedTwice = sql.Errorf(sql.CardinalityViolation, "ON CONFLICT DO UPDATE command cannot affect row a second time").
	WithHint("Ensure that no rows proposed for insertion within the same command have duplicate constrained values.")

// upsert inserts rows under ON CONFLICT. It goes row by row, since each may conflict with those before it.
func (e *execution) upsert(ctx context.Context, b *changelog.Batch) error {
	proposed := e.rowAt(b, e.New)
	e.stamp(proposed)
	if err := Validate(ctx, e.scope, e.table, proposed); err != nil {
		return err
	}
	written := b.Empty(b.Len())
	for row := range b.Len() {
		holder, err := e.conflicting(ctx, proposed, row)
		switch {
		case err != nil:
		case holder.row == nil:
			written.AppendRow(b, row, 1)
			err = e.storeUnique(ctx, proposed, row, e.uniqueKeys())
		case e.Conflict.Set == nil:
		case holder.byStatement:
			err = errAffectedTwice
		default:
			err = e.resolve(ctx, b.Select([]int32{int32(row)}), holder.row.Clone(), written)
		}
		if err == nil && written.Size() >= writtenBytes {
			err = e.done(ctx, written)
			written.Reset()
		}
		if err != nil {
			return err
		}
	}
	return e.done(ctx, written)
}

// conflicting finds the row that a proposed one conflicts with, by the keys that the clause names.
func (e *execution) conflicting(ctx context.Context, proposed *changelog.Batch, row int) (keyHolder, error) {
	for _, key := range e.uniqueKeys() {
		if e.Conflict.Arbiters != nil && !slices.Contains(e.Conflict.Arbiters, key.ID) {
			continue
		}
		holder, err := e.holder(ctx, key, proposed, row)
		if holder.row != nil || err != nil {
			return holder, err
		}
	}
	return keyHolder{}, nil
}

// resolve applies DO UPDATE to one row of the plan and the stored row in its way. It adds what it stores to written.
func (e *execution) resolve(ctx context.Context, planned, stored, written *changelog.Batch) (err error) {
	if e.set == nil {
		if e.set, err = expr.CompileWhere(e.Conflict.Where, e.Conflict.Set...); err != nil {
			return err
		}
	}
	both := &changelog.Batch{Columns: slices.Concat(planned.Columns, stored.Columns), Weights: planned.Weights}
	return run(ctx, e.scope, e.set, both, func(result expr.Result) error {
		if len(result.Rows) == 0 {
			return nil
		}
		copy(planned.Columns[e.New:], result.Columns)
		return e.replace(ctx, planned, stored, written)
	})
}

// replace stores the new values in one row of the plan in place of a stored row, and adds that row of the plan to written.
func (e *execution) replace(ctx context.Context, planned, stored, written *changelog.Batch) error {
	updated := e.rowAt(planned, e.New)
	if err := Validate(ctx, e.scope, e.table, updated); err != nil {
		return err
	}
	if err := e.Delete(stored); err != nil {
		return err
	}
	written.AppendRow(planned, 0, 1)
	return e.storeUnique(ctx, updated, 0, e.uniqueKeys())
}
