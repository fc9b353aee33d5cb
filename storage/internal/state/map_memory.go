package state

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/storage/internal/disk"
	"github.com/weirdb/weir/storage/internal/keysort"
)

// newSlab returns an empty slab of at least size bytes. Slabs grow with the
// memory held, so that a small table stays small.
func (m *Map) newSlab(size int, dirty bool) *slab {
	if size > maxSlabBytes {
		m.pool.noteWide(size)
	}
	held := m.cleanBytes() / 8
	if dirty {
		held = m.dirty / 2
	}
	size = max(size, int(min(max(held, minSlabBytes), maxSlabBytes)))
	s := &slab{data: make([]byte, 0, size), dirty: dirty}
	if last := len(m.spare) - 1; last >= 0 {
		s.id, m.spare = m.spare[last], m.spare[:last]
		m.slabs[s.id] = s
	} else {
		s.id = uint32(len(m.slabs))
		m.slabs = append(m.slabs, s)
	}
	if dirty {
		m.dirtySlabs = append(m.dirtySlabs, s)
		m.account(int64(size), int64(size), 0)
	} else {
		m.cleanSlabs = append(m.cleanSlabs, s)
		m.account(int64(size), 0, 0)
	}
	return s
}

func (m *Map) placeDirty(size int) slot {
	if class := sizeClass(size); class < len(m.outgrown) && len(m.outgrown[class]) > 0 {
		list := m.outgrown[class]
		m.outgrown[class] = list[:len(list)-1]
		m.slabs[list[len(list)-1].slab].expiredTo = 0
		return list[len(list)-1]
	}
	var s *slab
	if n := len(m.dirtySlabs); n > 0 {
		s = m.dirtySlabs[n-1]
	}
	offset, ok := s.allocate(size)
	if !ok {
		s = m.newSlab(size, true)
		offset, _ = s.allocate(size)
	}
	return slot{slab: s.id, offset: uint32(offset)}
}

// placeClean makes a clean record of the given size.
func (m *Map) placeClean(hash uint32, k kind, key, value []byte, size int) slot {
	offset, ok := m.loading.allocate(size)
	if !ok {
		m.loading = m.newSlab(size, false)
		offset, _ = m.loading.allocate(size)
	}
	placed := slot{hash: hash, slab: m.loading.id, offset: uint32(offset)}
	m.record(placed).write(k, 0, key, value, nil)
	m.count(placed, +1)
	return placed
}

// sweep frees a clean or expired slab, which the caller has taken off the list. Values
// that have not expired move to a new slab: all if keepAll is set, and
// otherwise those that were used.
func (m *Map) sweep(s *slab, keepAll bool) {
	if s == m.loading {
		m.loading = nil
	}
	for at, r := range m.indexed(s) {
		switch {
		case !r.hasValue() || m.expired(r.key()):
			m.index.remove(at)
		// A second chance is a copy, which for a wide record costs as much as reading it again.
		case keepAll || at.offset&usedBit != 0 && r.size() <= maxSlabBytes:
			*at = m.placeClean(at.hash, present, r.key(), r.value(), r.keyEnd()+r.valueLen())
		default:
			m.index.remove(at)
			m.complete = false
		}
	}
	m.slabs[s.id] = nil
	m.spare = append(m.spare, s.id)
	m.account(-int64(cap(s.data)), 0, 0)
	if m.index.sparse() {
		m.account(m.index.fit(), 0, 0)
	}
}

// whollyExpired reports whether a slab has only dead and expired records. It reads each of those once.
func (m *Map) whollyExpired(s *slab) bool {
	for s.expiredTo < len(s.data) {
		r := record(s.data[s.expiredTo:])
		if r.kind() != dead && !m.expired(r.key()) {
			return false
		}
		s.expiredTo += r.size()
	}
	return true
}

// shedExpired frees the slabs that have wholly expired: the oldest clean ones, and the dirty, which no checkpoint would write.
// So state that lives for less than a checkpoint's interval takes only the memory of its live keys.
func (m *Map) shedExpired() {
	for len(m.cleanSlabs) > 0 && m.whollyExpired(m.cleanSlabs[0]) {
		m.sweepOldest()
	}
	before := len(m.dirtySlabs)
	m.dirtySlabs = slices.DeleteFunc(m.dirtySlabs, func(s *slab) bool {
		if !m.whollyExpired(s) {
			return false
		}
		m.account(0, -int64(cap(s.data)), 0)
		m.sweep(s, false)
		return true
	})
	for class := 0; class < len(m.outgrown) && len(m.dirtySlabs) < before; class++ {
		m.outgrown[class] = slices.DeleteFunc(m.outgrown[class], func(s slot) bool { return m.slabs[s.slab] == nil })
	}
}

func (m *Map) evict(bytes int64) {
	for target := m.total - bytes; m.total > target && len(m.cleanSlabs) > 0; {
		m.sweepOldest()
	}
}

func (m *Map) sweepOldest() {
	oldest := m.cleanSlabs[0]
	m.cleanSlabs[0] = nil
	m.cleanSlabs = m.cleanSlabs[1:]
	m.sweep(oldest, false)
}

func (m *Map) changes(floor []byte) func() disk.Stream {
	slabs := m.dirtySlabs
	return func() disk.Stream { return sortRecords(slabs, floor) }
}

// seal ends the changing of the dirty slabs and returns them.
func (m *Map) seal() []*slab {
	slabs := m.dirtySlabs
	m.dirtySlabs, m.stamps, m.stampedStep = nil, 0, 0
	clear(m.outgrown[:])
	for _, s := range slabs {
		s.dirty = false
	}
	return slabs
}

func (m *Map) freeze() { m.frozenSlabs = m.seal() }

func (m *Map) spilled() { m.cleanSlabs = append(m.cleanSlabs, m.seal()...) }

// relieve spills if too much is dirty. A spill holds whole values only.
func (m *Map) relieve() error {
	if spill, err := m.prepareWrite(); !spill {
		return err
	}
	for _, slab := range m.dirtySlabs {
		if !slab.suffixes {
			continue
		}
		for _, r := range slab.records() {
			if r.kind() == suffix {
				if _, _, err := m.fetch(hashKey(r.key()), r.key()); err != nil {
					return err
				}
			}
		}
	}
	return m.spillChanges()
}

// settle also frees the slabs that are mostly garbage.
func (m *Map) settle() {
	if len(m.frozenSlabs) == 0 && bytes.Equal(m.floor, m.sweptFloor) {
		return
	}
	m.sweptFloor = m.floor
	if m.part == bagSegmentPart && !m.read {
		// Nothing reads these rows, and memory that is used again costs far less than fresh pages.
		for _, s := range m.frozenSlabs {
			m.sweep(s, false)
		}
		m.frozenSlabs = nil
	}
	m.read = false
	slabs := slices.Concat(m.cleanSlabs, m.frozenSlabs)
	m.cleanSlabs, m.frozenSlabs = nil, nil
	var garbage []*slab
	// Keys start with their time, so the expired ones are in the oldest slabs.
	expiring := m.floor != nil
	for _, s := range slabs {
		stale := s.suffixes || s != m.loading && s.live < cap(s.data)/2
		if !stale && expiring {
			expiring = m.mostlyExpired(s)
			stale = expiring
		}
		if stale {
			garbage = append(garbage, s)
		} else {
			m.cleanSlabs = append(m.cleanSlabs, s)
		}
	}
	if slices.Contains(garbage, m.loading) {
		m.loading = nil
	}
	for _, s := range garbage {
		m.sweep(s, true)
	}
}

func (m *Map) mostlyExpired(s *slab) bool {
	expired := 0
	for _, r := range s.records() {
		if m.expired(r.key()) {
			expired += r.size()
		}
	}
	return expired > len(s.data)/4
}

// sortedRecords streams the records of frozen slabs in order of key.
type sortedRecords struct {
	slabs  []*slab
	items  []keysort.Item
	change disk.Change
}

func sortRecords(slabs []*slab, floor []byte) *sortedRecords {
	s := &sortedRecords{slabs: slabs}
	for i, slab := range slabs {
		for offset, r := range slab.records() {
			if r.kind() != dead && bytes.Compare(r.key(), floor) >= 0 {
				s.items = append(s.items, keysort.Item{Ref: uint64(i)<<32 | uint64(offset)})
			}
		}
	}
	keysort.Sort(s.items, func(ref uint64) []byte { return s.record(ref).key() })
	return s
}

func (s *sortedRecords) record(ref uint64) record { return s.slabs[ref>>32].data[uint32(ref):] }

func (s *sortedRecords) Next() (*disk.Change, error) {
	if len(s.items) == 0 {
		return nil, nil
	}
	r := s.record(s.items[0].Ref)
	s.items = s.items[1:]
	s.change = disk.Change{Key: r.key(), Value: r.value()}
	if r.kind() == absent {
		s.change.Op = disk.Delete
	} else if r.kind() == suffix {
		s.change.Op = disk.Append
	}
	return &s.change, nil
}
