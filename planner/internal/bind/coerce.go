package bind

import (
	"slices"
	"sort"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

func (b *binder) param(n *pg.ParamRef) *expr.Expr {
	if b.called != nil {
		return b.numberedParameter(n).value
	}
	if n.Number < 1 || n.Number > maxParams || b.Use != AdHoc {
		panic(b.errorAt(n.Location, sql.UndefinedParameter, "there is no parameter $%d", n.Number))
	}
	for len(b.params) < int(n.Number) {
		b.params = append(b.params, unknownType)
	}
	t := b.params[n.Number-1]
	b.untyped = b.untyped || t == unknownType
	return expr.Checked(expr.Param(int(n.Number-1), t))
}

// built returns a function that takes what a builder of package expr made of
// args. It raises the builder's error, and notes the types that parameters took.
func (b *binder) built(at int32, args ...*expr.Expr) func(*expr.Expr, error) *expr.Expr {
	return func(e *expr.Expr, err error) *expr.Expr {
		if err != nil {
			b.check(err, b.blame(err, at, args))
		}
		if b.untyped {
			b.inferParams(e, 4)
		}
		if slices.ContainsFunc(args, isLiteral) {
			e = b.settleStyle(e, 4)
		}
		if len(b.collations) > 0 {
			b.inheritCollation(e, args)
		}
		return e
	}
}

// blame returns the location of the literal that err quotes, or else at.
func (b *binder) blame(err error, at int32, args []*expr.Expr) int32 {
	for _, arg := range args {
		if where, ok := b.locations[arg]; ok && arg.Op == expr.OpConst && strings.Contains(err.Error(), `"`+string(arg.Value.Bytes)+`"`) {
			return where
		}
	}
	return at
}

// inferParams looks as deep into e as a builder wraps an argument.
func (b *binder) inferParams(e *expr.Expr, depth int) {
	if e.Op == expr.OpParam && b.params[e.Index] == unknownType {
		b.params[e.Index] = e.Type
	}
	for i := 0; depth > 0 && i < len(e.Args); i++ {
		b.inferParams(e.Args[i], depth-1)
	}
}

// locationOf returns where the first column or literal of e was written, or -1.
func (b *binder) locationOf(e *expr.Expr) int32 {
	at := int32(-1)
	expr.Contains(e, func(e *expr.Expr) bool {
		where, ok := b.locations[e]
		if ok {
			at = where
		}
		return ok
	})
	return at
}

func (b *binder) call(at int32, name string, args ...*expr.Expr) *expr.Expr {
	if len(args) == 2 && negations[name] != "" {
		args = []*expr.Expr{b.likeStruct(args[0], args[1].Type, at), b.likeStruct(args[1], args[0].Type, at)}
		b.checkSimilar(args[0], args[1], at)
	}
	e, err := expr.Call(name, args...)
	if err != nil {
		e, err = expr.CallOfPostgres(name, args, nil, err)
	}
	return b.built(at, args...)(e, err)
}

func (b *binder) cast(e *expr.Expr, t sql.Type, c function.Context, at int32) *expr.Expr {
	if e.Type == t {
		return e
	}
	if _, isRow := b.rows[e]; isRow && t.IsComposite() {
		return b.castRow(e, t, c, at)
	}
	return b.built(at, e)(expr.Cast(e, t, c))
}

// typed makes text of a literal or parameter that nothing has given a type.
func (b *binder) typed(e *expr.Expr) *expr.Expr {
	if e.Type != unknownType {
		return e
	}
	return b.cast(e, sql.Text.Type(), function.Implicit, -1)
}

func (b *binder) commonType(construct string, exprs []*expr.Expr, at int32) sql.Type {
	t, err := function.CommonType(construct, expr.Types(exprs)...)
	b.check(err, at)
	return t
}

// unified builds a construct whose arguments take one type.
func (b *binder) unified(build func(...*expr.Expr) (*expr.Expr, error), nodes []*pg.Node, s *scope) *expr.Expr {
	args, at := b.exprs(nodes, s), int32(-1)
	e, err := build(args...)
	if err != nil {
		at = location(nodes[misfit(args)])
	}
	return b.built(at, args...)(e, err)
}

// misfit returns the index of the first of exprs that has no type in common with those before it, or else zero.
func misfit(exprs []*expr.Expr) int {
	types := expr.Types(exprs)
	return sort.Search(len(types), func(i int) bool {
		_, err := function.CommonType("", types[:i+1]...)
		return err != nil
	}) % len(types)
}
