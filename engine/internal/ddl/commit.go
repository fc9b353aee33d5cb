package ddl

import (
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/sql"
)

// editor returns an editor of c for the statement's role.
func (r *Runner) editor(c *catalog.Catalog) *edit.Editor {
	return &edit.Editor{Resolver: r.Names.In(c), Env: &r.Env}
}

// draft returns an editor whose changes are thrown away, for trying a change out.
func (r *Runner) draft() *edit.Editor { return r.editor(r.Snapshot.Catalog.Clone()) }

// edit applies f to the newest catalog.
func (r *Runner) edit(ctx context.Context, f func(*edit.Editor) error) error {
	var notices []*sql.Error
	err := r.Core.Commits.Define(ctx, r.asEdit(f, &notices))
	if err == nil {
		r.tell(notices)
	}
	return err
}

// asEdit returns f in the form that the engine's loop runs. The notices of f's last run are left in notices.
func (r *Runner) asEdit(f func(*edit.Editor) error, notices *[]*sql.Error) commit.Edit {
	return func(next *catalog.Catalog) (writes []commit.Write, err error) {
		// This runs on the engine's loop, where a panic would end more than the statement.
		defer func() {
			if p := recover(); p != nil {
				err = sql.Errorf(sql.InternalError, "internal error: %v", p)
			}
		}()
		e := r.editor(next)
		err = f(e)
		*notices = e.Notices
		return e.Writes, err
	}
}

// build fills a new view, sink or index and adds it to the catalog. also, unless nil, edits the catalog in the same epoch.
func (r *Runner) build(ctx context.Context, o *catalog.Object, also func(*edit.Editor) error) error {
	var notices []*sql.Error
	apply := r.asEdit(func(e *edit.Editor) error {
		// The schema or the owner may have been dropped meanwhile.
		if _, err := e.Schema(o.Schema); err != nil {
			return err
		}
		if _, err := e.ExistingRole(o.Owner); err != nil || also == nil {
			return err
		}
		return also(e)
	}, &notices)
	warnings, err := r.Core.Builds.Build(ctx, o, r.Snapshot.Catalog, func(next *catalog.Catalog) error {
		_, err := apply(next)
		return err
	})
	r.tell(notices)
	r.warn(warnings)
	return err
}

// tell sends notices to the client.
func (r *Runner) tell(notices []*sql.Error) {
	for _, n := range notices {
		r.Notice(n)
	}
}

// warn sends warnings to the client.
func (r *Runner) warn(warnings []*sql.Error) {
	for _, w := range warnings {
		r.Host.Warn(w)
	}
}
