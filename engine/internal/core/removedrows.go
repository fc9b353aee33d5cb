package core

// removedRows remembers, in memory, the rows that a table's change feed has lately deleted and may yet refer to.
// The create that ends a change of key takes its unchanged values from the row that the delete removed, and so
// does an update that is repeated after its row has gone.
type removedRows struct {
	// byName holds the last removal under each primary key or message key.
	byName map[string]*removal
	// halves holds, for each change of key, the halves that have not met their other one. They are of one kind.
	halves map[uint64][]*removal
	// oldest lists all that is remembered, in order, and bytes is its size.
	oldest []*removal
	bytes  int
}

// A removal is one delete. Its row is nil if there was none to remove.
type removal struct {
	name   string
	change uint64
	row    []byte
	// awaited says that the delete is still to come, and that its create did not need it.
	awaited bool
}

const maxRemovedBytes = 16 << 20

func (r *removal) size() int { return 160 + len(r.name) + len(r.row) }

// add remembers a removal, and forgets the oldest to make room. Either of its name and change may be zero.
func (m *removedRows) add(r *removal) {
	if m.byName == nil {
		m.byName, m.halves = map[string]*removal{}, map[uint64][]*removal{}
	}
	if r.name != "" {
		m.byName[r.name] = r
	}
	if others := m.halves[r.change]; len(others) > 0 && others[0].awaited != r.awaited {
		m.dropHalf(r.change)
	} else if r.change != 0 {
		m.halves[r.change] = append(others, r)
	}
	m.oldest, m.bytes = append(m.oldest, r), m.bytes+r.size()
	for m.bytes > maxRemovedBytes && len(m.oldest) > 1 {
		gone := m.oldest[0]
		m.oldest[0], m.oldest, m.bytes = nil, m.oldest[1:], m.bytes-gone.size()
		if m.byName[gone.name] == gone {
			delete(m.byName, gone.name)
		}
		if halves := m.halves[gone.change]; len(halves) > 0 && halves[0] == gone {
			m.dropHalf(gone.change)
		}
	}
}

func (m *removedRows) dropHalf(change uint64) {
	if rest := m.halves[change][1:]; len(rest) > 0 {
		m.halves[change] = rest
	} else {
		delete(m.halves, change)
	}
}

// firstHalf returns the delete that began a change of key, or nil if it has not come.
func (m *removedRows) firstHalf(change uint64) *removal {
	if halves := m.halves[change]; len(halves) > 0 && !halves[0].awaited {
		return halves[0]
	}
	return nil
}

// endChange notes that the create of a change of key has been applied.
func (m *removedRows) endChange(change uint64) {
	if m.firstHalf(change) != nil {
		m.dropHalf(change)
	} else if change != 0 {
		m.add(&removal{change: change, awaited: true})
	}
}
