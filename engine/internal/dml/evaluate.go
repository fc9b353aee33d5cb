package dml

import (
	"context"
	"errors"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/meter"
)

// A cancellation stops an evaluation when its context ends.
type cancellation struct{ ctx context.Context }

func (c cancellation) Interrupted() error { return context.Cause(c.ctx) }

// run evaluates a program for the rows of b, as many at a time as their results leave room for.
// The first row that fails is its error. A result is valid only during the call of visit.
func run(ctx context.Context, scope *query.Scope, program *expr.Program, b *changelog.Batch, visit expr.Visitor) error {
	env := scope.Env
	env.Interrupter, env.MaxBytes = cancellation{ctx}, scope.Claim.Limit
	err := program.Each(&env, b.Columns, b.Len(), func(result expr.Result) error {
		if len(result.Failures) > 0 {
			return result.Failures[0].Err
		}
		return visit(result)
	})
	if stop, ok := errors.AsType[*meter.Stop](err); ok {
		return stop.Cause
	}
	return err
}

// require returns the violation of the first row of b for which a condition is false, if there is one.
func require(ctx context.Context, scope *query.Scope, condition *expr.Expr, b *changelog.Batch, violation func(row int) error) error {
	violated, err := expr.CompileWhere(expr.IsFalse(condition))
	if err != nil {
		return err
	}
	return run(ctx, scope, violated, b, func(violations expr.Result) error {
		if len(violations.Rows) == 0 {
			return nil
		}
		return violation(int(violations.Rows[0]))
	})
}

// Project computes exprs for the rows of b, some at a time. It gives yield the positions
// of those rows and their values, which are valid only during the call.
func Project(ctx context.Context, scope *query.Scope, exprs []*expr.Expr, b *changelog.Batch, yield func(rows []int32, values *changelog.Batch) error) error {
	program, err := expr.Compile(exprs...)
	if err != nil {
		return err
	}
	return run(ctx, scope, program, b, func(result expr.Result) error {
		return yield(result.Rows, Part(&changelog.Batch{Columns: result.Columns, Weights: b.Weights}, result.Rows))
	})
}

// Part returns the rows of b at the given ascending positions. If those are all, it returns b itself.
func Part(b *changelog.Batch, rows []int32) *changelog.Batch {
	if len(rows) == b.Len() {
		return b
	}
	return b.Select(rows)
}
