package dml

import (
	"context"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/indexing"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// shownValueBytes is how much of each value an error shows of a failing row.
const shownValueBytes = 64

// A Writer adds one statement's changes of a table to the transaction's
// buffer, and holds them to the table's constraints. Its batches have all of
// the table's columns.
type Writer struct {
	scope *query.Scope
	table *catalog.Object
	log   *txn.Log
	// start is the length that the log had before the statement.
	start int
	// unique lists the table, if it has a key of its own, and its unique indexes.
	unique []*catalog.Object
	// mappers has those of the table's partial and expression indexes.
	mappers []indexMapper
	// alone leaves unique keys for the commit to check, which follows at once.
	alone bool

	key []byte
	// found has a batch for each of the unique keys.
	found map[*catalog.Object]*changelog.Batch
}

// NewWriter returns a writer to a table. With alone set, the caller commits straight after the statement.
func NewWriter(ctx context.Context, scope *query.Scope, table *catalog.Object, alone bool) (*Writer, error) {
	alone = alone && table.OnCommit != catalog.DeleteRows // The commit would not see such rows.
	log := scope.Writes.Log(table)
	if log.Len() == 0 {
		log.Read = scope.Snapshot.Epoch
	}
	log.Unreadable = log.Unreadable || !scope.Names.Allows(table, catalog.Select)
	if err := log.Check(table); err != nil {
		return nil, err
	}
	if !scope.Draft.Empty() {
		if err := followDefinitions(ctx, scope, log); err != nil {
			return nil, err
		}
	}
	return &Writer{scope: scope, table: table, log: log, start: log.Len(), alone: alone, mappers: mappersOf(scope.Names.Indexes(table.ID))}, nil
}

// Writable refuses an object that statements cannot change in the given way.
func Writable(scope *query.Scope, o *catalog.Object, action catalog.Privilege) error {
	return writableThrough(scope, nil, o, action)
}

// writableThrough is Writable for an object beneath some plain views, outermost first.
func writableThrough(scope *query.Scope, views []*catalog.Object, o *catalog.Object, action catalog.Privilege) error {
	switch {
	case o.Kind != catalog.Table || catalog.IsSystemSchema(o.Schema):
		return sql.Errorf(sql.WrongObjectType, "cannot change %s %q", o.Kind, o.Name)
	case o.Connector != nil:
		return sql.Errorf(sql.WrongObjectType, "cannot change table %q, whose rows come from its connector", o.Name)
	case o.Upstream != nil:
		return sql.Errorf(sql.WrongObjectType, "cannot change table %q, which replicates %s.%s", o.Name, o.Upstream.Schema, o.Upstream.Table).
			WithHint("Change the upstream table.")
	case o.AppendOnly && action != catalog.Insert:
		return sql.Errorf(sql.WrongObjectType, "cannot %s rows of table %q, which is append-only", action, o.Name)
	}
	return scope.Names.CheckThrough(views, o, action)
}

// Insert adds new rows, after filling in their row ids and processing times.
func (w *Writer) Insert(ctx context.Context, b *changelog.Batch) error {
	w.stamp(b)
	return w.store(ctx, b, w.keysToCheck())
}

// Delete removes rows that the statement has read.
func (w *Writer) Delete(b *changelog.Batch) error {
	return w.log.Append(b, 0, b.Len(), -1)
}

// stamp replaces the vectors of the columns that the server fills.
func (w *Writer) stamp(b *changelog.Batch) {
	for i, column := range w.table.Columns {
		if !column.RowID && !column.ProcessingTime {
			continue
		}
		next, step := w.scope.Env.StatementTime, int64(0)
		if column.RowID {
			next, step = w.scope.Core.NextRowIDs(b.Len()), 1
		}
		b.Columns[i] = sql.NewVector(column.Type, b.Len())
		for range b.Len() {
			b.Columns[i].AppendWord(next)
			next += step
		}
	}
}

// store checks and adds complete rows. Of the unique keys it checks the given ones.
func (w *Writer) store(ctx context.Context, b *changelog.Batch, keys []*catalog.Object) error {
	if err := Validate(ctx, w.scope, w.table, b); err != nil {
		return err
	}
	if len(keys) == 0 {
		return w.add(b, 0, b.Len())
	}
	for row := range b.Len() {
		if err := w.storeUnique(ctx, b, row, keys); err != nil {
			return err
		}
	}
	return nil
}

// storeUnique adds one row, unless one of the given unique keys is taken.
func (w *Writer) storeUnique(ctx context.Context, b *changelog.Batch, row int, keys []*catalog.Object) error {
	for _, key := range keys {
		holder, err := w.holder(ctx, key, b, row)
		if err != nil {
			return err
		}
		if holder.row != nil {
			return w.scope.Writes.Censor(commit.DuplicateKey(key, holder.wanted, holder.wantedAt))
		}
	}
	return w.add(b, row, row+1)
}

// keysToCheck returns the unique keys that the statement does not leave to the commit.
func (w *Writer) keysToCheck() []*catalog.Object {
	if w.alone {
		return nil
	}
	return w.uniqueKeys()
}

func (w *Writer) uniqueKeys() []*catalog.Object {
	if w.unique == nil {
		w.unique = slices.DeleteFunc(append([]*catalog.Object{w.table}, w.scope.Names.Indexes(w.table.ID)...),
			func(o *catalog.Object) bool { return !o.Unique || o.Columns[o.Key[0]].RowID })
		w.found = map[*catalog.Object]*changelog.Batch{}
	}
	return w.unique
}

// A keyHolder is the row that has a unique key.
type keyHolder struct {
	// row is a batch of that one row, or nil if the key is free. It is valid until the writer's next call.
	row *changelog.Batch
	// byStatement says that the writer's own statement has added the row.
	byStatement bool
	// wanted has, at wantedAt, the entry whose key is taken.
	wanted   *changelog.Batch
	wantedAt int
}

// holder finds the row that has the same unique key as a row of b.
func (w *Writer) holder(ctx context.Context, key *catalog.Object, b *changelog.Batch, row int) (keyHolder, error) {
	b, row, err := w.entry(key, b, row)
	if b == nil || indexing.Exempt(key, b, row) {
		return keyHolder{}, err
	}
	w.key = changelog.AppendKey(w.key[:0], b, key.Key, row)
	if w.found[key] == nil {
		w.found[key] = changelog.NewBatch(key.Types(), 1)
	}
	found := w.found[key]
	found.Reset()
	changes := w.log.All().Through(key)
	position, err := changes.Find(ctx, key.Key, w.key, found)
	if err != nil {
		return keyHolder{}, err
	}
	if position >= 0 {
		return keyHolder{row: indexing.Rows(key, found), byStatement: position >= w.start, wanted: b, wantedAt: row}, nil
	}
	err = w.scope.GetStored(ctx, key, w.key, found)
	if err != nil || found.Len() == 0 {
		return keyHolder{}, err
	}
	stored := indexing.Rows(key, found)
	hidden, err := changes.Hides(ctx, stored, 0)
	if err != nil || hidden {
		return keyHolder{}, err
	}
	return keyHolder{row: stored, wanted: b, wantedAt: row}, nil
}

// Validate holds rows to a table's NOT NULL and CHECK constraints.
func Validate(ctx context.Context, scope *query.Scope, table *catalog.Object, b *changelog.Batch) error {
	for i, column := range table.Columns {
		if !column.NotNull || !b.Columns[i].HasNulls() {
			continue
		}
		for row := range b.Len() {
			if b.Columns[i].IsNull(row) {
				return failingRow(scope, table, b, row, sql.Errorf(sql.NotNullViolation,
					"null value in column %q of relation %q violates not-null constraint", column.Name, table.Name))
			}
		}
	}
	for _, check := range table.Checks {
		err := require(ctx, scope, check.Condition, b, func(row int) error {
			return failingRow(scope, table, b, row, sql.Errorf(sql.CheckViolation,
				"new row for relation %q violates check constraint %q", table.Name, check.Name))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// failingRow adds a row to an error, if the role may read the table.
func failingRow(scope *query.Scope, table *catalog.Object, b *changelog.Batch, row int, e *sql.Error) error {
	if scope.Names.Check(table, catalog.Select) != nil {
		return e
	}
	var values []string
	for _, i := range table.Visible() {
		text := "null"
		if v := b.Columns[i].Value(row); !v.Null {
			text = string(codec.AppendText(nil, table.Columns[i].Type, v, scope.Env.Zone))
		}
		if len(text) > shownValueBytes {
			text = strings.ToValidUTF8(text[:shownValueBytes], "") + "..."
		}
		values = append(values, text)
	}
	return e.WithDetail("Failing row contains (%s).", strings.Join(values, ", "))
}
