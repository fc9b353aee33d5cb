package state

import (
	"encoding/binary"
	"math"
)

// A map's undo note holds a key's earlier record, with its kind as the action. The kind dead says that memory
// had no record. The action shorten takes some bytes off the end of the value, which spares an append a copy.
const shorten = 0xff

// stamp returns the number that marks the records whose earlier form the present step has noted, or zero.
// The numbers start again at each cut, which leaves no record dirty. If they run out, every change is noted.
func (m *Map) stamp() uint16 {
	if m.stampedStep != m.undo.step {
		m.stampedStep = m.undo.step
		m.stamps++
	}
	if m.stamps > math.MaxUint16 {
		return 0
	}
	return uint16(m.stamps)
}

// noted reports whether undoing the step restores a record already.
func (m *Map) noted(s *slot, r record) bool {
	return s != nil && m.slabs[s.slab].dirty && r.stamp() != 0 && r.stamp() == m.stamp()
}

// noteRecord comes before a key's record is replaced. It returns the stamp for the new one.
func (m *Map) noteRecord(key []byte, s *slot, r record) uint16 {
	switch {
	case !m.undoable():
		return 0
	case s == nil:
		m.noteUndo(byte(dead), key, nil)
	case m.noted(s, r):
	case r.kind() == born && !m.slabs[s.slab].dirty:
		m.noteUndo(byte(present), key, r.value())
	default:
		m.noteUndo(byte(r.kind()), key, r.value())
	}
	return m.stamp()
}

// noteAppend comes before a key's value gains n bytes. It returns the stamp for the longer record.
func (m *Map) noteAppend(key []byte, s *slot, r record, n int) uint16 {
	if !m.undoable() {
		return 0
	}
	if m.noted(s, r) {
		return m.stamp()
	}
	var count [4]byte
	binary.LittleEndian.PutUint32(count[:], uint32(n))
	m.noteUndo(shorten, key, count[:])
	return 0
}

func (m *Map) revert(action byte, key, value []byte) error {
	hash := hashKey(key)
	s, r := m.find(hash, key)
	switch {
	case action == shorten:
		r.setValueLen(r.valueLen() - int(binary.LittleEndian.Uint32(value)))
	case kind(action) != dead:
		m.store(hash, s, kind(action), 0, key, value, nil)
	case s != nil:
		m.retire(*s)
		m.index.remove(s)
	}
	return nil
}
