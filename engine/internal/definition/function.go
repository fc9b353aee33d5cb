package definition

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// Functions implements the planner's search for the functions that users have made.
func (r resolver) Functions(name parser.Name) (catalog.Overloads, error) {
	if name.Schema != "" {
		return r.catalog.Overloads([]string{name.Schema}, name.Name), nil
	}
	return r.catalog.Overloads(r.path, name.Name), nil
}

// WithPresentCalls returns the text of a stored expression, in which each user's function has the name that finds it in a search path.
func WithPresentCalls(c *catalog.Catalog, path []string, text string, calls expr.Calls) string {
	if len(calls) == 0 {
		return text
	}
	names := map[int]parser.Name{}
	for position, id := range calls {
		f := c.Get(catalog.ID(id))
		if f == nil {
			continue
		}
		found := c.Overloads(path, f.Name).All()
		elsewhere := func(other *catalog.Object) bool { return other.Schema != f.Schema }
		if len(found) == 0 || f.IsTemporary() || slices.ContainsFunc(found, elsewhere) || function.Exists(f.Name) || aggregate.Exists(f.Name) {
			names[position] = parser.Name{Schema: f.Schema, Name: f.Name}
		} else {
			names[position] = parser.Name{Name: f.Name}
		}
	}
	renamed, err := parser.RenameCalls(text, names)
	if err != nil {
		return text
	}
	return renamed
}

// A Routine writes the parts of a function's definition, as PostgreSQL does.
type Routine struct {
	*catalog.Routine
	function *catalog.Object
	names    resolver
}

// RoutineOf returns what writes a function for a session whose search path has the given schemas.
func RoutineOf(c *catalog.Catalog, f *catalog.Object, path []string) Routine {
	return routineIn(resolver{catalog: c, path: path}, f)
}

func routineIn(names resolver, f *catalog.Object) Routine {
	r := Routine{f.Routine, f, names}
	result := f.Routine.Result
	if result.RowOf == 0 || len(r.Outputs()) > 0 || slices.Equal(result.Fields, names.Get(result.RowOf).RowType().Fields) {
		return r
	}
	// The relation's columns have changed, and the function still gives those that it had.
	r.Routine = new(*f.Routine)
	r.Parameters, r.Result.RowOf = slices.Clone(r.Parameters), 0
	mode := catalog.Out
	if r.Set {
		mode = catalog.TableColumn
	}
	for _, field := range result.Fields {
		r.Parameters = append(r.Parameters, catalog.Parameter{Name: field.Name, Mode: mode, ValueType: catalog.ValueType{Type: catalog.Unmodified(field.Type)}})
	}
	r.Result = catalog.ResultOf(r.Outputs())
	return r
}

func (r Routine) typeName(t catalog.ValueType) string {
	switch {
	case t.RowOf != 0:
		relation := r.names.Get(t.RowOf)
		return r.names.typeName(relation.Schema, relation.Name)
	case t.Type.Definition() != nil:
		return t.Type.Spelt(r.names.typeName)
	default:
		return function.TypeText(t.Type)
	}
}

// findsType reports whether a type's name needs no schema in the search path.
func (r resolver) findsType(schema, name string) bool {
	found := r.catalog.FindType(r.path, name)
	_, notBuiltIn := sql.LookupType(name)
	return found != nil && found.Schema == schema && notBuiltIn != nil
}

// typeName is the sql.Naming of a search path.
func (r resolver) typeName(schema, name string) string {
	if r.findsType(schema, name) {
		return sql.BareName(schema, name)
	}
	return sql.QualifiedName(schema, name)
}

var modeWords = map[catalog.Mode]string{catalog.Out: "OUT ", catalog.InOut: "INOUT ", catalog.Variadic: "VARIADIC "}

// list writes the columns of RETURNS TABLE, or else the other parameters.
func (r Routine) list(columns, defaults bool) string {
	var items []string
	for _, p := range r.Parameters {
		if (p.Mode == catalog.TableColumn) != columns {
			continue
		}
		item := modeWords[p.Mode]
		if p.Name != "" {
			item += identifier(p.Name) + " "
		}
		item += r.typeName(p.ValueType)
		if defaults && p.Default != "" {
			item += " DEFAULT " + r.DefaultOf(p)
		}
		items = append(items, item)
	}
	return strings.Join(items, ", ")
}

// DefaultOf writes a parameter's default. It is empty if there is none.
func (r Routine) DefaultOf(p catalog.Parameter) string {
	text, names := p.Default, map[int]parser.Name{}
	for position, t := range p.DefaultTypes {
		switch d := t.Definition(); {
		case d == nil: // It is STRING, which a user's type may have taken the name of.
			names[position] = parser.Name{Name: t.Name()}
		case d.OID == 0, t.Array && !t.IsDomain():
		case r.names.findsType(d.Schema, d.Name):
			names[position] = parser.Name{Name: d.Name}
		default:
			names[position] = parser.Name{Schema: d.Schema, Name: d.Name}
		}
	}
	if renamed, err := parser.RenameTypes(text, names); err == nil {
		text = renamed
	}
	return r.names.withoutOverloads(WithPresentCalls(r.names.catalog, r.names.path, text, p.DefaultCalls), p.DefaultCalls)
}

// Arguments writes what is in the parentheses after the function's name.
func (r Routine) Arguments(defaults bool) string { return r.list(false, defaults) }

// Returns writes what follows RETURNS.
func (r Routine) Returns() string {
	switch columns := r.list(true, false); {
	case columns != "":
		return "TABLE(" + columns + ")"
	case r.Set:
		return "SETOF " + r.typeName(r.Result)
	default:
		return r.typeName(r.Result)
	}
}

// Body writes the contents of a quoted body, or the whole of another.
func (r Routine) Body() (string, error) {
	names := r.names
	if r.OwnPath && r.Form == catalog.QuotedBody {
		names.path = r.Path
	}
	query, err := planner.RestateBody(names, r.function)
	if err != nil {
		return "", naming(r.function, err)
	}
	switch r.Form {
	case catalog.ReturnBody:
		return "RETURN " + parser.ReturnedExpr(query), nil
	case catalog.AtomicBody:
		return "BEGIN ATOMIC\n " + query + ";\nEND", nil
	default:
		return r.Before + query + r.After, nil
	}
}

// The cost and the rows that PostgreSQL assumes of a function.
const (
	DefaultCost = 100
	DefaultRows = 1000
)

// attributes writes the clauses that do not have their defaults, on one line.
func (r Routine) attributes() (line string) {
	add := func(present bool, clause string) {
		if present {
			line += " " + clause
		}
	}
	add(r.Volatility != "" && r.Volatility != "volatile", strings.ToUpper(r.Volatility))
	add(r.Parallel != "" && r.Parallel != "unsafe", "PARALLEL "+strings.ToUpper(r.Parallel))
	add(r.Strict, "STRICT")
	add(r.Leakproof, "LEAKPROOF")
	add(r.Cost != 0 && r.Cost != DefaultCost, "COST "+strconv.FormatFloat(r.Cost, 'g', -1, 32))
	add(r.Rows != 0 && r.Rows != DefaultRows, "ROWS "+strconv.FormatFloat(r.Rows, 'g', -1, 32))
	return line
}

// Heading writes what is between the function's name and its body.
func (r Routine) Heading() string {
	lines := []string{"(" + r.Arguments(true) + ")", " RETURNS " + r.Returns(), " LANGUAGE sql"}
	if attributes := r.attributes(); attributes != "" {
		lines = append(lines, attributes)
	}
	if r.OwnPath {
		schemas := make([]string, len(r.Path))
		for i, schema := range r.Path {
			schemas[i] = literal(schema)
		}
		if len(schemas) == 0 {
			schemas = []string{"''"}
		}
		lines = append(lines, " SET search_path TO "+strings.Join(schemas, ", "))
	}
	return strings.Join(lines, "\n")
}

// Definition writes all that follows the function's name in its statement.
func (r Routine) Definition() (string, error) {
	body, err := r.Body()
	if err != nil {
		return "", err
	}
	if r.Form == catalog.QuotedBody {
		tag := "$function"
		for strings.Contains(body, tag) {
			tag += "x"
		}
		body = "AS " + tag + "$" + body + tag + "$"
	}
	return r.Heading() + "\n" + body, nil
}

func createFunction(w writer, f *catalog.Object) (string, error) {
	rest, err := routineIn(w.resolver(), f).Definition()
	return head(f) + rest, err
}
