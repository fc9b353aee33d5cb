package storage

import (
	"bytes"
	"encoding/binary"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/disk"
)

// segmentRowBytes is a guess at the size of a row in a segment.
const segmentRowBytes = 128

// Split returns a position within what an ascending scan without Prefixes has yet to read, so that
// the two sides can be read apart. It returns nil if that is at most about maxBytes, or has no such position.
//
// The position lies halfway between the first key and the last. If keys are spread unevenly the sides differ
// in size, but each further split starts from the keys that its side really has.
func (s *Snapshot) Split(id changelog.RelationID, scan Scan, maxBytes int64) ([]byte, error) {
	v, err := s.version(id)
	if err != nil {
		return nil, err
	}
	if v.layout.space() == disk.Segments {
		return v.splitSegments(scan, maxBytes), nil
	}
	lo, hi := scan.unread()
	if !v.caches(&scan) {
		return s.splitItems(v, lo, hi, maxBytes)
	}
	if middle, ok := v.splitCached(lo, hi); ok {
		return middle, nil
	}
	middle, err := s.splitItems(v, lo, hi, maxBytes)
	if middle == nil {
		return nil, err
	}
	// Neither side could use a stretch that was cut in two.
	if start := v.cached.Start(middle); bytes.Compare(start, lo) > 0 {
		return start, nil
	}
	return middle, nil
}

// splitItems is Split for the rows in [lo, hi).
func (s *Snapshot) splitItems(v *version, lo, hi []byte, maxBytes int64) ([]byte, error) {
	cursors := s.cursors(v)
	defer closeAll(cursors)
	first, err := v.firstPosition(cursors, lo, hi)
	if first == nil {
		return nil, err
	}
	if size, err := v.sizeIn(cursors, first, hi); size <= maxBytes || err != nil {
		return nil, err
	}
	last, err := v.fromEnd(cursors, first, hi, 1)
	if bytes.Compare(last, first) <= 0 {
		return nil, err
	}
	middle, err := v.firstPosition(cursors, halfway(first, last), hi)
	if bytes.Compare(middle, first) <= 0 {
		return nil, err
	}
	return middle, nil
}

// splitSegments is Split where positions are the serials of segments.
func (v *version) splitSegments(scan Scan, maxBytes int64) []byte {
	from, to := uint64(0), v.serial
	if scan.Resume != nil {
		from = binary.BigEndian.Uint64(scan.Resume)
	}
	if scan.Until != nil {
		to = binary.BigEndian.Uint64(scan.Until)
	}
	if to < from+2 || int64(to-from)*(v.rows/int64(v.serial))*segmentRowBytes <= maxBytes {
		return nil
	}
	return binary.BigEndian.AppendUint64(nil, (from+to)/2)
}

// firstPosition returns that of the first row in [lo, hi), or nil if there is none.
func (v *version) firstPosition(cursors []*disk.Cursor, lo, hi []byte) ([]byte, error) {
	item, err := v.items(cursors, lo, hi).Next()
	if item == nil {
		return nil, err
	}
	return v.position(item), nil
}

// sizeIn estimates the bytes of the rows in [lo, hi).
func (v *version) sizeIn(cursors []*disk.Cursor, lo, hi []byte) (int64, error) {
	var total int64
	for _, run := range v.runs {
		total += run.BytesIn(lo, hi)
	}
	for _, c := range cursors {
		size, err := c.Size(lo, hi)
		if err != nil {
			return 0, err
		}
		total += size
	}
	return total, nil
}

// halfway returns a string about midway between a and b, which is the greater.
func halfway(a, b []byte) []byte {
	shared := 0
	for shared < len(a) && a[shared] == b[shared] {
		shared++
	}
	var low, high [8]byte
	copy(low[:], a[shared:])
	copy(high[:], b[shared:])
	from, to := binary.BigEndian.Uint64(low[:]), binary.BigEndian.Uint64(high[:])
	middle := binary.BigEndian.AppendUint64(bytes.Clone(a[:shared]), to-(to-from)/2)
	return bytes.TrimRight(middle, "\x00")
}
