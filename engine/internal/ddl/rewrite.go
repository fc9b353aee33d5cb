package ddl

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/dml"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// A fill gives a column of every row a new value: an expression's, the next of a counter, or a row id.
type fill struct {
	column  int
	value   *expr.Expr
	counter *catalog.Counter
	rowID   bool
}

// alterRows runs an ALTER TABLE that reads or changes the rows. It holds the
// table's lock, so no commit comes between its snapshot and its edit.
//
// A table that nothing depends on is stored anew, under a new id, when its
// layout or keys change. Otherwise it stays in place, and a new key is an index.
func alterRows(ctx context.Context, r *Runner, s *parser.Alter, table catalog.ID) error {
	release, err := r.Locks.Exclude(ctx, table)
	if err != nil {
		return err
	}
	defer release()
	if err := r.Refresh(); err != nil {
		return err
	}
	a, err := applyAlter(r.draft(), s)
	if a == nil || err != nil {
		return err
	}
	if a.old.ID != table {
		return changedMeanwhile(a.old)
	}
	oneKey := len(s.Changes) == 1 && len(a.indexes) == 1 && len(a.new.Columns) == len(a.old.Columns)
	reshaped := a.relayout != "" || len(a.indexes) > 0
	w := tableRewrite{runner: r, statement: s, draft: a}
	switch {
	case !reshaped:
		return w.commit(ctx, false)
	case a.movable() && (!oneKey || a.indexes[0].PrimaryKey != ""):
		return w.commit(ctx, true)
	case a.relayout != "":
		return sql.Unsupported("%s of a table that has a watermark or dependants", a.relayout)
	case !oneKey:
		return sql.Unsupported("adding a key together with other changes to a table that has a watermark or dependants").
			WithHint("Add the key in a statement of its own.")
	}
	return w.addKey(ctx)
}

// A tableRewrite checks or converts the stored rows of a table for one ALTER TABLE. Its caller holds the table's lock.
type tableRewrite struct {
	runner    *Runner
	statement *parser.Alter
	// draft is the statement applied to a copy of the snapshot's catalog. It says what the rows need.
	draft *alteration
}

// again repeats the alteration on the newest catalog, in which the table must be as it was.
func (w tableRewrite) again(e *edit.Editor) (*alteration, error) {
	final, err := applyAlter(e, w.statement)
	if err == nil && (final == nil || final.old != w.draft.old) {
		return nil, changedMeanwhile(w.draft.old)
	}
	return final, err
}

// addKey builds the index that enforces a new key.
func (w tableRewrite) addKey(ctx context.Context) error {
	// The rows are only checked: a new key alone changes none.
	if err := w.convertAll(ctx, func(_, _ *changelog.Batch) error { return nil }); err != nil {
		return err
	}
	return w.runner.build(ctx, w.draft.indexes[0], func(e *edit.Editor) error {
		// The index is in this catalog already, and would be in the way of its own definition.
		index := e.Get(w.draft.indexes[0].ID)
		e.Catalog.Remove(index.ID)
		final, err := w.again(e)
		if err == nil {
			e.Catalog.Put(index)
			e.Put(final.new)
		}
		return err
	})
}

// commit lands the alteration together with the rows that it changes, or with all rows if the table moves.
func (w tableRewrite) commit(ctx context.Context, move bool) error {
	a := w.draft
	if err := w.runner.Snapshot.Readable(ctx, a.old); err != nil {
		return err
	}
	if len(a.fills) > 0 && !move && a.new.AppendOnly && !a.movable() && w.runner.Snapshot.Count(a.old) > 0 {
		return sql.Unsupported("filling a new column of an append-only table that has a watermark or dependants").
			WithHint("Add the column without a default, then SET DEFAULT.")
	}
	changes := w.runner.Workspace.NewList(a.new.Types())
	defer changes.Close()
	err := w.convertAll(ctx, func(before, after *changelog.Batch) error {
		if move {
			return changes.Append(after)
		}
		if len(a.fills) == 0 {
			return nil
		}
		before.Weights = slices.Repeat([]int64{-1}, before.Len())
		if err := changes.Append(before); err != nil {
			return err
		}
		return changes.Append(after)
	})
	if err != nil {
		return err
	}
	write := changes.AsWrite(a.new)
	return w.runner.edit(ctx, func(e *edit.Editor) error {
		final, err := w.again(e)
		if err != nil {
			return err
		}
		for i, f := range final.fills {
			if f.counter != nil {
				f.counter.Used = a.fills[i].counter.Used
			}
		}
		if move {
			if !final.movable() {
				return changedMeanwhile(a.old)
			}
			final.relocate()
		}
		write.Read = w.runner.Snapshot.Epoch
		e.Writes = writesTo(final.new, write)
		return nil
	})
}

// convertAll checks each stored row as the alteration leaves it, and passes it to yield in both forms.
func (w tableRewrite) convertAll(ctx context.Context, yield func(before, after *changelog.Batch) error) error {
	return w.runner.Snapshot.Scan(ctx, w.draft.old, publish.Read{}, func(stored *changelog.Batch) error {
		before := stored.Clone()
		for _, c := range w.draft.new.Columns[len(w.draft.old.Columns):] {
			before.Columns = append(before.Columns, nulls(c.Type, before.Len()))
		}
		return w.convert(ctx, w.draft.fills, before, before, yield)
	})
}

// convert applies the given fills to after, which is what the earlier ones have made of before.
// A fill with wide values splits the rows, so yield may be called several times.
func (w tableRewrite) convert(ctx context.Context, fills []fill, before, after *changelog.Batch, yield func(before, after *changelog.Batch) error) error {
	if len(fills) == 0 {
		for i, c := range w.draft.new.Columns {
			after.Columns[i].Type = c.Type
		}
		if err := dml.Validate(ctx, w.runner.Scope, w.draft.new, after); err != nil {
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
func (w tableRewrite) count(f fill, n int) (*sql.Vector, error) {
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

func nulls(t sql.Type, n int) *sql.Vector {
	v := sql.NewVector(t, n)
	for range n {
		v.AppendNull()
	}
	return v
}
