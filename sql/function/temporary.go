package function

import (
	"strings"

	"github.com/weirdb/weir/sql"
)

func init() {
	defineCatalog("pg_my_temp_schema", "oid", call0(myTempSchema), "")
	defineCatalog("pg_is_other_temp_schema", "bool", values(isOtherTempSchema), "oid")
}

// tempSchemaOID returns that of the session's temporary schema, or zero if it has none yet.
func tempSchemaOID(env *Env) uint32 {
	if env.Session == nil || env.Catalog == nil {
		return 0
	}
	oid, _ := env.Catalog.Find(sql.RegNamespace, []string{env.Session.TempSchema()}) // The only error is that there is none.
	return oid
}

func myTempSchema(c *Call) (sql.Value, error) { return sql.WordValue(int64(tempSchemaOID(c.Env))), nil }

func isOtherTempSchema(c *Call, args []sql.Value) (sql.Value, error) {
	if c.Env.Session == nil || c.Env.Catalog == nil {
		return sql.BoolValue(false), nil
	}
	name := c.Env.Catalog.Name(sql.RegNamespace, uint32(args[0].Word))
	return sql.BoolValue(strings.HasPrefix(name, "pg_temp_") && name != c.Env.Session.TempSchema()), nil
}
