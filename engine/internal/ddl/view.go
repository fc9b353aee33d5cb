package ddl

import (
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/sql/parser"
)

func createMaterializedView(ctx context.Context, r *Runner, s *parser.CreateView) error {
	if option.AsksForFlink(s.Options) {
		return createOnFlink(ctx, r, s)
	}
	return r.edit(ctx, func(e *edit.Editor) error {
		f := flow{runner: r, editor: e, query: s.Query, names: s.Columns}
		old, err := toReplace(e, parser.MaterializedView, s.Name, s.Replace)
		if err != nil {
			return err
		}
		if old != nil {
			return replaceMaterializedView(f, old, s)
		}
		v, err := newMaterializedView(e, s)
		if v == nil || err != nil {
			return err
		}
		if err := f.plan(v); err != nil {
			return err
		}
		return f.add(v)
	})
}

// newMaterializedView returns a view with its name and options. It returns nil if there is nothing to do.
func newMaterializedView(e *edit.Editor, s *parser.CreateView) (*catalog.Object, error) {
	v, err := e.NewObject(catalog.MaterializedView, s.Name, s.IfNotExists)
	if v == nil {
		return nil, err
	}
	v.Definition = s.Text()
	return v, option.Set(v, s.Options)
}

// toReplace returns the object that a CREATE replaces, or nil if it has no OR REPLACE or there is none.
func toReplace(e *edit.Editor, kind parser.Kind, name parser.Name, orReplace bool) (*catalog.Object, error) {
	if !orReplace {
		return nil, nil
	}
	schema, err := e.Home(name)
	if err != nil || e.Catalog.Find(schema, name.Name) == nil {
		return nil, err
	}
	return e.Owned(kind, parser.Name{Schema: schema, Name: name.Name}, false)
}

// refresh has nothing to do, since a materialized view is always current.
func refresh(_ context.Context, r *Runner, s *parser.Refresh) error {
	_, err := r.editor(r.Names.Catalog).Owned(parser.MaterializedView, s.Name, false)
	return err
}
