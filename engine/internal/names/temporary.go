package names

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
)

// Actual returns the name that a schema has in the catalog, which differs only for pg_temp.
func (r Resolver) Actual(schema string) string {
	if schema == catalog.TempAlias && r.Temp != "" {
		return r.Temp
	}
	return schema
}

// SchemasWithTemp is Schemas for finding a relation or a type. The session's
// temporary schema comes first, unless the search path gives it another place.
func (r Resolver) SchemasWithTemp() []string {
	schemas := r.Schemas()
	if r.Catalog.Schemas[r.Temp] == nil || slices.Contains(schemas, r.Temp) {
		return schemas
	}
	return slices.Insert(schemas, 0, r.Temp)
}

// IsOthersTemp reports whether a schema is the temporary one of another session.
func (r Resolver) IsOthersTemp(schema string) bool {
	return schema != r.Temp && catalog.IsTempSchema(schema)
}

// defaultHome returns the schema that takes an object whose name has none, or the empty string.
// That may be the temporary schema before it exists.
func (r Resolver) defaultHome() string {
	for _, name := range r.Path {
		if r.Temp != "" && r.Actual(name) == r.Temp {
			return r.Temp
		}
		if s := r.usable(name); s != nil {
			return s.Name
		}
	}
	return ""
}

func errOthersTemp(verb string) *sql.Error {
	return sql.Errorf(sql.FeatureNotSupported, "cannot %s temporary tables of other sessions", verb)
}
