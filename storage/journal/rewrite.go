package journal

import (
	"errors"
	"io/fs"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirdb/weir/changelog"
)

// Rewrite replaces the payload of every record in dir by what convert makes of it, and leaves nothing
// else in the files, such as a torn frame. The journal must not be open. A crash leaves each segment old or new.
func Rewrite(fsys vfs.FS, dir string, convert func(payload []byte) ([]byte, error)) error {
	segments, err := listSegments(fsys, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, number := range segments {
		if err := rewriteSegment(fsys, segmentPath(fsys, dir, number), convert); err != nil {
			return err
		}
	}
	return syncDir(fsys, dir)
}

func rewriteSegment(fsys vfs.FS, path string, convert func([]byte) ([]byte, error)) error {
	var segment []byte
	err := eachRecord(fsys, path, func(epoch changelog.Epoch, payload []byte) error {
		converted, err := convert(payload)
		if err != nil {
			return err
		}
		frame := appendRecord(make([]byte, frameHeaderSize), epoch, func(dst []byte) []byte { return append(dst, converted...) })
		sealFrame(frame, len(segment))
		segment = append(segment, frame...)
		return nil
	})
	if err != nil {
		return err
	}
	f, err := fsys.Create(path+".new", vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = f.Write(segment)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return fsys.Rename(path+".new", path)
}
