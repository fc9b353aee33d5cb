package state

import (
	"bytes"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/weirdb/weir/storage/internal/disk"
)

// A cache is the memory of a handle, in the form that its shape needs.
type cache interface {
	// changes returns a function that streams the dirty entries not below floor.
	// After freeze it may run in the background while the cache is in use.
	changes(floor []byte) func() disk.Stream
	// freeze pins the dirty entries, and settle unpins them.
	freeze()
	settle()
	// spilled makes the dirty entries clean.
	spilled()
	// evict frees about the given amount of clean data, if there is that much.
	evict(bytes int64)
	// shedExpired frees what it cheaply can of the data below the floor.
	shedExpired()
	// revert carries out one note of the handle's undo log.
	revert(action byte, key, value []byte) error
}

// A handle is one worker's share of one part of a table.
type handle struct {
	pool  *Pool
	table *table
	part  part
	cache cache
	// mirrors says that the handle is a Mirror's.
	mirrors bool

	// spill holds changes since the last cut, and frozenSpill those in the cut
	// that is being committed. Either may be nil.
	spill, frozenSpill *disk.Spill
	// overlay reads the spills, through spillView, and the checkpoint.
	overlay   *disk.Overlay
	spillView *disk.View

	// Keys below floor have expired. sharedFloor is the same for other goroutines.
	floor       []byte
	sharedFloor atomic.Pointer[[]byte]

	// total is the memory held, of which dirty and frozen are pinned.
	total, dirty, frozen int64
	// rows and bytes are the table's logical growth since the last cut.
	rows, bytes atomic.Int64
	// lookups counts the searches of the cache, and misses those that went on to the disk.
	lookups, misses int64

	undo undoLog
}

// attach joins h to its table and reports whether the disk holds none of its keys.
func (h *handle) attach(t *table, p part, c cache) (empty bool) {
	h.pool, h.table, h.part, h.cache = t.pool, t, p, c
	t.handles = append(t.handles, h)
	if !t.onDisk() {
		return true
	}
	cursor := t.state.base.view.Cursor(t.partPrefix(p))
	defer cursor.Close()
	// After a fault the first read will meet it again, and can report it.
	return !cursor.Seek(nil, nil, false) && cursor.Err() == nil
}

func (h *handle) account(total, dirty, frozen int64) {
	h.total += total
	h.dirty += dirty
	h.frozen += frozen
	h.pool.add(total, dirty, frozen)
	if dirty > 0 {
		h.table.state.noteChange()
	}
	if s := h.table.state; s.lent() {
		h.pool.lent.add(total, dirty, frozen)
	} else if s.step != 0 {
		s.grown.Add(dirty)
	}
}

// countSpilled adds to the size of the changes that wait in spills.
func (h *handle) countSpilled(bytes int64) {
	h.pool.spilled.Add(bytes)
	if h.table.state.lent() {
		h.pool.lent.spilled.Add(bytes)
	}
}

// excessBytes returns how far the cache is over its limit. Nothing else can evict
// from tables that are lent, so those leave a part of the cache to the others.
func (h *handle) excessBytes() int64 {
	p := h.pool
	limit := p.cacheLimit()
	excess := p.cleanBytes() - limit
	if h.table.state.lent() {
		excess = max(excess, p.lent.cleanBytes()-limit/4*3)
	}
	return excess
}

func (h *handle) cleanBytes() int64 { return h.total - h.dirty - h.frozen }

// burden is the size by which the pool chooses a handle to evict from.
func (h *handle) burden() int64 {
	if h.mirrors {
		return mirrorWeight * h.cleanBytes()
	}
	return h.cleanBytes()
}

// makeRoom evicts before a load if the pool is over its limit. During a step
// a handle can evict only from itself.
func (h *handle) makeRoom() {
	if excess := h.excessBytes(); excess > 0 {
		h.cache.evict(min(excess, maxSlabBytes))
	}
}

// reader returns what loads the keys that are not cached.
func (h *handle) reader() *disk.Overlay {
	if h.misses++; h.overlay != nil {
		return h.overlay
	}
	p, base := h.pool, h.table.state.base
	var layers []*disk.Cursor
	for _, s := range []*disk.Spill{h.spill, h.frozenSpill} {
		if s != nil {
			if h.spillView == nil {
				h.spillView = p.DB.View()
			}
			layers = append(layers, s.Cursor(h.spillView))
		}
	}
	if h.table.onDisk() {
		layers = append(layers, base.view.Cursor(h.table.partPrefix(h.part)))
	}
	h.overlay = disk.NewOverlay(layers)
	if base.view != nil {
		p.mu.Lock()
		base.reading = append(base.reading, h)
		p.mu.Unlock()
	}
	return h.overlay
}

func (h *handle) closeReader() {
	if h.overlay != nil {
		h.overlay.Close()
	}
	if h.spillView != nil {
		h.spillView.Release()
	}
	h.overlay, h.spillView = nil, nil
}

// mustSpill leaves out handles with a small share, whose spills would cost more than they free.
func (h *handle) mustSpill() bool {
	return h.dirty > h.pool.SpillBytes/64 && h.pool.dirty.Load() > h.pool.SpillBytes
}

// spillChanges moves the dirty entries to the handle's spill, and evicts what the cache has no room for.
func (h *handle) spillChanges() error {
	p := h.pool
	changed := h.dirty
	if h.spill != nil {
		changed += h.spill.Bytes
	}
	if p.Room != nil {
		if err := p.Room(changed); err != nil {
			return err
		}
	}
	if h.spill == nil {
		h.spill = p.DB.NewSpill()
	}
	h.closeReader()
	h.countSpilled(h.dirty)
	if err := h.spill.Add(h.cache.changes(h.floor)(), h.dirty); err != nil {
		return fmt.Errorf("spill state: %w", err)
	}
	h.cache.spilled()
	h.account(0, -h.dirty, 0)
	h.cache.evict(h.excessBytes())
	return nil
}

func (h *handle) expired(key []byte) bool { return h.floor != nil && bytes.Compare(key, h.floor) < 0 }

// raiseFloor makes bound the floor, if it is above that, and frees what has expired as soon as no rollback can need it.
func (h *handle) raiseFloor(bound []byte) {
	h.joinStep()
	h.table.state.noteChange()
	if bytes.Compare(bound, h.floor) > 0 {
		floor := slices.Clone(bound)
		h.floor = floor
		h.sharedFloor.Store(&floor)
	}
	h.undo.changed, h.undo.expires = true, h.undoable()
	if !h.undo.expires {
		h.cache.shedExpired()
	}
}

// grow records a change of the table's logical size.
func (h *handle) grow(rows, bytes int) {
	h.joinStep()
	h.table.state.noteChange()
	if rows != 0 {
		h.rows.Add(int64(rows))
	}
	if bytes != 0 {
		h.bytes.Add(int64(bytes))
	}
}

// freeze returns the streams of the changes since the last cut, newest first.
func (h *handle) freeze(w *disk.Write, floor []byte) (streams []func() disk.Stream) {
	if h.dirty > 0 {
		streams = append(streams, h.cache.changes(floor))
		h.cache.freeze()
		w.Bytes += h.dirty
		h.account(0, -h.dirty, h.dirty)
	}
	if spill := h.spill; spill != nil {
		h.spill, h.frozenSpill = nil, spill
		h.countSpilled(-spill.Bytes)
		w.Bytes += spill.Bytes
		cursor := w.Spilled(spill)
		streams = append(streams, func() disk.Stream { return cursor.Stream(floor) })
	}
	return streams
}

func (h *handle) settle() {
	if h.frozenSpill != nil {
		h.frozenSpill.Discard()
		h.frozenSpill = nil
	}
	h.account(0, 0, -h.frozen)
	h.cache.settle()
}

func (h *handle) release() {
	h.closeReader()
	h.account(-h.total, -h.dirty, -h.frozen)
	if h.spill != nil {
		h.countSpilled(-h.spill.Bytes)
		h.spill.Discard()
	}
	if h.frozenSpill != nil {
		h.frozenSpill.Discard()
	}
}
