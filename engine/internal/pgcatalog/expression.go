package pgcatalog

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// columnExpression returns the text of a column's default or computed value. Relations in it have their present
// names, with their schemas if the search path needs those.
func columnExpression(s scan, c *class, a attribute) string {
	if a.Default == nil {
		return standalone(s.Env.Catalog, c.Object, a.DefaultText, a.Computed)
	}
	if catalog.NamedBy(a.Default) == nil {
		return definition.AsDefault(standalone(s.Env.Catalog, c.Object, a.DefaultText, a.Default))
	}
	value := a.Default
	if value.IsDomainCheck() {
		value = value.Args[0]
	}
	for value.Signature() != nil && value.Signature().IsCast() && value.Args[0].Type.Is(sql.Int8) {
		value = value.Args[0] // the cast of nextval to the column's type goes without saying
	}
	return definition.AsDefault(withRelationNames(s.Env.Catalog, c.Object, value))
}

// withRelationNames prints an expression of a table, with the present name of each relation that it holds.
func withRelationNames(describer function.Catalog, table *catalog.Object, bound *expr.Expr) string {
	// Columns beyond the table's stand in for the names.
	relations, first := catalog.NamedBy(bound), len(table.Columns)
	bound = expr.Rewrite(bound, func(x *expr.Expr) *expr.Expr {
		if x.NamesRelation() {
			return expr.Column(first+slices.Index(relations, catalog.ID(x.Value.Word)), x.Type)
		}
		return x
	})
	return expr.Format(bound, func(i int) string {
		if i < first {
			return function.QuoteIdentifier(table.Columns[i].Name)
		}
		return function.QuoteLiteral(describer.Name(sql.RegClass, uint32(relations[i-first]))) + "::regclass"
	})
}

// condition returns the text of a check.
func (c *constraint) condition(describer function.Catalog) string {
	if catalog.NamedBy(c.check.Condition) != nil {
		return withRelationNames(describer, c.table, c.check.Condition)
	}
	return standalone(describer, c.table, c.check.Text, c.check.Condition)
}

// standalone returns an expression's text in a form that depends neither on the time zone nor on the name of its table.
// Functions, types and the labels of enums have their present names in it.
func standalone(describer function.Catalog, table *catalog.Object, text string, bound *expr.Expr) string {
	column := func(i int) string { return function.QuoteIdentifier(table.Columns[i].Name) }
	calls := expr.CallsOf(bound)
	text, bound = describer.WithPresentCalls(text, calls), expr.Unmarked(bound)
	for bound != nil && bound.IsDomainCheck() {
		bound = bound.Args[0] // The cast to the column's domain goes without saying.
	}
	if expr.Contains(bound, func(x *expr.Expr) bool { return x.Op != expr.OpColumn && x.Type.Definition() != nil }) {
		return withTypeNames(describer, expr.Format(bound, column), bound)
	}
	isMoment := func(x *expr.Expr) bool { return x.Op == expr.OpConst && x.Type.Kind == sql.Timestamptz && !x.IsNull() }
	if bound != nil && (expr.Contains(bound, isMoment) || parser.IsOtherDialect(text, calls)) {
		return expr.Format(bound, column)
	}
	if !strings.Contains(text, ".") {
		return text
	}
	unqualified, err := parser.NormalExpr(text, nil)
	if err != nil {
		return text
	}
	return unqualified
}
