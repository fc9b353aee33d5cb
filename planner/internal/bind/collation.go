package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// All of Weir's collations order text alike, so no plan holds one. The binder follows those of
// COLLATE clauses up through an expression, to refuse two that conflict and to answer COLLATION FOR.

func isCollatable(t sql.Type) bool {
	return slices.Contains([]sql.Kind{sql.Text, sql.Varchar, sql.Character, sql.Name, sql.Unknown}, t.Kind)
}

func (b *binder) checkCollatable(t sql.Type, at int32) {
	if !isCollatable(t) {
		panic(b.errorAt(at, sql.DatatypeMismatch, "collations are not supported by type %s", t.Base()))
	}
}

func (b *binder) checkCollation(n *pg.CollateClause, t sql.Type) {
	b.checkCollatable(t, n.Location)
	if err := parser.CheckCollation(n); err != nil {
		b.check(err, n.Location)
	}
}

func (b *binder) collate(n *pg.CollateClause, s *scope) *expr.Expr {
	e := b.expr(n.Arg, s)
	b.checkCollation(n, e.Type)
	collated := *e // A function's parameter has one node for all its uses.
	if at, ok := b.locations[e]; ok {
		b.locations[&collated] = at
	}
	b.collations[&collated] = collation{lastName(n.Collname), n.Location}
	return &collated
}

// A collation is that of a COLLATE clause.
type collation struct {
	name     string
	location int32
}

// inheritCollation gives e the collation that its arguments were given, on which they must agree.
func (b *binder) inheritCollation(e *expr.Expr, args []*expr.Expr) {
	var first collation
	for _, arg := range args {
		switch c, given := b.collations[arg]; {
		case !given:
		case first.name == "":
			first = c
		case c.name != first.name && b.earlier() == nil: // A stored definition goes on working.
			panic(b.errorAt(c.location, sql.CollationMismatch, `collation mismatch between explicit collations "%s" and "%s"`, first.name, c.name))
		}
	}
	if first.name != "" && isCollatable(e.Type) {
		b.collations[e] = first
	}
}

// collationFor binds COLLATION FOR (e).
func (b *binder) collationFor(e *expr.Expr, at int32) *expr.Expr {
	b.checkCollatable(e.Type, at)
	c, given := b.collations[e]
	switch {
	case e.Type == unknownType && !given:
		return expr.Null(sql.Text.Type())
	case b.holds(sets, e):
		panic(b.unsupported(at, "COLLATION FOR of a set"))
	case given:
	case len(b.collations) > 0:
		panic(b.unsupported(at, "COLLATION FOR of a value that may take its collation from another part of the query"))
	case expr.Contains(e, func(part *expr.Expr) bool { return part.Type.Kind == sql.Name }):
		c.name = "C"
	default:
		c.name = "default"
	}
	return expr.Const(sql.TextValue(function.QuoteIdentifier(c.name)), sql.Text.Type())
}
