package core

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

const (
	// A courier tries again after firstRetry, and after twice as long each time up to lastRetry.
	firstRetry = 100 * time.Millisecond
	lastRetry  = 5 * time.Second
	// checkEvery is how often a courier with nothing to deliver looks whether its sink has been taken over.
	checkEvery = time.Second
	// epochBuffer is the size past which an epoch is read from the log at each pass, and not held.
	epochBuffer = 8 << 20
)

// A courier delivers a sink's published epochs from its log, on a goroutine of its own.
//
// It may die at any point: the other end commits each lot of changes together
// with its progress, and the next courier goes on from there.
type courier struct {
	core    *Core
	obj     *catalog.Object
	log     *storage.Log
	options connector.WriteOptions
	began   changelog.Epoch
	// checkpointed is an epoch that a checkpoint is known to hold.
	checkpointed changelog.Epoch

	stop    context.CancelFunc
	stopped chan struct{}
	hurried chan struct{}

	mu    sync.Mutex
	state connector.SinkState
	// unsettled says that a takeover or a RESYNC is not finished.
	unsettled bool
	// warning is what the last of those had to say.
	warning *sql.Error
	fault   error
	// news is closed, and replaced, whenever an attempt to deliver ends.
	news chan struct{}
}

// startCourier is for a change of the catalog, whose checkpoint makes the sink's state durable before the courier acts on it.
func (s *sequencer) startCourier(n *node) *courier {
	if n.sink.session == "" {
		n.sink.session = rand.Text()
	}
	n.BeginSession(n.sink.session)
	k := &courier{
		core: s.Core, obj: n.obj, log: n.history.log, began: n.Began, checkpointed: s.epoch + 1, state: n.SinkState, unsettled: n.Pending(),
		stopped: make(chan struct{}), hurried: make(chan struct{}, 1), news: make(chan struct{}),
	}
	k.options = connector.WriteOptions{
		Files: s.options.Files, Session: n.sink.session, Scratch: s.store.Scratch, MaxBytes: 4 * s.options.stepBytes(), FixOrder: k.awaitCheckpoint,
	}
	ctx, stop := context.WithCancel(context.Background())
	k.stop = stop
	previous, epoch := n.sink.last, s.epoch
	n.sink.last = k.stopped
	s.closing.Go(func() {
		defer close(k.stopped)
		if previous != nil {
			<-previous // two writers with one identity would fence each other
		}
		k.run(ctx, epoch)
	})
	return k
}

// sinkState returns the sink's state as of the last commit.
func (k *courier) sinkState() connector.SinkState {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.state
}

func (k *courier) setState(state connector.SinkState, unsettled bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.state, k.unsettled = state, unsettled
}

func (k *courier) delivered() changelog.Epoch { return k.sinkState().Delivered }

// reached reports whether the other end is settled, and has an epoch.
func (k *courier) reached(epoch changelog.Epoch) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return !k.unsettled && k.state.Delivered >= epoch
}

// hurry asks for a commit, or another attempt, at once.
func (k *courier) hurry() {
	select {
	case k.hurried <- struct{}{}:
	default:
	}
}

// trouble returns why the last attempt failed, if it did, and a channel that is closed after the next.
func (k *courier) trouble() (news <-chan struct{}, fault error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.news, k.fault
}

func (k *courier) report(fault error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	close(k.news)
	k.fault, k.news = fault, make(chan struct{})
}

// await returns when an epoch has been delivered, an attempt has failed, or the courier has been stopped.
func (k *courier) await(ctx context.Context, epoch changelog.Epoch) error {
	for news, _ := k.trouble(); !k.reached(epoch); {
		k.hurry()
		select {
		case <-news:
		case <-k.stopped:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		var fault error
		if news, fault = k.trouble(); fault != nil && !k.reached(epoch) {
			return sourceError(k.obj, fault)
		}
	}
	return nil
}

// run delivers until ctx ends. The sink's state is durable once the epoch after the given one is published.
func (k *courier) run(ctx context.Context, started changelog.Epoch) {
	snapshot, err := k.core.awaitEpoch(ctx, started, nil)
	if err != nil {
		return
	}
	snapshot.Release()
	interrupted := false
	for pause := firstRetry; ; pause = min(2*pause, lastRetry) {
		before := k.delivered()
		advanced, err := k.connect(ctx)
		if final, ok := errors.AsType[connector.StopError](err); ok {
			err = k.halt(ctx, final)
		}
		if ctx.Err() != nil {
			return
		}
		if advanced || k.delivered() > before {
			pause, interrupted = firstRetry, false
		}
		if errors.Is(err, connector.ErrInterrupted) && !interrupted {
			// The next connection finds out whether that was trouble.
			interrupted = true
			continue
		}
		k.core.options.Logger.Warn("a sink cannot deliver", "name", k.obj.Name, "cause", err)
		k.report(err)
		select {
		case <-time.After(pause):
		case <-k.hurried:
		case <-ctx.Done():
			return
		}
	}
}

// awaitCheckpoint returns once a checkpoint holds an epoch. Until then a crash has its changes made again, perhaps in another order.
func (k *courier) awaitCheckpoint(ctx context.Context, epoch changelog.Epoch) error {
	if epoch <= k.checkpointed {
		return nil
	}
	if err := k.persist(ctx, func(*sequencer, *node) {}); err != nil {
		return err
	}
	k.checkpointed = epoch
	return nil
}

// persist changes the sink on the sequencer, and returns once that and the courier's state are in a checkpoint.
func (k *courier) persist(ctx context.Context, change func(*sequencer, *node)) error {
	done := newOutcome()
	err := k.core.do(ctx, func(s *sequencer) error {
		n := s.nodes[k.obj.ID]
		if n == nil || n.sink.courier != k {
			return context.Canceled
		}
		n.SinkState = k.sinkState()
		change(s, n)
		s.replyWhenPublished(done, s.define(s.catalog.Clone(), nil))
		return nil
	})
	if err != nil {
		return err
	}
	return k.core.await(ctx, done)
}

// halt stops the sink until its user resumes it, and so ends the courier.
func (k *courier) halt(ctx context.Context, stop connector.StopError) error {
	k.mu.Lock()
	k.state.Truncated = k.state.Truncated || stop.Truncated
	k.mu.Unlock()
	return k.persist(ctx, func(s *sequencer, n *node) {
		s.options.Logger.Error("a sink has stopped", "name", n.obj.Name, "cause", stop.Why)
		n.Stopped = stop.Why
	})
}

// connect delivers over one connection until that fails, and reports whether it committed any changes.
func (k *courier) connect(ctx context.Context) (advanced bool, err error) {
	k.options.State = k.sinkState()
	w, err := connector.OpenWriter(ctx, k.obj, k.options)
	if err != nil {
		return false, err
	}
	defer w.Close()
	err = k.deliver(ctx, w)
	return w.Advanced(), err
}

// deliver gives a writer each published epoch, until that fails.
func (k *courier) deliver(ctx context.Context, w *connector.Writer) (err error) {
	if err := k.settle(ctx, w); err != nil {
		return err
	}
	t := &trip{courier: k, writer: w, written: k.delivered(), checkAt: time.Now().Add(checkEvery)}
	for seen := t.written; ; {
		snapshot, advanced := k.core.published.after(seen)
		if snapshot != nil {
			seen, t.held = snapshot.Epoch, snapshot.Readable(k.obj)
			if snapshot.Release(); t.held == nil {
				err = t.write(ctx, seen)
			}
		}
		if err == nil {
			err = t.rest(ctx, advanced)
		}
		if err != nil {
			return err
		}
	}
}
