package ddl

import (
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

func createView(ctx context.Context, r *Runner, s *parser.CreateView) error {
	for _, o := range s.Options {
		if o.Name != catalog.OptionCheck {
			return sql.Unsupported("the option %q of a plain view", o.Name).At(o.Pos)
		}
	}
	return r.edit(ctx, func(e *edit.Editor) error {
		// As in PostgreSQL, a fault of the query is told before one of the name.
		planned := &catalog.Object{Kind: catalog.View}
		if err := option.Set(planned, s.Options); err != nil {
			return err
		}
		if err := (flow{runner: r, editor: e, query: s.Query, names: s.Columns}).planPlainView(planned); err != nil {
			return err
		}
		name, err := viewName(e, s.Name, planned)
		if err != nil {
			return err
		}
		old, err := toReplace(e, parser.View, name, s.Replace)
		if err != nil {
			return err
		}
		if old == nil {
			if old, err = e.NewObject(catalog.View, name, s.IfNotExists); old == nil {
				return err
			}
			old.ID = e.Catalog.NewID()
		}
		v := successorOf(old, s.Text())
		keepAnnotations(old, planned)
		v.Query, v.TimeZone, v.Columns, v.Depends, v.Plan = planned.Query, planned.TimeZone, planned.Columns, planned.Depends, planned.Plan
		v.Options = planned.Options
		if e.Catalog.DependsOn(v, v.ID) {
			return sql.Errorf(sql.InvalidObjectDefinition, "view %q would depend on itself", v.Name)
		}
		e.Catalog.Put(v)
		return nil
	})
}

// planPlainView gives a plain view its query, its columns and its binding.
func (f flow) planPlainView(v *catalog.Object) error {
	scope, err := f.scope(v)
	if err != nil {
		return err
	}
	p := f.editor.Planner()
	p.Env, p.Earlier = &scope.Env, f.earlier
	planned, err := p.PlainView(f.query, f.names)
	if err != nil {
		return err
	}
	if v.Options[catalog.OptionCheck] != "" && !planned.Writable {
		return sql.Errorf(sql.FeatureNotSupported, "WITH CHECK OPTION is supported only on automatically updatable views")
	}
	old := *v
	v.Query, v.TimeZone, v.Columns, v.Depends, v.Plan = f.query.Text(), scope.Env.Zone.String(), planned.Columns, planned.Depends, planned.Binding
	keepAnnotations(&old, v)
	return nil
}
