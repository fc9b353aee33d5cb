package expr

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// maxPrograms bounds what an Evaluator keeps, since a VALUES may have millions of expressions.
const maxPrograms = 256

// Evaluate computes an expression that reads no column. If that is stopped, the error is a *meter.Stop.
func Evaluate(e *Expr, env *function.Env) (sql.Value, error) {
	if value, ok := given(e, env); ok {
		return value, nil
	}
	p, err := Compile(e)
	if err != nil {
		return sql.Null, err
	}
	return p.value(env)
}

// An Evaluator is Evaluate for expressions that come again, which it compiles once. The zero value is ready.
type Evaluator struct{ programs map[*Expr]*Program }

// Evaluate computes an expression that reads no column. The value is valid until the next call.
func (v *Evaluator) Evaluate(e *Expr, env *function.Env) (_ sql.Value, err error) {
	if value, ok := given(e, env); ok {
		return value, nil
	}
	p := v.programs[e]
	if p == nil {
		if p, err = Compile(e); err != nil {
			return sql.Null, err
		}
		if v.programs == nil {
			v.programs = map[*Expr]*Program{}
		}
		if len(v.programs) < maxPrograms {
			v.programs[e] = p
		}
	}
	return p.value(env)
}

// given returns the value of a constant or parameter.
func given(e *Expr, env *function.Env) (sql.Value, bool) {
	if e.Op == OpParam && env != nil && e.Index < len(env.Params) {
		return env.Params[e.Index], true
	}
	return e.Value, isConst(e)
}

func (p *Program) value(env *function.Env) (sql.Value, error) {
	r := p.Eval(env, nil, 1)
	if r.Err != nil {
		return sql.Null, r.Err
	}
	if len(r.Failures) > 0 {
		return sql.Null, r.Failures[0].Err
	}
	return r.Columns[0].Value(0), nil
}
