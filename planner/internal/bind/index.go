package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// IndexExpr binds a key column or the predicate of an index. planner.Planner.IndexExpr documents it.
func IndexExpr(ctx Context, e *parser.Expr, on *catalog.Object, predicate bool) (bound catalog.IndexExpr, name string, called []catalog.ID, err error) {
	defer sql.Catch(&err)
	b := newBinder(ctx, e.Tree)
	place, noun := Place{Clause: "index expressions", Table: on.Name, Columns: on.Columns, Stored: true}, "index expression"
	if predicate {
		place.Clause, noun = "index predicates", "index predicate"
	}
	bound.Bound = b.scalar(e.Node, place)
	bound.Value = b.asIndexed(bound.Bound, e.Node, predicate)
	if !expr.IsImmutable(bound.Value) || expr.Contains(bound.Value, (*expr.Expr).FollowsStyle) {
		return bound, "", nil, sql.Errorf(sql.InvalidObjectDefinition, "functions in %s must be marked IMMUTABLE", noun)
	}
	if bound.Text, err = parser.NormalExpr(e.Text, nil); err != nil {
		return bound, "", nil, err
	}
	bound.Columns = map[string]int{}
	for _, column := range e.ColumnNames() {
		if on.Column(column) < 0 {
			return bound, "", nil, sql.Unsupported("a whole row in an %s", noun)
		}
		bound.Columns[column] = on.Column(column)
	}
	if name, _ = b.suggestName(e.Node); name == "" {
		name = "expr"
	}
	return bound, name, b.depends(), nil
}

// asIndexed returns what n has been bound to in the form that an index computes, and that queries are compared with.
func (b *binder) asIndexed(e *expr.Expr, n *pg.Node, predicate bool) *expr.Expr {
	e = expr.Unmarked(e)
	if predicate {
		var err error
		e, err = expr.Condition("WHERE", e)
		b.check(err, location(n))
	}
	return scalar.Fold(e, b.Env.Unstyled())
}

// arbiters returns the table and the unique indexes whose keys ON CONFLICT names.
func (w *writer) arbiters(n *pg.InferClause) []catalog.ID {
	keys := w.uniqueKeys(w.table)
	if n.Conname != "" {
		for _, o := range keys {
			if o.PrimaryKey == n.Conname || o.Constraint && o.Name == n.Conname {
				return []catalog.ID{o.ID}
			}
		}
		if slices.ContainsFunc(w.table.Checks, func(c catalog.Check) bool { return c.Name == n.Conname }) {
			panic(sql.Errorf(sql.WrongObjectType, "constraint in ON CONFLICT clause has no associated index"))
		}
		panic(sql.Errorf(sql.UndefinedObject, `constraint "%s" for table "%s" does not exist`, n.Conname, w.table.Name))
	}
	place := Place{Clause: "index expressions", Table: w.name.Relname, Columns: w.relation.Columns}
	if w.name.Alias != nil {
		place.Table = w.name.Alias.Aliasname
	}
	var wanted, conds []*expr.Expr
	for _, node := range n.IndexElems {
		wanted = append(wanted, w.overTable(w.arbiterPart(node.GetIndexElem(), place, n.Location)))
	}
	if n.WhereClause != nil {
		place.Clause = "index predicates"
		conds = append(conds, w.overTable(w.asIndexed(w.scalar(n.WhereClause, place), n.WhereClause, true)))
	}
	var found []catalog.ID
	for _, o := range keys {
		var parts []*expr.Expr
		for _, column := range o.Key {
			parts = append(parts, o.KeyPart(column))
		}
		if containsAll(parts, wanted) && containsAll(wanted, parts) && (o.Predicate == nil || scalar.Implies(conds, o.Predicate.Value)) {
			found = append(found, o.ID)
		}
	}
	if found == nil {
		panic(sql.Errorf(sql.InvalidColumnReference, "there is no unique or exclusion constraint matching the ON CONFLICT specification"))
	}
	return found
}

// arbiterPart binds one column or expression of the key that ON CONFLICT names.
func (w *writer) arbiterPart(key *pg.IndexElem, place Place, at int32) *expr.Expr {
	if key.Ordering != pg.SortByDir_SORTBY_DEFAULT {
		panic(w.errorAt(at, sql.InvalidColumnReference, "ASC/DESC is not allowed in ON CONFLICT clause"))
	}
	if key.NullsOrdering != pg.SortByNulls_SORTBY_NULLS_DEFAULT {
		panic(w.errorAt(at, sql.InvalidColumnReference, "NULLS FIRST/LAST is not allowed in ON CONFLICT clause"))
	}
	if err := parser.CheckKeyOrder(key); err != nil {
		panic(err.At(w.position(at)))
	}
	if key.Expr != nil {
		return w.asIndexed(w.scalar(key.Expr, place), key.Expr, false)
	}
	column := w.relation.Column(key.Name)
	if column < 0 && key.Name == place.Table {
		panic(w.unsupported(at, "a whole row as the key of ON CONFLICT"))
	}
	if column < 0 {
		panic(w.errorAt(at, sql.UndefinedColumn, `column "%s" does not exist`, key.Name))
	}
	return expr.Column(column, w.relation.Columns[column].Type)
}

func containsAll(list, wanted []*expr.Expr) bool {
	return !slices.ContainsFunc(wanted, func(e *expr.Expr) bool {
		return !slices.ContainsFunc(list, func(other *expr.Expr) bool { return expr.Equal(e, other) })
	})
}
