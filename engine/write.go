package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/engine/internal/dml"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// maxReruns bounds the runs of a statement under its tables' locks. Only a change of definition can fail one.
const maxReruns = 3

// A mutation writes one statement's changes into the transaction's buffer, from a new snapshot each time it is called.
type mutation struct {
	// run is told whether the commit follows at once.
	run func(alone bool) error
	// upsert says that the statement deals with a taken key itself.
	upsert bool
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

// write runs an INSERT, UPDATE or DELETE.
func (w *writer) write(ctx context.Context, c call) (tag string, err error) {
	var (
		planned *plan
		result  dml.Result
		m       mutation
	)
	defer func() { result.Returning.Close() }()
	m.run = func(alone bool) error {
		// An earlier attempt may have left a result.
		result.Returning.Close()
		result = dml.Result{}
		scope, p, err := w.plans.open(ctx, c)
		if err != nil {
			return err
		}
		defer scope.Release()
		if err := w.tx.writable(string(p.write.Action)); err != nil {
			return err
		}
		w.tx.read(scope)
		planned, m.upsert = p, p.write.Conflict != nil
		return p.write.Run(ctx, scope, alone, &result)
	}
	commits := w.alone(c)
	if err := w.mutate(ctx, c, &m); err != nil {
		return "", err
	}
	if commits {
		// A cancel must not make a write that has been committed seem to have failed.
		ctx = context.WithoutCancel(ctx)
	}
	if result.Returning != nil {
		c.out.Start(planned.columns)
		if err := result.Returning.Each(ctx, c.out.Rows); err != nil {
			return "", err
		}
	}
	if tag = string(planned.write.Action); planned.write.Action == parser.Insert {
		tag += " 0"
	}
	return countTag(tag, result.Rows), nil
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
	err = w.mutate(ctx, c, &mutation{run: func(alone bool) error {
		scope, err := w.scopes.open(nil)
		if err != nil {
			return err
		}
		defer scope.Release()
		w.tx.read(scope)
		tables, err := dml.Truncate(ctx, scope, t.Tables, alone && !t.RestartIdentity)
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
		w.tx.restartSequence(o)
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
		return m.run(false)
	}
	refused, err := w.attempt(ctx, m, w.engine.commit)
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
		refused, err = w.attempt(ctx, m, w.engine.commitLocked)
	}
	return err
}

// attempt runs and commits a mutation. It returns the tables of the writes if those were refused and a newer snapshot may help.
func (w *writer) attempt(ctx context.Context, m *mutation, commit func(context.Context, *txn.Buffer) error) (refused []catalog.ID, err error) {
	err = m.run(true)
	w.tx.unpin()
	writes := w.tx.takeWrites()
	defer writes.Release()
	if err != nil {
		return nil, err
	}
	err = commit(ctx, writes)
	if e, ok := errors.AsType[*sql.Error](err); ok && (e.Code == sql.SerializationFailure || e.Code == sql.UniqueViolation && m.upsert) {
		return writes.Tables(), err
	}
	return nil, err
}
