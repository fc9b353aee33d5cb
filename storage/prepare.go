package storage

import (
	"errors"

	"github.com/weirdb/weir/storage/internal/disk"
)

// A Folder is a data folder that is locked, and that nothing reads yet. Options.Prepare is given one.
type Folder struct {
	options Options
	// db is nil if it could not be opened again.
	db *disk.DB
}

// prepare runs Options.Prepare. It takes db over, and returns the database to go on with.
func prepare(o Options, db *disk.DB) (*disk.DB, error) {
	if o.Prepare == nil {
		return db, nil
	}
	f := &Folder{options: o, db: db}
	err := o.Prepare(f)
	if err != nil && f.db != nil {
		return nil, errors.Join(err, f.db.Close())
	}
	return f.db, err
}

// FS returns the file system that holds the folder.
func (f *Folder) FS() FS { return f.options.FS }

// Path returns that of an entry of the folder.
func (f *Folder) Path(name string) string { return f.options.FS.PathJoin(f.options.Dir, name) }

// Meta returns a blob, or nil if there is none of that name.
func (f *Folder) Meta(name string) ([]byte, error) {
	view := f.db.View()
	defer view.Release()
	return view.Get([]byte(disk.MetaPrefix + name))
}

// MetaUnder returns the blobs whose names begin with a prefix, by the rest of their names.
func (f *Folder) MetaUnder(prefix string) (map[string][]byte, error) { return metaUnder(f.db, prefix) }

// SetMeta stores some blobs durably, all or none.
func (f *Folder) SetMeta(blobs map[string][]byte) error {
	w := new(disk.Write)
	addMeta(w, blobs)
	return f.db.Commit(w)
}

// EraseOldMeta returns once no file of the folder holds an earlier value of any blob whose name begins with a prefix, even a deleted one.
func (f *Folder) EraseOldMeta(prefix string) error {
	if err := f.db.EraseOld([]byte(disk.MetaPrefix + prefix)); err != nil {
		return err
	}
	// Pebble deletes files in the background, and only closing it waits for that.
	err := f.db.Close()
	f.db = nil
	if err != nil {
		return err
	}
	if err := disk.SyncFolder(f.FS(), f.Path(storeDir)); err != nil {
		return err
	}
	f.db, err = openDB(f.options)
	return err
}
