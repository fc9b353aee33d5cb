package expr

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// Walk visits e and, whenever visit returns true, the node's arguments. A nil
// e has no nodes.
func Walk(e *Expr, visit func(*Expr) bool) {
	if e != nil && visit(e) {
		for _, a := range e.Args {
			Walk(a, visit)
		}
	}
}

// NamesRelation reports whether e is a constant that holds the id of a relation, as the argument of nextval does.
func (e *Expr) NamesRelation() bool {
	return e.Op == OpConst && e.Type.Is(sql.RegClass) && !e.Value.Null
}

// Contains reports whether any node of e passes the test.
func Contains(e *Expr, test func(*Expr) bool) bool {
	found := false
	Walk(e, func(n *Expr) bool {
		found = found || test(n)
		return !found
	})
	return found
}

// Rewrite replaces each node with f's result, arguments first. Subtrees that
// do not change are shared. A nil e stays nil.
func Rewrite(e *Expr, f func(*Expr) *Expr) *Expr {
	if e == nil {
		return nil
	}
	return f(e.MapArgs(func(a *Expr) *Expr { return Rewrite(a, f) }))
}

// MapArgs returns e with f applied to each argument; e itself if none changes.
func (e *Expr) MapArgs(f func(*Expr) *Expr) *Expr {
	out := e
	for i, a := range e.Args {
		if b := f(a); b != a {
			if out == e {
				out = e.WithArgs(slices.Clone(e.Args)...)
			}
			out.Args[i] = b
		}
	}
	return out
}

// WithArgs returns a copy of e with other arguments of the same types.
func (e *Expr) WithArgs(args ...*Expr) *Expr {
	c := *e
	c.Args = args
	return &c
}

// Equal reports whether two trees are the same, constants bit for bit.
func Equal(a, b *Expr) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	return a.Op == b.Op && a.Type == b.Type && a.Index == b.Index && a.Func == b.Func &&
		a.Value.Null == b.Value.Null && a.Value.Word == b.Value.Word && bytes.Equal(a.Value.Bytes, b.Value.Bytes) &&
		slices.EqualFunc(a.Args, b.Args, Equal)
}

// Columns returns the indexes of the columns that exprs read, ascending.
func Columns(exprs ...*Expr) []int {
	var columns []int
	for _, e := range exprs {
		Walk(e, func(n *Expr) bool {
			if n.Op == OpColumn {
				columns = append(columns, n.Index)
			}
			return true
		})
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// Conjuncts returns the terms of an AND, or e alone; none for nil and TRUE.
func Conjuncts(e *Expr) []*Expr {
	switch {
	case e == nil || e.IsTrue():
		return nil
	case e.Op != OpAnd:
		return []*Expr{e}
	}
	var terms []*Expr
	for _, a := range e.Args {
		terms = append(terms, Conjuncts(a)...)
	}
	return terms
}

// Signature returns the table's entry for a call, and nil for any other node.
func (e *Expr) Signature() *function.Signature {
	if e.Op != OpCall {
		return nil
	}
	return function.Lookup(e.Func)
}

// Name returns the SQL name of the function or operator that e calls, or "".
func (e *Expr) Name() string {
	if s := e.Signature(); s != nil {
		return s.Name
	}
	return ""
}

// Comparison returns "=", "<>", "<", "<=", ">" or ">=" if e is that operator.
// Its two arguments then have keys that compare as the operator does.
func (e *Expr) Comparison() (op string, ok bool) {
	switch op = e.Name(); op {
	case "=", "<>", "<", "<=", ">", ">=":
		return op, true
	default:
		return "", false
	}
}

// IsStrict reports whether e is a call that is NULL when any argument is.
func (e *Expr) IsStrict() bool {
	s := e.Signature()
	return s != nil && s.Strict
}

// IsSet reports whether e is a call of a set-returning function.
func (e *Expr) IsSet() bool {
	s := e.Signature()
	return s != nil && s.IsSet()
}

// CanFail reports whether evaluating e may raise an error.
func CanFail(e *Expr) bool { return Contains(e, CallCanFail) }

// CallCanFail is CanFail for e without its arguments.
func CallCanFail(e *Expr) bool {
	s := e.Signature()
	return s != nil && s.CanFail() && !isSafeByConstant(e, s)
}

// isSafeByConstant recognises the usual calls whose constant argument rules out their errors.
func isSafeByConstant(e *Expr, s *function.Signature) bool {
	if e.Func == FuncAny || e.Func == funcAll {
		return !function.Lookup(string(e.Args[0].Value.Bytes)).CanFail()
	}
	if len(e.Args) != 2 || !isConst(e.Args[1]) {
		return false
	}
	switch v := e.Args[1].Value; s.Name {
	case "/", "%", "mod":
		return (e.Type.Is(sql.Int2) || e.Type.Is(sql.Int4) || e.Type.Is(sql.Int8)) && v.Word != 0 && v.Word != -1
	case "~~", "!~~", "~~*", "!~~*":
		return !bytes.HasSuffix(v.Bytes, []byte(`\`))
	default:
		return false
	}
}

// Volatility returns the highest level in e. A parameter is Stable.
func Volatility(e *Expr) function.Volatility {
	level := function.Immutable
	Walk(e, func(n *Expr) bool {
		if s := n.Signature(); s != nil {
			level = max(level, s.Volatility)
		} else if n.Op == OpParam {
			level = max(level, function.Stable)
		}
		return true
	})
	return level
}
