package expr

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/inventory"
)

// CallOfPostgres is the last resort for a call that has failed to resolve with the error unresolved.
// If PostgreSQL would resolve it to the function behind something that Weir has, such as int4pl
// behind +, it returns that. If PostgreSQL would resolve it to anything else, it refuses that by name.
func CallOfPostgres(name string, args []*Expr, names []string, unresolved error) (*Expr, error) {
	if function.AsError(unresolved).Code != sql.UndefinedFunction {
		return nil, unresolved
	}
	if len(args) == 1 && (args[0].Type.Is(sql.Unknown) || args[0].Type.Category() == sql.StringCategory) {
		// The name of a type converts text to it.
		if _, err := sql.LookupType(name); err != nil && inventory.HasType(name) {
			return nil, err
		}
	}
	f, m, err := function.ResolveInPostgres(name, Types(args), names)
	switch {
	case err != nil && function.AsError(err).Code == sql.UndefinedFunction:
		return nil, unresolved
	case err != nil:
		return nil, err
	}
	if _, typed := function.PrototypeOf(f); !typed || len(args) != len(f.Params) {
		return nil, function.Lacking(f)
	}
	coerced, err := Arguments(m, args)
	if err != nil {
		return nil, err
	}
	if e := inRole(f, m.Type, coerced); e != nil && e.Type.Base() == m.Type {
		return e, nil
	}
	return nil, function.Lacking(f)
}

// inRole returns what does the work of a function whose result has type t, or nil if Weir has no such thing.
func inRole(f inventory.Function, t sql.Type, args []*Expr) *Expr {
	switch f.Role {
	case inventory.Operator, inventory.Synonym:
		for _, other := range f.Others {
			if e, err := Call(other, args...); err == nil {
				return e
			}
		}
	case inventory.Cast:
		if e, err := Cast(args[0], t, function.Explicit); err == nil {
			return e
		}
	case inventory.Send:
		return call(function.SendID, t, args...)
	case inventory.Compare:
		if less, err := Call("<", args...); err == nil {
			return call(function.CompareID, t, less.Args...)
		}
	case inventory.Min, inventory.Max:
		if !function.Comparable(t) {
			return nil
		}
		return call(map[inventory.Role]string{inventory.Min: function.SmallerID, inventory.Max: function.LargerID}[f.Role], t, args...)
	}
	return nil
}
