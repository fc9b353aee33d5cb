// Package dml carries out INSERT, UPDATE and DELETE: it turns the rows that a
// statement's plan yields into changes in the transaction's buffer.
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

// A Plan is a planned write that its role may make.
type Plan struct {
	*planner.Write
	rows *incremental.Query
}

// Prepare plans a write.
func Prepare(scope *query.Scope, statement *parser.Write, params []sql.Type) (*Plan, error) {
	w, err := scope.Planner(params).Write(statement)
	if err != nil {
		return nil, err
	}
	if w.Conflict != nil && w.Conflict.Set != nil {
		if err := Writable(scope, w.Table, catalog.Update); err != nil {
			return nil, err
		}
	}
	return &Plan{w, incremental.NewQuery(w.Plan)}, Writable(scope, w.Table, catalog.Privilege(strings.ToLower(string(w.Action))))
}

// A Result is what a write did.
type Result struct {
	Rows int64
	// Returning is nil if the statement has no such clause. The caller closes it.
	Returning *txn.RowList
}

// An execution is one run of a Plan.
type execution struct {
	*Plan
	*Writer
	result *Result
	// changed holds the keys of the rows that have been updated or deleted, since a join may find one twice.
	// It is nil if the plan cannot.
	changed *storage.Ordered
	// updated holds the new rows of an UPDATE. They are stored after all the old
	// ones are removed, so that rows may trade keys.
	updated *txn.RowList
	// movedKeys lists the keys to check in which an UPDATE has given some row another value.
	movedKeys []*catalog.Object
	// set is the program of ON CONFLICT DO UPDATE.
	set *expr.Program
}

// Run carries out the write. With alone set, the caller commits straight after it.
// It fills in result as it goes, so that the caller can close it also after an error or a panic.
func (p *Plan) Run(ctx context.Context, scope *query.Scope, alone bool, result *Result) error {
	writer, err := NewWriter(ctx, scope, p.Table, alone)
	if err != nil {
		return err
	}
	e := &execution{Plan: p, Writer: writer, result: result}
	if len(p.Returning) > 0 {
		result.Returning = scope.Workspace.NewList(expr.Types(p.Returning))
	}
	switch {
	case p.Conflict != nil:
		return e.eachBatch(ctx, e.upsert)
	case p.Action == parser.Insert:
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

// changeAll carries out an UPDATE or a DELETE.
func (e *execution) changeAll(ctx context.Context) error {
	if mayRepeatRows(e.Write.Plan) {
		scratch := e.scope.Core.Store().Scratch()
		defer scratch.Close()
		e.changed = scratch.Ordered(0, 0, nil)
	}
	if e.Action == parser.Delete {
		return e.eachBatch(ctx, e.change)
	}
	e.updated = e.scope.Workspace.NewList(e.table.Types())
	defer e.updated.Close()
	if err := e.eachBatch(ctx, e.change); err != nil {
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
func (e *execution) change(ctx context.Context, b *changelog.Batch) error {
	b, err := e.firstMatches(b)
	if err != nil {
		return err
	}
	if e.updated != nil {
		e.noteMovedKeys(e.rowAt(b, e.Old), e.rowAt(b, e.New))
		if err := e.updated.Append(e.rowAt(b, e.New)); err != nil {
			return err
		}
	}
	if err := e.Delete(e.rowAt(b, e.Old)); err != nil {
		return err
	}
	return e.done(ctx, b)
}

// noteMovedKeys adds to movedKeys the unique keys in which a row of before differs from that of after.
func (e *execution) noteMovedKeys(before, after *changelog.Batch) {
	for _, key := range e.keysToCheck() {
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

// firstMatches leaves out the rows whose targets the statement has changed already.
func (e *execution) firstMatches(b *changelog.Batch) (*changelog.Batch, error) {
	if e.changed == nil {
		return b, nil
	}
	old, first := e.rowAt(b, e.Old), make([]int32, 0, b.Len())
	for row := range b.Len() {
		e.key = changelog.AppendKey(e.key[:0], old, e.table.Key, row)
		_, again, err := e.changed.Get(e.key)
		if err != nil {
			return nil, err
		}
		if again {
			continue
		}
		if err := e.changed.Put(e.key, nil); err != nil {
			return nil, err
		}
		first = append(first, int32(row))
	}
	if len(first) == b.Len() {
		return b, nil
	}
	return b.Select(first), nil
}

// done counts rows of the plan as written, and computes their RETURNING.
func (e *execution) done(ctx context.Context, b *changelog.Batch) error {
	e.result.Rows += int64(b.Len())
	if len(e.Returning) == 0 || b.Len() == 0 {
		return nil
	}
	return Project(ctx, e.scope, e.Returning, b, func(_ []int32, values *changelog.Batch) error {
		return e.result.Returning.Append(values)
	})
}
