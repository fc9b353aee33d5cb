package build

import (
	"slices"
	"sync"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/storage"
)

const (
	// maxParts bounds the size of a slice, however many workers there are.
	maxParts = 8
	// partRowBytes is the most that a part is meant to hold for each row of a scan's limit.
	partRowBytes = 64
)

// A partReader reads a slice of a scan as consecutive parts, one on each worker.
type partReader struct {
	// ends holds positions ahead of the scan at which parts may end, the nearest last.
	ends [][]byte
	// halvings says how much smaller than the most a part must be, for its rows to stay within the limit.
	halvings int
}

// A scanPart is one worker's share of a slice.
type scanPart struct {
	scan storage.Scan
	rows []*changelog.Batch
	// resume is nil if the part was read to its end.
	resume []byte
	err    error
}

// read returns the next slice of a scan, and where to resume, which is nil at the end.
func (p *partReader) read(from *storage.Snapshot, id catalog.ID, scan storage.Scan, workers int) (rows []*changelog.Batch, resume []byte, err error) {
	p.ends = slices.Clone(p.ends) // The feed keeps the old ones until the slice is done.
	parts, err := p.cut(from, id, scan, min(workers, maxParts))
	if err != nil {
		return nil, nil, err
	}
	var reading sync.WaitGroup
	for _, part := range parts[1:] {
		reading.Go(func() { part.read(from, id) })
	}
	parts[0].read(from, id)
	reading.Wait()
	for i, part := range parts {
		if part.err != nil {
			return nil, nil, part.err
		}
		rows = append(rows, part.rows...)
		if part.resume != nil {
			// The scan has one cursor, so the parts after this one must be read again.
			p.putBack(parts[i:])
			p.halvings = min(p.halvings+1, maxHalvings)
			return rows, part.resume, nil
		}
	}
	if p.halvings > 0 && change.CountRows(rows) < len(parts)*scan.Limit/8 {
		p.halvings--
	}
	return rows, parts[len(parts)-1].scan.Until, nil
}

// maxHalvings allows for rows of a few bytes.
const maxHalvings = 5

// cut returns at least one part, and at most the given number.
func (p *partReader) cut(from *storage.Snapshot, id catalog.ID, scan storage.Scan, most int) (parts []*scanPart, _ error) {
	if most <= 1 {
		p.ends = nil
		return []*scanPart{{scan: scan}}, nil
	}
	for {
		scan.Until = nil
		if len(p.ends) > 0 {
			scan.Until = p.ends[len(p.ends)-1]
		}
		middle, err := from.Split(id, scan, int64(scan.Limit)*partRowBytes>>p.halvings)
		if err != nil {
			return nil, err
		}
		if middle != nil {
			p.ends = append(p.ends, middle)
			continue
		}
		parts = append(parts, &scanPart{scan: scan})
		p.ends = p.ends[:max(len(p.ends)-1, 0)]
		if scan.Until == nil || len(parts) == most {
			return parts, nil
		}
		scan.Resume = scan.Until
	}
}

// putBack notes the ends of some parts as still ahead.
func (p *partReader) putBack(parts []*scanPart) {
	for _, part := range slices.Backward(parts) {
		if part.scan.Until != nil {
			p.ends = append(p.ends, part.scan.Until)
		}
	}
}

func (p *scanPart) read(from *storage.Snapshot, id catalog.ID) {
	p.resume, p.err = from.Scan(id, p.scan, func(b *changelog.Batch) error {
		p.rows = append(p.rows, b)
		return nil
	})
}
