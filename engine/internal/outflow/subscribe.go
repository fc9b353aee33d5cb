// Package outflow takes changes out of the database: to subscribers, and to the other ends of sinks.
//
// Both read a relation's log of changes, which package history keeps, as far as a published snapshot says that it is complete.
//
//	subscribe.go  following a relation or a query; narrow.go serves a subscriber whose view has gained columns
//	sinks.go      starting and stopping deliveries, and trimming the logs behind them
//	delivery.go   the goroutine that delivers one sink; connection.go has its work over one connection
//	await.go      waiting for sinks, as FLUSH does
//	takeover.go   a sink whose other end is not as it left it; resync.go gives it a new snapshot
package outflow

import (
	"cmp"
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/build"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/history"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/sql"
)

// Subscriptions opens subscriptions. Its methods may be called concurrently.
type Subscriptions struct {
	loop    *loop.Loop
	builder *build.Builder
	sinks   *Sinks
}

// NewSubscriptions returns those of a loop. sinks trims their logs too.
func NewSubscriptions(l *loop.Loop, builder *build.Builder, sinks *Sinks) *Subscriptions {
	return &Subscriptions{loop: l, builder: builder, sinks: sinks}
}

// A Start says where a subscription begins.
type Start struct {
	// Snapshot begins with the rows that there are.
	Snapshot bool
	// After, unless nil, resumes after that epoch, with no snapshot.
	After *changelog.Epoch
}

// A Subscription follows the changes of a relation or query. One goroutine uses it at a time.
type Subscription struct {
	loop   *loop.Loop
	object *catalog.Object
	cursor *history.Cursor
	// job, unless nil, runs the query that is followed.
	job *build.Job
	// first is the epoch that the subscription begins at, until Next has reported it.
	first    *publish.Snapshot
	snapshot bool
}

// A Yield takes some of an epoch's changes, with every column. It may keep the batch.
type Yield func(changelog.Epoch, *changelog.Batch) error

// Subscribe follows a table or materialized view. The caller must close the subscription.
func (s *Subscriptions) Subscribe(ctx context.Context, obj *catalog.Object, start Start) (*Subscription, error) {
	return s.open(ctx, &Subscription{loop: s.loop, object: obj}, start)
}

// SubscribeQuery follows a query, given as a materialized view with no name, which lasts
// as long as the subscription. planned is the catalog that it was planned against.
func (s *Subscriptions) SubscribeQuery(ctx context.Context, view *catalog.Object, planned *catalog.Catalog, snapshot bool) (*Subscription, error) {
	job := s.builder.NewJob(view, build.Spec{Planned: planned, Eager: true, Discard: !snapshot})
	if err := job.Fill(ctx); err != nil {
		job.Close()
		return nil, err
	}
	return s.open(ctx, &Subscription{loop: s.loop, object: view, job: job}, Start{Snapshot: snapshot})
}

func (s *Subscriptions) open(ctx context.Context, sub *Subscription, start Start) (*Subscription, error) {
	sub.snapshot = start.Snapshot && start.After == nil
	if err := s.loop.Change(ctx, func() (bool, error) { return true, s.follow(sub, start.After) }); err != nil {
		sub.Close()
		return nil, err
	}
	return sub, nil
}

func (s *Subscriptions) follow(sub *Subscription, after *changelog.Epoch) error {
	m := s.loop.Machine
	n := m.Graph.Node(sub.object.ID)
	switch {
	case n == nil || !graph.SameColumns(n.Object.Columns, sub.object.Columns):
		return commit.ErrConflict.WithDetail("The relation was altered or dropped.")
	case after == nil:
		sub.first = s.loop.Publisher.Hold(m)
		after = &sub.first.Epoch
	case *after > m.Epoch():
		return sql.Errorf(sql.InvalidParameterValue, "epoch %d has not been reached; the latest is %d", *after, m.Epoch())
	case *after < n.History.Since:
		return sql.Errorf(sql.SnapshotTooOld, "the changes of %q after epoch %d are no longer kept", n.Object.Name, *after).
			WithDetail("The earliest epoch to resume after is %d.", n.History.Since).
			WithHint("Subscribe with a snapshot, and set retain_history on the relation to keep more.")
	}
	if n.Build != nil {
		n.Build.DiscardAfter = *after // A query's rows are needed for its snapshot alone.
	}
	sub.cursor = n.History.Follow(*after, n.LogOpener(m.Store))
	s.sinks.logging[n] = struct{}{}
	return nil
}

// Next passes on the snapshot, or else the net changes of the epochs that have
// been published since the last call, retractions first in each. It waits for
// an epoch, though that may have no changes, and returns the last that is complete.
//
// If ctx ends while it waits, it may be called again. After any other error it may not.
func (sub *Subscription) Next(ctx context.Context, yield Yield) (changelog.Epoch, error) {
	if sub.first != nil {
		return sub.begin(ctx, yield)
	}
	snapshot, err := sub.await(ctx, sub.cursor.Position()+1)
	if err != nil {
		return 0, err
	}
	through, err := snapshot.Complete(sub.object.ID), snapshot.Failure(sub.object)
	snapshot.Release()
	if err != nil {
		return 0, err
	}
	wide := narrowing{types: sub.object.Types()}
	defer wide.close()
	err = sub.cursor.Read(through, func(epoch changelog.Epoch, b *changelog.Batch) error {
		if len(b.Columns) == len(sub.object.Columns) {
			return yield(epoch, b)
		}
		if epoch != wide.epoch {
			if err := wide.settle(yield); err != nil {
				return err
			}
		}
		return wide.add(sub.loop.Store, epoch, b)
	})
	if err != nil {
		return 0, err
	}
	return through, wide.settle(yield)
}

// begin reports the first epoch, once the relation has reached it.
func (sub *Subscription) begin(ctx context.Context, yield Yield) (changelog.Epoch, error) {
	first := sub.first
	sub.cursor.Waiting(true)
	err := first.Readable(ctx, sub.object)
	sub.cursor.Waiting(false)
	if err != nil {
		return 0, cmp.Or(sub.cursor.Err(), err)
	}
	// Until a checkpoint has the step that ended there, a crash would merge it with the next, and AFTER would repeat its changes.
	saved, err := sub.await(ctx, first.Epoch)
	if err != nil {
		return 0, err
	}
	saved.Release()
	sub.first = nil
	defer first.Release()
	if !sub.snapshot {
		return first.Epoch, nil
	}
	return first.Epoch, first.Scan(context.WithoutCancel(ctx), sub.object, publish.Read{}, func(b *changelog.Batch) error { return yield(first.Epoch, b) })
}

// await returns a reference to the first published snapshot in which the relation is complete through an epoch, unless the cursor is cut off first.
func (sub *Subscription) await(ctx context.Context, epoch changelog.Epoch) (*publish.Snapshot, error) {
	sub.cursor.Waiting(true)
	defer sub.cursor.Waiting(false)
	for {
		snapshot, advanced := sub.loop.Publisher.When(func(s *publish.Snapshot) bool { return s.Complete(sub.object.ID) >= epoch })
		if snapshot != nil {
			return snapshot, nil
		}
		select {
		case <-advanced:
		case <-sub.cursor.Cut():
			return nil, sub.cursor.Err()
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// Close ends the subscription.
func (sub *Subscription) Close() {
	if sub.first != nil {
		sub.first.Release()
		sub.first = nil
	}
	if sub.job != nil {
		sub.job.Close()
		return
	}
	// An error only says that the database has stopped, which ends the subscription too.
	_ = sub.loop.Do(context.Background(), func() error {
		if n := sub.loop.Machine.Graph.Node(sub.object.ID); n != nil {
			n.History.Unfollow(sub.cursor)
			n.TuneHistory(sub.loop.Store)
		}
		return nil
	})
}
