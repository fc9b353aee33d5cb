package definition

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner"
)

// RecoverBindings returns a binding for each materialized view and sink that has none, since format 1 made it.
// They must be stored before any relation is altered, because only that format kept a record of each ALTER.
func RecoverBindings(c *catalog.Catalog) map[catalog.ID][]byte {
	bindings := map[catalog.ID][]byte{}
	for _, o := range c.All() {
		if o.Query != "" && o.Kind != catalog.View && o.Binding == nil {
			bindings[o.ID] = planner.RecoverBinding(resolver{catalog: c}, o)
		}
	}
	return bindings
}
