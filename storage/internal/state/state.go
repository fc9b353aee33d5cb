package state

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"sync/atomic"

	"github.com/weirdb/weir/storage/internal/disk"
)

// A TableID names a table among its owner's.
type TableID uint64

// GroupTables is the number of tables in a group. Each group begins at a multiple of it.
const GroupTables TableID = 1 << (64 - 8*groupBytes)

const groupBytes = 3

// A State is one owner's tables. Each worker takes its own handle on a table
// and keeps to keys that no other worker uses. Workers may differ at each start.
//
// Its methods are safe for concurrent use; a handle belongs to one goroutine at a time.
type State struct {
	pool   *Pool
	prefix []byte
	tables map[TableID]*table
	// base is the pool's, unless the tables are lent.
	base *base
	// frozenBy is the last checkpoint whose cut took the tables.
	frozenBy uint64
	dropped  bool
	// changed says that the pool knows of a change which no cut has taken.
	changed atomic.Bool

	// steps counts the steps that could be undone, and step is the one under way, or zero.
	steps, step uint64
	// written lists the handles that this step has changed, and grown is the memory that it has taken.
	written []*handle
	grown   atomic.Int64
}

// Scratch returns tables that live in memory alone.
func Scratch() *State {
	return NewPool(nil, Config{CacheBytes: math.MaxInt64, SpillBytes: math.MaxInt64}).Scratch()
}

// Map returns a worker's handle on a table of the map shape.
func (s *State) Map(id TableID, worker int) *Map {
	return open(s, id, worker, func(t *table) *Map { return newMap(t, mapPart) })
}

// Ordered returns a worker's handle on a table of the ordered shape. Scans see
// only the keys that owns accepts; it may be nil if no scan covers another
// worker's keys.
func (s *State) Ordered(id TableID, worker int, owns func(key []byte) bool) *Ordered {
	return open(s, id, worker, func(t *table) *Ordered { return newOrdered(t, orderedPart, owns) })
}

// Bag returns a worker's handle on a table of the bag shape. A table is either
// always or never opened as appendOnly.
func (s *State) Bag(id TableID, worker int, appendOnly bool) *Bag {
	return open(s, id, worker, func(t *table) *Bag { return newBag(t, appendOnly) })
}

func open[H any](s *State, id TableID, worker int, create func(*table) *H) *H {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	t := s.table(id)
	if t.workers[worker] == nil {
		t.workers[worker] = create(t)
	}
	return t.workers[worker].(*H)
}

func (s *State) tablePrefix(id TableID) []byte {
	return slices.Clip(binary.BigEndian.AppendUint64(s.prefix, uint64(id)))
}

func (s *State) table(id TableID) *table {
	t := s.tables[id]
	if t == nil {
		t = &table{pool: s.pool, state: s, prefix: s.tablePrefix(id), workers: map[int]any{}}
		for _, d := range s.pool.drops {
			if bytes.HasPrefix(t.prefix, d.prefix) {
				t.visibleFrom = d.checkpoint
			}
		}
		s.tables[id] = t
	}
	return t
}

// DropTable empties a table. Its handles must not be used again.
func (s *State) DropTable(id TableID) {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if t := s.tables[id]; t != nil {
		t.release()
		delete(s.tables, id)
	}
	if s.pool.view != nil {
		s.pool.drops = append(s.pool.drops, drop{s.tablePrefix(id), s.pool.open})
	}
}

// DropGroup is DropTable for each table of the group that begins at first.
func (s *State) DropGroup(first TableID) {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	for id, t := range s.tables {
		if id/GroupTables == first/GroupTables {
			t.release()
			delete(s.tables, id)
		}
	}
	if s.pool.view != nil {
		s.pool.drops = append(s.pool.drops, drop{slices.Clip(s.tablePrefix(first)[:len(s.prefix)+groupBytes]), s.pool.open})
	}
}

// Close frees scratch tables. No handle may be used again.
func (s *State) Close() {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	s.release()
	s.pool.ageWidest()
}

// noteChange has the next cut visit the tables, unless they are scratch.
func (s *State) noteChange() {
	if s.changed.Load() || s.changed.Swap(true) || s.prefix == nil {
		return
	}
	s.pool.changedMu.Lock()
	defer s.pool.changedMu.Unlock()
	s.pool.changed = append(s.pool.changed, s)
}

func (s *State) settle() {
	for _, t := range s.tables {
		t.settle()
	}
}

func (s *State) release() {
	for _, t := range s.tables {
		t.release()
	}
	clear(s.tables)
}

// A part is a key range of a table with one layout.
type part byte

const (
	mapPart part = iota
	orderedPart
	bagHeadPart
	bagSegmentPart
	bagRowPart
	partCount
)

// A table is the handles of all workers on one table.
type table struct {
	pool    *Pool
	state   *State
	prefix  []byte
	workers map[int]any
	handles []*handle
	// visibleFrom is the checkpoint that deletes the keys of a dropped namesake.
	visibleFrom uint64
	// deleted is the bound below which checkpoints have deleted all keys.
	deleted []byte
	census  census
}

func (t *table) partPrefix(p part) []byte { return slices.Clip(append(t.prefix, byte(p))) }

// onDisk reports whether the view that it reads may hold keys of this table.
func (t *table) onDisk() bool {
	return t.state.base.view != nil && t.state.base.durable >= t.visibleFrom
}

func (t *table) freeze(w *disk.Write) {
	floor := t.floor()
	expired := bytes.Compare(floor, t.deleted) > 0
	t.deleted = floor
	var streams [partCount][]func() disk.Stream
	var used [partCount]bool
	for _, h := range t.handles {
		used[h.part] = true
		streams[h.part] = append(streams[h.part], h.freeze(w, floor)...)
	}
	for p, opens := range streams {
		prefix := t.partPrefix(part(p))
		if expired && used[p] {
			w.Deletes = append(w.Deletes, disk.Span{Lo: prefix, Hi: slices.Concat(prefix, floor)})
		}
		if len(opens) > 0 {
			w.Sections = append(w.Sections, disk.Section{Prefix: prefix, Open: func() disk.Stream { return openAll(opens) }})
		}
	}
	t.census.freeze(t.handles)
}

func openAll(opens []func() disk.Stream) disk.Stream {
	streams := make([]disk.Stream, len(opens))
	for i, open := range opens {
		streams[i] = open()
	}
	return disk.Merge(streams...)
}

// floor returns the highest bound of expiry.
func (t *table) floor() []byte {
	floor := t.deleted
	for _, h := range t.handles {
		if bound := h.sharedFloor.Load(); bound != nil && bytes.Compare(*bound, floor) > 0 {
			floor = *bound
		}
	}
	return floor
}

func (t *table) settle() {
	t.census.settle()
	for _, h := range t.handles {
		h.settle()
	}
}

func (t *table) release() {
	for _, h := range t.handles {
		h.release()
	}
}
