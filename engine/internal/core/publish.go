package core

import (
	"slices"
	"sync"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
)

// The publisher shows each epoch once it is both computed and durable. The two
// happen on different goroutines, in either order.
type publisher struct {
	mu      sync.Mutex
	current *Snapshot
	pending []*Snapshot // computed, in order of epoch
	through changelog.Epoch
	replies []reply // in order of epoch
	// advanced, unless nil, is closed when a later epoch is published.
	advanced chan struct{}
}

// A reply waits for its epoch to be published.
type reply struct {
	epoch  changelog.Epoch
	done   outcome
	result error
}

// computed takes over a reference to a snapshot.
func (p *publisher) computed(s *Snapshot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pending = append(p.pending, s)
	p.advance()
}

// durable notes that every epoch through the given one would survive a crash.
func (p *publisher) durable(epoch changelog.Epoch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.through = max(p.through, epoch)
	p.advance()
}

// reply sends result to done once epoch is published.
func (p *publisher) reply(epoch changelog.Epoch, done outcome, result error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.replies = append(p.replies, reply{epoch, done, result})
	p.advance()
}

func (p *publisher) advance() {
	n := 0
	for ; n < len(p.pending) && p.pending[n].Epoch <= p.through; n++ {
		if p.current != nil {
			p.current.Release()
		}
		p.current = p.pending[n]
	}
	if p.pending = slices.Delete(p.pending, 0, n); n > 0 && p.advanced != nil {
		close(p.advanced)
		p.advanced = nil
	}
	for n = 0; n < len(p.replies) && p.replies[n].epoch <= p.current.Epoch; n++ {
		p.replies[n].done <- p.replies[n].result
	}
	p.replies = slices.Delete(p.replies, 0, n)
}

// snapshot returns a reference to the published epoch, or nil after close.
func (p *publisher) snapshot() *Snapshot {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current != nil {
		p.current.Retain()
	}
	return p.current
}

// after returns a reference to the published epoch if it is later than the
// given one, and otherwise a channel that is closed when it may be.
func (p *publisher) after(epoch changelog.Epoch) (*Snapshot, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current != nil && p.current.Epoch > epoch {
		p.current.Retain()
		return p.current, nil
	}
	if p.advanced == nil {
		p.advanced = make(chan struct{})
	}
	return nil, p.advanced
}

func (p *publisher) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range append(p.pending, p.current) {
		if s != nil {
			s.Release()
		}
	}
	p.current, p.pending, p.replies = nil, nil, nil
}

// shown is what a snapshot holds beside stored rows. Snapshots share its maps,
// so a change sets a map to nil and the next snapshot gets a new one.
type shown struct {
	// failing has the views with failed rows, and gives the fault of any that is broken.
	failing map[catalog.ID]*sql.Error
	sources map[catalog.ID]sourceProgress
}

// sourceProgress is what it takes to read a source again.
type sourceProgress struct {
	position connector.Position
}

func (n *node) sourceProgress() sourceProgress {
	return sourceProgress{position: n.Position.Clone()}
}

// offer hands the current epoch to the publisher.
func (s *sequencer) offer() { s.published.computed(s.snapshot()) }

// snapshot returns a reference to the current epoch, which may not be durable yet.
func (s *sequencer) snapshot() *Snapshot {
	if s.shown.failing == nil {
		s.shown.failing = map[catalog.ID]*sql.Error{}
		for id, n := range s.nodes {
			if n.Errors > 0 || n.Broken != nil {
				s.shown.failing[id] = n.Broken
			}
		}
	}
	if s.shown.sources == nil {
		s.shown.sources = map[catalog.ID]sourceProgress{}
		for _, n := range s.sources {
			if n.rows == nil {
				s.shown.sources[n.obj.ID] = n.sourceProgress()
			}
		}
	}
	rows := s.latest()
	rows.Retain()
	return &Snapshot{Epoch: s.epoch, Catalog: s.catalog, core: s.Core, rows: rows, shown: s.shown}
}
