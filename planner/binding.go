package planner

import (
	"encoding/json"
	"fmt"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/bind"
	"github.com/weirdb/weir/planner/internal/restate"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// A Binding records which relations and columns the names in a view's query meant.
type Binding = bind.Binding

// A Successor is the relation that has taken another's place, for Binding.Follow.
type Successor = bind.Successor

// BindingOf returns the binding of a plain view, a materialized view or a sink, for the text in its Query.
// That of one which has stored none is recovered, if only one meaning fits what it has stored.
func BindingOf(c Catalog, view *catalog.Object) (*Binding, error) {
	if view.Kind != catalog.View && view.Binding == nil {
		return recoverBinding(c, view)
	}
	return bind.ViewBinding(view)
}

func encodeBinding(bound *bind.Query) ([]byte, error) {
	binding, err := json.Marshal(bound.Binding)
	if err != nil {
		return nil, fmt.Errorf("encode a view's binding: %w", err)
	}
	return binding, nil
}

// plannerOf returns a planner that reads constants in an object's time zone.
func plannerOf(c Catalog, o *catalog.Object) (Planner, error) {
	zone, err := o.Zone()
	return Planner{Catalog: c, Env: &function.Env{Zone: zone}}, err
}

// Restate returns the query of a view or sink as it must be written for the names that c has today.
// It means what it meant when it was made, and gives the object's visible columns their present names.
func Restate(c Catalog, view *catalog.Object) (string, error) {
	p, err := plannerOf(c, view)
	if err != nil {
		return "", err
	}
	if p.Earlier, err = BindingOf(c, view); err != nil {
		return "", err
	}
	return restate.Query(p.context(useOf(view)), view.Query, view.ColumnNames(view.Visible()))
}

func useOf(view *catalog.Object) bind.Use {
	if view.Kind.IsExpanded() {
		return bind.Definition
	}
	return bind.Maintained
}

// NamesOf returns the list of columns with which a view's query is planned again, so that they keep their names.
func NamesOf(view *catalog.Object) (names []parser.Ident) {
	for _, name := range view.ColumnNames(view.Visible()) {
		names = append(names, parser.Ident{Name: name, Pos: -1})
	}
	return names
}
