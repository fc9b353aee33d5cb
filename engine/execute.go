package engine

import (
	"context"
	"slices"
	"strconv"

	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/engine/internal/names"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A call is one run of a statement.
type call struct {
	statement *Statement
	params    []sql.Value
	out       Output
	// last says that the implicit transaction, if that is what this is, ends after the statement.
	last bool
	// simple says that the statement came through Query.
	simple bool
	// analysis is set under EXPLAIN ANALYZE.
	analysis *analysis
}

// check refuses a result of another shape than the statement's client has been told.
func (c call) check(columns []Column) error {
	same := func(a, b Column) bool { return a.Name == b.Name && a.Type.SameAs(b.Type) }
	if c.statement.described && !slices.EqualFunc(c.statement.Columns, columns, same) {
		// Drivers know these words, and prepare the statement again.
		return sql.Errorf(sql.FeatureNotSupported, "cached plan must not change result type")
	}
	return nil
}

// An executeFunc is executor.execute, for the statements that run another statement.
type executeFunc func(context.Context, call) (tag string, err error)

// An executor hands each statement to the type that runs its kind.
type executor struct {
	tx     *transaction
	scopes *scopeSource

	queries    *queryRunner
	writer     *writer
	control    *transactionCommands
	settings   *settingCommands
	copier     *copier
	subscriber *subscriber
	cursors    *cursorCommands
	preparer   *preparer
	lister     *lister
	explainer  *explainer
	definer    *definer
	maintainer *maintainer
	discarder  *discarder
}

// execute runs a statement in the session's transaction, and returns its command tag.
func (x *executor) execute(ctx context.Context, c call) (tag string, err error) {
	if c.statement.syntax == nil {
		return "", nil
	}
	if x.tx.failed && !endsFailure(c.statement.syntax) {
		return "", errAborted
	}
	x.tx.begin()
	if x.tx.explicit || !x.tx.changed() {
		return x.dispatch(ctx, c)
	}
	before := x.tx.writes.Save()
	tag, err = x.dispatch(ctx, c)
	// Outside BEGIN, what cannot follow the earlier statements of a message ends their transaction.
	if draft.WantsCommit(err) {
		x.tx.writes.Rollback(ctx, before)
		if err := x.tx.land(ctx); err != nil {
			return "", err
		}
		x.tx.notices.notice(sql.Errorf(sql.SuccessfulCompletion, "the statements so far have been committed, since the next cannot share their transaction"))
		return x.dispatch(ctx, c)
	}
	return tag, err
}

func (x *executor) dispatch(ctx context.Context, c call) (tag string, err error) {
	switch syntax := c.statement.syntax.(type) {
	case *parser.Query:
		return x.queries.run(ctx, c)
	case *parser.Write:
		return x.writer.write(ctx, c)
	case *parser.Truncate:
		return x.writer.truncate(ctx, c, syntax)
	case *parser.Transaction:
		return x.control.run(ctx, syntax)
	case *parser.Set:
		return x.settings.run(syntax)
	case *parser.Copy:
		return x.copier.run(ctx, c, syntax)
	case *parser.Subscribe:
		return "SUBSCRIBE", x.subscriber.run(ctx, c, syntax)
	case *parser.Declare:
		return "DECLARE CURSOR", x.cursors.declare(ctx, c, syntax)
	case *parser.Fetch:
		return x.cursors.fetch(ctx, c, syntax)
	case *parser.Close:
		return x.cursors.close(syntax.Cursor)
	case *parser.Prepare:
		return "PREPARE", x.preparer.prepare(c, syntax)
	case *parser.Execute:
		return x.preparer.executePrepared(ctx, c, syntax)
	case *parser.CreateTableAs:
		return x.preparer.createTableAs(ctx, c, syntax)
	case *parser.Deallocate:
		return x.preparer.deallocate(syntax.Name)
	default:
		return x.administer(ctx, c)
	}
}

// administer is execute for the statements that are about the session, the server or the catalog.
func (x *executor) administer(ctx context.Context, c call) (tag string, err error) {
	switch syntax := c.statement.syntax.(type) {
	case *parser.Show, *parser.ShowObjects, *parser.ShowCreate:
		return "SHOW", x.lister.send(ctx, c)
	case *parser.Explain:
		return "EXPLAIN", x.explainer.run(ctx, c, syntax)
	case *parser.Apply:
		return deployer{x.definer, x.settings.settings}.run(ctx, c, syntax)
	case *parser.Discard:
		return x.discarder.run(ctx, c, syntax.Target)
	case *parser.Maintenance:
		return syntax.Tag, x.scopes.inspect(func(r names.Resolver) error { return ddl.CheckMaintenance(r, syntax) })
	case *parser.Lock:
		return "LOCK TABLE", lockTables(x.tx, x.scopes, syntax.Relations)
	case *parser.SetConstraints:
		x.tx.warnOutsideBlock("SET CONSTRAINTS")
		return "SET CONSTRAINTS", nil
	case *parser.Checkpoint:
		return "CHECKPOINT", x.maintainer.checkpoint(ctx)
	case *parser.Flush:
		return "FLUSH", x.maintainer.flush(ctx)
	case *parser.Backup:
		return "BACKUP", x.maintainer.backup(ctx, syntax.Folder)
	default:
		return x.definer.run(ctx, c)
	}
}

func countTag(command string, rows int64) string { return command + " " + strconv.FormatInt(rows, 10) }
