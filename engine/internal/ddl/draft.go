package ddl

import (
	"context"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/sql"
)

// editor returns an editor of c for the statement's role.
func (r *Runner) editor(c *catalog.Catalog) *edit.Editor {
	e := &edit.Editor{Resolver: r.Names.In(c), Env: &r.Env, Describe: r.Describe, Draft: r.Draft, Before: r.Names.Catalog, Deferring: r.broken != nil}
	if r.rehearsal {
		e.Before = r.Snapshot.Catalog
	}
	return e
}

// ids returns what gives new objects their ids.
func (r *Runner) ids() *catalog.IDs {
	if r.rehearsal {
		return r.rehearsalIDs
	}
	return r.Core.IDs()
}

// trial returns an editor whose changes are thrown away, for trying a change out.
func (r *Runner) trial() *edit.Editor { return r.editor(r.Names.Catalog.Clone()) }

// edit applies f to the transaction's draft, and carries the dependants of what it changes along.
// In a statement that runs on its own, it commits f at once.
func (r *Runner) edit(ctx context.Context, f func(*edit.Editor) error) error {
	if r.onItsOwn {
		return r.editCommitted(ctx, f)
	}
	before := r.Names.Catalog
	var renamedTypes []*catalog.Object
	err := r.editAlone(ctx, func(e *edit.Editor) (err error) {
		if err := f(e); err != nil {
			return err
		}
		bindWaiting(e)
		if err := carryDependants(r, e, before); err != nil {
			return err
		}
		if renamedTypes, err = followTypeNames(e, before); err != nil {
			return err
		}
		return checkOverloads(r, e, before)
	})
	if err != nil {
		return err
	}
	for _, t := range renamedTypes {
		// A view counts the rows that fail by their message, which may have the name.
		if err := replanTypeUsers(ctx, r, t, false); err != nil {
			return err
		}
	}
	return nil
}

// editAlone applies f to the transaction's draft, and carries nothing along.
func (r *Runner) editAlone(ctx context.Context, f func(*edit.Editor) error) error {
	before := r.Names.Catalog
	e := r.editor(before.CloneWith(r.ids()))
	if err := f(e); err != nil {
		return err
	}
	if err := checkLifetimes(e, before); err != nil {
		return err
	}
	e.Catalog.Relist(before)
	if !r.rehearsal {
		if err := checkWritesArrive(r, e.Draft.With(before, e.Catalog), before); err != nil {
			return err
		}
		if err := r.Writes.Follow(ctx, before, e.Catalog); err != nil {
			return err
		}
		r.Mark = r.Writes.Mark()
	}
	r.Adopt(e.Draft.With(before, e.Catalog), e.Catalog)
	r.tell(e.Notices)
	return nil
}

// editCommitted applies f to the newest committed catalog.
func (r *Runner) editCommitted(ctx context.Context, f func(*edit.Editor) error) error {
	var notices []*sql.Error
	err := r.Core.Commits.Define(ctx, r.asEdit(f, &notices))
	if err == nil {
		r.tell(notices)
	}
	return err
}

// asEdit returns f in the form that the engine's loop runs. The notices of f's last run are left in notices.
func (r *Runner) asEdit(f func(*edit.Editor) error, notices *[]*sql.Error) commit.Edit {
	return func(next *catalog.Catalog) (err error) {
		// This runs on the engine's loop, where a panic would end more than the statement.
		defer func() {
			if p := recover(); p != nil {
				err = sql.Errorf(sql.InternalError, "internal error: %v", p)
			}
		}()
		e, before := r.editor(next), next.Clone()
		err = f(e)
		*notices = e.Notices
		if err != nil {
			return err
		}
		return checkLifetimes(e, before)
	}
}

// Rehearse returns a runner whose statements change only a draft of its own, which starts as c and is never committed.
// They check no connector, touch no row, and may be of the kinds that run OnItsOwn. It is valid as long as r is.
func (r *Runner) Rehearse(c *catalog.Catalog) *Runner {
	rehearsal := &Runner{Scope: new(*r.Scope), Jobs: r.Jobs, Files: r.Files, Notice: func(*sql.Error) {}, rehearsal: true}
	if r.rehearsalIDs == nil {
		r.rehearsalIDs = new(catalog.IDs)
	}
	r.rehearsalIDs.SkipTo(r.Core.IDs().Next())
	rehearsal.rehearsalIDs = r.rehearsalIDs
	var d draft.Draft
	if c == r.Draft.Catalog {
		d = r.Draft
	}
	rehearsal.Adopt(d, c)
	return rehearsal
}

// Together runs several statements as one. A view that one of them breaks is an error only if no later one replaces or drops it.
func (r *Runner) Together(_ context.Context, statements func() error) error {
	r.broken = map[catalog.ID]error{}
	defer func() { r.broken, r.stale = nil, nil }()
	if err := statements(); err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(r.broken)) {
		if r.Names.Catalog.Get(id) != nil {
			return r.broken[id]
		}
	}
	for _, s := range r.stale {
		if s.remains(r.Names.Catalog) {
			return s.refusal
		}
	}
	return nil
}

// IsBroken reports whether the statements so far in Together have left a view or sink unable to follow its inputs.
func (r *Runner) IsBroken(id catalog.ID) bool { return r.broken[id] != nil }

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

// DiscardTemporary drops the session's temporary objects in the transaction's draft.
func (r *Runner) DiscardTemporary(ctx context.Context) error {
	if r.Names.Catalog.Schemas[r.Names.Temp] == nil || len(r.editor(r.Names.Catalog).InSchema(r.Names.Temp)) == 0 {
		return nil
	}
	return r.edit(ctx, func(e *edit.Editor) error { return removeQuietly(e, e.InSchema(e.Temp)) })
}

// dropAtCommit takes the tables with ON COMMIT DROP out of the draft, so that nothing of them is ever stored.
func (r *Runner) dropAtCommit(ctx context.Context) error {
	tables := slices.DeleteFunc(r.Draft.Changed(), func(o *catalog.Object) bool { return o.OnCommit != catalog.DropTable })
	if len(tables) == 0 {
		return nil
	}
	return r.edit(ctx, func(e *edit.Editor) error { return removeQuietly(e, tables) })
}
