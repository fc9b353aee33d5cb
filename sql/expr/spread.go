package expr

import (
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// CallSpread is Call for a last argument that was written VARIADIC array. A function that is not variadic takes the array as it is.
func CallSpread(name string, args ...*Expr) (*Expr, error) {
	last := len(args) - 1
	variadic := slices.DeleteFunc(slices.Clone(function.Prototypes(name)), func(p *function.Prototype) bool {
		return !p.Variadic || len(p.Params) != len(args)
	})
	if len(variadic) == 0 {
		return Call(name, args...)
	}
	array := args[last]
	if !array.Type.AsArray().Array && (!array.Type.Is(sql.Unknown) || variadic[0].Params[last].Type.Kind == function.Any) {
		return nil, sql.Errorf(sql.DatatypeMismatch, "VARIADIC argument must be an array")
	}
	args = append(args[:last:last], Null(array.Type.AsArray().Elem()))
	m, err := function.Choose(name, variadic, Types(args), nil)
	if err != nil {
		return nil, err
	}
	if entry := function.Lookup(m.ID); entry.IsSet() || entry.Volatility > function.Zoned {
		return nil, sql.Unsupported("VARIADIC in a call of %s", name)
	}
	if args, err = Arguments(m, args); err != nil {
		return nil, err
	}
	if args[last], err = Cast(array, m.Args[last].ArrayOf(), function.Implicit); err != nil {
		return nil, err
	}
	return call(function.Spread, m.Type, slices.Insert(args, 0, Const(sql.TextValue(m.ID), sql.Text.Type()))...), nil
}

func (p *printer) spread(e *Expr) {
	last := len(e.Args) - 1
	p.print(function.Lookup(string(e.Args[0].Value.Bytes)).Name, "(", e.Args[1:last])
	if last > 1 {
		p.print(", ")
	}
	p.print("VARIADIC ", e.Args[last:], ")")
}
