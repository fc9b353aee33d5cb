package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// arg_max(value, key) is the value in the greatest of a group's pairs (key, value). So it has the cost of max, also
// when rows are retracted, and a tie is settled alike in whatever order they come.

// argExtremes has, for arg_max and arg_min, the stable name of the aggregate over pairs.
var argExtremes = map[string]string{"arg_max": aggregate.GreatestPair, "arg_min": aggregate.LeastPair}

// argExtreme binds a call of either: over a group, a window's frame, or the rows of a match.
func (b *binder) argExtreme(n *pg.FuncCall, s *scope) *expr.Expr {
	if n.AggDistinct || len(n.AggOrder) > 0 {
		panic(b.unsupported(n.Location, "%s in %s", decoration(n), lastName(n.Funcname)).WithHint("Leave it out. The second argument gives the order."))
	}
	var pair *expr.Expr
	switch {
	case s.level.match != nil:
		pair = s.level.match.aggregate(n)
	case n.Over != nil:
		pair = b.windowCall(n, s)
	default:
		pair = b.groupCall(n, s)
	}
	return b.fieldNamed(pair, "value")
}

// resolveArgExtreme is resolveAggregate for either. A row in which the key or the value is NULL has no pair.
func (b *binder) resolveArgExtreme(name string, args []*expr.Expr, at int32) (logical.AggregateCall, *aggregate.Signature) {
	if len(args) != 2 {
		b.check(function.NoMatch(name, expr.Types(args), nil), at)
	}
	value, key := b.typed(args[0]), b.typed(args[1])
	b.checkComparable(key.Type, "ordering", at)
	if !function.Comparable(value.Type) {
		panic(b.unsupported(at, "%s of a value of type %s", name, value.Type.Base()).WithHint("Cast it to jsonb or text."))
	}
	row := b.record([]field{{name: "key", value: key}, {name: "value", value: value}}, at)
	b.countRepeats(row, 2)
	pair := b.shaped(scalar.When(expr.And(expr.IsNotNull(key), expr.IsNotNull(value)), row), b.shapeOf(row))
	signature := aggregate.Lookup(argExtremes[name])
	return logical.AggregateCall{Col: b.newColumn(name, pair), Func: signature.ID, Args: []*expr.Expr{pair}}, signature
}
