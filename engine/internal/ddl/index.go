package ddl

import (
	"cmp"
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

func (r *Runner) createIndex(ctx context.Context, s *parser.CreateIndex) error {
	e := r.editor(r.Snapshot.Catalog)
	on, err := e.owned("", s.On, false)
	if err != nil {
		return err
	}
	switch {
	case on.Kind != catalog.Table && on.Kind != catalog.MaterializedView:
		return sql.Errorf(sql.WrongObjectType, "cannot create index on relation %q", on.Name).
			WithDetail("It is %s; only tables and materialized views keep rows.", withArticle(string(on.Kind)))
	case s.Unique && (on.Kind != catalog.Table || on.Connector != nil):
		return sql.Unsupported("a unique index on a relation whose changes cannot be refused").WithHint("Leave UNIQUE out.")
	}
	key, err := keyColumns(on, s.Columns)
	if err != nil {
		return err
	}
	index := newIndex(on, cmp.Or(s.Name.Name, e.makeName(on, key, "idx")), key)
	index.Unique, index.Definition = s.Unique, s.Text()
	if fresh, err := r.newFlow(catalog.Index, parser.Name{Schema: on.Schema, Name: index.Name}, s.IfNotExists); fresh == nil {
		return err
	}
	if err := option.Set(index, s.Options); err != nil {
		return err
	}
	return r.build(ctx, index, func(e *editor) error {
		e.put(e.Get(on.ID)) // which may have been renamed meanwhile
		return nil
	})
}

// put replaces an object, and brings its indexes and sequences into line with it.
func (e *editor) put(o *catalog.Object) {
	e.Catalog.Put(o)
	for _, part := range e.parts(o.ID) {
		part = part.Clone()
		if part.Schema, part.Owner = o.Schema, o.Owner; part.Kind == catalog.Index {
			part.Columns = o.Columns
		}
		e.Catalog.Put(part)
	}
}

// parts returns the indexes and sequences that belong to a relation.
func (e *editor) parts(id catalog.ID) (parts []*catalog.Object) {
	for _, o := range e.Catalog.All() {
		if o.On == id {
			parts = append(parts, o)
		}
	}
	return parts
}
