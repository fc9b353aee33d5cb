// Package publish shows clients each epoch once it is both computed and durable.
//
//	publisher.go  which snapshot is the newest, and which are in use
//	snapshot.go   reading an epoch; scan.go reads a relation of it, in slices and in parts
//	lagging.go    waiting for a relation that has yet to reach it
//	failures.go   the errors that reads of a failing view give
package publish

import (
	"container/list"
	"slices"
	"sync"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/storage"
)

// A Publisher hands out snapshots. An epoch is computed and made durable on different
// goroutines, in either order. Its methods may be called concurrently, unless one says otherwise.
type Publisher struct {
	mu      sync.Mutex
	current *Snapshot
	pending []*Snapshot // computed, in order of epoch
	through changelog.Epoch
	replies []reply // in order of epoch
	// advanced, unless nil, is closed when another snapshot is published.
	advanced chan struct{}
	// closed is why no more will be.
	closed error

	// live lists the snapshots that have references, oldest first. waiting has those that some relation has yet to reach.
	live    list.List
	waiting []*Snapshot
	// resolved, unless nil, is closed when there is news for a waiting snapshot.
	resolved chan struct{}
}

// A reply waits for its epoch to be published.
type reply struct {
	epoch  changelog.Epoch
	done   chan<- error
	result error
}

// Hold returns a snapshot of the machine's present state, which may not be durable yet. It is for the engine's loop.
func (p *Publisher) Hold(m *machine.Machine) *Snapshot {
	s := newSnapshot(p, m.Show())
	p.mu.Lock()
	defer p.mu.Unlock()
	s.place = p.live.PushBack(s)
	if len(s.behind) > 0 {
		p.waiting = append(p.waiting, s)
		s.resolve(m)
	}
	return s
}

// Offer publishes the machine's present state, as soon as that is durable. It is for the engine's loop.
func (p *Publisher) Offer(m *machine.Machine) {
	s := p.Hold(m)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pending = append(p.pending, s)
	p.advance()
}

// Durable notes that every epoch through the given one would survive a crash.
func (p *Publisher) Durable(epoch changelog.Epoch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.through = max(p.through, epoch)
	p.advance()
}

// Reply sends result to done, which has room for it, once epoch is published.
func (p *Publisher) Reply(epoch changelog.Epoch, done chan<- error, result error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.replies = append(p.replies, reply{epoch, done, result})
	p.advance()
}

func (p *Publisher) advance() {
	n := 0
	for ; n < len(p.pending) && p.pending[n].Epoch <= p.through; n++ {
		if p.current != nil && p.current.refs.Add(-1) == 0 {
			p.free(p.current)
		}
		p.current = p.pending[n]
	}
	p.pending = slices.Delete(p.pending, 0, n)
	if n > 0 {
		signal(&p.advanced)
	}
	for n = 0; n < len(p.replies) && p.current != nil && p.replies[n].epoch <= p.current.Epoch; n++ {
		p.replies[n].done <- p.replies[n].result
	}
	p.replies = slices.Delete(p.replies, 0, n)
}

// signal closes a channel that watch has made.
func signal(c *chan struct{}) {
	if *c != nil {
		close(*c)
		*c = nil
	}
}

// watch returns a channel that the next signal closes.
func watch(c *chan struct{}) <-chan struct{} {
	if *c == nil {
		*c = make(chan struct{})
	}
	return *c
}

// free follows a snapshot's last reference.
func (p *Publisher) free(s *Snapshot) {
	p.live.Remove(s.place)
	if s.behind != nil {
		p.waiting = slices.DeleteFunc(p.waiting, func(other *Snapshot) bool { return other == s })
	}
	s.disk.Release()
	for _, b := range s.behind {
		if b.reached != nil && b.reached.refs.Add(-1) == 0 {
			p.free(b.reached)
		}
	}
}

// Snapshot returns the newest published epoch, which the caller must release.
// It holds every commit that has been acknowledged.
func (p *Publisher) Snapshot() (*Snapshot, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == nil {
		return nil, p.closed
	}
	p.current.Retain()
	return p.current, nil
}

// When returns a reference to the published snapshot if ready is true of it, and otherwise a channel that is closed when it may be.
func (p *Publisher) When(ready func(*Snapshot) bool) (*Snapshot, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current != nil && ready(p.current) {
		p.current.Retain()
		return p.current, nil
	}
	return nil, watch(&p.advanced)
}

// Epoch returns the published epoch, or zero if there is none.
func (p *Publisher) Epoch() changelog.Epoch {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == nil {
		return 0
	}
	return p.current.Epoch
}

// CutOffOld makes the oldest snapshots fail, if those in use keep more memory alive than the given amount. Nothing is
// held against the newest, whose rows the store has anyway, nor against the first that is older. It is for the engine's loop.
func (p *Publisher) CutOffOld(latest *storage.Snapshot, limit int64) {
	var snapshots []*Snapshot
	p.mu.Lock()
	for e := p.live.Back(); e != nil; e = e.Prev() {
		snapshots = append(snapshots, e.Value.(*Snapshot))
	}
	published := p.current
	p.mu.Unlock()

	var counter storage.PinCounter
	counter.Add(latest)
	var pinned int64
	for _, s := range snapshots {
		rows := s.rows.Load()
		if rows == nil {
			continue
		}
		own := counter.Add(rows)
		if published == nil || s.Epoch >= published.Epoch {
			continue
		}
		// Once one goes, so do all that are older, since they may share what it held.
		if pinned > 0 && pinned+own > limit {
			s.rows.Store(nil)
		}
		pinned += own
	}
}

// InUse returns the number of snapshots that have references.
func (p *Publisher) InUse() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.live.Len()
}

// Close lets go of the snapshots, and gives the reason to all who ask for one or wait on one.
func (p *Publisher) Close(why error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range append(p.pending, p.current) {
		if s != nil && s.refs.Add(-1) == 0 {
			p.free(s)
		}
	}
	p.current, p.pending, p.replies, p.closed = nil, nil, nil, why
	signal(&p.resolved)
}
