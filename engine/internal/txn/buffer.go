// Package txn holds the writes of a transaction that has not committed, and
// the locks under which a conflicting statement is run again.
package txn

import (
	"cmp"
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/core"
	"github.com/weirdb/weir/sql"
)

// A Buffer holds a transaction's changes to tables. The zero value is empty.
type Buffer struct {
	// logs is in order of first write, so that a Mark can be a plain list.
	logs []*Log
}

// A Mark is a point in a Buffer's history: the length of each log.
type Mark []int

// Empty reports whether nothing has been written.
func (b *Buffer) Empty() bool { return len(b.logs) == 0 }

// Size estimates the memory that the changes take at its peak, during their commit.
func (b *Buffer) Size() int64 {
	var size int64
	for _, l := range b.logs {
		size += l.size()
	}
	return size
}

// Log returns the log of a table, which it starts if there is none.
func (b *Buffer) Log(table *catalog.Object) *Log {
	if i := b.find(table.ID); i >= 0 {
		return b.logs[i]
	}
	l := &Log{Table: table, rows: changelog.NewBatch(table.Types(), 0)}
	b.logs = append(b.logs, l)
	return l
}

func (b *Buffer) find(table catalog.ID) int {
	return slices.IndexFunc(b.logs, func(l *Log) bool { return l.Table.ID == table })
}

// Logs returns the logs in order of table id.
func (b *Buffer) Logs() []*Log {
	return slices.SortedFunc(slices.Values(b.logs), func(x, y *Log) int { return cmp.Compare(x.Table.ID, y.Table.ID) })
}

// Writes returns what the core commits.
func (b *Buffer) Writes() []core.Write {
	var writes []core.Write
	for _, l := range b.logs {
		if l.Len() > 0 {
			writes = append(writes, core.Write{Table: l.Table, Rows: l.batches(), Read: l.Read})
		}
	}
	return writes
}

// Censor returns err without its detail if that shows a key which the transaction may not read.
func (b *Buffer) Censor(err error) error {
	e, ok := errors.AsType[*sql.Error](err)
	if !ok || e.Code != sql.UniqueViolation || !slices.ContainsFunc(b.logs, func(l *Log) bool { return l.Unreadable }) {
		return err
	}
	return sql.Errorf(e.Code, "%s", e.Message)
}

// Mark returns the present point.
func (b *Buffer) Mark() Mark {
	m := make(Mark, len(b.logs))
	for i, l := range b.logs {
		m[i] = l.rows.Len()
	}
	return m
}

// At returns a table's changes up to a mark. It reports false if there were none.
func (b *Buffer) At(m Mark, table catalog.ID) (Changes, bool) {
	i := b.find(table)
	if i < 0 || i >= len(m) || m[i] == 0 {
		return Changes{}, false
	}
	return Changes{b.logs[i], m[i]}, true
}

// Rollback forgets what was written after a mark.
func (b *Buffer) Rollback(m Mark) {
	clear(b.logs[len(m):])
	b.logs = b.logs[:len(m)]
	for i, l := range b.logs {
		l.truncate(m[i])
	}
}
