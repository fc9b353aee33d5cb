package storage

import (
	"bytes"

	"github.com/weirdb/weir/storage/internal/delta"
	"github.com/weirdb/weir/storage/internal/state"
)

// A mirror keeps a relation's lately written rows by their unique keys, in the cache of operator state.
// It always agrees with the relation's published version, since publishing writes through it.
type mirror struct {
	state *state.State
	// rows is nil until some key is looked up.
	rows *state.Mirror
	// pending is a buffer.
	pending []keyedRow
}

// open returns the rows, and begins to keep them. empty says that the relation has none.
func (m *mirror) open(empty bool) *state.Mirror {
	if m.rows == nil {
		m.rows = m.state.Mirror(empty)
	}
	return m.rows
}

// close forgets all rows, as is needed if a change does not pass through follow.
func (m *mirror) close() {
	if m.rows != nil {
		m.rows.Close()
		m.rows = nil
	}
}

// A keyedRow is what a key has become.
type keyedRow struct {
	key, row []byte
	present  bool
}

// followedKeys is the number of keys whose memory is fetched together.
const followedKeys = 256

// follow takes in all changes since the last published version.
func (m *mirror) follow(runs []*delta.Run) {
	if m.rows == nil {
		return
	}
	changes := delta.Sum(delta.Ranges(runs, nil, nil))
	pending := m.pending[:0]
	// Runs in memory need no buffer, and cannot fail.
	for item, _ := changes.Next(); item != nil; item, _ = changes.Next() {
		if len(pending) == 0 || !bytes.Equal(pending[len(pending)-1].key, item.Key) {
			if len(pending) == followedKeys {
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
}

// write sets some keys' rows, and then clears the list so that it keeps no run alive.
func (m *mirror) write(changed []keyedRow) {
	if len(changed) > 1 {
		m.rows.Warm(len(changed), func(i int) []byte { return changed[i].key })
	}
	for _, c := range changed {
		switch {
		case !c.present:
			m.rows.Delete(c.key)
		case delta.IsLong(c.row):
			m.rows.Forget(c.key)
		default:
			m.rows.Set(c.key, c.row)
		}
	}
	clear(changed)
}
