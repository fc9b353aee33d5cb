package journal

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
)

// A Replayer takes one record. The payload is valid only during the call.
type Replayer func(epoch changelog.Epoch, payload []byte) error

// replay passes on every record after the given epoch, and notes the segments.
func (j *Journal) replay(after changelog.Epoch, apply Replayer) error {
	numbers, err := listSegments(j.fs, j.dir)
	if err != nil {
		return err
	}
	j.appended = after
	for _, number := range numbers {
		path := segmentPath(j.fs, j.dir, number)
		if err := j.replaySegment(path, after, apply); err != nil {
			return err
		}
		j.closed, j.number = append(j.closed, segment{path, j.appended}), number
	}
	return nil
}

func (j *Journal) replaySegment(path string, after changelog.Epoch, apply Replayer) error {
	return eachRecord(j.fs, path, func(epoch changelog.Epoch, payload []byte) error {
		if epoch <= after {
			return nil
		}
		if epoch != j.appended+1 {
			return sql.Errorf(sql.DataCorrupted,
				"journal file %s goes on at epoch %d, but epoch %d is missing before it", path, epoch, j.appended+1)
		}
		if err := apply(epoch, payload); err != nil {
			return fmt.Errorf("replay epoch %d from %s: %w", epoch, path, err)
		}
		j.appended = epoch
		return nil
	})
}

// listSegments returns the numbers of the segments in dir, in order.
func listSegments(fs vfs.FS, dir string) (numbers []uint64, _ error) {
	names, err := fs.List(dir)
	for _, name := range names {
		var number uint64
		if _, err := fmt.Sscanf(name, segmentName, &number); err == nil && name == fmt.Sprintf(segmentName, number) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

func segmentPath(fs vfs.FS, dir string, number uint64) string {
	return fs.PathJoin(dir, fmt.Sprintf(segmentName, number))
}

// eachRecord visits the records of a segment, up to a last frame that is torn.
func eachRecord(fs vfs.FS, path string, visit Replayer) error {
	data, err := readSynced(fs, path)
	if err != nil {
		return err
	}
	for offset := 0; offset < len(data); {
		records, ok := frameAt(data, offset)
		if !ok {
			if frameAfter(data, offset) {
				return sql.Errorf(sql.DataCorrupted, "journal file %s is damaged at byte %d", path, offset)
			}
			return nil
		}
		offset += frameHeaderSize + len(records)
		for len(records) > 0 {
			epoch, payload, rest := nextRecord(records)
			if err := visit(epoch, payload); err != nil {
				return err
			}
			records = rest
		}
	}
	return nil
}

// readSynced returns a file's bytes once they are on disk. A killed process
// may have left a last frame that is readable and yet would not survive loss
// of power, and what is replayed is about to be shown to clients.
func readSynced(fs vfs.FS, path string) (data []byte, err error) {
	f, err := fs.OpenReadWrite(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	data = make([]byte, info.Size())
	if _, err := io.ReadFull(f, data); err != nil {
		return nil, err
	}
	return data, f.Sync()
}
