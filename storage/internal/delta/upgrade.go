package delta

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/storage/internal/disk"
)

// upgradeBytes is how much NameLongRows commits at a time.
const upgradeBytes = 4 << 20

// NameLongRows rewrites the long rows under a prefix of the Weighted space that are their own keys,
// as all rows were in format 1. Each row moves atomically, so after a crash it can be called again.
func NameLongRows(db *disk.DB, view *disk.View, prefix []byte) error {
	c := view.Cursor(prefix)
	defer c.Close()
	var changes disk.Changes
	size := 0
	commit := func() error {
		slices.SortFunc(changes, func(a, b disk.Change) int { return bytes.Compare(a.Key, b.Key) })
		w := new(disk.Write)
		w.Add(prefix, changes)
		changes, size = nil, 0
		return db.Commit(w)
	}
	// The source takes a row that is its own key for a short one.
	items := Stored(c, disk.Weighted, nil, nil)
	for {
		item, err := items.Next()
		if err != nil || item == nil && changes == nil {
			return err
		}
		if item == nil {
			return commit()
		}
		if len(item.identity) <= longBytes {
			continue
		}
		changes = appendRenaming(changes, item)
		size += len(item.identity)
		if size < upgradeBytes {
			continue
		}
		if err := commit(); err != nil {
			return err
		}
	}
}

// appendRenaming appends the changes that delete a long row which is its own key, and store it under its name.
func appendRenaming(changes disk.Changes, item *Item) disk.Changes {
	changes = append(changes, disk.Change{Key: slices.Concat(item.Key, item.identity), Op: disk.Delete})
	run := newRun(1, itemHeader+len(item.Key)+nameBytes+len(item.identity))
	run.add(&Item{Key: item.Key, Weight: item.Weight, long: &longRow{bytes: item.identity}})
	named := WeightedChanges(run.Range(nil, nil), nil)
	// Runs in memory cannot fail.
	for c, _ := named.Next(); c != nil; c, _ = named.Next() {
		changes = append(changes, disk.Change{Key: bytes.Clone(c.Key), Value: bytes.Clone(c.Value)})
	}
	return changes
}
