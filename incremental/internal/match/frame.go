package match

import (
	"cmp"
	"math"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// A frame holds spans of one or more partitions as columns, so that an expression is evaluated for all their rows at once.
// A position is the number of a row in it.
type frame struct {
	instance *flow.Instance
	// rows has every weight one. A row of a greater weight is repeated.
	rows  *changelog.Batch
	bytes int
	// rowBytes is what a row costs besides its encoding.
	rowBytes int
	env      *function.Env
	// serial changes whenever the rows have.
	serial uint64
}

// A span is consecutive rows of one partition. It starts with the partition, or with all the rows that its attempts can look back on.
type span struct {
	from, to int
	// closed says that no row follows. Otherwise any that does has a time of at least horizon.
	closed  bool
	horizon int64
}

// noHorizon is the horizon of a span of which nothing is known.
const noHorizon = math.MinInt64

// add appends an encoded row so many times.
func (f *frame) add(row []byte, count int64) error {
	for range count {
		f.rows.AppendEncoded(row, 1)
		f.bytes += 2*len(row) + f.rowBytes
		if err := f.instance.Afford(f.bytes); err != nil {
			return err
		}
	}
	return nil
}

func (f *frame) isFull() bool {
	return f.rows.Len() >= f.instance.BatchRows || f.bytes >= changelog.BatchBytes
}

func (f *frame) clear() {
	f.rows.Reset()
	f.bytes = 0
}

// A verdict is what a condition says of a row.
type verdict uint8

const (
	no verdict = iota
	yes
	fails
)

// An evaluation is a condition, and some values where that holds, for every row of a frame.
// A failure counts only if an attempt comes to that row.
type evaluation struct {
	program  *expr.Program
	verdicts []verdict
	values   []*sql.Vector
	failures []expr.Failure
	// serial is that of the frame when it was evaluated.
	serial uint64
}

func newEvaluation(condition *expr.Expr, values ...*expr.Expr) (*evaluation, error) {
	program, err := expr.CompileWhere(condition, values...)
	return &evaluation{program: program}, err
}

// run evaluates over columns, which have the frame's rows.
func (e *evaluation) run(f *frame, columns []*sql.Vector) error {
	n := f.rows.Len()
	result := e.program.Eval(f.env, columns, n)
	if result.Err != nil {
		return result.Err
	}
	e.verdicts = slices.Grow(e.verdicts[:0], n)[:n]
	clear(e.verdicts)
	for _, row := range result.Rows {
		e.verdicts[row] = yes
	}
	for _, failure := range result.Failures {
		e.verdicts[failure.Row] = fails
	}
	e.values, e.failures, e.serial = result.Columns, result.Failures, f.serial
	return nil
}

// failure returns the error of a row that fails.
func (e *evaluation) failure(row int) error {
	i, _ := slices.BinarySearchFunc(e.failures, row, func(f expr.Failure, row int) int { return cmp.Compare(int(f.Row), row) })
	return e.failures[i].Err
}
