package replicate

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/sql"
)

// These say how long a statement waits for a database that keeps failing.
const (
	flushPatience = 5 * time.Second
	copyPatience  = time.Minute
)

// errReplaced says that a source has another follower, or none.
var errReplaced = errors.New("the source has been altered or dropped")

// nameFault puts a source's name into its fault, and says what heals a log that is lost.
func nameFault(source *catalog.Object, err error) *sql.Error {
	fault := ingest.NameFault(source, err)
	if upstream.IsLost(fault) {
		return fault.WithHint("ALTER SOURCE %s RESYNC copies its tables again, and their views get only the difference.", source.SQLName())
	}
	return fault
}

// Drain returns once all that has been committed in the databases of the running sources is published.
// It fails, by name, on a source or table that has stopped, but not before the others have got there.
func (s *Sources) Drain(ctx context.Context) error {
	var ids []catalog.ID
	err := s.loop.Do(ctx, func() error {
		ids = slices.Sorted(maps.Keys(s.followers))
		return nil
	})
	if err != nil || len(ids) == 0 {
		return err
	}
	var group errgroup.Group
	for _, id := range ids {
		group.Go(func() error { return s.withFollower(ctx, id, func(f *follower) error { return s.drain(ctx, f) }) })
	}
	err = group.Wait()
	return cmp.Or(context.Cause(ctx), err)
}

// withFollower calls a function with a source's follower, and again with each that takes its place meanwhile.
// It does nothing for a source that is paused or gone.
func (s *Sources) withFollower(ctx context.Context, id catalog.ID, do func(*follower) error) error {
	var last *follower
	var result error
	for {
		var f *follower
		err := s.loop.Do(ctx, func() error {
			f = s.followers[id]
			return nil
		})
		switch {
		case err != nil:
			return err
		case f == nil || isPaused(f.source):
			return nil
		case f == last:
			return result
		case f.health.halted() != nil:
			return f.health.halted()
		}
		last, result = f, do(f)
		if result == nil {
			return nil
		}
	}
}

func (s *Sources) drain(ctx context.Context, f *follower) error {
	if err := s.await(ctx, f, flushPatience, nil, func() (bool, error) { return f.position() != "", nil }); err != nil {
		return err
	}
	end, err := f.db.End(ctx)
	if err != nil {
		return f.refusal(err)
	}
	if err := f.checkAll(ctx); err != nil {
		return err
	}
	f.waiting.Add(1)
	defer f.waiting.Add(-1)
	f.nudge()
	return s.await(ctx, f, flushPatience, nil, func() (bool, error) {
		tables := *f.tables.Load()
		copying := slices.ContainsFunc(tables, func(t *catalog.Object) bool { return t.Upstream.Copy != catalog.NoCopy })
		if copying || !f.streaming.Load() || !f.db.Covers(f.position(), end) {
			return false, f.heldBy(tables)
		}
		for _, n := range s.loop.Machine.Graph.All {
			if u := n.Object.Upstream; u != nil && u.Source == f.source.ID && u.Fault != nil {
				return true, n.Object.Unreadable()
			}
		}
		return true, nil
	})
}

// refusal returns what a statement is told of a driver's error. A log that is lost stops the source, whoever finds that out.
func (f *follower) refusal(err error) error {
	if upstream.IsLost(err) {
		f.health.halt(err)
		f.nudge()
	}
	return nameFault(f.source, err)
}

// await returns once a condition, which runs on the loop, holds and its epoch is published.
// It gives up on the failures of the stream or the copies with some ids, or of any if there are none.
func (s *Sources) await(ctx context.Context, f *follower, patience time.Duration, ids []catalog.ID, holds func() (bool, error)) error {
	began := time.Now()
	return s.loop.Change(ctx, func() (bool, error) {
		if s.followers[f.source.ID] != f {
			return true, errReplaced
		}
		if done, err := holds(); done || err != nil {
			return true, err
		}
		if fault := f.health.hopeless(began, patience, ids...); fault != nil {
			return true, fault
		}
		return false, nil
	})
}

// awaitAloud is await that also gives a notice of each obstacle in the database.
func (s *Sources) awaitAloud(
	ctx context.Context, f *follower, patience time.Duration, ids []catalog.ID, notice func(*sql.Error), holds func() (bool, error),
) error {
	var told string
	for {
		var obstacle string
		err := s.await(ctx, f, patience, ids, func() (bool, error) {
			done, err := holds()
			if now := f.health.lastBacklog().Obstacle; !done && err == nil && now != "" && now != told {
				obstacle = now
			}
			return done || obstacle != "", err
		})
		if err != nil || obstacle == "" {
			return err
		}
		notice(sql.Errorf(sql.SuccessfulCompletion, "waiting: %s", obstacle))
		told = obstacle
	}
}

// AwaitBegun returns once a source's database keeps its log.
func (s *Sources) AwaitBegun(ctx context.Context, source catalog.ID, notice func(*sql.Error)) error {
	return s.withFollower(ctx, source, func(f *follower) error {
		return s.awaitAloud(ctx, f, flushPatience, nil, notice, func() (bool, error) { return f.position() != "", nil })
	})
}

// AwaitCopies returns once none of some tables of a source waits for a snapshot. It fails if one has stopped.
func (s *Sources) AwaitCopies(ctx context.Context, source catalog.ID, tables []catalog.ID, notice func(*sql.Error)) error {
	return s.withFollower(ctx, source, func(f *follower) error {
		return s.awaitAloud(ctx, f, copyPatience, append(slices.Clip(tables), source), notice, func() (bool, error) {
			done := f.position() != ""
			for _, id := range tables {
				switch t := s.loop.Machine.Catalog().Get(id); {
				case t == nil:
				case t.Upstream.Fault != nil:
					return true, t.Upstream.Fault
				case t.Upstream.Copy != catalog.NoCopy:
					done = false
				}
			}
			if done {
				return true, nil
			}
			return false, f.heldBy(*f.tables.Load())
		})
	})
}

// Check stores all that has happened to the definitions of a source's tables. It fails if the source has stopped.
func (s *Sources) Check(ctx context.Context, source catalog.ID) error {
	return s.withFollower(ctx, source, func(f *follower) error { return f.checkAll(ctx) })
}

// Redefine applies an edit of a source's tables, once none of them lags. If anew is set, the source also gives its log up and begins another.
func (s *Sources) Redefine(ctx context.Context, source catalog.ID, anew bool, edit func(next *catalog.Catalog) error) error {
	l := s.loop
	return l.Change(ctx, func() (bool, error) {
		for _, n := range l.Machine.Graph.Lagging {
			if u := n.Object.Upstream; u != nil && u.Source == source {
				return false, nil
			}
		}
		e := l.NewEntry()
		e.Catalog = l.Machine.NextCatalog()
		if err := edit(e.Catalog); err != nil {
			return true, err
		}
		if anew {
			renew(e.Catalog, source)
			e.Input(source).Marks = []connector.Mark{connector.LogMark("")}
		}
		return true, l.Submit(e)
	})
}
