package state

import (
	"sync/atomic"

	"github.com/weirdb/weir/storage/internal/disk"
)

// A base is the checkpoint that tables read what they have not cached from.
type base struct {
	view *disk.View // nil for scratch tables
	// durable is the number of the checkpoint that view shows.
	durable uint64
	// reading lists the handles that have an open cursor on it.
	reading []*handle
}

func (b *base) closeCursors() {
	for _, h := range b.reading {
		h.closeReader()
	}
	clear(b.reading)
	b.reading = b.reading[:0]
}

// A memory counts what some tables hold.
type memory struct {
	total, dirty, frozen atomic.Int64
	// spilled is the size of the changes since the last cut that have left memory.
	spilled atomic.Int64
}

func (m *memory) add(total, dirty, frozen int64) {
	m.total.Add(total)
	m.dirty.Add(dirty)
	m.frozen.Add(frozen)
}

func (m *memory) cleanBytes() int64 { return m.total.Load() - m.dirty.Load() - m.frozen.Load() }

func (m *memory) changedBytes() int64 { return m.dirty.Load() + m.spilled.Load() }

// Lend hands the tables to another goroutine, which may use them for as long as it likes. Until TakeBack
// they keep reading the present checkpoint, and the pool neither cuts, settles nor evicts any of them.
func (s *State) Lend() {
	p := s.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closeCursors()
	s.base = &base{view: p.view.Retain(), durable: p.durable}
	s.countAsLent(+1)
}

// TakeBack ends a loan. Unless keep is set it discards all that no checkpoint holds, and the
// handles must not be used again. The tables must then have had no such change when they were lent.
func (s *State) TakeBack(keep bool) {
	p := s.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	s.base.closeCursors()
	s.base.view.Release()
	s.countAsLent(-1)
	s.base = &p.base
	switch {
	case !keep || s.dropped:
		s.release()
	case s.frozenBy <= p.durable:
		s.settle()
	}
}

func (s *State) lent() bool { return s.base != &s.pool.base }

func (s *State) countAsLent(sign int64) {
	for _, t := range s.tables {
		for _, h := range t.handles {
			s.pool.lent.add(sign*h.total, sign*h.dirty, sign*h.frozen)
			if h.spill != nil {
				s.pool.lent.spilled.Add(sign * h.spill.Bytes)
			}
		}
	}
}
