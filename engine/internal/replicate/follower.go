package replicate

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/routine"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/reshape"
)

// errRestart says that the catalog has changed what a stream should read.
var errRestart = errors.New("the tables of the source have changed")

// A follower runs one source for as long as its connector stays the same.
type follower struct {
	loop   *loop.Loop
	source *catalog.Object
	// db is nil if the connector's options cannot be used.
	db     upstream.Database
	health *health
	stop   context.CancelFunc
	// done is closed when the follower's goroutines have ended.
	done chan struct{}

	// tables lists those that have no fault. nudges has a token when they have changed, a snapshot has ended, or a statement waits.
	tables atomic.Pointer[[]*catalog.Object]
	nudges chan struct{}
	// waiting counts the statements that wait for the position to move.
	waiting atomic.Int32
	// streaming says that a stream is open, and so that the database has been found to have the position.
	streaming atomic.Bool

	// These belong to the loop. unconfirmed lists, in order, the positions that the stream has not been told are durable.
	stream      upstream.Stream
	unconfirmed []positionAt
	// holdingSince gives, for a table that holds the source up, the time at which it began to.
	holdingSince map[catalog.ID]time.Time
}

type positionAt struct {
	epoch    changelog.Epoch
	position upstream.Position
}

// startFollower starts a source, once the follower that it had before, if any, has ended.
func startFollower(l *loop.Loop, source *catalog.Object, tables []*catalog.Object, former *follower) *follower {
	ctx, stop := context.WithCancel(l.Stopping())
	f := &follower{
		loop: l, source: source, health: newHealth(l, source), stop: stop,
		done: make(chan struct{}), nudges: make(chan struct{}, 1), holdingSince: map[catalog.ID]time.Time{},
	}
	f.tables.Store(&tables)
	db, err := connector.OpenDatabase(source.Connector, l.Options.Env())
	if err != nil {
		f.health.halt(err)
	} else {
		f.db = db
	}
	if source.Lost != nil {
		f.health.halt(source.Lost)
	}
	if former != nil {
		former.stop()
	}
	l.Background.Go(func() {
		defer close(f.done)
		if former != nil {
			<-former.done
		}
		if f.db != nil {
			f.run(ctx)
		}
	})
	return f
}

func (f *follower) run(ctx context.Context) {
	defer f.db.Close()
	var work sync.WaitGroup
	if !f.source.Restored {
		work.Go(func() { f.poll(ctx) })
	}
	if !isPaused(f.source) {
		work.Go(func() { f.follow(ctx) })
	}
	<-ctx.Done()
	work.Wait()
}

func (f *follower) setTables(tables []*catalog.Object) {
	if !sameTables(*f.tables.Swap(&tables), tables) {
		f.nudge()
	}
}

func (f *follower) nudge() {
	select {
	case f.nudges <- struct{}{}:
	default:
	}
}

// follow opens one stream after another, until the log is lost.
func (f *follower) follow(ctx context.Context) {
	copies := newCopies(f)
	defer copies.close()
	var pause backoff
	var last upstream.Position
	for ctx.Err() == nil && f.health.halted() == nil {
		tables, from, err := f.state(ctx)
		if err != nil {
			return
		}
		if from != last {
			pause, last = backoff{}, from
		}
		err = routine.Guard(func() error { return f.attempt(ctx, tables, from, copies) })
		if altered, ok := errors.AsType[*upstream.Altered](err); ok {
			err = f.revise(ctx, tables, altered)
		}
		if errors.Is(err, errRestart) || ctx.Err() != nil {
			continue
		}
		if err != nil {
			f.health.fail(f.source.ID, err)
		}
		if !upstream.IsLost(err) {
			pause.wait(ctx)
		}
	}
	f.storeLoss(ctx)
}

// storeLoss notes in the catalog that the log is lost. What has shown that may pass, as when a restored server's log has grown again.
func (f *follower) storeLoss(ctx context.Context) {
	// It fails only if the follower has been stopped.
	_ = f.onLoop(ctx, func() (bool, error) {
		if f.loop.Machine.Catalog().Get(f.source.ID).Lost != nil {
			return true, nil
		}
		e := f.loop.NewEntry()
		e.Catalog = f.loop.Machine.NextCatalog()
		source := e.Catalog.Get(f.source.ID).Clone()
		source.Lost = f.health.cause()
		e.Catalog.Put(source)
		return true, f.loop.Submit(e)
	})
}

// attempt reads the log for some tables. It ends with errRestart when they change.
func (f *follower) attempt(ctx context.Context, tables []*catalog.Object, from upstream.Position, copies *copies) error {
	if from == "" {
		return f.begin(ctx, tables)
	}
	// Nothing lands between here and the stream's start, so each copy is given every change that its snapshot lacks.
	copies.tune(ctx, tables, from)
	// A stream that is not read would keep its database from shutting down.
	if !copies.caughtUp(tables) {
		select {
		case <-f.nudges:
		case <-ctx.Done():
		}
		return errRestart
	}
	if err := f.awaitBacklogs(ctx, tables); err != nil {
		return err
	}
	return runSession(ctx, f, tables, from, copies)
}

// state returns the source's tables, and how far they have followed the log.
func (f *follower) state(ctx context.Context) (tables []*catalog.Object, position upstream.Position, err error) {
	err = f.onLoop(ctx, func() (bool, error) {
		tables, position = *f.tables.Load(), f.position()
		return true, nil
	})
	return tables, position, err
}

// onLoop is the loop's Until, for a context that the loop itself may have ended. The source is then gone, or has another follower.
func (f *follower) onLoop(ctx context.Context, try func() (done bool, err error)) error {
	return f.loop.Until(ctx, func() (bool, error) {
		if err := ctx.Err(); err != nil {
			return true, err
		}
		return try()
	})
}

// position is for the loop.
func (f *follower) position() upstream.Position {
	return connector.LogPosition(f.loop.Machine.Graph.Node(f.source.ID).Position)
}

// awaitBacklogs waits until no table is held back by a full backlog, or by a full disk.
func (f *follower) awaitBacklogs(ctx context.Context, tables []*catalog.Object) error {
	return f.onLoop(ctx, func() (bool, error) {
		if !sameTables(tables, *f.tables.Load()) {
			return true, errRestart
		}
		return f.heldBy(tables) == nil, nil
	})
}

// heldBy is for the loop. It says why some tables take no changes, unless they all do or that soon passes.
func (f *follower) heldBy(tables []*catalog.Object) error {
	for _, t := range tables {
		if why := f.loop.Gate.HeldBy(f.loop.Machine.Graph.Node(t.ID)); why != nil {
			return why
		}
	}
	return f.loop.Gate.DiskFull
}

// begin has the database keep its log, and stores where that starts. The source then gets another follower.
func (f *follower) begin(ctx context.Context, tables []*catalog.Object) error {
	// Were the empty position lost in a crash, the one before it would be taken for a place in the new log.
	if err := f.loop.Change(ctx, func() (bool, error) { return true, nil }); err != nil {
		return err
	}
	state, start, err := f.db.Begin(ctx)
	if err != nil {
		return err
	}
	names := make([]upstream.Name, len(tables))
	for i, t := range tables {
		names[i] = reshape.NameOf(t)
	}
	if err := f.db.Publish(ctx, names); err != nil {
		return err
	}
	return f.onLoop(ctx, func() (bool, error) {
		e := f.loop.NewEntry()
		e.Catalog = f.loop.Machine.NextCatalog()
		renew(e.Catalog, f.source.ID).StartLog = state
		e.Input(f.source.ID).Marks = []connector.Mark{connector.LogMark(start)}
		return true, f.loop.Submit(e)
	})
}

// renew gives a source a copy of its connector, which it returns, and so another follower.
func renew(c *catalog.Catalog, id catalog.ID) *catalog.Connector {
	source := c.Get(id).Clone()
	source.Connector, source.Lost = new(*source.Connector), nil
	c.Put(source)
	return source.Connector
}

func requests(tables []*catalog.Object) []upstream.Table {
	all := make([]upstream.Table, len(tables))
	for i, t := range tables {
		all[i] = reshape.Request(t)
	}
	return all
}

// notePosition is for the loop. It follows an entry that has moved the position, or the opening of a stream.
func (f *follower) notePosition() {
	// The oldest is kept, so that one is confirmed however fast the others come.
	f.unconfirmed = append(f.unconfirmed[:min(len(f.unconfirmed), 1)], positionAt{f.loop.Machine.Epoch(), f.position()})
}

func (f *follower) confirm(durable changelog.Epoch) {
	for len(f.unconfirmed) > 0 && f.unconfirmed[0].epoch <= durable {
		f.stream.Confirm(f.unconfirmed[0].position)
		f.unconfirmed = slices.Delete(f.unconfirmed, 0, 1)
	}
}
