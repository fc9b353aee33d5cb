package txn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/indexing"
	"github.com/weirdb/weir/storage"
)

const (
	// positionBytes is the size of the position at the end of an entry's key.
	positionBytes = 8
	// inlineBytes is the size up to which an entry holds a copy of its row.
	inlineBytes = 1 << 10
	// readAheadStreak is how many keys in ascending order make an index expect more of them.
	readAheadStreak = 4
)

// An index orders the rows of a RowList by some of their columns. It is a
// scratch table, which spills by itself, with one entry for each row:
//
//	key:    the encoded columns, then the inverted position
//	value:  the weight, then 1 and the encoded row, or 0 if the row is left in the list
//
// Of the entries with the same columns the newest therefore comes first. Small
// rows are copied so that a scan does not decode a block of the list for each.
type index struct {
	list    *RowList
	columns []int
	// mapper is nil unless through names a partial or expression index. What that holds for a row then stands in for the row.
	through catalog.ID
	mapper  *indexing.Mapper
	scratch *storage.State
	entries *storage.Ordered
	// covered is the number of the list's rows that have been given their entries.
	covered int
	// searches and writes watch the order of the keys that are sought and added.
	searches, writes ascent
	// key and value are buffers.
	key, value []byte
}

// An entry is an index's key and value for one row. It is valid until the index is next written.
type entry struct{ key, value []byte }

// columns returns the encoded columns.
func (e entry) columns() []byte { return e.key[:len(e.key)-positionBytes] }

func (e entry) position() int {
	return int(^binary.BigEndian.Uint64(e.key[len(e.key)-positionBytes:]))
}

func (e entry) weight() int64 {
	weight, _ := binary.Varint(e.value)
	return weight
}

func appendPosition(key []byte, position int) []byte {
	return binary.BigEndian.AppendUint64(key, ^uint64(position))
}

func newIndex(list *RowList, columns []int) *index {
	scratch := list.workspace.Store.Scratch()
	return &index{list: list, columns: columns, scratch: scratch, entries: scratch.Ordered(0, 0, nil)}
}

func (x *index) close() { x.scratch.Close() }

// eachRow is that of the list, for the rows as the index has them.
func (x *index) eachRow(ctx context.Context, from, to int, visit func(b *changelog.Batch, row, position int) error) error {
	if x.mapper == nil {
		return x.list.eachRow(ctx, from, to, visit)
	}
	for from < to {
		holder, err := x.list.blockAt(from)
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		end := min(to, holder.end)
		mapped, rows, err := x.mapper.EntriesAt(holder.rows.Slice(from-holder.first, end-holder.first), indexing.Tolerate)
		if err != nil {
			return err
		}
		for i, row := range rows {
			if err := visit(mapped, i, from+int(row)); err != nil {
				return err
			}
		}
		from = end
	}
	return nil
}

// cover makes the entries that are missing for the rows before end.
func (x *index) cover(ctx context.Context, end int) error {
	err := x.eachRow(ctx, x.covered, end, func(b *changelog.Batch, row, position int) error {
		x.value = binary.AppendVarint(x.value[:0], b.Weights[row])
		if b.Weights[row] > 0 && rangeBytes(b, row, row+1) <= inlineBytes {
			x.value = changelog.AppendRow(append(x.value, 1), b.Columns, row)
		} else {
			x.value = append(x.value, 0)
		}
		key := x.keyOf(b, row, position)
		if err := x.readAhead(key); err != nil {
			return err
		}
		if err := x.entries.Put(key, x.value); err != nil {
			return err
		}
		x.covered = position + 1
		return nil
	})
	if err == nil {
		x.covered = max(x.covered, end)
	}
	return err
}

// readAhead has the table load the entries from key on, if the keys that are
// being added ascend. By itself a write loads only the nearest few.
func (x *index) readAhead(key []byte) error {
	if !x.writes.continuesWith(key) {
		return nil
	}
	cursor := x.entries.Ascend(key, nil)
	cursor.Next()
	return cursor.Err()
}

// uncover deletes the entries of the rows from end on. After a failure the index must not be used.
func (x *index) uncover(ctx context.Context, end int) error {
	covered := x.covered
	x.covered = min(covered, end)
	return x.eachRow(ctx, end, covered, func(b *changelog.Batch, row, position int) error {
		return x.entries.Delete(x.keyOf(b, row, position))
	})
}

// keyOf returns the key of a row's entry, which is valid until the next call.
func (x *index) keyOf(b *changelog.Batch, row, position int) []byte {
	x.key = appendPosition(changelog.AppendKey(x.key[:0], b, x.columns, row), position)
	return x.key
}

// appendRow adds an entry's row to a batch.
func (x *index) appendRow(into *changelog.Batch, e entry) error {
	weight, size := binary.Varint(e.value)
	if e.value[size] == 1 {
		into.AppendEncoded(e.value[size+1:], weight)
		return nil
	}
	return x.eachRow(context.Background(), e.position(), e.position()+1, func(b *changelog.Batch, row, _ int) error {
		into.AppendRow(b, row, weight)
		return nil
	})
}

// has reports whether one of the rows before end has the same columns as a row of b.
func (x *index) has(b *changelog.Batch, row, end int) (bool, error) {
	key := x.keyOf(b, row, end-1)
	// With no upper bound the table reads ahead, which serves the next call of a scan.
	cursor := x.entries.Ascend(key, nil)
	found := cursor.Next() && bytes.HasPrefix(cursor.Key(), key[:len(key)-positionBytes])
	return found, cursor.Err()
}

// newest visits in order, for each value of the columns from lo up to hi, the
// newest entry among the rows before end. It stops when visit returns false,
// and then returns the bound from which to go on. At the end it returns nil.
func (x *index) newest(ctx context.Context, lo, hi []byte, end int, visit func(entry) (bool, error)) (resume []byte, err error) {
	var visited []byte
	// With no limit the table reads ahead, so that one read of the disk serves many searches.
	limit := hi
	if x.searches.continuesWith(lo) {
		limit = nil
	}
	cursor := x.entries.Ascend(lo, limit)
	for steps := 1; cursor.Next(); steps++ {
		if hi != nil && bytes.Compare(cursor.Key(), hi) >= 0 {
			break
		}
		if steps%changelog.BatchRows == 0 && ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		// One row may have been updated very often, so the entries to leave out are skipped with a seek.
		e := entry{cursor.Key(), cursor.Value()}
		switch {
		case bytes.Equal(e.columns(), visited):
			x.key = appendPastAll(x.key[:0], visited)
			cursor = x.entries.Ascend(x.key, limit)
		case e.position() >= end:
			x.key = appendPosition(append(x.key[:0], e.columns()...), end-1)
			cursor = x.entries.Ascend(x.key, limit)
		default:
			visited = e.columns()
			more, err := visit(e)
			if err != nil {
				return nil, err
			}
			if !more {
				return appendPastAll(nil, visited), nil
			}
		}
	}
	return nil, cursor.Err()
}

// An ascent notices that keys come in ascending order.
type ascent struct {
	last []byte
	// streak counts the latest keys that were each above the one before.
	streak int
}

// continuesWith notes the next key, and reports whether the keys have been ascending for a while.
func (a *ascent) continuesWith(key []byte) bool {
	if bytes.Compare(key, a.last) > 0 {
		a.streak++
	} else {
		a.streak = 0
	}
	a.last = append(a.last[:0], key...)
	return a.streak >= readAheadStreak
}

// appendPastAll appends the least key above all entries with the given encoded columns.
func appendPastAll(dst, columns []byte) []byte {
	return append(appendPosition(append(dst, columns...), 0), 0)
}

// full reports whether a batch that is being filled from an index should be passed on.
func full(b *changelog.Batch) bool { return b.Len() >= changelog.BatchRows || b.Size() >= blockBytes }

// Sorted passes all rows to yield in order of the given columns. A batch is valid only during the call.
func (l *RowList) Sorted(ctx context.Context, columns []int, yield func(*changelog.Batch) error) error {
	x := newIndex(l, columns)
	defer x.close()
	if err := x.cover(ctx, l.Len()); err != nil {
		return err
	}
	out := changelog.NewBatch(l.types, 0)
	cursor := x.entries.Ascend(nil, nil)
	for left := l.Len(); left > 0 && cursor.Next(); left-- {
		if err := x.appendRow(out, entry{cursor.Key(), cursor.Value()}); err != nil {
			return err
		}
		if left > 1 && !full(out) {
			continue
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := yield(out); err != nil {
			return err
		}
		out.Reset()
	}
	return cursor.Err()
}
