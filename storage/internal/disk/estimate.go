package disk

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
)

// nodeFiles is the least number of files in a node of the tree in which Pebble lists a level.
const nodeFiles = 15

// Size estimates the bytes that table files spend on the cursor's keys in [lo, hi). A nil hi is no bound.
func (c *Cursor) Size(lo, hi []byte) (int64, error) {
	span := Span{slices.Concat(c.prefix, lo), slices.Concat(c.prefix, hi)}
	if hi == nil {
		span.Hi = PrefixEnd(nil, c.prefix)
	}
	return c.view.janitor.db.Size(span)
}

// Size estimates the bytes that table files spend on a span.
//
// EstimateDiskUsage caches the size of each node that a span covers, and in Pebble 2.1 that races with the picking of
// compactions: see https://github.com/cockroachdb/pebble/pull/5239. So a span that could cover a node is measured
// by going through all files, which would be too slow for the many short spans of a scan.
func (d *DB) Size(span Span) (int64, error) {
	files, err := d.starts.within(d, span)
	if err != nil {
		return 0, classify(err)
	}
	if files < nodeFiles {
		size, err := pebbleOf(d).EstimateDiskUsage(span.Lo, span.Hi)
		return int64(size), classify(err)
	}
	levels, err := pebbleOf(d).SSTables(pebble.WithKeyRangeFilter(span.Lo, span.Hi), pebble.WithApproximateSpanBytes())
	var size int64
	for _, table := range slices.Concat(levels...) {
		size += int64(table.ApproximateSpanBytes)
	}
	return size, classify(err)
}

// fileStarts lists the first keys of the table files. It reads them again when they are needed after a change.
// Pebble tells of a compaction just before it shows the result, so the list may be one change behind.
type fileStarts struct {
	current atomic.Bool
	mu      sync.Mutex
	keys    [][]byte // sorted
}

func newFileStarts(events *pebble.EventListener) *fileStarts {
	f := new(fileStarts)
	events.FlushEnd = func(pebble.FlushInfo) { f.current.Store(false) }
	events.CompactionEnd = func(pebble.CompactionInfo) { f.current.Store(false) }
	events.TableIngested = func(pebble.TableIngestInfo) { f.current.Store(false) }
	return f
}

// within counts the files that start in a span.
func (f *fileStarts) within(d *DB, span Span) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.current.Swap(true) {
		levels, err := pebbleOf(d).SSTables()
		if err != nil {
			f.current.Store(false)
			return 0, err
		}
		f.keys = nil
		for _, table := range slices.Concat(levels...) {
			f.keys = append(f.keys, table.Smallest.UserKey)
		}
		slices.SortFunc(f.keys, bytes.Compare)
	}
	from, _ := slices.BinarySearchFunc(f.keys, span.Lo, bytes.Compare)
	to, _ := slices.BinarySearchFunc(f.keys, span.Hi, bytes.Compare)
	return to - from, nil
}
