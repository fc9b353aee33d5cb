// Package dml carries out INSERT, UPDATE, DELETE and MERGE: it turns the rows that a
// statement's plans yield into changes in the transaction's buffer.
//
// Read it in this order:
//
//	statement.go  a statement, and the parts of which it has several if its WITH writes
//	dml.go        one write; conflict.go and merge.go have ON CONFLICT and MERGE
//	writer.go     adding rows to the buffer, under the table's constraints
//	draft.go      writes that follow definitions in their transaction
//	evaluate.go   computing expressions outside a plan
//	load.go, truncate.go  COPY and TRUNCATE
package dml

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/storage"
)

// checkWrite refuses a write that the role may not make, or that its table does not take. w may be nil.
func checkWrite(scope *query.Scope, w *planner.Write) error {
	var actions []parser.Action
	switch {
	case w == nil:
	case w.Merge != nil:
		actions = w.Merge.Actions
	case w.Conflict != nil && w.Conflict.Set != nil:
		actions = []parser.Action{parser.Update, parser.Insert}
	default:
		actions = []parser.Action{w.Action}
	}
	for _, action := range actions {
		if err := writableThrough(scope, w.Views, w.Table, catalog.Privilege(strings.ToLower(string(action)))); err != nil {
			return err
		}
	}
	return nil
}

// An execution is one run of a write.
type execution struct {
	*planner.Write
	*Writer
	rows   *incremental.Query
	result *Result
	// earlier has the table's changes before the write. Those from the writer's start on are by other parts of its statement.
	earlier txn.Changes
	// changed holds the keys of the rows that have been updated or deleted, since a join may find one twice.
	// It is nil if the plan cannot.
	changed *storage.Ordered
	// updated holds the new rows of an UPDATE or MERGE. They are stored after all the old
	// ones are removed, so that rows may trade keys.
	updated *txn.RowList
	// movedKeys lists the keys to check in which some new row has a value that its old row had not.
	movedKeys []*catalog.Object
	// set is the program of ON CONFLICT DO UPDATE.
	set *expr.Program
}

func (e *execution) run(ctx context.Context) error {
	switch {
	case e.Conflict != nil:
		return e.eachBatch(ctx, e.upsert)
	case e.Action == parser.Insert:
		return e.eachBatch(ctx, e.insert)
	default:
		return e.changeAll(ctx)
	}
}

// eachBatch runs the plan, and passes its rows to apply.
func (e *execution) eachBatch(ctx context.Context, apply func(context.Context, *changelog.Batch) error) error {
	return e.scope.Rows(ctx, e.rows, func(b *changelog.Batch) error {
		// The writer replaces some vectors, and the plan's batch is not its to change.
		return apply(ctx, &changelog.Batch{Columns: slices.Clone(b.Columns), Weights: b.Weights})
	})
}

// rowAt returns the table's columns that start at an offset in the plan's rows. It shares b's list of vectors.
func (e *execution) rowAt(b *changelog.Batch, offset int) *changelog.Batch {
	return &changelog.Batch{Columns: b.Columns[offset : offset+len(e.table.Columns)], Weights: b.Weights}
}

func (e *execution) insert(ctx context.Context, b *changelog.Batch) error {
	if err := e.Insert(ctx, e.rowAt(b, e.New)); err != nil {
		return err
	}
	return e.done(ctx, b)
}

// changeAll carries out an UPDATE, DELETE or MERGE.
func (e *execution) changeAll(ctx context.Context) error {
	if mayRepeatRows(e.Plan) {
		scratch := e.scope.Core.Store().Scratch()
		defer scratch.Close()
		e.changed = scratch.Ordered(0, 0, nil)
	}
	apply := func(ctx context.Context, b *changelog.Batch) error { return e.change(ctx, e.Action, b) }
	switch e.Action {
	case parser.Delete:
		return e.eachBatch(ctx, apply)
	case parser.Merge:
		apply = e.merge
	default:
	}
	e.updated = e.scope.Workspace.NewList(e.table.Types())
	defer e.updated.Close()
	if err := e.eachBatch(ctx, apply); err != nil {
		return err
	}
	// A key in which no row has moved is still unique. Checking it would need an index of the whole log.
	return e.updated.Each(ctx, func(b *changelog.Batch) error { return e.store(ctx, b, e.movedKeys) })
}

// mayRepeatRows reports whether a plan may yield one stored row twice. One that only filters and computes cannot.
func mayRepeatRows(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Nodes, func(n *plan.Node) bool {
		switch n.Op.(type) {
		case *plan.Scan, *plan.Filter, *plan.Project:
			return false
		}
		return true
	})
}

// change removes the old rows of a batch, and sets aside the new ones of an UPDATE.
func (e *execution) change(ctx context.Context, action parser.Action, b *changelog.Batch) error {
	b, err := e.firstMatches(ctx, b)
	if err != nil {
		return err
	}
	if action == parser.Update {
		e.noteMovedKeys(e.rowAt(b, e.Old), e.rowAt(b, e.New))
		if err := e.setAside(ctx, e.rowAt(b, e.New)); err != nil {
			return err
		}
	}
	if err := e.Delete(e.rowAt(b, e.Old)); err != nil {
		return err
	}
	return e.done(ctx, b)
}

// setAside keeps new rows until the old ones are gone. A row that fails both a constraint and a view's condition must fail for the constraint.
func (e *execution) setAside(ctx context.Context, rows *changelog.Batch) error {
	if len(e.Checks) > 0 {
		if err := Validate(ctx, e.scope, e.table, rows); err != nil {
			return err
		}
	}
	return e.updated.Append(rows)
}

// noteMovedKeys adds to movedKeys the unique keys in which a row of before differs from that of after.
func (e *execution) noteMovedKeys(before, after *changelog.Batch) {
	for _, key := range e.keysToCheck() {
		if key.IsComputed() && !slices.Contains(e.movedKeys, key) {
			e.movedKeys = append(e.movedKeys, key) // Comparing its entries would cost as much as checking them.
		}
		for row := 0; row < before.Len() && !slices.Contains(e.movedKeys, key); row++ {
			e.key = changelog.AppendKey(e.key[:0], before, key.Key, row)
			size := len(e.key)
			e.key = changelog.AppendKey(e.key, after, key.Key, row)
			if !bytes.Equal(e.key[:size], e.key[size:]) {
				e.movedKeys = append(e.movedKeys, key)
			}
		}
	}
}

// firstMatches leaves out the rows whose targets the statement has changed already. For a MERGE such a row is an error.
func (e *execution) firstMatches(ctx context.Context, b *changelog.Batch) (*changelog.Batch, error) {
	if e.changed == nil && e.earlier.Len() == e.start {
		return b, nil
	}
	old, first := e.rowAt(b, e.Old), make([]int32, 0, b.Len())
	for row := range b.Len() {
		e.key = changelog.AppendKey(e.key[:0], old, e.table.Key, row)
		switch again, err := e.changedBefore(ctx, e.key); {
		case err != nil:
			return nil, err
		case !again:
			first = append(first, int32(row))
		case e.Merge != nil:
			return nil, errMergedTwice
		}
	}
	return Part(b, first), nil
}

// changedBefore reports whether the statement has changed the row with a key, and notes that it now does.
func (e *execution) changedBefore(ctx context.Context, key []byte) (bool, error) {
	byOtherPart, err := e.earlier.TouchesSince(ctx, e.start, key)
	if byOtherPart || err != nil || e.changed == nil {
		return byOtherPart, err
	}
	_, again, err := e.changed.Get(key)
	if again || err != nil {
		return again, err
	}
	return false, e.changed.Put(key, nil)
}

// done counts rows of the plan as written, holds them to the conditions of views, and computes their RETURNING.
func (e *execution) done(ctx context.Context, b *changelog.Batch) error {
	e.result.Rows += int64(b.Len())
	for _, check := range e.Checks {
		violation := func(int) error {
			return sql.Errorf(sql.WithCheckOptionViolation, "new row violates check option for view %q", check.View)
		}
		if err := require(ctx, e.scope, check.Condition, b, violation); err != nil {
			return err
		}
	}
	if len(e.Returning) == 0 || b.Len() == 0 {
		return nil
	}
	return Project(ctx, e.scope, e.Returning, b, func(_ []int32, values *changelog.Batch) error {
		return e.result.Returning.Append(values)
	})
}
