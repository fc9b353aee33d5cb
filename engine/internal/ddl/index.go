package ddl

import (
	"cmp"
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/build"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

func createIndex(ctx context.Context, r *Runner, s *parser.CreateIndex) error {
	// A statement that is alone leaves the check of a unique index to the commit, which holds no write up for it.
	verifies := s.Unique && !r.Alone && !r.rehearsal
	if verifies {
		index, err := addIndex(r.trial(), s)
		if err != nil {
			return err
		}
		verifies = index != nil
		if verifies {
			if err := r.lock(ctx, r.Names.Get(index.On)); err != nil {
				return err
			}
		}
	}
	return r.edit(ctx, func(e *edit.Editor) error {
		index, err := addIndex(e, s)
		if index == nil || err != nil || !verifies {
			return err
		}
		return verifyKeys(ctx, r, e, []*catalog.Object{index}, func(emit emitter) error { return r.Scan(ctx, e.Get(index.On), emit) })
	})
}

// addIndex returns nil if there is nothing to do.
func addIndex(e *edit.Editor, s *parser.CreateIndex) (*catalog.Object, error) {
	on, err := e.Owned("", s.On, false)
	if err != nil {
		return nil, err
	}
	switch {
	case on.Kind != catalog.Table && on.Kind != catalog.MaterializedView:
		return nil, sql.Errorf(sql.WrongObjectType, "cannot create index on relation %q", on.Name).
			WithDetail("It is %s; only tables and materialized views keep rows.", edit.WithArticle(string(on.Kind)))
	case s.Unique && (on.Kind != catalog.Table || on.Connector != nil || on.Upstream != nil):
		return nil, sql.Unsupported("a unique index on a relation whose changes cannot be refused").WithHint("Leave UNIQUE out.")
	}
	key, err := keyColumns(on, s.Columns)
	if err != nil {
		return nil, err
	}
	index := newIndex(on, cmp.Or(s.Name.Name, makeName(e, on, key, "idx")), key)
	index.Unique, index.Definition = s.Unique, s.Text()
	if fresh, err := e.NewObject(catalog.Index, parser.Name{Schema: on.Schema, Name: index.Name}, s.IfNotExists); fresh == nil {
		return nil, err
	}
	index.ID = e.Catalog.NewID()
	e.Catalog.Put(index)
	return index, option.Set(index, s.Options)
}

// An emitter takes a batch, which is valid only during the call.
type emitter = func(*changelog.Batch) error

// verifyKeys refuses a table's new unique keys unless all its rows, which scan gives, satisfy them. The table must be locked.
func verifyKeys(ctx context.Context, r *Runner, e *edit.Editor, keys []*catalog.Object, scan func(emitter) error) error {
	rows := r.Workspace.NewList(keys[0].Types())
	defer rows.Close()
	if err := scan(rows.Append); err != nil {
		return err
	}
	for _, key := range keys {
		if err := rows.Sorted(ctx, key.Key, build.NeighbourCheck(key)); err != nil {
			return err
		}
		e.Draft.Verified = draft.Appended(e.Draft.Verified, key.ID)
	}
	return nil
}
