package rowlock

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/storage/quota"
)

const (
	// lockBytes is roughly the memory of a lock, besides its key.
	lockBytes = 256
	// tableHolderWait is how long a transaction that has locked a table may wait for a row. Waits for
	// tables are the loop's, so a cycle through both kinds of lock can only be told by its lasting.
	tableHolderWait = time.Second
)

var (
	errDeadlock = sql.Errorf(sql.DeadlockDetected, "deadlock detected").
			WithDetail("This transaction waits for a row that another has locked, and that one waits for this.")
	errTableHolder = sql.Errorf(sql.DeadlockDetected, "deadlock suspected").
			WithDetail("This transaction has altered a table, and has waited a second for a row. The row's holder may be waiting for the table.")
	errTimeout = sql.Errorf(sql.LockNotAvailable, "canceling statement due to lock timeout")
	// errTaken is the answer to a request that would have to wait, and may not.
	errTaken = errors.New("the row is locked")
)

// A Holder has the row locks of a session's transaction. One goroutine at a time may use it.
type Holder struct {
	Manager *Manager
	// Timeout returns the bound on each wait, or zero.
	Timeout func() time.Duration
	// Catalog returns the newest catalog, with the transaction's own definitions.
	Catalog func() (*catalog.Catalog, error)
	// Tables has the tables that the transaction has locked.
	Tables *loop.Holder
	// Claim is the memory of the locks.
	Claim quota.Claim

	// taken lists, in order, each lock that it has taken or strengthened, and each pending write.
	taken   []taking
	pending pendingTotal
	// reliances lists the tables whose locks must last until the commit.
	reliances []reliance
	// waiting is guarded by the manager's mutex.
	waiting *waiter
}

// A taking is a lock, and the strength with which it was held before. Or else it is a pending write.
type taking struct {
	lock   *lock
	before parser.LockStrength
	write  *pendingWrite
}

func (r row) bytes() int64 { return lockBytes + int64(len(r.key)) }

// Taken returns a count that Release can go back to.
func (h *Holder) Taken() int { return len(h.taken) }

// holdsAny reports whether the transaction has taken a lock. Those of its pending writes do not count.
func (h *Holder) holdsAny() bool { return len(h.taken) > h.pending.writes }

// Waits reports whether the transaction waits for a row. Any goroutine may call it.
func (h *Holder) Waits() bool {
	h.Manager.mu.Lock()
	defer h.Manager.mu.Unlock()
	return h.waiting != nil
}

// Release gives up what has been taken since Taken returned kept.
func (h *Holder) Release(kept int) {
	if len(h.taken) <= kept {
		return
	}
	h.reliances = slices.DeleteFunc(h.reliances, func(r reliance) bool { return r.taken > kept })
	m := h.Manager
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, t := range slices.Backward(h.taken[kept:]) {
		if t.write != nil {
			m.withdraw(t.write)
			h.pending.add(t.write, -1)
			continue
		}
		m.weaken(t.lock, grant{holder: h, strength: t.before})
		h.Claim.Shrink(t.lock.bytes())
	}
	h.taken = slices.Delete(h.taken, kept, len(h.taken))
	if kept == 0 {
		h.taken = nil
	}
}

// standing reports whether the transaction holds what a request asks for, and whether another stands in its way.
func (h *Holder) standing(r request) (held, blocked bool) {
	h.Manager.mu.Lock()
	defer h.Manager.mu.Unlock()
	l := h.Manager.find(r.row)
	held = l.heldBy(h) >= r.strength
	return held, !held && l.blocks(grant{holder: h, strength: r.strength})
}

// couldTake reports whether a request could be granted at once.
func (h *Holder) couldTake(r request) bool {
	m := h.Manager
	m.mu.Lock()
	defer m.mu.Unlock()
	m.grantPending(r.table)
	l := m.find(r.row)
	return l.heldBy(h) >= r.strength || !l.blocks(grant{holder: h, strength: r.strength})
}

// take locks a row. Unless wait is set, it fails with errTaken if another transaction is in the way.
func (h *Holder) take(ctx context.Context, r request, wait bool) error {
	w, err := h.enqueue(r, wait)
	if w == nil {
		return err
	}
	err = h.await(ctx, w.granted)
	h.Manager.mu.Lock()
	defer h.Manager.mu.Unlock()
	if h.waiting == nil {
		// The lock has been granted, if only as the wait was cut off.
		return err
	}
	w.lock.queue = slices.DeleteFunc(w.lock.queue, func(other *waiter) bool { return other == w })
	h.waiting, h.taken = nil, h.taken[:len(h.taken)-1]
	h.Claim.Shrink(r.bytes())
	return err
}

// enqueue grants a request or refuses it, or else returns its place in the lock's queue.
func (h *Holder) enqueue(r request, wait bool) (*waiter, error) {
	m := h.Manager
	m.mu.Lock()
	defer m.mu.Unlock()
	m.grantPending(r.table)
	l, wanted := m.find(r.row), grant{holder: h, strength: r.strength}
	before := l.heldBy(h)
	var w *waiter
	switch {
	case before >= r.strength:
		return nil, nil
	case !l.blocks(wanted):
	case !wait:
		return nil, errTaken
	default:
		w = &waiter{grant: wanted, lock: l, granted: make(chan struct{})}
		if w.waitsFor(h, map[*Holder]bool{}) {
			return nil, errDeadlock
		}
	}
	if err := h.Claim.Grow(r.bytes()); err != nil {
		return nil, err
	}
	if l == nil {
		l = m.create(r.row)
	}
	h.taken = append(h.taken, taking{lock: l, before: before})
	if w == nil {
		l.set(wanted)
	} else {
		l.queue, h.waiting = append(l.queue, w), w
	}
	return w, nil
}

// await waits until a channel is closed, for as long as the transaction may wait for a lock.
func (h *Holder) await(ctx context.Context, done <-chan struct{}) error {
	var timeout, suspicion <-chan time.Time
	if limit := h.Timeout(); limit > 0 {
		timeout = time.After(limit)
	}
	if h.Tables.Locked() > 0 {
		suspicion = time.After(tableHolderWait)
	}
	select {
	case <-done:
		return nil
	case <-timeout:
		return errTimeout
	case <-suspicion:
		return errTableHolder
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Blocked is the error of a commit or a statement that needs locks which it may not wait for
// where it is. Persist takes them, and has it tried again.
type Blocked struct{ requests []request }

func (*Blocked) Error() string { return "another transaction has locked a row" }

// Persist calls try until that is not Blocked, and waits for the locks in between.
// Each time it gives up those that it has, and takes all in order of key. So it
// closes no cycle with transactions that lock in that order.
func (h *Holder) Persist(ctx context.Context, try func() error) error {
	kept := h.Taken()
	var needed []request
	for {
		err := try()
		blocked, ok := errors.AsType[*Blocked](err)
		if !ok {
			return err
		}
		h.Release(kept)
		needed = append(needed, blocked.requests...)
		slices.SortFunc(needed, compareRequests)
		for _, r := range needed {
			if err := h.take(ctx, r, true); err != nil {
				return err
			}
		}
	}
}
