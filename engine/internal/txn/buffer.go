// Package txn holds the writes of a transaction that has not committed, and
// the locks under which a conflicting statement is run again.
//
// Read it in this order:
//
//	buffer.go     a transaction's writes, and its savepoints
//	log.go        those to one table
//	changes.go    reading them back, as a statement or a cursor sees them
//	rowlist.go    rows in memory or in a temporary file, which a log is made of
//	workspace.go  when they move from the one to the other
//	index.go      finding such rows by key
//	write.go      handing them to the core
//	locks.go      the tables' write locks
package txn

import (
	"context"
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/sql"
)

// A Buffer holds a transaction's changes to tables. Cursors may read it after
// the transaction has ended, so it counts its references.
type Buffer struct {
	workspace  *Workspace
	references int
	// logs is in order of first write, so that a Mark can be a plain list.
	logs []*Log
}

// NewBuffer returns an empty buffer, which the caller must release.
func (w *Workspace) NewBuffer() *Buffer { return &Buffer{workspace: w, references: 1} }

// Retain takes another reference to the buffer.
func (b *Buffer) Retain() { b.references++ }

// Release gives a reference back. The last one frees the buffer's memory and files.
func (b *Buffer) Release() {
	b.references--
	if b.references == 0 {
		b.keepLogs(0)
	}
}

// keepLogs closes all logs but the first n.
func (b *Buffer) keepLogs(n int) {
	for _, l := range b.logs[n:] {
		l.close()
	}
	b.logs = slices.Delete(b.logs, n, len(b.logs))
}

// A Mark is a point in a Buffer's history: the length of each log.
type Mark []int

// Empty reports whether nothing has been written.
func (b *Buffer) Empty() bool { return len(b.logs) == 0 }

// Log returns the log of a table, which it starts if there is none.
func (b *Buffer) Log(table *catalog.Object) *Log {
	if i := b.find(table.ID); i >= 0 {
		return b.logs[i]
	}
	l := &Log{Table: table, rows: b.workspace.NewList(table.Types())}
	b.logs = append(b.logs, l)
	return l
}

func (b *Buffer) find(table catalog.ID) int {
	return slices.IndexFunc(b.logs, func(l *Log) bool { return l.Table.ID == table })
}

// Tables returns the ids of the tables that have a log, in order.
func (b *Buffer) Tables() []catalog.ID {
	tables := make([]catalog.ID, len(b.logs))
	for i, l := range b.logs {
		tables[i] = l.Table.ID
	}
	slices.Sort(tables)
	return tables
}

// Writes returns what the core commits.
func (b *Buffer) Writes() []commit.Write {
	var writes []commit.Write
	for _, l := range b.logs {
		if l.Len() > 0 {
			write := l.rows.AsWrite(l.Table)
			write.Read = l.Read
			writes = append(writes, write)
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
func (b *Buffer) Rollback(ctx context.Context, m Mark) {
	b.keepLogs(len(m))
	for i, l := range b.logs {
		l.truncate(ctx, m[i])
	}
}
