// Package indexing works out what an index holds for the rows of its relation.
//
// An entry of an index is a row of the relation, after the values of the index's expressions. A partial
// index has entries only for the rows that meet its predicate. For a plain index, an entry is just the row.
//
//	entries.go  the entries of some rows
//	text.go     the key and the predicate as SQL
package indexing

import (
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/meter"
)

// maxRowBytes bounds what an expression may compute for one row. It is the same everywhere,
// so a row that a write has been allowed always has an entry.
const maxRowBytes = 16 << 20

var errTooLarge = sql.Errorf(sql.ProgramLimitExceeded, "an index expression needs more than %d MB for one row", maxRowBytes>>20)

// OnFailure says what becomes of a row for which an expression of the index fails.
type OnFailure bool

const (
	// Refuse returns the error if the row is being inserted.
	Refuse OnFailure = true
	// Tolerate gives the row an entry, with NULL for the value that failed. No query
	// can find the row by that value, and none misses it by a predicate that failed.
	Tolerate OnFailure = false
)

// A Mapper gives the entries of one index. One goroutine uses it at a time.
type Mapper struct {
	index *catalog.Object
	env   function.Env
	// predicate and values are compiled when they are first needed.
	predicate *expr.Program
	values    []*expr.Program
}

// NewMapper returns the mapper of an index. It also takes a table, whose entries are its rows.
func NewMapper(index *catalog.Object) *Mapper {
	return &Mapper{index: index, env: function.Env{MaxBytes: maxRowBytes}}
}

// Entries returns the entries of some rows, with their weights. The result may share the memory of b.
func (m *Mapper) Entries(b *changelog.Batch, onFailure OnFailure) (*changelog.Batch, error) {
	if !m.index.IsComputed() {
		return b, nil
	}
	entries, _, err := m.EntriesAt(b, onFailure)
	return entries, err
}

// EntriesAt is Entries that also returns, for each entry, the position of its row in b.
func (m *Mapper) EntriesAt(b *changelog.Batch, onFailure OnFailure) (entries *changelog.Batch, rows []int32, err error) {
	if err := m.compile(); err != nil {
		return nil, nil, err
	}
	if rows, err = m.covered(b, onFailure); err != nil {
		return nil, nil, err
	}
	if len(rows) < b.Len() {
		b = b.Select(rows)
	}
	values := make([]*sql.Vector, len(m.values))
	for i := range values {
		if values[i], err = m.compute(i, b, onFailure); err != nil {
			return nil, nil, err
		}
	}
	return &changelog.Batch{Columns: append(values, b.Columns...), Weights: b.Weights}, rows, nil
}

func (m *Mapper) compile() (err error) {
	if m.index.Predicate != nil && m.predicate == nil {
		if m.predicate, err = expr.CompileWhere(m.index.Predicate.Value); err != nil {
			return err
		}
	}
	for _, e := range m.index.KeyExprs[len(m.values):] {
		program, err := expr.Compile(e.Value)
		if err != nil {
			return err
		}
		m.values = append(m.values, program)
	}
	return nil
}

// covered returns the positions of the rows that have an entry, in ascending order.
func (m *Mapper) covered(b *changelog.Batch, onFailure OnFailure) ([]int32, error) {
	rows := make([]int32, 0, b.Len())
	if m.predicate == nil {
		for row := range b.Len() {
			rows = append(rows, int32(row))
		}
		return rows, nil
	}
	err := m.run(m.predicate, b, onFailure, func(result expr.Result) {
		rows = append(rows, result.Rows...)
		for _, failure := range result.Failures {
			rows = append(rows, failure.Row)
		}
	})
	slices.Sort(rows)
	return rows, err
}

// compute returns the values of one of the index's expressions.
func (m *Mapper) compute(expression int, b *changelog.Batch, onFailure OnFailure) (*sql.Vector, error) {
	values := sql.NewVector(m.index.Columns[expression].Type, b.Len())
	padTo := func(length int) {
		for values.Len() < length {
			values.AppendNull()
		}
	}
	err := m.run(m.values[expression], b, onFailure, func(result expr.Result) {
		for _, row := range result.Rows {
			padTo(int(row))
			values.AppendFrom(result.Columns[0], int(row))
		}
	})
	padTo(b.Len())
	return values, err
}

func (m *Mapper) run(program *expr.Program, b *changelog.Batch, onFailure OnFailure, visit func(expr.Result)) error {
	err := program.Each(&m.env, b.Columns, b.Len(), func(result expr.Result) error {
		for _, failure := range result.Failures {
			if onFailure == Refuse && b.Weights[failure.Row] > 0 {
				return failure.Err
			}
		}
		visit(result)
		return nil
	})
	if _, stopped := errors.AsType[*meter.Stop](err); stopped {
		return errTooLarge
	}
	return err
}

// Rows returns the rows of its relation that some entries of an index stand for. It shares their memory.
func Rows(index *catalog.Object, entries *changelog.Batch) *changelog.Batch {
	if len(index.KeyExprs) == 0 {
		return entries
	}
	return &changelog.Batch{Columns: entries.Columns[len(index.KeyExprs):], Weights: entries.Weights}
}

// Positions returns where the entries of an index have some columns of its relation.
func Positions(index *catalog.Object, columns []int) []int {
	positions := make([]int, len(columns))
	for i, column := range columns {
		positions[i] = len(index.KeyExprs) + column
	}
	return positions
}

// Exempt reports whether an entry may share its unique key with others, because that holds a NULL.
func Exempt(index *catalog.Object, entries *changelog.Batch, row int) bool {
	return !index.NullsNotDistinct && changelog.HasNull(entries, index.Key, row)
}

// Constrains reports whether an index can have a write to a table refused.
func Constrains(index, table *catalog.Object) bool {
	return index.Unique || index.IsComputed() && table.IsWritten()
}
