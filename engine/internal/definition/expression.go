package definition

import (
	"cmp"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// Expression returns a default, a check or a computed column of a table, as Create writes it.
func Expression(c *catalog.Catalog, t *catalog.Object, text string, bound *expr.Expr, to sql.Type) (string, error) {
	return writer{catalog: c}.expression(t, text, bound, to)
}

// expression writes a default, a check or a computed column. to is the column's type, or zero for a check.
//
// The text that the user wrote reads best, but it may no longer give the bound expression: a sequence may
// have been renamed, or the text been read in another time zone. The bound expression is printed then.
func (w writer) expression(t *catalog.Object, text string, bound *expr.Expr, to sql.Type) (string, error) {
	zone, err := t.Zone()
	if err != nil {
		return "", err
	}
	p := planner.Planner{Catalog: w.resolver(), Env: &function.Env{Zone: zone}}
	// bind returns nil for a text that no longer binds.
	bind := func(text string) *expr.Expr {
		parsed, err := parser.ParseExpr(text)
		if err != nil {
			return nil
		}
		e, err := p.Expr(parsed, planner.Scalar{Clause: "this expression", Table: t.Name, Columns: t.Columns, Type: to})
		if err != nil {
			return nil
		}
		return e
	}
	text = WithPresentCalls(w.catalog, w.resolver().path, text, expr.CallsOf(bound))
	bound = w.withNames(bound)
	normal, err := parser.NormalExpr(text, renamedRelations(bind(text), bound))
	if err != nil {
		return "", err
	}
	candidates := []string{normal, text, w.resolver().withoutOverloads(normal, expr.CallsOf(bound))}
	if printed, err := parser.NormalExpr(formatExpr(t, bound), nil); err == nil {
		candidates = append(candidates, printed)
	}
	for _, candidate := range candidates {
		if e := bind(candidate); e != nil && essence(t, e) == essence(t, bound) {
			return candidate, nil
		}
	}
	return "", sql.Errorf(sql.FeatureNotSupported, "%s %s: cannot write the expression %s so that it means what it did", t.Kind, t.SQLName(), text).
		WithHint("Drop the default, constraint or index that has it, and add that again.")
}

func formatExpr(t *catalog.Object, e *expr.Expr) string {
	return expr.Format(e, func(column int) string { return identifier(t.Columns[column].Name) })
}

// essence returns a text that is the same for a stored expression and for one that has been bound again.
// A stored one may have taken in the expressions of the computed columns that it reads.
func essence(t *catalog.Object, e *expr.Expr) string {
	return formatExpr(t, withoutCasts(expr.Rewrite(e, func(e *expr.Expr) *expr.Expr {
		if e.Op == expr.OpColumn {
			return cmp.Or(t.Columns[e.Index].Computed, e)
		}
		return e
	})))
}

// withNames returns an expression in which each relation that it holds the id of is given by its present name.
func (w writer) withNames(e *expr.Expr) *expr.Expr {
	return expr.Rewrite(e, func(e *expr.Expr) *expr.Expr {
		o := w.relationIn(e)
		if o == nil {
			return e
		}
		named, err := expr.Cast(expr.Literal(o.SQLName()), e.Type, function.Explicit)
		if err != nil {
			return e
		}
		return named
	})
}

// relationIn returns the relation that a regclass constant stands for, or nil if e is anything else.
func (w writer) relationIn(e *expr.Expr) *catalog.Object {
	if !e.NamesRelation() {
		return nil
	}
	return w.resolver().Get(catalog.ID(e.Value.Word))
}

// renamedRelations pairs the names of relations in two forms of one expression. written may be nil.
func renamedRelations(written, present *expr.Expr) map[string]string {
	if written == nil {
		return nil
	}
	before, after := relationNames(written), relationNames(present)
	renamed := map[string]string{}
	for i := range min(len(before), len(after)) {
		renamed[before[i]] = after[i]
	}
	return renamed
}

// relationNames returns the constants that an expression converts to regclass.
func relationNames(e *expr.Expr) (names []string) {
	expr.Walk(e, func(e *expr.Expr) bool {
		if e.Op == expr.OpCall && e.Type.Is(sql.RegClass) && len(e.Args) == 1 && e.Args[0].Op == expr.OpConst {
			names = append(names, string(e.Args[0].Value.Bytes))
		}
		return true
	})
	return names
}

// withoutCasts returns the expression inside the casts that give a value its column's type, or gave it an earlier one.
func withoutCasts(e *expr.Expr) *expr.Expr {
	for e.Op == expr.OpCall && e.Signature() != nil && e.Signature().IsCast() {
		e = e.Args[0]
	}
	return e
}

// AsDefault puts parentheses round an expression that DEFAULT does not take without, such as a AND b.
func AsDefault(value string) string {
	if _, err := parser.Parse("CREATE TABLE t (c int DEFAULT " + value + ")"); err != nil {
		return "(" + value + ")"
	}
	return value
}
