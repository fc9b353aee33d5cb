package function

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/codec"
)

// A Catalog answers the functions that describe objects. A kind is the reg*
// type of the objects meant. A string is empty when there is no such object.
type Catalog interface {
	// Find returns the OID of a name, given in its parts.
	Find(kind sql.Kind, name []string) (uint32, error)
	// Name returns a name as SQL writes it, with its schema if it needs that.
	Name(kind sql.Kind, oid uint32) string
	// RoleName returns a role's name, without quotes.
	RoleName(oid uint32) string
	// IsVisible reports whether the search path finds a relation by its bare name.
	IsVisible(relation uint32) bool
	// IsTypeVisible is IsVisible for a user-defined type.
	IsTypeVisible(oid uint32) bool
	// BaseType returns the OID of the type beneath all of a type's domains. It is zero if there is no such type.
	BaseType(oid uint32) uint32
	// StructName spells the STRUCT that pg_attribute shows as record with a modifier.
	StructName(modifier int32) string
	// IndexDefinition returns an index's statement, or from one up a key column.
	IndexDefinition(index uint32, column int, pretty bool) string
	ConstraintDefinition(constraint uint32, pretty bool) string
	ViewDefinition(view uint32) string
	// Prototype returns the built-in function with the given OID, or nil.
	Prototype(oid uint32) *Prototype
	// DescribeFunction returns a part of a user's function, if there is one that has it.
	DescribeFunction(oid uint32, part Part) (string, bool)
	// FindFunction returns the OID of a function, given its name and the types of its inputs.
	FindFunction(signature string) (uint32, error)
	IsFunctionVisible(oid uint32) bool
	// WithPresentCalls gives the users' functions in a stored expression's text their present names. calls is an expr.Calls.
	WithPresentCalls(text string, calls map[int]uint32) string
	// Comment returns that of an object, or from one up of its column.
	Comment(oid uint32, column int) string
	SerialSequence(table uint32, column string) (string, error)
	// Allows reports whether a role has a privilege, named in lower case, on a
	// relation or schema, or belongs to a role.
	Allows(role string, kind sql.Kind, oid uint32, privilege string) bool
	// Size estimates the bytes on disk of a relation's rows, its indexes or both.
	Size(relation uint32, rows, indexes bool) (int64, error)
	// Database identifies the one database.
	Database() (name string, oid uint32)
	// DatabaseSize is the sum of every object's Size.
	DatabaseSize() (int64, error)
	MayCreateSchemas(role string) bool
}

const (
	catalogSection = "System catalogs"
	encodingName   = "UTF8"
	// Encoding is PostgreSQL's number for UTF-8.
	Encoding = 6
)

// defineCatalog registers one kernel under a name, for each of several lists of parameters.
func defineCatalog(name, result string, k kernel, parameterLists ...string) {
	for _, parameters := range parameterLists {
		register(catalogSection, def(name+"("+parameters+") "+result, k).stable())
	}
}

func init() {
	defineCatalog("pg_get_indexdef", "text", describing(func(c Catalog, oid uint32, a []sql.Value) string {
		return c.IndexDefinition(oid, int(optional(a, 0)), optional(a, 1) != 0)
	}), "oid", "oid, int4, bool")
	defineCatalog("pg_get_constraintdef", "text", describing(func(c Catalog, oid uint32, a []sql.Value) string {
		return c.ConstraintDefinition(oid, optional(a, 0) != 0)
	}), "oid", "oid, bool")
	defineCatalog("pg_get_viewdef", "text", describing(func(c Catalog, oid uint32, _ []sql.Value) string {
		return c.ViewDefinition(oid)
	}), "oid", "oid, bool", "oid, int4", "text", "text, bool")
	defineCatalog("obj_description", "text", describing(func(c Catalog, oid uint32, _ []sql.Value) string { return c.Comment(oid, 0) }), "oid", "oid, name")
	defineCatalog("col_description", "text", describing(func(c Catalog, oid uint32, a []sql.Value) string { return c.Comment(oid, int(a[0].Word)) }), "oid, int4")
	defineCatalog("pg_get_userbyid", "name", describing(func(c Catalog, oid uint32, _ []sql.Value) string {
		if name := c.RoleName(oid); name != "" {
			return name
		}
		return fmt.Sprintf("unknown (OID=%d)", oid)
	}), "oid")
	defineCatalog("pg_get_serial_sequence", "text", aboutObject(sql.RegClass, func(c Catalog, oid uint32, a []sql.Value) (sql.Value, error) {
		name, err := c.SerialSequence(oid, string(a[0].Bytes))
		return textOrNull(name), err
	}), "text, text")
	defineCatalog("pg_table_is_visible", "bool", aboutObject(sql.RegClass, func(c Catalog, oid uint32, _ []sql.Value) (sql.Value, error) {
		return sql.BoolValue(c.IsVisible(oid)), nil
	}), "oid")
	defineCatalog("pg_type_is_visible", "bool", aboutObject(0, func(c Catalog, oid uint32, _ []sql.Value) (sql.Value, error) {
		if typeNameOf(oid) != "" {
			return sql.BoolValue(true), nil
		}
		if c.Name(sql.RegType, oid) == "" {
			return sql.Null, nil
		}
		return sql.BoolValue(c.IsTypeVisible(oid)), nil
	}), "oid")
	defineCatalog("pg_basetype", "regtype", aboutObject(0, func(c Catalog, oid uint32, _ []sql.Value) (sql.Value, error) {
		if typeNameOf(oid) == "" {
			oid = c.BaseType(oid)
		}
		return sql.Value{Null: oid == 0, Word: int64(oid)}, nil
	}), "regtype")
	for name, part := range map[string]struct{ rows, indexes bool }{
		"pg_relation_size": {rows: true}, "pg_table_size": {rows: true}, "pg_indexes_size": {indexes: true}, "pg_total_relation_size": {true, true},
	} {
		defineCatalog(name, "int8", aboutObject(sql.RegClass, func(c Catalog, oid uint32, _ []sql.Value) (sql.Value, error) {
			size, err := c.Size(oid, part.rows, part.indexes)
			return sql.WordValue(size), err
		}), "regclass")
	}
	// An expression is stored as its text.
	defineCatalog("pg_get_expr", "text", values(storedExpression), "text, oid", "text, oid, bool")
	register(catalogSection,
		def("format_type(oid, int4) text", call2(formatAnyType)).lax().stable(),
		def("oidvectortypes(oidvector) text", call1(vectorTypeNames)).stable(),
		def("_pg_expandarray(anyarray) table(x anyelement, n int4)", set(expandArray)).stable(),
		def("pg_options_to_table(text[]) table(option_name text, option_value text)", set(optionsToTable)).stable(),
	)
	registerAbsentFeatures()
}

// registerAbsentFeatures adds what clients ask about things that Weir has none
// of, with the answers that PostgreSQL gives when it has none.
func registerAbsentFeatures() {
	always := func(v sql.Value) kernel { return call0(func(*Call) (sql.Value, error) { return v, nil }) }
	null, no, yes := always(sql.Null), always(sql.BoolValue(false)), always(sql.BoolValue(true))
	for _, name := range []string{"pg_get_ruledef", "pg_get_triggerdef"} {
		defineCatalog(name, "text", null, "oid", "oid, bool")
	}
	for _, name := range []string{"pg_get_partkeydef", "pg_get_statisticsobjdef_columns", "pg_tablespace_location"} {
		defineCatalog(name, "text", null, "oid")
	}
	defineCatalog("shobj_description", "text", null, "oid, name")
	// Collations are all in pg_catalog.
	defineCatalog("pg_collation_is_visible", "bool", yes, "oid")
	for _, kind := range []string{"operator", "opclass", "opfamily", "conversion", "statistics_obj", "ts_config", "ts_dict", "ts_parser", "ts_template"} {
		defineCatalog("pg_"+kind+"_is_visible", "bool", yes, "oid")
	}
	defineCatalog("pg_jit_available", "bool", no, "")
	defineCatalog("pg_trigger_depth", "int4", always(sql.Value{}), "")
	defineCatalog("pg_relation_is_publishable", "bool", no, "regclass")
	defineCatalog("pg_is_in_recovery", "bool", no, "")
}

// storedExpression is pg_get_expr. The catalogs hold expressions as text already, and a pretty one only loses its outermost parentheses.
func storedExpression(_ *Call, args []sql.Value) (sql.Value, error) {
	if text := args[0].Bytes; optional(args, 2) != 0 && isParenthesized(text) {
		return sql.Value{Bytes: text[1 : len(text)-1]}, nil
	}
	return args[0], nil
}

// isParenthesized reports whether a text of SQL is one expression in parentheses, and not a row.
func isParenthesized(text []byte) bool {
	var quote byte
	depth := 0
	for i, c := range text {
		switch {
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '(' || c == '[':
			depth++
		case depth == 0, depth == 1 && c == ',':
			return false
		case c == '\'' || c == '"':
			quote = c
		case c == ')' || c == ']':
			depth--
			if depth == 0 {
				return i == len(text)-1
			}
		}
	}
	return false
}

// optional returns an argument's word, or zero if it was left out.
func optional(args []sql.Value, i int) int64 {
	if i < len(args) {
		return args[i].Word
	}
	return 0
}

func textOrNull(s string) sql.Value { return sql.Value{Null: s == "", Bytes: []byte(s)} }

// object returns the OID in an argument, which may be a name. It fails with
// errNull if no object has that OID.
func (c *Call) object(kind sql.Kind, args []sql.Value, i int) (uint32, error) {
	switch oid := uint32(args[i].Word); {
	case c.Env.Catalog == nil:
		return 0, errNoSession
	case c.Types[i].IsWord() && kind != 0 && c.Env.Catalog.Name(kind, oid) == "":
		return 0, errNull
	case c.Types[i].IsWord():
		return oid, nil
	case kind == sql.RegRole || kind == sql.RegNamespace:
		return c.Env.Catalog.Find(kind, []string{string(args[i].Bytes)})
	case kind == sql.RegProcedure:
		return c.Env.find(kind, string(args[i].Bytes))
	default:
		return c.Env.find(sql.RegClass, string(args[i].Bytes))
	}
}

// aboutObject makes the kernel of a function whose first argument is an object,
// of any kind if that is zero. f takes the other arguments.
func aboutObject(kind sql.Kind, f func(c Catalog, oid uint32, rest []sql.Value) (sql.Value, error)) kernel {
	return values(func(c *Call, args []sql.Value) (sql.Value, error) {
		oid, err := c.object(kind, args, 0)
		if err != nil {
			return sql.Null, err
		}
		return f(c.Env.Catalog, oid, args[1:])
	})
}

func describing(f func(c Catalog, oid uint32, rest []sql.Value) string) kernel {
	return aboutObject(0, func(c Catalog, oid uint32, rest []sql.Value) (sql.Value, error) {
		return textOrNull(f(c, oid, rest)), nil
	})
}

// formatAnyType is formatType that knows the user-defined types too.
func formatAnyType(c *Call, oid, modifier sql.Value) ([]byte, error) {
	if oid.Null || c.Env.Catalog == nil {
		return formatType(oid, modifier)
	}
	var name string
	switch t, builtIn := sql.TypeByOID(uint32(oid.Word)); {
	case !builtIn:
		name = c.Env.Catalog.Name(sql.RegType, uint32(oid.Word))
	case t.Kind == sql.Record && modifier.Word > 0:
		name = c.Env.Catalog.StructName(int32(modifier.Word))
	}
	if name == "" {
		return formatType(oid, modifier)
	}
	return []byte(name), nil
}

func formatType(oid, modifier sql.Value) ([]byte, error) {
	t, ok := sql.TypeByOID(uint32(oid.Word))
	switch {
	case oid.Null:
		return nil, errNull
	case oid.Word == 0:
		return []byte("-"), nil
	case !ok:
		return []byte(cmp.Or(pseudoTypeName(uint32(oid.Word)), "???")), nil
	case modifier.Null:
		return []byte(t.String()), nil
	default:
		return []byte(t.WithTypmod(int32(max(modifier.Word, -1))).Declared()), nil
	}
}

// vectorTypeNames lists the types of a function's parameters.
func vectorTypeNames(c *Call, vector []byte) ([]byte, error) {
	var names []string
	for _, oid := range array.Of(sql.OID.Type(), codec.AppendVectorArray(nil, c.Types[0], vector)).All() {
		name, err := formatAnyType(c, oid, sql.Null)
		if err != nil {
			return nil, err
		}
		names = append(names, string(name))
	}
	return []byte(strings.Join(names, ", ")), nil
}

func expandArray(c *Call, args []sql.Value, yield rowYield) error {
	for i, v := range array.Of(c.Types[0].Elem(), args[0].Bytes).All() {
		if !yield(v, sql.WordValue(int64(i+1))) {
			break
		}
	}
	return nil
}

func optionsToTable(_ *Call, args []sql.Value, yield rowYield) error {
	for _, option := range array.Of(sql.Text.Type(), args[0].Bytes).All() {
		name, value, has := strings.Cut(string(option.Bytes), "=")
		if !yield(sql.TextValue(name), sql.Value{Null: !has, Bytes: []byte(value)}) {
			break
		}
	}
	return nil
}
