// Package advisory holds the locks of pg_advisory_lock and its kin. They guard no data: what a key stands for is the clients' business.
package advisory

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// maxHolds bounds the locks of all sessions together.
const maxHolds = 250_000

var (
	errDeadlock = sql.Errorf(sql.DeadlockDetected, "deadlock detected").
			WithDetail("This session waits for an advisory lock that another has, and that one waits for this.")
	errTimeout = sql.Errorf(sql.LockNotAvailable, "canceling statement due to lock timeout")
	errFull    = sql.Errorf(sql.OutOfMemory, "the sessions may hold at most %d advisory locks", maxHolds)
)

// A Manager has the advisory locks of all sessions. The zero value is ready.
type Manager struct {
	// mu also guards every Holder.
	mu    sync.Mutex
	locks map[function.AdvisoryKey]*lock
	// holds counts the entries in all the holders' maps.
	holds int
}

// A lock is a key that some session holds.
type lock struct {
	holders []*Holder
	// queue lists the waiters in order of arrival.
	queue []*Holder
}

// A Holder has the advisory locks of a session. One goroutine at a time may use it.
type Holder struct {
	Manager *Manager
	// Timeout returns the bound on each wait, or zero.
	Timeout func() time.Duration

	// held counts how often each lock has been taken and not given up.
	held map[function.AdvisoryLock]int64
	// taken lists, in order, the locks that end with the transaction. Only the session's goroutine uses it.
	taken []function.AdvisoryLock
	// awaited is nil unless the session waits. Granting it closes granted.
	awaited *function.AdvisoryLock
	granted chan struct{}
}

// Lock takes a lock. Unless wait is set, it reports false if another session is in the way.
func (h *Holder) Lock(ctx context.Context, wanted function.AdvisoryLock, wait bool) (bool, error) {
	h.Manager.mu.Lock()
	defer h.Manager.mu.Unlock()
	switch blocked := len(h.blockers(wanted)) > 0; {
	case wanted.Transaction && h.held[wanted] > 0:
		return true, nil
	case h.held[wanted] == 0 && h.Manager.holds >= maxHolds:
		return false, errFull
	case !blocked:
		h.grant(wanted)
	case !wait:
		return false, nil
	case h.wouldWaitFor(h, wanted, map[*Holder]bool{}):
		return false, errDeadlock
	default:
		if err := h.await(ctx, wanted); err != nil {
			return false, err
		}
	}
	if wanted.Transaction {
		h.taken = append(h.taken, wanted)
	}
	return true, nil
}

// Unlock undoes one taking of a lock of the session, and reports whether there was one.
func (h *Holder) Unlock(held function.AdvisoryLock) bool {
	h.Manager.mu.Lock()
	defer h.Manager.mu.Unlock()
	count := h.held[held]
	if count == 1 {
		h.release(held)
	} else if count > 1 {
		h.held[held]--
	}
	return count > 0
}

// UnlockAll gives up all the locks but those of the transaction.
func (h *Holder) UnlockAll() {
	h.Manager.mu.Lock()
	defer h.Manager.mu.Unlock()
	for _, held := range slices.Collect(maps.Keys(h.held)) {
		if !held.Transaction {
			h.release(held)
		}
	}
}

// Taken returns a count of the transaction's locks, which Release can go back to.
func (h *Holder) Taken() int { return len(h.taken) }

// Release gives up the locks that the transaction has taken since Taken returned kept.
func (h *Holder) Release(kept int) {
	if len(h.taken) <= kept {
		return
	}
	h.Manager.mu.Lock()
	defer h.Manager.mu.Unlock()
	for _, held := range h.taken[kept:] {
		h.release(held)
	}
	h.taken = h.taken[:kept]
}

// Waits reports whether the session waits for a lock. Any goroutine may call it.
func (h *Holder) Waits() bool {
	h.Manager.mu.Lock()
	defer h.Manager.mu.Unlock()
	return h.awaited != nil
}

// The functions below are for a caller that holds the manager's mutex.

// has reports whether h holds a key in one mode, for the session or for the transaction.
func (h *Holder) has(key function.AdvisoryKey, shared bool) bool {
	return h.held[function.AdvisoryLock{Key: key, Shared: shared}] > 0 ||
		h.held[function.AdvisoryLock{Key: key, Shared: shared, Transaction: true}] > 0
}

// blockers returns the other sessions whose locks keep h from one.
func (h *Holder) blockers(wanted function.AdvisoryLock) []*Holder {
	l := h.Manager.locks[wanted.Key]
	if l == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(l.holders), func(other *Holder) bool {
		return other == h || wanted.Shared && !other.has(wanted.Key, false)
	})
}

// wouldWaitFor reports whether h, to get a lock, has to wait for a session, directly or through others. seen holds those that have been followed.
func (h *Holder) wouldWaitFor(session *Holder, wanted function.AdvisoryLock, seen map[*Holder]bool) bool {
	seen[h] = true
	return slices.ContainsFunc(h.blockers(wanted), func(other *Holder) bool {
		return other == session || !seen[other] && other.awaited != nil && other.wouldWaitFor(session, *other.awaited, seen)
	})
}

func (h *Holder) grant(wanted function.AdvisoryLock) {
	m := h.Manager
	if m.locks == nil {
		m.locks = map[function.AdvisoryKey]*lock{}
	}
	if h.held == nil {
		h.held = map[function.AdvisoryLock]int64{}
	}
	if m.locks[wanted.Key] == nil {
		m.locks[wanted.Key] = &lock{}
	}
	if l := m.locks[wanted.Key]; !slices.Contains(l.holders, h) {
		l.holders = append(l.holders, h)
	}
	if h.held[wanted] == 0 {
		m.holds++
	}
	h.held[wanted]++
}

// release gives a lock up however often it was taken, and passes it to the waiters that this makes way for.
func (h *Holder) release(held function.AdvisoryLock) {
	m, l := h.Manager, h.Manager.locks[held.Key]
	delete(h.held, held)
	m.holds--
	if !h.has(held.Key, false) && !h.has(held.Key, true) {
		l.holders = without(l.holders, h)
	}
	var remaining []*Holder
	for _, waiter := range l.queue {
		if len(waiter.blockers(*waiter.awaited)) > 0 {
			remaining = append(remaining, waiter)
			continue
		}
		waiter.grant(*waiter.awaited)
		waiter.awaited = nil
		close(waiter.granted)
	}
	l.queue = remaining
	if len(l.holders) == 0 {
		delete(m.locks, held.Key)
	}
}

// await queues for a lock, and lets go of the mutex until that is granted or the wait is cut off.
func (h *Holder) await(ctx context.Context, wanted function.AdvisoryLock) (err error) {
	l := h.Manager.locks[wanted.Key]
	l.queue, h.awaited, h.granted = append(l.queue, h), &wanted, make(chan struct{})
	var timeout <-chan time.Time
	if limit := h.Timeout(); limit > 0 {
		timeout = time.After(limit)
	}
	h.Manager.mu.Unlock()
	select {
	case <-h.granted:
	case <-timeout:
		err = errTimeout
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	h.Manager.mu.Lock()
	if h.awaited == nil {
		return nil // The lock has been granted, if only as the wait was cut off.
	}
	l.queue, h.awaited = without(l.queue, h), nil
	return err
}

func without(list []*Holder, h *Holder) []*Holder {
	return slices.DeleteFunc(list, func(other *Holder) bool { return other == h })
}
