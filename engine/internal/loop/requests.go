package loop

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A waiter is a function that the loop calls, once in each turn, until it says that it is done.
type waiter struct {
	try func() (done bool, err error)
	// publishes says that the result waits for the epoch that the function ends in.
	publishes bool
	result    Outcome

	mu sync.Mutex
	// over says that the function is done, or that its caller has stopped waiting.
	over bool
}

// An Outcome receives the one result of a request.
type Outcome chan error

// NewOutcome returns an outcome that has room for its result.
func NewOutcome() Outcome { return make(Outcome, 1) }

// Do runs f on the loop and returns its error. Once f has begun, ctx has no effect.
func (l *Loop) Do(ctx context.Context, f func() error) error {
	return l.Until(ctx, func() (bool, error) { return true, f() })
}

// Until runs try on the loop, and again in each turn, until it says that it is done or fails.
// It must be cheap until then. If ctx ends first, it is not run again.
func (l *Loop) Until(ctx context.Context, try func() (done bool, err error)) error {
	return l.request(ctx, &waiter{try: try})
}

// Change is Until for a function that may submit entries. It returns once the epoch that it ended in is
// durable and visible, also if it fails, since the reason may lie in an epoch that its caller has yet to see.
func (l *Loop) Change(ctx context.Context, try func() (done bool, err error)) error {
	return l.request(ctx, &waiter{try: try, publishes: true})
}

func (l *Loop) request(ctx context.Context, w *waiter) error {
	if ctx.Err() != nil { // select would choose at random.
		return context.Cause(ctx)
	}
	w.result = NewOutcome()
	select {
	case l.requests <- w:
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-l.stopping.Done():
		return l.StopCause()
	}
	select {
	case err := <-w.result:
		return err
	case <-l.stopped:
	case <-ctx.Done():
		if w.withdraw() {
			return context.Cause(ctx)
		}
	}
	return l.Await(w.result)
}

// withdraw reports whether the function is not done, and so never will be.
func (w *waiter) withdraw() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	pending := !w.over
	w.over = true
	return pending
}

// Await returns a result, or the reason why none will come. Any goroutine may call it.
func (l *Loop) Await(result Outcome) error {
	select {
	case err := <-result:
		return err
	case <-l.stopped:
	}
	select {
	case err := <-result:
		return err
	default:
		return l.StopCause()
	}
}

// attempt reports whether a waiter is over.
func (l *Loop) attempt(w *waiter) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.over || l.stopping.Err() != nil {
		return w.over
	}
	done, err := w.try()
	w.over = done || err != nil
	switch {
	case !w.over:
	case w.publishes:
		l.ReplyWhenPublished(w.result, err)
	default:
		w.result <- err
	}
	return w.over
}

// RunWaiters gives each request that is not done another try.
func (l *Loop) RunWaiters() { l.waiters = slices.DeleteFunc(l.waiters, l.attempt) }

// Receive waits for a request, a wake-up, the end of a checkpoint, the alarm, or a value from a channel of the caller's.
// It attends to the first three, and reports whether there was such a value.
func Receive[T any](l *Loop, alarm <-chan time.Time, extra <-chan T, also <-chan struct{}) (value T, received bool) {
	var (
		request   *waiter
		committed bool
		result    error
	)
	checkpoint := l.Log.Committed()
	l.mu.Unlock()
	select {
	case value = <-extra:
		received = true
	case request = <-l.requests:
	case result = <-checkpoint:
		committed = true
	case <-also:
	case <-l.wakeups:
	case <-alarm:
	case <-l.stopping.Done():
	}
	l.mu.Lock()
	if request != nil && !l.attempt(request) {
		l.waiters = append(l.waiters, request)
	}
	if committed {
		_ = l.Check(l.endCheckpoint(result)) // The caller sees that the loop is stopping.
	}
	return value, received
}

// Checkpoint returns once a checkpoint covers every epoch so far. Other work goes on meanwhile.
func (l *Loop) Checkpoint(ctx context.Context) error {
	var committed func() bool
	return l.Until(ctx, func() (bool, error) {
		if committed == nil {
			committed = l.Log.Want()
		}
		return committed(), nil
	})
}

// lightBytes is how much a checkpoint may have to write while clients wait for it.
const lightBytes = 16 << 20

// Lighten comes before an entry with an Action. No later epoch is shown until a checkpoint has that
// entry, so whatever would make that checkpoint long goes in one of its own first, for which nothing else waits.
func (l *Loop) Lighten(ctx context.Context) error {
	if l.Store.DirtyBytes()+l.Store.CommittingBytes() < lightBytes {
		return nil
	}
	return l.Checkpoint(ctx)
}

// Burdened reports whether a checkpoint has yet to write a change that was too large for memory,
// or more than sources alone could have brought it. Any goroutine may call it.
func (l *Loop) Burdened() bool {
	store := l.Store
	return store.SpilledBytes() >= lightBytes || max(store.DirtyBytes(), store.CommittingBytes()) > max(3*l.Options.DirtyBytes, lightBytes)
}
