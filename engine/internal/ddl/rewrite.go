package ddl

import (
	"context"
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/dml"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/engine/internal/indexing"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// A fill gives a column of every row a new value: an expression's, the next of a counter, or a row id.
type fill struct {
	column  int
	value   *expr.Expr
	counter *catalog.Counter
	rowID   bool
}

// A tableRewrite checks or converts the rows of a locked table for one alteration. What changes goes to the transaction's writes.
type tableRewrite struct {
	runner *Runner
	// altered says what the rows need.
	altered *alteration
	// constraints is the altered table without the checks that its rows need not meet.
	constraints *catalog.Object
	// log is nil if no row changes. moves says that the table has a new id, and so starts with no rows.
	log   *txn.Log
	moves bool
}

// rewriteTable does what an alteration asks of its table's rows.
//
// A table is stored anew, under a new id, when its layout changes, or when it gains a
// primary key and nothing depends on it. Otherwise it stays in place, and a new key is an index.
func rewriteTable(ctx context.Context, r *Runner, a *alteration) error {
	gainsKey := slices.ContainsFunc(a.indexes, func(index *catalog.Object) bool { return index.PrimaryKey != "" })
	w := &tableRewrite{runner: r, altered: a}
	w.moves = a.movable() && (a.relayout != "" || gainsKey && len(a.Catalog.Dependants(a.old.ID)) == 0)
	if a.relayout != "" && !w.moves {
		return sql.Unsupported("%s of a table that has a watermark, or has freed rows which its dependants still count,", a.relayout)
	}
	keys := w.placeKeys()
	w.constraints = a.new.Clone()
	w.constraints.Checks = slices.DeleteFunc(w.constraints.Checks, func(c catalog.Check) bool { return c.NotValid })
	if r.rehearsal {
		return nil
	}
	if err := w.openLog(ctx); err != nil {
		return err
	}
	// The commit of a table that is stored anew checks its keys, and so does the build of an index on rows that do not change.
	if len(keys) == 0 || r.Alone && (w.moves || w.log == nil) {
		return w.convertAll(ctx, func(*changelog.Batch) error { return nil })
	}
	return verifyKeys(ctx, r, a.Editor, keys, func(emit emitter) error { return w.convertAll(ctx, emit) })
}

// placeKeys puts the table and its new indexes in the catalog. It returns the keys that its rows have yet to be held to.
func (w *tableRewrite) placeKeys() (keys []*catalog.Object) {
	a := w.altered
	if !w.moves {
		for _, index := range a.indexes {
			index.ID, index.Columns = a.Catalog.NewID(), index.ColumnsOver(a.new.Columns)
			a.Catalog.Put(index)
		}
		return a.indexes
	}
	a.relocate()
	if a.new.PrimaryKey != "" {
		key := newIndex(a.new, a.new.PrimaryKey, a.new.Key)
		key.ID, keys = a.new.ID, append(keys, key)
	}
	return append(keys, slices.DeleteFunc(a.Indexes(a.new.ID), func(index *catalog.Object) bool { return !indexing.Constrains(index, a.new) })...)
}

func (w *tableRewrite) openLog(ctx context.Context) (err error) {
	r, a := w.runner, w.altered
	if w.moves {
		w.log = r.Writes.Log(a.new)
		return nil
	}
	if len(a.fills) == 0 {
		return nil
	}
	// The readers of an append-only table must not hear of a retraction.
	silent := a.new.AppendOnly && !a.new.RetractsExpired() && a.Committed(a.old) != nil && r.Snapshot.Count(a.old) > 0
	if changes, written := r.Writes.At(r.Mark, a.old.ID); written && silent && !changes.Silent {
		return draft.CommitFirst("cannot fill a new column of the append-only table %q in a transaction that has written to it", a.old.Name)
	}
	if w.log, err = r.Writes.Redefine(ctx, a.old, a.new); err != nil {
		return err
	}
	if w.log.Len() == 0 {
		w.log.Read = r.Snapshot.Epoch
	}
	w.log.Silent = silent
	return nil
}

// convertAll checks and writes each row as the alteration leaves it, and passes that to emit too.
func (w *tableRewrite) convertAll(ctx context.Context, emit emitter) error {
	a := w.altered
	// The columns that are about to be converted keep their types until then.
	types := a.new.Types()
	if w.moves {
		copy(types, a.old.Types())
	}
	return w.runner.Scan(ctx, a.old, func(stored *changelog.Batch) error {
		before := change.WithTypes(stored.Clone(), types)
		return w.convert(ctx, a.fills, before, before, func(before, after *changelog.Batch) error {
			return errors.Join(w.write(before, after), emit(after))
		})
	})
}

func (w *tableRewrite) write(before, after *changelog.Batch) error {
	if w.log == nil {
		return nil
	}
	if !w.moves {
		if err := w.log.Append(before, 0, before.Len(), -1); err != nil {
			return err
		}
	}
	return w.log.Append(after, 0, after.Len(), 1)
}

// convert applies the given fills to after, which is what the earlier ones have made of before.
// A fill with wide values splits the rows, so yield may be called several times.
func (w *tableRewrite) convert(ctx context.Context, fills []fill, before, after *changelog.Batch, yield func(before, after *changelog.Batch) error) error {
	if len(fills) == 0 {
		for i, c := range w.altered.new.Columns {
			after.Columns[i].Type = c.Type
		}
		if err := dml.Validate(ctx, w.runner.Scope, w.constraints, after); err != nil {
			return err
		}
		return yield(before, after)
	}
	f := fills[0]
	goOn := func(before, after *changelog.Batch, values *sql.Vector) error {
		filled := &changelog.Batch{Columns: slices.Clone(after.Columns), Weights: after.Weights}
		filled.Columns[f.column] = values
		return w.convert(ctx, fills[1:], before, filled, yield)
	}
	if f.rowID || f.counter != nil {
		values, err := w.count(f, after.Len())
		if err != nil {
			return err
		}
		return goOn(before, after, values)
	}
	return dml.Project(ctx, w.runner.Scope, []*expr.Expr{f.value}, after, func(rows []int32, values *changelog.Batch) error {
		return goOn(dml.Part(before, rows), dml.Part(after, rows), values.Columns[0].Clone())
	})
}

// count returns the next n values of a fill that numbers the rows.
func (w *tableRewrite) count(f fill, n int) (*sql.Vector, error) {
	if f.rowID {
		return newRowIDs(w.runner.Scope, n), nil
	}
	// The sequence does not exist yet, so its first values are counted off here.
	c := f.counter
	values := sql.NewVector(c.Type, n)
	for range n {
		value := c.Start + c.Used*c.Increment
		if value < c.Min || value > c.Max {
			return nil, sql.Errorf(sql.SequenceGeneratorLimitExceeded, "the table has more rows than its new sequence has values")
		}
		values.AppendWord(value)
		c.Used++
	}
	return values, nil
}
