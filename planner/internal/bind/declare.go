package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// maxInputs is PostgreSQL's limit on the arguments of a function.
const maxInputs = 100

func invalidFunction(format string, args ...any) *sql.Error {
	return sql.Errorf(sql.InvalidFunctionDefinition, format, args...)
}

// Declare resolves and checks the parameters and the result of a CREATE FUNCTION.
func Declare(ctx Context, s *parser.CreateFunction) (_ *catalog.Routine, err error) {
	defer sql.Catch(&err)
	r := &catalog.Routine{Set: s.Set, Form: catalog.BodyForm(s.Body.Form), Before: s.Body.Before, After: s.Body.After, Label: s.Name.Name}
	for _, written := range s.Parameters {
		if written.Type.Node.Setof {
			panic(invalidFunction("functions cannot accept set arguments"))
		}
		p := catalog.Parameter{Name: written.Name, Mode: catalog.Mode(written.Mode), ValueType: valueType(ctx, written.Type)}
		if written.Default != nil {
			setDefault(ctx, &p, written.Default)
		}
		checkParameter(p, r.Parameters)
		r.Parameters = append(r.Parameters, p)
	}
	r.Result = declaredResult(ctx, s, r.Outputs())
	checkPolymorphism(r)
	if len(r.Inputs()) > maxInputs {
		panic(sql.Errorf(sql.TooManyArguments, "functions cannot have more than %d arguments", maxInputs))
	}
	return r, nil
}

// InputTypes resolves the types that follow a function's name.
func InputTypes(ctx Context, s *parser.Signature) (types []sql.Type, err error) {
	defer sql.Catch(&err)
	for _, written := range s.Written {
		types = append(types, valueType(ctx, written).Type)
	}
	return append(types, s.Known...), nil
}

// pseudoTypes lists those that PostgreSQL has, and refuses in a function that is written in SQL.
var pseudoTypes = []string{"any", "cstring", "event_trigger", "internal", "trigger", "unknown"}

// valueType resolves the type of a parameter or a result. As in PostgreSQL, a modifier is dropped.
func valueType(ctx Context, written *parser.TypeName) catalog.ValueType {
	b, n := newBinder(ctx, written.Tree), written.Node
	parts := names(n.Names)
	name := parts[len(parts)-1]
	if n.PctType {
		return catalog.ValueType{Type: catalog.Unmodified(b.columnType(parts, n.Location))}
	}
	if builtin := len(parts) == 1 || parts[len(parts)-2] == catalog.PostgresSchema; builtin && len(n.ArrayBounds) == 0 {
		if t, polymorphic := function.PolymorphicType(name); polymorphic {
			return catalog.ValueType{Type: t}
		}
		if slices.Contains(pseudoTypes, name) {
			panic(invalidFunction("SQL functions cannot take or return type %s", function.QuoteIdentifier(name)))
		}
		if slices.Contains([]string{"anyrange", "anymultirange", "anycompatiblerange", "anycompatiblemultirange", "anycompatiblenonarray"}, name) {
			panic(b.unsupported(n.Location, "type %s", name))
		}
	}
	t := b.typeOf(n)
	if t.NamedOID() != 0 && !t.Array {
		// Unlike a copy of its row type, this leaves the relation free to change.
		if relation := b.Catalog.Get(catalog.ID(t.NamedOID())); relation.Kind.HasRowType() {
			return relation.RowType()
		}
	}
	return catalog.ValueType{Type: catalog.Unmodified(t)}
}

// dottedName returns the name of an object that has some parts.
func (b *binder) dottedName(parts []string, at int32) parser.Name {
	if len(parts) > 3 {
		panic(b.errorAt(at, sql.SyntaxError, "improper qualified name (too many dotted names)"))
	}
	name := parser.Name{Pos: b.position(at)}
	for _, part := range parts {
		name.Database, name.Schema, name.Name = name.Schema, name.Name, part
	}
	return name
}

func (b *binder) relationNamed(parts []string, at int32) *catalog.Object {
	relation, err := b.Catalog.Relation(b.dottedName(parts, at))
	b.check(err, at)
	return relation
}

// columnType resolves relation.column%TYPE, where the relation may be a composite type.
func (b *binder) columnType(parts []string, at int32) sql.Type {
	last := len(parts) - 1
	relation := b.relationNamed(parts[:last], at)
	if relation == nil {
		if t := b.findType(parts[:last], at); !t.IsDomain() && t.FieldIndex(parts[last]) >= 0 {
			return t.Fields()[t.FieldIndex(parts[last])].Type
		}
		panic(b.errorAt(at, sql.UndefinedTable, `relation "%s" does not exist`, b.dottedName(parts[:last], at)))
	}
	i := relation.Column(parts[last])
	if i < 0 {
		panic(b.errorAt(at, sql.UndefinedColumn, `column "%s" of relation "%s" does not exist`, parts[last], relation.Name))
	}
	return relation.Columns[i].Type
}

// isAnyRecord reports whether t is record, with nothing to say what its fields are.
func isAnyRecord(t catalog.ValueType) bool {
	return t.Type.Is(sql.Record) && t.Type.IsAnonymousRecord() && t.RowOf == 0 && t.Fields == nil
}

// setDefault checks a parameter's default, and records what the names in it mean.
func setDefault(ctx Context, p *catalog.Parameter, value *parser.Expr) {
	if !p.Mode.IsInput() {
		panic(invalidFunction("only input parameters can have default values"))
	}
	b, s := newBinder(ctx, value.Tree), newScope(nil)
	if written := parser.Nodes[*pg.SubLink](value.Node); written != nil {
		panic(b.errorAt(written[0].Location, sql.FeatureNotSupported, "cannot use subquery in DEFAULT expression"))
	}
	s.level.enter(clause{name: "DEFAULT expressions", allows: subqueries}) // for the functions that it calls
	e := b.expr(value.Node, s)
	if !function.IsPolymorphic(p.Type) {
		b.argument(e, p.Type, "DEFAULT", location(value.Node))
	} else if _, err := function.Instantiate([]sql.Type{p.Type}, []sql.Type{e.Type}); err != nil {
		panic(b.errorAt(location(value.Node), sql.DatatypeMismatch, "argument of DEFAULT must be type %s, not type %s", function.TypeText(p.Type), e.Type))
	}
	b.binding.Names = map[string]catalog.ID{}
	b.findNames(e, b.binding.Names)
	p.DefaultNamed = b.binding.Named()
	p.Default, p.DefaultCalls = value.Text, b.callsIn(value.Node)
	for i, n := range parser.Nodes[*pg.TypeName](value.Node) {
		if t, defined := b.binding.Types[n.Location]; defined {
			if p.DefaultTypes == nil {
				p.DefaultTypes = map[int]sql.Type{}
			}
			p.DefaultTypes[i] = t
		}
	}
}

// checkParameter checks a parameter, and its place after some others.
func checkParameter(p catalog.Parameter, before []catalog.Parameter) {
	switch {
	case p.Mode.IsInput() && (p.Type.IsAnonymousRecord() && p.RowOf == 0 || p.Type.Is(sql.Void)):
		panic(invalidFunction("SQL functions cannot have arguments of type %s", p.Type))
	case p.Mode == catalog.Variadic && (function.ElementType(p.Type).Kind == 0 || p.Type.IsDomain()):
		panic(invalidFunction("VARIADIC parameter must be an array"))
	}
	for _, earlier := range before {
		bothInputs := p.Mode.IsInput() && earlier.Mode.IsInput()
		switch {
		case bothInputs && earlier.Mode == catalog.Variadic:
			panic(invalidFunction("VARIADIC parameter must be the last input parameter"))
		case p.Name != "" && p.Name == earlier.Name && (bothInputs || p.Mode.IsOutput() && earlier.Mode.IsOutput()):
			panic(invalidFunction(`parameter name "%s" used more than once`, p.Name))
		case bothInputs && earlier.Default != "" && p.Default == "":
			panic(invalidFunction("input parameters after one with a default value must also have defaults"))
		}
	}
}

func declaredResult(ctx Context, s *parser.CreateFunction, outputs []catalog.Parameter) catalog.ValueType {
	if len(outputs) == 0 {
		if s.Returns == nil {
			panic(invalidFunction("function result type must be specified"))
		}
		return valueType(ctx, s.Returns)
	}
	result := catalog.ResultOf(outputs)
	if s.Returns == nil {
		return result
	}
	if written := valueType(ctx, s.Returns); written.Type != result.Type || written.RowOf != result.RowOf {
		panic(invalidFunction("function result type must be %s because of OUT parameters", function.TypeText(result.Type)))
	}
	return result
}

func checkPolymorphism(r *catalog.Routine) {
	if r.IsPolymorphic() && r.Form != catalog.QuotedBody {
		panic(invalidFunction("SQL function with unquoted function body cannot have polymorphic arguments"))
	}
	results := []sql.Type{r.Result.Type}
	for _, p := range r.Outputs() {
		results = append(results, p.Type)
	}
	for _, t := range results {
		determines := func(input sql.Type) bool { return function.Determines(input, t) }
		if function.IsPolymorphic(t) && !slices.ContainsFunc(r.InputTypes(), determines) {
			panic(invalidFunction("cannot determine result data type").
				WithDetail("A result of type %s requires at least one input of a polymorphic type of its family.", function.TypeText(t)))
		}
	}
}

// Body checks the body of ctx.Function, and returns what the names in it mean and the objects that they name.
func Body(ctx Context, q *parser.Query) (_ *Binding, named []catalog.ID, err error) {
	defer sql.Catch(&err)
	b := newBinder(ctx, q.Tree)
	b.text = q.Text()
	if routine := ctx.Function.Routine; routine.IsPolymorphic() {
		b.freezeNames(q.Node)
	} else {
		b.enterOwnBody()
		r := b.query(q.Node, nil)
		b.conform(r, routine.Result)
		b.recordNames(&r.node)
	}
	return &b.binding, b.depends(), nil
}

// enterOwnBody gives the text the parameters of the function whose body it is, if it is one.
func (b *binder) enterOwnBody() {
	f := b.Function
	if f == nil {
		return
	}
	b.expanding, b.called = []catalog.ID{f.ID}, &callee{label: f.Name}
	if b.Earlier != nil {
		b.called.label = f.Routine.Label
	}
	for _, p := range f.Routine.Inputs() {
		column := b.columns.New(p.Name, p.Type)
		if p.Fields != nil {
			b.shapes[column.ID] = shapeFor(p.Fields)
		}
		b.noteRowOf(column.Ref(), p.RowOf)
		b.called.parameters = append(b.called.parameters, field{name: p.Name, value: column.Ref()})
	}
}

// freezeNames records what the names in a polymorphic function's body can mean, as far as that is known without its types.
func (b *binder) freezeNames(body *pg.SelectStmt) {
	b.binding.Polymorphic = true
	for _, n := range parser.Nodes[*pg.TypeName](body) {
		b.typeOf(n)
	}
	relations, ctes := parser.Nodes[*pg.RangeVar](body), parser.Nodes[*pg.CommonTableExpr](body)
	for _, call := range parser.Calls(body) {
		name := lastName(call.Funcname)
		if _, isWindow := timeWindows[name]; !isWindow && name != "changes" || b.isNamesake(call, nil) {
			b.freezeCandidates(call)
		} else if len(call.Args) > 0 && relationArgument(call.Args[0]) != nil {
			relations = append(relations, relationArgument(call.Args[0]))
		}
	}
	for _, n := range relations {
		isCTE := n.Schemaname == "" && slices.ContainsFunc(ctes, func(c *pg.CommonTableExpr) bool { return c.Ctename == n.Relname })
		if isCTE && !b.namesRelation(n) {
			continue
		}
		_, frozen := b.object(n)
		b.binding.Reads[frozen.ID] = frozen.shown()
	}
}

func (b *binder) namesRelation(n *pg.RangeVar) bool {
	if b.Earlier != nil {
		return b.Earlier.Relations[n.Location].ID != 0
	}
	return b.relationNamed([]string{n.Relname}, n.Location) != nil
}

func (b *binder) freezeCandidates(call *pg.FuncCall) {
	found, _ := b.overloads(call)
	all, name := found.All(), lastName(call.Funcname)
	others := slices.DeleteFunc(slices.Clone(all), func(o *catalog.Object) bool { return o.ID == b.Function.ID })
	if len(others) == 0 && len(all) > 0 && !function.Exists(name) && !aggregate.Exists(name) {
		panic(b.recursion(b.Function, call.Location))
	}
	for _, o := range others {
		b.binding.Candidates[call.Location] = append(b.binding.Candidates[call.Location], o.ID)
		b.binding.Reads[o.ID] = nil
	}
}
