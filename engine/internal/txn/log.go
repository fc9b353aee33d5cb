package txn

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/indexing"
	"github.com/weirdb/weir/sql"
)

// A Log lists a transaction's changes to one table, in order: each row removed
// with weight -1, each row added with +1.
//
// It only grows, but for rollbacks, so a prefix is the state that an earlier
// statement or an open cursor sees.
type Log struct {
	logState
	// Read is the epoch that the first statement to change the table read.
	Read changelog.Epoch
	// Unreadable says that a role has written which may not read the table, so errors must not show its values.
	Unreadable bool

	// ignoresRewrites is as in commit.Write.
	ignoresRewrites bool
	// removes says that a row has been removed, though a rollback may have undone that.
	removes bool
	rows    *RowList
	// indexes are built when first asked for, so that a transaction which only writes pays nothing.
	indexes []*index
}

// A logState is what a transaction's definitions may change of a Log.
type logState struct {
	// Table is the definition that the changes are for.
	Table *catalog.Object
	// Whole says that the log has removed every stored row, and so holds all of the table's rows itself.
	Whole bool
	// Silent says that the log only fills new columns of an append-only table, and so must take no other change.
	Silent  bool
	dropped bool
}

// Append records the given rows of b, which has the table's columns, with one weight.
func (l *Log) Append(b *changelog.Batch, from, to int, weight int64) error {
	l.removes = l.removes || weight < 0
	return l.rows.appendRange(b, from, to, weight)
}

// All returns every change so far.
func (l *Log) All() Changes { return Changes{Log: l, end: l.Len()} }

// Len returns the number of changes.
func (l *Log) Len() int { return l.rows.Len() }

// Check refuses to go on with a log whose table has another definition now.
func (l *Log) Check(table *catalog.Object) error {
	if !l.Table.SameDefinition(table) {
		return ErrChanged(table)
	}
	return nil
}

// ErrChanged returns the error of a transaction that relies on a table which another has altered or dropped.
func ErrChanged(table *catalog.Object) error {
	return sql.Errorf(sql.SerializationFailure, "could not serialize access due to a concurrent change of table %q", table.Name)
}

// index returns an index that covers the changes before end. Its columns are
// the given ones and then the table's key, so that entries with equal columns
// are the history of one row: the newest says whether that row is there.
// through, unless nil, is the partial or expression index that the columns are of.
func (l *Log) index(ctx context.Context, through *catalog.Object, columns []int, end int) (*index, error) {
	key, id := l.Table.Key, catalog.ID(0)
	if through != nil {
		key, id = indexing.Positions(through, key), through.ID
	}
	if !slices.Equal(columns, key) {
		columns = slices.Concat(columns, key)
	}
	i := slices.IndexFunc(l.indexes, func(x *index) bool { return x.through == id && slices.Equal(x.columns, columns) })
	if i < 0 {
		x := newIndex(l.rows, columns)
		if through != nil {
			x.through, x.mapper = id, indexing.NewMapper(through)
		}
		i, l.indexes = len(l.indexes), append(l.indexes, x)
	}
	return l.indexes[i], l.indexes[i].cover(ctx, end)
}

// truncate keeps the first n changes. It cannot fail, since an index that
// cannot be repaired is dropped. So is one that is quicker to build again.
func (l *Log) truncate(ctx context.Context, n int) {
	if n >= l.Len() {
		return
	}
	var kept []*index
	for _, x := range l.indexes {
		if x.covered <= 2*n && x.uncover(ctx, n) == nil {
			kept = append(kept, x)
		} else {
			x.close()
		}
	}
	l.indexes = kept
	l.rows.truncate(n)
}

func (l *Log) close() {
	for _, x := range l.indexes {
		x.close()
	}
	l.indexes = nil
	l.rows.Close()
}
