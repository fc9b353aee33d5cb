// Package scalar builds and inspects expressions for the optimizer.
package scalar

import (
	"fmt"
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// Call applies an operator that is known to exist for the arguments' types.
func Call(name string, args ...*expr.Expr) *expr.Expr {
	e, err := expr.Call(name, args...)
	if err != nil {
		panic(fmt.Sprintf("scalar: %s%v: %v", name, args, err))
	}
	return e
}

// Same returns a IS NOT DISTINCT FROM b, for operands of one type, which need have no "=".
func Same(a, b *expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.OpCall, Type: sql.Bool.Type(), Func: expr.FuncNotDistinct, Args: []*expr.Expr{a, b}}
}

// Checked returns the argument of LIMIT or OFFSET under check, which is function.CheckedLimit or CheckedOffset.
func Checked(check string, rows *expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.OpCall, Type: rows.Type, Func: check, Args: []*expr.Expr{rows}}
}

// Fingerprint returns a hash of e, which no value shares that any function can tell from it.
func Fingerprint(e *expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.OpCall, Type: sql.Bytea.Type(), Func: function.Fingerprint, Args: []*expr.Expr{e}}
}

// When returns CASE WHEN cond THEN e END.
func When(cond, e *expr.Expr) *expr.Expr {
	if cond == nil || cond.IsTrue() {
		return e
	}
	return &expr.Expr{Op: expr.OpCase, Type: e.Type, Args: []*expr.Expr{cond, e, expr.Null(e.Type)}}
}

// Coalesce returns COALESCE(a, b), for operands of one type.
func Coalesce(a, b *expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.OpCoalesce, Type: a.Type, Args: []*expr.Expr{a, b}}
}

// Least returns LEAST(a, b), for operands of one type that has an order.
func Least(a, b *expr.Expr) *expr.Expr { return ordered(expr.Least(a, b)) }

// Greatest is the same for GREATEST.
func Greatest(a, b *expr.Expr) *expr.Expr { return ordered(expr.Greatest(a, b)) }

func ordered(e *expr.Expr, err error) *expr.Expr {
	if err != nil {
		panic(fmt.Sprintf("scalar: the operands have no order: %v", err))
	}
	return e
}

// Fold computes e's constant parts, and with an env also those that depend on its time zone.
func Fold(e *expr.Expr, env *function.Env) *expr.Expr {
	if env == nil {
		return expr.Fold(e, nil, function.Immutable)
	}
	return expr.Fold(e, env, function.Zoned)
}

// BaseName returns the name in SQL of the function with the given stable name.
func BaseName(id string) string {
	name, _, _ := strings.Cut(id, "(")
	return name
}
