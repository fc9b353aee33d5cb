// Package core opens the database and runs its loop: gather, append, apply, publish.
//
// core.go puts the parts together, and turn.go is what the loop does each time round. The parts are packages beside this one:
//
//	machine    the state, and Apply; graph, compute, change, backlog, history, marks, rejects and systable serve it
//	wal        the journal and the policy for checkpoints
//	secrets    the key under which checkpoints and the journal hold secrets
//	publish    snapshots
//	loop       requests to the one goroutine that changes anything, and the way of an entry through the above
//	ingest     sources and event time; upsert serves it
//	replicate  the tables that follow another database; reshape serves it
//	commit     the checking of writes
//	lanes      the running of nodes that lag
//	build      the commit of definitions, which draft holds: backfills and replacements
//	provision  what such commits make outside for their sinks
//	outflow    subscriptions and sinks
//	status     what is going on
package core

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"syscall"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/build"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/engine/internal/lanes"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/engine/internal/outflow"
	"github.com/weirdb/weir/engine/internal/provision"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/engine/internal/refill"
	"github.com/weirdb/weir/engine/internal/replicate"
	"github.com/weirdb/weir/engine/internal/status"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// Options configures Open.
type Options = loop.Options

// A Core is an open database. Its methods may be called concurrently, and so may those of its parts that take a context.
type Core struct {
	Commits       *commit.Committer
	Builds        *build.Builder
	Provisions    provision.Ledger
	Sources       *ingest.Sources
	Replication   *replicate.Sources
	Refills       *refill.Refiller
	Sinks         *outflow.Sinks
	Subscriptions *outflow.Subscriptions
	Status        *status.Reporter

	loop  *loop.Loop
	lanes *lanes.Scheduler
	// nextPinCheck is when the memory of old snapshots is next counted.
	nextPinCheck time.Time
	// stopped receives the result of the loop's goroutine.
	stopped chan error
}

// Open recovers the database from its last checkpoint and its journal, and starts it. A view that lags goes on catching up afterwards.
func Open(o Options) (*Core, error) {
	l, err := loop.Open(o)
	if err != nil {
		return nil, err
	}
	c := &Core{loop: l, lanes: lanes.New(l), Sources: ingest.New(l), stopped: make(chan error, 1)}
	c.Replication = replicate.New(l)
	c.Refills = refill.New(l, c.Sources)
	c.Commits = commit.New(l, c.Sources.Clocks)
	c.Builds = build.New(l, c.Sources, c.Commits, c.lanes)
	c.Sinks = outflow.NewSinks(l, c.Builds, c.Sources)
	c.Builds.Sinks = c.Sinks
	c.Subscriptions = outflow.NewSubscriptions(l, c.Builds, c.Sinks)
	c.Status = status.New(l, c.Sources, c.Replication, c.Sinks)
	l.BeforeCatalog = func(next *catalog.Catalog) {
		c.Builds.PruneArrangements(next)
		c.Sinks.StopChanged(next)
	}
	l.AfterRelink = func() error {
		c.Replication.Tune()
		return errors.Join(c.Sources.Tune(), c.Sinks.Tune())
	}
	if err := c.start(); err != nil {
		l.Stop(err)
		return nil, errors.Join(err, c.shutDown(), l.Store.Close())
	}
	go func() { c.stopped <- c.run() }()
	return c, nil
}

func (c *Core) start() error {
	hasSinks, err := c.Sinks.Recover()
	if err != nil {
		return err
	}
	var first machine.Action
	switch renew := (machine.RenewExpiries{}); {
	case renew.Needed(c.loop.Machine):
		first = renew
	case hasSinks:
		first = machine.SaveDeliveries{}
	}
	if err := c.loop.Start(first); err != nil {
		return err
	}
	return c.Builds.DropUnusedArrangements()
}

// Close takes a last checkpoint and closes the database. It waits for no view. Every snapshot
// must have been released. It returns the fault that stopped the database, if one did.
func (c *Core) Close() error {
	c.loop.Stop(loop.ErrClosed)
	return errors.Join(<-c.stopped, c.loop.Store.Close())
}

// Stopping is closed when the database stops taking work. If Close has not been
// called, a disk fault has stopped it: the process must call Close and exit,
// since carrying on would diverge from what a restart recovers.
func (c *Core) Stopping() <-chan struct{} { return c.loop.Stopping().Done() }

// Snapshot returns the newest published epoch, which the caller must release.
// It holds every commit that has been acknowledged.
func (c *Core) Snapshot() (*publish.Snapshot, error) { return c.loop.Publisher.Snapshot() }

// Store returns the store, for the scratch state of queries.
func (c *Core) Store() *storage.Store { return c.loop.Store }

// NextRowIDs takes n consecutive row ids and returns the first. No committed row has had any of them.
func (c *Core) NextRowIDs(n int) int64 { return c.loop.Machine.NextRowIDs(n) }

// IDs returns what gives new objects their ids.
func (c *Core) IDs() *catalog.IDs { return &c.loop.Machine.IDs }

// Checkpoint returns once a checkpoint covers every epoch so far.
func (c *Core) Checkpoint(ctx context.Context) error { return c.loop.Checkpoint(ctx) }

// Flush returns once all that the running sources hold now is in every answer
// and has been delivered by every sink. It fails, by name, on a failed source or sink.
func (c *Core) Flush(ctx context.Context) error { return c.flush(ctx, ingest.Drain{Emit: true}) }

// Finish is Flush, and also declares the sources complete, and if asked the tables
// that clients write: their windows close, and any row that comes afterwards is late.
func (c *Core) Finish(ctx context.Context, tables bool) error {
	if err := c.flush(ctx, ingest.Drain{Emit: true, Final: true, Tables: tables}); err != nil {
		return err
	}
	// What has been left out is only known once every view has got here.
	epoch := c.loop.Publisher.Epoch()
	return c.loop.Until(ctx, func() (bool, error) {
		return !slices.ContainsFunc(c.loop.Machine.Graph.Lagging, func(n *graph.Node) bool {
			return n.Build == nil && n.Lane.Applied < epoch && !slices.ContainsFunc(graph.Upstream(n), (*graph.Node).Paused)
		}), nil
	})
}

func (c *Core) flush(ctx context.Context, d ingest.Drain) error {
	if err := c.Replication.Drain(ctx); err != nil {
		return err
	}
	if err := c.Sources.Drain(ctx, d); err != nil {
		return err
	}
	return c.Sinks.Await(ctx)
}

// Backup copies the database, with every commit acknowledged before the call,
// into a new folder beneath Files. Work goes on meanwhile.
func (c *Core) Backup(ctx context.Context, folder string) error {
	if err := c.Checkpoint(ctx); err != nil {
		return err
	}
	err := c.loop.Store.Backup(ctx, c.loop.Options.Files, folder)
	if _, ok := errors.AsType[*fs.PathError](err); !ok {
		return err
	}
	code := sql.IOError
	if errors.Is(err, syscall.ENOSPC) {
		code = sql.DiskFull
	}
	return sql.Errorf(code, "could not back up to %q: %v", folder, err)
}
