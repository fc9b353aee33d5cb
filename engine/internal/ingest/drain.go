package ingest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/loop"
)

// A Drain says what to do once sources have been read.
type Drain struct {
	// Sources lists those to wait for. Nil stands for all that run.
	Sources []catalog.ID
	// Emit makes EMIT EVERY let go of what it holds.
	Emit bool
	// Final declares the sources complete, and Tables those that clients write too.
	Final, Tables bool
}

// A target is how far a running source must get.
type target struct {
	object *catalog.Object
	reader *connector.Reader
	// end is what the reader gave at the time found.
	end   connector.Position
	found time.Time
}

// troubleTime is how long a drain waits for a source of files that has a fault, before it asks for its end again, which then fails.
const troubleTime = 2 * time.Second

// errStale says that the end which a reader gave is of no more use, as when another reader has taken its place.
var errStale = errors.New("the end of a source must be found again")

// Drain returns once all that some sources hold now is published. It fails, by name, on one that has failed.
func (s *Sources) Drain(ctx context.Context, d Drain) error {
	for {
		if err := s.drainOnce(ctx, d); !errors.Is(err, errStale) {
			return err
		}
	}
}

func (s *Sources) drainOnce(ctx context.Context, d Drain) error {
	targets, err := s.targets(ctx, d.Sources)
	if err != nil {
		return err
	}
	s.Clocks.flushes.Add(1)
	defer s.Clocks.flushes.Add(-1)
	ticked := false
	return s.loop.Change(ctx, func() (bool, error) {
		if !ticked { // The turn that follows brings the watermarks up to the wall clock.
			ticked = true
			return false, nil
		}
		reached, err := s.reached(targets)
		if err != nil || !reached || s.timersMissed() {
			return false, err
		}
		return s.endDrain(d)
	})
}

func (s *Sources) targets(ctx context.Context, ids []catalog.ID) (targets []*target, _ error) {
	err := s.loop.Do(ctx, func() error {
		for _, n := range s.loop.Machine.Graph.Sources {
			switch src := s.Of(n); {
			case ids != nil && !slices.Contains(ids, n.ID()), ids == nil && n.Build != nil:
			case src.failed != nil:
				return src.failed
			case src.reader != nil:
				targets = append(targets, &target{object: n.Object, reader: src.reader})
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var group errgroup.Group
	for _, t := range targets {
		group.Go(func() error { return s.findEnd(ctx, t) })
	}
	err = group.Wait()
	return targets, cmp.Or(context.Cause(ctx), err)
}

func (s *Sources) findEnd(ctx context.Context, t *target) (err error) {
	t.end, err = t.reader.End(ctx)
	if err != nil && s.replaced(ctx, t) {
		return errStale
	}
	t.found = time.Now()
	if err != nil {
		return NameFault(t.object, err)
	}
	return nil
}

// replaced reports whether a change of the catalog has closed a target's reader.
func (s *Sources) replaced(ctx context.Context, t *target) (replaced bool) {
	err := s.loop.Do(ctx, func() error {
		src := s.all[s.loop.Machine.Graph.Node(t.object.ID)]
		replaced = src == nil || src.reader != t.reader
		return nil
	})
	return err == nil && replaced
}

func (s *Sources) reached(targets []*target) (bool, error) {
	all, gate := true, s.loop.Gate
	for _, t := range targets {
		n := s.loop.Machine.Graph.Node(t.object.ID)
		switch src := s.all[n]; {
		case src == nil || src.object == nil || n.Position.Reached(t.end):
		case src.failed != nil:
			return false, src.failed
		case src.reader != t.reader:
			return false, errStale
		case src.status.Trouble != nil && connector.TraitsOf(t.object).CountsBytes && time.Since(t.found) > troubleTime:
			return false, errStale
		case gate.DiskFull != nil:
			return false, gate.DiskFull
		case gate.HeldBy(n) != nil:
			return false, gate.HeldBy(n)
		default:
			all = false
		}
	}
	return all, nil
}

// timersMissed reports whether timers that were missed are still being worked off.
func (s *Sources) timersMissed() bool {
	return s.loop.Machine.Graph.Timers.Next() < s.loop.Options.Now().Add(-loop.CatchUpSlice).UnixMicro()
}

// endDrain makes the step that a drain ends with, if it needs one. It reports false if that must wait for a table.
func (s *Sources) endDrain(d Drain) (bool, error) {
	g, e := s.loop.Machine.Graph, s.loop.NewEntry()
	if d.Final {
		if slices.ContainsFunc(g.Clocked, s.loop.Gate.Busy) {
			return false, nil
		}
		s.Clocks.finish(e, d.Tables)
	}
	e.Flush = d.Emit && len(g.Timers)+len(g.Lagging) > 0
	if len(e.Inputs) == 0 && !e.Flush {
		return true, nil
	}
	e.Flush = d.Emit
	return true, s.loop.Submit(e)
}
