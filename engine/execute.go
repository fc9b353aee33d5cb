package engine

import (
	"context"
	"strconv"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/engine/internal/names"
	"github.com/weirdb/weir/engine/internal/query"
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

// execute runs a statement in the session's transaction, and returns its command tag.
func (s *Session) execute(ctx context.Context, c call) (tag string, err error) {
	if c.statement.syntax == nil {
		return "", nil
	}
	if s.tx.failed && !endsFailure(c.statement.syntax) {
		return "", errAborted
	}
	s.begin()
	switch syntax := c.statement.syntax.(type) {
	case *parser.Query:
		return s.query(ctx, c)
	case *parser.Write:
		return s.write(ctx, c)
	case *parser.Truncate:
		return s.truncate(ctx, c, syntax)
	case *parser.Transaction:
		return s.control(ctx, syntax)
	case *parser.Set:
		return s.runSet(syntax)
	case *parser.Copy:
		return s.copy(ctx, c, syntax)
	case *parser.Subscribe:
		return "SUBSCRIBE", s.subscribe(ctx, c, syntax)
	case *parser.Declare:
		return "DECLARE CURSOR", s.declare(ctx, c, syntax)
	case *parser.Fetch:
		return s.fetch(ctx, c, syntax)
	case *parser.Close:
		return s.closeCursor(syntax.Cursor)
	case *parser.Prepare:
		return "PREPARE", s.prepare(c, syntax)
	case *parser.Execute:
		return s.executePrepared(ctx, c, syntax)
	case *parser.CreateTableAs:
		return s.createTableAs(ctx, c, syntax)
	case *parser.Deallocate:
		return s.deallocate(syntax.Name)
	default:
		return s.administer(ctx, c)
	}
}

// administer is execute for the statements that are about the session, the server or the catalog.
func (s *Session) administer(ctx context.Context, c call) (tag string, err error) {
	switch syntax := c.statement.syntax.(type) {
	case *parser.Show, *parser.ShowObjects, *parser.ShowCreate:
		return "SHOW", s.sendListing(ctx, c)
	case *parser.Explain:
		return "EXPLAIN", s.runExplain(ctx, c, syntax)
	case *parser.Discard:
		return s.discard(syntax.Target)
	case *parser.Maintenance:
		return syntax.Tag, s.inspect(func(r names.Resolver) error { return r.CheckExist(syntax.Relations) })
	case *parser.Checkpoint:
		if err := s.inspect(func(r names.Resolver) error { return r.CheckSuperuser("run CHECKPOINT") }); err != nil {
			return "", err
		}
		return "CHECKPOINT", s.engine.core.Checkpoint(ctx)
	case *parser.Flush:
		return "FLUSH", s.flush(ctx)
	case *parser.Backup:
		return "BACKUP", s.backup(ctx, syntax.Folder)
	default:
		return s.define(ctx, c)
	}
}

// inspect passes f the catalog as the session sees it.
func (s *Session) inspect(f func(names.Resolver) error) error {
	scope, err := s.scope(nil)
	if err != nil {
		return err
	}
	defer scope.Release()
	return f(scope.Names)
}

// resultColumns returns the columns of a statement's rows, or nil if it returns none. p is its plan, if it has one.
func (s *Session) resultColumns(scope *query.Scope, st *Statement, p *plan) ([]Column, error) {
	switch syntax := st.syntax.(type) {
	case *parser.Query, *parser.Write:
		return p.columns, nil
	case *parser.Execute:
		if prepared := s.statements[syntax.Name]; prepared != nil {
			return prepared.Columns, nil
		}
	case *parser.Show, *parser.ShowObjects, *parser.ShowCreate, *parser.Explain:
		l, err := s.list(scope, st)
		if err != nil {
			return nil, err
		}
		return l.shape(), nil
	case *parser.Fetch:
		return s.fetchColumns(syntax), nil
	}
	return nil, nil
}

// open takes the snapshot and the plan for a call. The caller releases the scope.
func (s *Session) open(ctx context.Context, c call) (*query.Scope, *plan, error) {
	scope, err := s.scope(c.params)
	if err != nil {
		return nil, nil, err
	}
	p, err := s.plan(scope, c.statement)
	if err == nil && len(p.Params) > len(c.params) {
		err = sql.Errorf(sql.UndefinedParameter, "there is no parameter $%d", len(c.params)+1)
	}
	if err == nil && plannable(c.statement.syntax) == c.statement.syntax {
		err = c.check(p.columns)
	}
	if err != nil {
		scope.Release()
		return nil, nil, err
	}
	if c.analysis != nil {
		c.analysis.watch(ctx, scope, p)
	}
	return scope, p, nil
}

func (s *Session) query(ctx context.Context, c call) (tag string, err error) {
	scope, p, err := s.open(ctx, c)
	if err != nil {
		return "", err
	}
	defer scope.Release()
	s.tx.read(scope.Snapshot)
	c.out.Start(p.columns)
	return runQuery(ctx, scope, p, c.out)
}

func runQuery(ctx context.Context, scope *query.Scope, p *plan, out Output) (tag string, err error) {
	var rows int64
	err = scope.Rows(ctx, p.rows, func(b *changelog.Batch) error {
		rows += int64(b.Len())
		return out.Rows(b)
	})
	return countTag("SELECT", rows), err
}

func countTag(command string, rows int64) string { return command + " " + strconv.FormatInt(rows, 10) }

// flush runs FLUSH. Writes before it in the same message are committed first, so that it covers them.
func (s *Session) flush(ctx context.Context) error {
	if !s.tx.explicit {
		if err := s.land(ctx); err != nil {
			return err
		}
	}
	return s.engine.core.Flush(ctx)
}

// define runs a statement that changes the catalog.
func (s *Session) define(ctx context.Context, c call) (tag string, err error) {
	if tag = ddl.Tag(c.statement.syntax); tag == "" {
		return "", sql.Unsupported("this statement")
	}
	if err := s.tx.writable(tag); err != nil {
		return "", err
	}
	if err := s.commitSoFar(ctx, tag); err != nil {
		return "", err
	}
	scope, err := s.scope(c.params)
	if err != nil {
		return "", err
	}
	defer scope.Release()
	runner := ddl.Runner{Scope: scope, Locks: &s.engine.locks, Jobs: s.engine.jobs, Files: s.engine.files, Notice: s.notice, ParamTypes: c.statement.Params}
	if s.client.Rerun && runner.AlreadyRun(c.statement.syntax) {
		return tag, nil
	}
	return runner.Run(ctx, c.statement.syntax)
}

// commitSoFar comes before what cannot be undone. A transaction block stays open for the statements that follow.
func (s *Session) commitSoFar(ctx context.Context, what string) error {
	if err := s.land(ctx); err != nil {
		return err
	}
	if s.unpin(); s.tx.explicit {
		s.notice(sql.Errorf(sql.SuccessfulCompletion, "%s commits the transaction so far, and cannot be rolled back", what))
	}
	return nil
}
