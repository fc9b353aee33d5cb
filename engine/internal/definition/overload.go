package definition

import (
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// Check says why Create's statement for an object cannot be written, or would call other functions than the object does.
func Check(c *catalog.Catalog, o *catalog.Object) error {
	w := writer{catalog: c}
	text, err := w.create(o)
	if err != nil || o.Kind != catalog.Function {
		return err
	}
	statements, err := parser.Parse(text)
	if err != nil {
		return err
	}
	declared, err := planner.Planner{Catalog: w.resolver(), Env: &function.Env{}}.Routine(statements[0].(*parser.CreateFunction))
	if err != nil {
		return naming(o, err)
	}
	sameCalls := func(a, b catalog.Parameter) bool { return maps.Equal(a.DefaultCalls, b.DefaultCalls) }
	if !slices.EqualFunc(o.Routine.Inputs(), declared.Inputs(), sameCalls) {
		return naming(o, sql.Errorf(sql.AmbiguousFunction, "the default of a parameter would call another function"))
	}
	return nil
}

// withoutOverloads returns the text of a stored expression in which no call can mean another function of its name.
// A built-in one gets its schema, and the arguments of a user's get casts. The text stays as it is if there are no such functions.
func (r resolver) withoutOverloads(text string, calls expr.Calls) string {
	edited, err := parser.EditCalls(text, func(position int, call *parser.Call) {
		f := r.catalog.Get(catalog.ID(calls[position]))
		switch {
		case f == nil && call.Name.Schema == "" && function.Exists(call.Name.Name) && r.catalog.Overloads(r.path, call.Name.Name).All() != nil:
			call.Name.Schema = catalog.PostgresSchema
		case f != nil && len(r.catalog.Overloads([]string{f.Schema}, f.Name).All()) > 1:
			for i := range call.Arguments {
				if t := parameterType(f.Routine.Inputs(), call, i); !function.IsPolymorphic(t) && !t.IsAnonymousRecord() && !t.Elem().IsStruct() {
					call.Arguments[i].Cast = t.Spelt(r.typeName)
				}
			}
		}
	})
	if err != nil {
		return text
	}
	return edited
}

// parameterType returns the type that one of a call's arguments is converted to.
func parameterType(inputs []catalog.Parameter, call *parser.Call, argument int) sql.Type {
	p := inputs[min(argument, len(inputs)-1)]
	for _, other := range inputs {
		if name := call.Arguments[argument].Name; name != "" && name == other.Name {
			p = other
		}
	}
	if p.Mode == catalog.Variadic && !call.Variadic {
		return function.ElementType(p.Type)
	}
	return p.Type
}
