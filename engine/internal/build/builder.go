// Package build makes new views, sinks and indexes, and replaces views, while all else keeps running.
//
// The statement's own goroutine takes a job through its phases: start, fill, drain, whatever the kind of job
// must check, and one entry that ends it. The rows are worked through by the new node's lane. Until that
// entry nothing is journalled, so a crash or a cancel leaves nothing.
//
//	builder.go     the kinds of job; replace.go has the replacement of a view
//	job.go         the phases that all share
//	arrangements.go  those that a new node reads
//	feed.go        the earlier rows of a new node: scan.go, replay.go and transfer.go each supply one kind
//	parts.go       reading a slice of stored rows on all workers
//	tail.go        following a node's changes while its rows are read
//	unique.go      checking a new unique index
//	difference.go  what a replacement changes; promises.go says whether dependants can take that
//	keep.go        what a replacement can keep, and what it would lose
package build

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/engine/internal/lanes"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/sql"
)

// A Builder runs jobs. Its methods may be called concurrently.
type Builder struct {
	loop    *loop.Loop
	sources *ingest.Sources
	lanes   *lanes.Scheduler

	arrangements arrangements
}

// New returns the builder of a loop.
func New(l *loop.Loop, sources *ingest.Sources, scheduler *lanes.Scheduler) *Builder {
	return &Builder{loop: l, sources: sources, lanes: scheduler, arrangements: arrangements{wanted: map[string]int{}, making: map[string]bool{}}}
}

// Build gives a new view, sink or index an id, fills it from the existing rows
// and messages of its inputs, and adds it to the catalog. It returns when the
// object is durable and has caught up. If it fails or ctx ends, nothing is left of the object.
//
// planned is the catalog that obj was planned against: the build fails if what
// it reads has changed. also, unless nil, edits the catalog in the epoch that
// adds obj, and may refuse it.
func (b *Builder) Build(ctx context.Context, obj *catalog.Object, planned *catalog.Catalog, also func(next *catalog.Catalog) error) ([]*sql.Error, error) {
	if err := b.awaitInputs(ctx, obj); err != nil {
		return nil, err
	}
	// What the sources of a sink without a snapshot hold now is among the rows that it leaves out.
	discard := obj.Kind == catalog.Sink && !policy.Of(obj).Snapshot
	j := b.NewJob(obj, Spec{Planned: planned, Eager: discard, Discard: discard})
	defer j.Close()
	if !discard {
		if err := j.warnOfRestamping(); err != nil {
			return nil, err
		}
	}
	if err := j.Fill(ctx); err != nil {
		return nil, err
	}
	if err := j.attach(ctx, also); err != nil {
		return nil, err
	}
	if discard {
		return j.Warnings, nil
	}
	warnings, err := b.catchUp(ctx, obj, j.feed.sources)
	if err != nil && ctx.Err() != nil {
		return nil, errors.Join(err, b.withdraw(context.WithoutCancel(ctx), obj))
	}
	return append(j.Warnings, warnings...), err
}

// awaitInputs lets a new object start from every acknowledged commit. Otherwise an input that lags would pass some on as later changes.
func (b *Builder) awaitInputs(ctx context.Context, obj *catalog.Object) error {
	snapshot, err := b.loop.Publisher.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Release()
	return snapshot.AwaitInputs(ctx, obj)
}

// attach makes the epoch in which a node that has been filled joins the catalog.
func (j *Job) attach(ctx context.Context, also func(*catalog.Catalog) error) error {
	enter := func() (bool, error) {
		next := j.loop.Machine.NextCatalog()
		next.Put(j.Node.Object)
		if also != nil {
			if err := also(next); err != nil {
				return true, err
			}
		}
		if j.object.Kind == catalog.Sink {
			j.Node.Delivery.Identity = rand.Text()
		}
		return true, j.loop.Act(&machine.Attach{Node: j.Node}, next)
	}
	if j.object.Kind == catalog.Index && j.object.Unique {
		return j.checkUniqueAndThen(ctx, enter)
	}
	return j.Finish(ctx, enter)
}

// catchUp waits until a new object has all that its sources hold, and returns
// what its creator should know. A source that has failed is only a warning:
// the object is as fresh as any other that reads it.
func (b *Builder) catchUp(ctx context.Context, obj *catalog.Object, sources []catalog.ID) (warnings []*sql.Error, _ error) {
	// tolerate makes a warning of an error that is not the statement's or the server's.
	tolerate := func(err error) error {
		fault, isSQL := errors.AsType[*sql.Error](err)
		if !isSQL || ctx.Err() != nil || b.loop.Stopping().Err() != nil {
			return err
		}
		warnings = append(warnings, fault)
		return nil
	}
	if len(sources) > 0 {
		if err := tolerate(b.sources.Drain(ctx, ingest.Drain{Sources: sources, Emit: true})); err != nil {
			return nil, err
		}
	}
	err := b.loop.Do(ctx, func() error {
		warnings = append(warnings, b.takeWarnings(sources)...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	snapshot, err := b.loop.Publisher.Snapshot()
	if err != nil {
		return nil, err
	}
	defer snapshot.Release()
	if err := tolerate(snapshot.Readable(ctx, obj)); err != nil {
		return nil, err
	}
	return warnings, nil
}

// takeWarnings is for the loop. It returns those of some sources' readers that have not been passed on.
func (b *Builder) takeWarnings(sources []catalog.ID) (warnings []*sql.Error) {
	for _, id := range sources {
		if n := b.loop.Machine.Graph.Node(id); n != nil {
			warnings = append(warnings, b.sources.Of(n).TakeWarnings()...)
		}
	}
	return warnings
}

// withdraw removes an object whose creation was cancelled after it had joined the catalog, unless it has gained dependants.
func (b *Builder) withdraw(ctx context.Context, obj *catalog.Object) error {
	return b.loop.Change(ctx, func() (bool, error) {
		e := b.loop.NewEntry()
		e.Catalog = b.loop.Machine.NextCatalog()
		if e.Catalog.Get(obj.ID) == nil || len(e.Catalog.Dependants(obj.ID))+len(e.Catalog.Indexes(obj.ID)) > 0 {
			return true, nil
		}
		e.Catalog.Remove(obj.ID)
		return true, b.loop.Submit(e)
	})
}
