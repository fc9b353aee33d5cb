// Package expr holds typed expression trees and evaluates them over vectors.
//
// Read it in this order:
//
//	expr.go     the tree and its leaves
//	build.go    calls and casts, resolved and coerced as in PostgreSQL
//	postgres.go the calls that only PostgreSQL resolves
//	syntax.go   AND, CASE, IN and the other forms that are not named functions
//	inspect.go  walks, rewrites and properties
//	fold.go     constant folding
//	program.go  compilation and evaluation
package expr

import "github.com/weirdb/weir/sql"

// An Op is the form of an expression. The values are stored in plans.
type Op string

// The forms. Whatever evaluates all its arguments, operators and casts
// included, is a Call.
const (
	OpColumn   Op = "column"   // input column Index
	OpConst    Op = "const"    // Value
	OpParam    Op = "param"    // statement parameter Index, from zero
	OpCall     Op = "call"     // Func applied to Args
	OpAnd      Op = "and"      // any number of Args, left to right
	OpOr       Op = "or"       // any number of Args, left to right
	OpCase     Op = "case"     // condition, result, condition, result, ..., else
	OpCoalesce Op = "coalesce" // the first of Args that is not NULL
)

// An Expr is a bound, typed expression. It is immutable once built, so trees
// share nodes, and it is stored as JSON inside plans and the catalog.
type Expr struct {
	Op   Op       `json:"op"`
	Type sql.Type `json:"type"`
	// Index is a column's id while a query is planned, and its position in the
	// input afterwards.
	Index int       `json:"index,omitempty"`
	Value sql.Value `json:"value,omitzero"`
	// Func is a signature's stable name in the function table.
	Func string  `json:"func,omitempty"`
	Args []*Expr `json:"args,omitempty"`
}

// Column returns a reference to an input column.
func Column(index int, t sql.Type) *Expr { return &Expr{Op: OpColumn, Type: t, Index: index} }

// Const returns a constant.
func Const(v sql.Value, t sql.Type) *Expr { return &Expr{Op: OpConst, Type: t, Value: v} }

// Param returns a reference to a parameter. A builder that coerces one of
// unknown type replaces it with a Param of the type that it needs.
func Param(index int, t sql.Type) *Expr { return &Expr{Op: OpParam, Type: t, Index: index} }

// Null returns the NULL of type t.
func Null(t sql.Type) *Expr { return Const(sql.Null, t) }

// Bool returns TRUE or FALSE.
func Bool(b bool) *Expr { return Const(sql.BoolValue(b), sql.Bool.Type()) }

// Int8 returns a bigint constant.
func Int8(n int64) *Expr { return Const(sql.WordValue(n), sql.Int8.Type()) }

// Literal returns a quoted literal, whose type is not yet known.
func Literal(s string) *Expr { return Const(sql.TextValue(s), sql.Unknown.Type()) }

// IsTrue reports whether e is the constant TRUE.
func (e *Expr) IsTrue() bool { return e.Op == OpConst && e.Type.Is(sql.Bool) && e.Value.Word != 0 }

// IsFalse reports whether e is the constant FALSE.
func (e *Expr) IsFalse() bool {
	return e.Op == OpConst && e.Type.Is(sql.Bool) && !e.Value.Null && e.Value.Word == 0
}

// IsNull reports whether e is a constant NULL.
func (e *Expr) IsNull() bool { return e.Op == OpConst && e.Value.Null }
