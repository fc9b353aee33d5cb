package expr

import (
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// These bound the work of folding one call: a fixed amount, and more for each byte of its arguments.
const (
	foldWork        = 1 << 20
	foldWorkPerByte = 4
)

// Fold computes the constant parts of e whose volatility is at most limit, and
// simplifies AND, OR, CASE and COALESCE around them. From Stable up, it also
// puts in env's parameters. A part that fails stays, to fail when a row reaches
// it. So does one that takes long or has a large result, since planning cannot be
// cancelled and a plan is kept in memory. env may be nil for Immutable.
func Fold(e *Expr, env *function.Env, limit function.Volatility) *Expr {
	return Rewrite(e, func(n *Expr) *Expr {
		switch n.Op {
		case OpParam:
			if limit >= function.Stable && n.Index < len(env.Params) {
				return Const(env.Params[n.Index], n.Type)
			}
		case OpCall:
			return foldCall(inFixedZone(n, env, limit), env, min(limit, function.Stable))
		case OpAnd, OpOr:
			return foldJunction(n)
		case OpCase:
			return foldCase(n)
		case OpCoalesce:
			return foldCoalesce(n)
		case OpColumn, OpConst:
		}
		return n
	})
}

func isConst(e *Expr) bool { return e.Op == OpConst }

func allConst(exprs []*Expr) bool {
	return !slices.ContainsFunc(exprs, func(e *Expr) bool { return !isConst(e) })
}

// inFixedZone replaces a call that needs today's offset of a zone by one that does not, if the zone has only one.
func inFixedZone(e *Expr, env *function.Env, limit function.Volatility) *Expr {
	s := e.Signature()
	if s == nil || limit < function.Zoned || len(e.Args) == 0 {
		return e
	}
	first := sql.Null
	if isConst(e.Args[0]) {
		first = e.Args[0].Value
	}
	if id := s.InFixedZone(env, first); id != "" {
		return call(id, e.Type, e.Args...)
	}
	return e
}

func foldCall(e *Expr, env *function.Env, limit function.Volatility) *Expr {
	s := e.Signature()
	switch {
	case s == nil || s.IsSet():
		return e
	case isMark(e):
		return e.Args[0]
	case s.Strict && slices.ContainsFunc(e.Args, (*Expr).IsNull):
		return Null(e.Type)
	case s.Volatility > limit || !allConst(e.Args):
		return e
	}
	p, err := Compile(e)
	if err != nil {
		return e
	}
	p.batch.meter.MaxWork = foldWork
	for _, a := range e.Args {
		p.batch.meter.MaxWork += foldWorkPerByte * len(a.Value.Bytes)
	}
	v, err := p.value(env)
	if err != nil {
		return e
	}
	return Const(v, e.Type)
}

func foldJunction(e *Expr) *Expr {
	for _, a := range e.Args {
		if e.Op == OpAnd && a.IsFalse() || e.Op == OpOr && a.IsTrue() {
			return a
		}
	}
	if e = junction(e.Op, e.Args); (e.Op == OpAnd || e.Op == OpOr) && allConst(e.Args) {
		return Null(boolType)
	}
	return e
}

func foldCase(e *Expr) *Expr {
	var kept []*Expr
	otherwise := e.Args[len(e.Args)-1]
	for i := 0; i+1 < len(e.Args); i += 2 {
		if e.Args[i].IsTrue() {
			otherwise = e.Args[i+1]
			break
		}
		if !isConst(e.Args[i]) {
			kept = append(kept, e.Args[i], e.Args[i+1])
		}
	}
	return withAlternatives(e, append(kept, otherwise))
}

func foldCoalesce(e *Expr) *Expr {
	kept := slices.DeleteFunc(slices.Clone(e.Args), (*Expr).IsNull)
	if len(kept) == 0 {
		return Null(e.Type)
	}
	if i := slices.IndexFunc(kept, isConst); i >= 0 {
		kept = kept[:i+1]
	}
	return withAlternatives(e, kept)
}

// withAlternatives returns a CASE or COALESCE with fewer arguments, or the one
// that is left.
func withAlternatives(e *Expr, args []*Expr) *Expr {
	switch {
	case len(args) == len(e.Args) && len(args) > 1:
		return e
	case len(args) == 1 && isConst(args[0]):
		return Const(args[0].Value, e.Type)
	case len(args) == 1 && args[0].Type == e.Type:
		return args[0]
	default:
		return e.WithArgs(args...)
	}
}
