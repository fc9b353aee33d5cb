package state

import (
	"bytes"
	"encoding/binary"
)

const (
	// A page splits when it has more entries, or more bytes, than these.
	pageEntries = 48
	pageBytes   = 4 << 10
	// pageOverhead stands for a page's struct and its place in the directory, and
	// for half of a hole.
	pageOverhead = 320
)

// An entry is a key and its value inside a page:
//
//	mark (1) | key length (4) | value length (4) | key | value
type entry []byte

const entryHeader = 9

// A mark says how an entry has changed since the last cut.
type mark byte

const (
	unchanged mark = iota
	updated
	inserted
)

func (e entry) mark() mark  { return mark(e[0]) }
func (e entry) keyEnd() int { return entryHeader + int(binary.LittleEndian.Uint32(e[1:])) }
func (e entry) size() int   { return e.keyEnd() + int(binary.LittleEndian.Uint32(e[5:])) }

func (e entry) key() []byte {
	end := e.keyEnd()
	return e[entryHeader:end:end]
}

func (e entry) value() []byte {
	end := e.size()
	return e[e.keyEnd():end:end]
}

// entries is a sorted list. A key in data is never overwritten, so a cursor
// may keep one for as long as it likes.
type entries struct {
	data    []byte
	offsets []uint32
}

func (l *entries) at(i int) entry { return l.data[l.offsets[i]:] }

// search returns the position of the first entry not below key, and whether it is key.
func (l *entries) search(key []byte) (int, bool) {
	lo, hi := 0, len(l.offsets)
	for lo < hi {
		mid := int(uint(lo+hi) >> 1)
		switch order := bytes.Compare(l.at(mid).key(), key); {
		case order == 0:
			return mid, true
		case order < 0:
			lo = mid + 1
		default:
			hi = mid
		}
	}
	return lo, false
}

// write appends an entry to data and returns its offset.
func (l *entries) write(m mark, key, value []byte) uint32 {
	offset := uint32(len(l.data))
	l.data = append(l.data, byte(m))
	l.data = binary.LittleEndian.AppendUint32(l.data, uint32(len(key)))
	l.data = binary.LittleEndian.AppendUint32(l.data, uint32(len(value)))
	l.data = append(append(l.data, key...), value...)
	return offset
}

// copyRange returns entries from up to to in new memory, with room for at least extra bytes.
func (l *entries) copyRange(from, to, extra int) entries {
	size := 0
	for i := from; i < to; i++ {
		size += l.at(i).size()
	}
	count := to - from
	c := entries{data: make([]byte, 0, size+extra), offsets: make([]uint32, count, count+count/2+1)}
	for i := range c.offsets {
		e := l.at(from + i)
		c.offsets[i] = uint32(len(c.data))
		c.data = append(c.data, e[:e.size()]...)
	}
	return c
}

// A page stands for the keys from lo up to the next page's. It either holds
// all of them or is a hole, which holds none and must be read from disk.
//
// Invariant: a page whose range has a change that the disk does not show, a
// deletion too, is dirty or pinned.
type page struct {
	entries
	lo         []byte
	prev, next *page
	// older and newer link the pages that may be evicted, in a ring.
	older, newer *page
	// pinnedUntil is the checkpoint that holds the page's last frozen change.
	pinnedUntil uint64
	// charged is the memory that the page was last accounted with.
	charged int64
	hole    bool
	dirty   bool
	// shared is set while the entries, marks included, belong to a past cut.
	shared bool
	// used gives the page a second chance against eviction.
	used bool
}

// hi returns the page's upper bound, or nil if it has none.
func (p *page) hi() []byte {
	if p.next == nil {
		return nil
	}
	return p.next.lo
}

func (p *page) contains(key []byte) bool {
	return bytes.Compare(p.lo, key) <= 0 && (p.next == nil || bytes.Compare(key, p.next.lo) < 0)
}

// enqueue makes p the newest of the ring whose sentinel is given.
func (p *page) enqueue(ring *page) {
	p.dequeue()
	p.older, p.newer = ring.older, ring
	p.older.newer, ring.older = p, p
}

func (p *page) dequeue() {
	if p.newer != nil {
		p.older.newer, p.newer.older = p.newer, p.older
		p.older, p.newer = nil, nil
	}
}

// memory counts only the bound of a hole. Holes cannot be evicted, but there are no more of them than of other pages.
func (p *page) memory() int64 {
	if p.hole {
		return int64(len(p.lo))
	}
	return int64(pageOverhead + len(p.lo) + cap(p.data) + 4*cap(p.offsets))
}
