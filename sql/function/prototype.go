package function

import (
	"strings"

	"github.com/weirdb/weir/sql"
)

// The pseudo-types of polymorphic parameters, with PostgreSQL's OIDs and rules.
const (
	Any                sql.Kind = 2276
	AnyArray           sql.Kind = 2277
	AnyElement         sql.Kind = 2283
	AnyNonArray        sql.Kind = 2776
	AnyCompatible      sql.Kind = 5077
	AnyCompatibleArray sql.Kind = 5078
)

var kindsByName = map[string]sql.Kind{
	"bool": sql.Bool, "int2": sql.Int2, "int4": sql.Int4, "int8": sql.Int8,
	"float4": sql.Float4, "float8": sql.Float8, "numeric": sql.Numeric,
	"date": sql.Date, "time": sql.Time, "timestamp": sql.Timestamp,
	"timestamptz": sql.Timestamptz, "interval": sql.Interval,
	"text": sql.Text, "varchar": sql.Varchar, "bpchar": sql.Character, "name": sql.Name,
	"char": sql.CharByte, "bytea": sql.Bytea, "uuid": sql.UUID, "json": sql.JSON, "jsonb": sql.JSONB,
	"oid": sql.OID, "regproc": sql.RegProc, "regprocedure": sql.RegProcedure, "regclass": sql.RegClass, "regtype": sql.RegType,
	"regnamespace": sql.RegNamespace, "regrole": sql.RegRole, "record": sql.Record, "void": sql.Void,
	"int2vector": sql.Int2Vector, "oidvector": sql.OIDVector, "jsonpath": sql.JSONPath,
	"timetz": sql.Timetz, "bit": sql.Bit, "varbit": sql.Varbit,
	"inet": sql.Inet, "cidr": sql.CIDR, "macaddr": sql.MACAddr, "macaddr8": sql.MACAddr8,
	"any": Any, "anyarray": AnyArray, "anyelement": AnyElement, "anynonarray": AnyNonArray,
	"anyenum":       sql.Enum,
	"anycompatible": AnyCompatible, "anycompatiblearray": AnyCompatibleArray,
}

// A Field is a parameter, or a column of a set-returning function.
type Field struct {
	Name string
	Type sql.Type
	// Default is the literal that stands for a parameter left out, if Optional.
	Default  string
	Optional bool
}

// A Prototype is the name and types of a function, operator or aggregate.
type Prototype struct {
	// ID is the name that plans store, such as "+(int4,int4)". It never changes.
	ID     string
	Name   string
	Params []Field
	// Variadic lets the last parameter repeat, once or more.
	Variadic bool
	Result   sql.Type
	// Columns names the results of a function that returns a table.
	Columns []Field
	// Text is the prototype as it was written.
	Text string
}

// Parse reads a prototype, and panics if it is malformed. Types have
// PostgreSQL's short names. The forms are:
//
//	-(int4) int4
//	concat(variadic any) text
//	make_interval(years int4=0, months int4=0) interval
//	unnest(anyarray) setof anyelement
//	jsonb_each(jsonb) table(key text, value jsonb)
func Parse(text string) Prototype {
	name, rest, _ := strings.Cut(text, "(")
	params, result, _ := strings.Cut(rest, ") ")
	p := Prototype{Name: name, Text: text, Variadic: strings.Contains(params, "variadic ")}
	var types []string
	p.Params, types = parseFields(strings.Replace(params, "variadic ", "", 1))
	if p.Variadic {
		types[len(types)-1] += "..."
	}
	p.ID = name + "(" + strings.Join(types, ",") + ")"
	columns, isTable := strings.CutPrefix(result, "table(")
	if !isTable {
		p.Result = parseType(strings.TrimPrefix(result, "setof "))
		return p
	}
	p.Columns, _ = parseFields(strings.TrimSuffix(columns, ")"))
	p.Result = sql.Record.Type()
	if len(p.Columns) == 1 {
		p.Result = p.Columns[0].Type
	}
	return p
}

func parseFields(list string) (fields []Field, types []string) {
	if list == "" {
		return nil, nil
	}
	for item := range strings.SplitSeq(list, ",") {
		var f Field
		item, f.Default, f.Optional = strings.Cut(strings.TrimSpace(item), "=")
		if name, t, named := strings.Cut(item, " "); named {
			f.Name, item = name, t
		}
		f.Type = parseType(item)
		fields, types = append(fields, f), append(types, item)
	}
	return fields, types
}

func parseType(name string) sql.Type {
	elem, array := strings.CutSuffix(name, "[]")
	kind, ok := kindsByName[elem]
	if !ok {
		panic("function: unknown type in a prototype: " + name)
	}
	return sql.Type{Kind: kind, Array: array}
}

// typeText spells a type, or a pseudo-type, as PostgreSQL does.
func typeText(t sql.Type) string {
	for name, kind := range kindsByName {
		if kind == t.Kind && isPseudo(t) {
			return QuoteIdentifier(name)
		}
	}
	return t.String()
}

func fieldsText(fields []Field, variadic bool) string {
	var items []string
	for i, f := range fields {
		item := strings.TrimSpace(f.Name + " " + typeText(f.Type))
		if f.Optional {
			item += " DEFAULT " + QuoteLiteral(f.Default)
		}
		if variadic && i == len(fields)-1 {
			item = "VARIADIC " + item
		}
		items = append(items, item)
	}
	return strings.Join(items, ", ")
}

func (p *Prototype) parameterText() string { return fieldsText(p.Params, p.Variadic) }

func (p *Prototype) resultText() string {
	switch {
	case p.Columns != nil:
		return "TABLE(" + fieldsText(p.Columns, false) + ")"
	case strings.Contains(p.Text, ") setof "):
		return "SETOF " + typeText(p.Result)
	default:
		return typeText(p.Result)
	}
}

// IsOperator reports whether the name is made of symbols.
func (p *Prototype) IsOperator() bool { return isOperator(p.Name) }

func isOperator(name string) bool {
	return name != "" && strings.Trim(name, "+-*/<>=~!@#%^&|`?") == ""
}
