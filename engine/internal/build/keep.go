package build

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/planner/graft"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
)

// Lost tells of the history of a view's input that could not be read again.
func (b *Builder) Lost(ctx context.Context, s *publish.Snapshot, input *catalog.Object) ([]*sql.Error, error) {
	if input.Stored() || input.Kind == catalog.System {
		return freedRows(input), nil
	}
	return b.sources.Lost(ctx, s, input)
}

// freedRows tells of a relation whose rows expire while its dependants go on counting them.
func freedRows(obj *catalog.Object) []*sql.Error {
	switch {
	case !graph.FreesRows(obj):
		return nil
	case obj.Kind == catalog.System || obj.ID < catalog.FirstID:
		return []*sql.Error{sql.Errorf(sql.Warning, "the log of %s keeps only its newest rows", strings.ReplaceAll(obj.Name, "_", " "))}
	default:
		return []*sql.Error{sql.Errorf(sql.Warning, "%s %q frees its old rows without retracting them", obj.Kind, obj.Name)}
	}
}

// obstacle says why an item can keep no operator of its old view, whatever their plans are. It is empty if it may.
func (s *surveyor) obstacle(it *Item) string {
	old, next := it.Old, it.New
	switch {
	case next.Options[policy.KeepState] == "false":
		return policy.KeepState + " is false"
	case slices.Contains(s.draft.Afresh, next.ID):
		return "it is built afresh"
	case s.snapshot.Stopped(old.ID):
		return "the old view has stopped"
	case old.Paused && old.Kind == catalog.MaterializedView:
		return "the old view is paused"
	case old.TimeZone != next.TimeZone:
		return "the old view's time zone is " + old.TimeZone
	case policy.Of(old).NoLateness != policy.Of(next).NoLateness:
		return "allowed_lateness changes"
	}
	return ""
}

// graftOn returns what a plan can keep of a view. If that is nothing, it returns nil, and says why if the plans are not the reason.
func (s *surveyor) graftOn(old *catalog.Object, next *plan.Plan) (g *graft.Graft, obstacle string, err error) {
	oldPlan, err := plan.Decode(old.Plan)
	if err != nil {
		return nil, "", err
	}
	g = graft.New(oldPlan, next, graft.Options{
		HasRows: old.Stored() && policy.Of(old).TTL == 0 && !old.KeptRows,
		Forgets: func(id catalog.ID) bool {
			input := s.draft.Base.Get(id)
			return input == nil || !input.Stored() || graph.FreesRows(input)
		},
	})
	switch {
	case g == nil:
		return nil, "", nil
	case g.TakesLaterRows(oldPlan):
		return nil, "the new query takes rows that were too late for the old one", nil
	}
	// A kept operator may go on storing a column that the new query has no use for, and that the draft has changed.
	for id := range g.Plan.Reads() {
		was, now := s.draft.Base.Get(id), s.draft.Catalog.Get(id)
		if was != nil && was != now && (now == nil || !Fits(keptScans(g), was, now) || decodesOtherwise(was, now)) {
			return nil, "what its operators have read of " + was.Name + " changes", nil
		}
	}
	return g, "", nil
}

// decodesOtherwise reports whether a source has another version of a user-defined type, so that other messages may be dead letters.
func decodesOtherwise(was, now *catalog.Object) bool {
	for i := range min(len(was.Columns), len(now.Columns)) {
		before, after := was.Columns[i].Type, now.Columns[i].Type
		if now.Kind == catalog.Source && before != after && before.SameAs(after) {
			return true
		}
	}
	return false
}

// keptScans returns the scans and delta joins that a graft keeps, as a plan that can only be asked what it reads.
func keptScans(g *graft.Graft) *plan.Plan {
	scans := new(plan.Plan)
	for i, n := range g.Plan.Nodes {
		if g.Origins[i].Kept {
			scans.Nodes = append(scans.Nodes, n)
		}
	}
	return scans
}

// Forgotten tells of what filling an item would not give as the old view has it. definitions is the draft's catalog.
func Forgotten(s *publish.Snapshot, definitions *catalog.Catalog, it *Item) (lost []*sql.Error, _ error) {
	if it.Growth == nil || it.discardsHistory() {
		return nil, nil
	}
	if it.Old == nil {
		return restamped(s, definitions, it.Growth), nil
	}
	if it.Old.KeptRows {
		lost = append(lost, sql.Errorf(sql.Warning, "the rows that %q has kept from an earlier query would be lost", it.Old.Name))
	}
	old, err := plan.Decode(it.Old.Plan)
	if err != nil {
		return nil, err
	}
	for _, n := range slices.Backward(it.Growth.Nodes) {
		if name := n.Unrepeatable(); name != "" && slices.ContainsFunc(old.Nodes, func(o *plan.Node) bool { return o.Unrepeatable() == name }) {
			lost = append(lost, sql.Errorf(sql.Warning, "%s starts again from the present rows", name))
			break
		}
	}
	return append(lost, restamped(s, definitions, it.Growth)...), nil
}

// discardsHistory reports whether the item's node throws away what it makes of earlier input.
func (it *Item) discardsHistory() bool {
	return it.Manner == FromNowOn || it.New.Kind == catalog.Sink && !policy.Of(it.New).Snapshot
}

// restamped tells of the sources whose earlier messages would get the present time
// as their proctime(), if a plan that reads that column were filled. Only a table stores it.
func restamped(s *publish.Snapshot, definitions *catalog.Catalog, p *plan.Plan) (lost []*sql.Error) {
	reads := p.Reads()
	for _, id := range slices.Sorted(maps.Keys(reads)) {
		input := definitions.Get(id)
		if input == nil || input.Kind != catalog.Source || connector.OffsetsRead(input, s.Position(id)) == 0 {
			continue
		}
		for _, column := range reads[id] {
			if c := input.Columns[column]; c.ProcessingTime {
				lost = append(lost, sql.Errorf(sql.Warning, "the earlier messages of source %q get the present time as their proctime() in %q", input.Name, c.Name))
			}
		}
	}
	return lost
}

// skippedVersions tells of a dependant that records the versions of a view's rows, if the view will not go through those in its backlog.
func skippedVersions(view *graph.Node) []*sql.Error {
	if view.Lane == nil || view.Lane.Recorded <= view.Lane.Applied {
		return nil
	}
	for _, reader := range graph.Downstream(view)[1:] {
		if name := reader.Unrepeatable(); name != "" {
			return []*sql.Error{sql.Errorf(sql.Warning, "%s in %q misses the versions of rows that %q has yet to go through", name, reader.Object.Name, view.Object.Name)}
		}
	}
	return nil
}
