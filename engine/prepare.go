package engine

import (
	"context"
	"maps"

	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// prepare runs PREPARE.
func (s *Session) prepare(c call, p *parser.Prepare) error {
	st := &Statement{parsed: &parsed{syntax: p.Statement, source: c.statement.source}, fromSQL: true}
	for _, name := range p.Types {
		t, err := planner.Type(name)
		if err != nil {
			return err
		}
		st.Params = append(st.Params, t.Base())
	}
	return s.keep(p.Name, st)
}

// executePrepared runs EXECUTE.
func (s *Session) executePrepared(ctx context.Context, c call, e *parser.Execute) (tag string, err error) {
	st, err := s.Statement(e.Name)
	if err != nil {
		return "", err
	}
	if _, nested := st.syntax.(*parser.Execute); nested {
		return "", sql.Unsupported("EXECUTE of an EXECUTE")
	}
	if err := c.check(st.Columns); err != nil {
		return "", err
	}
	if c.params, err = s.arguments(e, st.Params); err != nil {
		return "", err
	}
	c.statement = st
	tag, err = s.execute(ctx, c)
	// A position would be in the text of the PREPARE.
	return tag, locate(err, "")
}

// createTableAs runs CREATE TABLE AS, whose query may be a prepared one.
func (s *Session) createTableAs(ctx context.Context, c call, create *parser.CreateTableAs) (tag string, err error) {
	if create.Execute == nil {
		return s.define(ctx, c)
	}
	st, err := s.Statement(create.Execute.Name)
	if err != nil {
		return "", err
	}
	query, ok := st.syntax.(*parser.Query)
	if !ok {
		return "", sql.Errorf(sql.WrongObjectType, "prepared statement is not a SELECT")
	}
	if c.params, err = s.arguments(create.Execute, st.Params); err != nil {
		return "", err
	}
	resolved := *create
	resolved.Query, resolved.Execute = query, nil
	c.statement = &Statement{Params: st.Params, parsed: &parsed{syntax: &resolved}}
	tag, err = s.define(ctx, c)
	// A position might be in the text of the PREPARE.
	return tag, locate(err, "")
}

func (s *Session) arguments(e *parser.Execute, types []sql.Type) ([]sql.Value, error) {
	if len(e.Args) != len(types) {
		return nil, sql.Errorf(sql.SyntaxError, "wrong number of parameters for prepared statement %q", e.Name).
			WithDetail("Expected %d parameters but got %d.", len(types), len(e.Args))
	}
	scope, err := s.scope(nil)
	if err != nil {
		return nil, err
	}
	defer scope.Release()
	values := make([]sql.Value, len(types))
	for i, arg := range e.Args {
		bound, err := scope.Planner(nil).Expr(arg, planner.Scalar{Clause: "EXECUTE parameters", Type: types[i]})
		if err == nil {
			values[i], err = expr.Evaluate(bound, &scope.Env)
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// deallocate runs DEALLOCATE.
func (s *Session) deallocate(name string) (tag string, err error) {
	if name == "" {
		maps.DeleteFunc(s.statements, func(name string, _ *Statement) bool { return name != "" })
		return "DEALLOCATE ALL", nil
	}
	_, err = s.Statement(name)
	s.CloseStatement(name)
	return "DEALLOCATE", err
}

// discard runs DISCARD. There are no temporary tables, so TEMP finds nothing to do.
func (s *Session) discard(target string) (tag string, err error) {
	if target == "ALL" {
		if s.tx.explicit {
			return "", sql.Errorf(sql.ActiveTransaction, "DISCARD ALL cannot run inside a transaction block")
		}
		s.closeCursors()
		clear(s.statements)
		s.settings, s.tx.kept = s.initial, s.initial
	}
	if target == "ALL" || target == "PLANS" {
		s.cache = nil
	}
	if target == "ALL" || target == "SEQUENCES" {
		clear(s.drawn)
	}
	return "DISCARD " + target, nil
}
