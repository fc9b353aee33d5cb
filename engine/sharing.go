package engine

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/names"
	"github.com/weirdb/weir/engine/internal/status"
	"github.com/weirdb/weir/engine/internal/systable"
	physical "github.com/weirdb/weir/planner/plan"
)

// sharingRemarks returns what EXPLAIN says of each node that a view's plan shares with other views. The id is zero for a view that does not exist.
func sharingRemarks(reporter *status.Reporter, r names.Resolver, p *physical.Plan, view catalog.ID, timeZone string) ([]string, error) {
	sharers, err := reporter.Sharers(p, view, timeZone)
	remarks := make([]string, len(sharers))
	for i, s := range sharers {
		remarks[i] = s.Remark(func(o *catalog.Object) bool { return systable.MayRead(r.Catalog, r.Role, o) })
	}
	return remarks, err
}
