package pgcatalog

import (
	"fmt"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/indexing"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// indexText returns an expression of an index. Unless pretty is set, any but a name or a call is in parentheses, as in PostgreSQL.
func (c *class) indexText(d function.Catalog, e catalog.IndexExpr, pretty bool) string {
	text := standalone(d, &catalog.Object{Columns: c.RelationColumns()}, indexing.Text(c.Object, e), e.Bound)
	if pretty || parser.IsBareKey(text) {
		return text
	}
	return "(" + text + ")"
}

// keyNames returns the parts of an index's key as CREATE INDEX takes them.
func (c *class) keyNames(d function.Catalog, pretty bool) []string {
	var parts []string
	for _, column := range c.Key {
		if column >= len(c.KeyExprs) {
			parts = append(parts, function.QuoteIdentifier(c.Columns[column].Name))
			continue
		}
		text := c.indexText(d, c.KeyExprs[column], true)
		if !parser.IsBareKey(text) {
			text = "(" + c.indexText(d, c.KeyExprs[column], pretty) + ")"
		}
		parts = append(parts, text)
	}
	return parts
}

// keyNumbers returns indkey, which has zero for an expression.
func (c *class) keyNumbers() []int {
	numbers := make([]int, len(c.Key))
	for i, column := range c.Key {
		if part := c.KeyPart(column); part.Op == expr.OpColumn {
			numbers[i] = part.Index + 1
		}
	}
	return numbers
}

// expressions returns indexprs.
func (c *class) expressions(d function.Catalog) string {
	var texts []string
	for _, e := range c.KeyExprs {
		if e.Value.Op != expr.OpColumn {
			texts = append(texts, c.indexText(d, e, false))
		}
	}
	return strings.Join(texts, ", ")
}

// predicate returns that of a partial index, and otherwise the empty string.
func (c *class) predicate(d function.Catalog, pretty bool) string {
	if c.Predicate == nil {
		return ""
	}
	return c.indexText(d, *c.Predicate, pretty)
}

func (c *class) nullsClause() string {
	if c.NullsNotDistinct {
		return " NULLS NOT DISTINCT"
	}
	return ""
}

func (c *class) indexDefinition(d function.Catalog, table string, pretty bool) string {
	verb := "CREATE INDEX"
	if c.Unique {
		verb = "CREATE UNIQUE INDEX"
	}
	key := strings.Join(c.keyNames(d, pretty), ", ")
	text := fmt.Sprintf("%s %s ON %s USING btree (%s)%s", verb, function.QuoteIdentifier(c.Name), table, key, c.nullsClause())
	if c.Predicate != nil {
		text += " WHERE " + c.predicate(d, pretty)
	}
	return text
}
