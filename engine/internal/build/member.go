package build

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/indexing"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/engine/internal/publish"
)

// A member is the job of one item of a deployment.
type member struct {
	*Job
	*Item
	rollout *rollout
	// readers lists the members that read the object, as it was or as it will be.
	readers []*member
	// entangled says that the node reads a stand-in, or is one, or reads a node whose feed goes on until the switch.
	// The whole deployment's input is then held for a moment, in which every such node takes all that it has left.
	entangled bool
	unique    *uniqueCheck
	// patience is how long the loop next waits for the node to come level.
	patience time.Duration

	// The rest is for a replacement. difference is nil until something is known to need it.
	difference *difference
	// versionsAwaited is when awaitVersions began to wait, and skipsVersions says that it has given up.
	versionsAwaited time.Time
	skipsVersions   bool
}

const firstPatience = 50 * time.Millisecond

func (r *rollout) newMember(it *Item) (_ *member, err error) {
	growing := it.New
	if it.Old != nil || len(it.standIns) > 0 {
		growing = it.New.Clone()
		growing.ID, growing.Home, growing.On = it.builtAs(), 0, cmp.Or(it.standIns[it.New.On], it.New.On)
	}
	if it.Graft != nil || it.Growth != nil && len(it.standIns) > 0 {
		if growing.Plan, err = it.Growth.Encode(); err != nil {
			return nil, err
		}
	}
	m := &member{Job: r.NewJob(growing, r.specOf(it)), Item: it, rollout: r, patience: firstPatience}
	if it.Graft != nil {
		m.feed.transfer = &transfer{Graft: it.Graft, job: m.Job, home: it.Old.StoredAt()}
	}
	if it.New.Kind == catalog.Index && indexing.Constrains(it.New, r.Draft.Catalog.Get(it.New.On)) && !slices.Contains(r.Draft.Verified, it.New.ID) {
		m.unique = &uniqueCheck{job: m.Job}
	}
	for _, id := range graph.AppendAbsent(it.inputs(), slices.Sorted(maps.Keys(it.standIns))...) {
		input := r.memberOf[id]
		if input == nil {
			continue
		}
		input.readers = append(input.readers, m)
		if standsIn := it.standIns[id] != 0; standsIn || input.Old == nil {
			m.builtInputs = append(m.builtInputs, input.Job)
			input.entangled = input.entangled || standsIn || input.feed.endless
			m.entangled = m.entangled || input.entangled
		}
	}
	return m, nil
}

func (r *rollout) specOf(it *Item) Spec {
	spec := Spec{
		Planned: r.stage, Discard: it.discardsHistory(), WholeHistory: it.NeedsWholeHistory(),
		possible: r.possible, carried: slices.Contains(r.Draft.Carried, it.New.ID), skipsHistory: it.skipsHistory(),
	}
	// What the sources of a sink without a snapshot hold now is among the rows that it leaves out.
	spec.Eager = spec.Discard || r.takingOver
	if it.Old != nil {
		spec.Replaces = it.Old.ID
	}
	if r.Progress != nil {
		spec.progress = func(rows int64) { r.report("filling %s %s: %d rows read", it.New.Kind, it.New.Name, rows) }
	}
	return spec
}

func (m *member) warnOfForgotten() error {
	snapshot, err := m.loop.Publisher.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Release()
	lost, err := Forgotten(snapshot, m.rollout.Draft.Catalog, m.Item)
	if err != nil {
		return err
	}
	return m.warn(lost)
}

// excuseBacklog lets the sources of a sink that is being replaced run, even if its backlog is full.
func (m *member) excuseBacklog(ctx context.Context) error {
	if m.Manner != Reconcile {
		return nil
	}
	return m.loop.Do(ctx, func() error {
		if old := m.oldNode(); old != nil {
			end := m.Sinks.Excuse(old)
			m.cleanups = append(m.cleanups, func() error {
				end()
				return nil
			})
		}
		return nil
	})
}

// needsStillInput reports whether the node can come level only while its inputs are held.
func (m *member) needsStillInput() bool {
	return m.entangled || m.feed.endless && len(m.feed.replays.revised)+len(m.feed.retimed) > 0 || m.needsEmptyBacklog()
}

// mustBeLevel reports whether the node must have taken all its input at the switch.
func (m *member) mustBeLevel() bool {
	return m.entangled || m.feed.endless || m.Manner == FromNowOn || m.unique != nil
}

// work is for the loop. It returns what must be done off that before the switch, if there is anything.
func (m *member) work(ctx context.Context, round int) func() error {
	if m.Old != nil {
		return m.workOnDifference(ctx, round)
	}
	if m.Node.Lane != nil {
		return nil
	}
	return m.unique.work(ctx, round)
}

// comeLevel is for the loop. It brings the node as far as the switch needs, and reports whether it is there.
func (m *member) comeLevel() (bool, error) {
	switch {
	case m.unique != nil:
		return m.Node.Lane == nil && m.unique.changes != nil, nil
	case m.mustBeLevel():
		return m.takeAllInput()
	case m.Manner == Difference:
		return m.levelWithRows()
	default:
		return true, nil
	}
}

// takeAllInput brings the node to the present epoch, and to the frontiers of the operators that it keeps.
func (m *member) takeAllInput() (bool, error) {
	n, epoch := m.Node, m.loop.Machine.Epoch()
	lags := func(input *graph.Node) bool {
		return input.Lane != nil && !input.Feeding() && !m.rollout.isLevel(input)
	}
	if old := m.oldNode(); slices.ContainsFunc(n.Inputs, lags) || (m.Graft != nil || m.Manner == FromNowOn) && old.Lane != nil {
		if m.Graft != nil {
			return false, m.feed.transfer.watchOld()
		}
		if m.Manner == FromNowOn {
			return false, cmp.Or(publish.PausedUpstream(old, epoch), publish.PausedUpstream(n, epoch))
		}
		return false, publish.PausedUpstream(n, epoch)
	}
	if n.Lane == nil {
		return true, nil
	}
	ended, err := m.lanes.CatchUp(n, m.patience)
	if t := m.feed.transfer; t != nil && ended && m.failure() == nil {
		t.finishing = true
		ended, err = m.lanes.CatchUp(n, max(m.patience, m.loop.Options.StepTime))
	}
	if err = cmp.Or(err, m.failure()); err != nil {
		return false, err
	}
	if !ended && !m.growPatience() && m.Graft != nil && !m.rollout.needsStillInput() {
		return false, m.feed.transfer.cannotKeep()
	}
	return ended && m.isLevel(), nil
}

// isLevel reports whether the node has nothing left to take.
func (m *member) isLevel() bool {
	n := m.Node
	switch {
	case n.Lane == nil:
		return true
	case n.Computing:
		return false
	case n.Feeding():
		return n.Lane.Recorded <= n.Lane.Applied && !n.HasUnheard() && m.feed.replays.level()
	default:
		return n.Lane.Applied == m.loop.Machine.Epoch()
	}
}

// growPatience doubles the next wait, and reports whether the loop can spare that long. If not, it starts again from the least.
func (m *member) growPatience() bool {
	m.patience *= 2
	if m.patience <= max(m.loop.Options.StepTime, time.Second) {
		return true
	}
	m.patience = firstPatience
	return false
}

// oldNode returns the node that the member replaces, or nil.
func (m *member) oldNode() *graph.Node { return m.loop.Machine.Graph.Node(m.spec.Replaces) }

// action is for the loop. It returns the member's part in the switch, and completes its object in the next catalog.
func (m *member) action(next *catalog.Catalog) (machine.Action, error) {
	handover := machine.Handover{StandIns: m.standIns, Level: m.mustBeLevel()}
	obj := next.Get(m.New.ID)
	switch m.Manner {
	case Add:
		if obj.Kind == catalog.Sink {
			m.Node.Delivery.Identity = rand.Text()
		}
		return &machine.Attach{Node: m.Node, Object: obj, Handover: handover}, nil
	case Reconcile:
		old := m.oldNode()
		m.Sinks.Succeed(old, m.Node)
		m.Node.Delivery.Takeover, m.Node.Delivery.Stopped = true, old.Delivery.Stopped
		m.Node.Delivery.Replaced = m.Node.Delivery.Replaced || !keepsKeys(m)
		if !obj.Paused {
			m.rollout.result.Reconciling = append(m.rollout.result.Reconciling, m.Node.Delivery.Identity)
		}
		obj = obj.Clone()
		obj.ID, obj.Home = m.Node.ID(), 0
		next.Remove(old.ID())
		next.Put(obj)
		return &machine.ReplaceSink{Sink: old, Built: m.Node, Object: obj, Handover: handover}, nil
	default:
		return m.replacement(next, handover)
	}
}
