// Package txn holds the writes of a transaction that has not committed, and
// the locks under which a conflicting statement is run again.
//
// Read it in this order:
//
//	buffer.go     a transaction's writes, and its savepoints
//	log.go        those to one table
//	follow.go     what becomes of them when the transaction alters the table
//	changes.go    reading them back, as a statement or a cursor sees them
//	span.go       reading the latest of them in order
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
	// A table whose columns the transaction has changed has several, of which the last counts.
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
	if i := find(b.logs, table.ID); i >= 0 {
		return b.logs[i]
	}
	return b.startLog(table)
}

func (b *Buffer) startLog(table *catalog.Object) *Log {
	l := &Log{logState: logState{Table: table}, rows: b.workspace.NewList(table.Types())}
	b.logs = append(b.logs, l)
	return l
}

// find returns the place of a table's last log, or -1.
func find(logs []*Log, table catalog.ID) int {
	for i, l := range slices.Backward(logs) {
		if l.Table.ID == table {
			return i
		}
	}
	return -1
}

// current returns the last log of each table that the transaction has not dropped.
func (b *Buffer) current() (logs []*Log) {
	for i, l := range b.logs {
		if b.isCurrent(i) {
			logs = append(logs, l)
		}
	}
	return logs
}

func (b *Buffer) isCurrent(log int) bool {
	return !b.logs[log].dropped && find(b.logs, b.logs[log].Table.ID) == log
}

// Tables returns the ids of the tables that have a log, in order.
func (b *Buffer) Tables() []catalog.ID {
	var tables []catalog.ID
	for _, l := range b.current() {
		tables = append(tables, l.Table.ID)
	}
	slices.Sort(tables)
	return tables
}

// Writes returns what the core commits.
func (b *Buffer) Writes() []commit.Write {
	var writes []commit.Write
	for _, l := range b.current() {
		// A table that each commit empties never stores a row.
		if l.Len() > 0 && l.Table.OnCommit != catalog.DeleteRows {
			write := l.rows.AsWrite(l.Table)
			write.Read, write.Silent, write.IgnoresRewrites = l.Read, l.Silent, l.ignoresRewrites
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
	i := find(b.logs[:min(len(m), len(b.logs))], table)
	if i < 0 || m[i] == 0 {
		return Changes{}, false
	}
	return Changes{Log: b.logs[i], end: m[i]}, true
}

// A Savepoint is a Mark with all else that Rollback restores. The zero value is that of an empty buffer.
type Savepoint struct {
	mark   Mark
	states []logState
}

// Save returns the present point.
func (b *Buffer) Save() Savepoint {
	point := Savepoint{mark: b.Mark()}
	for _, l := range b.logs {
		point.states = append(point.states, l.logState)
	}
	return point
}

// Rollback forgets what was written after a savepoint.
func (b *Buffer) Rollback(ctx context.Context, point Savepoint) {
	b.keepLogs(len(point.mark))
	for i, l := range b.logs {
		l.truncate(ctx, point.mark[i])
		l.logState = point.states[i]
	}
}
