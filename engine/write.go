package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/engine/internal/dml"
	"github.com/weirdb/weir/engine/internal/rowlock"
	"github.com/weirdb/weir/engine/internal/sequence"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// maxReruns bounds the runs of a statement under its tables' locks. Only a change of definition can fail one.
const maxReruns = 3

// A mutation writes one statement's changes into the transaction's buffer, from a new snapshot each time it is called.
type mutation struct {
	run func(how attemptKind) error
	// upsert says that the statement deals with a taken key itself.
	upsert bool
}

// An attemptKind says what surrounds one run of a mutation.
type attemptKind int

const (
	// inTransaction leaves the writes for a later commit.
	inTransaction attemptKind = iota
	// beforeCommit says that the commit follows at once.
	beforeCommit
	// excludingOthers says that it does, and that no other can come first. Others are waiting, so the run must not wait for them.
	excludingOthers
)

// A changeRun is the latest run of a statement that writes or locks rows. Its owner closes the result.
type changeRun struct {
	plan   *plan
	result dml.Result
}

// A writer runs the statements that change rows. It commits one that is alone
// in its transaction, and runs it again if that commit meets a conflict.
type writer struct {
	engine  *Engine
	tx      *transaction
	scopes  *scopeSource
	plans   *statementPlanner
	definer *definer
}

// write runs an INSERT, UPDATE, DELETE or MERGE, or a query that writes or locks rows.
func (w *writer) write(ctx context.Context, c call) (tag string, err error) {
	var run changeRun
	defer func() { run.result.Returning.Close() }()
	commits := w.alone(c)
	if err := w.change(ctx, c, &run); err != nil {
		return "", err
	}
	if commits && run.plan.writes() {
		// A cancel must not make a write that has been committed seem to have failed.
		ctx = context.WithoutCancel(ctx)
	}
	if run.result.Returning != nil {
		c.out.Start(run.plan.columns)
		if err := run.result.Returning.Each(ctx, c.out.Rows); err != nil {
			return "", err
		}
	}
	if tag = run.plan.command; tag == string(parser.Insert) {
		tag += " 0"
	}
	return countTag(tag, run.result.Rows), nil
}

// change is write that leaves the statement's rows in run. It runs the statement again for as long as the rows that it locks have changed.
func (w *writer) change(ctx context.Context, c call, run *changeRun) error {
	var m mutation
	m.run = func(how attemptKind) error {
		before := w.tx.writes.Save()
		for {
			outcome, err := w.changeOnce(ctx, c, how, run)
			switch {
			case err != nil:
				return err
			case outcome == rowlock.Settled:
				m.upsert = run.plan.change.Upserts()
				return nil
			case how != inTransaction:
				w.tx.unpin()
			case outcome == rowlock.Stale && w.tx.pinned != nil:
				return commit.ErrConflict
			}
			w.tx.writes.Rollback(ctx, before)
		}
	}
	return w.mutate(ctx, c, &m)
}

// changeOnce runs a statement on one snapshot.
func (w *writer) changeOnce(ctx context.Context, c call, how attemptKind, run *changeRun) (outcome rowlock.Outcome, err error) {
	// An earlier run may have left a result.
	run.result.Returning.Close()
	run.result = dml.Result{}
	scope, p, err := w.plans.open(ctx, c)
	if err != nil {
		return outcome, err
	}
	defer scope.Release()
	if p.change == nil {
		// A definition that it reads has been replaced since the query was found to write or lock.
		return outcome, commit.ErrConflict
	}
	if err := w.tx.writable(p.describe()); err != nil && !p.keepsToTemporary() {
		return outcome, err
	}
	w.tx.read(scope)
	run.plan = p
	locker := &rowlock.Statement{Context: ctx, Holder: &w.tx.rowLocks, Scope: scope, Locks: p.Locks, MayWait: how != excludingOthers}
	scope.Env.RowLocks = locker
	if err := p.change.Run(ctx, scope, how != inTransaction, &run.result); err != nil {
		return outcome, cmp.Or(locker.Err(), err)
	}
	if how == inTransaction {
		if err := locker.LockWritten(); err != nil {
			return outcome, err
		}
	}
	outcome, err = locker.Settle()
	if err == nil && outcome == rowlock.Settled && (how == inTransaction || p.writes()) {
		locker.Keep()
	}
	return outcome, err
}

// truncate runs TRUNCATE.
func (w *writer) truncate(ctx context.Context, c call, t *parser.Truncate) (tag string, err error) {
	tag = "TRUNCATE TABLE"
	if err := w.tx.writable(tag); err != nil {
		return "", err
	}
	var counters []*catalog.Object
	alone := w.alone(c)
	if t.RestartIdentity {
		if err := w.definer.edit(c, false, func(r *ddl.Runner) error { return r.ShutOutWriters(ctx, t.Tables) }); err != nil {
			return "", err
		}
	}
	err = w.mutate(ctx, c, &mutation{run: func(how attemptKind) error {
		scope, err := w.scopes.open(nil)
		if err != nil {
			return err
		}
		defer scope.Release()
		w.tx.read(scope)
		tables, err := dml.Truncate(ctx, scope, &w.tx.rowLocks, t.Tables, how != inTransaction && !t.RestartIdentity)
		if err != nil || !t.RestartIdentity {
			return err
		}
		counters = slices.DeleteFunc(scope.Names.Catalog.All(), func(o *catalog.Object) bool {
			return o.Kind != catalog.Sequence || !slices.Contains(tables, scope.Names.Get(o.On))
		})
		for _, o := range counters {
			err = errors.Join(err, scope.Names.CheckOwner(o))
		}
		return err
	}})
	if err != nil || len(counters) == 0 {
		return tag, err
	}
	for _, o := range counters {
		w.tx.restartSequence(o, sequence.Position{Value: o.Counter.Start})
	}
	if alone {
		err = w.tx.land(ctx)
	}
	return tag, err
}

// alone reports whether a call's write is all that its transaction does to the database.
func (w *writer) alone(c call) bool {
	return c.last && !w.tx.explicit && w.tx.pinned == nil && !w.tx.changed()
}

// mutate runs a mutation. One that is alone in its transaction is also
// committed. That is tried without locking first; if a concurrent commit got to
// its rows, it runs again while no other can.
func (w *writer) mutate(ctx context.Context, c call, m *mutation) error {
	if !w.alone(c) {
		return m.run(inTransaction)
	}
	return w.tx.rowLocks.Persist(ctx, func() error { return w.mutateAlone(ctx, m) })
}

// mutateAlone runs and commits a mutation. It fails with a *rowlock.Blocked where it must wait for a row.
func (w *writer) mutateAlone(ctx context.Context, m *mutation) error {
	refused, err := w.attempt(ctx, m, beforeCommit, w.tx.commitShared)
	if refused == nil {
		return err
	}
	for _, table := range refused {
		release, err := w.engine.locks.Exclude(ctx, table)
		if err != nil {
			return err
		}
		defer release()
	}
	for i := 0; refused != nil && i < maxReruns; i++ {
		refused, err = w.attempt(ctx, m, excludingOthers, w.tx.commitLocked)
	}
	return err
}

// attempt runs and commits a mutation. It returns the tables of the writes if those were refused and a newer snapshot may help.
func (w *writer) attempt(ctx context.Context, m *mutation, how attemptKind, land func(context.Context, *txn.Buffer) error) (refused []catalog.ID, err error) {
	err = m.run(how)
	w.tx.unpin()
	writes := w.tx.takeWrites()
	defer writes.Release()
	defer w.tx.rowLocks.StopRelying()
	if err != nil {
		return nil, err
	}
	err = land(ctx, writes)
	keyRace := m.upsert && how != excludingOthers
	if e, ok := errors.AsType[*sql.Error](err); ok && (e.Code == sql.SerializationFailure || e.Code == sql.UniqueViolation && keyRace) {
		return writes.Tables(), err
	}
	return nil, err
}
