package storage

import (
	"bytes"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/columns"
	"github.com/weirdb/weir/storage/internal/delta"
)

const (
	// minStretchRows keeps the ends of scans, and of gaps, from leaving many small stretches in the cache.
	minStretchRows = changelog.BatchRows / 8
	// partStretches is the number of cached stretches that Split puts in one part.
	partStretches = 16
)

// caches reports whether a scan goes through the cache of columns. Its first slice never does, and so no short scan does.
func (v *version) caches(scan *Scan) bool {
	return scan.Cache && len(scan.Resume) > 0 && scan.Prefixes == nil && v.stored && len(v.spills) == 0 && v.cached.Enabled()
}

// Cached reports whether the cache has the given columns for most of a relation's rows.
func (s *Snapshot) Cached(id changelog.RelationID, wanted []bool) bool {
	v, err := s.version(id)
	if err != nil || !v.cached.Enabled() || len(v.spills) > 0 {
		return false
	}
	for column, wants := range wanted {
		if wants && v.cached.Rows(column) <= v.rows/2 {
			return false
		}
	}
	return true
}

// readCached makes an ascending scan, a batch at a time. It copies those that the cache has and
// that have not changed since the checkpoint. It reads the others, and offers the cache what it may keep.
func (r *reading) readCached() (resume []byte, err error) {
	cursors := r.snapshot.cursors(r.version)
	defer closeAll(cursors)
	position, hi := r.unread()
	for position != nil && below(position, hi) {
		if r.reachedLimit() {
			return position, nil
		}
		rows, end := r.cached.At(position)
		if below(hi, end) {
			rows, end = changelog.Batch{}, hi
		}
		if r.covers(&rows) && !r.changedIn(position, end) {
			r.startBatch()
			r.batch.AppendRange(&rows, 0, rows.Len())
			r.size = r.batch.Size()
		} else {
			end, err = r.readStretch(r.items(cursors, position, end), position, end)
			if err != nil {
				return nil, err
			}
		}
		if err := r.flush(); err != nil {
			return nil, err
		}
		position = end
	}
	return nil, nil
}

// below compares two upper bounds, of which nil is the greatest.
func below(a, b []byte) bool { return a != nil && (b == nil || bytes.Compare(a, b) < 0) }

// covers reports whether the cache has given rows, with every column that is wanted.
func (r *reading) covers(rows *changelog.Batch) bool {
	for i, column := range rows.Columns {
		if column == nil && r.wants(i) {
			return false
		}
	}
	return rows.Len() > 0
}

// changedIn reports whether a run has any item in [lo, hi).
func (v *version) changedIn(lo, hi []byte) bool {
	for _, run := range v.runs {
		if below(run.FirstFrom(lo), hi) {
			return true
		}
	}
	return false
}

// readStretch makes the first batch of the items in [lo, hi) the reading's own, and returns where it ends.
func (r *reading) readStretch(items delta.Source, lo, hi []byte) (end []byte, err error) {
	one := reading{version: r.version, Scan: Scan{Columns: r.Columns, Limit: changelog.BatchRows, Reuse: r.Reuse}}
	one.yield = func(b *changelog.Batch) error {
		r.batch = b
		return nil
	}
	end, err = one.addItems(items)
	if err == nil {
		err = one.flush()
	}
	if err != nil {
		return nil, err
	}
	r.Reuse, r.size = one.Reuse, one.givenBytes
	full := end != nil
	if !full {
		end = hi
	}
	if (full || one.given >= minStretchRows) && !r.changedIn(lo, end) {
		r.cached.Add(lo, end, r.batch, r.rows)
	}
	return end, nil
}

// splitCached is Split where the next part lies in the cache. It reports whether that is so.
func (v *version) splitCached(lo, hi []byte) (middle []byte, ok bool) {
	for range partStretches {
		rows, end := v.cached.At(lo)
		if rows.Len() == 0 {
			return nil, false
		}
		if !below(end, hi) {
			return nil, true
		}
		lo = end
	}
	return lo, true
}

// nextGeneration returns what the cache may keep of a version's stored rows once its changes have joined them.
func (v *version) nextGeneration(from columns.Generation) columns.Generation {
	if len(v.spills) > 0 {
		return from.Forget()
	}
	changes := make([]columns.Changes, len(v.runs))
	for i, run := range v.runs {
		changes[i] = run.FirstFrom
	}
	return from.Next(changes)
}
