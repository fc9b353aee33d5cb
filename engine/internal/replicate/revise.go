package replicate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/routine"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/engine/internal/reshape"
)

const (
	// pollInterval is how often a database is asked for the changes that its log does not tell of, and for the size of that log.
	pollInterval = 2 * time.Second
	// holdPatience is how long a table may hold its source up while it is altered faster than it can be copied.
	holdPatience = 30 * time.Second
)

// revise stores the changes that a driver has found in some tables. It passes over a table
// that has been changed since the driver was given it, and then ends with errRestart.
func (f *follower) revise(ctx context.Context, tables []*catalog.Object, altered *upstream.Altered) error {
	l := f.loop
	return f.onLoop(ctx, func() (bool, error) {
		revisions := slices.DeleteFunc(slices.Clone(altered.Revisions), func(r upstream.Revision) bool {
			return !sameTable(tables[r.Table], l.Machine.Catalog().Get(tables[r.Table].ID))
		})
		if len(revisions) == 0 {
			return true, errRestart
		}
		// A table that lags has yet to store changes with its present columns.
		if slices.ContainsFunc(revisions, func(r upstream.Revision) bool { return l.Gate.Busy(l.Machine.Graph.Node(tables[r.Table].ID)) }) {
			return false, nil
		}
		e := l.NewEntry()
		e.Catalog = l.Machine.NextCatalog()
		for _, r := range revisions {
			f.reviseTable(e.Catalog, e.Catalog.Get(tables[r.Table].ID), r)
		}
		if err := l.Submit(e); err != nil || len(revisions) == len(altered.Revisions) {
			return true, err
		}
		return true, errRestart
	})
}

// reviseTable is for the loop.
func (f *follower) reviseTable(next *catalog.Catalog, table *catalog.Object, r upstream.Revision) {
	logger := f.loop.Options.Logger
	if fault := reshape.Follow(next, table, r); fault != nil {
		logger.Error("a replicated table has stopped", "name", table.Name, "cause", fault)
		return
	}
	since, known := f.holdingSince[table.ID]
	switch {
	case !holdsSource(table) || !known:
		f.holdingSince[table.ID] = f.loop.Options.Now()
	case f.loop.Options.Now().Sub(since) > holdPatience:
		logger.Warn("a table is altered faster than it can be copied, so its source goes on without it", "name", table.Name)
		reshape.LeaveBehind(next, next.Get(table.ID))
	}
	logger.Info("an upstream table has changed", "name", table.Name, "copy", next.Get(table.ID).Upstream.Copy)
}

// poll looks at the database now and then. A failure is left to the stream to report.
func (f *follower) poll(ctx context.Context) {
	for ; ctx.Err() == nil; routine.Sleep(ctx, pollInterval) {
		tables, position, err := f.state(ctx)
		if err != nil {
			return
		}
		_ = routine.Guard(func() error {
			f.measure(ctx, position)
			if position == "" || isPaused(f.source) || f.health.halted() != nil {
				return nil
			}
			return f.check(ctx, tables)
		})
	}
}

func (f *follower) measure(ctx context.Context, position upstream.Position) {
	backlog, err := f.db.Backlog(ctx, position)
	if err != nil {
		backlog = unknownBacklog
	}
	f.health.setBacklog(backlog)
}

// check has the driver compare some tables with their shapes, and stores what it finds.
func (f *follower) check(ctx context.Context, tables []*catalog.Object) error {
	err := f.db.Revise(ctx, requests(tables))
	if altered, ok := errors.AsType[*upstream.Altered](err); ok {
		return f.revise(ctx, tables, altered)
	}
	return err
}

// checkAll stores all that has happened to the definitions of the source's tables before the call.
func (f *follower) checkAll(ctx context.Context) error {
	for {
		err := f.check(ctx, *f.tables.Load())
		if err == nil {
			return nil
		}
		if !errors.Is(err, errRestart) {
			return f.refusal(err)
		}
	}
}
