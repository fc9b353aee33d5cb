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

func (j *Job) warnOfForgotten(r Replacement) error {
	snapshot, err := j.loop.Publisher.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Release()
	lost, err := Forgotten(snapshot, r)
	if err != nil {
		return err
	}
	return j.warn(lost)
}

// warnOfRestamping tells the creator of a new view or sink what restamped does.
func (j *Job) warnOfRestamping() error {
	if j.object.Plan == nil {
		return nil
	}
	p, err := plan.Decode(j.object.Plan)
	if err != nil {
		return err
	}
	snapshot, err := j.loop.Publisher.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Release()
	return j.warn(restamped(snapshot, p))
}

// Graft returns what a view's next definition can keep of it. If that is
// nothing, it returns nil, and says why if the plans are not the reason.
func Graft(s *publish.Snapshot, old, next *catalog.Object) (g *graft.Graft, obstacle string, err error) {
	switch {
	case s.Stopped(old.ID):
		return nil, "the old view has stopped", nil
	case old.Paused:
		return nil, "the old view is paused", nil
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
			return input == nil || !input.Stored() || graph.FreesRows(input)
		},
	})
	if g != nil && g.TakesLaterRows(oldPlan) {
		return nil, "the new query takes rows that were too late for the old one", nil
	}
	return g, "", nil
}

// Forgotten tells of the old view's rows that the operators which must be filled would not give again.
func Forgotten(s *publish.Snapshot, r Replacement) (lost []*sql.Error, _ error) {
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
	return append(lost, restamped(s, growth)...), nil
}

// restamped tells of the sources whose earlier messages would get the present time
// as their proctime(), if a plan that reads that column were filled. Only a table stores it.
func restamped(s *publish.Snapshot, p *plan.Plan) (lost []*sql.Error) {
	reads := p.Reads()
	for _, id := range slices.Sorted(maps.Keys(reads)) {
		input := s.Catalog.Get(id)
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
