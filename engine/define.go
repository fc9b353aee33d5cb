package engine

import (
	"context"
	"errors"

	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/sql"
)

// maxRedefinitions bounds the runs of a definition that is alone in its transaction, and keeps meeting the commits of others.
const maxRedefinitions = 100

// A definer hands the statements that change the catalog to package ddl, and has that commit them.
type definer struct {
	engine  *Engine
	tx      *transaction
	scopes  *scopeSource
	notices *notifier
	// rerun is Client.Rerun.
	rerun bool
}

// run carries out a statement that changes the catalog.
func (d *definer) run(ctx context.Context, c call) (tag string, err error) {
	statement := c.statement.syntax
	if tag = ddl.Tag(statement); tag == "" {
		return "", sql.Unsupported("this statement")
	}
	if err := d.tx.writable(tag); err != nil {
		return "", err
	}
	onItsOwn := ddl.OnItsOwn(statement)
	switch {
	case onItsOwn && d.tx.explicit:
		return "", ddl.ErrInBlock(statement)
	case onItsOwn && d.tx.changed():
		return "", draft.CommitFirst("%s cannot share a transaction", tag)
	case onItsOwn:
		d.tx.unpin()
	case ddl.Pauses(statement) && !d.tx.explicit && !d.tx.draft.Empty():
		// The views that the message has defined are to catch up first.
		return "", draft.CommitFirst("PAUSE cannot follow definitions")
	}
	define := func(r *ddl.Runner) (err error) {
		if !d.rerun || !r.AlreadyRun(statement) {
			tag, err = r.Run(ctx, statement)
		}
		return err
	}
	if onItsOwn || !c.last || d.tx.explicit || d.tx.changed() {
		return tag, d.edit(c, false, define)
	}
	// Nothing has been read from the statement's draft, so it can be made again if another commit gets in its way.
	for run := 1; ; run++ {
		if err = d.edit(c, true, define); err == nil {
			err = d.tx.land(ctx)
		}
		if _, early := errors.AsType[earlyConflict](err); !early || run == maxRedefinitions {
			return tag, err
		}
		d.tx.discardChanges()
	}
}

// edit calls f with a runner over the transaction's draft, and keeps what that makes of it unless f fails.
// alone says that the commit follows at once.
func (d *definer) edit(c call, alone bool, f func(*ddl.Runner) error) error {
	scope, err := d.scopes.open(c.params)
	if err != nil {
		return err
	}
	defer scope.Release()
	d.tx.defined = true
	runner := &ddl.Runner{
		Scope: scope, Holder: &d.tx.holder, Jobs: d.engine.jobs, Files: d.engine.files, Notice: d.notices.notice, MoveSequence: d.tx.restartSequence,
		Rerun: d.rerun, Alone: alone, Pinned: d.tx.pinned != nil, LockTimeout: d.tx.settings.current.LockTimeout,
	}
	if c.statement != nil {
		runner.ParamTypes = c.statement.Params
	}
	if err := f(runner); err != nil {
		return err
	}
	if c.statement != nil && !alone && !scope.Draft.Empty() {
		d.tx.read(scope)
	}
	d.tx.draft, d.tx.unchecked = scope.Draft, d.tx.unchecked || alone
	return nil
}

// An earlyConflict is another transaction's commit that a draft has met before anything was filled.
type earlyConflict struct{ error }

func (c earlyConflict) Unwrap() error { return c.error }

// commit lands the transaction's draft together with its writes.
func (d *definer) commit(ctx context.Context) error {
	d.tx.unpin()
	filled := false
	err := d.edit(call{}, false, func(r *ddl.Runner) (err error) {
		filled, err = r.Commit(ctx, d.tx.rowLocks.Condition())
		return err
	})
	if _, conflicts := errors.AsType[draft.Conflict](err); conflicts && !filled {
		return earlyConflict{err}
	}
	if err = d.tx.writes.Censor(err); !d.tx.unchecked {
		return asConflict(err)
	}
	return err
}
