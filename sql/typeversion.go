package sql

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
)

// ALTER TYPE makes a new version of a definition. Whatever stores types stores them as JSON, so the
// functions here find and replace definitions in any such text. They cannot mistake a string in it
// for a definition, since the quotes of a string are escaped.

// SameAs reports whether two types differ at most in the versions of their definitions. They are then stored alike.
func (t Type) SameAs(other Type) bool {
	a, b := t.Definition(), other.Definition()
	if a == b || a == nil || b == nil {
		return t == other
	}
	if t.Array != other.Array || a.OID != b.OID {
		return false
	}
	return a.OID != 0 || slices.EqualFunc(a.Fields, b.Fields, func(x, y Field) bool { return x.Name == y.Name && x.Type.SameAs(y.Type) })
}

// NamedOID returns the OID of the user-defined type that t is, or is an array of. It is zero for a built-in type or a STRUCT.
func (t Type) NamedOID() uint32 {
	if d := t.Definition(); d != nil {
		return d.OID
	}
	return 0
}

// HoldsNamed reports whether t is the user-defined type with an OID, or has that within it.
func (t Type) HoldsNamed(oid uint32) bool {
	return oid != 0 && t.Holds(func(part Type) bool { return part.NamedOID() == oid })
}

var storedOID = regexp.MustCompile(`"defined":\{"form":"\w+","oid":(\d+)`)

// NamedOIDs appends the OID of each named type that some JSON mentions, as often as it does.
func NamedOIDs(dst []uint32, stored []byte) []uint32 {
	for _, match := range storedOID.FindAllSubmatch(stored, -1) {
		oid, _ := strconv.ParseUint(string(match[1]), 10, 32) // A Definition wrote it.
		dst = append(dst, uint32(oid))
	}
	return dst
}

// A Revision turns one version of a named type into another.
type Revision struct {
	OID      uint32
	from, to []byte
}

// Revise returns the revision that puts one version of a type in place of another.
func Revise(from, to Type) Revision {
	return Revision{from.NamedOID(), []byte(from.Defined.Encoded()), []byte(to.Defined.Encoded())}
}

// Rename returns the revision that gives every version of a type another schema and name.
func Rename(t Type, schema, name string) Revision {
	d := t.Definition()
	head := func(schema, name string) []byte {
		encoded, _ := json.Marshal(Definition{Form: d.Form, OID: d.OID, Schema: schema, Name: name}) // It has only strings and a number.
		return bytes.TrimSuffix(encoded, []byte("}"))
	}
	return Revision{d.OID, head(d.Schema, d.Name), head(schema, name)}
}

// Apply returns some JSON with the revision made wherever that has the type. It does not change stored.
func (r Revision) Apply(stored []byte) []byte {
	if !bytes.Contains(stored, r.from) {
		return stored
	}
	return bytes.ReplaceAll(stored, r.from, r.to)
}
