// Package loop is the one goroutine that changes the database, as the packages around the machine see it.
// They send it requests, and on it they submit entries. Package core runs it.
//
//	loop.go      opening, stopping, and the goroutine's lock
//	requests.go  running a function on the goroutine, now or when a condition holds
//	submit.go    append, apply, publish
//	limit.go     how long a step waits for a view; watchdog.go ends the wait
//	gate.go      which relations take input; lock.go lets a transaction keep it from some
//	meter.go     the account of the work done
package loop

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/engine/internal/secrets"
	"github.com/weirdb/weir/engine/internal/wal"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A Loop holds what its goroutine owns. Its exported fields do not change. Only those
// methods may be called from other goroutines that say so, or that take a context.
type Loop struct {
	Options   Options
	Store     *storage.Store
	Machine   *machine.Machine
	Log       *wal.Log
	Publisher *publish.Publisher
	Gate      *Gate
	Meter     *Meter
	// Background counts the goroutines that must end before the store is closed.
	Background sync.WaitGroup

	// BeforeCatalog is called before an entry with another catalog is applied, and AfterRelink after one that has changed the graph.
	BeforeCatalog func(next *catalog.Catalog)
	AfterRelink   func() error

	// mu is held by the goroutine, except while it waits: for something to do, or for dataflows.
	mu    sync.Mutex
	limit limit

	requests chan *waiter
	waiters  []*waiter
	wakeups  chan struct{}
	// stopping ends when Stop is called, and stopped is closed when the goroutine has ended.
	stopping context.Context
	stop     context.CancelCauseFunc
	stopped  chan struct{}
	// recovered is what the replay has left to be attended to.
	recovered machine.Effects
}

// ErrClosed is the cause of an orderly stop.
var ErrClosed = sql.Errorf(sql.AdminShutdown, "the database is shutting down")

var processStart = time.Now()

// Open recovers the database from its last checkpoint and its journal. The caller is then the loop's goroutine,
// and may hand that on to another. It sets the hooks, calls Start, and in the end Shut.
func Open(options Options) (*Loop, error) {
	o := options.withDefaults()
	o.Logger.Info("opening the data folder", "folder", o.Storage.Dir)
	var keys *catalog.Keyring
	o.Storage.Prepare = func(f *storage.Folder) (err error) {
		keys, err = secrets.Prepare(f, o.SecretKey, o.Logger)
		return err
	}
	store, err := storage.Open(o.Storage)
	if err != nil {
		return nil, err
	}
	l := &Loop{
		Options: o, Store: store, Publisher: new(publish.Publisher), Gate: new(Gate), Meter: new(Meter),
		requests: make(chan *waiter), wakeups: make(chan struct{}, 1), stopped: make(chan struct{}),
	}
	l.stopping, l.stop = context.WithCancelCause(context.Background())
	l.limit = limit{stopping: l.stopping, stepTime: o.StepTime, overranAt: map[catalog.ID]time.Time{}}
	l.mu.Lock()
	if err := l.recover(keys); err != nil {
		l.stop(err)
		return nil, errors.Join(err, store.Close())
	}
	secrets.WarnOfLocked(l.Machine.Catalog(), o.Logger)
	return l, nil
}

func (l *Loop) recover(keys *catalog.Keyring) (err error) {
	o := l.Options
	l.Machine, err = machine.Load(machine.Options{
		Env: compute.Env{
			Store: l.Store, Workers: o.Workers, BatchRows: o.BatchRows, KeyBytes: o.KeyBytes, OutputBytes: int(o.DirtyBytes/2) + 1,
			Nanos: func() int64 { return int64(time.Since(processStart)) },
		},
		Keys: keys, Logger: o.Logger, StepBytes: o.StepBytes(), BufferBytes: 2 * o.DirtyBytes, Computing: l.Waiting,
	})
	if err != nil {
		return err
	}
	// The step may have been made in time before the crash. Its replay finds the cache empty, and gets longer.
	last := &limit{stopping: l.stopping, stepTime: 2 * o.StepTime}
	l.Log, l.recovered, err = wal.Open(l.Machine, wal.Options{
		Interval: o.CheckpointInterval, DirtyBytes: o.DirtyBytes, LastEntry: last, Durable: l.Publisher.Durable, Failed: l.Stop, Logger: o.Logger,
	})
	return err
}

// Start publishes the epoch that has been recovered. first, unless nil, is an action whose epoch must come before any other is durable.
func (l *Loop) Start(first machine.Action) error {
	l.Machine.Omissions.Forget() // Those of the journal are an earlier run's.
	if err := l.Machine.SweepRejects(); err != nil {
		return err
	}
	l.Publisher.Durable(l.Machine.Epoch())
	l.Publisher.Offer(l.Machine)
	if first != nil || l.recovered.Lagged != nil {
		e := &machine.Entry{Epoch: l.Machine.Epoch() + 1, Now: l.Machine.Now(), Action: first, Lagged: l.recovered.Lagged}
		if err := l.Submit(e); err != nil {
			return err
		}
	}
	return l.relinked()
}

// Waiting runs a function that changes nothing which Inspect may look at.
func (l *Loop) Waiting(wait func()) {
	l.mu.Unlock()
	defer l.mu.Lock()
	wait()
}

// Inspect runs a function that only reads, on the caller's goroutine. It does not wait for a dataflow's step,
// and so may find the machine in the middle of an entry. Any goroutine may call it.
func (l *Loop) Inspect(read func()) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopping.Err() != nil {
		return l.StopCause()
	}
	read()
	return nil
}

// Wake tells the loop that there may be something to do. Any goroutine may call it, and it never blocks.
func (l *Loop) Wake() {
	select {
	case l.wakeups <- struct{}{}:
	default:
	}
}

// Stop makes the loop end, and gives up the step that is under way. Any goroutine may call it.
func (l *Loop) Stop(cause error) { l.stop(cause) }

// Stopping ends when Stop is called. Any goroutine may call it.
func (l *Loop) Stopping() context.Context { return l.stopping }

// StopCause returns what to tell a client once the loop is stopping. Any goroutine may call it.
func (l *Loop) StopCause() error {
	cause := context.Cause(l.stopping)
	if errors.Is(cause, ErrClosed) {
		return cause
	}
	return sql.Errorf(sql.IOError, "the database has stopped: %v", cause)
}

// Check stops the database on a fault of the disk, and returns what to tell a client about it. Any goroutine may call it.
func (l *Loop) Check(fault error) error {
	if fault == nil {
		return nil
	}
	l.stop(fault)
	return l.StopCause()
}

// Shut ends the goroutine's work, once all that it started has been told to stop. The store is left open.
func (l *Loop) Shut() error {
	for _, n := range l.Machine.Graph.All {
		n.History.CutOff(l.StopCause())
	}
	err := l.Log.Close()
	l.Publisher.Close(l.StopCause())
	close(l.stopped)
	l.mu.Unlock()
	l.Background.Wait()
	return err
}
