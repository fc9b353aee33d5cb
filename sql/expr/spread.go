package expr

import (
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// CallSpread is CallNamed for a last argument that was written VARIADIC array. A function that is not variadic takes the array as it is.
func CallSpread(name string, args []*Expr, names []string) (*Expr, error) {
	last := len(args) - 1
	var variadic []*function.Prototype
	for _, p := range function.Prototypes(name) {
		if p.Variadic && len(p.Params) == len(args) && (names == nil || names[last] == p.Params[last].Name) {
			fixed := *p
			fixed.Variadic = false
			variadic = append(variadic, &fixed)
		}
	}
	if len(variadic) == 0 {
		return CallNamed(name, args, names)
	}
	array := args[last]
	if !array.Type.AsArray().Array && (!array.Type.Is(sql.Unknown) || variadic[0].Params[last].Type.Kind == function.Any) {
		return nil, sql.Errorf(sql.DatatypeMismatch, "VARIADIC argument must be an array")
	}
	args = append(args[:last:last], Null(array.Type.AsArray().Elem()))
	m, err := function.Choose(name, variadic, Types(args), names)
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
