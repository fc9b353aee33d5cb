package upsert

import (
	"bytes"
	"encoding/binary"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/storage"
)

// A Reviser returns the stored form that a deleted row is to have.
// change is the change of key that deleted it, or zero if the delete did not say.
type Reviser func(change uint64, row []byte) ([]byte, error)

// ReviseHeld replaces the deleted rows that are held for the second half of a change of key,
// which takes from them the values that it leaves out. It adds the stored ones' changes to an entry.
func (f *Feed) ReviseHeld(e *machine.Entry, store *storage.Store, table catalog.ID, revise Reviser) error {
	if last := f.lastRemoval; last != nil && last.row != nil {
		row, err := revise(last.change, last.row)
		if err != nil {
			return err
		}
		// It is a copy, since removedRows has counted the size of the original.
		f.lastRemoval = &removal{change: last.change, row: row, lsn: last.lsn}
	}
	entries, err := newRowEdits(store, systable.MessageKeys, 1)
	if err != nil {
		return err
	}
	keys := &messageKeys{edits: entries, owner: table}
	_, err = entries.rows.Scan(systable.MessageKeys.ID, storage.Scan{Range: keys.withPrefix(halfPrefix)}, func(b *changelog.Batch) error {
		for row := range b.Len() {
			if err := reviseHalves(keys, b.Columns[1].Bytes(row), b.Columns[2].Bytes(row), revise); err != nil {
				return err
			}
		}
		return nil
	})
	entries.addTo(e)
	return err
}

// reviseHalves revises the rows in one entry of keyChanges.
func reviseHalves(keys *messageKeys, entry, value []byte, revise Reviser) error {
	halves := decodeLoneHalves(value)
	if halves.creates {
		return nil
	}
	var rows [][]byte
	for len(halves.items) > 0 {
		row, rest := halves.oldest()
		if row != nil {
			var err error
			if row, err = revise(binary.BigEndian.Uint64(entry[1:]), row); err != nil {
				return err
			}
		}
		rows, halves.items = append(rows, row), rest
	}
	revised := halves.encode(rows...)
	if bytes.Equal(revised, value) {
		return nil
	}
	_, set, err := keys.get(entry)
	if err == nil {
		set(revised)
	}
	return err
}
