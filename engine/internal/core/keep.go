package core

import (
	"context"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner/graft"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// Graft returns what a view's next definition can keep of it. If that is
// nothing, it returns nil, and says why if the plans are not the reason.
func (s *Snapshot) Graft(old, next *catalog.Object) (g *graft.Graft, obstacle string, err error) {
	switch {
	case s.failing[old.ID] != nil:
		return nil, "the old view has stopped", nil
	case old.TimeZone != next.TimeZone:
		return nil, "the old view's time zone is " + old.TimeZone, nil
	case policy.Of(old).NoLateness != policy.Of(next).NoLateness:
		return nil, "allowed_lateness changes", nil
	}
	oldPlan, err := plan.Decode(old.Plan)
	if err != nil {
		return nil, "", err
	}
	newPlan, err := plan.Decode(next.Plan)
	if err != nil {
		return nil, "", err
	}
	g = graft.New(oldPlan, newPlan, graft.Options{
		HasRows: policy.Of(old).TTL == 0,
		Forgets: func(id catalog.ID) bool {
			input := s.Catalog.Get(id)
			return input == nil || !input.Stored() || freesRows(input) != nil
		},
	})
	if g != nil && g.TakesLaterRows(oldPlan) {
		return nil, "the new query takes rows that were too late for the old one", nil
	}
	return g, "", nil
}

// Lost tells of the history of a view's input that could not be read again.
func (s *Snapshot) Lost(ctx context.Context, input *catalog.Object) ([]*sql.Error, error) {
	if input.Stored() || input.Kind == catalog.System {
		return freesRows(input), nil
	}
	return s.LostUpstream(ctx, input)
}

// LostUpstream tells of the messages that are gone from the other end of an input's connector.
func (s *Snapshot) LostUpstream(ctx context.Context, input *catalog.Object) ([]*sql.Error, error) {
	lost, err := connector.Lost(ctx, input, s.sources[input.ID].position, connector.Env{Files: s.core.options.Files})
	if err != nil {
		return nil, sourceError(input, err)
	}
	return lost, nil
}

// Forgotten tells of the old view's rows that the operators which must be filled would not give again.
func (s *Snapshot) Forgotten(r Replacement) (lost []*sql.Error, _ error) {
	old, err := plan.Decode(r.Old.Plan)
	if err != nil {
		return nil, err
	}
	growth, err := plan.Decode(r.New.Plan)
	if err != nil {
		return nil, err
	}
	if r.Graft != nil {
		growth = r.Graft.Growth
	}
	for _, n := range growth.Nodes {
		if name := n.Unrepeatable(); name != "" && slices.ContainsFunc(old.Nodes, func(o *plan.Node) bool { return o.Unrepeatable() == name }) {
			lost = append(lost, sql.Errorf(sql.Warning, "%s starts again from the present rows", name))
			break
		}
	}
	return append(lost, s.restamped(growth)...), nil
}

// freesRows tells of a relation whose rows expire while its dependants go on counting them.
func freesRows(obj *catalog.Object) []*sql.Error {
	if obj.Kind == catalog.System || slices.Contains(rejectLogs, obj) {
		return []*sql.Error{sql.Errorf(sql.Warning, "the log of %s keeps only its newest rows", strings.ReplaceAll(obj.Name, "_", " "))}
	}
	if p := policy.Of(obj); p.TTL == 0 || p.TTLRetract {
		return nil
	}
	return []*sql.Error{sql.Errorf(sql.Warning, "%s %q frees its old rows without retracting them", obj.Kind, obj.Name)}
}

// places returns where each node of a view's plan keeps its state.
func places(obj *catalog.Object, p *plan.Plan, state func(catalog.ID) *storage.State) (all []incremental.Place) {
	for id := range p.Nodes {
		place := obj.Place(id)
		all = append(all, incremental.Place{State: state(place.Home + operatorState), Number: place.Number})
	}
	return all
}

// places returns where the nodes of the whole plan are, given the node that has grown the new ones.
func (t *transfer) places(built *node) (all []catalog.Place) {
	for _, origin := range t.Origins {
		from := built
		if origin.Kept {
			from = t.old
		}
		all = append(all, from.obj.Place(int(origin.Node)))
	}
	return all
}

// takeOver makes a node that has been built run the whole of obj's plan. The kept
// operators bring their failing rows with them, and the state of all others goes.
func (s *sequencer) takeOver(built *node, obj *catalog.Object) error {
	t, used := built.backfill.transfer, map[catalog.Place]bool{}
	for _, place := range obj.Places {
		used[place] = true
	}
	for _, n := range []*node{t.old, built} {
		for id, place := range places(n.obj, n.plan, s.store.State) {
			if !used[n.obj.Place(id)] {
				place.Drop()
			} else if n == t.old && n.Errors > 0 {
				err := place.Failures(func(f incremental.Failure) error { return s.countFailure(built, f.Code, f.Message, f.Rows) })
				if err != nil {
					return err
				}
			}
		}
	}
	s.outdate()
	if err := s.startDataflow(built, obj); err != nil {
		return err
	}
	built.Due = built.flow.Due()
	return nil
}

// dropAllBut discards what is stored under those of some owners that are not among others.
func (s *sequencer) dropAllBut(owners, kept []catalog.ID) {
	for _, owner := range owners {
		if !slices.Contains(kept, owner) {
			s.store.Drop(owner)
		}
	}
}
