package function

import "github.com/weirdb/weir/sql"

func init() {
	register(catalogSection, def("pg_get_keywords() table(word text, catcode char, catdesc text)", set(listKeywords)).stable())
}

func listKeywords(_ *Call, _ []sql.Value, yield rowYield) error {
	for _, word := range sql.Keywords() {
		code, description := sql.KeywordClass(word)
		if !yield(sql.TextValue(word), sql.TextValue(code), sql.TextValue(description)) {
			break
		}
	}
	return nil
}
