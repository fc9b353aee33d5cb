package planner

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/bind"
	"github.com/weirdb/weir/sql/parser"
)

// IndexExpr binds a key column of an index on a relation, or else its predicate.
// It also returns the name that PostgreSQL gives such a column.
func (p Planner) IndexExpr(e *parser.Expr, on *catalog.Object, predicate bool) (bound catalog.IndexExpr, name string, err error) {
	bound, name, called, err := bind.IndexExpr(p.context(bind.Definition), e, on, predicate)
	if err != nil {
		return bound, "", err
	}
	return bound, name, p.checkCalls(called)
}
