package disk

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// A Spill holds changes that memory has no room for and no checkpoint holds
// yet. It is a key range of its own, which a start discards; so a crash leaves
// the last checkpoint as it was, however large the step.
//
// It stores each change's Op before the value, so that a deletion can hide the
// key that a checkpoint holds.
type Spill struct {
	db     *DB
	prefix []byte
	// Bytes is the size of all that has been added.
	Bytes int64
	// borrowed says that the keys are not the spill's to discard.
	borrowed bool
}

// NewSpill returns an empty spill.
func (d *DB) NewSpill() *Spill {
	return &Spill{db: d, prefix: slices.Clip(binary.BigEndian.AppendUint64([]byte(spillPrefix), d.serial.Add(1)))}
}

// SpillAt returns a spill under a prefix of the caller's. Neither Discard nor a start removes its keys.
func (d *DB) SpillAt(prefix []byte) *Spill { return &Spill{db: d, prefix: prefix, borrowed: true} }

// Add writes changes of about the given size over those already there. None may be an Append.
func (s *Spill) Add(changes Stream, size int64) error {
	s.Bytes += size
	section := Section{Prefix: s.prefix, Open: func() Stream { return &wrapped{inner: changes} }}
	return s.db.Commit(&Write{Sections: []Section{section}, Bytes: size})
}

type wrapped struct {
	inner  Stream
	change Change
}

func (w *wrapped) Next() (*Change, error) {
	c, err := w.inner.Next()
	if c == nil {
		return nil, err
	}
	w.change.Key, w.change.Value = c.Key, append(append(w.change.Value[:0], byte(c.Op)), c.Value...)
	return &w.change, nil
}

// Cursor reads the spill in a view that was taken after the last Add.
func (s *Spill) Cursor(v *View) *Cursor { return &Cursor{view: v, prefix: s.prefix, spilled: true} }

// Discard gives the spill's space back. Views that show it still do.
func (s *Spill) Discard() {
	if !s.borrowed {
		s.db.Discard(PrefixSpan(s.prefix))
	}
}

// Discard deletes keys that nothing durable refers to. A crash may bring them back.
func (d *DB) Discard(span Span) {
	if err := pebbleOf(d).DeleteRange(span.Lo, span.Hi, pebble.NoSync); err != nil {
		d.options.Logger.Warn("spilled data stays until the next start", "error", err)
	}
	d.janitor.reclaim(span)
}

// discardSpills removes what an earlier process spilled.
func (d *DB) discardSpills() error {
	view := d.View()
	defer view.Release()
	c := view.verbatimCursor() // That process may have been of format 1.
	defer c.Close()
	spills := PrefixSpan([]byte(spillPrefix))
	if c.Seek(spills.Lo, spills.Hi, false) {
		d.Discard(spills)
	}
	return c.Err()
}

// Stream returns the cursor's keys from lo up as changes.
func (c *Cursor) Stream(lo []byte) Stream { return &cursorStream{cursor: c, lo: lo} }

type cursorStream struct {
	cursor  *Cursor
	lo      []byte
	started bool
	change  Change
}

func (s *cursorStream) Next() (*Change, error) {
	c := s.cursor
	if s.started && !c.Next() || !s.started && !c.Seek(s.lo, nil, false) {
		return nil, c.Err()
	}
	s.started, s.change = true, Change{Key: c.Key(), Value: c.Value(), Op: c.op()}
	return &s.change, nil
}

// An Overlay reads spills and a checkpoint as one. Its methods are a Cursor's.
type Overlay struct {
	// layers has the newest first; valid says which of them are at a key.
	layers  []*Cursor
	valid   []bool
	current *Cursor
	reverse bool
	// hi is the upper bound of the last Seek.
	hi  []byte
	err error
}

// NewOverlay returns an overlay of the given cursors, the newest first.
func NewOverlay(layers []*Cursor) *Overlay {
	return &Overlay{layers: layers, valid: make([]bool, len(layers))}
}

// Get returns key's value in the newest layer that has the key.
func (o *Overlay) Get(key []byte) (value []byte, ok bool, err error) {
	for _, c := range o.layers {
		if value, ok, err = c.Get(key); ok || err != nil {
			return value, ok && c.op() == Set, err
		}
	}
	return nil, false, nil
}

// Seek moves to the first key in [lo, hi), or to the last if reverse is set.
func (o *Overlay) Seek(lo, hi []byte, reverse bool) bool {
	if !reverse && o.stepTo(lo, hi) {
		return o.current != nil && o.err == nil
	}
	o.reverse, o.err = reverse, nil
	if hi == nil {
		o.hi = nil
	} else {
		o.hi = append(slices.Grow(o.hi[:0], 1), hi...)
	}
	for i, c := range o.layers {
		o.moved(i, c.Seek(lo, hi, reverse))
	}
	return o.settle()
}

// nearKeys is how many keys a Seek steps over before it seeks after all.
const nearKeys = 4

// stepTo does the work of a forward Seek, if the last one has left the overlay at or just before lo.
//
// A table is scanned a page at a time. A seek for each page would touch each block twice, which makes Pebble's
// cache take all blocks for hot ones. It then searches nearly all of them whenever it must evict one.
func (o *Overlay) stepTo(lo, hi []byte) (done bool) {
	sameScan := o.current != nil && o.err == nil && !o.reverse && (hi == nil) == (o.hi == nil) && bytes.Equal(hi, o.hi)
	if !sameScan || bytes.Compare(o.Key(), lo) > 0 {
		return false
	}
	for steps := 0; bytes.Compare(o.Key(), lo) < 0; steps++ {
		if steps == nearKeys {
			return false
		}
		if !o.Next() {
			break
		}
	}
	return true
}

// Next moves on in the direction of the last Seek.
func (o *Overlay) Next() bool {
	o.skip()
	return o.settle()
}

func (o *Overlay) moved(layer int, valid bool) {
	if o.valid[layer] = valid; !valid && o.err == nil {
		o.err = o.layers[layer].Err()
	}
}

// skip moves every layer past the current key, the newest last since it owns the key's bytes.
func (o *Overlay) skip() {
	for i, c := range slices.Backward(o.layers) {
		if c == o.current {
			o.moved(i, c.Next())
			return
		}
		if o.valid[i] && bytes.Equal(c.Key(), o.current.Key()) {
			o.moved(i, c.Next())
		}
	}
}

// settle finds the next key that is not deleted.
func (o *Overlay) settle() bool {
	for o.err == nil {
		o.current = nil
		for i, c := range o.layers {
			if o.valid[i] && (o.current == nil || o.before(c.Key(), o.current.Key())) {
				o.current = c
			}
		}
		if o.current == nil || o.current.op() == Set {
			return o.current != nil
		}
		o.skip()
	}
	return false
}

func (o *Overlay) before(a, b []byte) bool {
	if o.reverse {
		a, b = b, a
	}
	return bytes.Compare(a, b) < 0
}

// Key returns the current key.
func (o *Overlay) Key() []byte { return o.current.Key() }

// Value returns the current value.
func (o *Overlay) Value() []byte { return o.current.Value() }

// Err returns what made the last move fail, if anything did.
func (o *Overlay) Err() error { return o.err }

// Close closes the layers.
func (o *Overlay) Close() {
	o.current = nil
	for _, c := range o.layers {
		c.Close()
	}
}
