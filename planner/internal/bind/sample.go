package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// sample binds TABLESAMPLE as a filter. There are no pages, so SYSTEM draws each row by itself, as BERNOULLI does.
func (b *binder) sample(n *pg.RangeTableSample, s *scope) *from {
	if b.Use == Maintained {
		panic(b.unsupported(n.Location, "TABLESAMPLE in a materialized view or sink").WithHint("Filter by a hash of a column, such as md5(id::text) < '1'."))
	}
	f := b.fromItem(n.Relation, s)
	scan, method := f.items[0].scan, lastName(n.Method)
	switch {
	case scan == nil || scan.Object.Kind != catalog.Table && scan.Object.Kind != catalog.MaterializedView:
		panic(b.errorAt(location(n.Relation), sql.FeatureNotSupported, "TABLESAMPLE clause can only be applied to tables and materialized views"))
	case method != "system" && method != "bernoulli":
		panic(b.errorAt(n.Location, sql.UndefinedObject, "tablesample method %s does not exist", method))
	case len(n.Args) != 1:
		panic(b.errorAt(n.Location, sql.InvalidTablesampleArgument, "tablesample method %s requires 1 argument, not %d", method, len(n.Args)))
	}
	defer s.level.enter(clause{"functions in FROM", subqueries})()
	args := []*expr.Expr{b.argument(b.expr(n.Args[0], s), sql.Float4.Type(), "TABLESAMPLE", location(n.Args[0])), b.call(n.Location, "random")}
	if n.Repeatable != nil {
		args[1] = b.argument(b.expr(n.Repeatable, s), sql.Float8.Type(), "REPEATABLE", location(n.Repeatable))
		// What tells the rows apart decides which are drawn.
		key := scan.Object.Key
		if !scan.Object.Unique {
			key = append(scan.Object.Visible(), key...)
		}
		for _, position := range key {
			args = append(args, scan.Cols[position].Ref())
		}
	}
	f.node = b.filter(f.node, &expr.Expr{Op: expr.OpCall, Type: sql.Bool.Type(), Func: function.Sampled, Args: args})
	return f
}
