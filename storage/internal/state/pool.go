// Package state holds operators' state: tables that are cached in memory, read
// through from disk and written at checkpoints.
//
//	pool.go     all tables of a store: the budget, cuts and eviction
//	state.go    one owner's tables
//	handle.go   what every worker's share of a table has
//	map.go      key to value, over index.go and slab.go
//	prefetch.go reading a batch of its keys in order
//	mirror.go   copies of values that are stored elsewhere
//	ordered.go  ordered ranges, over page.go; cursor.go scans them
//	bag.go      key to rows, built from the other two
//	usage.go    sizes and row counts
//	undo.go     taking back a step that was given up; map_undo.go has a map's part
//	lend.go     tables that another goroutine uses across checkpoints
//	upgrade.go  bringing the tables of format 1 up to date
//
// A change is dirty until a cut, frozen until that checkpoint has committed,
// and clean after. Only clean data is ever evicted, so the disk never holds a
// mix of epochs. When too much is dirty, it becomes clean by going to a spill.
package state

import (
	"sync"
	"sync/atomic"

	"github.com/weirdb/weir/storage/internal/disk"
)

// Config says how much memory a pool may take, and where the rest goes.
type Config struct {
	// CacheBytes bounds the clean data.
	CacheBytes int64
	// SpillBytes is how much may be dirty before a handle that writes spills its changes.
	SpillBytes int64
	DB         *disk.DB
	// Room, unless nil, may refuse a spill. It is told how much the handle has changed since the last cut.
	Room func(changed int64) error
}

// A Pool holds the tables of all owners. Freeze, Settle, Trim and Drop run
// between steps, when no handle is in use but those of tables that are lent.
type Pool struct {
	Config
	// memory counts all tables, and lent those among them that are.
	memory
	lent memory

	// widest is the size of the widest entry that has been placed since the last ageWidest, and wasWidest that of the time before.
	widest, wasWidest atomic.Int64

	// Checkpoints are numbered from one. open is the one that will take the changes made now.
	open uint64

	// counts are the tables' counts under way, which end when closed is set.
	counts sync.WaitGroup
	closed atomic.Bool

	mu sync.Mutex
	base
	owners map[uint32]*State
	drops  []drop
	// frozenStates lists those that the last cut took, until they are settled.
	frozenStates []*State

	// changed lists the owners' tables that the next cut must visit. A handle adds to it, perhaps while mu is held.
	changedMu sync.Mutex
	changed   []*State
}

// A drop is a prefix whose keys the given checkpoint deletes.
type drop struct {
	prefix     []byte
	checkpoint uint64
}

// NewPool returns a pool that reads checkpoints from view, which is nil for scratch tables.
func NewPool(view *disk.View, config Config) *Pool {
	return &Pool{Config: config, base: base{view: view}, open: 1, owners: map[uint32]*State{}}
}

// Scratch returns new tables that belong to no owner and no checkpoint.
func (p *Pool) Scratch() *State { return &State{pool: p, base: &p.base, tables: map[TableID]*table{}} }

// State returns an owner's tables.
func (p *Pool) State(owner uint32) *State {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.owners[owner]
	if s == nil {
		s = &State{pool: p, base: &p.base, prefix: disk.State.Prefix(owner), tables: map[TableID]*table{}}
		p.owners[owner] = s
	}
	return s
}

// Drop forgets an owner's tables, and deletes them with the next checkpoint.
func (p *Pool) Drop(owner uint32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.owners[owner]; s != nil {
		s.dropped = true
		delete(p.owners, owner)
		if !s.lent() {
			s.release()
		}
	}
	p.drops = append(p.drops, drop{disk.State.Prefix(owner), p.open})
}

// DirtyBytes returns the size of the changes that a cut would take now.
func (p *Pool) DirtyBytes() int64 { return p.changedBytes() - p.lent.changedBytes() }

// LentBytes returns the size of the changes to tables that are lent.
func (p *Pool) LentBytes() int64 { return p.lent.changedBytes() }

// Bytes returns all the memory that the tables hold.
func (p *Pool) Bytes() int64 { return p.total.Load() }

// copiesUnderWay is about how many copies of a row the operators, a spill and a checkpoint hold while it passes through.
const copiesUnderWay = 8

// noteWide tells the pool of an entry that is wider than a slab.
func (p *Pool) noteWide(size int) {
	for old := p.widest.Load(); old < int64(size) && !p.widest.CompareAndSwap(old, int64(size)); {
		old = p.widest.Load()
	}
}

// ageWidest forgets the wide entries from before its last call.
func (p *Pool) ageWidest() { p.wasWidest.Store(p.widest.Swap(0)) }

// cacheLimit returns how much clean data may be kept. Nothing else counts the copies
// of a row that is under way, so the cache makes room for them while rows are wide.
func (p *Pool) cacheLimit() int64 {
	return max(p.CacheBytes-copiesUnderWay*max(p.widest.Load(), p.wasWidest.Load()), p.CacheBytes/8)
}

// Freeze adds the changes since the last cut to w.
func (p *Pool) Freeze(w *disk.Write) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, d := range p.drops {
		w.Deletes = append(w.Deletes, disk.PrefixSpan(d.prefix))
	}
	for _, s := range p.takeChanged() {
		s.frozenBy = p.open
		p.frozenStates = append(p.frozenStates, s)
		for _, t := range s.tables {
			t.freeze(w)
		}
	}
	p.open++
}

// takeChanged returns the tables that have changed since a cut last took them. Those that are lent stay for a later one.
func (p *Pool) takeChanged() (taken []*State) {
	p.changedMu.Lock()
	defer p.changedMu.Unlock()
	var lent []*State
	for _, s := range p.changed {
		switch {
		case s.dropped:
		case s.lent():
			lent = append(lent, s)
		default:
			s.changed.Store(false)
			taken = append(taken, s)
		}
	}
	p.changed = lent
	return taken
}

// Settle makes clean what was frozen, once view shows it. The caller keeps the
// view alive until the next Settle.
func (p *Pool) Settle(view *disk.View) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closeCursors()
	p.view = view
	p.ageWidest()
	p.durable = p.open - 1
	for len(p.drops) > 0 && p.drops[0].checkpoint <= p.durable {
		p.drops = p.drops[1:]
	}
	for _, s := range p.frozenStates {
		if !s.lent() {
			s.settle()
		}
	}
	p.frozenStates = nil
}

// Trim lets go of the files that the last step read, and brings the cache back
// under its limit at the expense of the handles that hold the most.
func (p *Pool) Trim() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closeCursors()
	// Some room is left so that a step can load without evicting its own tables.
	limit := p.cacheLimit()
	if p.cleanBytes() <= limit-limit/16 {
		return
	}
	target := limit - limit/8
	stuck := map[*handle]bool{}
	for p.cleanBytes() > target {
		h := p.largest(stuck)
		if h == nil {
			return
		}
		before := h.cleanBytes()
		h.cache.evict(min(p.cleanBytes()-target, before/4+1))
		stuck[h] = h.cleanBytes() >= before
	}
}

func (p *Pool) largest(except map[*handle]bool) *handle {
	var largest *handle
	for _, s := range p.owners {
		if s.lent() {
			continue
		}
		for _, t := range s.tables {
			for _, h := range t.handles {
				if !except[h] && (largest == nil || h.burden() > largest.burden()) {
					largest = h
				}
			}
		}
	}
	return largest
}

// Close lets go of the disk.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed.Store(true)
	p.closeCursors()
	p.mu.Unlock()
	p.counts.Wait()
}
