package catalog

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql"
)

// OptionSinkKey lists the columns of a sink's key, with commas between them.
const OptionSinkKey = "primary_key"

// SinkKey returns the positions of the columns that a value of OptionSinkKey names.
func SinkKey(list string, columns []Column) (key []int, err error) {
	for name := range strings.SplitSeq(list, ",") {
		name = strings.Trim(strings.TrimSpace(name), `"`)
		i := slices.IndexFunc(columns, func(c Column) bool { return !c.Hidden && c.Name == name })
		if i < 0 {
			i = slices.IndexFunc(columns, func(c Column) bool { return !c.Hidden && strings.EqualFold(c.Name, name) })
		}
		if i < 0 || slices.Contains(key, i) {
			return nil, sql.Errorf(sql.UndefinedColumn, "column %q in option %q does not exist or is there twice", name, OptionSinkKey)
		}
		key = append(key, i)
	}
	return key, nil
}
