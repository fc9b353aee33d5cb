package machine

import (
	"errors"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/engine/internal/rejects"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/sql"
)

// nodes starts, changes and ends the nodes of the graph.
type nodes struct{ m *Machine }

// add starts running an object. The caller then links the graph.
func (a nodes) add(obj *catalog.Object, saved savedNode) (*graph.Node, error) {
	n := &graph.Node{Object: obj, Progress: saved.Progress, Rejects: saved.Account, Delivery: saved.Delivery}
	n.History.Span = saved.Span
	if eventtime.KeepsTime(obj) && n.Clock == nil {
		n.Clock = eventtime.NewClock()
	}
	takeLateOfFormat1(n)
	if len(n.Rejects.Logged) > 0 {
		a.m.lateRows.owners[n] = struct{}{}
	}
	if err := errors.Join(a.setObject(n, obj), a.reopen(n)); err != nil {
		return nil, err
	}
	a.m.Graph.Put(n)
	return n, nil
}

// takeLateOfFormat1 moves a count from where format 1 kept it.
func takeLateOfFormat1(n *graph.Node) {
	if n.Clock != nil && n.Clock.Late > 0 {
		n.Rejects.Late, n.Clock.Late = n.Clock.Late, 0
	}
}

func (a nodes) setObject(n *graph.Node, obj *catalog.Object) (err error) {
	n.Object, n.Policy = obj, policy.Of(obj)
	if obj.Stored() {
		n.Rows, err = a.m.Store.Relation(obj.StoredAt(), compute.LayoutOf(obj))
	}
	return err
}

func unitOptions(n *graph.Node) compute.Options {
	return compute.Options{FixedTTL: !n.CalendarTTL, Taps: slices.Collect(maps.Keys(n.Taps))}
}

// reopen gives a node a new unit over its stored state.
func (a nodes) reopen(n *graph.Node) error {
	unit, err := compute.Open(a.m.Env(), n.Object, unitOptions(n))
	if err != nil {
		return err
	}
	n.Unit = unit
	if unit.Flow != nil {
		n.Stats = unit.Flow.Stats()
	}
	return nil
}

// refreshUnit brings a node's unit up to its definition, unless a lane is using it.
func (a nodes) refreshUnit(n *graph.Node) error {
	if n.Computing || n.Unit.Object == n.Object {
		return nil
	}
	unit, err := n.Unit.Redefined(n.Object, unitOptions(n))
	if err == nil {
		n.Unit = unit
	}
	return err
}

// redefine gives a node another definition, whose stored rows and plan are the same.
func (a nodes) redefine(n *graph.Node, obj *catalog.Object) error {
	was, reshaped := n.Policy, !graph.SameColumns(n.Object.Columns, obj.Columns)
	if reshaped {
		a.reshapeHistory(n, obj)
	}
	a.followName(n, obj)
	if err := errors.Join(a.retime(n, obj), a.setObject(n, obj)); err != nil {
		return err
	}
	a.m.Graph.Touch(n)
	was.MaxBacklog, was.RetainHistory = n.Policy.MaxBacklog, n.Policy.RetainHistory
	if n.Computing && (reshaped || was != n.Policy || n.Paused()) {
		n.Lane.Cancel()
	}
	return a.refreshUnit(n)
}

// reshapeHistory comes before a node's columns change. A subscriber goes on with the columns that it knows, if those are as they were.
func (a nodes) reshapeHistory(n *graph.Node, next *catalog.Object) {
	old := n.Object.Columns
	kept := func(was, is catalog.Column) bool { return was.Type.SameAs(is.Type) && (was.Hidden || !is.Hidden) }
	if len(old) > len(next.Columns) || !slices.EqualFunc(old, next.Columns[:len(old)], kept) {
		n.History.CutOff(errColumnsChanged(next))
	}
	n.History.Since = a.m.epoch
}

// followName ends the subscriptions of a relation that gets another name, and lets none resume from before.
// A subscriber resumes by name, and would otherwise add one relation's changes to another's rows. A sink's log is its backlog, and stays.
func (a nodes) followName(n *graph.Node, next *catalog.Object) {
	old := n.Object
	if old.Kind == catalog.Sink || old.Name == next.Name && old.Schema == next.Schema {
		return
	}
	n.History.CutOff(sql.Errorf(sql.ObjectNotInPrerequisiteState, "%q has been given another name", old.Name).WithHint("Subscribe again, with a snapshot."))
	n.History.Since = a.m.epoch
}

func errColumnsChanged(obj *catalog.Object) error {
	return sql.Errorf(sql.ObjectNotInPrerequisiteState, "the columns of %q have changed", obj.Name)
}

// adopt makes a catalog the present one.
func (a nodes) adopt(next *catalog.Catalog) error {
	m := a.m
	mayGo := slices.Clone(m.Graph.Building)
	for _, id := range next.Changed(m.catalog) {
		var err error
		switch n, obj := m.Graph.Node(id), next.Get(id); {
		case obj == nil && n != nil:
			mayGo = append(mayGo, n)
		case obj == nil:
		case n == nil && graph.Flows(obj):
			_, err = a.add(obj, savedNode{Progress: graph.StartingProgress()})
		case n != nil && n.Object != obj:
			err = a.redefine(n, obj)
		}
		if err != nil {
			return err
		}
	}
	for _, n := range mayGo {
		if err := a.dropIfAbsent(n, next); err != nil {
			return err
		}
	}
	m.catalog = next
	m.IDs.SkipTo(next.NextID)
	for _, n := range a.link() {
		if n.Lane == nil && (n.Paused() || slices.ContainsFunc(n.Inputs, func(input *graph.Node) bool { return input.Lane != nil })) {
			m.lanes.start(n)
		}
	}
	return nil
}

// dropIfAbsent drops a node that a catalog lacks, or that was being built on what it lacks.
func (a nodes) dropIfAbsent(n *graph.Node, next *catalog.Catalog) error {
	switch {
	case a.m.Graph.Node(n.ID()) != n:
		return nil
	case n.Build != nil:
		if why := n.Build.Possible(next); why != nil {
			return a.abandon(n, why)
		}
		return nil
	case n.ID() < catalog.FirstID || next.Get(n.ID()) != nil:
		return nil
	default:
		return a.drop(n, sql.Errorf(sql.UndefinedTable, "%s %q was dropped", n.Object.Kind, n.Object.Name))
	}
}

// abandon drops a node that is in no catalog, with all that were being built on it. The caller then links the graph.
func (a nodes) abandon(first *graph.Node, why error) error {
	for _, n := range graph.Downstream(first) {
		if a.m.Graph.Node(n.ID()) != n {
			continue
		}
		if err := a.drop(n, why); err != nil {
			return err
		}
	}
	return nil
}

// drop stops a node and discards all that it stores. The caller then links the graph.
func (a nodes) drop(n *graph.Node, why error) error {
	a.remove(n, why)
	a.dropOwners(n.Owners(), nil)
	return a.m.system.ForgetOwner(n.ID())
}

// remove takes a node out of the graph, and tells all who wait on it why.
func (a nodes) remove(n *graph.Node, why error) {
	a.m.Graph.Remove(n)
	a.m.savedNodes.remove(n)
	a.m.shown.outdate(n)
	delete(a.m.lateRows.owners, n)
	n.History.CutOff(why)
	if n.Build != nil {
		n.Build.Failure = why
	}
	if n.Lane != nil && n.Lane.Cancel != nil {
		n.Lane.Cancel()
	}
}

// dropOwners discards what is stored under those of some ids that are not among others.
func (a nodes) dropOwners(owners, kept []catalog.ID) {
	slices.Sort(owners)
	for _, owner := range slices.Compact(owners) {
		if !slices.Contains(kept, owner) {
			a.dropOwner(owner)
		}
	}
}

func (a nodes) dropOwner(id catalog.ID) {
	a.m.Store.Drop(id)
	if ids := &a.m.lanes.ids; ids.has(id) {
		ids.free = append(ids.free, id)
	}
}

// link follows a change of the nodes. It returns those that the change may concern.
func (a nodes) link() []*graph.Node {
	relinked := a.m.Graph.Link()
	for _, n := range relinked {
		n.TuneHistory(a.m.Store)
		a.m.shown.outdate(n)
		a.m.savedNodes.touch(n)
	}
	a.m.effects.Relinked = true
	return relinked
}

// restartSource forgets how far a source has been read.
func (a nodes) restartSource(n *graph.Node) {
	a.m.savedNodes.touch(n)
	clock := n.Clock
	n.Progress, n.Rejects = graph.StartingProgress(), rejects.Account{Logged: n.Rejects.Logged}
	if clock != nil {
		n.Clock = clock.Rewound()
	}
	a.m.shown.sources = nil
}

// clearRejects forgets the messages that a source has rejected.
func (a nodes) clearRejects(n *graph.Node) error {
	a.m.savedNodes.touch(n)
	n.Rejects.Logged = nil
	for _, log := range systable.RejectLogs {
		if err := a.m.system.Forget(log, systable.OwnedBy(n.ID())); err != nil {
			return err
		}
	}
	return nil
}

// stepOf returns a node's next step, but for its inputs.
func (a nodes) stepOf(n *graph.Node, at graph.Stop) compute.Step {
	definitions := a.m.catalog
	if n.Build != nil && n.Build.Catalog != nil {
		definitions = n.Build.Catalog
	}
	return compute.Step{
		Epoch: at.Epoch, Now: at.Now, Flush: at.Flush, First: !n.Started,
		Frontiers: n.Frontiers, Raised: n.Raised, Origins: n.Origins, Catalog: definitions, Probing: compute.Probing{Arrangements: n.Arrangements},
		Building: n.Build != nil, Discard: n.Build != nil && n.Build.Discard, Stopped: n.Broken != nil,
	}
}

// breakDown stops a dataflow whose step has failed, or returns the fault if it is the server's.
func (a nodes) breakDown(n *graph.Node, err error) error {
	fault := compute.Fault(err)
	// An arrangement that stopped would leave its readers with wrong rows.
	if fault == nil || (n.Unit.Flow == nil || n.Object.Kind == catalog.Arrangement) && n.Build == nil {
		return err
	}
	a.stop(n, fault)
	return nil
}

// stop makes reads of a node fail from now on. Only a table goes on storing its rows.
func (a nodes) stop(n *graph.Node, why *sql.Error) {
	a.m.options.Logger.Error("a dataflow has stopped", "name", n.Object.Name, "cause", why)
	n.Broken, n.Due, n.ExpiryDue, a.m.shown.failing = why, graph.Never, graph.Never, nil
	a.m.Graph.SetTimer(n)
	a.m.savedNodes.touch(n)
	if n.Lane != nil && len(n.Inputs) > 0 {
		a.m.lanes.dropBacklogs(n.Lane)
		n.Lane.Saving = graph.Unsaved
	}
}

// countFailure records that more rows fail in a node's dataflow.
//
// Such a row is always left out of its view, and counted until it is retracted. The option
// on_error only decides whether reads go past that count, so changing it needs no work.
func (a nodes) countFailure(n *graph.Node, f incremental.Failure) error {
	b := changelog.NewBatch(systable.ViewErrors.Types(), 1)
	b.AppendValues(f.Rows, sql.WordValue(int64(n.ID())), sql.TextValue(string(f.Code)), sql.TextValue(f.Message))
	n.Errors += f.Rows
	if n.Errors == 0 || n.Errors == f.Rows {
		a.m.shown.failing = nil
	}
	return a.m.system.Apply(systable.ViewErrors, b)
}

// mendExpiry makes the state of a ttl anew if it has failed in a step. If it fails again the relation stops, and keeps every row meanwhile.
func (a nodes) mendExpiry(n *graph.Node, out *compute.Output) error {
	switch {
	case out.ExpiryFault == nil:
		n.ExpiryRefilled = false
		return nil
	case n.ExpiryRefilled:
		a.stop(n, out.ExpiryFault)
		return nil
	}
	a.m.options.Logger.Warn("the state of a ttl is being made anew", "name", n.Object.Name, "cause", out.ExpiryFault)
	if n.Lane == nil {
		a.m.step.enqueue(n)
	}
	return a.refillExpiry(n)
}

// refillExpiry makes a relation's ttl state anew from its stored rows.
func (a nodes) refillExpiry(n *graph.Node) error {
	m := a.m
	m.savedNodes.touch(n)
	m.Store.Drop(n.Object.StoredAt() + compute.ExpiryState)
	unit, err := n.Unit.Redefined(n.Object, unitOptions(n))
	if err != nil {
		return err
	}
	n.Unit, n.ExpiryRefilled = unit, true
	n.ExpiryDue, err = unit.Expiry.Refill(m.Store.Latest(), n.Object.StoredAt(), m.epoch)
	m.Graph.SetTimer(n)
	if fault := compute.Fault(err); fault != nil {
		a.stop(n, fault)
		return nil
	}
	return err
}

// shedBuffers follows a step in which a dataflow's buffers have grown. Once all
// dataflows together keep too much, the others give theirs up.
func (a nodes) shedBuffers(grown *graph.Node) {
	idle := slices.DeleteFunc(slices.Clone(a.m.Graph.All), func(n *graph.Node) bool { return n.Unit.Flow == nil || n.Computing })
	var total int64
	for _, n := range idle {
		total += n.Unit.Flow.Buffered()
	}
	for _, n := range idle {
		if total > a.m.options.BufferBytes && n != grown {
			n.Unit.Flow.Shed()
		}
	}
}
