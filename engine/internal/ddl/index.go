package ddl

import (
	"cmp"
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

func createIndex(ctx context.Context, r *Runner, s *parser.CreateIndex) error {
	e := r.editor(r.Snapshot.Catalog)
	on, err := e.Owned("", s.On, false)
	if err != nil {
		return err
	}
	switch {
	case on.Kind != catalog.Table && on.Kind != catalog.MaterializedView:
		return sql.Errorf(sql.WrongObjectType, "cannot create index on relation %q", on.Name).
			WithDetail("It is %s; only tables and materialized views keep rows.", edit.WithArticle(string(on.Kind)))
	case s.Unique && (on.Kind != catalog.Table || on.Connector != nil || on.Upstream != nil):
		return sql.Unsupported("a unique index on a relation whose changes cannot be refused").WithHint("Leave UNIQUE out.")
	}
	key, err := keyColumns(on, s.Columns)
	if err != nil {
		return err
	}
	index := newIndex(on, cmp.Or(s.Name.Name, makeName(e, on, key, "idx")), key)
	index.Unique, index.Definition = s.Unique, s.Text()
	if fresh, err := newFlow(r, catalog.Index, parser.Name{Schema: on.Schema, Name: index.Name}, s.IfNotExists); fresh == nil {
		return err
	}
	if err := option.Set(index, s.Options); err != nil {
		return err
	}
	return r.build(ctx, index, func(e *edit.Editor) error {
		e.Put(e.Get(on.ID)) // which may have been renamed meanwhile
		return nil
	})
}
