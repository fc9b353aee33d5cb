package storage

import (
	"bytes"
	"slices"
	"sort"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage/internal/delta"
	"github.com/weirdb/weir/storage/internal/disk"
)

// A Range is the keys from Lo up to, but not including, Hi. A bound is nil,
// which is open, or some leading key columns, encoded, or the PrefixEnd of those.
type Range struct{ Lo, Hi []byte }

// A Scan says which part of a relation to read.
type Scan struct {
	Range
	// Columns marks the columns to read; the others are nil in the batches. Nil reads all.
	Columns []bool
	// Prefixes, unless nil, lists in order some leading key columns within Range. The scan may leave out the rows that have none of them.
	Prefixes [][]byte
	// Descending reads a relation that has a key from its last row to its first.
	Descending bool
	// Resume is what an earlier scan of the range returned, on this snapshot or an older one.
	Resume []byte
	// Until, unless nil, is a position from Split. An ascending scan ends there, and another may resume there.
	Until []byte
	// Limit stops the scan after about this many rows, or sooner if they are wider than limitRowBytes. Zero is no limit.
	Limit int
	// Cache lets an ascending scan that resumes use the cache of columns, and add to it.
	Cache bool
	// Reuse holds batches that an earlier scan of the same columns gave, and that this one may fill again.
	Reuse []*changelog.Batch
}

// limitRowBytes is the bytes that a scan may read for each row of its Limit.
const limitRowBytes = 512

// Scan gives a relation's rows to yield in order of key, in batches that yield
// may keep. If the limit stops it, it returns where to resume; otherwise nil.
// An error from yield ends the scan and is returned as it is.
func (s *Snapshot) Scan(id changelog.RelationID, scan Scan, yield func(*changelog.Batch) error) (resume []byte, err error) {
	v, err := s.version(id)
	if err != nil {
		return nil, err
	}
	r := reading{version: v, Scan: scan, snapshot: s, yield: yield}
	return r.read()
}

func (r *reading) read() (resume []byte, err error) {
	switch {
	case r.layout.space() == disk.Segments:
		resume, err = r.readSegments()
	case r.Descending:
		resume, err = r.readBackwards()
	case r.caches(&r.Scan):
		resume, err = r.readCached()
	default:
		resume, err = r.readItems()
	}
	if err == nil {
		err = r.flush()
	}
	return resume, err
}

// eitherSign is the sign of a reading that takes all weights, negative ones too.
const eitherSign = 2

// A reading is a scan under way.
type reading struct {
	*version
	Scan
	snapshot *Snapshot
	yield    func(*changelog.Batch) error
	// sign, unless zero, selects the weights to read, and allows negative ones.
	sign int64
	// batch collects rows, of size bytes; given counts those before it.
	batch       *changelog.Batch
	size, given int
	// fields is the batch's columns up to the last that is wanted.
	fields []*sql.Vector
	// givenBytes is the size of the rows that given counts.
	givenBytes int
	// row is a buffer for long rows.
	row []byte
}

func (r *reading) wants(column int) bool {
	return r.Columns == nil || r.layout.KeysAlone || column < len(r.Columns) && r.Columns[column]
}

// startBatch begins a batch. The first is small, since most scans are.
func (r *reading) startBatch() {
	if len(r.Reuse) > 0 {
		r.batch, r.Reuse = r.Reuse[0], r.Reuse[1:]
		r.batch.Reset()
	} else {
		capacity := min(max(r.given, 4), changelog.BatchRows)
		r.batch = &changelog.Batch{Columns: make([]*sql.Vector, len(r.layout.Types)), Weights: make([]int64, 0, capacity)}
		for i, t := range r.layout.Types {
			if r.wants(i) {
				r.batch.Columns[i] = sql.NewVector(t, capacity)
			}
		}
	}
	r.fields = r.batch.Columns
	for len(r.fields) > 0 && r.fields[len(r.fields)-1] == nil {
		r.fields = r.fields[:len(r.fields)-1]
	}
}

func (r *reading) flush() error {
	b := r.batch
	if b == nil {
		return nil
	}
	r.given += b.Len()
	r.givenBytes += r.size
	r.batch, r.size = nil, 0
	return r.yield(b)
}

func (r *reading) flushIfFull() error {
	if r.batch.Len() < changelog.BatchRows && r.size < changelog.BatchBytes {
		return nil
	}
	return r.flush()
}

func (r *reading) reachedLimit() bool {
	rows := r.given
	if r.batch != nil {
		rows += r.batch.Len()
	}
	return r.Limit > 0 && (rows >= r.Limit || r.givenBytes/limitRowBytes >= r.Limit)
}

// unread returns the positions between which an ascending scan has yet to read.
func (s *Scan) unread() (lo, hi []byte) {
	lo, hi = s.Lo, s.Hi
	if bytes.Compare(s.Resume, lo) > 0 {
		lo = s.Resume
	}
	if s.Until != nil {
		hi = s.Until
	}
	return lo, hi
}

// position returns the place of an item among the relation's, in memory of its own.
func (v *version) position(item *delta.Item) []byte {
	position := append([]byte{}, item.Key...)
	if !v.layout.Unique {
		position = append(position, item.Identity()...)
	}
	return position
}

func (r *reading) readItems() (resume []byte, err error) {
	cursors := r.snapshot.cursors(r.version)
	defer closeAll(cursors)
	lo, hi := r.unread()
	if r.Prefixes == nil {
		return r.addItems(r.items(cursors, lo, hi))
	}
	first := sort.Search(len(r.Prefixes), func(i int) bool { return bytes.Compare(r.Prefixes[i], lo) > 0 })
	if first > 0 && bytes.HasPrefix(lo, r.Prefixes[first-1]) {
		first--
	}
	var end []byte
	for _, prefix := range r.Prefixes[first:] {
		if bytes.Compare(prefix, lo) > 0 {
			lo = prefix
		}
		end = disk.PrefixEnd(end, prefix)
		if resume, err := r.addItems(r.items(cursors, lo, end)); resume != nil || err != nil {
			return resume, err
		}
	}
	return nil, nil
}

// addItems reads a source to its end, or returns the position at which the limit stops it.
func (r *reading) addItems(items delta.Source) (resume []byte, err error) {
	for {
		item, err := items.Next()
		if item == nil {
			return nil, err
		}
		if r.reachedLimit() {
			return r.position(item), nil
		}
		if r.sign != eitherSign && item.Weight*r.sign < 0 {
			continue
		}
		if r.sign == 0 && item.Weight < 0 {
			return nil, r.neverInserted(item)
		}
		if err := r.addItem(item); err != nil {
			return nil, err
		}
	}
}

func (r *reading) addItem(item *delta.Item) error {
	row, err := item.Row(&r.row)
	if err != nil {
		return err
	}
	if r.batch == nil {
		r.startBatch()
	}
	if r.layout.KeysAlone {
		row, err = item.Key, changelog.DecodeKey(r.fields, r.layout.Key, item.Key)
	} else {
		changelog.DecodeRow(r.fields, row)
	}
	if err != nil {
		return err
	}
	r.batch.Weights = append(r.batch.Weights, item.Weight)
	r.size += len(row)
	return r.flushIfFull()
}

func (r *reading) readSegments() (resume []byte, err error) {
	cursor := r.snapshot.view.Cursor(r.prefix())
	defer cursor.Close()
	for ok := r.stored && cursor.Seek(r.Resume, r.Until, false); ok; ok = cursor.Next() {
		if r.reachedLimit() {
			return slices.Clone(cursor.Key()), nil
		}
		if err := r.readSegment(cursor.Value()); err != nil {
			return nil, err
		}
	}
	if err := cursor.Err(); err != nil {
		return nil, err
	}
	first := sort.Search(len(r.segments), func(i int) bool { return bytes.Compare(r.segments[i].key, r.Resume) >= 0 })
	for _, s := range r.segments[first:] {
		if r.Until != nil && bytes.Compare(s.key, r.Until) >= 0 {
			break
		}
		if r.reachedLimit() {
			return s.key, nil
		}
		data, err := s.load(r.snapshot.spills)
		if err == nil {
			err = r.readSegment(data)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// readSegment passes a large segment on as it is, and gathers small ones.
func (r *reading) readSegment(data []byte) error {
	b, _, err := changelog.DecodeColumns(data, r.wants)
	if err != nil {
		return disk.Damaged("a segment of relation %d is damaged: %v", r.id, err)
	}
	r.conform(b)
	if r.batch == nil {
		r.batch = b
	} else {
		r.batch.AppendRange(b, 0, b.Len())
	}
	if r.size += len(data); r.batch.Len() >= changelog.BatchRows/2 {
		return r.flush()
	}
	return r.flushIfFull()
}

// conform gives a stored batch the wanted columns of the present layout.
func (r *reading) conform(b *changelog.Batch) {
	stored := b.Columns
	b.Columns = make([]*sql.Vector, len(r.layout.Types))
	for i, t := range r.layout.Types {
		switch {
		case !r.wants(i):
		case i < len(stored) && stored[i] != nil:
			b.Columns[i] = stored[i]
			b.Columns[i].Type = t
		default:
			b.Columns[i] = sql.NewVector(t, b.Len())
			for range b.Len() {
				b.Columns[i].AppendNull()
			}
		}
	}
}
