package state

import (
	"iter"

	"github.com/weirdb/weir/storage/internal/keysort"
)

// fewMisses is the number of reads below which their order does not matter.
const fewMisses = 32

const (
	// warmSlots is the size of an index from which it and its records outgrow the processor's own cache.
	warmSlots = 1 << 13
	// warmKeys is how many keys Warm and indexed take through each of their stages at once.
	warmKeys = 256
	// warmBytes is how much of a record Warm reads ahead.
	warmBytes = 128
)

// Warm brings into the processor's cache what n keys will need. Lookups in turn
// would each wait twice for memory; these reads do not depend on each other, and overlap.
func (m *Map) Warm(n int, key func(i int) []byte) {
	for from := 0; from < n && len(m.index.slots) >= warmSlots; from += warmKeys {
		m.warm(from, min(from+warmKeys, n), key)
	}
}

// warm is Warm for at most warmKeys keys. It changes nothing. Its result only makes the compiler keep the reads.
//
//go:noinline
func (m *Map) warm(from, to int, key func(i int) []byte) (sum byte) {
	slots, mask := m.index.slots, m.index.mask()
	var (
		hashes [warmKeys]uint32
		found  [warmKeys]slot
	)
	part, hits := hashes[:to-from], 0
	for i := range part {
		part[i] = hashKey(key(from + i))
	}
	for i, hash := range part {
		found[i] = slots[hash&mask]
	}
	for i, hash := range part {
		s := found[i]
		for at := hash + 1; s.hash != hash && s.hash != 0; at++ {
			s = slots[at&mask]
		}
		found[hits] = s
		if s.hash != 0 {
			hits++
		}
	}
	for _, s := range found[:hits] {
		sum += m.slabs[s.slab].data[s.at()]
	}
	for _, s := range found[:hits] {
		r := m.record(s)
		last := min(r.size(), warmBytes) - 1
		sum += r[last/2] + r[last]
	}
	return sum
}

// indexed yields the records of a slab that the index points at, with their slots, which the caller may change or remove.
// Like Warm, it first reads the slots of many records at once.
func (m *Map) indexed(s *slab) iter.Seq2[*slot, record] {
	return func(yield func(*slot, record) bool) {
		var buffer [warmKeys]slot
		for offset, end := 0, len(s.data); offset < end; {
			wanted := buffer[:0]
			for offset < end && len(wanted) < warmKeys {
				r := record(s.data[offset:])
				if r.kind() != dead {
					wanted = append(wanted, slot{hash: hashKey(r.key()), slab: s.id, offset: uint32(offset)})
				}
				offset += r.size()
			}
			slots, mask := m.index.slots, m.index.mask()
			for _, w := range wanted {
				m.warmed += byte(slots[w.hash&mask].hash)
			}
			for _, w := range wanted {
				if at := m.index.locate(w.hash, w.slab, w.at()); at != nil && !yield(at, m.record(w)) {
					return
				}
			}
		}
	}
}

// Prefetch is Warm and Load for a batch of keys that are about to be read.
func (m *Map) Prefetch(n int, key func(i int) []byte) error {
	m.Warm(n, key)
	return m.Load(n, key)
}

// Load brings into memory n keys that are about to be read. It goes to the disk in their
// order, so that neighbours share the work of finding a file and reading a
// block. It does nothing unless reads have been missing the cache.
func (m *Map) Load(n int, key func(i int) []byte) error {
	if n < fewMisses {
		return nil // The count of misses is kept for a call that can use it.
	}
	missing := m.misses >= fewMisses
	m.misses = 0
	if !missing {
		return nil
	}
	m.wanted = m.wanted[:0]
	for i := range n {
		k := key(i)
		if s, _ := m.find(hashKey(k), k); s == nil && !m.expired(k) {
			m.wanted = append(m.wanted, keysort.Item{Ref: uint64(i)})
		}
	}
	keysort.Sort(m.wanted, func(i uint64) []byte { return key(int(i)) })
	// Loading much more would evict the first keys before they are read.
	room := m.pool.CacheBytes / 16
	for _, item := range m.wanted {
		if room <= 0 {
			break
		}
		k := key(int(item.Ref))
		_, r, err := m.fetch(hashKey(k), k)
		if err != nil {
			return err
		}
		room -= int64(r.size())
	}
	return nil
}

// Prefetch is a Map's, for keys whose rows are about to be read.
func (b *Bag) Prefetch(n int, key func(i int) []byte) error { return b.heads.Prefetch(n, key) }

// Warm is a Map's, for keys that are about to gain rows.
func (b *Bag) Warm(n int, key func(i int) []byte) { b.heads.Warm(n, key) }
