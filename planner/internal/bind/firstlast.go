package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

var (
	oppositeDirections = map[pg.SortByDir]pg.SortByDir{
		pg.SortByDir_SORTBY_DEFAULT: pg.SortByDir_SORTBY_DESC, pg.SortByDir_SORTBY_ASC: pg.SortByDir_SORTBY_DESC,
		pg.SortByDir_SORTBY_DESC: pg.SortByDir_SORTBY_ASC,
	}
	oppositeNulls = map[pg.SortByNulls]pg.SortByNulls{
		pg.SortByNulls_SORTBY_NULLS_DEFAULT: pg.SortByNulls_SORTBY_NULLS_DEFAULT,
		pg.SortByNulls_SORTBY_NULLS_FIRST:   pg.SortByNulls_SORTBY_NULLS_LAST, pg.SortByNulls_SORTBY_NULLS_LAST: pg.SortByNulls_SORTBY_NULLS_FIRST,
	}
)

// firstOrLast binds RisingWave's aggregates first_value(x ORDER BY y) and last_value, as
// the first element of an array_agg. It returns nil for any other call.
func (b *binder) firstOrLast(n *pg.FuncCall, s *scope) *expr.Expr {
	if !parser.IsFirstOrLastAggregate(n) {
		return nil
	}
	name := lastName(n.Funcname)
	collect := &pg.FuncCall{
		Funcname: []*pg.Node{pg.MakeStrNode("pg_catalog"), pg.MakeStrNode("array_agg")},
		Args:     n.Args, AggOrder: n.AggOrder, AggFilter: n.AggFilter, AggDistinct: n.AggDistinct, Location: n.Location,
	}
	if name == "last_value" {
		collect.AggOrder = b.reversed(n.AggOrder)
	}
	c := b.callOfRows(collect, s)
	if c.Args[0].Type.Array {
		panic(b.unsupported(n.Location, "the aggregate %s of arrays", name))
	}
	return b.built(n.Location)(expr.Subscript(b.addAggregate(c, n.Location, s), integer(1)))
}

func (b *binder) reversed(order []*pg.Node) (opposite []*pg.Node) {
	for _, n := range order {
		key := proto.CloneOf(n.GetSortBy())
		if key.SortbyDir == pg.SortByDir_SORTBY_USING {
			panic(b.unsupported(key.Location, "USING in the order of last_value"))
		}
		key.SortbyDir, key.SortbyNulls = oppositeDirections[key.SortbyDir], oppositeNulls[key.SortbyNulls]
		opposite = append(opposite, &pg.Node{Node: &pg.Node_SortBy{SortBy: key}})
	}
	return opposite
}
