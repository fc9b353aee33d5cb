package disk

import (
	"bufio"
	"context"
	"errors"
	"math"
	"os"

	"github.com/cockroachdb/pebble/v2/sstable"
)

// Archive writes all that a view's checkpoint holds to f, as one sorted table,
// and syncs it. The table's blocks have checksums, and its end a footer.
// room is asked before each write, and may refuse it.
func Archive(ctx context.Context, v *View, f *os.File, room func() error) error {
	table := sstable.NewWriter(&archiveFile{f, bufio.NewWriter(f), room}, sstable.WriterOptions{
		TableFormat: sstable.TableFormatPebblev4, BlockSize: 64 << 10, Compression: sstable.SnappyCompression,
	})
	c := v.verbatimCursor()
	defer c.Close()
	var err error
	for ok := c.Seek(nil, []byte(spillPrefix), false); ok && err == nil; ok = c.Next() {
		if err = table.Set(c.Key(), c.Value()); err == nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}
	return errors.Join(err, c.Err(), table.Close())
}

// An archiveFile is what Pebble writes a table to. It leaves the file open.
type archiveFile struct {
	file   *os.File
	buffer *bufio.Writer
	room   func() error
}

func (a *archiveFile) Write(p []byte) error {
	if err := a.room(); err != nil {
		return err
	}
	_, err := a.buffer.Write(p)
	return err
}

func (a *archiveFile) Finish() error { return errors.Join(a.buffer.Flush(), a.file.Sync()) }

func (a *archiveFile) Abort() {}

// Unarchive commits an archive's keys, with the given changes over them, all or nothing.
func (d *DB) Unarchive(path string, over Changes) error {
	f, err := d.options.FS.Open(path)
	if err != nil {
		return err
	}
	readable, err := sstable.NewSimpleReadable(f)
	if err != nil {
		return errors.Join(err, f.Close())
	}
	table, err := sstable.NewReader(context.Background(), readable, sstable.ReaderOptions{})
	if err != nil {
		return errors.Join(Damaged("file %s is damaged: %v", path, err), readable.Close())
	}
	defer table.Close()
	iter, err := table.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
	if err != nil {
		return Damaged("file %s is damaged: %v", path, err)
	}
	defer iter.Close()
	all := Merge(&over, &archiveStream{iter: iter, path: path})
	return d.Commit(&Write{Sections: []Section{{Open: func() Stream { return all }}}, Bytes: math.MaxInt64, verbatim: true})
}

type archiveStream struct {
	iter    sstable.Iterator
	path    string
	started bool
	change  Change
}

func (a *archiveStream) Next() (*Change, error) {
	move := a.iter.Next
	if !a.started {
		move, a.started = a.iter.First, true
	}
	kv := move()
	err := a.iter.Error()
	if kv != nil {
		a.change.Key = kv.K.UserKey
		a.change.Value, _, err = kv.Value(nil)
	}
	switch {
	case err != nil:
		return nil, Damaged("file %s is damaged: %v", a.path, err)
	case kv == nil:
		return nil, nil
	}
	return &a.change, nil
}
