package pgcatalog

import (
	"slices"
	"strings"
	"sync"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/function"
)

func typeRelations() []system.Relation {
	return []system.Relation{
		declare(1247, "pg_type", `oid oid; typname name; typnamespace oid=11; typowner oid=10; typlen int2; typbyval bool; typtype char=b;
			typcategory char; typispreferred bool; typisdefined bool=t; typdelim char=,; typrelid oid; typsubscript regproc; typelem, typarray oid;
			typinput, typoutput, typreceive, typsend, typmodin, typmodout, typanalyze regproc; typalign char=i; typstorage char; typnotnull bool;
			typbasetype oid; typtypmod int4=-1; typndims int4; typcollation oid; typdefaultbin, typdefault text; typacl _text`, types),
		declare(procedureOID, "pg_proc", `oid oid; proname name; pronamespace oid=11; proowner oid=10; prolang oid=12; procost float4=1; prorows float4;
			provariadic oid; prosupport regproc; prokind char; prosecdef, proleakproof, proisstrict, proretset bool; provolatile char=i;
			proparallel char=s; pronargs, pronargdefaults int2; prorettype oid; proargtypes oidvector; proallargtypes _oid; proargmodes _char;
			proargnames _text; proargdefaults text; protrftypes _oid; prosrc, probin, prosqlbody text; proconfig, proacl _text`, functions),
		declare(2617, "pg_operator", operatorColumns, operators),
		declare(2605, "pg_cast", "oid, castsource, casttarget, castfunc oid; castcontext char; castmethod char=f", casts),
		declare(2612, "pg_language", `oid oid=12; lanname name=internal; lanowner oid=10; lanispl, lanpltrusted bool;
			lanplcallfoid, laninline, lanvalidator oid; lanacl _text`, languages),
		declare(3456, "pg_collation", `oid oid; collname name; collnamespace oid=11; collowner oid=10; collprovider char; collisdeterministic bool=t;
			collencoding int4=-1; collcollate, collctype, colllocale, collicurules, collversion text`, func(s scan) {
			s.add(row{"oid": defaultCollation, "collname": "default", "collprovider": "d"})
			s.add(row{"oid": cCollation, "collname": "C", "collprovider": "c", "collcollate": "C", "collctype": "C"})
		}),
	}
}

const (
	defaultCollation = 100
	cCollation       = 950
)

func collationOf(t sql.Type) int {
	switch {
	case t.Kind == sql.Name:
		return cCollation
	case t.Elem().Category() == sql.StringCategory:
		return defaultCollation
	default:
		return 0
	}
}

// storageOf returns the typstorage that PostgreSQL has for a type.
func storageOf(t sql.Type) string {
	switch {
	case t.Is(sql.Numeric), t.Category() == sql.NetworkCategory:
		return "m"
	case t.Size() == -1 && t == t.AsArray():
		return "x"
	default:
		return "p"
	}
}

// codecRoles maps the columns of pg_type that name a type's codec to the ends of those names.
var codecRoles = map[string]string{"typinput": "in", "typoutput": "out", "typreceive": "recv", "typsend": "send"}

// codecName returns PostgreSQL's name for a type's input function or the like.
// Drivers tell types apart by these.
func codecName(t sql.Type, role string) string {
	switch {
	case t.IsDomain() && (role == "in" || role == "recv"):
		return "domain_" + role
	case t.Array:
		return "array_" + role
	case t.IsEnum():
		return "enum_" + role
	case t.Definition() != nil:
		return codecName(t.Kind.Type(), role)
	case slices.Contains(strings.Fields("date time timestamp timestamptz interval numeric uuid json jsonb jsonpath record void timetz inet cidr macaddr macaddr8 bit varbit"), t.Name()):
		return t.Name() + "_" + role
	default:
		return t.Name() + role
	}
}

func types(s scan) {
	for _, t := range function.PseudoTypes {
		s.add(row{
			"oid": t.OID, "typname": t.Name, "typlen": t.Length, "typbyval": t.Length > 0, "typtype": "p", "typcategory": "P",
			"typstorage": map[bool]string{true: "p", false: "x"}[t.Length > 0],
		})
	}
	for _, t := range sql.Types() {
		s.add(typeRow(t))
	}
	userTypes(s)
}

// typeRow returns what pg_type says of a type, as far as that is alike for the built-in ones and the others.
func typeRow(t sql.Type) row {
	r := row{
		"oid": t.OID(), "typname": t.Name(), "typlen": int(t.Size()), "typbyval": t.IsWord(), "typcategory": string(rune(t.Category())),
		"typispreferred": t.Preferred(), "typstorage": storageOf(t), "typcollation": collationOf(t),
	}
	if t.Category() == sql.PseudoCategory || t.Is(sql.Unknown) {
		r["typtype"] = "p"
	}
	if t.AsArray().Array {
		r["typelem"] = t.AsArray().Elem().OID()
	}
	if !t.Array && t.Kind.HasArray() {
		r["typarray"] = t.ArrayOf().OID()
	}
	for column, role := range codecRoles {
		r[column] = procedures().byName[codecName(t, role)][0]
	}
	return r
}

// A procedure is a row of pg_proc.
type procedure struct {
	*function.Prototype
	oid   catalog.ID
	kind  string
	entry *function.Signature // nil for an aggregate or a codec
}

type procedureList struct {
	all    []procedure
	byOID  map[catalog.ID]procedure
	byName map[string][]catalog.ID
}

var procedures = sync.OnceValue(func() *procedureList {
	list, oids := &procedureList{byOID: map[catalog.ID]procedure{}, byName: map[string][]catalog.ID{}}, newOIDSource(firstFunctionOID)
	add := func(p *function.Prototype, kind string, entry *function.Signature) {
		added := procedure{p, oids.oid(p.ID), kind, entry}
		list.all, list.byOID[added.oid], list.byName[p.Name] = append(list.all, added), added, append(list.byName[p.Name], added.oid)
	}
	for _, s := range function.All() {
		if s.Section != "" && !s.IsCast() && !s.IsOperator() {
			add(&s.Prototype, "f", s)
		}
	}
	for _, s := range aggregate.All() {
		add(&s.Prototype, map[bool]string{false: "a", true: "w"}[s.Class == aggregate.Window], nil)
	}
	samples := []sql.Type{sql.Enum.Type(), sql.NewDomain(0, "", sql.Domain{Base: sql.Text.Type()})}
	for _, t := range append(sql.Types(), samples...) {
		for _, role := range []string{"in", "out", "recv", "send"} {
			if name := codecName(t, role); list.byName[name] == nil {
				add(&function.Prototype{ID: name, Name: name, Result: sql.Void.Type()}, "f", nil)
			}
		}
	}
	return list
})

func functions(s scan) {
	for _, p := range procedures().all {
		parameters := []int{}
		for _, f := range p.Params {
			parameters = append(parameters, int(f.Type.OID()))
		}
		r := row{"oid": p.oid, "proname": p.Name, "prokind": p.kind, "pronargs": len(p.Params), "prorettype": p.Result.OID(), "proargtypes": parameters, "prosrc": p.ID}
		if e := p.entry; e != nil {
			r["proisstrict"], r["proretset"], r["provolatile"] = e.Strict, e.IsSet(), string("issv"[e.Volatility])
		}
		s.add(merged(r, p.namedParameters()))
	}
	definedFunctions(s)
}

// namedParameters describes the parameters that have names, and the columns of a function that returns a table.
func (p procedure) namedParameters() row {
	var types []int
	var names, modes []string
	for i, f := range slices.Concat(p.Params, p.Columns) {
		mode := "i"
		if i >= len(p.Params) {
			mode = "t"
		}
		types, names, modes = append(types, int(f.Type.OID())), append(names, f.Name), append(modes, mode)
	}
	switch {
	case p.Columns != nil:
		return row{"proallargtypes": types, "proargnames": names, "proargmodes": modes}
	case strings.Join(names, "") != "":
		return row{"proargnames": names}
	default:
		return nil
	}
}
