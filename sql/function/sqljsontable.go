package function

import (
	"github.com/weirdb/weir/sql"
)

// JSONTableRows gives the rows of one level of a JSON_TABLE: for each of some paths in turn, the items that it finds.
// Its arguments are a document, whether errors are raised, whether the level is nested, the number of paths,
// the paths, and the names and values of PASSING. A nested level that has no item gives one row of NULLs.
const JSONTableRows = "json_table rows of(jsonb,bool,bool,int4,any...)"

func init() {
	const prototype = "json_table rows of(jsonb, bool, bool, int4, variadic any) table(path int4, position int4, item jsonb)"
	register("", def(prototype, set(jsonTableRows)).lax().zoned())
}

func jsonTableRows(c *Call, args []sql.Value, yield rowYield) error {
	const firstPath = 4
	document, raises, nested := args[0], args[1].Word != 0, args[2].Word != 0
	paths := args[firstPath:][:args[3].Word]
	s := passingStateOf(c, args, firstPath+len(paths))
	row := []sql.Value{sql.Null, sql.Null, sql.Null}
	for i := 0; i < len(paths) && !document.Null; i++ {
		items, failed, err := s.find(paths[i], document, !raises)
		if err != nil {
			return err
		}
		for j := 0; j < len(items) && !failed; j++ {
			row[0], row[1], row[2] = sql.WordValue(int64(i)), sql.WordValue(int64(j+1)), sql.Value{Bytes: items[j].Value}
			if !yield(row...) {
				return nil
			}
		}
	}
	if nested && row[0].Null {
		yield(row...)
	}
	return nil
}
