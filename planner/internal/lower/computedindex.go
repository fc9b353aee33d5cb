package lower

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql/expr"
)

// partialScore is added for a partial index, which has fewer rows than its relation.
const partialScore = 1

// computedPath returns the path through a partial or expression index. It has no score if the index may lack rows that meet conds.
func (l *lowerer) computedPath(n *logical.Scan, index *catalog.Object, conds []*expr.Expr) path {
	// A column keeps the type that it had when the index was made, so nothing matches one that has been widened since.
	inQuery := func(e *expr.Expr) *expr.Expr {
		return expr.Rewrite(e, func(part *expr.Expr) *expr.Expr {
			if part.Op == expr.OpColumn {
				return expr.Column(n.Cols[part.Index].ID, part.Type)
			}
			return part
		})
	}
	if index.Predicate != nil && !scalar.Implies(conds, inQuery(index.Predicate.Value)) {
		return path{}
	}
	// Each expression of the index counts as a column, both there and in the conditions.
	var defs []logical.Def
	var cols []logical.Column
	for _, e := range index.KeyExprs {
		column := l.columns.New("", e.Value.Type)
		cols = append(cols, column)
		if !scalar.IsFixed(e.Value) && e.Value.Op != expr.OpColumn {
			defs = append(defs, logical.Def{Col: column, Expr: inQuery(e.Value)})
		}
	}
	named := make([]*expr.Expr, len(conds))
	for i, c := range conds {
		named[i] = withColumnsFor(c, defs)
		// A condition that is itself an expression of the index says that this is true.
		if named[i].Op == expr.OpColumn {
			named[i] = scalar.Call("=", named[i], expr.Bool(true))
		}
	}
	p := l.hints[n].assess(index, append(cols, n.Cols...), limitsOf(named))
	if index.Predicate != nil {
		p.score += partialScore
	}
	return p
}

// withColumnsFor replaces each largest part of e that one of defs computes by the column of that.
func withColumnsFor(e *expr.Expr, defs []logical.Def) *expr.Expr {
	if i := slices.IndexFunc(defs, func(d logical.Def) bool { return expr.Equal(d.Expr, e) }); i >= 0 {
		return defs[i].Col.Ref()
	}
	return e.MapArgs(func(arg *expr.Expr) *expr.Expr { return withColumnsFor(arg, defs) })
}
