package scalar

import (
	"iter"
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// CanFail reports whether some rows, and not others, may make e raise an error.
// A constant part that fails has no guard: PostgreSQL computes it while planning. A volatile call is not constant.
func CanFail(e *expr.Expr) bool {
	fails, _ := canFail(e)
	return fails
}

func canFail(e *expr.Expr) (fails, varies bool) {
	s := e.Signature()
	varies = e.Op == expr.OpColumn || s != nil && s.Volatility == function.Volatile
	for _, arg := range e.Args {
		f, v := canFail(arg)
		fails, varies = fails || f, varies || v
	}
	return fails || varies && expr.CallCanFail(e), varies
}

// IsVolatile reports whether two evaluations of e may differ within a statement.
func IsVolatile(e *expr.Expr) bool { return expr.Volatility(e) == function.Volatile }

// IsFixed reports whether e has one value for a whole statement.
func IsFixed(e *expr.Expr) bool {
	return !IsVolatile(e) && !expr.Contains(e, func(n *expr.Expr) bool { return n.Op == expr.OpColumn })
}

// IsNeverTrue reports whether e is the constant FALSE or NULL.
func IsNeverTrue(e *expr.Expr) bool { return e.IsFalse() || e.IsNull() }

// IntValue returns the value of e, which may be nil, if it is a constant integer.
func IntValue(e *expr.Expr) (int64, bool) {
	if e == nil || e.Op != expr.OpConst || e.Value.Null || !isInteger(e.Type) {
		return 0, false
	}
	return e.Value.Word, true
}

func isInteger(t sql.Type) bool { return t.Is(sql.Int2) || t.Is(sql.Int4) || t.Is(sql.Int8) }
func isString(t sql.Type) bool  { return t.Is(sql.Text) || t.Is(sql.Varchar) }

// SameKey reports whether equal values of the two types have the same key encoding.
func SameKey(a, b sql.Type) bool {
	return a.Base() == b.Base() || isInteger(a) && isInteger(b) || isString(a) && isString(b)
}

// EqualIsIdentical reports whether no function tells two equal values of t apart,
// as text output does 1.0 and 1.00.
func EqualIsIdentical(t sql.Type) bool {
	switch t.Kind {
	case sql.Numeric, sql.Character:
		return t.Mod != 0
	case sql.Float4, sql.Float8, sql.Interval, sql.JSONB, sql.Record:
		return false
	default:
		return true
	}
}

// MayBeLarge reports whether a value of type t can hold any number of parts.
func MayBeLarge(t sql.Type) bool {
	return t.Array || isString(t) || t.Is(sql.JSON) || t.Is(sql.JSONB) || t.Is(sql.Bytea) || t.Is(sql.Record)
}

// KeyColumn returns the column that e reads, if e is that column but for casts that keep its key.
func KeyColumn(e *expr.Expr) (id int, ok bool) {
	for {
		s := e.Signature()
		if s == nil || !s.IsCast() || !s.IsRelabel() || !SameKey(e.Type, e.Args[0].Type) {
			return e.Index, e.Op == expr.OpColumn
		}
		e = e.Args[0]
	}
}

// IsSame reports whether e is IS NOT DISTINCT FROM.
func IsSame(e *expr.Expr) bool { return e.Func == expr.FuncNotDistinct }

// Equated yields the operands of = or IS NOT DISTINCT FROM, in both orders.
func Equated(e *expr.Expr) iter.Seq2[*expr.Expr, *expr.Expr] {
	return func(yield func(a, b *expr.Expr) bool) {
		if (IsSame(e) || e.Name() == "=") && !IsVolatile(e) && yield(e.Args[0], e.Args[1]) {
			yield(e.Args[1], e.Args[0])
		}
	}
}

// A Comparison is Left Op Right.
type Comparison struct {
	Left  *expr.Expr
	Op    string
	Right *expr.Expr
}

var (
	mirrored = map[string]string{"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
	negated  = map[string]string{"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
)

// Comparisons yields e, if it is a comparison, and then its mirror image.
func Comparisons(e *expr.Expr) iter.Seq[Comparison] {
	return func(yield func(Comparison) bool) {
		if op, ok := e.Comparison(); ok && yield(Comparison{e.Args[0], op, e.Args[1]}) {
			yield(Comparison{e.Args[1], mirrored[op], e.Args[0]})
		}
	}
}

// StripNot returns what is under e's NOTs, and whether their number is odd.
func StripNot(e *expr.Expr) (inner *expr.Expr, odd bool) {
	for e.Func == expr.FuncNot {
		e, odd = e.Args[0], !odd
	}
	return e, odd
}

// NullWith returns columns of which each, when NULL, makes e NULL.
func NullWith(e *expr.Expr) logical.Set {
	cols := logical.Set{}
	expr.Walk(e, func(n *expr.Expr) bool {
		if n.Op == expr.OpColumn {
			cols[n.Index] = true
		}
		return n.IsStrict()
	})
	return cols
}

// RejectsNull returns columns of which each, when NULL, keeps one of conds from being true.
func RejectsNull(conds ...*expr.Expr) logical.Set {
	cols := logical.Set{}
	for _, c := range conds {
		for id := range rejectsNull(c) {
			cols[id] = true
		}
	}
	return cols
}

func rejectsNull(c *expr.Expr) logical.Set {
	switch {
	case c.Op == expr.OpAnd, c.Func == expr.FuncIsTrue:
		return RejectsNull(c.Args...)
	case c.Op == expr.OpOr:
		common := rejectsNull(c.Args[0])
		for _, arg := range c.Args[1:] {
			other := rejectsNull(arg)
			for id := range common {
				if !other[id] {
					delete(common, id)
				}
			}
		}
		return common
	case c.Func == expr.FuncIsNotNull, c.Func == expr.FuncIsFalse, c.Func == expr.FuncIn:
		return NullWith(c.Args[0])
	default:
		return NullWith(c)
	}
}

// NeverNull reports whether a comparison has a value, given columns that do.
func NeverNull(e *expr.Expr, notNull logical.Set) bool {
	if id, ok := KeyColumn(e); ok {
		return notNull[id]
	}
	if _, ok := e.Comparison(); ok || e.Op == expr.OpAnd {
		return !slices.ContainsFunc(e.Args, func(a *expr.Expr) bool { return !NeverNull(a, notNull) })
	}
	return e.Op == expr.OpConst && !e.Value.Null
}
