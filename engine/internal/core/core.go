// Package core turns writes and source messages into a sequence of durable
// epochs, and serves each as a snapshot.
//
// One goroutine, the sequencer, owns all state that changes. Everything else
// sends it requests or reads what it has published. Read in this order:
//
//	sequencer.go   the loop that gathers input and makes steps
//	graph.go       the running form of the catalog; timers.go says what is due
//	step.go        carrying a step's changes through the graph
//	overflow.go    the output of a step that is too large for memory
//	record.go      a step's input, as journalled
//	durability.go  the journal and checkpoints; recovery.go reads them back
//	publish.go     showing an epoch once it is computed and durable
//	snapshot.go    reading an epoch
//
// Changes come in through commit.go and truncate.go, and from connectors through source.go,
// intake.go, pace.go, upsert.go and watermark.go; flush.go waits for those. They go out
// through history.go, to subscribe.go and to sink.go, courier.go and trip.go; takeover.go
// and resync.go serve a sink whose other end is not as it left it. The catalog
// changes through define.go, build.go, backfill.go and replace.go; keep.go and
// transfer.go let a replacement keep operators.
// Rows that come behind a watermark are passed on by behind.go, remembered by marks.go and
// logged by laterows.go, which publiclog.go shows; raise.go lets a view go on without an idle input.
// changes.go keeps the order of a table's changes, and expiry.go and deadline.go apply a ttl.
// What is going on is told by status.go, pipeline.go, meter.go and omissions.go.
package core

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// Options configures Open. Only Storage.Dir is required, and no other but Batch changes an answer.
type Options struct {
	Storage storage.Options
	// Files is the folder that file connectors stay beneath.
	Files     *os.Root
	Now       func() time.Time
	Logger    *slog.Logger
	Workers   int
	BatchRows int
	// CheckpointInterval is how much step time passes between checkpoints. It bounds recovery.
	CheckpointInterval time.Duration
	// DirtyBytes is how much changed state starts a checkpoint. At twice as much, sources wait.
	DirtyBytes int64
	// KeyBytes, if positive, stops a view in which an operator needs more memory for one key.
	KeyBytes int64
	// Batch, in a new folder, keeps every window open until Finish, so that no row is late.
	Batch bool
}

func (o Options) withDefaults() Options {
	if o.Now == nil {
		o.Now = time.Now
	}
	o.Logger = cmp.Or(o.Logger, slog.Default())
	o.Workers = cmp.Or(o.Workers, runtime.GOMAXPROCS(0))
	o.BatchRows = cmp.Or(o.BatchRows, changelog.BatchRows)
	o.CheckpointInterval = cmp.Or(o.CheckpointInterval, 1500*time.Millisecond)
	o.DirtyBytes = cmp.Or(o.DirtyBytes, 256<<20)
	return o
}

// stepBytes bounds the decoded messages in one step, which sources share equally,
// and in each source's queue. It follows DirtyBytes so that an ordinary step does not spill.
func (o Options) stepBytes() int { return int(min(max(o.DirtyBytes/4, minStepBytes), 16<<20)) }

const minStepBytes = 256 << 10

// A Core is an open database. Its methods may be called concurrently.
type Core struct {
	// transactions is shared by the readers of tables that follow upstream transactions.
	transactions connector.Transactions
	// jobs holds what was last heard of each Flink job.
	jobs atomic.Pointer[map[string]JobStatus]

	// omissions counts the input that has been left out.
	omissions omissions

	options   Options
	store     *storage.Store
	published *publisher
	// lastRowID is the last row id handed out. Each step records it.
	lastRowID atomic.Int64

	requests chan request
	commits  chan *commit
	wakeups  chan struct{}
	// stopping ends when Close is called or a fault stops the database.
	stopping context.Context
	stop     context.CancelCauseFunc
	stopped  chan struct{}
	closeErr error
}

// A request runs on the sequencer, between steps.
type request func(*sequencer)

var errClosed = sql.Errorf(sql.AdminShutdown, "the database is shutting down")

// Open recovers the database from its last checkpoint and its journal, and starts it.
func Open(o Options) (*Core, error) {
	store, err := storage.Open(o.Storage)
	if err != nil {
		return nil, err
	}
	c := &Core{
		options:   o.withDefaults(),
		store:     store,
		published: new(publisher),
		requests:  make(chan request),
		commits:   make(chan *commit, maxStepCommits),
		wakeups:   make(chan struct{}, 1),
		stopped:   make(chan struct{}),
	}
	c.stopping, c.stop = context.WithCancelCause(context.Background())
	s := newSequencer(c)
	if err := s.recover(); err != nil {
		c.stop(err)
		return nil, errors.Join(err, s.release())
	}
	go func() {
		defer close(c.stopped)
		c.closeErr = s.run()
	}()
	return c, nil
}

// Close takes a last checkpoint and closes the database. Every snapshot must
// have been released. It returns the fault that stopped the database, if one did.
func (c *Core) Close() error {
	c.stop(errClosed)
	<-c.stopped
	return errors.Join(c.closeErr, c.store.Close())
}

// Stopping is closed when the database stops taking work. If Close has not been
// called, a disk fault has stopped it: the process must call Close and exit,
// since carrying on would diverge from what a restart recovers.
func (c *Core) Stopping() <-chan struct{} { return c.stopping.Done() }

// Store returns the store, for the scratch state of queries.
func (c *Core) Store() *storage.Store { return c.store }

// Workers returns the number of workers.
func (c *Core) Workers() int { return c.options.Workers }

// NextRowIDs takes n consecutive row ids and returns the first. No committed row has had any of them.
func (c *Core) NextRowIDs(n int) int64 { return c.lastRowID.Add(int64(n)) - int64(n) + 1 }

// wake tells the sequencer that there may be input. It never blocks.
func (c *Core) wake() {
	select {
	case c.wakeups <- struct{}{}:
	default:
	}
}

// do runs f on the sequencer and returns its error. Once f has been taken, ctx has no effect.
func (c *Core) do(ctx context.Context, f func(*sequencer) error) error {
	done := newOutcome()
	select {
	case c.requests <- func(s *sequencer) { done <- f(s) }:
		return <-done
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.stopping.Done():
		return c.stopCause()
	}
}

// An outcome receives the one result of a request.
type outcome chan error

func newOutcome() outcome { return make(outcome, 1) }

// await returns a request's result, or the reason why none will come.
func (c *Core) await(ctx context.Context, done outcome) error {
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.stopped:
		select {
		case err := <-done:
			return err
		default:
			return c.stopCause()
		}
	}
}

func (c *Core) stopCause() error {
	cause := context.Cause(c.stopping)
	if errors.Is(cause, errClosed) {
		return cause
	}
	return sql.Errorf(sql.IOError, "the database has stopped: %v", cause)
}
