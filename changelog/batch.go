// Package changelog represents changes to relations: batches of rows with
// weights, their consolidation, and their encodings as bytes.
package changelog

import (
	"slices"

	"github.com/weirdb/weir/sql"
)

// An Epoch numbers the states of the database. Every step makes the next one.
type Epoch uint64

// A RelationID names a catalog object. No id is used twice.
type RelationID uint32

// BatchRows is the usual number of rows in a batch. Wide rows fill one sooner: see BatchBytes.
const BatchRows = 1024

// A Batch is a run of changes in columns. A weight of n inserts n copies of
// its row and -n retracts them; no weight is zero.
type Batch struct {
	// Columns holds one vector per column. A column that nothing reads may be nil.
	Columns []*sql.Vector
	Weights []int64
}

// NewBatch returns an empty batch with room for capacity rows.
func NewBatch(types []sql.Type, capacity int) *Batch {
	b := &Batch{Columns: make([]*sql.Vector, len(types)), Weights: make([]int64, 0, capacity)}
	for i, t := range types {
		b.Columns[i] = sql.NewVector(t, capacity)
	}
	return b
}

// Empty returns an empty batch with b's columns and room for capacity rows.
func (b *Batch) Empty(capacity int) *Batch {
	e := &Batch{Columns: make([]*sql.Vector, len(b.Columns)), Weights: make([]int64, 0, capacity)}
	for i, c := range b.Columns {
		if c != nil {
			e.Columns[i] = sql.NewVector(c.Type, capacity)
		}
	}
	return e
}

// Len returns the number of rows.
func (b *Batch) Len() int { return len(b.Weights) }

// Size returns the bytes that the rows occupy.
func (b *Batch) Size() int {
	size := 8 * len(b.Weights)
	for _, c := range b.Columns {
		if c != nil {
			size += c.Size()
		}
	}
	return size
}

// Row returns row i. Its bytes belong to the batch. It allocates, and so is
// not for hot paths.
func (b *Batch) Row(i int) []sql.Value {
	row := make([]sql.Value, len(b.Columns))
	for j, c := range b.Columns {
		row[j] = sql.Null
		if c != nil {
			row[j] = c.Value(i)
		}
	}
	return row
}

// AppendValues adds one row.
func (b *Batch) AppendValues(weight int64, row ...sql.Value) {
	for i, c := range b.Columns {
		if c != nil {
			c.Append(row[i])
		}
	}
	b.Weights = append(b.Weights, weight)
}

// AppendRow adds row i of src with the given weight.
func (b *Batch) AppendRow(src *Batch, i int, weight int64) {
	for j, c := range b.Columns {
		if c != nil {
			c.AppendFrom(src.Columns[j], i)
		}
	}
	b.Weights = append(b.Weights, weight)
}

// AppendRows adds the given rows of src.
func (b *Batch) AppendRows(src *Batch, rows []int32) {
	for j, c := range b.Columns {
		if c != nil {
			c.AppendRows(src.Columns[j], rows)
		}
	}
	b.Weights = slices.Grow(b.Weights, len(rows))
	for _, r := range rows {
		b.Weights = append(b.Weights, src.Weights[r])
	}
}

// AppendRange adds rows from up to, but not including, to of src.
func (b *Batch) AppendRange(src *Batch, from, to int) {
	for j, c := range b.Columns {
		if c != nil {
			c.AppendRange(src.Columns[j], from, to)
		}
	}
	b.Weights = append(b.Weights, src.Weights[from:to]...)
}

// Select returns a new batch of the given rows.
func (b *Batch) Select(rows []int32) *Batch {
	s := b.Empty(len(rows))
	s.AppendRows(b, rows)
	return s
}

// Reversed returns a new batch of b's rows, from the last to the first.
func (b *Batch) Reversed() *Batch {
	rows := make([]int32, b.Len())
	for i := range rows {
		rows[i] = int32(len(rows) - 1 - i)
	}
	return b.Select(rows)
}

// Project returns a batch of the given columns that shares b's memory.
func (b *Batch) Project(columns []int) *Batch {
	p := &Batch{Columns: make([]*sql.Vector, len(columns)), Weights: b.Weights}
	for i, c := range columns {
		p.Columns[i] = b.Columns[c]
	}
	return p
}

// Truncate keeps the first n rows, and drops values of an unfinished one.
func (b *Batch) Truncate(n int) {
	for _, c := range b.Columns {
		if c != nil {
			c.Truncate(n)
		}
	}
	b.Weights = b.Weights[:n]
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() { b.Truncate(0) }

// Clone returns a copy that shares no memory with b.
func (b *Batch) Clone() *Batch {
	c := &Batch{Columns: make([]*sql.Vector, len(b.Columns)), Weights: slices.Clone(b.Weights)}
	for i, v := range b.Columns {
		if v != nil {
			c.Columns[i] = v.Clone()
		}
	}
	return c
}
