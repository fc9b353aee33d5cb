package delta

import (
	"slices"

	"github.com/weirdb/weir/storage/internal/disk"
)

// NameLongRows rewrites the long rows in an owner's Weighted space that are their own keys, as all rows
// were in format 1. Each row moves atomically, so after a crash it can be called again.
func NameLongRows(view *disk.View, owner uint32, to *disk.Rewrite) error {
	prefix := disk.Weighted.Prefix(owner)
	c := view.Cursor(prefix)
	defer c.Close()
	items := Stored(c, disk.Weighted, nil, nil)
	for {
		item, err := items.Next()
		if item == nil {
			return err
		}
		// The source takes a row that is its own key for a short one.
		row := item.identity
		if !IsLong(row) {
			continue
		}
		named := newRun(1, itemHeader+len(item.Key)+nameBytes+len(row))
		named.begin(item.Weight, item.Key)
		named.data = append(append(named.data, nameOf(row)...), row...)
		named.end()
		unnamed := disk.Changes{{Key: slices.Concat(item.Key, row), Op: disk.Delete}}
		if err := to.Add(prefix, &unnamed, WeightedChanges(&runSource{span: span{named, 0, 1}}, nil)); err != nil {
			return err
		}
	}
}
