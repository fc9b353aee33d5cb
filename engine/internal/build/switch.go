package build

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/sql"
)

// stillPatience is how long the members may take to work off their backlogs before their input is held regardless.
const stillPatience = 5 * time.Second

// A switchover ends an attempt: it brings all members level, and submits the entry that commits the transaction.
type switchover struct {
	*rollout
	writes commit.Prepared
	began  time.Time
	// round counts the pieces of work that have been done off the loop.
	round int
	// working is the position of the member that had the last piece. The search for the next starts there.
	working int
}

func (r *rollout) switchOver(ctx context.Context) error {
	s := &switchover{rollout: r, began: time.Now()}
	// The bulk of the work is done before the tables that the transaction writes are locked.
	if err := s.inRounds(ctx, s.nextWork); err != nil {
		return err
	}
	loaded := func(w commit.Write) bool { return r.memberOf[w.Table.ID] != nil }
	var err error
	s.writes, err = r.commits.Prepare(ctx, r.Holder, slices.DeleteFunc(slices.Clone(r.Writes), loaded), r.Draft.Catalog)
	defer s.writes.Release()
	if err != nil {
		return err
	}
	if len(r.members) == 0 {
		return r.loop.Change(ctx, func() (bool, error) { return s.submit(nil) })
	}
	r.report("switching")
	return s.inRounds(ctx, s.try)
}

// inRounds calls try on the loop, while no member is computing, until it is done.
// try may return work of any size, which is done off the loop before it is called again.
func (s *switchover) inRounds(ctx context.Context, try func(context.Context) (work func() error, done bool, err error)) error {
	for len(s.members) > 0 {
		if err := s.loop.Lighten(ctx); err != nil {
			return err
		}
		var work func() error
		err := s.loop.Change(ctx, func() (done bool, err error) {
			if err := s.failure(); err != nil {
				return true, err
			}
			work, done, err = try(ctx)
			return done || work != nil, err
		})
		if work == nil {
			return err
		}
		if err := errors.Join(err, work()); err != nil {
			return err
		}
		s.round++
	}
	return nil
}

// nextWork returns the next piece that some member needs, and is done once none does.
func (s *switchover) nextWork(ctx context.Context) (work func() error, done bool, _ error) {
	done = true
	for i := range s.members {
		at := (s.working + i) % len(s.members)
		m := s.members[at]
		// A tail cannot be begun in the middle of a step.
		if m.Node.Computing && m.difference == nil && (m.Old != nil || m.unique != nil) {
			done = false
			continue
		}
		if work := m.work(ctx, s.round/len(s.members)); work != nil {
			s.working = at
			return work, false, nil
		}
	}
	return nil, done, nil
}

// try makes the switch, or returns what must be done first.
func (s *switchover) try(ctx context.Context) (work func() error, done bool, err error) {
	if work, done, err = s.nextWork(ctx); !done {
		return work, false, err
	}
	if level, err := s.comeLevel(); !level {
		return nil, false, err
	}
	dismissals, err := s.check(ctx)
	if err != nil {
		return nil, true, err
	}
	done, err = s.submit(dismissals)
	return nil, done, err
}

func (r *rollout) needsStillInput() bool {
	return slices.ContainsFunc(r.members, (*member).needsStillInput)
}

// isLevel reports whether a node is one that the deployment builds, and that ends its lane at the switch with nothing left to take.
func (r *rollout) isLevel(n *graph.Node) bool {
	m := r.builderOf[n]
	return m != nil && m.mustBeLevel() && m.isLevel()
}

// holdInput locks all tables and sources that the members are computed from, once they have little left to take.
// It reports whether it has. One that another transaction has locked is still already.
func (s *switchover) holdInput() bool {
	busy := func(m *member) bool {
		return m.Node.BacklogBytes(s.loop.Store) > smallTail || len(m.feed.replays.left) > 0
	}
	if slices.ContainsFunc(s.members, busy) && time.Since(s.began) < stillPatience {
		return false
	}
	s.began = time.Time{}
	for _, m := range s.members {
		inputs := graph.Upstream(m.Node)
		if old := m.oldNode(); old != nil {
			inputs = append(inputs, graph.Upstream(old)...)
		}
		for _, n := range inputs {
			if len(n.Inputs) == 0 && n.ID() >= catalog.FirstID {
				s.loop.Gate.TryLock(s.Holder, n.ID())
			}
		}
	}
	return true
}

// comeLevel brings each member as far as the switch needs, and reports whether all are there.
func (s *switchover) comeLevel() (bool, error) {
	if s.needsStillInput() && !s.holdInput() {
		return false, nil
	}
	for _, m := range s.members {
		if ready, err := s.readyToLevel(m); !ready {
			return false, err
		}
	}
	epoch := s.loop.Machine.Epoch()
	for _, m := range s.members {
		if m.Node.Computing {
			return false, nil
		}
		if level, err := m.comeLevel(); !level {
			return false, err
		}
	}
	// Another lane may have landed meanwhile, in an epoch of its own.
	moved := func(m *member) bool {
		if m.mustBeLevel() {
			return m.Node.Computing || !m.isLevel()
		}
		return m.Node.Computing || !m.isAsFarAsOld()
	}
	return s.loop.Machine.Epoch() == epoch && !slices.ContainsFunc(s.members, moved), s.failure()
}

// readyToLevel reports whether all that a member waits for, beside its own input, has happened.
func (s *switchover) readyToLevel(m *member) (bool, error) {
	for _, arrangement := range m.unseen {
		if arrangement.Node.Computing {
			return false, nil
		}
	}
	if m.needsEmptyBacklog() {
		return s.Sinks.Drained(m.oldNode())
	}
	return m.awaitVersions()
}

// check refuses the switch for what is known only now. It returns the actions that drop the nodes of other statements which cannot follow.
func (s *switchover) check(ctx context.Context) (dismissals []machine.Action, _ error) {
	var again rework
	for _, m := range s.members {
		refused, err := m.refusals(ctx)
		if err = errors.Join(err, m.unique.finish(ctx)); err != nil {
			return nil, err
		}
		for _, r := range refused {
			reader := s.Draft.Catalog.Get(r.node.ID())
			switch {
			case reader == nil && r.node.Build != nil:
				why := sql.Errorf(sql.SerializationFailure, "%q was replaced, and this query relies on %s", r.view.Name, r.why)
				dismissals = append(dismissals, &machine.Dismiss{Node: r.node, Why: why})
			case reader == nil:
				return nil, commit.ErrConflict.WithDetail("The %s %q was made meanwhile.", r.node.Object.Kind, r.node.Object.Name)
			case m.Manner == FromNowOn || reader.Job != "" || slices.Contains(s.Draft.Afresh, reader.ID):
				return nil, errRelies(r.view, reader, r.why).WithHint("Drop it first and create it again afterwards, or give the new view another name.")
			case mannerOf(reader, reader) == FromNowOn && reader.Kind == catalog.Sink:
				return nil, errRelies(r.view, reader, r.why).
					WithHint("To change the view from now on, and leave what has been sent as it is, give it the option history = 'keep'.")
			default:
				again.afresh = graph.AppendAbsent(again.afresh, reader.ID)
			}
		}
	}
	if again.afresh != nil {
		return nil, again
	}
	return dismissals, nil
}

// submit commits the transaction, unless a table keeps it waiting. actions come before those of the members.
func (s *switchover) submit(actions machine.Together) (done bool, _ error) {
	if err := s.Condition.Check(s.loop.Machine.Catalog()); err != nil {
		return true, err
	}
	e := s.loop.NewEntry()
	e.Catalog = s.loop.Machine.NextCatalog()
	if err := s.Draft.ApplyTo(e.Catalog); err != nil {
		return true, err
	}
	if !s.writes.Ready(e.Catalog) {
		return false, nil
	}
	if err := s.writes.Admit(e, nil); err != nil {
		return true, err
	}
	for _, m := range s.members {
		for _, arrangement := range m.unseen {
			e.Catalog.Put(arrangement.object)
			actions = append(actions, &machine.Attach{Node: arrangement.Node})
		}
		action, err := m.action(e.Catalog)
		if err != nil {
			return true, s.loop.Check(err)
		}
		actions = append(actions, action)
	}
	if actions != nil {
		e.Action = actions
	}
	err := s.loop.Submit(e)
	s.result.Committed = err == nil
	return true, err
}
