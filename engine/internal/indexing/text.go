package indexing

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// Text returns an expression or the predicate of an index, with the names that its columns have now.
func Text(index *catalog.Object, e catalog.IndexExpr) string {
	renamed := map[string]string{}
	for name, position := range e.Columns {
		if now := index.RelationColumns()[position].Name; now != name {
			renamed[name] = now
		}
	}
	if len(renamed) == 0 {
		return e.Text
	}
	text, err := parser.RenameAllInExpr(e.Text, renamed)
	if err != nil {
		panic("the stored expression of index " + index.Name + " cannot be read: " + err.Error())
	}
	return text
}

// KeyTexts returns each key column of a table or index as CREATE INDEX takes it.
func KeyTexts(index *catalog.Object) []string {
	texts := make([]string, len(index.Key))
	for i, column := range index.Key {
		if column >= len(index.KeyExprs) {
			texts[i] = function.QuoteIdentifier(index.Columns[column].Name)
			continue
		}
		texts[i] = Text(index, index.KeyExprs[column])
		if !parser.IsBareKey(texts[i]) {
			texts[i] = "(" + texts[i] + ")"
		}
	}
	return texts
}

// PredicateText returns the condition of a partial index, and the empty string for any other.
func PredicateText(index *catalog.Object) string {
	if index.Predicate == nil {
		return ""
	}
	return Text(index, *index.Predicate)
}

// Statement returns the CREATE INDEX that makes another index like one, but for its name, relation and options.
func Statement(index *catalog.Object) (s *parser.CreateIndex, err error) {
	s = &parser.CreateIndex{Unique: index.Unique, NullsNotDistinct: index.NullsNotDistinct}
	for _, column := range index.Key {
		key := parser.IndexKey{Column: index.Columns[column].Name}
		if column < len(index.KeyExprs) {
			if key.Expr, err = parser.ParseExpr(Text(index, index.KeyExprs[column])); err != nil {
				return nil, err
			}
		}
		s.Keys = append(s.Keys, key)
	}
	if index.Predicate != nil {
		s.Where, err = parser.ParseExpr(PredicateText(index))
	}
	return s, err
}
