package bind

import (
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// Some literals are read when they are evaluated, since their meaning depends on the session:
// a timestamptz on its zone, and a regclass on its search path. In a definition they keep the meaning that they had at first.

// readsLiteral reports whether e converts a literal to a value of the given kind, or to an array of them.
func readsLiteral(e *expr.Expr, kind sql.Kind) bool {
	return e.Op == expr.OpCall && e.Type.Kind == kind && len(e.Args) == 1 && e.Args[0].Op == expr.OpConst && e.Args[0].Type == unknownType
}

// settleTimes returns e with its timestamptz literals read in a zone.
func settleTimes(e *expr.Expr, zone *time.Location) *expr.Expr {
	return expr.Rewrite(e, func(e *expr.Expr) *expr.Expr {
		if readsLiteral(e, sql.Timestamptz) || readsLiteral(e, sql.Record) {
			return expr.Fold(e, &function.Env{Zone: zone}, function.Zoned)
		}
		return e
	})
}

// rewriteExprs replaces each expression of a plan by what f gives for it.
func rewriteExprs(root *logical.Node, f func(*expr.Expr) *expr.Expr) {
	for _, tree := range logical.Roots(root) {
		logical.Walk(*tree, func(n logical.Node) {
			logical.Visit(n, logical.Visitor{Expr: func(place **expr.Expr) { *place = f(*place) }})
		})
	}
}

// recordNames notes in the binding which relation each regclass literal of a plain view stands for.
func (b *binder) recordNames(root *logical.Node) {
	if b.Earlier != nil {
		b.binding.Names = b.Earlier.Names
		return
	}
	b.binding.Names = map[string]catalog.ID{}
	rewriteExprs(root, func(whole *expr.Expr) *expr.Expr {
		b.findNames(whole, b.binding.Names)
		return whole
	})
}

// findNames adds to names the relation that each regclass literal of an expression stands for.
func (b *binder) findNames(whole *expr.Expr, names map[string]catalog.ID) {
	expr.Walk(whole, func(e *expr.Expr) bool {
		if readsLiteral(e, sql.RegClass) && !e.Type.Array {
			id, err := expr.Evaluate(e, b.Env)
			b.check(err, b.locationOf(e))
			names[string(e.Args[0].Value.Bytes)] = catalog.ID(id.Word)
		}
		return true
	})
}

// settleLiterals gives the literals in the plan of a plain view or a function the meaning that they had at its creation.
// The times in a quoted body are left for its caller's zone, as in PostgreSQL.
// The name of a relation that has since been dropped is looked up again.
func (b *binder) settleLiterals(root *logical.Node, view *catalog.Object, binding *Binding) {
	zone, err := view.Zone()
	b.check(err, -1)
	rewriteExprs(root, func(whole *expr.Expr) *expr.Expr {
		if view.Routine == nil || view.Routine.Form != catalog.QuotedBody {
			whole = settleTimes(whole, zone)
		}
		return expr.Rewrite(whole, func(e *expr.Expr) *expr.Expr {
			if !readsLiteral(e, sql.RegClass) || e.Type.Array {
				return e
			}
			if id, ok := binding.Names[string(e.Args[0].Value.Bytes)]; ok && b.Catalog.Get(id) != nil {
				return expr.Const(sql.WordValue(int64(id)), e.Type)
			}
			return e
		})
	})
}
