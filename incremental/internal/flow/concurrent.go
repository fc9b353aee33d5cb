package flow

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// clockFunctions are the stable functions that read only the statement's times.
var clockFunctions = []string{"now", "transaction_timestamp", "statement_timestamp", "age"}

// Concurrent reports whether helpers may evaluate some expressions, of which any may be nil. They may
// not if a call is volatile, or asks the session or the catalog, which belong to one goroutine.
func Concurrent(exprs ...*expr.Expr) bool {
	confined := func(e *expr.Expr) bool {
		s := e.Signature()
		return s != nil && s.Volatility > function.Zoned && !slices.Contains(clockFunctions, e.Name())
	}
	return !slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return e != nil && expr.Contains(e, confined) })
}
