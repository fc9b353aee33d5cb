package function

import (
	"slices"

	"github.com/weirdb/weir/sql"
)

// A PseudoType has no values. Signatures name it, and tools look it up.
type PseudoType struct {
	OID    uint32
	Name   string
	Length int
}

// PseudoTypes lists those that the catalogs show, with PostgreSQL's OIDs.
var PseudoTypes = []PseudoType{
	{uint32(Any), "any", 4}, {uint32(AnyArray), "anyarray", -1}, {uint32(AnyElement), "anyelement", 4}, {uint32(AnyNonArray), "anynonarray", 4},
	{uint32(AnyCompatible), "anycompatible", 4}, {uint32(AnyCompatibleArray), "anycompatiblearray", -1},
	{uint32(sql.Enum), "anyenum", 4}, {2279, "trigger", 4}, {2281, "internal", 8}, {3838, "event_trigger", 4},
}

// pseudoTypeName returns a pseudo-type's name as SQL writes it. It is empty for any other OID.
func pseudoTypeName(oid uint32) string {
	i := slices.IndexFunc(PseudoTypes, func(t PseudoType) bool { return t.OID == oid })
	if i < 0 {
		return ""
	}
	return QuoteIdentifier(PseudoTypes[i].Name)
}

// findType returns the OID of a type or pseudo-type.
func (e *Env) findType(text string) (uint32, error) {
	for _, t := range PseudoTypes {
		if name := QuoteIdentifier(t.Name); text == name || text == "pg_catalog."+name {
			return t.OID, nil
		}
	}
	t, err := typeNamed(text)
	if err == nil || e.Catalog == nil {
		return t.OID(), err
	}
	name := arraySuffix.ReplaceAllString(text, "")
	parts, unreadable := splitName(name)
	if unreadable != nil {
		return 0, err
	}
	notBuiltIn := err
	oid, err := e.Catalog.Find(sql.RegType, parts)
	if err != nil && AsError(notBuiltIn).Code == sql.FeatureNotSupported {
		return 0, notBuiltIn
	}
	if err == nil && name != text && oid < sql.ArrayOIDOffset {
		oid += sql.ArrayOIDOffset
	}
	return oid, err
}

// typeNameOf returns the name of a type or pseudo-type. It is empty if there is none.
func typeNameOf(oid uint32) string {
	if t, ok := sql.TypeByOID(oid); ok {
		return t.String()
	}
	return pseudoTypeName(oid)
}
