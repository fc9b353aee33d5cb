package loop

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
)

// A Holder is a transaction that locks tables and sources. Those take no input from anyone else, and can still be read.
// The zero value holds none. Its fields belong to the loop, or to its transaction while that has no request under way.
type Holder struct {
	locked []catalog.ID
	// awaited, unless zero, is the relation that it waits for.
	awaited catalog.ID
}

// Locked returns the number of relations that are locked.
func (h *Holder) Locked() int { return len(h.locked) }

// Holds reports whether a relation is among them.
func (h *Holder) Holds(id catalog.ID) bool { return slices.Contains(h.locked, id) }

var errDeadlock = sql.Errorf(sql.DeadlockDetected, "deadlock detected").
	WithDetail("This transaction waits for a table that another has locked, and that one waits for this.")

// Lock waits until a table has stored all its input, and keeps further input from it.
// It returns once that is published. An id that has no node needs no lock.
func (l *Loop) Lock(ctx context.Context, h *Holder, id catalog.ID) error {
	err := l.Change(ctx, func() (bool, error) {
		n := l.Machine.Graph.Node(id)
		h.awaited = 0
		switch {
		case n == nil:
			return true, nil
		case !l.Gate.BusyFor(h, n):
			return l.Gate.TryLock(h, id), nil
		case l.Gate.waitsFor(l.Gate.locks[id], h):
			return true, errDeadlock
		}
		h.awaited = id
		return false, nil
	})
	if err != nil {
		// It fails only if the database has stopped.
		_ = l.Do(context.WithoutCancel(ctx), func() error {
			h.awaited = 0
			return nil
		})
	}
	return err
}

// waitsFor reports whether one holder waits for another, directly or not.
func (g *Gate) waitsFor(first, other *Holder) bool {
	for h, steps := first, 0; h != nil && first != other && steps <= len(g.locks); steps++ {
		if h = g.locks[h.awaited]; h == other {
			return true
		}
	}
	return false
}

// TryLock locks a relation unless another holder has, and reports whether h holds it.
func (g *Gate) TryLock(h *Holder, id catalog.ID) bool {
	if g.locks[id] == nil {
		if g.locks == nil {
			g.locks = map[catalog.ID]*Holder{}
		}
		g.locks[id], h.locked = h, append(h.locked, id)
	}
	return g.locks[id] == h
}

// Unlock gives up all but a holder's first locks. Any goroutine but the loop's may call it.
func (l *Loop) Unlock(h *Holder, kept int) {
	if h.Locked() <= kept {
		return
	}
	// It fails only if the database has stopped.
	_ = l.Do(context.Background(), func() error {
		l.Gate.Unlock(h, kept)
		l.Wake()
		return nil
	})
}

// Unlock gives up all but a holder's first locks.
func (g *Gate) Unlock(h *Holder, kept int) {
	for _, id := range h.locked[kept:] {
		delete(g.locks, id)
	}
	h.locked = h.locked[:kept]
}
