package engine

import (
	"context"

	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/sql"
)

// A definer hands the statements that change the catalog to package ddl.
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
	tag = ddl.Tag(c.statement.syntax)
	if tag == "" {
		return "", sql.Unsupported("this statement")
	}
	if err := d.tx.writable(tag); err != nil {
		return "", err
	}
	if err := d.tx.commitSoFar(ctx, tag); err != nil {
		return "", err
	}
	scope, err := d.scopes.open(c.params)
	if err != nil {
		return "", err
	}
	defer scope.Release()
	runner := ddl.Runner{
		Scope: scope, Locks: &d.engine.locks, Jobs: d.engine.jobs, Files: d.engine.files,
		Notice: d.notices.notice, ParamTypes: c.statement.Params, Rerun: d.rerun,
	}
	if d.rerun && runner.AlreadyRun(c.statement.syntax) {
		return tag, nil
	}
	return runner.Run(ctx, c.statement.syntax)
}
