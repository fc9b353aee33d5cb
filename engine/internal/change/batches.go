package change

import (
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
)

// CountRows returns the number of rows in some batches, whatever their weights.
func CountRows(batches []*changelog.Batch) (rows int) {
	for _, b := range batches {
		rows += b.Len()
	}
	return rows
}

// CountChanges returns the sum of the magnitudes of a batch's weights.
func CountChanges(b *changelog.Batch) (changes int64) {
	for _, w := range b.Weights {
		changes += max(w, -w)
	}
	return changes
}

// SelectWhere returns a copy of the rows that keep is true of.
func SelectWhere(b *changelog.Batch, keep func(row int) bool) *changelog.Batch {
	var kept []int32
	for row := range b.Len() {
		if keep(row) {
			kept = append(kept, int32(row))
		}
	}
	return b.Select(kept)
}

// Negated returns a batch that shares b's columns, and has the opposite weights.
func Negated(b *changelog.Batch) *changelog.Batch {
	negated := &changelog.Batch{Columns: b.Columns, Weights: make([]int64, b.Len())}
	for i, weight := range b.Weights {
		negated.Weights[i] = -weight
	}
	return negated
}

// WithColumn returns a batch that shares all of b's memory but for one column.
func WithColumn(b *changelog.Batch, column int, t sql.Type, words []int64) *changelog.Batch {
	b = &changelog.Batch{Columns: slices.Clone(b.Columns), Weights: b.Weights}
	b.Columns[column] = &sql.Vector{Type: t, Words: words}
	return b
}

// WithWidth returns a batch that shares b's memory, and has exactly as many columns as there are types. Those that b lacks are NULL.
func WithWidth(b *changelog.Batch, types []sql.Type) *changelog.Batch {
	if len(b.Columns) == len(types) {
		return b
	}
	wide := &changelog.Batch{Columns: slices.Clone(b.Columns[:min(len(b.Columns), len(types))]), Weights: b.Weights}
	for _, t := range types[len(wide.Columns):] {
		nulls := sql.NewVector(t, b.Len())
		for range b.Len() {
			nulls.AppendNull()
		}
		wide.Columns = append(wide.Columns, nulls)
	}
	return wide
}

// WithTypes is WithWidth for types that may also be wider than b's, and are stored alike. A vector that b leaves out stays out.
func WithTypes(b *changelog.Batch, types []sql.Type) *changelog.Batch {
	typed := &changelog.Batch{Columns: slices.Clone(WithWidth(b, types).Columns), Weights: b.Weights}
	for i, v := range typed.Columns {
		if v != nil && v.Type != types[i] {
			typed.Columns[i] = new(*v)
			typed.Columns[i].Type = types[i]
		}
	}
	return typed
}
