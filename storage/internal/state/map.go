package state

import (
	"bytes"
	"math/bits"

	"github.com/weirdb/weir/storage/internal/keysort"
)

// A Map is one worker's handle on a table from keys to values.
//
// It is a log of slabs under a hash index. The first change of a key after a
// cut copies its record to a dirty slab and later ones work in place, so a cut
// only has to set the dirty slabs aside. Eviction drops the oldest clean slab.
type Map struct {
	handle
	index index
	slabs []*slab  // by id; nil where free
	spare []uint32 // the free ids

	dirtySlabs, frozenSlabs, cleanSlabs []*slab // oldest first
	// loading is the clean slab that takes records read from disk.
	loading *slab
	// outgrown lists, by the logarithm of their size, dirty records to use again.
	outgrown [16][]slot

	// complete is set while every key is in memory, so that a miss needs no read.
	complete bool
	// read is set if Get has been called since the last checkpoint settled.
	read bool
	// misses counts the reads of the disk since the last Prefetch of many keys began.
	misses int
	wanted []keysort.Item // a buffer
	// warmed sums what indexed reads ahead, so that the compiler keeps the reads.
	warmed byte
	// sweptFloor is the floor when expired records were last looked for.
	sweptFloor []byte
	// stamps counts the steps that have noted a record since the last cut, and stampedStep is the last of them.
	stamps, stampedStep uint64
}

func newMap(t *table, p part) *Map {
	m := new(Map)
	m.complete = m.attach(t, p, m)
	m.account(m.index.fit(), 0, 0)
	return m
}

// Get returns key's value. The bytes belong to the table, must not be changed,
// and are valid until the next call on it.
func (m *Map) Get(key []byte) (value []byte, ok bool, err error) {
	if m.expired(key) {
		return nil, false, nil
	}
	m.read = true
	s, r, err := m.fetch(hashKey(key), key)
	if s == nil || !r.hasValue() {
		return nil, false, err
	}
	s.offset |= usedBit
	return r.value(), true, nil
}

// Stored visits what the last checkpoint holds, and none of the changes since.
// The bytes are valid only during the call.
func (m *Map) Stored(visit func(key, value []byte) error) error {
	c := m.table.state.base.view.Cursor(m.table.partPrefix(m.part))
	defer c.Close()
	for ok := c.Seek(nil, nil, false); ok; ok = c.Next() {
		if err := visit(c.Key(), c.Value()); err != nil {
			return err
		}
	}
	return c.Err()
}

// Put sets key's value to a copy of value.
func (m *Map) Put(key, value []byte) error {
	if m.expired(key) {
		return nil
	}
	if err := m.relieve(); err != nil {
		return err
	}
	hash := hashKey(key)
	s, r, err := m.fetch(hash, key)
	if err != nil {
		return err
	}
	if s != nil && r.hasValue() {
		m.grow(0, len(value)-r.valueLen())
	} else {
		m.grow(m.rowsPerKey(), len(key)+len(value))
	}
	m.store(hash, s, m.kindAfterWrite(s, r), m.noteRecord(key, s, r), key, value, nil)
	return nil
}

// Delete removes key, if it is there.
func (m *Map) Delete(key []byte) error {
	if m.expired(key) {
		return nil
	}
	if err := m.relieve(); err != nil {
		return err
	}
	hash := hashKey(key)
	s, r, err := m.fetch(hash, key)
	if s == nil || !r.hasValue() {
		return err
	}
	m.grow(-m.rowsPerKey(), -len(key)-r.valueLen())
	stamp := m.noteRecord(key, s, r)
	if r.kind() == born && m.slabs[s.slab].dirty && m.complete {
		m.retire(*s)
		m.index.remove(s)
	} else {
		m.store(hash, s, absent, stamp, key, nil, nil)
	}
	return nil
}

// Expire removes every key below bound, for good: later writes below it are
// ignored. All workers' handles must be given the same bound in the same step.
func (m *Map) Expire(bound []byte) { m.raiseFloor(bound) }

// create sets the value of a key that is known to have none, without a read.
func (m *Map) create(key, value []byte) error {
	if err := m.relieve(); err != nil {
		return err
	}
	hash := hashKey(key)
	s, r := m.find(hash, key)
	m.grow(0, len(key)+len(value))
	m.store(hash, s, m.kindAfterWrite(s, r), m.noteRecord(key, s, r), key, value, nil)
	return nil
}

// extend appends more to key's value, which starts empty, and returns as much
// of the value's length as is known. If blind is set it does not read the disk.
func (m *Map) extend(key, more []byte, blind bool) (int, error) {
	if err := m.relieve(); err != nil {
		return 0, err
	}
	hash := hashKey(key)
	s, r := m.find(hash, key)
	k := suffix
	// A suffix continues what checkpoints hold, and so neither a spill nor a frozen suffix.
	if m.complete || !blind || m.spill != nil || s != nil && (r.kind() != suffix || !m.slabs[s.slab].dirty) {
		var err error
		if s, r, err = m.load(hash, key, s, r); err != nil {
			return 0, err
		}
		k = m.kindAfterWrite(s, r)
	}
	if s == nil || r.kind() == absent {
		m.grow(0, len(key)+len(more))
		m.store(hash, s, k, m.noteRecord(key, s, r), key, more, nil)
		return len(more), nil
	}
	m.grow(0, len(more))
	length, stamp := r.valueLen()+len(more), m.noteAppend(key, s, r, len(more))
	if end := r.keyEnd() + length; end <= r.size() && m.slabs[s.slab].dirty {
		copy(r[end-len(more):], more)
		r.setValueLen(length)
	} else {
		m.store(hash, s, k, stamp, key, r.value(), more)
	}
	return length, nil
}

// rowsPerKey is zero where values hold many rows, which the bag counts.
func (m *Map) rowsPerKey() int {
	if m.part == mapPart {
		return 1
	}
	return 0
}

func (m *Map) record(s slot) record { return record(m.slabs[s.slab].data[s.at():]) }

// find returns key's slot and record, if they are in memory.
func (m *Map) find(hash uint32, key []byte) (*slot, record) {
	m.lookups++
	return m.search(hash, key)
}

// search is find that counts nothing, and so changes nothing.
func (m *Map) search(hash uint32, key []byte) (*slot, record) {
	slots, mask := m.index.slots, m.index.mask()
	for i := hash & mask; slots[i].hash != 0; i = (i + 1) & mask {
		if s := &slots[i]; s.hash == hash {
			if r := m.record(*s); bytes.Equal(r.key(), key) {
				return s, r
			}
		}
	}
	return nil, nil
}

// fetch returns the record that holds the whole truth about key, or none if
// the key is known to be absent.
func (m *Map) fetch(hash uint32, key []byte) (*slot, record, error) {
	s, r := m.find(hash, key)
	if m.complete {
		return s, r, nil
	}
	return m.load(hash, key, s, r)
}

// load completes what find returned from the disk.
func (m *Map) load(hash uint32, key []byte, s *slot, r record) (*slot, record, error) {
	if m.complete || s != nil && r.kind() != suffix {
		return s, r, nil
	}
	m.misses++
	value, ok, err := m.reader().Get(key)
	if err != nil {
		return nil, nil, err
	}
	if !ok {
		value = nil
	}
	if len(value) > maxSlabBytes {
		// The reader would hold the value's block until its next use.
		defer m.overlay.Close()
	}
	if s != nil {
		// Rewritten as dirty, since the disk does not show the suffix yet.
		m.store(hash, s, present, 0, key, value, r.value())
		return s, m.record(*s), nil
	}
	size := headerBytes + len(key) + len(value)
	if !m.loading.fits(size) {
		m.makeRoom()
	}
	k := absent
	if ok {
		k = present
	}
	s = m.add(m.placeClean(hash, k, key, value, size))
	return s, m.record(*s), nil
}

func (m *Map) kindAfterWrite(s *slot, r record) kind {
	if s == nil {
		return born
	}
	dirty := m.slabs[s.slab].dirty
	if dirty && r.kind() == born || !dirty && r.kind() == absent {
		return born
	}
	return present
}

// store makes a dirty record for key, whose slot is s if it has one.
func (m *Map) store(hash uint32, s *slot, k kind, stamp uint16, key, value, more []byte) {
	size := headerBytes + len(key) + len(value) + len(more)
	if s != nil && m.slabs[s.slab].dirty {
		if r := m.record(*s); size <= r.size() {
			m.count(*s, -1)
			r.write(k, stamp, key, value, more)
			m.count(*s, +1)
			return
		}
		// A value that has grown once tends to grow again.
		size = 1 << bits.Len(uint(size-1))
	}
	placed := m.placeDirty(size)
	placed.hash = hash
	m.record(placed).write(k, stamp, key, value, more)
	m.count(placed, +1)
	if s == nil {
		m.add(placed)
		return
	}
	m.retire(*s)
	*s = placed
}

func (m *Map) add(s slot) *slot {
	if m.index.full() {
		m.account(m.index.fit(), 0, 0)
	}
	return m.index.insert(s)
}

// count adds a record to its slab's tallies, or with sign -1 takes it out.
func (m *Map) count(s slot, sign int) {
	if r := m.record(s); r.hasValue() {
		m.slabs[s.slab].live += sign * r.size()
	} else if r.kind() == suffix {
		m.slabs[s.slab].suffixes = true
	}
}

// retire notes that the index is about to stop pointing at a record.
func (m *Map) retire(s slot) {
	m.count(s, -1)
	if !m.slabs[s.slab].dirty {
		return
	}
	r := m.record(s)
	r[0] = byte(dead)
	if class := sizeClass(r.size()); class < len(m.outgrown) {
		m.outgrown[class] = append(m.outgrown[class], slot{slab: s.slab, offset: uint32(s.at())})
	}
}

// sizeClass returns the logarithm of a power of two, and a huge number for any other size.
func sizeClass(size int) int {
	if size&(size-1) != 0 {
		return bits.UintSize
	}
	return bits.TrailingZeros(uint(size))
}
