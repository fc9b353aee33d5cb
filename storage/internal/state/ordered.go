package state

import (
	"bytes"
	"slices"

	"github.com/RaduBerinde/btreemap"
)

// An Ordered is one worker's handle on a table whose keys are scanned in order.
//
// It is a list of pages that together span all keys, under a B-tree. Reads and
// writes see pages only: a hole is loaded first. So a scan never merges memory
// with the disk, nor steps over the keys that were deleted since a checkpoint.
type Ordered struct {
	handle
	owns      func(key []byte) bool
	directory *btreemap.BTreeMap[[]byte, *page]
	head      *page
	finger    *page // the last used
	// evictable is the sentinel of the ring of clean pages.
	evictable page
	// pinned lists the pages that wait for the checkpoint being committed.
	pinned []*page
	// deletions holds the keys deleted since the last cut that the disk may have.
	deletions entries
	// version changes whenever a position in a page may have.
	version uint64
	// loaded is a buffer for reading a page.
	loaded entries
}

func newOrdered(t *table, p part, owns func([]byte) bool) *Ordered {
	o := &Ordered{owns: owns, directory: btreemap.New[[]byte, *page](16, bytes.Compare)}
	o.head = &page{lo: []byte{}, hole: !o.attach(t, p, o)}
	o.finger = o.head
	o.evictable.older, o.evictable.newer = &o.evictable, &o.evictable
	o.directory.ReplaceOrInsert(o.head.lo, o.head)
	o.charge(o.head)
	return o
}

// Get returns key's value. The bytes belong to the table, must not be changed,
// and are valid until the next call on it.
func (o *Ordered) Get(key []byte) (value []byte, ok bool, err error) {
	p, i, found, err := o.locate(key)
	if !found {
		return nil, false, err
	}
	return p.at(i).value(), true, nil
}

// Put sets key's value to a copy of value.
func (o *Ordered) Put(key, value []byte) error {
	if err := o.relieve(); err != nil {
		return err
	}
	p, i, found, err := o.locate(key)
	if p == nil {
		return err
	}
	o.noteEntry(key, p, i, found)
	size := entryHeader + len(key) + len(value)
	if found && p.at(i).size() == size {
		o.touch(p, 0)
		e := p.at(i)
		e[0] = byte(max(e.mark(), updated))
		copy(e.value(), value)
		return nil
	}
	o.touch(p, size)
	if found {
		old := p.at(i)
		o.grow(0, size-old.size())
		p.offsets[i] = p.write(max(old.mark(), updated), key, value)
	} else {
		o.grow(1, size-entryHeader)
		p.offsets = slices.Insert(p.offsets, i, p.write(inserted, key, value))
		o.version++
	}
	if n := len(p.offsets); n > pageEntries || n > 3 && len(p.data) > pageBytes || n > 1 && len(p.data) > maxSlabBytes {
		o.split(p, i)
	}
	o.charge(p)
	return nil
}

// Delete removes key, if it is there.
func (o *Ordered) Delete(key []byte) error {
	if err := o.relieve(); err != nil {
		return err
	}
	p, i, found, err := o.locate(key)
	if !found {
		return err
	}
	o.noteEntry(key, p, i, true)
	o.touch(p, 0)
	e := p.at(i)
	o.grow(-1, entryHeader-e.size())
	if e.mark() != inserted {
		o.deletions.offsets = append(o.deletions.offsets, o.deletions.write(updated, key, nil))
		o.account(deletionBytes(key), deletionBytes(key), 0)
	}
	p.offsets = slices.Delete(p.offsets, i, i+1)
	o.version++
	if len(p.offsets) == 0 && p.prev != nil && !p.prev.hole {
		o.touch(p.prev, 0)
		p.prev.pinnedUntil = max(p.prev.pinnedUntil, p.pinnedUntil)
		o.unlink(p)
	}
	return nil
}

// The actions of an ordered table's undo log.
const (
	undoByDelete = iota
	undoByPut
)

// noteEntry comes before a change of the key at a position.
func (o *Ordered) noteEntry(key []byte, p *page, i int, found bool) {
	switch {
	case !o.undoable():
	case found:
		o.noteUndo(undoByPut, key, p.at(i).value())
	default:
		o.noteUndo(undoByDelete, key, nil)
	}
}

func (o *Ordered) revert(action byte, key, value []byte) error {
	if action == undoByPut {
		return o.Put(key, value)
	}
	return o.Delete(key)
}

func deletionBytes(key []byte) int64 { return int64(entryHeader + len(key) + 4) }

// Expire removes every key below bound, for good: later writes below it are
// ignored. All workers' handles must be given the same bound in the same step.
func (o *Ordered) Expire(bound []byte) {
	if bytes.Compare(bound, o.floor) > 0 {
		o.version++
		o.raiseFloor(bound)
	}
}

func (o *Ordered) shedExpired() {
	o.version++
	// The head stays, since some page must start at the empty key.
	head := o.head
	if o.endsBelowFloor(head) {
		head.entries = entries{}
		o.charge(head)
	}
	for head.next != nil && o.endsBelowFloor(head.next) {
		o.unlink(head.next)
	}
}

func (o *Ordered) endsBelowFloor(p *page) bool {
	return p.next != nil && bytes.Compare(p.next.lo, o.floor) <= 0
}

// locate returns the loaded page that key belongs to and its position there.
// There is no page for an expired key.
func (o *Ordered) locate(key []byte) (p *page, i int, found bool, err error) {
	if o.expired(key) {
		return nil, 0, false, nil
	}
	o.lookups++
	if p = o.pageOf(key); p.hole {
		if p, err = o.load(key, nil, false, pointLoadEntries); err != nil {
			return nil, 0, false, err
		}
	} else {
		p.used = true
	}
	i, found = p.search(key)
	return p, i, found, nil
}

// pageOf returns the page whose range holds key.
func (o *Ordered) pageOf(key []byte) *page {
	if !o.finger.contains(key) {
		o.directory.DescendFunc(btreemap.LE(key), btreemap.Min[[]byte](), func(_ []byte, p *page) bool {
			o.finger = p
			return false
		})
	}
	return o.finger
}

// pageBelow returns the page that holds the keys just below a bound that is
// not empty. A nil bound is above all keys.
func (o *Ordered) pageBelow(bound []byte) *page {
	if bound == nil {
		_, last, _ := o.directory.Max()
		return last
	}
	p := o.pageOf(bound)
	if bytes.Equal(p.lo, bound) {
		return p.prev
	}
	return p
}

// touch makes p dirty and writable, with room for extra bytes.
func (o *Ordered) touch(p *page, extra int) {
	if !p.dirty {
		p.dirty = true
		p.dequeue()
		o.account(0, p.charged, 0)
	}
	if !p.shared && cap(p.data)-len(p.data) >= extra {
		return
	}
	if extra > 0 {
		extra += min(len(p.data)/2+extra, pageBytes/2)
	}
	p.entries = p.copyRange(0, len(p.offsets), extra)
	if p.shared {
		for i := range p.offsets {
			p.at(i)[0] = byte(unchanged)
		}
		p.shared = false
	}
	o.charge(p)
}

// split halves a dirty page after a write at position i. A write at the end
// starts a new page instead, so that ascending keys leave full ones.
func (o *Ordered) split(p *page, i int) {
	n := len(p.offsets)
	at := n / 2
	if i == n-1 {
		at = i
	}
	right := &page{entries: p.copyRange(at, n, len(p.data)/2), dirty: true, pinnedUntil: p.pinnedUntil, used: true}
	right.lo = slices.Clone(right.at(0).key())
	p.entries = p.copyRange(0, at, (n-at-1)*len(p.data)/n)
	o.link(p, right)
}

// link puts p after prev.
func (o *Ordered) link(prev, p *page) {
	p.prev, p.next = prev, prev.next
	prev.next = p
	if p.next != nil {
		p.next.prev = p
	}
	o.directory.ReplaceOrInsert(p.lo, p)
	o.charge(p)
	o.version++
}

// unlink gives p's range to the page before it.
func (o *Ordered) unlink(p *page) {
	p.prev.next = p.next
	if p.next != nil {
		p.next.prev = p.prev
	}
	if o.finger == p {
		o.finger = p.prev
	}
	p.dequeue()
	o.directory.Delete(p.lo)
	p.lo, p.hole = nil, true
	o.charge(p)
	o.version++
	// A cursor may still point at p. Through these it would keep alive each page that is unlinked later.
	p.prev, p.next = nil, nil
}

func (o *Ordered) charge(p *page) {
	growth := p.memory() - p.charged
	p.charged += growth
	if growth > maxSlabBytes {
		o.pool.noteWide(int(growth))
	}
	switch {
	case growth == 0:
	case p.dirty:
		o.account(growth, growth, 0)
	default:
		o.account(growth, 0, 0)
	}
}
