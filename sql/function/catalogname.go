package function

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/record"
)

func init() {
	register("",
		def(FromName+" any", call1(fromName)).stable(),
		def(toNameID+" any", kernel{run: viaText}).stable(),
	)
	vector := infallible(call1(func(c *Call, v []byte) ([]byte, error) {
		return codec.AppendVectorArray(c.Buffer(), c.Types[0], v), nil
	}))
	register("Casts",
		cast("text", "regclass", Implicit, call1(fromName)).stable(),
		cast("varchar", "regclass", Implicit, call1(fromName)).stable(),
		cast("int2vector", "int2[]", Implicit, vector),
		cast("oidvector", "oid[]", Implicit, vector),
	)
	for _, t := range []string{"regclass", "regtype", "regproc", "regprocedure", "regnamespace", "regrole"} {
		register(catalogSection, def("to_"+t+"(text) "+t, call1(fromNameOrNull)).stable())
	}
}

// AppendText is codec.AppendText in e's zone and style, but prints the reg* types as names.
func (e *Env) AppendText(dst []byte, t sql.Type, v sql.Value) []byte {
	t, v = e.Named(t, v)
	return e.TextStyle().AppendText(dst, t, v, e.Location())
}

// AppendJSON is codec.AppendJSON in e's zone and style, but prints the reg* types as names.
func (e *Env) AppendJSON(dst []byte, t sql.Type, v sql.Value) []byte {
	t, v = e.TextStyle().ForJSON(e.Named(t, v))
	return codec.AppendJSON(dst, t, v, e.Location())
}

// AppendJSONKey is AppendJSON for the key of an object.
func (e *Env) AppendJSONKey(dst []byte, t sql.Type, v sql.Value) ([]byte, error) {
	if !v.Null && (t.Is(sql.Float4) || t.Is(sql.Float8)) {
		t, v = sql.Text.Type(), sql.Value{Bytes: e.AppendText(nil, t, v)}
	}
	t, v = e.TextStyle().ForJSON(e.Named(t, v))
	return codec.AppendJSONKey(dst, t, v, e.Location())
}

// Named returns a value in which each OID of a reg* type, at any depth, has become its name as text.
func (e *Env) Named(t sql.Type, v sql.Value) (sql.Type, sql.Value) {
	named := t
	if IsCatalogName(t) {
		named.Kind = sql.Text
	}
	switch {
	case v.Null || !e.holdsNames(t, v):
		return t, v
	case t.Array:
		v, _ = mapElements(t.Elem(), named.Elem(), v.Bytes, func(element sql.Value) (sql.Value, error) {
			_, element = e.Named(t.Elem(), element)
			return element, nil
		})
		return named, v
	case t.Kind == sql.Record:
		var fields []byte
		for f := range record.Fields(v.Bytes) {
			fieldType, value := e.Named(f.Type, f.Value)
			fields = record.AppendField(fields, f.Name, fieldType, value)
		}
		return t, sql.Value{Bytes: fields}
	}
	return named, sql.TextValue(e.nameOf(t.Kind, uint32(v.Word)))
}

// holdsNames reports whether Named may change a value. A view has no catalog, and may put no reg* type in a record.
func (e *Env) holdsNames(t sql.Type, v sql.Value) bool {
	if t.Kind != sql.Record || e == nil || e.Catalog == nil {
		return IsCatalogName(t)
	}
	if t.Array {
		return true
	}
	for f := range record.Fields(v.Bytes) {
		if !f.Value.Null && e.holdsNames(f.Type, f.Value) {
			return true
		}
	}
	return false
}

func mapElements(from, to sql.Type, data []byte, f func(sql.Value) (sql.Value, error)) (_ sql.Value, err error) {
	var b array.Builder
	b.Reset(to)
	elements := array.Of(from, data)
	for _, v := range elements.All() {
		if !v.Null {
			if v, err = f(v); err != nil {
				return v, err
			}
		}
		b.Add(v)
	}
	return sql.Value{Bytes: b.AppendShaped(nil, elements.Dims())}, nil
}

func (e *Env) nameOf(kind sql.Kind, oid uint32) string {
	if oid == 0 {
		return "-"
	}
	if kind == sql.RegType && typeNameOf(oid) != "" {
		return typeNameOf(oid)
	}
	if e != nil && e.Catalog != nil {
		if name := e.Catalog.Name(kind, oid); name != "" {
			return name
		}
	}
	return strconv.FormatUint(uint64(oid), 10)
}

func fromName(c *Call, text []byte) (sql.Value, error) {
	find := func(name sql.Value) (sql.Value, error) {
		oid, err := c.Env.find(c.Type.Kind, string(name.Bytes))
		return sql.WordValue(int64(oid)), err
	}
	if !c.Type.Array {
		return find(sql.Value{Bytes: text})
	}
	names, err := codec.ParseText(sql.Text.Type().ArrayOf(), text, nil)
	if err != nil {
		return names, err
	}
	return mapElements(sql.Text.Type(), c.Type.Elem(), names.Bytes, find)
}

func fromNameOrNull(c *Call, text []byte) (sql.Value, error) {
	if v, err := fromName(c, text); err == nil || AsError(err).Code == sql.InsufficientPrivilege {
		return v, err
	}
	return sql.Null, nil
}

func (e *Env) find(kind sql.Kind, text string) (uint32, error) {
	if oid, err := strconv.ParseUint(text, 10, 32); err == nil || text == "-" {
		return uint32(oid), nil
	}
	if kind == sql.RegType {
		return e.findType(text)
	}
	if e.Catalog == nil {
		return 0, errNoSession
	}
	if kind == sql.RegProcedure {
		return e.Catalog.FindFunction(text)
	}
	parts, err := splitName(text)
	if err != nil {
		return 0, err
	}
	return e.Catalog.Find(kind, parts)
}

var namePart = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")+)"|([^\s."]+))\s*(\.|$)`)

// splitName reads a qualified name, folding the parts that are not in quotes.
func splitName(text string) (parts []string, _ error) {
	for {
		m := namePart.FindStringSubmatch(text)
		if m == nil {
			return nil, sql.Errorf(sql.InvalidName, "invalid name syntax")
		}
		part := strings.ReplaceAll(m[1], `""`, `"`) + string(flipCase(nil, []byte(m[2]), 'A'))
		if parts, text = append(parts, string(truncateName([]byte(part)))), text[len(m[0]):]; m[3] == "" {
			return parts, nil
		}
	}
}

var (
	typeModifier = regexp.MustCompile(`\([\d\s,-]+\)`)
	arraySuffix  = regexp.MustCompile(`(\s*\[\d*\])+\s*$`)
	typeAliases  = map[string]string{"int": "integer", "decimal": "numeric", "dec": "numeric", "float": "double precision", "char": "character"}
)

// typeNamed finds a type by its name in pg_type or its spelling in SQL.
func typeNamed(text string) (t sql.Type, err error) {
	name := arraySuffix.ReplaceAllString(text, "")
	isArray := len(name) < len(text)
	name = strings.Join(strings.Fields(typeModifier.ReplaceAllString(name, " ")), " ")
	if t = typeSpelt(strings.ToLower(name)); t.Kind == 0 {
		parts, _ := splitName(name)
		if len(parts) == 1 || len(parts) == 2 && parts[0] == "pg_catalog" {
			t, err = sql.LookupType(parts[len(parts)-1])
		}
	}
	if err != nil && AsError(err).Code == sql.FeatureNotSupported {
		return t, err
	}
	if t.Kind == 0 || err != nil {
		return t, sql.Errorf(sql.UndefinedObject, "type %q does not exist", text)
	}
	t.Array = t.Array || isArray
	return t, nil
}

func typeSpelt(name string) sql.Type {
	for _, t := range sql.Types() {
		if t.String() == name || t.String() == typeAliases[name] {
			return t
		}
	}
	return sql.Type{}
}
