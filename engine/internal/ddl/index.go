package ddl

import (
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/build"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/engine/internal/indexing"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

func createIndex(ctx context.Context, r *Runner, s *parser.CreateIndex) error {
	// A statement that is alone leaves the check of the rows to the commit, which holds no write up for it.
	verifies := !r.Alone && !r.rehearsal
	if verifies {
		index, err := addIndex(r.trial(), s)
		if err != nil {
			return err
		}
		verifies = index != nil && indexing.Constrains(index, r.Names.Get(index.On))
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
	if err := checkIndexable(on, s.Unique); err != nil {
		return nil, err
	}
	index := newIndex(on, s.Name.Name, nil)
	index.Unique, index.NullsNotDistinct, index.Definition = s.Unique, s.NullsNotDistinct, s.Text()
	if err := defineKey(e.Planner(), index, on, s); err != nil {
		return nil, err
	}
	if err := checkIncluded(on, s.Included); err != nil {
		return nil, err
	}
	if index.Name == "" {
		index.Name = makeNameOf(e, on, append(distinctNames(index), s.Included...), "idx")
	}
	if fresh, err := e.NewObject(catalog.Index, parser.Name{Schema: on.Schema, Name: index.Name}, s.IfNotExists); fresh == nil {
		return nil, err
	}
	index.ID = e.Catalog.NewID()
	e.Catalog.Put(index)
	return index, option.Set(index, s.Options)
}

// checkIncluded checks the columns of INCLUDE. Every index holds whole rows, so there is no more to do.
func checkIncluded(on *catalog.Object, columns []string) error {
	for _, name := range columns {
		if on.Column(name) < 0 {
			return sql.Errorf(sql.UndefinedColumn, "column %q does not exist", name)
		}
	}
	return nil
}

func checkIndexable(on *catalog.Object, unique bool) error {
	switch {
	case on.Kind != catalog.Table && on.Kind != catalog.MaterializedView:
		return sql.Errorf(sql.WrongObjectType, "cannot create index on relation %q", on.Name).
			WithDetail("It is %s; only tables and materialized views keep rows.", edit.WithArticle(string(on.Kind)))
	case unique && !on.IsWritten():
		return sql.Unsupported("a unique index on a relation whose changes cannot be refused").WithHint("Leave UNIQUE out.")
	}
	return nil
}

// An emitter takes a batch, which is valid only during the call.
type emitter = func(*changelog.Batch) error

// verifyKeys refuses a table's new indexes unless all its rows, which scan gives, satisfy them. The table must be locked.
func verifyKeys(ctx context.Context, r *Runner, e *edit.Editor, keys []*catalog.Object, scan func(emitter) error) error {
	rows := r.Workspace.NewList(keys[0].Types()[len(keys[0].KeyExprs):])
	defer rows.Close()
	if err := scan(rows.Append); err != nil {
		return err
	}
	for _, key := range keys {
		if err := verifyKey(ctx, r, key, rows); err != nil {
			return err
		}
		e.Draft.Verified = draft.Appended(e.Draft.Verified, key.ID)
	}
	return nil
}

func verifyKey(ctx context.Context, r *Runner, key *catalog.Object, rows *txn.RowList) error {
	if !key.IsComputed() {
		return rows.Sorted(ctx, key.Key, build.NeighbourCheck(key))
	}
	entries, mapper := r.Workspace.NewList(key.Types()), indexing.NewMapper(key)
	defer entries.Close()
	err := rows.Each(ctx, func(b *changelog.Batch) error {
		mapped, err := mapper.Entries(b, indexing.Refuse)
		if err != nil || !key.Unique {
			return err
		}
		return entries.Append(mapped)
	})
	if err != nil {
		return err
	}
	return entries.Sorted(ctx, key.Key, build.NeighbourCheck(key))
}
