package plan

import (
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

var bigint = sql.Int8.Type()

// withBounds returns n's types followed by those of window_start and window_end.
func withBounds(n *Node, time int) []sql.Type {
	bound := n.Types[time].Kind.Type()
	return extend(n.Types, bound, bound)
}

func extend(types []sql.Type, more ...sql.Type) []sql.Type { return slices.Concat(types, more) }

// Pick returns the elements of all at the given positions.
func Pick[T any, P ~int](all []T, positions []P) []T {
	picked := make([]T, len(positions))
	for i, p := range positions {
		picked[i] = all[p]
	}
	return picked
}

// Exact reports whether equal values of each of the types are also identical,
// unlike 0 and -0, or 1.0 and 1.00.
func Exact(types ...sql.Type) bool {
	return !slices.ContainsFunc(types, func(t sql.Type) bool {
		switch t.Kind {
		case sql.Float4, sql.Float8, sql.Interval, sql.JSONB, sql.Record:
			return true
		case sql.Numeric, sql.Character:
			return t.Mod == 0
		default:
			return false
		}
	})
}

// allAppendOnly reports whether none of the nodes ever retracts a row.
func allAppendOnly(in []*Node) bool {
	return !slices.ContainsFunc(in, func(n *Node) bool { return !n.AppendOnly })
}

// renumberColumns returns the new position of each of some columns.
func renumberColumns(columns []int, to func(column int) int) []int {
	var moved []int
	for _, column := range columns {
		moved = append(moved, to(column))
	}
	return moved
}

// Renumber returns e with each column that it reads at another position.
func Renumber(e *expr.Expr, to func(column int) int) *expr.Expr {
	return expr.Rewrite(e, func(n *expr.Expr) *expr.Expr {
		if n.Op != expr.OpColumn {
			return n
		}
		return expr.Column(to(n.Index), n.Type)
	})
}
