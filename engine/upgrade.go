package engine

import (
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/definition"
)

// storeBindings stores what the names mean in the queries of the views and sinks that format 1 made.
func (e *Engine) storeBindings() error {
	c, err := e.catalog()
	if err != nil {
		return err
	}
	bindings := definition.RecoverBindings(c)
	if len(bindings) == 0 {
		return nil
	}
	return e.core.Commits.Define(context.Background(), func(next *catalog.Catalog) error {
		for id, binding := range bindings {
			o := next.Get(id).Clone()
			o.Binding = binding
			next.Put(o)
		}
		return nil
	})
}
