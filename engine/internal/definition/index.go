package definition

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/indexing"
	"github.com/weirdb/weir/sql"
)

func createIndex(w writer, o *catalog.Object) (string, error) {
	o, err := RestatedIndex(w.catalog, o)
	if err != nil {
		return "", err
	}
	on := w.catalog.Get(o.On)
	text := "CREATE INDEX "
	if o.Unique {
		text = "CREATE UNIQUE INDEX "
	}
	text += identifier(o.Name) + " ON " + on.SQLName() + " (" + strings.Join(indexing.KeyTexts(o), ", ") + ")" + nullsClause(o)
	if options := w.options(o); len(options) > 0 {
		text += " WITH (" + strings.Join(options, ", ") + ")"
	}
	if o.Predicate != nil {
		text += " WHERE " + indexing.PredicateText(o)
	}
	return text, nil
}

// nullsClause returns NULLS NOT DISTINCT after a space, if an index has that.
func nullsClause(index *catalog.Object) string {
	if index.NullsNotDistinct {
		return " NULLS NOT DISTINCT"
	}
	return ""
}

// RestatedIndex returns an index whose expressions have the texts that Create writes, with the names that all
// things have now. If that cannot be done it returns the index as it is, with the reason.
func RestatedIndex(c *catalog.Catalog, index *catalog.Object) (*catalog.Object, error) {
	if !index.IsComputed() {
		return index, nil
	}
	// An index has no computed columns, and a time zone of its own.
	over := &catalog.Object{Kind: catalog.Index, Schema: index.Schema, Name: index.Name, TimeZone: index.TimeZone}
	for _, column := range index.RelationColumns() {
		over.Columns = append(over.Columns, catalog.Column{Name: column.Name, Type: column.Type, Hidden: column.Hidden})
	}
	all := slices.Clone(index.IndexExprs())
	for i, e := range all {
		text, err := Expression(c, over, indexing.Text(index, e), e.Bound, sql.Type{})
		if err != nil {
			return index, err
		}
		all[i].Text, all[i].Columns = text, map[string]int{}
		for _, position := range e.Columns {
			all[i].Columns[over.Columns[position].Name] = position
		}
	}
	restated := index.Clone()
	restated.KeyExprs = all[:len(index.KeyExprs)]
	if index.Predicate != nil {
		restated.Predicate = &all[len(all)-1]
	}
	return restated, nil
}
