package state

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/storage/internal/delta"
	"github.com/weirdb/weir/storage/internal/disk"
)

// NameLongRows rewrites the long rows of an owner's large bags that are their own keys, as all rows
// were in format 1. Each row moves atomically, so after a crash it can be called again.
func NameLongRows(view *disk.View, owner uint32, to *disk.Rewrite) error {
	prefix := disk.State.Prefix(owner)
	tables := view.Cursor(prefix)
	defer tables.Close()
	for from := []byte{}; from != nil && tables.Seek(from, nil, false); {
		id := tables.Key()[:binary.Size(TableID(0))]
		if err := nameRowsOf(view, &table{prefix: slices.Clip(slices.Concat(prefix, id))}, to); err != nil {
			return err
		}
		from = disk.PrefixEnd(nil, id)
	}
	return tables.Err()
}

func nameRowsOf(view *disk.View, t *table, to *disk.Rewrite) error {
	rows, heads := view.Cursor(t.partPrefix(bagRowPart)), view.Cursor(t.partPrefix(bagHeadPart))
	defer rows.Close()
	defer heads.Close()
	var b Bag
	for ok := rows.Seek(nil, nil, false); ok; ok = rows.Next() {
		if !delta.IsLong(rows.Key()) {
			continue
		}
		// No key is a prefix of another, so the last head before a row is the row's own.
		if !heads.Seek(nil, rows.Key(), true) {
			if err := heads.Err(); err != nil {
				return err
			}
			continue
		}
		key := heads.Key()
		row, owned := bytes.CutPrefix(rows.Key(), key)
		if !owned || !delta.IsLong(row) {
			continue
		}
		weight, _ := binary.Varint(rows.Value())
		moved := disk.Changes{{Key: rows.Key(), Op: disk.Delete}, {Key: b.rowKey(key, row), Value: largeValue(nil, row, weight)}}
		if err := to.Add(t.partPrefix(bagRowPart), &moved); err != nil {
			return err
		}
	}
	return rows.Err()
}
