package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// A FunctionFinder is a Catalog that may have functions which users have made.
type FunctionFinder interface {
	// Functions returns those that a name can mean.
	Functions(parser.Name) (catalog.Overloads, error)
}

// An invocation is a call of a function that a user has made.
type invocation struct {
	function *catalog.Object
	written  *pg.FuncCall
	// args has a value for each input, of the type that the input has in this call. result is not polymorphic either.
	args   []*expr.Expr
	result catalog.ValueType
}

// boundArguments holds those of a call that has turned out to mean a built-in function, so that they are not bound twice.
type boundArguments struct {
	args  []*expr.Expr
	names []string
}

// overloads returns the users' functions that a call may mean, and whether it may also mean a built-in one.
func (b *binder) overloads(n *pg.FuncCall) (found catalog.Overloads, builtins bool) {
	builtins = len(n.Funcname) == 1
	earlier := b.earlier()
	if earlier == nil || b.isOpen(n) {
		finder, finds := b.Catalog.(FunctionFinder)
		if !finds {
			return found, true
		}
		found, err := finder.Functions(b.dottedName(names(n.Funcname), n.Location))
		b.check(err, n.Location)
		return found, builtins
	}
	ids := earlier.Candidates[n.Location]
	if id, chosen := earlier.Calls[n.Location]; chosen {
		ids, builtins = []catalog.ID{id}, false
	}
	for _, id := range ids {
		o := b.Catalog.Get(id)
		if o == nil {
			panic(sql.Errorf(sql.UndefinedFunction, "function %s, which a definition calls, no longer exists", lastName(n.Funcname)))
		}
		found.Behind = append(found.Behind, o)
	}
	return found, builtins
}

// isOpen reports whether a call in the body of a polymorphic function has a name that meant nothing when that was made.
func (b *binder) isOpen(n *pg.FuncCall) bool {
	name := lastName(n.Funcname)
	return b.frozen != nil && b.frozen.Polymorphic && b.frozen.Candidates[n.Location] == nil && !function.Exists(name) && !aggregate.Exists(name)
}

// isNamesake reports whether a call that is named like a function of a relation, such as SESSION, means a user's function.
// It does if there is one of that name, and the first argument is no relation.
func (b *binder) isNamesake(n *pg.FuncCall, s *scope) bool {
	if earlier := b.earlier(); earlier != nil {
		return earlier.Calls[n.Location] != 0 || earlier.Candidates[n.Location] != nil
	}
	found, _ := b.overloads(n)
	if len(found.All()) == 0 || len(n.Args) == 0 {
		return len(found.All()) > 0
	}
	name := relationArgument(n.Args[0])
	if name == nil {
		return n.Args[0].GetSubLink() == nil && n.Args[0].GetNamedArgExpr() == nil
	}
	relation, _ := b.Catalog.Relation(b.dottedName(names(n.Args[0].GetColumnRef().Fields), name.Location)) // Any error says that there is none.
	return relation == nil && findCTE(name, s) == nil
}

// invoke resolves a call. It returns nil unless that means a user's function.
func (b *binder) invoke(n *pg.FuncCall, s *scope) *invocation {
	if _, resolved := b.boundArguments[n]; n == nil || resolved {
		return nil
	}
	name := lastName(n.Funcname)
	found, builtins := b.overloads(n)
	b.trace.builtin(n)
	if len(found.All()) == 0 || builtins && decoration(n) != "" && aggregate.Exists(name) {
		return nil
	}
	args, argNames := b.writtenArguments(n.Args, s)
	if len(args) > maxInputs {
		panic(b.errorAt(n.Location, sql.TooManyArguments, "cannot pass more than %d arguments to a function", maxInputs))
	}
	bySchema, functions := b.prototypes(found, n, builtins, argNames != nil)
	types := b.argumentTypes(n, args)
	m, err := function.ChooseOnPath(name, bySchema, types, argNames)
	if !b.isSettled(n) && !slices.Equal(m.Args, types) && b.prefersCast(n, args) {
		b.boundArguments[n] = boundArguments{args, argNames}
		return nil
	}
	b.check(err, n.Location)
	chosen := functions[m.Prototype]
	switch last := len(args) - 1; {
	case chosen == nil && !builtins, chosen != nil && n.FuncVariadic && m.Positions[last] != last:
		b.check(function.NoMatch(strings.Join(names(n.Funcname), "."), types, argNames), n.Location)
	case chosen == nil:
		b.boundArguments[n] = boundArguments{args, argNames}
		return nil
	case decoration(n) != "":
		panic(b.errorAt(n.Location, sql.WrongObjectType, "%s specified, but %s is not an aggregate function", decoration(n), name))
	}
	if b.frozen == nil {
		b.binding.Calls[n.Location] = chosen.ID
	}
	if b.frozen == nil || b.isOpen(n) {
		b.binding.Reads[chosen.ID] = nil
	}
	call := &invocation{function: chosen, written: n}
	b.passArguments(call, m, args, s)
	return call
}

// isSettled reports whether a call is in a stored text, which has chosen its function already.
func (b *binder) isSettled(n *pg.FuncCall) bool {
	return b.earlier() != nil && b.earlier().Calls[n.Location] != 0
}

// argumentTypes returns the types by which a call chooses its function. One that is settled takes any relation's row
// for a record, since the relation may have been replaced since.
func (b *binder) argumentTypes(n *pg.FuncCall, args []*expr.Expr) []sql.Type {
	if b.isSettled(n) {
		return expr.Types(args)
	}
	types := make([]sql.Type, len(args))
	for i, arg := range args {
		types[i] = b.namedTypeOf(arg)
	}
	return types
}

// prototypes returns what a call chooses from, by schema, and the user's function that each stands for.
func (b *binder) prototypes(found catalog.Overloads, n *pg.FuncCall, builtins, named bool) ([][]*function.Prototype, map[*function.Prototype]*catalog.Object) {
	var bySchema [][]*function.Prototype
	functions := map[*function.Prototype]*catalog.Object{}
	add := func(list []*catalog.Object) {
		for i, o := range list {
			if i == 0 || o.Schema != list[i-1].Schema {
				bySchema = append(bySchema, nil)
			}
			// Arguments that have names are not gathered into an array.
			if p := b.prototypeOf(o, n); !p.Variadic || !named {
				functions[p], bySchema[len(bySchema)-1] = o, append(bySchema[len(bySchema)-1], p)
			}
		}
	}
	add(found.Ahead)
	if name := lastName(n.Funcname); builtins && !n.FuncVariadic {
		bySchema = append(bySchema, slices.Concat(function.Prototypes(name), aggregate.Prototypes(name)))
	}
	add(found.Behind)
	return bySchema, functions
}

// prototypeOf describes a function's inputs for a call. Unless that has VARIADIC, a variadic one takes the elements of its array.
func (b *binder) prototypeOf(o *catalog.Object, n *pg.FuncCall) *function.Prototype {
	p := &function.Prototype{Name: o.Name}
	for _, input := range o.Routine.Inputs() {
		if !b.isSettled(n) {
			input.Type = b.namedType(input.ValueType)
		}
		if input.Mode == catalog.Variadic && !n.FuncVariadic {
			p.Variadic, input.Type = true, function.ElementType(input.Type)
		}
		p.Params = append(p.Params, function.Field{Name: input.Name, Type: input.Type, Optional: input.Default != ""})
	}
	return p
}

// passArguments gives each of a call's inputs its value, and settles the polymorphic types.
func (b *binder) passArguments(call *invocation, m function.Match, given []*expr.Expr, s *scope) {
	routine, at := call.function.Routine, call.written.Location
	inputs := routine.Inputs()
	wanted, positions, args := slices.Clone(m.Args), slices.Clone(m.Positions), slices.Clone(given)
	for i, p := range inputs {
		if !slices.Contains(positions, i) {
			wanted, positions, args = append(wanted, p.Type), append(positions, i), append(args, b.defaultOf(call.function, p, s))
		}
	}
	instance, err := function.Instantiate(wanted, expr.Types(args))
	b.check(err, at)
	actual := func(t sql.Type) sql.Type {
		t, err := instance(t)
		b.check(err, at)
		return t
	}
	call.args = make([]*expr.Expr, len(inputs))
	var gathered []*expr.Expr
	for i, arg := range args {
		wanted[i] = actual(wanted[i])
		position := min(positions[i], len(inputs)-1)
		switch input := inputs[position]; {
		case input.RowOf == 0:
			arg = b.passArgument(arg, wanted[i], at)
		case i < len(given):
			arg, wanted[i] = b.passRow(arg, input.ValueType, function.Implicit, s, at), input.Type
		default:
			arg = b.passRow(arg, input.ValueType, function.Assignment, s, at)
		}
		if arg == nil {
			b.check(function.NoMatch(call.function.Name, expr.Types(given), nil), at)
		}
		if m.Variadic && i < len(given) && position == len(inputs)-1 {
			gathered = append(gathered, arg)
		} else {
			call.args[position] = arg
		}
	}
	if gathered != nil {
		call.args[len(inputs)-1] = b.built(at)(expr.Array(gathered...))
	}
	call.result = catalog.ValueType{Type: actual(routine.Result.Type), RowOf: routine.Result.RowOf}
	for _, f := range routine.Result.Fields {
		call.result.Fields = append(call.result.Fields, sql.Field{Name: f.Name, Type: actual(f.Type)})
	}
	b.trace.invoked(call, wanted[:len(given)])
}

// defaultOf binds the default of a function's parameter, as an argument of a call in a scope. It names no columns.
func (b *binder) defaultOf(f *catalog.Object, p catalog.Parameter, s *scope) *expr.Expr {
	parsed, err := parser.ParseExpr(p.Default)
	b.check(err, -1)
	zone, err := f.Zone()
	b.check(err, -1)
	binding := callBinding(parsed.Node, p.DefaultCalls)
	// A default is the caller's argument, so the statement names what it calls, however deep in views and bodies the call is.
	for _, id := range binding.Calls {
		b.binding.Reads[id] = nil
	}
	binding.Types = map[int32]sql.Type{}
	for i, n := range parser.Nodes[*pg.TypeName](parsed.Node) {
		binding.Types[n.Location] = p.DefaultTypes[i]
	}
	defer b.enterFunction(f, &source{frozen: binding}, -1)()
	e := b.expr(parsed.Node, s)
	if !function.IsPolymorphic(p.Type) {
		e = b.cast(e, p.Type, function.Assignment, -1)
	}
	return b.shaped(settleTimes(e, zone), b.shapeOf(e))
}

// callBinding returns the Binding of an expression that made the given calls when it was first bound.
func callBinding(n *pg.Node, calls expr.Calls) *Binding {
	binding := &Binding{Calls: map[int32]catalog.ID{}}
	for i, call := range parser.Calls(n) {
		if id, defined := calls[i]; defined {
			binding.Calls[call.Location] = catalog.ID(id)
		}
	}
	return binding
}

// callsIn is the reverse of callBinding, for the expression that has just been bound.
func (b *binder) callsIn(n *pg.Node) expr.Calls {
	if len(b.binding.Calls) == 0 {
		return nil
	}
	calls := expr.Calls{}
	for i, call := range parser.Calls(n) {
		if id, defined := b.binding.Calls[call.Location]; defined {
			calls[i] = uint32(id)
		}
	}
	return calls
}
