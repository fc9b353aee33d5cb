package lanes

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/sql"
)

// overflow deals with the lagging nodes whose backlogs have reached max_backlog.
//
// A view stops, if REBUILD could make it anew. Otherwise its inputs pause, so that nothing is lost.
type overflow struct {
	loop *loop.Loop
	// checked holds the nodes whose sources have been asked, or are being asked, whether they still have every message.
	checked map[*graph.Node]bool
}

// forget is for a node that no longer lags.
func (o *overflow) forget(n *graph.Node) {
	delete(o.checked, n)
	o.loop.Gate.SetFull(n, true, nil)
}

func (o *overflow) check() error {
	l := o.loop
	for _, n := range l.Machine.Graph.Lagging {
		// A table, index or arrangement has no more than the one transaction that it is busy with, or its view's own backlog.
		if n.Unit.Flow == nil || n.Object.Kind == catalog.Arrangement || !o.full(n) || o.beingReplaced(n) {
			if l.Gate.Full(n, true) {
				o.forget(n)
				l.Wake()
			}
			continue
		}
		if err := o.overflows(n); err != nil {
			return err
		}
	}
	return nil
}

// full reports whether a node's backlog has reached its limit. Unless the node is paused, the largest
// transaction of each input does not count. Otherwise one that is larger than the limit would stop every view.
func (o *overflow) full(n *graph.Node) bool {
	size := n.BacklogBytes(o.loop.Store)
	if size >= n.Policy.MaxBacklog && !n.Paused() {
		for _, owner := range n.Lane.Backlogs {
			size -= o.loop.Store.Log(owner).LargestSpooled()
		}
	}
	return size >= n.Policy.MaxBacklog
}

// beingReplaced reports whether a replacement is under way that may put an end to a node's backlog. It needs its sources running.
func (o *overflow) beingReplaced(n *graph.Node) bool {
	upstream := graph.Upstream(n)
	return slices.ContainsFunc(o.loop.Machine.Graph.All, func(built *graph.Node) bool {
		return built.Build != nil && slices.ContainsFunc(upstream, func(u *graph.Node) bool { return u.ID() == built.Build.Replaces })
	})
}

func (o *overflow) overflows(n *graph.Node) error {
	l := o.loop
	if n.Build != nil {
		if n.BacklogBytes(l.Store) < policy.DefaultMaxBacklog {
			return nil // A lower limit is for the time when the object exists.
		}
		why := sql.Errorf(sql.InsufficientResources, "the query has fallen too far behind the changes of its inputs")
		return l.ActUnseen(&machine.AbandonBuild{Node: n, Why: why})
	}
	if o.checked[n] {
		return nil
	}
	sources, rebuildable := inputsToReadAgain(n)
	if rebuildable && sources == nil {
		return o.stop(n)
	}
	o.checked[n] = true
	l.Gate.SetFull(n, true, sql.Errorf(sql.InsufficientResources, "the backlog of %s %q is full, so its inputs are paused", n.Object.Kind, n.Object.Name).
		WithHint("It is lagging or paused, and could not be rebuilt without loss. Resume, replace or drop it, or raise its max_backlog."))
	if rebuildable {
		l.Background.Go(func() { o.stopUnlessLost(n, sources) })
	}
	return nil
}

// A source is one that a rebuild would read again, up to a position.
type source struct {
	object   *catalog.Object
	position connector.Position
}

// inputsToReadAgain reports whether REBUILD would give a view and its dependants the same rows,
// provided that the sources which it returns have lost none.
func inputsToReadAgain(n *graph.Node) (sources []source, rebuildable bool) {
	recordsOrder := func(n *graph.Node) bool { return n.Unrepeatable() != "" }
	if n.Object.Kind != catalog.MaterializedView || n.Object.KeptRows || slices.ContainsFunc(graph.Downstream(n), recordsOrder) {
		return nil, false
	}
	for _, reader := range n.Readers {
		// A rebuild is refused if it changes what such a reader has closed, or has been told and cannot take back.
		if reader.Unit.Plan != nil && (graph.FreesRows(n.Object) || len(n.Frontiers) > 0 && !reader.PassesThrough()) {
			return nil, false
		}
	}
	for _, input := range n.Inputs {
		stamped := func(column int) bool { return input.Object.Columns[column].ProcessingTime }
		switch {
		case graph.FreesRows(input.Object):
			return nil, false
		case input.Rows != nil:
		case slices.ContainsFunc(n.Reads[input.ID()], stamped) || len(input.Object.Connector.FormerInputs) > 0:
			return nil, false
		default:
			sources = append(sources, source{input.Object, input.Position.Clone()})
		}
	}
	return sources, true
}

// stopUnlessLost asks a view's sources whether they still have every message, and stops the view if so.
func (o *overflow) stopUnlessLost(n *graph.Node, sources []source) {
	l := o.loop
	for _, s := range sources {
		lost, err := connector.Lost(l.Stopping(), s.object, s.position, l.Options.Env())
		if err != nil || len(lost) > 0 {
			return
		}
	}
	// It fails only if the database has stopped.
	_ = l.Do(context.Background(), func() error {
		if l.Machine.Graph.Node(n.ID()) != n || !l.Gate.Full(n, true) {
			return nil
		}
		return o.stop(n)
	})
}

func (o *overflow) stop(n *graph.Node) error {
	o.forget(n)
	why := sql.Errorf(sql.InsufficientResources, "materialized view %q fell more than its max_backlog behind its inputs", n.Object.Name)
	return o.loop.Act(&machine.StopView{Node: n, Why: why}, nil)
}
