package sql

import (
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/inventory"
)

// A Category groups the types that PostgreSQL's resolution rules treat alike.
// It is pg_type.typcategory.
type Category byte

// The categories of Weir's types.
const (
	ArrayCategory     Category = 'A'
	BoolCategory      Category = 'B'
	CompositeCategory Category = 'C'
	DatetimeCategory  Category = 'D'
	EnumCategory      Category = 'E'
	NetworkCategory   Category = 'I'
	NumberCategory    Category = 'N'
	PseudoCategory    Category = 'P'
	StringCategory    Category = 'S'
	TimespanCategory  Category = 'T'
	UserCategory      Category = 'U'
	BitCategory       Category = 'V'
	UnknownCategory   Category = 'X'
	InternalCategory  Category = 'Z'
)

// kindInfo is a kind's row of pg_type.
type kindInfo struct {
	name      string // typname
	display   string // as format_type spells it
	arrayOID  uint32 // zero when the kind has no array type
	size      int16
	category  Category
	preferred bool
}

var kinds = map[Kind]kindInfo{
	Bool:         {"bool", "boolean", 1000, 1, BoolCategory, true},
	Bytea:        {"bytea", "bytea", 1001, -1, UserCategory, false},
	CharByte:     {"char", `"char"`, 1002, 1, InternalCategory, false},
	Name:         {"name", "name", 1003, 64, StringCategory, false},
	Int8:         {"int8", "bigint", 1016, 8, NumberCategory, false},
	Int2:         {"int2", "smallint", 1005, 2, NumberCategory, false},
	Int2Vector:   {"int2vector", "int2vector", 1006, -1, ArrayCategory, false},
	OIDVector:    {"oidvector", "oidvector", 1013, -1, ArrayCategory, false},
	Int4:         {"int4", "integer", 1007, 4, NumberCategory, false},
	RegProcedure: {"regprocedure", "regprocedure", 2207, 4, NumberCategory, false},
	RegProc:      {"regproc", "regproc", 1008, 4, NumberCategory, false},
	Text:         {"text", "text", 1009, -1, StringCategory, true},
	OID:          {"oid", "oid", 1028, 4, NumberCategory, true},
	JSON:         {"json", "json", 199, -1, UserCategory, false},
	Float4:       {"float4", "real", 1021, 4, NumberCategory, false},
	Float8:       {"float8", "double precision", 1022, 8, NumberCategory, true},
	Unknown:      {"unknown", "unknown", 0, -2, UnknownCategory, false},
	Character:    {"bpchar", "character", 1014, -1, StringCategory, false},
	Varchar:      {"varchar", "character varying", 1015, -1, StringCategory, false},
	Date:         {"date", "date", 1182, 4, DatetimeCategory, false},
	Time:         {"time", "time without time zone", 1183, 8, DatetimeCategory, false},
	Timestamp:    {"timestamp", "timestamp without time zone", 1115, 8, DatetimeCategory, false},
	Timestamptz:  {"timestamptz", "timestamp with time zone", 1185, 8, DatetimeCategory, true},
	Interval:     {"interval", "interval", 1187, 16, TimespanCategory, true},
	Numeric:      {"numeric", "numeric", 1231, -1, NumberCategory, false},
	RegClass:     {"regclass", "regclass", 2210, 4, NumberCategory, false},
	RegType:      {"regtype", "regtype", 2211, 4, NumberCategory, false},
	Record:       {"record", "record", 2287, -1, PseudoCategory, false},
	Void:         {"void", "void", 0, 4, PseudoCategory, false},
	UUID:         {"uuid", "uuid", 2951, 16, UserCategory, false},
	JSONB:        {"jsonb", "jsonb", 3807, -1, UserCategory, false},
	JSONPath:     {"jsonpath", "jsonpath", 4073, -1, UserCategory, false},
	RegNamespace: {"regnamespace", "regnamespace", 4090, 4, NumberCategory, false},
	RegRole:      {"regrole", "regrole", 4097, 4, NumberCategory, false},
	Timetz:       {"timetz", "time with time zone", 1270, 12, DatetimeCategory, false},
	Inet:         {"inet", "inet", 1041, -1, NetworkCategory, true},
	CIDR:         {"cidr", "cidr", 651, -1, NetworkCategory, false},
	MACAddr:      {"macaddr", "macaddr", 1040, 6, UserCategory, false},
	MACAddr8:     {"macaddr8", "macaddr8", 775, 8, UserCategory, false},
	Bit:          {"bit", "bit", 1561, -1, BitCategory, false},
	Varbit:       {"varbit", "bit varying", 1563, -1, BitCategory, true},
}

var typesByName, typesByOID = indexTypes()

func indexTypes() (map[string]Type, map[uint32]Type) {
	byName, byOID := map[string]Type{}, map[uint32]Type{}
	for _, t := range Types() {
		byName[t.Name()], byOID[t.OID()] = t, t
	}
	return byName, byOID
}

// Types returns every type, without modifiers: each kind, then its array type.
func Types() []Type {
	var all []Type
	for _, k := range slices.Sorted(maps.Keys(kinds)) {
		all = append(all, k.Type())
		if k.HasArray() {
			all = append(all, k.Type().ArrayOf())
		}
	}
	return all
}

// LookupType finds a type by its name in pg_type, such as "int4" or "_text".
// The grammar has already turned SQL's spellings into these.
func LookupType(name string) (Type, error) {
	if t, ok := typesByName[name]; ok {
		return t, nil
	}
	if inventory.HasType(strings.TrimPrefix(name, "_")) {
		return Type{}, Unsupported("type %s", name)
	}
	return Type{}, Errorf(UndefinedObject, `type "%s" does not exist`, name)
}

// TypeByOID finds a scalar or array type by its OID.
func TypeByOID(oid uint32) (Type, bool) {
	t, ok := typesByOID[oid]
	return t, ok
}

// HasArray reports whether there is an array type of k.
func (k Kind) HasArray() bool { return k == Enum || kinds[k].arrayOID != 0 }

// String spells k as PostgreSQL's messages do.
func (k Kind) String() string {
	if info, ok := kinds[k]; ok {
		return info.display
	}
	return "???"
}

// OID returns the type's OID. That of a STRUCT is record's.
func (t Type) OID() uint32 {
	if d := t.Definition(); d != nil && d.OID != 0 {
		if t.Array && !t.IsDomain() {
			return d.OID + ArrayOIDOffset
		}
		return d.OID
	}
	if t.Array {
		return kinds[t.Kind].arrayOID
	}
	return uint32(t.Kind)
}

// Name returns the type's name in pg_type, such as "int4" or "_text".
func (t Type) Name() string {
	name := kinds[t.Kind].name
	if d := t.Definition(); d != nil && d.OID != 0 {
		name = d.Name
	}
	if t.Array && !t.IsDomain() {
		return "_" + name
	}
	return name
}

// Size returns pg_type.typlen: the width in bytes, negative when it varies.
func (t Type) Size() int16 {
	if t.Array {
		return -1
	}
	if t.Kind == Enum {
		return 4
	}
	return kinds[t.Kind].size
}

// Category returns the type's category.
func (t Type) Category() Category {
	switch {
	case t.Array && !t.IsAnonymousRecord():
		return ArrayCategory
	case t.IsComposite():
		return CompositeCategory
	case t.IsEnum():
		return EnumCategory
	default:
		return kinds[t.Kind].category
	}
}

// Preferred reports whether t wins ties within its category.
func (t Type) Preferred() bool { return !t.Array && !t.IsDomain() && kinds[t.Kind].preferred }

// Base returns t without its modifier, and without the domains over it.
func (t Type) Base() Type {
	t.Mod = 0
	return t.Underlying()
}

// String spells t as format_type does, with its modifier.
func (t Type) String() string {
	if t.Array && !t.IsDomain() {
		return t.Elem().String() + "[]"
	}
	if t.Definition() != nil {
		return t.Declared()
	}
	name := t.Kind.String()
	if t.Mod == 0 {
		return name
	}
	if first, zone, ok := strings.Cut(name, " with"); ok {
		return first + t.modifierText() + " with" + zone
	}
	return name + t.modifierText()
}
