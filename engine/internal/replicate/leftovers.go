package replicate

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/routine"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/sql"
)

const (
	// A removal that fails is tried again at this interval, until this long after the source was dropped.
	removalInterval = 5 * time.Second
	removalPatience = 30 * 24 * time.Hour
)

// A removal undoes what a dropped source has made in its database. The catalog remembers
// it until that is done, since a slot that stayed would keep the database's log for ever.
type removal struct {
	leftover *catalog.Leftover
	stop     context.CancelFunc
	// tried is closed after the first attempt, whose result is err.
	tried chan struct{}
	err   error
}

// Abandon notes in a catalog that a source, which has been removed from it, has left something in its database.
func Abandon(c *catalog.Catalog, source *catalog.Object) {
	if traits := connector.TraitsOf(source); traits.Replicates && traits.ChangesOutside && !source.Restored {
		leftover := &catalog.Leftover{Name: source.Name, Since: time.Now().UnixMicro(), Connector: source.Connector.Detached()}
		c.Leftovers = append(slices.Clip(c.Leftovers), leftover)
	}
}

// Inherit hands a new source what a dropped one has left under the name that it is to use.
func Inherit(c *catalog.Catalog, source *catalog.Object) {
	c.Leftovers = slices.DeleteFunc(slices.Clone(c.Leftovers), func(l *catalog.Leftover) bool { return connector.SameLog(l.Connector, source.Connector) })
}

// tuneRemovals starts a removal for each of the catalog's leftovers, which waits for the followers that have just been stopped.
func (s *Sources) tuneRemovals(stopped []*follower) {
	leftovers := s.loop.Machine.Catalog().Leftovers
	maps.DeleteFunc(s.removals, func(l *catalog.Leftover, r *removal) bool {
		if !slices.Contains(leftovers, l) {
			r.stop()
			return true
		}
		return false
	})
	for _, leftover := range leftovers {
		if s.removals[leftover] != nil {
			continue
		}
		ctx, stop := context.WithCancel(s.loop.Stopping())
		r := &removal{leftover: leftover, stop: stop, tried: make(chan struct{})}
		s.removals[leftover] = r
		s.loop.Background.Go(func() {
			for _, f := range stopped {
				<-f.done
			}
			s.remove(ctx, r)
		})
	}
}

func (s *Sources) remove(ctx context.Context, r *removal) {
	l := s.loop
	r.err = s.leave(ctx, r.leftover)
	close(r.tried)
	err := r.err
	if err != nil && ctx.Err() == nil {
		l.Options.Logger.Warn("a dropped source has yet to be removed from its database", "name", r.leftover.Name, "cause", err)
	}
	for err != nil && !upstream.IsLost(err) && ctx.Err() == nil && time.Since(time.UnixMicro(r.leftover.Since)) < removalPatience {
		routine.Sleep(ctx, removalInterval)
		err = s.leave(ctx, r.leftover)
	}
	// It fails only if the database has stopped, or the leftover has been inherited.
	_ = l.Do(ctx, func() error {
		e := l.NewEntry()
		e.Catalog = l.Machine.NextCatalog()
		e.Catalog.Leftovers = slices.DeleteFunc(slices.Clone(e.Catalog.Leftovers), func(other *catalog.Leftover) bool { return other == r.leftover })
		return l.Submit(e)
	})
}

func (s *Sources) leave(ctx context.Context, leftover *catalog.Leftover) error {
	// The DROP must be durable first.
	if err := s.loop.Change(ctx, func() (bool, error) { return true, nil }); err != nil {
		return err
	}
	return s.leaveNow(ctx, leftover.Connector)
}

// LeaveAll removes what any source of a catalog has made in its database. It is for a folder that has been closed, and will be deleted.
func (s *Sources) LeaveAll(c *catalog.Catalog) (err error) {
	c = c.Clone()
	for _, o := range c.All() {
		Abandon(c, o)
	}
	for _, leftover := range c.Leftovers {
		if failure := s.leaveNow(context.Background(), leftover.Connector); failure != nil {
			err = errors.Join(err, ingest.NameFault(&catalog.Object{Kind: catalog.Source, Name: leftover.Name}, failure))
		}
	}
	return err
}

func (s *Sources) leaveNow(ctx context.Context, c *catalog.Connector) error {
	db, err := connector.OpenDatabase(c, s.loop.Options.Env())
	if err != nil {
		return err
	}
	defer db.Close()
	return db.Leave(ctx)
}

// AwaitRemovals waits for the first attempt to remove what a source with a name has left. It returns a warning if that has failed.
func (s *Sources) AwaitRemovals(ctx context.Context, source *catalog.Object) (warnings []*sql.Error, _ error) {
	var removals []*removal
	err := s.loop.Do(ctx, func() error {
		removals = slices.DeleteFunc(slices.Collect(maps.Values(s.removals)), func(r *removal) bool { return r.leftover.Name != source.Name })
		return nil
	})
	for _, r := range removals {
		select {
		case <-r.tried:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		if r.err != nil {
			cause := ingest.NameFault(source, r.err)
			warning := &sql.Error{Code: sql.Warning, Message: cause.Message, Hint: cause.Hint}
			if !upstream.IsLost(cause) {
				warning.Detail = "The source is dropped, but its database still keeps the log for it. The server goes on trying to end that."
			}
			warnings = append(warnings, warning)
		}
	}
	return warnings, err
}
