package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// quantifiedArray binds x op ANY (array) and x op ALL (array).
func (b *binder) quantifiedArray(op string, n *pg.A_Expr, s *scope) *expr.Expr {
	isAll := n.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL
	build, x, array := expr.Any, b.expr(n.Lexpr, s), b.expr(n.Rexpr, s)
	if isAll {
		build = expr.All
	}
	e := b.built(n.Location, x, array)(build(op, x, array))
	// These are the operands in the types that the operator takes.
	x, array = e.Args[1], e.Args[2]
	switch {
	case s.level.confined || array.Type.Elem().Is(sql.Record) || !b.isUncorrelated(array, s):
		return e
	case op == "=" && !isAll:
		return b.amongElements(x, array, n.Location, s)
	case op == "<>" && isAll:
		return expr.Not(b.amongElements(x, array, n.Location, s))
	default:
		return e
	}
}

// isUncorrelated reports whether e has subqueries, and is the same for every row.
func (b *binder) isUncorrelated(e *expr.Expr, s *scope) bool {
	reads := b.reads(e)
	for id := range reads {
		d := b.deferred[id]
		if d == nil || d.join == nil || d.attached || d.level != s.level {
			return false
		}
	}
	return len(reads) > 0 && !scalar.IsVolatile(e)
}

// amongElements binds x = ANY (array) as x IN (SELECT unnest(array)). That is a join
// on a key, whereas the array would be copied to every row and searched there.
func (b *binder) amongElements(x, array *expr.Expr, at int32, s *scope) *expr.Expr {
	// A NULL array gives NULL for every x, as one NULL element does.
	oneNull := b.built(at)(expr.Array(expr.Null(array.Type.Elem())))
	call := b.setCall(scalar.Call("unnest", b.built(at)(expr.Coalesce(array, oneNull))), "unnest")
	elements := &logical.Unnest{Input: b.attach(logical.OneRow(), array), Calls: []logical.SetCall{call}}
	x = b.reusable(x, 1, s)
	return b.mark(&relation{node: elements}, []*expr.Expr{x}, b.call(at, "=", x, call.Cols[0].Ref()), s)
}
