package outflow

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/build"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A Takeover lists sinks that have been told to claim their other ends.
type Takeover struct{ Identities []string }

// TakeOver applies an edit that resumes sinks, and returns their ids. Each then claims its other end, whoever
// has written there. With inexact it goes on even if it cannot tell exactly what has been delivered.
func (s *Sinks) TakeOver(ctx context.Context, inexact bool, edit func(next *catalog.Catalog) ([]catalog.ID, error)) (t Takeover, err error) {
	err = s.loop.Change(ctx, func() (bool, error) {
		next := s.loop.Machine.NextCatalog()
		ids, err := edit(next)
		if err != nil {
			return true, err
		}
		for _, id := range ids {
			if n := s.loop.Machine.Graph.Node(id); n != nil && n.Delivers() {
				s.of(n).stop()
				n.Delivery.Takeover, n.Delivery.Inexact, n.Delivery.Stopped = true, inexact, nil
				t.Identities = append(t.Identities, n.Delivery.Identity)
			}
		}
		return true, s.loop.Act(machine.SaveDeliveries{}, next)
	})
	return t, err
}

// AwaitTakeover returns once each of the sinks has settled with its other end, stopped, or failed an attempt to.
// It does not wait for one that reads a paused view.
func (s *Sinks) AwaitTakeover(ctx context.Context, t Takeover) (warnings []*sql.Error, err error) {
	for _, identity := range t.Identities {
		warning, err := s.awaitSettled(ctx, identity)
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
func (s *Sinks) awaitSettled(ctx context.Context, identity string) (warning *sql.Error, err error) {
	for {
		var d *delivery
		err := s.loop.Do(ctx, func() error {
			for _, n := range s.loop.Machine.Graph.Sinks {
				if n.Delivery.Identity != identity || !n.Delivers() {
					continue
				}
				d = s.of(n).delivery
				if d == nil {
					warning = ingest.NameFault(n.Object, stoppage(n))
				} else if paused := publish.PausedUpstream(n, s.loop.Machine.Epoch()); paused != nil {
					d, warning = nil, ingest.NameFault(n.Object, paused)
				}
			}
			return nil
		})
		if err != nil || d == nil {
			return warning, err
		}
		_, fault := d.trouble()
		if fault == nil {
			fault = d.await(ctx, 0)
		} else {
			fault = ingest.NameFault(d.object, fault)
		}
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case d.reached(0):
			return d.takeWarning(), nil
		case fault != nil:
			return sql.Errorf(sql.Warning, "%v", fault).WithHint("The sink keeps trying; weir.sinks shows how it fares."), nil
		}
	}
}

func (d *delivery) takeWarning() *sql.Error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.warning == nil {
		return nil
	}
	return ingest.NameFault(d.object, d.warning)
}

// settle gives a new writer what it needs before it can write epochs.
func (d *delivery) settle(ctx context.Context, w *connector.Writer) (err error) {
	before := d.sinkState()
	if before.Term == 0 || before.Takeover || w.Needs() != connector.NeedsNothing {
		d.setState(w.State(), true)
	}
	if !d.reached(0) {
		// The state must be durable before anything is written, and before a RESUME is answered.
		if err := d.persist(ctx, func(*graph.Node) {}); err != nil {
			return err
		}
	}
	switch w.Needs() {
	case connector.NeedsSnapshot:
		return d.takeSnapshot(ctx)
	case connector.NeedsReconciling:
		err = d.reconcile(ctx, w)
	case connector.NeedsNothing:
	}
	if err != nil {
		return err
	}
	awaited := !d.reached(0)
	d.setState(w.State(), false)
	if awaited {
		d.report(nil)
	}
	return nil
}

// takeSnapshot has the sink's backlog replaced by a snapshot. That ends the delivery and starts another, so it always returns an error.
func (d *delivery) takeSnapshot(ctx context.Context) error {
	refuse := func(why string) error {
		return connector.StopError{Why: sql.Errorf(sql.ObjectNotInPrerequisiteState, "it cannot be taken over without a snapshot, and %s", why).
			WithHint("ALTER SINK ... RESYNC makes one from what its inputs hold now.")}
	}
	if !policy.Of(d.object).Snapshot && connector.TraitsOf(d.object).InsertsOnly {
		return refuse("was made with snapshot = false")
	}
	snapshot, err := d.loop.Publisher.Snapshot()
	if err != nil {
		return err
	}
	spec := build.Spec{Planned: snapshot.Catalog, WholeHistory: !d.sinkState().Inexact}
	snapshot.Release()
	_, err = d.sinks.rebuild(ctx, d.object, spec, func(*catalog.Object, *graph.Delivery) {})
	if refusal, ok := errors.AsType[*sql.Error](err); ok && spec.WholeHistory && refusal.Code == sql.ObjectNotInPrerequisiteState {
		return refuse("that would not be whole: " + cmp.Or(refusal.Detail, refusal.Message))
	}
	return cmp.Or(err, context.Canceled)
}

// reconcile has the writer compare its other end with all that the sink has made.
func (d *delivery) reconcile(ctx context.Context, w *connector.Writer) error {
	var backlog connector.Backlog
	var sources []catalog.ID
	err := d.loop.Do(ctx, func() error {
		n := d.loop.Machine.Graph.Node(d.object.ID)
		if n == nil {
			return context.Canceled
		}
		sources, backlog.Repeatable = sourcesBehind(n)
		backlog.Dropped, backlog.Shared = scanDropped(d.loop.Store, n.Delivery.Dropped), sharesDestination(d.loop.Machine.Graph, n)
		return nil
	})
	if err != nil {
		return err
	}
	// What another server has delivered came from messages that this one may have yet to read.
	for _, id := range sources {
		_ = d.sinks.sources.Drain(ctx, ingest.Drain{Sources: []catalog.ID{id}}) // The result is right without, but more of it is sent later.
	}
	drained := max(d.loop.Publisher.Epoch(), d.began)
	snapshot, err := d.awaitSnapshot(ctx, func(s *publish.Snapshot) bool { return s.Complete(d.object.ID) >= drained })
	if err != nil {
		return err
	}
	backlog.Through, err = snapshot.Complete(d.object.ID), snapshot.Failure(d.object)
	snapshot.Release()
	if err != nil {
		return err
	}
	backlog.Changes = scanLog(d.log, d.delivered(), backlog.Through)
	warning, err := w.Reconcile(ctx, backlog)
	if err != nil {
		return err
	}
	if warning != nil {
		d.loop.Options.Logger.Warn("a sink's other end differs from it", "name", d.object.Name, "cause", warning)
	}
	d.mu.Lock()
	d.state, d.warning = w.State(), warning
	d.mu.Unlock()
	err = d.persist(ctx, func(n *graph.Node) {
		for _, dropped := range n.Delivery.Dropped {
			d.loop.Store.Drop(dropped.Log)
		}
		n.Delivery.Dropped = nil
	})
	if err != nil {
		return err
	}
	return w.Settle(ctx)
}

func scanDropped(store *storage.Store, dropped []graph.DroppedBacklog) connector.Scan {
	return func(yield func(*changelog.Batch) error) error {
		for _, d := range dropped {
			if err := scanLog(store.Log(d.Log), d.After, math.MaxInt64)(yield); err != nil {
				return err
			}
		}
		return nil
	}
}

// sourcesBehind lists the relations with a connector that a node's rows come from, and reports whether they all do.
func sourcesBehind(n *graph.Node) (sources []catalog.ID, only bool) {
	only = true
	for _, input := range graph.Upstream(n) {
		if input.ReadsConnector() {
			sources = append(sources, input.ID())
		} else if input.Object.Kind == catalog.Table {
			only = false
		}
	}
	return sources, only
}

// sharesDestination reports whether another sink may be writing where a sink does.
func sharesDestination(g *graph.Graph, n *graph.Node) bool {
	return slices.ContainsFunc(g.Sinks, func(other *graph.Node) bool {
		return other.Build == nil && other != n && connector.SameDestination(n.Object, other.Object)
	})
}
