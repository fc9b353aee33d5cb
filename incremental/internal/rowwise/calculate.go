// Package rowwise holds the operators that take each row by itself. They are
// linear: a row's output has the row's weight, so they keep no state.
package rowwise

import (
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// Filter adds a stage that keeps the input's rows for which condition is true.
func Filter(site *flow.Site, condition *expr.Expr) *flow.Stage {
	exprs := make([]*expr.Expr, len(site.InputTypes(0)))
	for i, t := range site.InputTypes(0) {
		exprs[i] = expr.Column(i, t)
	}
	return Calculate(site, condition, exprs)
}

// Calculate adds a stage that computes exprs for the input's rows for which
// condition, if any, is true.
func Calculate(site *flow.Site, condition *expr.Expr, exprs []*expr.Expr) *flow.Stage {
	computed := func(e *expr.Expr) bool { return e.Op != expr.OpColumn }
	if condition == nil && !slices.ContainsFunc(exprs, computed) {
		columns := make([]int, len(exprs))
		for i, e := range exprs {
			columns[i] = e.Index
		}
		return Pick(site, columns, site.From[0])
	}
	volatile := func(e *expr.Expr) bool { return e != nil && expr.Volatility(e) == function.Volatile }
	singly := site.AdHoc && (volatile(condition) || slices.ContainsFunc(exprs, volatile))
	return site.Local(func(in *flow.Instance) (flow.Operator, error) {
		c, err := newCalculator(condition, exprs)
		if singly {
			return &unweighted{calculator: c, limit: in.BatchRows}, err
		}
		return c, err
	}, site.From[0])
}

// A calculator filters and projects. A row that fails is left out and counted.
type calculator struct {
	flow.Stateless
	condition *expr.Expr
	exprs     []*expr.Expr
	program   *expr.Program
	result    changelog.Batch
	passed    *changelog.Batch
}

func newCalculator(condition *expr.Expr, exprs []*expr.Expr) (*calculator, error) {
	program, err := expr.CompileWhere(condition, exprs...)
	return &calculator{condition: condition, exprs: exprs, program: program}, err
}

// Fork implements flow.Forker.
func (c *calculator) Fork(int) (flow.Operator, error) {
	if !flow.Concurrent(c.condition) || !flow.Concurrent(c.exprs...) {
		return nil, nil
	}
	return newCalculator(c.condition, c.exprs)
}

func (c *calculator) Push(_ int, b *changelog.Batch, out *flow.Output) error {
	return out.Evaluate(c.program, b, nil, func(r expr.Result) error { return c.emit(b, r, out) })
}

func (c *calculator) emit(b *changelog.Batch, r expr.Result, out *flow.Output) error {
	c.result = changelog.Batch{Columns: r.Columns, Weights: b.Weights}
	switch len(r.Rows) {
	case 0:
		return out.Interrupted()
	case b.Len():
		return out.Emit(&c.result)
	}
	if c.passed == nil {
		c.passed = c.result.Empty(len(r.Rows))
	}
	c.passed.Reset()
	c.passed.AppendRows(&c.result, r.Rows)
	return out.Emit(c.passed)
}

// unweighted is a calculator that gives each copy of a row its own call of a
// volatile function.
type unweighted struct {
	*calculator
	limit int
}

func (u *unweighted) Push(_ int, b *changelog.Batch, out *flow.Output) error {
	if !slices.ContainsFunc(b.Weights, func(w int64) bool { return w != 1 }) {
		return u.calculator.Push(0, b, out)
	}
	copies := b.Empty(b.Len())
	for row, weight := range b.Weights {
		for range weight {
			if copies.Full(u.limit) {
				if err := u.calculator.Push(0, copies, out); err != nil {
					return err
				}
				copies.Reset()
			}
			copies.AppendRow(b, row, 1)
		}
	}
	return u.calculator.Push(0, copies, out)
}

// Pick adds a stage that passes on some columns without copying them.
func Pick(site *flow.Site, columns []int, from ...*flow.Stage) *flow.Stage {
	return site.Local(func(*flow.Instance) (flow.Operator, error) { return newPicker(columns), nil }, from...)
}

type picker struct {
	flow.Stateless
	columns []int
	picked  changelog.Batch
}

func newPicker(columns []int) *picker {
	return &picker{columns: columns, picked: changelog.Batch{Columns: make([]*sql.Vector, len(columns))}}
}

// Fork implements flow.Forker.
func (p *picker) Fork(int) (flow.Operator, error) { return newPicker(p.columns), nil }

func (p *picker) Push(_ int, b *changelog.Batch, out *flow.Output) error {
	for i, c := range p.columns {
		p.picked.Columns[i] = b.Columns[c]
	}
	p.picked.Weights = b.Weights
	err := out.Emit(&p.picked)
	clear(p.picked.Columns)
	p.picked.Weights = nil
	return err
}

// Union adds a stage that passes on the rows of all the given ones.
func Union(site *flow.Site, from ...*flow.Stage) *flow.Stage {
	return site.Local(func(*flow.Instance) (flow.Operator, error) { return union{}, nil }, from...)
}

type union struct{ flow.Stateless }

// Fork implements flow.Forker.
func (union) Fork(int) (flow.Operator, error) { return union{}, nil }

func (union) Push(_ int, b *changelog.Batch, out *flow.Output) error { return out.Emit(b) }
