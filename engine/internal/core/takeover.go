package core

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/sql"
)

// A Takeover lists sinks that have been told to claim their other ends.
type Takeover struct{ identities []string }

// TakeOver is Define for an edit that resumes sinks, and returns their ids. Each then claims its other end, whoever
// has written there. With inexact it goes on even if it cannot tell exactly what has been delivered.
func (c *Core) TakeOver(ctx context.Context, inexact bool, edit func(next *catalog.Catalog) ([]catalog.ID, error)) (t Takeover, err error) {
	done := newOutcome()
	err = c.do(ctx, func(s *sequencer) error {
		next := s.catalog.Clone()
		ids, err := edit(next)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if n := s.nodes[id]; n != nil && delivers(n.obj) {
				s.stopCourier(n)
				n.Takeover, n.Inexact, n.Stopped = true, inexact, nil
				t.identities = append(t.identities, n.Identity)
			}
		}
		s.replyWhenPublished(done, s.define(next, nil))
		return nil
	})
	if err != nil {
		return t, err
	}
	return t, c.await(context.WithoutCancel(ctx), done)
}

// AwaitTakeover returns once each of the sinks has settled with its other end, stopped, or failed an attempt to.
func (c *Core) AwaitTakeover(ctx context.Context, t Takeover) (warnings []*sql.Error, err error) {
	for _, identity := range t.identities {
		warning, err := c.awaitSettled(ctx, identity)
		if err != nil {
			return nil, err
		}
		if warning != nil {
			warning.Code = sql.Warning
			warnings = append(warnings, warning)
		}
	}
	return warnings, nil
}

// awaitSettled finds a sink by its identity, since a snapshot gives it another id.
func (c *Core) awaitSettled(ctx context.Context, identity string) (warning *sql.Error, err error) {
	for {
		var k *courier
		err := c.do(ctx, func(s *sequencer) error {
			for _, n := range s.sinks {
				if n.Identity == identity && delivers(n.obj) {
					k = n.sink.courier
					if k == nil {
						warning = sourceError(n.obj, n.stoppage())
					}
				}
			}
			return nil
		})
		if err != nil || k == nil {
			return warning, err
		}
		_, fault := k.trouble()
		if fault == nil {
			fault = k.await(ctx, 0)
		} else {
			fault = sourceError(k.obj, fault)
		}
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case k.reached(0):
			return k.takeWarning(), nil
		case fault != nil:
			return sql.Errorf(sql.Warning, "%v", fault).WithHint("The sink keeps trying; weir.sinks shows how it fares."), nil
		}
	}
}

func (k *courier) takeWarning() *sql.Error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.warning == nil {
		return nil
	}
	return sourceError(k.obj, k.warning)
}

// settle gives a new writer what it needs before it can write epochs.
func (k *courier) settle(ctx context.Context, w *connector.Writer) (err error) {
	before := k.sinkState()
	if before.Term == 0 || before.Takeover || w.Needs() != connector.NeedsNothing {
		k.setState(w.State(), true)
	}
	if !k.reached(0) {
		// The state must be durable before anything is written, and before a RESUME is answered.
		if err := k.persist(ctx, func(*sequencer, *node) {}); err != nil {
			return err
		}
	}
	switch w.Needs() {
	case connector.NeedsSnapshot:
		return k.takeSnapshot(ctx)
	case connector.NeedsReconciling:
		err = k.reconcile(ctx, w)
	case connector.NeedsNothing:
	}
	if err != nil {
		return err
	}
	awaited := !k.reached(0)
	k.setState(w.State(), false)
	if awaited {
		k.report(nil)
	}
	return nil
}

// takeSnapshot has the sink's backlog replaced by a snapshot. That ends the courier and starts another, so it always returns an error.
func (k *courier) takeSnapshot(ctx context.Context) error {
	refuse := func(why string) error {
		return connector.StopError{Why: sql.Errorf(sql.ObjectNotInPrerequisiteState, "it cannot be taken over without a snapshot, and %s", why).
			WithHint("ALTER SINK ... RESYNC makes one from what its inputs hold now.")}
	}
	inexact := k.sinkState().Inexact
	if !policy.Of(k.obj).Snapshot && connector.TraitsOf(k.obj).InsertsOnly {
		return refuse("was made with snapshot = false")
	}
	snapshot, err := k.core.Snapshot()
	if err != nil {
		return err
	}
	b := &backfill{planned: snapshot.Catalog, wholeHistory: !inexact}
	snapshot.Release()
	err = k.core.rebuildSink(ctx, k.obj, b, func(*node) {})
	if refusal, ok := errors.AsType[*sql.Error](err); ok && b.wholeHistory && refusal.Code == sql.ObjectNotInPrerequisiteState {
		return refuse("that would not be whole: " + cmp.Or(refusal.Detail, refusal.Message))
	}
	return cmp.Or(err, context.Canceled)
}

// reconcile has the writer compare its other end with all that the sink has made.
func (k *courier) reconcile(ctx context.Context, w *connector.Writer) error {
	var backlog connector.Backlog
	var sources []catalog.ID
	var dropped []droppedBacklog
	err := k.core.do(ctx, func(s *sequencer) error {
		n := s.nodes[k.obj.ID]
		if n == nil {
			return context.Canceled
		}
		sources, backlog.Repeatable = s.sourcesBehind(n)
		dropped, backlog.Shared = n.Dropped, s.sharesTopic(n)
		return nil
	})
	if err != nil {
		return err
	}
	// What another server has delivered came from messages that this one may have yet to read.
	for _, id := range sources {
		_ = k.core.drain(ctx, []catalog.ID{id}, new(flush)) // The result is right without, but more of it is sent later.
	}
	snapshot, err := k.core.Snapshot()
	if err != nil {
		return err
	}
	backlog.Through, err = snapshot.Epoch, snapshot.Readable(k.obj)
	snapshot.Release()
	if err != nil {
		return err
	}
	backlog.Changes, backlog.Dropped = scanLog(k.log, k.delivered(), backlog.Through), k.scanDropped(dropped)
	warning, err := w.Reconcile(ctx, backlog)
	if err != nil {
		return err
	}
	if warning != nil {
		k.core.options.Logger.Warn("a sink's other end differs from it", "name", k.obj.Name, "cause", warning)
	}
	k.mu.Lock()
	k.state, k.warning = w.State(), warning
	k.mu.Unlock()
	if err := k.persist(ctx, (*sequencer).forgetDropped); err != nil {
		return err
	}
	return w.Settle(ctx)
}

func (k *courier) scanDropped(dropped []droppedBacklog) connector.Scan {
	return func(yield func(*changelog.Batch) error) error {
		for _, d := range dropped {
			if err := scanLog(k.core.store.Log(d.Log), d.After, math.MaxInt64)(yield); err != nil {
				return err
			}
		}
		return nil
	}
}

func (s *sequencer) forgetDropped(n *node) {
	for _, d := range n.Dropped {
		s.store.Drop(d.Log)
	}
	n.Dropped = nil
}

// sourcesBehind lists the relations with a connector that a node's rows come from, and reports whether they all do.
func (s *sequencer) sourcesBehind(n *node) (sources []catalog.ID, only bool) {
	only = true
	seen := map[catalog.ID]bool{}
	for queue := []*node{n}; len(queue) > 0; queue = queue[1:] {
		for id := range queue[0].reads {
			if seen[id] {
				continue
			}
			seen[id] = true
			switch input := s.nodes[id]; {
			case input.source != nil:
				sources = append(sources, id)
			case input.obj.Kind == catalog.Table:
				only = false
			default:
				queue = append(queue, input)
			}
		}
	}
	return sources, only
}

// sharesTopic reports whether another sink writes to a topic of the same name as a sink's.
func (s *sequencer) sharesTopic(n *node) bool {
	return slices.ContainsFunc(s.sinks, func(other *node) bool {
		return other.backfill == nil && other != n && connector.SameDestination(n.obj, other.obj)
	})
}
