package disk

import (
	"bytes"
	"io"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
)

// A View is the database as it was at one moment. It is reference-counted and
// safe for concurrent use.
type View struct {
	snapshot io.Closer // a *pebble.Snapshot
	refs     atomic.Int64
	janitor  *janitor
	serial   uint64
	spares   spares
	recent   *recent
}

// View returns the present state, with one reference.
func (d *DB) View() *View {
	v := &View{janitor: d.janitor, serial: d.janitor.opened(), recent: d.recent}
	v.snapshot = pebbleOf(d).NewSnapshot()
	return v.Retain()
}

// Retain adds a reference and returns v.
func (v *View) Retain() *View {
	v.refs.Add(1)
	return v
}

// Release drops a reference.
func (v *View) Release() {
	if v.refs.Add(-1) == 0 {
		v.spares.close()
		_ = v.snapshot.Close() // always nil
		v.janitor.closed(v.serial)
	}
}

// Get returns a copy of key's value, or nil if it has none.
func (v *View) Get(key []byte) ([]byte, error) {
	c := v.Cursor(key)
	defer c.Close()
	value, ok, err := c.Get(nil)
	if !ok {
		return nil, err
	}
	return append([]byte{}, value...), nil
}

// A Cursor reads the keys under one prefix, which it leaves out of the keys
// that it takes and returns. What it returns is valid until it moves. It
// serves either Get or Seek, never both.
type Cursor struct {
	view   *View
	prefix []byte
	iter   iterator
	// key and value are the current ones. Those of a long key are put together in joined.
	key, value, joined []byte
	// label is the current key's, if that is long.
	label  label
	finder finder
	// lo and hi are the bounds of the last Seek, in the stored form, as are those of gap.
	lo, hi  []byte
	reverse bool
	// gap is a range in which the last seeks found no key. Pebble steps one by one over keys that are
	// deleted or newer than the view, so a scan that seeks into the same gap for each page would be quadratic.
	gap Span
	// alone says that the iterator is bounded to the current key, which is the last before the gap.
	alone bool
	// spilled is set if each value starts with an Op.
	spilled bool
	// verbatim leaves long keys in their stored form.
	verbatim bool
	// bounded says that the Get of a long key has left bounds on the iterator.
	bounded bool
	// gets counts the calls of Get, and unfiltered is set once filters have proved too dear.
	gets       int
	unfiltered bool
	err        error
}

// Cursor returns a cursor that costs nothing until it is used.
func (v *View) Cursor(prefix []byte) *Cursor { return &Cursor{view: v, prefix: prefix} }

func (v *View) verbatimCursor() *Cursor { return &Cursor{view: v, verbatim: true} }

// open begins a Get or a Seek. Like Pebble's seeks, it forgets the error of the last.
func (c *Cursor) open() bool {
	c.err = nil
	if c.iter == nil {
		c.iter, c.err = newIterator(c.view.snapshot, &pebble.IterOptions{UseL6Filters: !c.unfiltered})
	}
	return c.err == nil
}

// weighFilters gives up the last level's filters if they are being read from
// disk over and over. While they fit in the cache they make a miss nearly free;
// when they do not, one costs a hundred times the block that it would save.
func (c *Cursor) weighFilters() {
	const sample, tolerableBytes = 128, 24 << 10
	if c.gets++; c.gets%sample != 0 || c.unfiltered || c.iter == nil {
		return
	}
	stats := c.iter.Stats().InternalStats
	c.iter.ResetStats()
	if c.unfiltered = stats.BlockBytes-stats.BlockBytesInCache > sample*tolerableBytes; c.unfiltered {
		c.Close()
	}
}

// Get returns key's value. Unlike Pebble's Get it uses the last level's filters.
func (c *Cursor) Get(key []byte) (value []byte, ok bool, err error) {
	c.weighFilters()
	c.lo = append(append(c.lo[:0], c.prefix...), key...)
	if c.open() && c.seekExactly() {
		return c.Value(), true, nil
	}
	return nil, false, c.Err()
}

// seekExactly loads the value of the key in lo, if it has one.
func (c *Cursor) seekExactly() bool {
	if isLong(c.lo) {
		return c.seekLong()
	}
	if c.bounded {
		c.iter.SetBounds(nil, nil)
		c.bounded = false
	}
	return c.load(c.iter.SeekPrefixGE(c.lo))
}

func (c *Cursor) seekLong() bool {
	s, err := c.finder.find(c.iter, c.lo)
	if s.stored {
		c.joined, err = s.appendValue(c.joined[:0], c.iter)
	}
	c.value, c.bounded, c.err = c.joined, true, err
	return s.stored && err == nil
}

// Seek moves to the first key in [lo, hi), or to the last if reverse is set,
// and reports whether there is one. A nil hi is no bound.
func (c *Cursor) Seek(lo, hi []byte, reverse bool) bool {
	c.lo = append(append(c.lo[:0], c.prefix...), lo...)
	if hi == nil {
		c.hi = PrefixEnd(c.hi, c.prefix)
	} else {
		c.hi = append(append(c.hi[:0], c.prefix...), hi...)
	}
	c.reverse, c.alone = reverse, false
	if bytes.Compare(c.lo, c.hi) >= 0 || !c.open() || !c.storeBounds() {
		return false
	}
	if reverse {
		return c.seekLast()
	}
	return c.seekFirst()
}

// storeBounds gives the bounds their stored form, and reports whether a key can lie between them.
func (c *Cursor) storeBounds() bool {
	if c.verbatim || !isLong(c.lo) && !isLong(c.hi) {
		return true
	}
	c.lo, c.err = c.finder.bound(c.iter, c.lo)
	if c.err == nil {
		c.hi, c.err = c.finder.bound(c.iter, c.hi)
	}
	return c.err == nil && bytes.Compare(c.lo, c.hi) < 0
}

func (c *Cursor) seekFirst() bool {
	gap := &c.gap
	if bytes.Compare(c.lo, gap.Lo) < 0 || bytes.Compare(c.lo, gap.Hi) > 0 {
		gap.Lo, gap.Hi = append(gap.Lo[:0], c.lo...), append(gap.Hi[:0], c.lo...)
	}
	if bytes.Compare(gap.Hi, c.hi) >= 0 {
		return false
	}
	c.iter.SetBounds(gap.Hi, c.hi)
	found := c.load(c.iter.First())
	if found {
		gap.Hi = c.appendStart(gap.Hi[:0])
	} else if c.Err() == nil {
		gap.Hi = append(gap.Hi[:0], c.hi...)
	}
	return found
}

func (c *Cursor) seekLast() bool {
	gap := &c.gap
	if bytes.Compare(c.hi, gap.Lo) < 0 || bytes.Compare(c.hi, gap.Hi) > 0 {
		gap.Lo, gap.Hi = append(gap.Lo[:0], c.hi...), append(gap.Hi[:0], c.hi...)
	}
	if bytes.Compare(gap.Lo, c.lo) <= 0 {
		return false
	}
	// To be sure of a key Pebble steps on to the one before it, so a key at the gap's edge is sought alone.
	if key, ok := bytes.CutSuffix(gap.Lo, []byte{0}); ok && bytes.Compare(key, c.lo) > 0 {
		c.iter.SetBounds(key, gap.Lo)
		c.alone = c.load(c.iter.Last())
		if c.alone || c.Err() != nil {
			return c.alone
		}
	}
	c.iter.SetBounds(c.lo, gap.Lo)
	found := c.load(c.iter.Last())
	if found {
		gap.Lo = c.appendEnd(gap.Lo[:0])
	} else if c.Err() == nil {
		gap.Lo = append(gap.Lo[:0], c.lo...)
	}
	return found
}

// appendStart appends the stored key from which the current key lies, and appendEnd that before which it does.
func (c *Cursor) appendStart(dst []byte) []byte {
	if c.label == "" {
		return append(dst, c.key...)
	}
	return append(dst, c.label.start(headOf(c.key))...)
}

func (c *Cursor) appendEnd(dst []byte) []byte {
	if c.label == "" {
		return append(append(dst, c.key...), 0)
	}
	return append(dst, c.label.end(headOf(c.key))...)
}

// Next moves on in the direction of the last Seek.
func (c *Cursor) Next() bool {
	if c.alone {
		c.alone = false
		c.iter.SetBounds(c.lo, c.gap.Lo[:len(c.gap.Lo)-1])
		return c.load(c.iter.Last())
	}
	if c.reverse {
		return c.load(c.iter.Prev())
	}
	return c.load(c.iter.Next())
}

// load reads the value of the key that a move has found. Pebble may keep a value apart from its key, so
// this can fail. The move then counts as failed, and the iterator holds the error for Err.
func (c *Cursor) load(found bool) bool {
	if !found {
		return false
	}
	c.key, c.label = c.iter.Key(), ""
	if isLong(c.key) && !c.verbatim {
		c.err = c.join()
		return c.err == nil
	}
	var err error
	c.value, err = c.iter.ValueAndErr()
	return err == nil
}

// join reads the pieces of a long key. It leaves the iterator at the one from which the scan goes on.
func (c *Cursor) join() error {
	c.label, c.joined = labelIn(c.key), append(c.joined[:0], headOf(c.key)...)
	first, err := firstPiece(c.iter)
	if err != nil {
		return err
	}
	c.joined, err = first.appendFrom(c.joined, 0, c.iter)
	if err != nil {
		return err
	}
	split := headBytes + first.tailBytes
	c.key, c.value = c.joined[:split:split], c.joined[split:]
	if c.reverse {
		_, err = firstPiece(c.iter)
	}
	return err
}

// Key returns the current key.
func (c *Cursor) Key() []byte { return c.key[len(c.prefix):] }

// Value returns the current value.
func (c *Cursor) Value() []byte {
	if c.spilled {
		return c.value[1:]
	}
	return c.value
}

func (c *Cursor) op() Op {
	if c.spilled {
		return Op(c.value[0])
	}
	return Set
}

// Err returns what made the last move fail, if anything did.
func (c *Cursor) Err() error {
	if c.err == nil && c.iter != nil {
		return classify(c.iter.Error())
	}
	return classify(c.err)
}

// Close frees what the cursor pins. A later use opens it again.
func (c *Cursor) Close() {
	if c.iter != nil {
		_ = c.iter.Close() // repeats the error that Err gave
		c.iter, c.key, c.value, c.joined = nil, nil, nil, nil
	}
}
