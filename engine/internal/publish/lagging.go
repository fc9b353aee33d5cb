package publish

import (
	"cmp"
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/sql"
)

// behind is what has become of a relation that had yet to reach a snapshot's epoch. The publisher's lock guards it.
type behind struct {
	// reached, unless nil, has the relation exactly as of the epoch. Its other relations may be later.
	reached *Snapshot
	// lost, unless nil, says why the relation will never be there.
	lost error
	// paused, unless nil, says why it will not be there for now.
	paused error
}

func (b *behind) settled() bool { return b.reached != nil || b.lost != nil }

// Resolve tells the snapshots in use what has become of the relations that they wait for. It is for the engine's loop,
// which calls it after each entry. A lane ends a step at the epoch of each such snapshot, so none is passed over.
func (p *Publisher) Resolve(m *machine.Machine) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting = slices.DeleteFunc(p.waiting, func(s *Snapshot) bool { return s.resolve(m) })
}

// resolve reports whether the snapshot waits for nothing any more.
func (s *Snapshot) resolve(m *machine.Machine) (done bool) {
	p := s.publisher
	var present *Snapshot
	done = true
	for id, b := range s.behind {
		if b.settled() {
			continue
		}
		was, n, waited := s.lags[id].Object, m.Graph.Node(id), *b
		switch {
		case n == nil:
			b.lost = sql.Errorf(sql.UndefinedTable, "%s %q was dropped", was.Kind, was.Name)
		case n.Object.Home != was.Home:
			b.lost = sql.Errorf(sql.SerializationFailure, "%s %q was replaced before it had caught up with this snapshot", was.Kind, was.Name)
		case n.Lane != nil && n.Lane.Applied < s.Epoch && s.Epoch < n.Lane.NoStopBefore:
			b.lost = sql.Errorf(sql.SerializationFailure, "an input of %s %q was replaced before it had caught up with this snapshot", was.Kind, was.Name)
		case n.AppliedThrough(m.Epoch()) >= s.Epoch:
			present = s.retainPresent(m, present)
			b.reached = present
		case n.Paused() != (b.paused != nil):
			b.paused = PausedError(n)
		}
		if *b != waited {
			signal(&p.resolved)
		}
		done = done && b.settled()
	}
	return done
}

// retainPresent returns a reference to the machine's present state, which is the given one unless that is nil.
func (s *Snapshot) retainPresent(m *machine.Machine, present *Snapshot) *Snapshot {
	if present != nil {
		present.Retain()
		return present
	}
	shown := m.Show()
	shown.Lags, shown.Epoch = nil, s.Epoch
	present = newSnapshot(s.publisher, shown)
	present.place = s.publisher.live.PushBack(present)
	return present
}

// PausedError returns the error for a read that would wait for a node, if that is paused. Otherwise it returns nil.
func PausedError(n *graph.Node) error {
	if !n.Paused() {
		return nil
	}
	return sql.Errorf(sql.ObjectNotInPrerequisiteState, "materialized view %q is paused, and has changes that it has not applied", n.Object.Name).
		WithHint("Run ALTER MATERIALIZED VIEW %s RESUME.", n.Object.Name)
}

// PausedUpstream returns the error of a paused view that keeps a node from reaching an epoch, or nil if there is none.
func PausedUpstream(n *graph.Node, epoch changelog.Epoch) error {
	for _, input := range graph.Upstream(n) {
		if input.Paused() && input.Lane.Applied < epoch {
			return PausedError(input)
		}
	}
	return nil
}

// Awaited returns the epochs of the snapshots in use that some relation has yet to reach.
func (p *Publisher) Awaited() (stops []graph.Stop) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.waiting {
		stops = append(stops, graph.Stop{Epoch: s.Epoch, Now: s.now})
	}
	return stops
}

// AwaitInputs returns when all that an object's definition names has reached the snapshot's epoch. It fails as a read of those would for not having.
func (s *Snapshot) AwaitInputs(ctx context.Context, obj *catalog.Object) error {
	return s.await(ctx, s.upstream(obj)[1:])
}

// await returns when all of some relations have reached the snapshot's epoch, or one is known not to.
func (s *Snapshot) await(ctx context.Context, objects []*catalog.Object) error {
	for {
		news, err := s.check(objects)
		if news == nil {
			return err
		}
		select {
		case <-news:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// check returns a channel if await must wait for it, and otherwise its result.
func (s *Snapshot) check(objects []*catalog.Object) (<-chan struct{}, error) {
	p := s.publisher
	p.mu.Lock()
	defer p.mu.Unlock()
	waits := false
	for _, obj := range objects {
		if b := s.behind[obj.ID]; b != nil && b.reached == nil {
			if err := cmp.Or(b.lost, b.paused, p.closed); err != nil {
				return nil, err
			}
			waits = true
		}
	}
	if waits {
		return watch(&p.resolved), nil
	}
	return nil, nil
}

// holderOf returns the snapshot that has a relation as of this one's epoch, or as near to it as the relation has come.
func (s *Snapshot) holderOf(id catalog.ID) *Snapshot {
	b := s.behind[id]
	if b == nil {
		return s
	}
	s.publisher.mu.Lock()
	defer s.publisher.mu.Unlock()
	return cmp.Or(b.reached, s)
}

// Complete returns the last epoch through which the log of a relation's changes may be read. It is the snapshot's, unless the relation lags.
func (s *Snapshot) Complete(id catalog.ID) changelog.Epoch {
	if lag, lags := s.lags[id]; lags {
		return lag.Shown
	}
	return s.Epoch
}
