package storage

import (
	"bytes"
	"sync"

	"github.com/weirdb/weir/storage/internal/delta"
	"github.com/weirdb/weir/storage/internal/state"
)

// A mirror keeps some of a relation's rows by their unique keys, in the cache of operator state: those that were
// lately written or looked up. It has them as of one generation of the relation, and serves only the finders of that.
type mirror struct {
	// mu is the store's, which it also holds while the cache evicts.
	mu    *sync.RWMutex
	state *state.State
	// rows is nil until some key is looked up.
	rows       *state.Mirror
	generation uint64
	// pending is a buffer.
	pending []keyedRow
}

// A keyedRow is a key and its encoded row, if it has one.
type keyedRow struct {
	key, row []byte
	present  bool
}

// mirroredKeys is the number of keys that are read or written together.
const mirroredKeys = 256

// open begins to keep rows.
func (m *mirror) open(generation uint64) {
	m.mu.RLock()
	needless := m.rows != nil || m.generation != generation
	m.mu.RUnlock()
	if needless {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.generation == generation {
		m.rows = m.state.Mirror()
	}
}

// close forgets all rows, and returns the next generation.
func (m *mirror) close() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rows != nil {
		m.rows.Close()
	}
	m.rows = nil
	m.generation++
	return m.generation
}

// follow takes in all changes since the present generation, and returns the next.
func (m *mirror) follow(runs []*delta.Run) uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.generation++
	if m.rows == nil {
		return m.generation
	}
	changes := delta.Sum(delta.Ranges(runs, nil, nil))
	pending := m.pending[:0]
	// Runs in memory need no buffer, and cannot fail.
	for item, _ := changes.Next(); item != nil; item, _ = changes.Next() {
		if len(pending) == 0 || !bytes.Equal(pending[len(pending)-1].key, item.Key) {
			if len(pending) == mirroredKeys {
				m.write(pending)
				pending = pending[:0]
			}
			pending = append(pending, keyedRow{key: item.Key})
		}
		if item.Weight > 0 {
			row, _ := item.Row(nil)
			pending[len(pending)-1] = keyedRow{key: item.Key, row: row, present: true}
		}
	}
	m.write(pending)
	m.pending = pending
	return m.generation
}

// fill keeps rows that have been read from a version.
func (m *mirror) fill(v *version, rows []keyedRow) {
	if len(rows) == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rows != nil && m.generation == v.generation {
		m.write(rows)
	}
}

// write sets some keys' rows, and then clears the list so that it keeps no run alive.
func (m *mirror) write(rows []keyedRow) {
	if len(rows) > 1 {
		m.rows.Warm(len(rows), func(i int) []byte { return rows[i].key })
	}
	for _, r := range rows {
		if r.present && !delta.IsLong(r.row) {
			m.rows.Set(r.key, r.row)
		} else {
			m.rows.Delete(r.key)
		}
	}
	clear(rows)
}

// A rowPlace says where a row lies in a buffer.
type rowPlace struct{ start, end int32 }

var nowhere = rowPlace{start: -1}

// read copies the rows of some keys in a version to the end of data, and sets each one's place, which is nowhere
// if the mirror lacks it. It reports whether the mirror has every row, so that such a key has none.
func (m *mirror) read(v *version, key func(i int) []byte, places []rowPlace, data []byte) (_ []byte, whole bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	usable := m.rows != nil && m.generation == v.generation
	if usable && len(places) > 1 {
		m.rows.Warm(len(places), key)
	}
	var last []byte
	for i := range places {
		places[i] = nowhere
		if !usable {
			continue
		}
		// The rows that refer to one key often come together, as do the two halves of an update.
		next := key(i)
		if i > 0 && bytes.Equal(next, last) {
			places[i] = places[i-1]
		} else if row, ok := m.rows.Get(next); ok {
			places[i] = rowPlace{int32(len(data)), int32(len(data) + len(row))}
			data = append(data, row...)
		}
		last = next
	}
	return data, usable && int64(m.rows.Len()) == v.rows
}
