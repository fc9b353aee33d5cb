package engine

import (
	"context"
	"errors"
	"math"
	"runtime/debug"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/names"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// This file has the methods of Session that answer the messages of PostgreSQL's
// protocol: Query for the simple one, and the others for the extended one.

// Query runs the statements in text. Outside BEGIN they are one transaction.
func (s *Session) Query(ctx context.Context, text string, out Output) error {
	s.portals.close("")
	s.prepared.close("")
	var statements []*parsed
	err := s.guard(ctx, text, func(context.Context) (err error) {
		statements, err = s.plans.parse(text)
		return err
	})
	if err == nil && len(statements) == 0 {
		out.Complete("")
		return s.Sync(ctx)
	}
	for i := 0; err == nil && i < len(statements); i++ {
		c := call{statement: &Statement{parsed: statements[i]}, out: out, last: i == len(statements)-1, simple: true}
		s.tx.block = len(statements) > 1
		err = s.guard(ctx, text, func(ctx context.Context) error { return s.complete(ctx, c) })
	}
	return err
}

// Prepare parses and plans one statement, and keeps it under a name. The
// empty name may be used again. A parameter with an unknown or no type is inferred.
func (s *Session) Prepare(ctx context.Context, name, text string, types []sql.Type) (*Statement, error) {
	s.prepared.close("")
	st := &Statement{Params: types, parsed: &parsed{}}
	err := s.guard(ctx, text, func(context.Context) error {
		statements, err := s.plans.parse(text)
		switch {
		case err != nil:
			return err
		case len(statements) > 1:
			return sql.Errorf(sql.SyntaxError, "cannot insert multiple commands into a prepared statement")
		case len(statements) == 1:
			st.parsed = statements[0]
		}
		return s.preparer.keep(name, st)
	})
	return st, err
}

// Statement finds a prepared statement.
func (s *Session) Statement(name string) (*Statement, error) {
	st, err := s.prepared.find(name)
	if err != nil {
		return nil, err
	}
	return st, s.preparer.refreshParams(st)
}

// TypeByOID finds a built-in or user-defined type. The result is the zero type if there is none.
func (s *Session) TypeByOID(oid uint32) (found sql.Type, err error) {
	if t, builtIn := sql.TypeByOID(oid); builtIn || oid < uint32(catalog.FirstID) {
		return t, nil
	}
	err = s.preparer.scopes.inspect(func(r names.Resolver) error {
		if t, ok := catalog.TypeByOID(r.Get, oid); ok {
			found = t
		}
		return nil
	})
	return found, err
}

// CloseStatement forgets a prepared statement, if there is one of that name.
func (s *Session) CloseStatement(name string) { s.prepared.close(name) }

// Bind makes a portal, which lasts until its transaction ends. The empty name may be used again.
func (s *Session) Bind(name string, st *Statement, params []sql.Value) (*Portal, error) {
	if s.tx.failed && !endsFailure(st.syntax) {
		return nil, errAborted
	}
	if name == "" {
		s.portals.close(name)
	}
	p := &Portal{Columns: st.Columns, statement: st, params: params}
	if fetch, ok := st.syntax.(*parser.Fetch); ok {
		// Since the statement was prepared, its cursor's name may have passed to another.
		p.Columns = s.portals.fetchColumns(fetch)
	}
	return p, s.portals.add(name, p, len(s.tx.savepoints))
}

// Portal finds a portal.
func (s *Session) Portal(name string) (*Portal, error) { return s.portals.find(name) }

// ClosePortal ends a portal, if there is one of that name.
func (s *Session) ClosePortal(name string) { s.portals.close(name) }

// An Execution says how to run a portal.
type Execution struct {
	// Limit is the most rows to return; zero for all.
	Limit int
	// Last says that Sync comes next. A write that is a transaction of its own
	// then commits at once, and so can be run again if it conflicts.
	Last bool
}

// Execute runs a portal. If it stops at the limit it reports true, and the next Execute goes on from there.
func (s *Session) Execute(ctx context.Context, p *Portal, how Execution, out Output) (suspended bool, err error) {
	c := call{statement: p.statement, params: p.params, out: out, last: how.Last}
	err = s.guard(ctx, p.statement.source, func(ctx context.Context) error {
		if p.rows == nil && !p.finished && (how.Limit == 0 || p.Columns == nil) {
			p.finished = true
			return s.complete(ctx, c)
		}
		s.activity.announce(c.statement.syntax, s.tx)
		suspended, err = s.resume(ctx, p, c, int64(how.Limit))
		return err
	})
	return suspended, err
}

// resume returns the next rows of a portal.
func (s *Session) resume(ctx context.Context, p *Portal, c call, limit int64) (suspended bool, err error) {
	out := c.out
	switch {
	case s.tx.failed:
		return false, errAborted
	case p.Columns == nil:
		return false, sql.Errorf(sql.ObjectNotInPrerequisiteState, "portal cannot be run again")
	case p.finished:
		out.Complete(countTag("SELECT", 0))
		return false, nil
	case p.rows == nil:
		p.rows = newPuller(func(ctx context.Context, out Output) (string, error) {
			c.out = out
			return s.executor.execute(ctx, c)
		}, nil)
		p.rows.waits = subscribed(p.statement.syntax) != nil
	}
	if limit == 0 {
		limit = math.MaxInt64
	}
	out.Start(p.Columns)
	n, tag, err := p.rows.stream(ctx, demand{limit: limit}, out)
	if err != nil || tag == "" {
		return err == nil, err
	}
	if strings.HasPrefix(tag, "SELECT ") {
		tag = countTag("SELECT", n)
	}
	out.Complete(tag)
	return false, nil
}

// Sync commits the implicit transaction of the portals executed since the last Sync.
func (s *Session) Sync(ctx context.Context) error {
	switch {
	case s.tx.explicit:
		return nil
	case !s.tx.changed():
		return s.tx.commit(ctx)
	}
	return s.guard(ctx, "", s.tx.commit)
}

// complete runs a statement to its end. The last of an implicit transaction
// commits it first, so that its tag tells the truth.
func (s *Session) complete(ctx context.Context, c call) error {
	s.activity.announce(c.statement.syntax, s.tx)
	tag, err := s.executor.execute(ctx, c)
	if err == nil && c.last && c.simple && !s.tx.explicit {
		err = s.tx.commit(ctx)
	}
	if err == nil {
		c.out.Complete(tag)
	}
	return err
}

// guard runs f as work for a statement: it can be canceled and can time out, a
// panic becomes its error, and an error fails the transaction.
func (s *Session) guard(ctx context.Context, text string, f func(context.Context) error) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	if limit := s.settings.current.StatementTimeout; limit > 0 {
		defer time.AfterFunc(limit, func() { cancel(errTimeout) }).Stop()
	}
	s.activity.running = ctx
	s.activity.publish(s.settings.current, s.tx, cancel)
	defer func() {
		if r := recover(); r != nil {
			s.logger.Error("statement failed", "panic", r, "stack", string(debug.Stack()))
			err = sql.Errorf(sql.InternalError, "internal error: %v", r)
		}
		if err != nil {
			err = locate(cause(ctx, err), text)
			s.Abort()
		}
		s.activity.publish(s.settings.current, s.tx, nil)
		cancel(nil)
	}()
	return f(ctx)
}

// locate turns an error's position from bytes of text into characters.
func locate(err error, text string) error {
	e, ok := errors.AsType[*sql.Error](err)
	if !ok || e.Position == 0 {
		return err
	}
	located := *e
	located.Position = 0
	if e.Position <= len(text)+1 {
		located.Position = utf8.RuneCountInString(text[:e.Position-1]) + 1
	}
	return &located
}
