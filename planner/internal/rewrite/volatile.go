package rewrite

import (
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// SeparateVolatile has the volatile calls of each lateral or correlated subquery made anew for each outer row.
//
// A part of a subquery runs once for each value of the outer columns that it reads, and only once if it reads none.
// So those calls are made to read an outer column that is unique. This must come before any
// rewrite that can drop a subquery's last reference to the outer row.
func SeparateVolatile(q *logical.Query) {
	q.Rewrite(func(n logical.Node) logical.Node {
		j, ok := n.(*logical.Join)
		if !ok || !logical.Any(j.Right, isVolatile) || !j.IsDependent() {
			return n
		}
		var unique []logical.Def
		separate := func(e *expr.Expr) *expr.Expr {
			if !isVolatileCall(e) {
				return e
			}
			if unique == nil {
				uuid := scalar.Call("gen_random_uuid")
				unique = []logical.Def{{Col: q.Columns.New("", uuid.Type), Expr: uuid}}
			}
			return scalar.When(expr.IsNotNull(unique[0].Col.Ref()), e)
		}
		eachRepeated(j.Right, func(place **expr.Expr) { *place = expr.Rewrite(*place, separate) })
		j.Left = logical.Extend(j.Left, unique...)
		return j
	})
}

// isVolatileCall reports whether e itself calls a volatile function. The planner's own, which have no section, do not count.
func isVolatileCall(e *expr.Expr) bool {
	s := e.Signature()
	return s != nil && s.Volatility == function.Volatile && s.Section != ""
}

// groupsOrSorts reports whether n groups or sorts its input. PostgreSQL does that again only if n reads an outer column.
func groupsOrSorts(n logical.Node) bool {
	switch n := n.(type) {
	case *logical.Aggregate:
		return true
	case *logical.Limit:
		return len(n.Order) > 0
	default:
		return false
	}
}

// eachRepeated visits the expressions that are evaluated each time that n is.
// A subquery in an expression that reads no outer column runs once, as in PostgreSQL, and so does a Shared.
func eachRepeated(n logical.Node, visit func(**expr.Expr)) {
	if groupsOrSorts(n) && len(logical.Free(n)) == 0 {
		return
	}
	if _, isLimit := n.(*logical.Limit); !isLimit {
		logical.Visit(n, logical.Visitor{Expr: visit})
	}
	j, isJoin := n.(*logical.Join)
	if isJoin && (j.Kind == logical.Mark || j.Kind == logical.Single) && len(logical.Free(j.Right)) == 0 {
		eachRepeated(j.Left, visit)
		return
	}
	for _, in := range n.Inputs() {
		eachRepeated(*in, visit)
	}
}
