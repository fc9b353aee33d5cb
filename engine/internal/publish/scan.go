package publish

import (
	"context"
	"sync"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/storage"
)

// A Read says what Scan reads.
type Read struct {
	// Range bounds the keys.
	Range storage.Range
	// Columns says which columns are in use; nil means all. The others may be nil in the batches.
	Columns []bool
	// Prefixes, Descending and Cache are as in storage.Scan.
	Prefixes          [][]byte
	Descending, Cache bool
	// Transient says that yield keeps no batch.
	Transient bool
	// InParts, unless nil, may be given the rest of a long scan in place of yield.
	InParts func(incremental.Parts) error
}

const (
	// sliceRows is the most that a scan reads before it passes them on.
	sliceRows = 8 * changelog.BatchRows
	// firstDescendingRows is the size of a descending scan's first slice. Most of those want only a few rows.
	firstDescendingRows = 16
	// partBytes and partPrefixes are the most that one part of a long scan should hold.
	partBytes    = 2 << 20
	partPrefixes = 1024
	// seekRows is about how many rows can be read in the time of a seek, and cachedSeekRows how many from the cache of columns.
	seekRows       = 16
	cachedSeekRows = 256
)

// Scan passes the rows of a stored relation to yield, in key order. It returns the first error of yield.
//
// It reads a slice at a time, and holds no rows of the snapshot's during yield. So a cursor
// that is left open keeps no more memory alive than a snapshot that can be cut off.
func (s *Snapshot) Scan(ctx context.Context, obj *catalog.Object, read Read, yield func(*changelog.Batch) error) error {
	if err := s.Readable(ctx, obj); err != nil {
		return err
	}
	r := scanner{holder: s.holderOf(obj.ID), relation: s.home(obj), transient: read.Transient}
	scan := storage.Scan{Range: read.Range, Columns: read.Columns, Descending: read.Descending, Cache: read.Cache, Limit: changelog.BatchRows}
	switch {
	case read.Descending:
		scan.Limit = firstDescendingRows
	case read.Prefixes != nil && r.seeksPay(&read):
		scan.Prefixes = read.Prefixes
	}
	for {
		if err := r.readSlice(ctx, &scan, yield); err != nil || scan.Resume == nil {
			return err
		}
		scan.Limit = min(2*scan.Limit, sliceRows)
		if scan.Limit == sliceRows && read.InParts != nil && !read.Descending {
			return read.InParts((&splitter{scanner: r, unread: []storage.Scan{scan}}).next)
		}
	}
}

// A scanner reads slices of one relation. Several goroutines may use it at once.
type scanner struct {
	holder    *Snapshot
	relation  catalog.ID
	transient bool
}

// seeksPay reports whether seeking a read's prefixes takes less time than reading all rows.
func (r scanner) seeksPay(read *Read) bool {
	rows, err := r.holder.Stored()
	if err != nil {
		return true // The scan will meet the same error.
	}
	cost := int64(seekRows)
	if read.Cache && rows.Cached(r.relation, read.Columns) {
		cost = cachedSeekRows
	}
	return int64(len(read.Prefixes))*cost < rows.Count(r.relation)
}

// readSlice reads as far as a scan's limit, and leaves in it where to resume and what to reuse.
func (r scanner) readSlice(ctx context.Context, scan *storage.Scan, yield func(*changelog.Batch) error) error {
	rows, err := r.holder.Stored()
	if err != nil {
		return err
	}
	var slice []*changelog.Batch
	scan.Resume, err = rows.Scan(r.relation, *scan, func(b *changelog.Batch) error {
		slice = append(slice, b)
		return nil
	})
	if err != nil {
		return err
	}
	if r.transient && len(slice) > len(scan.Reuse) {
		scan.Reuse = slice
	}
	return change.Change{Rows: slice}.EachBatch(ctx, yield)
}

// A splitter cuts the rest of a scan into parts, as they are asked for.
type splitter struct {
	scanner
	// unread holds the scans that together read the rest, from the last to the first.
	unread []storage.Scan
	// spare holds the batches that finished parts have left, as *[]*changelog.Batch.
	spare sync.Pool
}

// next is an incremental.Parts.
func (s *splitter) next() (incremental.Part, error) {
	if len(s.unread) == 0 {
		return nil, nil
	}
	scan := s.unread[len(s.unread)-1]
	s.unread = s.unread[:len(s.unread)-1]
	if scan.Prefixes != nil {
		s.cutPrefixes(&scan)
	} else if err := s.cutRange(&scan); err != nil {
		return nil, err
	}
	return func(ctx context.Context, yield func(*changelog.Batch) error) error {
		return s.readPart(ctx, scan, yield)
	}, nil
}

// cutPrefixes leaves the prefixes of one part in a scan, and notes the others as unread.
func (s *splitter) cutPrefixes(scan *storage.Scan) {
	if len(scan.Prefixes) > partPrefixes {
		rest := *scan
		scan.Prefixes, rest.Prefixes = scan.Prefixes[:partPrefixes], scan.Prefixes[partPrefixes:]
		s.unread = append(s.unread, rest)
	}
}

// cutRange halves a scan until it is of a part's size, and notes the upper halves as unread.
func (s *splitter) cutRange(scan *storage.Scan) error {
	rows, err := s.holder.Stored()
	if err != nil {
		return err
	}
	for {
		middle, err := rows.Split(s.relation, *scan, partBytes)
		if middle == nil {
			return err
		}
		rest := *scan
		scan.Until, rest.Resume = middle, middle
		s.unread = append(s.unread, rest)
	}
}

func (s *splitter) readPart(ctx context.Context, scan storage.Scan, yield func(*changelog.Batch) error) error {
	scan.Reuse = nil
	if spare, ok := s.spare.Get().(*[]*changelog.Batch); ok {
		scan.Reuse = *spare
	}
	defer s.spare.Put(&scan.Reuse)
	for {
		if err := s.readSlice(ctx, &scan, yield); err != nil || scan.Resume == nil {
			return err
		}
	}
}
