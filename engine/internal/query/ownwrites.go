package query

import (
	"bytes"
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/indexing"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// batchBytes ends a batch of wide rows early.
const batchBytes = 1 << 20

// readWritten is readChanged for any request. The transaction's changes can be read only in one range, and by one goroutine.
func (s *Scope) readWritten(ctx context.Context, o, table *catalog.Object, changes txn.Changes, r incremental.ScanRequest, yield emitter) error {
	r.InParts = nil
	if r.Prefixes == nil {
		return s.readChanged(ctx, o, table, changes, r, yield)
	}
	for _, prefix := range r.Prefixes {
		if err := s.readChanged(ctx, o, table, changes, r.WithPrefix(prefix, r.KeyColumns), yield); err != nil {
			return err
		}
	}
	return nil
}

// readChanged reads o, a table or an index on it, with the transaction's changes merged in.
func (s *Scope) readChanged(ctx context.Context, o, table *catalog.Object, changes txn.Changes, r incremental.ScanRequest, yield emitter) error {
	if err := changes.Check(table); err != nil {
		return err
	}
	if o == table && r.Prefix && r.KeyColumns == len(table.Key) {
		return s.readChangedRow(ctx, table, changes, r, yield)
	}
	m := merger{
		changes: changes.Through(o),
		object:  o,
		columns: o.Key,
		unread:  storage.Range{Lo: r.Lo, Hi: r.Hi},
		added:   projected(o, r.Columns, o.Key),
		out:     projected(o, r.Columns),
		yield:   yield,
	}
	if r.Descending {
		if err := m.turnRound(ctx); err != nil {
			return err
		}
	}
	err := s.readStored(ctx, o, r, slices.Concat(o.Key, indexing.Positions(o, table.Key)), func(b *changelog.Batch) error { return m.mergeStored(ctx, b) })
	if err != nil {
		return err
	}
	if err := m.emitAddedBefore(ctx, nil); err != nil {
		return err
	}
	return m.flush()
}

// readChangedRow is readChanged for the one row that has a table's whole key.
func (s *Scope) readChangedRow(ctx context.Context, table *catalog.Object, changes txn.Changes, r incremental.ScanRequest, yield emitter) error {
	row := projected(table, r.Columns, table.Key)
	if _, err := changes.Find(ctx, table.Key, r.Lo, row); err != nil {
		return err
	}
	if row.Len() > 0 {
		return yield(row)
	}
	err := s.GetStored(ctx, table, r.Lo, row)
	if err != nil || row.Len() == 0 {
		return err
	}
	hidden, err := changes.Hides(ctx, row, 0)
	if err != nil || hidden {
		return err
	}
	return yield(row)
}

// A merger puts the stored rows of a scan, and those that the transaction has added, in one order of key.
type merger struct {
	changes txn.Changes
	// object is the table or index that is read.
	object *catalog.Object
	// columns is the key that gives the order.
	columns []int
	// unread is the range of the added rows that are still to be read, unless exhausted is set.
	unread    storage.Range
	exhausted bool
	// If the order is descending, starts has the lower bound of each batch of added rows that is still to be read.
	descending bool
	starts     [][]byte
	// added holds the added rows that were read last, and next is the first of them that has not been emitted.
	added *changelog.Batch
	next  int

	addedKeys, storedKeys changelog.Keys
	out                   *changelog.Batch
	yield                 emitter
}

// mergeStored emits the stored rows that the transaction has left alone, each after the added rows that precede it.
func (m *merger) mergeStored(ctx context.Context, stored *changelog.Batch) error {
	m.storedKeys.Encode(stored, m.columns)
	rows := indexing.Rows(m.object, stored)
	for row, weight := range stored.Weights {
		if err := m.emitAddedBefore(ctx, m.storedKeys.At(row)); err != nil {
			return err
		}
		hidden, err := m.changes.Hides(ctx, rows, row)
		if err != nil {
			return err
		}
		if !hidden {
			m.out.AppendRow(stored, row, weight)
		}
	}
	return m.flush()
}

// emitAddedBefore emits the added rows that precede a key, or all of them for nil.
func (m *merger) emitAddedBefore(ctx context.Context, key []byte) error {
	for {
		for m.next == m.added.Len() && !m.exhausted {
			if err := m.readAdded(ctx); err != nil {
				return err
			}
		}
		if m.next == m.added.Len() || key != nil && !m.precedes(m.addedKeys.At(m.next), key) {
			return nil
		}
		m.out.AppendRow(m.added, m.next, 1)
		m.next++
		if m.out.Len() < changelog.BatchRows && m.out.Size() < batchBytes {
			continue
		}
		if err := m.flush(); err != nil {
			return err
		}
	}
}

func (m *merger) precedes(a, b []byte) bool {
	if m.descending {
		a, b = b, a
	}
	return bytes.Compare(a, b) < 0
}

// turnRound makes the order descending. The added rows can only be read forwards, so it finds where each batch of them starts.
func (m *merger) turnRound(ctx context.Context) error {
	for !m.exhausted {
		m.starts = append(m.starts, m.unread.Lo)
		if err := m.readAdded(ctx); err != nil {
			return err
		}
	}
	m.added.Reset()
	m.descending, m.exhausted = true, false
	return nil
}

// readAdded reads the next batch of added rows.
func (m *merger) readAdded(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	m.added.Reset()
	if m.descending {
		m.unread.Lo, m.starts = m.starts[len(m.starts)-1], m.starts[:len(m.starts)-1]
	}
	resume, err := m.changes.Scan(ctx, m.columns, m.unread, m.added)
	if err != nil {
		return err
	}
	m.unread.Lo, m.exhausted, m.next = resume, resume == nil, 0
	if m.descending {
		m.added, m.exhausted = m.added.Reversed(), len(m.starts) == 0
	}
	m.addedKeys.Encode(m.added, m.columns)
	return nil
}

// flush yields the rows that have been emitted, if there are any.
func (m *merger) flush() error {
	if m.out.Len() == 0 {
		return nil
	}
	defer m.out.Reset()
	return m.yield(m.out)
}

// projected returns an empty batch as wide as o, with vectors only for the columns in the given lists.
func projected(o *catalog.Object, lists ...[]int) *changelog.Batch {
	b := &changelog.Batch{Columns: make([]*sql.Vector, len(o.Columns))}
	for _, columns := range lists {
		for _, c := range columns {
			if b.Columns[c] == nil {
				b.Columns[c] = sql.NewVector(o.Columns[c].Type, 0)
			}
		}
	}
	return b
}

// AddIntermediate gives the scope a list of rows, which may be nil, for the statement's later plans to scan.
func (s *Scope) AddIntermediate(id catalog.ID, rows *txn.RowList) {
	if s.intermediates == nil {
		s.intermediates = map[catalog.ID]*txn.RowList{}
	}
	s.intermediates[id] = rows
}

// DropIntermediates closes those lists.
func (s *Scope) DropIntermediates() {
	for _, rows := range s.intermediates {
		rows.Close()
	}
	s.intermediates = nil
}
