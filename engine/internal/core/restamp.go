package core

import (
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
)

// restamped tells of the sources whose earlier messages would get the present time
// as their proctime(), if a plan that reads that column were filled. Only a table stores it.
func (s *Snapshot) restamped(p *plan.Plan) (lost []*sql.Error) {
	reads := p.Reads()
	for _, id := range slices.Sorted(maps.Keys(reads)) {
		input := s.Catalog.Get(id)
		if input == nil || input.Kind != catalog.Source || !s.hasTakenMessages(input) {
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

// hasTakenMessages reports whether a source has got past where it starts.
func (s *Snapshot) hasTakenMessages(source *catalog.Object) bool {
	return connector.OffsetsRead(source, s.sources[source.ID].position) > 0
}

// warnOfRestamping returns restamped for a new view or sink.
func (c *Core) warnOfRestamping(obj *catalog.Object) ([]*sql.Error, error) {
	if obj.Plan == nil {
		return nil, nil
	}
	p, err := plan.Decode(obj.Plan)
	if err != nil {
		return nil, err
	}
	snapshot, err := c.Snapshot()
	if err != nil {
		return nil, err
	}
	defer snapshot.Release()
	return snapshot.restamped(p), nil
}
