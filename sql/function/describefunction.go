package function

import "github.com/weirdb/weir/sql"

// A Part is a piece of a function's definition.
type Part int

// The parts.
const (
	WholeDefinition Part = iota
	ArgumentsPart
	IdentityPart // the arguments without their defaults
	ResultPart
	BodyPart // of a function whose body is not a string
)

func init() {
	none := func(*Prototype) (sql.Value, error) { return sql.Null, nil }
	parameters := func(p *Prototype) (sql.Value, error) { return sql.TextValue(p.parameterText()), nil }
	describeFunction("pg_get_function_arguments", ArgumentsPart, parameters)
	describeFunction("pg_get_function_identity_arguments", IdentityPart, parameters)
	describeFunction("pg_get_function_result", ResultPart, func(p *Prototype) (sql.Value, error) { return sql.TextValue(p.resultText()), nil })
	describeFunction("pg_get_function_sqlbody", BodyPart, none)
	describeFunction("pg_get_functiondef", WholeDefinition, func(p *Prototype) (sql.Value, error) {
		return sql.Null, sql.Unsupported("the definition of the built-in function %s", p.Name)
	})
	defineCatalog("pg_function_is_visible", "bool", aboutObject(sql.RegProc, func(c Catalog, oid uint32, _ []sql.Value) (sql.Value, error) {
		return sql.BoolValue(c.IsFunctionVisible(oid)), nil
	}), "oid")
}

// describeFunction registers what gives a part of a user's function. builtin gives it for any other.
func describeFunction(name string, part Part, builtin func(*Prototype) (sql.Value, error)) {
	defineCatalog(name, "text", aboutObject(sql.RegProc, func(c Catalog, oid uint32, _ []sql.Value) (sql.Value, error) {
		if p := c.Prototype(oid); p != nil {
			return builtin(p)
		}
		text, present := c.DescribeFunction(oid, part)
		return sql.Value{Null: !present, Bytes: []byte(text)}, nil
	}), "oid")
}
