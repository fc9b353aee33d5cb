// Package build commits a transaction's definitions. It makes new views, sinks and indexes, and replaces
// old ones, while all else keeps running, and then switches to all of them in one epoch.
//
// The transaction's own goroutine takes a job for each through its phases: start, fill, drain, and whatever the
// kind of job must check. The rows are worked through by the new node's lane. One entry ends all the jobs.
// Until that entry nothing of them is journalled, so a crash or a cancel leaves nothing.
//
//	builder.go       the Builder, and what follows the switch
//	survey.go        what a draft needs built, in which order, and from what
//	keep.go          what a replacement can keep, and what it would lose
//	recorded.go      what a sink of changes() must not miss
//	deploy.go        filling all of that; switch.go has the entry that ends it
//	member.go        one object's part in that entry; replace.go has that of a replacement
//	job.go           the phases that every node goes through
//	arrangements.go  those that a new node reads
//	feed.go          the earlier rows of a new node: scan.go, replay.go and transfer.go each supply one kind
//	parts.go         reading a slice of stored rows on all workers
//	tail.go          following a node's changes while its rows are read
//	unique.go        checking a new unique index
//	difference.go    what a replacement changes; promises.go says whether dependants can take that
package build

import (
	"context"
	"errors"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/engine/internal/lanes"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/sql"
)

// A Builder runs jobs. Its methods may be called concurrently.
type Builder struct {
	// Sinks must be set before the first deployment.
	Sinks Sinks

	loop    *loop.Loop
	sources *ingest.Sources
	commits *commit.Committer
	lanes   *lanes.Scheduler

	arrangements arrangements
}

// Sinks is what the replacement of a sink needs of those who deliver it. Its methods are for the loop.
type Sinks interface {
	// Excuse keeps a sink's full backlog from holding its inputs up, until the function that it returns is called.
	Excuse(sink *graph.Node) (end func())
	// Drained hurries a sink, and reports whether it has delivered its backlog. It fails if the sink cannot.
	Drained(sink *graph.Node) (bool, error)
	// Succeed gives a sink's new node what the old one knows of the other end. The new one's backlog starts with a snapshot.
	Succeed(old, built *graph.Node)
}

// New returns the builder of a loop.
func New(l *loop.Loop, sources *ingest.Sources, commits *commit.Committer, scheduler *lanes.Scheduler) *Builder {
	return &Builder{
		loop: l, sources: sources, commits: commits, lanes: scheduler,
		arrangements: arrangements{wanted: map[string]int{}, making: map[string]bool{}},
	}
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

// catchUp waits until some objects that have just been committed have all that their sources hold, and returns
// what their creator should know. A source that has failed is only a warning: they are as fresh as any other that reads it.
func (b *Builder) catchUp(ctx context.Context, objects []*catalog.Object, sources []catalog.ID) (warnings []*sql.Error, _ error) {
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
		err := b.loop.Do(ctx, func() error {
			warnings = append(warnings, b.takeWarnings(sources)...)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	snapshot, err := b.loop.Publisher.Snapshot()
	if err != nil {
		return nil, err
	}
	defer snapshot.Release()
	for _, obj := range objects {
		if err := tolerate(snapshot.Readable(ctx, obj)); err != nil {
			return nil, err
		}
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
	return b.commits.Define(ctx, func(next *catalog.Catalog) error {
		if len(next.Dependants(obj.ID))+len(next.Indexes(obj.ID)) == 0 {
			next.Remove(obj.ID)
		}
		return nil
	})
}
