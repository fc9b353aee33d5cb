package function

import "github.com/weirdb/weir/sql"

func init() {
	register("System catalogs", def("pg_column_size(any) int4", call1(columnSize)).stable().safe())
}

// lengthBytes is the size of the length that comes before a value of varying width.
const lengthBytes = 4

// columnSize gives the width of a type that has one. Any other value counts as it is held in memory, with no compression.
func columnSize(c *Call, v sql.Value) (int64, error) {
	if size := c.Types[0].Size(); size > 0 {
		return int64(size), nil
	}
	return int64(lengthBytes + len(v.Bytes)), nil
}
