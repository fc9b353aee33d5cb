package state

import (
	"math"
	"slices"
)

// A Mirror keeps copies of values that are stored elsewhere, within the memory of the pool's cache.
// It reads and writes no disk, so its owner must tell it of every change.
//
// Any number of goroutines may call Len, Warm and Get at once, while none changes the mirror or has the pool evict.
type Mirror struct {
	m *Map
	// next is the last slab in which garbage was looked for.
	next int
}

// garbageSample is how many slabs are looked at for garbage before a new one is taken.
const garbageSample = 16

// mirrorTable is the table that holds a mirror.
const mirrorTable TableID = math.MaxUint64

// mirrorWeight is how many times its size a mirror counts for when the pool evicts. A key that
// is missing from a mirror is read together with many others, which an operator cannot always do.
const mirrorWeight = 4

// Mirror returns the state's mirror.
func (s *State) Mirror() *Mirror {
	return open(s, mirrorTable, 0, func(t *table) *Mirror {
		m := newMap(t, mapPart)
		m.mirrors = true
		return &Mirror{m: m}
	})
}

// Len returns the number of keys that the mirror has.
func (c *Mirror) Len() int { return c.m.index.count }

// Close frees the mirror, which must not be used again.
func (c *Mirror) Close() {
	s := c.m.table.state
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	c.m.table.release()
	delete(s.tables, mirrorTable)
}

// Get returns a key's value, if the mirror has it. That is valid until the mirror is next changed.
func (c *Mirror) Get(key []byte) (value []byte, ok bool) {
	s, r := c.m.search(hashKey(key), key)
	if s == nil {
		return nil, false
	}
	return r.value(), true
}

// Warm is a Map's, for keys that are about to be read or changed.
func (c *Mirror) Warm(n int, key func(i int) []byte) { c.m.Warm(n, key) }

// Set notes a key's new value.
func (c *Mirror) Set(key, value []byte) {
	m, hash := c.m, hashKey(key)
	size := headerBytes + len(key) + len(value)
	s, r := m.search(hash, key)
	if s != nil && size <= r.size() {
		r.write(present, 0, key, value, nil)
		s.offset |= usedBit
		return
	}
	if s != nil {
		c.remove(s)
		size += len(value) / 8 // A value that has grown once tends to grow again.
	}
	if !m.loading.fits(size) {
		c.shedGarbage()
		m.makeRoom()
	}
	m.add(m.placeClean(hash, present, key, value, size))
}

// Delete forgets a key.
func (c *Mirror) Delete(key []byte) {
	if s, _ := c.m.search(hashKey(key), key); s != nil {
		c.remove(s)
	}
}

func (c *Mirror) remove(s *slot) {
	c.m.count(*s, -1)
	c.m.record(*s)[0] = byte(dead)
	c.m.index.remove(s)
}

// shedGarbage frees some slabs that are mostly garbage. It precedes each new slab, so garbage cannot pile up.
func (c *Mirror) shedGarbage() {
	m := c.m
	for i := 0; i < min(len(m.cleanSlabs), garbageSample); i++ {
		c.next = (c.next + 1) % len(m.cleanSlabs)
		if s := m.cleanSlabs[c.next]; s != m.loading && s.live < cap(s.data)/2 {
			m.cleanSlabs = slices.Delete(m.cleanSlabs, c.next, c.next+1)
			m.sweep(s, true)
		}
	}
}
