package catalog

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// Function is the kind of those that are written in SQL, and expanded where they are called. Such an object has
// the body as a query in Query, what the names in that mean in Binding, and the rest in Routine.
const Function Kind = "function"

// Execute is the privilege to call a function.
const Execute Privilege = "execute"

// InitialFunctionGrants returns those of a new function: everyone may call it.
func InitialFunctionGrants() []Grant { return []Grant{{Everyone, Execute}} }

// A Routine describes how a function is called. It is replaced, never changed.
type Routine struct {
	// Parameters has the columns of RETURNS TABLE last.
	Parameters []Parameter `json:"parameters,omitempty"`
	Result     ValueType   `json:"result"`
	// Set says that the function returns any number of results.
	Set bool `json:"set,omitempty"`
	// Strict says that a NULL argument gives NULL, or no rows.
	Strict bool `json:"strict,omitempty"`

	Form BodyForm `json:"form"`
	// Before and After are what a QuotedBody has around its query: spaces, comments and a semicolon.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Label is the name by which the body qualifies parameters: the one that the function was made under.
	Label string `json:"label"`
	// Path is the search path in which the body's names were looked up. OwnPath says that a SET clause gave it.
	Path    []string `json:"path,omitempty"`
	OwnPath bool     `json:"ownPath,omitempty"`
	// Reads lists the relations and functions that the body names, on which a caller needs privileges.
	Reads []ID `json:"reads,omitempty"`
	// Waiting says that the body was not checked, and names something that has yet to be made.
	Waiting bool `json:"waiting,omitempty"`

	// The fields below are as they were declared, and are empty or zero if they were not.
	Volatility string  `json:"volatility,omitempty"`
	Parallel   string  `json:"parallel,omitempty"`
	Leakproof  bool    `json:"leakproof,omitempty"`
	Cost       float64 `json:"cost,omitempty"`
	Rows       float64 `json:"rows,omitempty"`
}

// A BodyForm is a way to write a function's body. The values are stored.
type BodyForm string

// The forms of a body.
const (
	QuotedBody BodyForm = "quoted" // AS 'query'
	ReturnBody BodyForm = "return" // RETURN expression
	AtomicBody BodyForm = "atomic" // BEGIN ATOMIC query; END
)

// A Mode says which way a parameter's value goes. The values are those of pg_proc.proargmodes.
type Mode string

// The modes of a parameter.
const (
	In          Mode = "i"
	Out         Mode = "o"
	InOut       Mode = "b"
	Variadic    Mode = "v"
	TableColumn Mode = "t"
)

// IsInput reports whether a call gives the parameter a value.
func (m Mode) IsInput() bool { return m == In || m == InOut || m == Variadic }

// IsOutput reports whether the parameter is a part of the result.
func (m Mode) IsOutput() bool { return m == Out || m == InOut || m == TableColumn }

// A Parameter is an input or an output of a function. Its name may be empty.
type Parameter struct {
	Name string `json:"name,omitempty"`
	Mode Mode   `json:"mode"`
	ValueType
	// Default is the text of the expression that stands for an argument left out, and DefaultCalls the functions that it calls.
	Default      string     `json:"default,omitempty"`
	DefaultCalls expr.Calls `json:"defaultCalls,omitempty"`
	// DefaultNamed lists the relations that it names in literals, as in nextval('s').
	DefaultNamed []ID `json:"defaultNamed,omitempty"`
	// DefaultTypes has the user-defined types that it names, by their positions among all the names of types in it.
	DefaultTypes map[int]sql.Type `json:"defaultTypes,omitempty"`
}

// A ValueType is the type of a parameter or a result. It may be polymorphic.
type ValueType struct {
	Type sql.Type `json:"type"`
	// RowOf, unless zero, is the relation whose name stood for the type, which is then record.
	RowOf ID `json:"rowOf,omitempty"`
	// Fields lists those of a record: the columns that RowOf had, or a function's several outputs.
	Fields []sql.Field `json:"fields,omitempty"`
}

// Unmodified returns a type as a parameter has it: without its modifier, unless that is a domain's.
func Unmodified(t sql.Type) sql.Type {
	if t.Definition() != nil {
		return t
	}
	return t.WithTypmod(-1)
}

// RowType returns the type that a relation's name stands for.
func (o *Object) RowType() ValueType {
	t := ValueType{Type: sql.Record.Type(), RowOf: o.ID}
	for _, i := range o.Visible() {
		t.Fields = append(t.Fields, sql.Field{Name: o.Columns[i].Name, Type: o.Columns[i].Type})
	}
	return t
}

// Inputs returns the parameters that a call gives values to.
func (r *Routine) Inputs() []Parameter {
	return slices.DeleteFunc(slices.Clone(r.Parameters), func(p Parameter) bool { return !p.Mode.IsInput() })
}

// Outputs returns the parameters that make up the result.
func (r *Routine) Outputs() []Parameter {
	return slices.DeleteFunc(slices.Clone(r.Parameters), func(p Parameter) bool { return !p.Mode.IsOutput() })
}

// InputTypes returns the types that tell the function from others of its name.
func (r *Routine) InputTypes() (types []sql.Type) {
	for _, p := range r.Inputs() {
		types = append(types, p.Type)
	}
	return types
}

// IsPolymorphic reports whether the type of some parameter is known only from a call.
func (r *Routine) IsPolymorphic() bool {
	return slices.ContainsFunc(r.InputTypes(), function.IsPolymorphic)
}

// ResultOf returns the result that some outputs make: the type of the only one, or else a record of them all.
func ResultOf(outputs []Parameter) ValueType {
	if len(outputs) == 1 {
		return outputs[0].ValueType
	}
	result := ValueType{Type: sql.Record.Type()}
	for i, p := range outputs {
		if p.Name == "" {
			p.Name = "column" + strconv.Itoa(i+1)
		}
		result.Fields = append(result.Fields, sql.Field{Name: p.Name, Type: p.Type})
	}
	return result
}

// Needs returns what belongs in the Depends of the routine's object.
func (r *Routine) Needs() []ID {
	ids := append(slices.Clone(r.Reads), r.Result.RowOf)
	for _, p := range r.Parameters {
		ids = append(ids, p.RowOf)
		for called := range maps.Values(p.DefaultCalls) {
			ids = append(ids, ID(called))
		}
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id ID) bool { return id == 0 })
}

// Signature returns a function's name with the types of its inputs, as in f(integer,text).
func Signature(name string, types []sql.Type) string {
	words := make([]string, len(types))
	for i, t := range types {
		words[i] = function.TypeText(t)
	}
	return name + "(" + strings.Join(words, ",") + ")"
}

// UniqueName returns what FindOfKind knows the object by: a function's Signature, and any other's name.
func (o *Object) UniqueName() string {
	if o.Kind == Function {
		return Signature(o.Name, o.Routine.InputTypes())
	}
	return o.Name
}

// Title returns the object's SQLName, and for a function the types of its inputs too.
func (o *Object) Title() string {
	if o.Kind == Function {
		return Signature(o.SQLName(), o.Routine.InputTypes())
	}
	return o.SQLName()
}

// IsExpanded reports whether objects of the kind have a query that becomes a part of each query which names them.
func (k Kind) IsExpanded() bool { return k == View || k == Function }

// Functions returns those that users have made, in order of id.
func (c *Catalog) Functions() []*Object {
	if c.overloads.Len() == 0 {
		return nil
	}
	return c.where(func(o *Object) bool { return o.Kind == Function })
}

// Overloads lists the functions of one name that a search path reaches, in the order of their schemas.
type Overloads struct {
	// Ahead has those in the schemas that come before pg_catalog, and Behind the others.
	Ahead, Behind []*Object
}

// All returns the functions of both lists.
func (o Overloads) All() []*Object { return slices.Concat(o.Ahead, o.Behind) }

// Overloads returns the functions of a name in some schemas. pg_catalog comes first unless it is among them.
func (c *Catalog) Overloads(schemas []string, function string) (found Overloads) {
	builtins := slices.Index(schemas, PostgresSchema)
	for i, schema := range schemas {
		listed, _ := c.overloads.Get(name{Function, schema, function})
		if i < builtins {
			found.Ahead = append(found.Ahead, listed...)
		} else {
			found.Behind = append(found.Behind, listed...)
		}
	}
	return found
}

// listOverload adds a function to those of its name, or takes it away.
func (c *Catalog) listOverload(o *Object, present bool) {
	if o.Kind != Function {
		return
	}
	key := name{Function, o.Schema, o.Name}
	listed, _ := c.overloads.Get(key)
	listed = slices.DeleteFunc(slices.Clone(listed), func(other *Object) bool { return other.ID == o.ID })
	if present {
		listed = append(listed, o)
		slices.SortFunc(listed, byID)
	}
	if len(listed) == 0 {
		c.overloads = c.overloads.Without(key)
	} else {
		c.overloads = c.overloads.With(key, listed)
	}
}

// Expressions returns those that the object stores: its defaults, computed columns and checks, or those of an index or a domain.
func (o *Object) Expressions() (stored []*expr.Expr) {
	for _, c := range o.Columns {
		if o.Kind != Index {
			stored = append(stored, c.Default, c.Computed)
		}
	}
	for _, check := range o.Checks {
		stored = append(stored, check.Condition)
	}
	for _, e := range o.IndexExprs() {
		stored = append(stored, e.Bound)
	}
	if o.Kind == Domain {
		stored = append(stored, expr.DomainDefault(o.Type))
		for _, check := range o.Type.Domain().Checks {
			stored = append(stored, expr.Decode(check.Condition))
		}
	}
	return slices.DeleteFunc(stored, func(e *expr.Expr) bool { return e == nil })
}

// Calls returns the functions that the object's Expressions name, in order of id.
func (o *Object) Calls() []ID { return CalledBy(o.Expressions()...) }

// CalledBy returns the functions that some stored expressions name, in order of id. An expression may be nil.
func CalledBy(stored ...*expr.Expr) (ids []ID) {
	for _, e := range stored {
		for _, called := range expr.CallsOf(e) {
			ids = append(ids, ID(called))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
