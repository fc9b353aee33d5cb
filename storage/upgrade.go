package storage

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/delta"
	"github.com/weirdb/weir/storage/internal/disk"
	"github.com/weirdb/weir/storage/internal/state"
)

// upgradedKey is the key of the meta blob that says that no data of format 1 is left.
// The folder's own mark cannot say so, since it must keep older releases out before any data changes.
const upgradedKey = disk.MetaPrefix + "upgraded"

// upgrade rewrites what format 1 stored differently, unless that has been done. It reads
// the whole store. After a crash the next start does what is left.
func upgrade(db *disk.DB) error {
	if err := db.LabelLongKeys(); err != nil {
		return err
	}
	view := db.View()
	defer view.Release()
	done, err := view.Get([]byte(upgradedKey))
	if done != nil || err != nil {
		return err
	}
	rewrite := &disk.Rewrite{DB: db}
	err = eachOwner(view, func(id changelog.RelationID) error {
		if err := delta.NameLongRows(view, uint32(id), rewrite); err != nil {
			return err
		}
		return state.NameLongRows(view, uint32(id), rewrite)
	})
	if err != nil {
		return err
	}
	if err := rewrite.Add([]byte(upgradedKey), &disk.Changes{{Value: []byte{FormatVersion}}}); err != nil {
		return err
	}
	return rewrite.Flush()
}
