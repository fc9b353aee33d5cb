package engine

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/names"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// A preparer makes prepared statements, and runs the SQL that names them: PREPARE, EXECUTE and DEALLOCATE.
type preparer struct {
	tx        *transaction
	prepared  *statementSet
	scopes    *scopeSource
	describer *statementDescriber
	definer   *definer
	execute   executeFunc
}

// keep describes a statement and stores it under a name.
func (pr *preparer) keep(name string, st *Statement) error {
	if pr.tx.failed && st.syntax != nil && !endsFailure(st.syntax) {
		return errAborted
	}
	if err := pr.prepared.checkRoom(name); err != nil {
		return err
	}
	if err := pr.describer.describe(st); err != nil {
		return err
	}
	if i := slices.Index(st.Params, sql.Unknown.Type()); i >= 0 {
		return sql.Errorf(sql.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1)
	}
	st.described = true
	pr.prepared.add(name, st)
	return nil
}

// prepare runs PREPARE.
func (pr *preparer) prepare(c call, p *parser.Prepare) error {
	st := &Statement{parsed: &parsed{syntax: p.Statement, source: c.statement.source}, fromSQL: true}
	for _, name := range p.Types {
		err := pr.scopes.inspect(func(r names.Resolver) error {
			t, err := planner.Planner{Catalog: r}.Type(name)
			if t.Definition() == nil {
				t = t.Base()
			}
			st.Params = append(st.Params, t)
			return err
		})
		if err != nil {
			return err
		}
	}
	return pr.keep(p.Name, st)
}

// refreshParams gives the parameters of user-defined types the labels that those have now.
func (pr *preparer) refreshParams(st *Statement) error {
	if pr.tx.failed || !slices.ContainsFunc(st.Params, func(t sql.Type) bool { return t.NamedOID() != 0 }) {
		return nil
	}
	return pr.scopes.inspect(func(r names.Resolver) error {
		st.Params = slices.Clone(st.Params)
		for i, t := range st.Params {
			st.Params[i] = catalog.PresentType(r.Get, t)
		}
		return nil
	})
}

// executePrepared runs EXECUTE.
func (pr *preparer) executePrepared(ctx context.Context, c call, e *parser.Execute) (tag string, err error) {
	st, err := pr.prepared.find(e.Name)
	if err != nil {
		return "", err
	}
	if _, nested := st.syntax.(*parser.Execute); nested {
		return "", sql.Unsupported("EXECUTE of an EXECUTE")
	}
	if err := c.check(st.Columns); err != nil {
		return "", err
	}
	if c.params, err = pr.arguments(e, st.Params); err != nil {
		return "", err
	}
	c.statement = st
	tag, err = pr.execute(ctx, c)
	// A position would be in the text of the PREPARE.
	return tag, locate(err, "")
}

// createTableAs runs CREATE TABLE AS, whose query may be a prepared one.
func (pr *preparer) createTableAs(ctx context.Context, c call, create *parser.CreateTableAs) (tag string, err error) {
	if create.Execute == nil {
		return pr.definer.run(ctx, c)
	}
	st, err := pr.prepared.find(create.Execute.Name)
	if err != nil {
		return "", err
	}
	query, ok := st.syntax.(*parser.Query)
	if !ok {
		return "", sql.Errorf(sql.WrongObjectType, "prepared statement is not a SELECT")
	}
	if c.params, err = pr.arguments(create.Execute, st.Params); err != nil {
		return "", err
	}
	resolved := *create
	resolved.Query, resolved.Execute = query, nil
	c.statement = &Statement{Params: st.Params, parsed: &parsed{syntax: &resolved}}
	tag, err = pr.definer.run(ctx, c)
	// A position might be in the text of the PREPARE.
	return tag, locate(err, "")
}

func (pr *preparer) arguments(e *parser.Execute, types []sql.Type) ([]sql.Value, error) {
	if len(e.Args) != len(types) {
		return nil, sql.Errorf(sql.SyntaxError, "wrong number of parameters for prepared statement %q", e.Name).
			WithDetail("Expected %d parameters but got %d.", len(types), len(e.Args))
	}
	scope, err := pr.scopes.open(nil)
	if err != nil {
		return nil, err
	}
	defer scope.Release()
	values := make([]sql.Value, len(types))
	for i, arg := range e.Args {
		bound, err := scope.Planner(nil).Expr(arg, planner.Scalar{Clause: "EXECUTE parameters", Momentary: true, Type: catalog.PresentType(scope.Names.Get, types[i])})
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
func (pr *preparer) deallocate(name string) (tag string, err error) {
	if name == "" {
		pr.prepared.closeNamed()
		return "DEALLOCATE ALL", nil
	}
	_, err = pr.prepared.find(name)
	pr.prepared.close(name)
	return "DEALLOCATE", err
}
