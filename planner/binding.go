package planner

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/bind"
)

// A Binding records which relations and columns the names in a view's query meant.
type Binding = bind.Binding

// BindingOf returns the binding of a plain view, a materialized view or a sink, for the text in its Query.
func BindingOf(_ Catalog, view *catalog.Object) (*Binding, error) { return bind.ViewBinding(view) }
