package ddl

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

func createView(ctx context.Context, r *Runner, s *parser.CreateView) error {
	for _, o := range s.Options {
		if o.Name != catalog.OptionCheck {
			return unsupportedViewOption(o)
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
		v.Options, v.Named = planned.Options, planned.Named
		if e.Catalog.DependsOn(v, v.ID) {
			return sql.Errorf(sql.InvalidObjectDefinition, "view %q would depend on itself", v.Name)
		}
		e.Catalog.Put(v)
		return nil
	})
}

// viewSecurity lists PostgreSQL's options of a plain view that no view here has. They can be reset, but not set.
var viewSecurity = []string{"security_barrier", "security_invoker"}

func refuseViewSecurity(o *catalog.Object, list []parser.Option) error {
	for _, given := range list {
		if o.Kind == catalog.View && slices.Contains(viewSecurity, given.Name) {
			return unsupportedViewOption(given)
		}
	}
	return nil
}

func unsupportedViewOption(o parser.Option) error {
	return sql.Unsupported("the option %q of a plain view", o.Name).At(o.Pos)
}

// setViewDefault refuses a default for a column of a plain view, and so has none to drop.
func setViewDefault(v *catalog.Object, c parser.SetDefault) error {
	if _, err := findColumn(v, c.Column); err != nil || c.Default == nil {
		return err
	}
	return sql.Unsupported("a default for a column of a view").WithHint("Give the default to the column of the table.")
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
	v.Named = planned.Named
	keepAnnotations(&old, v)
	return nil
}
