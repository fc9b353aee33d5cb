package pgcatalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/engine/internal/names"
	"github.com/weirdb/weir/engine/internal/settings"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/inventory"
	"github.com/weirdb/weir/sql/parser"
)

const (
	procedureOID   = 1255
	sqlLanguageOID = 14
)

func languages(s scan) {
	s.add(nil)
	s.add(row{"oid": sqlLanguageOID, "lanname": "sql", "lanpltrusted": true})
}

func routineOf(s scan, f *catalog.Object) definition.Routine {
	return definition.RoutineOf(s.Context.Catalog, f, s.Env.Session.SearchPath())
}

// bodyOf returns a function's body, as it was first written if it cannot be brought up to date.
func bodyOf(r definition.Routine, f *catalog.Object) string {
	body, err := r.Body()
	if err != nil {
		return definition.AsFirstWritten(f.Query, err)
	}
	return body
}

func typeOID(t catalog.ValueType) int { return cmp.Or(int(t.RowOf), int(t.Type.OID())) }

// definedFunctions adds the rows of pg_proc for the functions that users have made.
func definedFunctions(s scan) {
	for _, f := range s.Context.Catalog.Functions() {
		r := routineOf(s, f)
		listed := row{
			"oid": f.ID, "proname": f.Name, "pronamespace": s.schemaOID(f.Schema), "proowner": s.roleOID(f.Owner), "prolang": sqlLanguageOID,
			"prokind": "f", "proleakproof": r.Leakproof, "proisstrict": r.Strict, "proretset": r.Set, "prorettype": typeOID(r.Result),
			"provolatile": cmp.Or(r.Volatility, "volatile")[:1], "proparallel": cmp.Or(r.Parallel, "unsafe")[:1],
			"procost": cmp.Or(r.Cost, definition.DefaultCost), "prosrc": "", "proacl": functionAccessList(f.Access),
		}
		if r.Form == catalog.QuotedBody {
			listed["prosrc"] = bodyOf(r, f)
		} else {
			listed["prosqlbody"] = bodyOf(r, f)
		}
		if r.Set {
			listed["prorows"] = cmp.Or(r.Rows, definition.DefaultRows)
		}
		if r.OwnPath {
			path, _ := settings.Join("search_path", r.Path) // That setting takes any list.
			listed["proconfig"] = []string{"search_path=" + cmp.Or(path, `""`)}
		}
		s.add(merged(listed, parameterColumns(r)))
	}
}

// parameterColumns returns those of pg_proc that describe a function's parameters.
func parameterColumns(r definition.Routine) row {
	inputs, columns := []int{}, row{}
	var all []int
	var names, modes, defaults []string
	for _, p := range r.Parameters {
		all, names, modes = append(all, typeOID(p.ValueType)), append(names, p.Name), append(modes, string(p.Mode))
		if p.Mode.IsInput() {
			inputs = append(inputs, typeOID(p.ValueType))
		}
		if p.Mode == catalog.Variadic {
			columns["provariadic"] = int(function.ElementType(p.Type).OID())
		}
		if p.Default != "" {
			defaults = append(defaults, r.DefaultOf(p))
		}
	}
	columns["pronargs"], columns["proargtypes"] = len(inputs), inputs
	columns["pronargdefaults"], columns["proargdefaults"] = len(defaults), orNull(strings.Join(defaults, ", "))
	if strings.Trim(strings.Join(modes, ""), string(catalog.In)) != "" {
		columns["proallargtypes"], columns["proargmodes"] = all, modes
	}
	if strings.Join(names, "") != "" {
		columns["proargnames"] = names
	}
	return columns
}

// functionAccessList is accessList for a function, whose default is that everyone may call it.
func functionAccessList(a catalog.Access) []string {
	if slices.Equal(a.Grants, catalog.InitialFunctionGrants()) {
		return nil
	}
	if len(a.Grants) == 0 {
		return []string{ownerItem(a.Owner, 'f')}
	}
	return accessList(a, 'f')
}

// functionDependencies ties functions to what they name, and views, domains, defaults and checks to the functions that they call.
func functionDependencies(s scan) {
	c := s.Context.Catalog
	if len(c.Functions()) == 0 {
		return
	}
	calls := func(class int, oid catalog.ID, named []catalog.ID) {
		for _, id := range named {
			if o := c.Get(id); o != nil && o.Kind == catalog.Function {
				s.add(row{"classid": class, "objid": oid, "refclassid": procedureOID, "refobjid": id, "deptype": "n"})
			}
		}
	}
	for _, f := range c.Functions() {
		s.add(row{"classid": procedureOID, "objid": f.ID, "refclassid": namespaceOID, "refobjid": s.schemaOID(f.Schema), "deptype": "n"})
		calls(procedureOID, f.ID, f.Depends)
		named := slices.Clone(f.Depends)
		for _, p := range f.Routine.Parameters {
			named = append(named, p.DefaultNamed...)
		}
		if binding, err := planner.BindingOf(names.Resolver{Catalog: c}, f); err == nil { // pg_dump must write the sequence of a nextval first
			named = append(named, slices.Sorted(maps.Values(binding.Names))...)
		}
		for _, id := range named {
			if s.classByOID[id] != nil {
				s.add(row{"classid": procedureOID, "objid": f.ID, "refobjid": id, "deptype": "n"})
			}
		}
	}
	for _, t := range c.Types() {
		calls(typeClassOID, t.ID, t.Calls())
	}
	for view := range s.each(catalog.View, catalog.MaterializedView) {
		calls(rewriteOID, view.rule, view.Depends)
	}
	// The rows of pg_attrdef are numbered as they are listed, so a second listing needs numbers of its own.
	defaults := s
	defaults.model = sessionModel(s.Context)
	defaults.eachDefault(func(oid catalog.ID, _ *class, a attribute) {
		calls(defaultOID, oid, catalog.CalledBy(a.Default, a.Computed))
	})
	for _, constraint := range s.constraints {
		if constraint.check != nil {
			calls(constraintOID, constraint.oid, catalog.CalledBy(constraint.check.Condition))
		}
	}
}

// defined returns the user's function with an OID, or nil.
func (d *Describer) defined(oid uint32) *catalog.Object {
	if o := d.Names.Catalog.Get(catalog.ID(oid)); o != nil && o.Kind == catalog.Function {
		return o
	}
	return nil
}

// DescribeFunction implements function.Catalog.
func (d *Describer) DescribeFunction(oid uint32, part function.Part) (_ string, defined bool) {
	f := d.defined(oid)
	if f == nil {
		return "", false
	}
	r := definition.RoutineOf(d.Names.Catalog, f, d.Names.Schemas())
	switch part {
	case function.ArgumentsPart, function.IdentityPart:
		return r.Arguments(part == function.ArgumentsPart), true
	case function.ResultPart:
		return r.Returns(), true
	case function.BodyPart:
		return bodyOf(r, f), r.Form != catalog.QuotedBody
	}
	rest, err := r.Definition()
	if err != nil {
		return definition.AsFirstWritten(f.Definition, err), true
	}
	return "CREATE OR REPLACE FUNCTION " + qualified(f) + rest + "\n", true
}

// WithPresentCalls implements function.Catalog.
func (d *Describer) WithPresentCalls(text string, calls map[int]uint32) string {
	return definition.WithPresentCalls(d.Names.Catalog, d.Names.Schemas(), text, calls)
}

// IsFunctionVisible implements function.Catalog.
func (d *Describer) IsFunctionVisible(oid uint32) bool {
	f := d.defined(oid)
	if f == nil {
		return true
	}
	found, _ := d.Names.Function(parser.Name{Name: f.Name, Signature: &parser.Signature{Known: f.Routine.InputTypes()}})
	hides := func(p *function.Prototype) bool { return slices.Equal(parameterTypes(p), f.Routine.InputTypes()) }
	all, _ := d.Names.Functions(parser.Name{Name: f.Name})
	return found == f && (slices.Contains(all.Ahead, f) || !slices.ContainsFunc(function.Prototypes(f.Name), hides))
}

// functionName returns a function's name as a regproc, or with its inputs as a regprocedure. It is empty if there is none.
func (d *Describer) functionName(kind sql.Kind, oid uint32) string {
	var name string
	var types []sql.Type
	if f := d.defined(oid); f != nil {
		name, types = function.QuoteIdentifier(f.Name), f.Routine.InputTypes()
		found, _ := d.Names.Functions(parser.Name{Name: f.Name})
		if !d.IsFunctionVisible(oid) || kind == sql.RegProc && len(found.All())+len(procedures().byName[f.Name]) > 1 {
			name = qualified(f)
		}
	} else if p := d.Prototype(oid); p != nil {
		name, types = function.QuoteIdentifier(p.Name), parameterTypes(p)
	}
	if name == "" || kind == sql.RegProc {
		return name
	}
	return catalog.Signature(name, types)
}

func parameterTypes(p *function.Prototype) (types []sql.Type) {
	for _, f := range p.Params {
		types = append(types, f.Type)
	}
	return types
}

// findByName returns the OID of the only function with a name.
func (d *Describer) findByName(name parser.Name) (uint32, error) {
	found, err := d.Names.Functions(name)
	if err != nil {
		return 0, err
	}
	var oids []catalog.ID
	if name.Schema == "" || catalog.IsSystemSchema(name.Schema) {
		oids = slices.Clone(procedures().byName[name.Name])
	}
	for _, f := range found.All() {
		oids = append(oids, f.ID)
	}
	switch len(oids) {
	case 0:
		if inventory.Functions(name.Name) != nil {
			return 0, sql.Unsupported("looking up the function %s", name)
		}
		return 0, sql.Errorf(sql.UndefinedFunction, "function %q does not exist", name)
	case 1:
		return uint32(oids[0]), nil
	default:
		return 0, sql.Errorf(sql.AmbiguousFunction, "more than one function named %q", name)
	}
}

// FindFunction implements function.Catalog.
func (d *Describer) FindFunction(text string) (uint32, error) {
	name, err := parser.ParseFunctionName(text)
	if err != nil || name.Signature == nil {
		return 0, sql.Errorf(sql.InvalidTextRepresentation, "invalid input syntax for type regprocedure: %q", text)
	}
	types, err := planner.Planner{Catalog: d.Names}.InputTypes(name.Signature)
	if err != nil {
		// Its position is in the text, and not in the statement.
		return 0, sql.Errorf(function.AsError(err).Code, "%v", err)
	}
	if name.Schema == "" || catalog.IsSystemSchema(name.Schema) {
		for _, oid := range procedures().byName[name.Name] {
			if slices.Equal(parameterTypes(d.Prototype(uint32(oid))), types) {
				return uint32(oid), nil
			}
		}
	}
	f, err := d.Names.Function(name)
	if err != nil {
		return 0, err
	}
	return uint32(f.ID), nil
}
