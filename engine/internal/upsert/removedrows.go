package upsert

// removedRows remembers, in memory, the rows and message keys that a table's change feed has lately deleted and may
// yet refer to. An update that is repeated after its row has gone takes its unchanged values from the removed row.
type removedRows struct {
	// byName holds the last removal under each primary key or message key.
	byName map[string]*removal
	// oldest lists all that is remembered, in order, and bytes is its size.
	oldest []*removal
	bytes  int
}

// A removal is one delete. Its row is nil if there was none to remove.
type removal struct {
	name   string
	change uint64
	row    []byte
	// lsn is the delete's position in PostgreSQL's log, or zero.
	lsn uint64
}

const maxRemovedBytes = 16 << 20

func (r *removal) size() int { return 160 + len(r.name) + len(r.row) }

// add remembers a removal, and forgets the oldest to make room.
func (m *removedRows) add(r *removal) {
	if m.byName == nil {
		m.byName = map[string]*removal{}
	}
	m.byName[r.name] = r
	m.oldest, m.bytes = append(m.oldest, r), m.bytes+r.size()
	for m.bytes > maxRemovedBytes && len(m.oldest) > 1 {
		gone := m.oldest[0]
		m.oldest[0], m.oldest, m.bytes = nil, m.oldest[1:], m.bytes-gone.size()
		if m.byName[gone.name] == gone {
			delete(m.byName, gone.name)
		}
	}
}
