package ddl

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

func createView(e *edit.Editor, s *parser.CreateView) error {
	if len(s.Options) > 0 {
		return sql.Unsupported("the option %q of a plain view", s.Options[0].Name).At(s.Options[0].Pos)
	}
	planned, err := e.Planner().PlainView(s.Query, s.Columns)
	if err != nil {
		return err
	}
	v, err := viewToReplace(e, s)
	if v == nil && err == nil {
		if v, err = e.NewObject(catalog.View, s.Name, s.IfNotExists); v != nil {
			v.ID = e.Catalog.NewID()
		}
	}
	if v == nil || err != nil {
		return err
	}
	if err := checkViewReplacement(e, v, planned.Columns, planned.Depends); err != nil {
		return err
	}
	v.Definition, v.Query, v.TimeZone = s.Text(), s.Query.Text(), e.Env.Zone.String()
	v.Columns, v.Depends, v.Plan = append(v.Columns, planned.Columns[len(v.Columns):]...), planned.Depends, planned.Binding
	e.Catalog.Put(v)
	return nil
}

// viewToReplace returns a copy of the view that CREATE OR REPLACE replaces, or nil if there is none.
func viewToReplace(e *edit.Editor, s *parser.CreateView) (*catalog.Object, error) {
	schema, err := e.Home(s.Name)
	if err != nil || !s.Replace || e.Catalog.Find(schema, s.Name.Name) == nil {
		return nil, err
	}
	kind := parser.View
	if s.Materialized {
		kind = parser.MaterializedView
	}
	old, err := e.Owned(kind, parser.Name{Schema: schema, Name: s.Name.Name}, false)
	if err != nil {
		return nil, err
	}
	return old.Clone(), nil
}

// checkViewReplacement refuses a new definition of a plain view that its dependants could not follow.
func checkViewReplacement(e *edit.Editor, old *catalog.Object, columns []catalog.Column, depends []catalog.ID) error {
	if len(columns) < len(old.Columns) {
		return sql.Errorf(sql.InvalidTableDefinition, "cannot drop columns from view")
	}
	for i, c := range old.Columns {
		if c.Name != columns[i].Name {
			return sql.Errorf(sql.InvalidTableDefinition, "cannot change name of view column %q to %q", c.Name, columns[i].Name)
		}
		if c.Type != columns[i].Type {
			return sql.Errorf(sql.InvalidTableDefinition, "cannot change data type of view column %q from %s to %s", c.Name, c.Type, columns[i].Type)
		}
	}
	if slices.ContainsFunc(e.Downstream(old), func(o *catalog.Object) bool { return slices.Contains(depends, o.ID) }) {
		return sql.Errorf(sql.InvalidObjectDefinition, "view %q would depend on itself", old.Name)
	}
	if flow := e.MaintainedFrom(old); flow != nil {
		return sql.Errorf(sql.DependentObjectsStillExist, "cannot replace view %s because %s is computed from it", old.Name, edit.Describe(flow)).
			WithHint("Drop %s first.", flow.Name)
	}
	return nil
}
