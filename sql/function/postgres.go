package function

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/inventory"
)

// The entries that do the work of the functions with these roles, whatever their types.
const (
	SendID    = "binary form of(any)"
	CompareID = "order of(any,any)"
	SmallerID = "smaller of(any,any)"
	LargerID  = "larger of(any,any)"
)

func init() {
	register("",
		def(SendID+" bytea", call1(func(c *Call, v sql.Value) ([]byte, error) { return codec.AppendBinary(c.Buffer(), c.Types[0], v), nil })),
		def(CompareID+" int4", call2(func(c *Call, a, b sql.Value) (int64, error) {
			return int64(cmp.Compare(codec.Compare(c.Types[0], a, b), 0)), nil
		})).safe(),
		def(SmallerID+" any", firstIf(-1)).safe(),
		def(LargerID+" any", firstIf(1)).safe(),
	)
}

// firstIf gives the first of two values if their order has the given sign, and otherwise the second.
func firstIf(sign int) kernel {
	return call2(func(c *Call, a, b sql.Value) (sql.Value, error) {
		if sign*codec.Compare(c.Type, a, b) > 0 {
			return a, nil
		}
		return b, nil
	})
}

// lackingKind stands for every type that Weir lacks. Only a literal can be passed as one.
const lackingKind sql.Kind = 1

func inventoryType(name string) sql.Type {
	if kind, ok := kindsByName[name]; ok {
		return kind.Type()
	}
	if t, err := sql.LookupType(name); err == nil {
		return t
	}
	return lackingKind.Type()
}

// PrototypeOf returns the prototype of one of PostgreSQL's functions, and reports whether Weir has all its types.
func PrototypeOf(f inventory.Function) (p *Prototype, typed bool) {
	p = &Prototype{Name: f.Name, Variadic: f.Variadic, Result: inventoryType(f.Result)}
	typed = p.Result.Kind != lackingKind
	for i, param := range f.Params {
		t := inventoryType(param.Type)
		p.Params = append(p.Params, Field{Name: param.Name, Type: t, Optional: i >= len(f.Params)-f.Defaults})
		typed = typed && t.Kind != lackingKind
	}
	return p, typed
}

// ResolveInPostgres is Resolve among all that PostgreSQL has built in.
func ResolveInPostgres(name string, args []sql.Type, names []string) (inventory.Function, Match, error) {
	forms := inventory.Functions(name)
	prototypes := make([]*Prototype, len(forms))
	for i, f := range forms {
		prototypes[i], _ = PrototypeOf(f)
	}
	m, err := Choose(name, prototypes, args, names)
	if err != nil {
		return inventory.Function{}, m, err
	}
	return forms[slices.Index(prototypes, m.Prototype)], m, nil
}

// Lacking refuses one of PostgreSQL's functions or operators by name.
func Lacking(f inventory.Function) error {
	words := make([]string, len(f.Params))
	for i, param := range f.Params {
		words[i] = param.Type
		if t := inventoryType(param.Type); t.Kind != lackingKind {
			words[i] = typeText(t)
		}
	}
	if isOperator(f.Name) {
		return sql.Unsupported("operator %s", strings.Join(slices.Insert(words, len(words)-1, f.Name), " "))
	}
	return sql.Unsupported("function %s(%s)", f.Name, strings.Join(words, ", "))
}

// MissingSetting returns the error for a run-time parameter that Weir does not know.
func MissingSetting(name string) error {
	if inventory.HasSetting(name) {
		return sql.Unsupported("the configuration parameter %q", name)
	}
	return sql.Errorf(sql.UndefinedObject, "unrecognized configuration parameter %q", name)
}
