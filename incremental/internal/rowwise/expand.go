package rowwise

import (
	"errors"
	"iter"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/meter"
)

// Expand adds a stage that joins each row to what set-returning functions give for it.
func Expand(site *flow.Site, op *plan.Expand) *flow.Stage {
	return site.Local(func(in *flow.Instance) (flow.Operator, error) {
		e := &expander{Expand: op, env: in.Env, read: site.Read, buffer: in.NewBuffer(in.Node.Types)}
		var args []*expr.Expr
		at := len(in.InputTypes(0))
		for _, call := range op.Calls {
			result := sql.Record.Type()
			if len(call.Types) == 1 {
				result = call.Types[0]
			}
			generator, err := expr.NewGenerator(&expr.Expr{Op: expr.OpCall, Type: result, Func: call.Func, Args: call.Args})
			if err != nil {
				return nil, err
			}
			e.sets = append(e.sets, set{
				generator: generator,
				args:      make([]sql.Value, len(call.Args)),
				columns:   e.buffer.Columns[at : at+len(call.Types)],
			})
			args, at = append(args, call.Args...), at+len(call.Types)
		}
		var err error
		e.args, err = expr.Compile(args...)
		return e, err
	}, site.From[0])
}

// An expander streams each row's sets, so their size does not matter. If one
// fails part-way, the rows before the failure stand, and the row counts as failed.
type expander struct {
	*plan.Expand
	flow.Stateless
	env    *function.Env
	args   *expr.Program
	sets   []set
	buffer flow.Buffer
	// read says which output columns are read.
	read []bool
}

// A set is one call, with the arguments of the current row.
type set struct {
	generator *expr.Generator
	args      []sql.Value
	columns   []*sql.Vector // of the output
}

// put appends one of the set's rows, or NULLs for nil.
func (s *set) put(row []sql.Value) {
	for i, column := range s.columns {
		if row == nil {
			column.AppendNull()
		} else {
			column.Append(row[i])
		}
	}
}

func (e *expander) Push(_ int, b *changelog.Batch, out *flow.Output) error {
	err := out.Evaluate(e.args, b, nil, func(r expr.Result) error { return e.expandAll(b, r, out) })
	if err != nil {
		return err
	}
	return e.buffer.Flush(out)
}

// expandAll expands the rows whose arguments are in r.
func (e *expander) expandAll(b *changelog.Batch, r expr.Result, out *flow.Output) error {
	for _, row := range r.Rows {
		args := r.Columns
		for _, s := range e.sets {
			for i := range s.args {
				s.args[i] = args[i].Value(int(row))
			}
			args = args[len(s.args):]
		}
		if err := e.expand(b, int(row), out); err != nil {
			return err
		}
	}
	return nil
}

func (e *expander) expand(b *changelog.Batch, row int, out *flow.Output) error {
	var err error
	var ordinal int64
	end := func() bool {
		ordinal++
		err = e.endRow(b, row, ordinal, out)
		return err == nil
	}
	var failure error
	if only := &e.sets[0]; len(e.sets) == 1 {
		failure = only.generator.Each(e.env, only.args, func(values []sql.Value) bool {
			only.put(values)
			return end()
		})
	} else {
		failure = e.zip(end)
	}
	switch {
	case err != nil:
		return err
	case failure != nil:
		return out.Reject(failure, b.Weights[row])
	case e.Outer && ordinal == 0:
		return e.pad(b, row, out)
	default:
		return nil
	}
}

// pad passes on a row whose sets are empty.
func (e *expander) pad(b *changelog.Batch, row int, out *flow.Output) error {
	e.copyInput(b, row)
	for _, column := range e.buffer.Columns[len(b.Columns):] {
		column.AppendNull()
	}
	return e.buffer.EndRow(b.Weights[row], out)
}

// zip runs the sets in step, and calls end after putting a row of each.
func (e *expander) zip(end func() bool) error {
	var failure error
	pulls := make([]func() ([]sql.Value, bool), len(e.sets))
	for i, s := range e.sets {
		var stop func()
		pulls[i], stop = iter.Pull(func(yield func([]sql.Value) bool) {
			err := s.generator.Each(e.env, s.args, yield)
			if _, stopped := errors.AsType[*meter.Stop](failure); err != nil && !stopped {
				failure = err
			}
		})
		defer stop()
	}
	for {
		more := false
		for i, pull := range pulls {
			values, ok := pull()
			e.sets[i].put(values)
			more = more || ok
		}
		if !more || failure != nil {
			e.buffer.Truncate(e.buffer.Len())
			return failure
		}
		if !end() {
			return nil
		}
	}
}

func (e *expander) endRow(b *changelog.Batch, row int, ordinal int64, out *flow.Output) error {
	e.copyInput(b, row)
	if e.Ordinality {
		e.buffer.Columns[len(e.buffer.Columns)-1].AppendWord(ordinal)
	}
	return e.buffer.EndRow(b.Weights[row], out)
}

func (e *expander) copyInput(b *changelog.Batch, row int) {
	for i, column := range b.Columns {
		// To copy an array beside each of its elements would take quadratic time.
		if e.read[i] || column.IsWord() {
			e.buffer.Columns[i].AppendFrom(column, row)
		} else {
			e.buffer.Columns[i].AppendNull()
		}
	}
}
