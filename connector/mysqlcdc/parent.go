package mysqlcdc

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/connector/mysqlcdc/internal/binlog"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/schema"
)

// A parent is a table whose changes foreign keys may pass on to a replicated one, the child.
type parent struct {
	schema.Cascade
	child *follower
}

// mayCascade reports whether some of the parent's rows may have changed the child's.
func (p *parent) mayCascade(rows *binlog.Rows) (bool, error) {
	switch {
	case rows.Inserts(), !rows.ChecksForeignKeys():
		return false, nil
	case rows.Deletes():
		return p.Deletes, nil
	case len(p.Columns) == 0:
		return false, nil
	case !rows.Whole():
		return true, nil
	}
	images, err := rows.Images()
	if err != nil {
		return false, err
	}
	for _, name := range p.Columns {
		index := slices.IndexFunc(rows.Table.ColumnNameString(), func(logged string) bool { return strings.EqualFold(logged, name) })
		if index < 0 {
			return true, nil
		}
		for update := range slices.Chunk(images, 2) {
			if !sameValue(update[0][index], update[1][index]) {
				return true, nil
			}
		}
	}
	return false, nil
}
