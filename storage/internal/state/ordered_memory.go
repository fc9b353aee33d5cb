package state

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/storage/internal/disk"
	"github.com/weirdb/weir/storage/internal/keysort"
)

// How many entries a miss loads, for one key and for a scan.
const (
	pointLoadEntries = 4
	scanLoadEntries  = 32
)

// load fills part of a hole with up to limit entries of [lo, hi) and returns
// the new page. It starts at lo, which is in the hole, or if reverse is set
// just below hi, which is.
func (o *Ordered) load(lo, hi []byte, reverse bool, limit int) (*page, error) {
	o.makeRoom()
	var hole *page
	if reverse {
		hole = o.pageBelow(hi)
	} else {
		hole = o.pageOf(lo)
	}
	if bytes.Compare(lo, hole.lo) < 0 {
		lo = hole.lo
	}
	if hi == nil || hole.next != nil && bytes.Compare(hole.hi(), hi) < 0 {
		hi = hole.hi()
	}
	unread, err := o.read(lo, hi, reverse, limit)
	if err != nil {
		return nil, err
	}
	if reverse {
		slices.Reverse(o.loaded.offsets)
	}
	content := o.loaded.copyRange(0, len(o.loaded.offsets), 0)
	if unread != nil && reverse {
		lo = content.at(0).key()
	} else if unread != nil {
		hi = unread
	}
	if hi != nil && (hole.next == nil || !bytes.Equal(hi, hole.hi())) {
		o.link(hole, &page{lo: slices.Clone(hi), hole: true})
	}
	p := hole
	if !bytes.Equal(lo, hole.lo) {
		p = &page{lo: slices.Clone(lo)}
		o.link(hole, p)
	}
	p.entries, p.hole = content, false
	o.charge(p)
	p.enqueue(&o.evictable)
	o.finger = p
	return p, nil
}

// read fills o.loaded from the disk and returns the first key that it left, if any.
func (o *Ordered) read(lo, hi []byte, reverse bool, limit int) (unread []byte, err error) {
	l := &o.loaded
	if cap(l.data) > 4*pageBytes {
		l.data = nil
	}
	l.data, l.offsets = l.data[:0], l.offsets[:0]
	reader := o.reader()
	for ok := reader.Seek(lo, hi, reverse); ok; ok = reader.Next() {
		if len(l.offsets) == limit || len(l.data) > pageBytes {
			return reader.Key(), nil
		}
		if o.owns == nil || o.owns(reader.Key()) {
			l.offsets = append(l.offsets, l.write(unchanged, reader.Key(), reader.Value()))
		}
	}
	return nil, reader.Err()
}

// evict turns the oldest clean pages into holes.
func (o *Ordered) evict(bytes int64) {
	for target := o.total - bytes; o.total > target && o.evictable.newer != &o.evictable; {
		if p := o.evictable.newer; p.used {
			p.used = false
			p.enqueue(&o.evictable)
		} else {
			o.makeHole(p)
		}
	}
}

func (o *Ordered) makeHole(p *page) {
	p.dequeue()
	p.entries, p.hole, p.shared = entries{}, true, false
	o.charge(p)
	o.version++
	if p.next != nil && p.next.hole {
		o.unlink(p.next)
	}
	if p.prev != nil && p.prev.hole {
		o.unlink(p)
	}
}

func (o *Ordered) changes(floor []byte) func() disk.Stream {
	changed, deletions := &changedEntries{floor: floor}, o.deletions
	for p := o.head; p != nil; p = p.next {
		if p.dirty {
			changed.pages = append(changed.pages, p.entries)
		}
	}
	// A key that was deleted and put again is in both streams, and the first wins.
	return func() disk.Stream { return disk.Merge(changed, sortDeletions(deletions, floor)) }
}

func (o *Ordered) freeze() { o.seal(o.pool.open) }

func (o *Ordered) spilled() { o.seal(0) }

// seal ends the changing of the dirty pages, and pins them at least until the given checkpoint.
func (o *Ordered) seal(until uint64) {
	for p := o.head; p != nil; p = p.next {
		if !p.dirty {
			continue
		}
		p.dirty, p.shared, p.pinnedUntil = false, true, max(p.pinnedUntil, until)
		if p.pinnedUntil > o.table.state.base.durable {
			o.pinned = append(o.pinned, p)
		} else {
			p.enqueue(&o.evictable)
		}
	}
	size := int64(len(o.deletions.data) + 4*len(o.deletions.offsets))
	o.account(-size, -size, 0)
	o.deletions = entries{}
}

func (o *Ordered) settle() {
	for _, p := range o.pinned {
		if !p.dirty && !p.hole {
			p.enqueue(&o.evictable)
		}
	}
	o.pinned = nil
}

// relieve spills if too much is dirty.
func (o *Ordered) relieve() error {
	if spill, err := o.prepareWrite(); !spill {
		return err
	}
	return o.spillChanges()
}

// changedEntries streams the marked entries of frozen pages.
type changedEntries struct {
	pages  []entries
	next   int
	floor  []byte
	change disk.Change
}

func (c *changedEntries) Next() (*disk.Change, error) {
	for ; len(c.pages) > 0; c.pages, c.next = c.pages[1:], 0 {
		for c.next < len(c.pages[0].offsets) {
			e := c.pages[0].at(c.next)
			c.next++
			if e.mark() != unchanged && bytes.Compare(e.key(), c.floor) >= 0 {
				c.change = disk.Change{Key: e.key(), Value: e.value()}
				return &c.change, nil
			}
		}
	}
	return nil, nil
}

func sortDeletions(keys entries, floor []byte) disk.Stream {
	items := make([]keysort.Item, len(keys.offsets))
	for i := range items {
		items[i].Ref = uint64(i)
	}
	keysort.Sort(items, func(i uint64) []byte { return keys.at(int(i)).key() })
	return &deletedKeys{keys: keys, order: items, floor: floor}
}

// deletedKeys streams sorted deletions. A list of their changes would take several times the keys' memory.
type deletedKeys struct {
	keys   entries
	order  []keysort.Item
	floor  []byte
	change disk.Change
}

func (d *deletedKeys) Next() (*disk.Change, error) {
	for len(d.order) > 0 {
		key := d.keys.at(int(d.order[0].Ref)).key()
		if d.order = d.order[1:]; bytes.Compare(key, d.floor) >= 0 {
			d.change = disk.Change{Key: key, Op: disk.Delete}
			return &d.change, nil
		}
	}
	return nil, nil
}
